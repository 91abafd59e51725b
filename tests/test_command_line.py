import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from mha_gui.cli import main
from tests.examples import cases

THREE_WORDS = cases("documented")[2]
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only X11 can lack a display")


@pytest.fixture
def file(tmp_path):
    (tmp_path / "words.json").write_text(json.dumps(THREE_WORDS))
    return str(tmp_path / "words.json")


def python(tmp_path, *arguments, **variables):
    kept = {k: v for k, v in os.environ.items() if k not in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")}
    folders = dict.fromkeys(("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"), str(tmp_path))
    environment = {**kept, **folders, **variables}
    return subprocess.run(
        [sys.executable, *arguments], env=environment, capture_output=True, text=True, timeout=60
    )


def test_compute_prints_the_documented_output(file, capsys):
    assert main(["compute", file]) == 0
    assert capsys.readouterr().out.split() == ["0.2321", "0.9546", "0.9546", "0.2321", "0.6667", "0.6667"]


def test_compute_prints_any_step_as_json(file, capsys):
    main(["compute", file, "--step", "weights", "--json"])
    weights = json.loads(capsys.readouterr().out)
    assert_allclose(weights, THREE_WORDS["expected_weights"], atol=1e-4)
    assert weights[0][2][0] == 1 / 3
    main(["compute", file, "--step", "Q", "--json"])
    assert json.loads(capsys.readouterr().out) == [[2, 0], [0, 2], [1, 1]]


def test_bad_input_is_one_line_and_status_2(file, capsys):
    assert main(["compute", file, "--num-heads", "3"]) == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert "does not divide" in printed.err


def test_help_and_version(capsys):
    assert main(["--version"]) == 0
    with pytest.raises(SystemExit, match="0"):
        main(["--help"])
    printed = capsys.readouterr().out
    assert all(word in printed for word in ("mha-gui 0.", "compute", "check", "export", "model", "fit"))


@pytest.mark.parametrize("has_file", [False, True])
def test_the_window_starts_without_what_the_first_screen_does_not_show(has_file, file, tmp_path):
    script = """
import sys
from mha_gui.cli import main
from mha_gui.ui import app
app.run_until_closed = lambda window: app.application().processEvents()
main()
print(*sys.modules)
"""
    loaded = python(tmp_path, "-c", script, *[file] * has_file, QT_QPA_PLATFORM="offscreen").stdout.split()
    assert "mha_gui.ui.heatmaps.pane" in loaded
    later = (
        "checking formats.pasted formats.exports formats.weights trained pretrained.experiments "
        "ui.flow.view ui.models.panel learning.fitting"
    )
    assert [name for name in later.split() if f"mha_gui.{name}" in loaded] == []


def test_compute_imports_no_qt(file, tmp_path):
    result = python(tmp_path, "-X", "importtime", "-m", "mha_gui", "compute", file)
    assert result.returncode == 0
    assert "PySide6" not in result.stderr


@linux_only
def test_without_a_display_the_program_says_what_to_do(tmp_path):
    result = python(tmp_path, "-m", "mha_gui")
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "no display" in result.stderr


def test_show_blocks_until_the_window_closes_and_returns_it(tmp_path):
    script = """
import mha_gui
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
eye = [[1, 0], [0, 1]]
first = mha_gui.show(eye, eye, eye, eye, None, 1, block=False)
QTimer.singleShot(100, QApplication.closeAllWindows)
second = mha_gui.show(eye, [[0, 0], [0, 0]], eye, eye, eye, 2, tokens=["a", "b"], causal=True)
print(first.isVisible(), second.session.trace.output.tolist())
"""
    result = python(tmp_path, "-c", script, QT_QPA_PLATFORM="offscreen")
    assert (result.returncode, result.stdout) == (0, "False [[1.0, 0.0], [0.5, 0.5]]\n")


def test_show_leaves_a_host_programs_look_alone_and_refuses_other_threads(tmp_path):
    script = """
from concurrent.futures import ThreadPoolExecutor
import mha_gui
from PySide6.QtWidgets import QApplication, QWidget
app = QApplication([])
host = QWidget()
host.show()
look = app.palette(), app.font()
print(ThreadPoolExecutor().submit(mha_gui.show, *[[[1]]] * 5, 1).exception())
mha_gui.show(*[[[1]]] * 5, 1, block=False)
print(look == (app.palette(), app.font()))
"""
    result = python(tmp_path, "-c", script, QT_QPA_PLATFORM="offscreen")
    assert result.stdout == "The window can only be opened from the main thread.\nTrue\n"


def test_show_without_blocking_leaves_the_garbage_collector_on(tmp_path):
    script = """
import gc, time
from mha_gui.ui.launch import launch
from mha_gui.ui.state.jobs import Worker
launch(block=False, prepare=lambda window: Worker(window).start(lambda _: time.sleep(0.2), print))
print(gc.isenabled())
"""
    assert python(tmp_path, "-c", script, QT_QPA_PLATFORM="offscreen").stdout == "True\n"


def status_and_errors(output, *arguments):
    command = [sys.executable, "-m", "mha_gui", *arguments]
    result = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, text=True, timeout=60)
    return result.returncode, result.stderr


def test_a_mismatch_is_status_1_even_if_nobody_reads_the_report(file, tmp_path):
    (tmp_path / "result.txt").write_text("1 2\n3 4\n5 6")
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        assert status_and_errors(pipe, "check", file, tmp_path / "result.txt") == (1, "")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_is_one_line_and_status_2(file):
    with Path("/dev/full").open("w") as full:
        status, errors = status_and_errors(full, "compute", file)
    assert (status, errors) == (2, "mha-gui: Cannot write the output: No space left on device.\n")


@pytest.mark.parametrize(
    "words",
    [
        "export mine.py mine.py",
        "export mine.py link.py",
        "export part.npz part.npz --x x.json",
        "export part.npz x.json --x x.json",
        "fit part.npz --x x.json --save part.npz",
        "fit words.json --save mine.py",
        "fit words.json --save new.safetensors",
    ],
)
def test_no_command_destroys_an_input_or_writes_under_a_false_suffix(
    words, file, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    weights = {key: THREE_WORDS[key] for key in ("w_q", "w_k", "w_v", "num_heads")}
    Path("mine.py").write_text("".join(f"{key} = {THREE_WORDS[key]}\n" for key in ("x", *weights)))
    os.link("mine.py", "link.py")
    Path("x.json").write_text(str(THREE_WORDS["x"]))
    np.savez("part.npz", **weights)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert main(words.split()) == 2
    assert "Cannot write" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_whole_document_may_be_written_over_itself(file):
    assert main(["export", file, file, "--num-heads", "2"]) == 0
    assert json.loads(Path(file).read_text())["num_heads"] == 2


def test_a_script_may_end_with_a_comparison_still_open(tmp_path):
    script = """
import mha_gui
from tests.ui.driving import settled
eye = [[1, 0], [0, 1]]
window = settled(mha_gui.show(mha_gui.check([[1, 2], [3, 4]], eye, eye, eye, eye, eye, 1), block=False))
print(window.stage.currentIndex())
"""
    result = python(tmp_path, "-c", script, QT_QPA_PLATFORM="offscreen")
    assert (result.returncode, result.stdout) == (0, "1\n")
    assert "Traceback" not in result.stderr
