import re
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

from mha_gui.cli import main
from mha_gui.document.trace import compute
from mha_gui.formats import documents
from mha_gui.formats.presets import presets
from mha_gui.learning.agreement import agreement

EXERCISE = next(preset for preset in presets() if preset.title == "How much warmer?")


def fit(out, *flags):
    return main(["fit", str(EXERCISE.path), "--save", str(out), *flags])


@pytest.mark.parametrize("name", ["out.json", "out.npz"])
def test_the_saved_document_meets_the_target(tmp_path, capsys, name):
    assert fit(tmp_path / name) == 0
    result = documents.load(tmp_path / name)
    assert agreement(compute(result)).met
    assert_array_equal(result.x, EXERCISE.load().x)
    assert "4 of 4 values" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--steps", "2"], "Not reached in 2 steps"),
        (["--train", "W_Q, w-k"], "does not depend on w_q, w_k"),
        (["--optimizer", "GD", "--learning-rate", "50"], "Diverged"),
    ],
)
def test_a_missed_target_exits_1_and_saves_the_best_step(tmp_path, capsys, flags, said):
    assert fit(tmp_path / "out.json", *flags) == 1
    assert said in capsys.readouterr().out
    assert agreement(compute(documents.load(tmp_path / "out.json"))).largest_gap < 4


@pytest.mark.parametrize(
    ("name", "flags", "said"),
    [
        ("out.json", ["--steps", "0"], "--steps is 0"),
        ("out.json", ["--lr", "0"], "positive"),
        ("out.json", ["--train", "w_z"], "Cannot train 'w_z'"),
        ("missing/out.json", [], "no folder"),
    ],
)
def test_bad_input_exits_2_and_writes_nothing(tmp_path, capsys, name, flags, said):
    assert fit(tmp_path / name, *flags) == 2
    assert said in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


def test_reset_leaves_what_is_not_trained(tmp_path):
    fit(tmp_path / "out.json", "--reset", "--train", "w_v", "--steps", "1")
    assert_array_equal(documents.load(tmp_path / "out.json").w_k, EXERCISE.load().w_k)


def test_the_manuals_documents_and_commands_train(tmp_path, monkeypatch):
    top = Path(__file__).parents[2]
    manual = "".join((top / "docs" / page).read_text("utf-8") for page in ("training.md", "learning.md"))
    monkeypatch.chdir(tmp_path)
    commands = [line.split() for line in re.findall(r"^mha-gui fit (.*)", manual, re.MULTILINE)]
    statuses = [main(["fit", str(top / path), *flags]) for path, *flags in commands]
    for text in re.findall(r"```json(.*?)```", manual, re.DOTALL):
        Path("typed.json").write_text(text)
        statuses.append(main(["fit", "typed.json"]))
    assert statuses == [0] * 4
