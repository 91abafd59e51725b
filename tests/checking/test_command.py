import io
import json

import numpy as np
import pytest

from mha_gui.cli import main
from mha_gui.formats import documents
from tests.checking.switchable import run
from tests.examples import plain_document

DOCUMENT = plain_document(4, 12, causal=True)


@pytest.fixture
def check(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    documents.save(DOCUMENT, tmp_path / "layer.json")

    def command(*words, text=None):
        if text is not None:
            (tmp_path / "mine.txt").write_text(text)
        status = main(["check", "layer.json", *words])
        printed = capsys.readouterr()
        return status, json.loads(printed.out) if "--json" in words else printed.out + printed.err

    return command


@pytest.mark.parametrize(
    "write",
    [
        str,
        repr,
        lambda array: json.dumps(array.tolist()),
        lambda array: f"result = {array.astype(np.float32)!r}",
        lambda array: f"tensor({np.array2string(array[None], precision=4, separator=', ')}, grad_fn=<Add>)",
        lambda array: "\n".join(
            ";".join(f"{v:.3f}".replace(".", ",") for v in row) for row in np.vstack(array)
        ),
    ],
)
@pytest.mark.parametrize("step", ["output", "weights"])
def test_any_form_that_pastes(check, write, step):
    for bugs in ([], ["mask_zero_fill"]):
        status, report = check("mine.txt", "--json", text=write(run(DOCUMENT, *bugs)[step]))
        assert (status, report["match"], report["mistakes"]) == (len(bugs), not bugs, bugs)


@pytest.mark.parametrize(
    "write",
    [
        lambda steps: "\n".join(f"{name.title()} = {array!r}" for name, array in steps.items()),
        lambda steps: "\n".join(f"{name}:\n{array}" for name, array in steps.items()),
        lambda steps: json.dumps({name: array.tolist() for name, array in steps.items()}),
    ],
)
def test_steps_by_name(check, write):
    status, report = check("mine.txt", "--json", text=write(run(DOCUMENT, "softmax_axis")))
    assert (status, report["mistakes"], report["first_step"]) == (1, ["softmax_axis"], "weights")
    assert [step["match"] for step in report["steps"]] == [True] * 4 + [False] * 2


def test_binary_files_a_pipe_and_overriding_flags(check, monkeypatch):
    steps = run(DOCUMENT.replace(num_heads=3))
    np.save("mine.npy", steps["output"])
    np.savez("mine.npz", **steps)
    monkeypatch.setattr("sys.stdin", io.StringIO(str(steps["output"])))
    assert [check(name, "--num-heads", "3")[0] for name in ("mine.npy", "mine.npz", "-")] == [0, 0, 0]
    assert check("mine.npy")[0] == 1


@pytest.mark.parametrize("word", ["NaN", "null"])
def test_nan_in_json(check, word):
    text = json.dumps(run(DOCUMENT, "mask_inverted", "blocked_row_nan")["output"].tolist()).replace(
        "NaN", word
    )
    assert check("mine.txt", "--json", text=text)[1]["mistakes"] == ["mask_inverted", "blocked_row_nan"]


def test_the_report_gives_the_step_both_formulas_and_the_fix(check):
    status, report = check("mine.txt", text=str(run(DOCUMENT, "no_scale")["output"]))
    assert status == 1
    for words in (
        "departs at the scores",
        "right: scores = Q @ K.T / sqrt",
        "wrong: scores = Q @ K.T\n",
        "fix:",
    ):
        assert words in report


def test_a_step_that_cannot_be_read_is_never_skipped(check):
    status, message = check("mine.txt", text=f"Q = [[1, 2], [3]]\noutput = {run(DOCUMENT)['output']!r}")
    assert status == 2 and "mine.txt: q:" in message


def test_writing_the_example_overwrites_nothing(check, tmp_path):
    assert check("--example", "example.json")[0] == 0
    assert documents.load(tmp_path / "example.json").causal
    assert check("--example", "layer.json")[0] == 2
    assert check()[0] == 2


def test_float16_is_recognised_in_a_coarse_print(check):
    text = str(run(DOCUMENT.replace(x=DOCUMENT.x * 3), dtype=np.float16)["weights"].astype(float).round(3))
    np.save("x.npy", DOCUMENT.x * 3)
    status, report = check("mine.txt", "--x", "x.npy", text=text)
    assert status == 0 and "float16 precision" in report


def test_a_stated_tolerance(check):
    text = str(run(DOCUMENT)["output"] + 0.01)
    statuses = [check("mine.txt", "--atol", atol, text=text)[0] for atol in ("0.02", "0.005", "-1")]
    assert statuses == [0, 1, 2]


@pytest.mark.parametrize("bugs", [[], ["no_scale"]])
def test_a_printed_pair_of_output_and_weights(check, bugs):
    steps = run(DOCUMENT, *bugs)
    for weights, names in ((steps["weights"].mean(axis=0), ["mean_weights", "output"]), (None, ["output"])):
        _, report = check("mine.txt", "--json", text=str((steps["output"], weights)))
        assert (report["match"], report["mistakes"]) == (not bugs, bugs)
        assert [step["step"] for step in report["steps"]] == names


def test_progress_goes_only_to_a_terminal_and_is_wiped(check, monkeypatch):
    text = str(run(DOCUMENT, "no_scale")["output"].tolist())
    assert "\r" not in check("mine.txt", text=text)[1]
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    printed = check("mine.txt")[1]
    assert "%  Trying known mistakes" in printed and printed.endswith("\r\x1b[K")
