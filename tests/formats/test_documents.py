import errno
import io
import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from mha_gui.basics.errors import InputError
from mha_gui.document.document import Document
from mha_gui.formats import documents
from mha_gui.formats.files import writing
from tests.examples import DATA, assert_same_document, plain_document, varied_document

SMALL = {"x": [[1, 0]], "w_q": [[1], [0]], "w_k": [[1], [0]], "w_v": [[1], [0]], "num_heads": 1}
EVERY_KEY = {
    **{"title": "Every key", "description": 'Two\n"lines"', "hint": "Try 50%_$", "decimals": 3},
    **{"tokens": ["=1+1", "猫"], "context_tokens": ["<s>", "", "\0"]},
    **{"num_heads": 2, "num_kv_heads": 1, "scale": 0.25, "causal": True, "disabled_heads": [1]},
    **{"positions": "rope", "rope_theta": 100, "mask": [[1, 0, 1], [0, 1, 1]]},
    **{"x": [[1 / 3], [-5e-324]], "context": [[1], [2], [3]]},
    **{"w_q": [[1, 2, 3, 4]], "w_k": [[5, 6]], "w_v": [[7]], "w_o": [[8], [9]]},
    **{"b_q": [0.1, 0.2, 0.3, 0.4], "b_k": [0.5, 0.6], "b_v": [0.7], "b_o": [0.8]},
    **{"expected_output": [[None], [1.5]], "expected_weights": [[[1, None, 0], [0, 1, 0]]] * 2},
    "solution": {"w_v": [[1]], "b_k": [1, 2], "mask": [[1, 1, 1]] * 2, "causal": False, "scale": None},
}

each_format = pytest.mark.parametrize("suffix", [".json", ".npz"])


def load_text(folder, text):
    (folder / "a.json").write_text(text, "utf-8")
    return documents.load(folder / "a.json")


@each_format
def test_files_saved_in_format_1_still_open(suffix):
    """Never write these two files again: they stand for the files that people have saved."""
    assert_same_document(documents.load(DATA / f"format-1{suffix}"), Document.create(**EVERY_KEY))


@pytest.mark.parametrize("suffix", [".json", ".npz", ".NPZ"])
def test_every_key_comes_back(suffix, tmp_path):
    full = Document.create(**EVERY_KEY)
    assert set(full.as_dict()) == documents._FORMAT_1_KEYS
    for document in (full, full.replace(title="ends\0", solution={}), *map(varied_document, range(15))):
        documents.save(document, tmp_path / f"a{suffix}")
        assert_same_document(documents.load(tmp_path / f"a{suffix}"), document)


def test_other_programs_read_what_we_write(tmp_path):
    for name in ("a.json", "a.npz"):
        documents.save(Document.create(**EVERY_KEY), tmp_path / name)
    assert json.loads((tmp_path / "a.json").read_bytes()) == {"format": 1, **EVERY_KEY}
    with np.load(tmp_path / "a.npz") as arrays:
        assert (arrays["x"].tolist(), arrays["tokens"].tolist()) == (EVERY_KEY["x"], EVERY_KEY["tokens"])


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_npz_from_numpy_opens(save, tmp_path):
    save(tmp_path / "a.npz", **{**SMALL, "x": np.float32([[1, 0]]), "tokens": ["cat"], "causal": True})
    expected = Document.create(**SMALL, tokens=["cat"], causal=True)
    assert_same_document(documents.load(tmp_path / "a.npz"), expected)


def test_a_byte_order_mark_letter_case_and_a_decimal_point_do_not_matter(tmp_path):
    text = "\ufeff" + json.dumps({**SMALL, "format": 1.0, "num_heads": 1.0}).upper()
    assert_same_document(load_text(tmp_path, text), Document.create(**SMALL))


