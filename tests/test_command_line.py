import json
import os
import subprocess
import sys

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
