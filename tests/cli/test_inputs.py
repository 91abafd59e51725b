import json

import numpy as np
import pytest
from safetensors.numpy import load_file

from mha_gui.cli import main
from mha_gui.document.document import Document
from mha_gui.formats import documents
from tests.examples import DATA, cases, plain_document

LAYERS = DATA / "layers"


def printed(capsys, *words):
    assert main(["compute", *map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("case", cases("layers/expected"), ids=lambda case: case["file"])
def test_trained_layers_give_the_frameworks_output(case, capsys):
    output = printed(capsys, LAYERS / case["file"], "--x", LAYERS / "x.csv", "--num-heads", case["num_heads"])
    np.testing.assert_allclose(output, case["output"], atol=1e-5)


@pytest.mark.parametrize("prefix", ["", "attn."])
@pytest.mark.parametrize(("name", "shape"), [("x", (-1, 8)), ("X", (1, -1, 8)), ("x", (-1, 1, 8))])
def test_x_saved_beside_a_state_dict_is_its_input(prefix, name, shape, tmp_path, capsys):
    arrays = {prefix + key: array for key, array in load_file(LAYERS / "torch.safetensors").items()}
    arrays[name] = np.loadtxt(LAYERS / "x.csv", delimiter=",").reshape(shape)
    expected = cases("layers/expected")[0]["output"]
    np.savez(path := tmp_path / "case.npz", **arrays)
    assert main(["compute", str(path)]) == 2
    assert "Add --num-heads N." in capsys.readouterr().err
    np.testing.assert_allclose(printed(capsys, path, "--num-heads", 2), expected, atol=1e-5)
    np.savez(path, **arrays, n_heads=2, causal=False)
    np.testing.assert_allclose(printed(capsys, path), expected, atol=1e-5)


def test_what_is_missing_names_its_flag(capsys):
    assert main(["compute", str(LAYERS / "torch.safetensors")]) == 2
    assert "Add --x MATRIX_FILE --num-heads N." in capsys.readouterr().err


def test_flags_override_a_document(tmp_path, capsys):
    documents.save(plain_document(tokens=3).replace(tokens=["a", "b", "c"]), tmp_path / "doc.json")
    (tmp_path / "one.csv").write_text("1,2,3,4\n")
    (tmp_path / "bias.txt").write_text("10\n20\n30\n40\n")
    np.save(tmp_path / "eye.npy", np.eye(4, dtype=np.float32))
    flags = "--x", tmp_path / "one.csv", "--w-q", tmp_path / "eye.npy", "--b-q", tmp_path / "bias.txt"
    assert printed(capsys, tmp_path / "doc.json", *flags, "--step", "q") == [[11, 22, 33, 44]]


def test_a_file_of_several_layers_asks_which(tmp_path, capsys):
    np.savez(tmp_path / "two.npz", **{f"layers.{i}.in_proj_weight": np.full((3, 1), i) for i in (10, 9)})
    (tmp_path / "x.txt").write_text("1")
    words = [str(tmp_path / "two.npz"), "--x", str(tmp_path / "x.txt"), "--num-heads", "1"]
    assert main(["compute", *words]) == 2
    assert "0 (layers.9), 1 (layers.10). Choose one with --layer." in capsys.readouterr().err
    assert printed(capsys, *words, "--layer", "0") == [[9]]
    assert printed(capsys, *words, "--layer", "layers.10") == [[10]]


def with_weights(folder, width, name="weights.py"):
    (folder / name).write_text(f"W_Q = W_K = W_V = np.eye({width})")
    return folder / name


@pytest.mark.parametrize("case", cases("reading"), ids=lambda case: case["name"])
def test_reference_tables_and_code(case, tmp_path, capsys):
    path = tmp_path / case["file"]
    path.write_text(case["text"])
    words = [with_weights(tmp_path, 3), "--x", path, "--step", "q"] if case["step"] == "x" else [path]
    status = main(["compute", *map(str, words), "--json"])
    output, errors = capsys.readouterr()
    if case["value"] is None or case["name"] == "pandas, whole numbers, no index":
        assert status == 2 and "Line " in errors
    else:
        np.testing.assert_allclose(json.loads(output), case["value"], atol=1e-8)


def test_two_readings_are_settled_by_shape_or_by_a_flag(tmp_path, capsys):
    (tmp_path / "m.csv").write_text("0,1,2\n3,0,2\n1,1,3\n2,1,3\n")
    words = [str(with_weights(tmp_path, 3)), "--x", str(tmp_path / "m.csv"), "--step", "q"]
    assert main(["compute", *words]) == 2
    assert "Add --assume m.csv:header to read the first row as column numbers" in capsys.readouterr().err
    assert len(printed(capsys, *words, "--assume", "m.csv:header")) == 3
    assert len(printed(capsys, *words, "--assume", "no-header")) == 4
    (tmp_path / "x.txt").write_text("1 0 0")
    assert main(["compute", words[0], "--x", str(tmp_path / "x.txt"), "--w-v", words[2], "--json"]) == 0
    output, errors = capsys.readouterr()
    assert json.loads(output) == [[3, 0, 2]]
    assert "m.csv: Read the first row as column numbers." in errors and "Took w_v (3 x 3)" in errors


def test_a_flag_overrides_a_line_that_cannot_be_computed(tmp_path, capsys):
    (tmp_path / "a.py").write_text("x = [[2]]\nW_Q = torch.rand(1, 1)\nW_K = W_V = [[1]]\nQ = x @ W_Q")
    (tmp_path / "q.txt").write_text("5", encoding="utf-16")
    assert main(["compute", str(tmp_path / "a.py")]) == 2
    assert "add --w-q MATRIX_FILE" in capsys.readouterr().err
    assert printed(capsys, tmp_path / "a.py", "--w-q", tmp_path / "q.txt", "--step", "q") == [[10]]


@pytest.mark.parametrize("mask", ["1,0\n", "0 -inf\n0 -inf"])
def test_a_padding_mask_or_an_additive_one(mask, tmp_path, capsys):
    (tmp_path / "a.py").write_text("x = [[2], [3]]\nW_Q = W_K = W_V = [[1]]")
    (tmp_path / "mask.csv").write_text(mask)
    assert printed(capsys, tmp_path / "a.py", "--mask", tmp_path / "mask.csv") == [[2], [2]]


def test_every_option_has_a_flag_and_a_name_in_code(tmp_path, capsys):
    plain = plain_document(tokens=3)
    documents.save(plain, tmp_path / "doc.json")
    bias = np.arange(18).reshape(2, 3, 3) / 9
    np.save(tmp_path / "bias.npy", bias)
    (tmp_path / "gain.txt").write_text("1 2")
    flags = "--causal --window 2 --scale 1/4 --positions rope --alibi --query-offset -1 --disabled-heads 1"
    files = "--score-bias", tmp_path / "bias.npy", "--q-norm", tmp_path / "gain.txt"
    options = {"causal": True, "window": 2, "scale": 0.25, "positions": "rope", "alibi": True}
    options |= {"query_offset": -1, "disabled_heads": [1], "score_bias": bias, "q_norm": [1, 2]}
    documents.save(plain.replace(**options), tmp_path / "all.json")
    values = plain.as_dict() | options
    (tmp_path / "all.py").write_text("\n".join(f"{k} = {np.array(v).tolist()!r}" for k, v in values.items()))
    expected = printed(capsys, tmp_path / "all.json")
    assert expected != printed(capsys, tmp_path / "doc.json")
    assert printed(capsys, tmp_path / "doc.json", *flags.split(), *files) == expected
    assert printed(capsys, tmp_path / "all.py") == expected
    assert main(["compute", str(tmp_path / "doc.json"), "--window", "0"]) == 2
    assert "--window: window is 0" in capsys.readouterr().err


def test_q_k_and_v_from_any_kind_of_file(tmp_path, capsys):
    arrays = {"Q": [[0, 0]], "K": [[1, 2], [3, 4]], "V": [[2], [4]]}
    np.savez(tmp_path / "a.npz", **arrays)
    (tmp_path / "a.json").write_text(json.dumps(arrays))
    for name, values in arrays.items():
        np.save(tmp_path / f"{name}.npy", values)
    flags = [word for name in arrays for word in (f"--{name.lower()}", tmp_path / f"{name}.npy")]
    for words in ([tmp_path / "a.npz"], [tmp_path / "a.json"], flags[1:]):
        assert printed(capsys, *words) == [[3]]
    assert main(["compute", *map(str, flags[1:4])]) == 2
    assert "Add --v MATRIX_FILE" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["net.json", "net.npz"])
def test_a_document_with_layers_passes_whole(name, tmp_path, capsys):
    layers = [{"type": "residual", "layers": [{"type": "dense", "w": [[2]], "b": [1]}]}]
    documents.save(Document.create(x=[[3]], layers=layers), tmp_path / name)
    (tmp_path / "x.txt").write_text("5")
    assert printed(capsys, tmp_path / name) == [[10]]
    assert printed(capsys, tmp_path / name, "--x", tmp_path / "x.txt") == [[16]]


def test_what_a_flag_overrides_is_not_reported_as_taken(tmp_path, capsys):
    (tmp_path / "a.py").write_text("x = w_q = w_k = w_v = [[1]]\ncausal = True\nnum_heads = 1")
    for flags, is_taken in (([], True), (["--no-causal"], False)):
        assert main(["compute", str(tmp_path / "a.py"), *flags]) == 0
        assert ("causal" in capsys.readouterr().err.partition("Took")[2]) == is_taken