@each_format
def test_a_file_cut_anywhere_is_refused_by_name(suffix, tmp_path):
    whole = (DATA / f"format-1{suffix}").read_bytes()
    for length in range(0, len(whole) - 2, len(whole) // 60):
        (tmp_path / f"cut{suffix}").write_bytes(whole[:length])
        with pytest.raises(InputError, match=rf"cut\{suffix}"):
            documents.load(tmp_path / f"cut{suffix}")


def test_a_damaged_npz_is_refused_or_unchanged(tmp_path):
    whole, rng = (DATA / "format-1.npz").read_bytes(), np.random.default_rng(0)
    for position in rng.integers(len(whole), size=150):
        (tmp_path / "a.npz").write_bytes(whole[:position] + b"\xff" + whole[position + 1 :])
        try:
            document = documents.load(tmp_path / "a.npz")
        except InputError:
            continue
        assert_same_document(document, Document.create(**EVERY_KEY))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"x": [[1,\n2', "line 2.*cut short"),
        ('{"x":\n [1,, 2]}', "line 2, column 5"),
        pytest.param('{"x": ' + "[" * 100_000, "nested", id="nested"),
        ("[1, 2]", "one JSON object"),
        ('{"x": [[NaN]]}', "line 1.*near 'NaN"),
        ('{"x": [[1e999]]}', "out of range"),
        ('{"x": 1, "X": 2}', "x is given twice"),
    ],
)
def test_broken_json_names_the_cause(text, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_text(tmp_path, text)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"num_head": 1}, "Did you mean 'num_heads'"),
        ({"format": 3, "from_the_future": 1}, "format 3.*Update"),
        ({"format": "1"}, "format is '1'"),
        ({"w_q": None}, "w_q is missing"),
        ({"x": [[1, 0], [1]]}, r"x\[1\] has 1 value"),
        ({"x": [[1, 0]] * 2049}, "limit is 2,048"),
        ({"x": {"seed": 0, "shape": [10**6, 10**6]}}, "limit is 4,096"),
        ({"x": {"seed": -1, "shape": [1, 2]}}, "x should be"),
        ({"x": {"seed": 0, "shape": [1, 2], "mean": 1}}, "mean"),
        ({"x": {"seed": 0, "shape": [0, 2]}}, "x is empty"),
    ],
)
def test_a_wrong_key_is_named(changes, message, tmp_path):
    with pytest.raises(InputError, match=message):
        load_text(tmp_path, json.dumps({**SMALL, **changes}))


def test_too_many_seeded_weights_are_refused_before_any_is_drawn(tmp_path, monkeypatch):
    monkeypatch.delattr(np.random, "RandomState")
    layers = [{"type": "dense", "w": {"seed": 0, "shape": [4096, 4096]}}] * 40
    with pytest.raises(InputError, match="671,088,640 weights"):
        load_text(tmp_path, json.dumps({"x": [[1] * 4096], "layers": layers}))


def test_a_seeded_matrix_is_the_same_in_every_release(tmp_path):
    recipe = {"seed": 0, "shape": [2, 2], "std": 2, "decimals": 2}
    # Twice the first draws of NumPy's seed 0: 1.764, 0.400, 0.979, 2.241.
    assert load_text(tmp_path, json.dumps({**SMALL, "x": recipe})).x.tolist() == [[3.53, 0.8], [1.96, 4.48]]


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({"descr": "<f8", "shape": (10**5, 10**5)}, "74.51 GiB"),
        ({"descr": "|O", "shape": (1,)}, "pickled"),
        ({"descr": "<f8", "shape": (2, 2)}, "not a whole NumPy array"),
        ({"descr": "<U0", "shape": (10**6, 10**6)}, "the limit"),
    ],
)
def test_an_npz_is_judged_by_its_headers(header, message, tmp_path):
    member = io.BytesIO()
    np.lib.format.write_array_header_1_0(member, {**header, "fortran_order": False})
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("x.npy", member.getvalue())
    with pytest.raises(InputError, match=message):
        documents.load(tmp_path / "a.npz")


