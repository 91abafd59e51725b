import json

import numpy as np
import pytest

from mha_gui.cli import main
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