@each_format
def test_a_full_disk_leaves_the_old_file_whole(suffix, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    documents.save(plain_document(), path := tmp_path / f"a{suffix}")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        documents.save(plain_document(seed=1), path)
    assert list(tmp_path.iterdir()) == [path]
    assert_same_document(documents.load(path), plain_document())


@each_format
def test_text_that_is_not_unicode_gets_a_message(suffix, tmp_path):
    with pytest.raises(InputError, match="not valid Unicode"):
        documents.save(plain_document(title="\ud83d\0"), tmp_path / f"a{suffix}")


@pytest.mark.parametrize("name", ["missing/a.json", "."])
def test_a_wrong_place_gets_a_message(name, tmp_path):
    with pytest.raises(InputError, match="Cannot write"):
        documents.save(plain_document(), tmp_path / name)
    with pytest.raises(InputError, match="Cannot read"):
        documents.load(tmp_path / name)


@pytest.mark.skipif(os.name != "posix", reason="links and modes")
def test_saving_keeps_links_and_permissions(tmp_path):
    (private := tmp_path / "private.json").touch(0o600)
    (link := tmp_path / "link.json").symlink_to(private)
    documents.save(plain_document(), link)
    assert link.is_symlink()
    assert private.stat().st_mode & 0o777 == 0o600
    assert_same_document(documents.load(private), plain_document())


def test_one_long_label_does_not_swell_an_npz_and_a_padded_one_still_opens(tmp_path):
    document = plain_document(100).replace(tokens=["猫" * 50_000, *["a"] * 99])
    documents.save(document, tmp_path / "a.npz")
    assert (tmp_path / "a.npz").stat().st_size < 200_000
    np.savez(tmp_path / "padded.npz", format=1, **document.as_dict())
    for name in ("a.npz", "padded.npz"):
        assert_same_document(documents.load(tmp_path / name), document)


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        (dict.fromkeys(["x", "w_q", "w_k", "w_v", "w_o"], (8192, 8192)), "limit for one file is 2 GiB"),
        ({"x": (2, 2), "w_q": (8192, 8192)}, "width of 8,192"),
        ({"x": (2, 2), "w_q": (4, 4096, 4096)}, "w_q should be a matrix"),
        ({"x": (2, 2), "junk": (4096, 4096)}, "Unknown key 'junk'"),
    ],
)
def test_a_wrong_npz_is_refused_before_any_array_is_read(shapes, message, tmp_path):
    """The arrays have headers only, so reading one would give another message."""
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        for name, shape in shapes.items():
            with archive.open(f"{name}.npy", "w") as member:
                header = {"descr": "<f8", "shape": shape, "fortran_order": False}
                np.lib.format.write_array_header_1_0(member, header)
    with pytest.raises(InputError, match=message):
        documents.load(tmp_path / "a.npz")


def test_the_next_save_clears_the_draft_of_a_killed_one_but_not_of_a_living_one(tmp_path):
    program = "import os, sys, pathlib; from mha_gui.formats.files import writing\n"
    program += "with writing(pathlib.Path(sys.argv[1])): os._exit(0)"
    subprocess.run([sys.executable, "-c", program, tmp_path / "killed.json"], check=True)
    assert len(list(tmp_path.iterdir())) == 1
    with writing(tmp_path / "slow.txt"):
        documents.save(plain_document(), tmp_path / "a.json")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.json", "slow.txt"]


@pytest.mark.parametrize("text", ['{"x": [[1]], "x": [[2]]}', '{"layers": [{"x": 1}, {"x": 1, "x": 2}]}'])
def test_a_key_that_is_written_twice_is_refused(text):
    with pytest.raises(InputError, match="'x' is given twice"):
        documents.json_fields(text)
    assert documents.json_fields('{"title": "\\"title\\": {"}') == {"title": '"title": {'}


def test_a_large_document_reads_in_parts_as_it_does_whole(tmp_path, monkeypatch):
    def refusal(text):
        with pytest.raises(InputError) as raised:
            documents.json_fields(text)
        return str(raised.value)

    documents.save(document := varied_document(3), path := tmp_path / "large.json")
    faulty = [
        '{"x": [[1], [2, 1e999]]}',
        '{"x": [[1],\n[2,,]]}',
        '{"x": [[1]], "x": [[2]]}',
        '"x"',
        "[" * 5000,
    ]
    whole = [*map(refusal, faulty)]
    monkeypatch.setattr(documents, "_LARGE_VALUE", 0)
    assert_same_document(documents.load(path), document)
    assert [*map(refusal, faulty)] == whole


def test_large_json_matrices_keep_their_blanks_bits_and_faults():
    numbers = np.random.default_rng(0).normal(size=(150, 150))
    blanks, bits = np.where(numbers > 0, numbers, None).tolist(), (numbers > -2).tolist()
    fields = {"x": numbers.tolist(), "mask": bits, "expected_output": blanks, "expected_weights": [blanks]}
    fields |= dict.fromkeys(["w_q", "w_k", "w_v", "w_o"], np.eye(150, dtype=int).tolist())
    document = Document.create(**documents.json_fields(json.dumps(fields)))
    assert_array_equal(document.x, numbers)
    assert_array_equal(document.values["mask"], numbers > -2)
    assert_array_equal(document.expected_output, np.where(numbers > 0, numbers, np.nan))
    assert_array_equal(document.expected_weights[0], document.expected_output)
    for row, cause in (([1], r"x\[150\] has 1 value"), (["a"] * 150, r"x\[150, 0\] is 'a'")):
        with pytest.raises(InputError, match=cause):
            Document.create(**documents.json_fields(json.dumps(fields | {"x": [*fields["x"], row]})))
