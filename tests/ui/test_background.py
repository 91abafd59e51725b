import gc
import subprocess
import sys
import threading
import time
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from shiboken6 import isValid

from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Cancelled
from mha_gui.document.changes.edits import filled
from mha_gui.document.trace import compute
from mha_gui.ui.shell.faults import faults_reported_to
from mha_gui.ui.state import computing, history, jobs
from mha_gui.ui.widgets.waiting import wait_for
from tests.examples import plain_document
from tests.ui.driving import press, settled, shown, table, type_into


@pytest.fixture(autouse=True)
def modest_documents_use_the_thread(monkeypatch):
    monkeypatch.setattr(computing, "_ONE_FRAME_MULTIPLY_ADDS", 0)


@pytest.fixture
def gate(monkeypatch):
    """While it is shut, computing in the background takes as long as the test needs."""
    gate = threading.Event()

    def slow(document, previous=None, progress=None):
        while progress is not None and not gate.wait(0.002):
            progress(0, "")
        return compute(document, previous)

    monkeypatch.setattr(computing, "compute", slow)
    return gate


def test_a_slow_result_is_veiled_and_the_newest_edit_wins(open_window, gate):
    window = open_window(plain_document(128, 128, 4))
    output = table(window, "output").model()
    type_into(table(window, "x"), 0, 0, "3")
    type_into(table(window, "w_v"), 1, 1, "-2")
    assert window.session.document.w_v[1, 1] == -2
    assert output.index(0, 0).data() is None
    assert window.attention.canvas.stale
    assert window.strip.text.toPlainText() == "Computing…"
    gate.set()
    settled(window)
    assert not window.attention.canvas.stale
    assert_allclose(table(window, "output").grid.values, compute(window.session.document).output, atol=1e-12)


def test_closing_stops_the_computation(open_window, gate):
    window = open_window(plain_document(128, 128, 4))
    type_into(table(window, "x"), 0, 0, "3")
    window.session.abandon(window.session.sheet)
    window.close()
    assert not any(isinstance(thread, jobs._Job) for thread in threading.enumerate())
    assert gc.isenabled()


def test_an_overflow_in_a_large_document_is_refused(open_window):
    window = open_window(plain_document(128, 128, 4))
    before = window.session.document
    model = table(window, "x").model()
    assert not model.setData(model.index(0, 0), "1e200")
    assert window.session.document is before


def test_waiting_raises_the_works_error_and_can_be_cancelled(window):
    def refuse(progress):
        raise InputError("no")

    def endless(progress):
        while True:
            progress(0.5, "<b>still going")
            time.sleep(0.002)

    with pytest.raises(InputError, match="no"):
        wait_for(window, "Working", refuse)
    QTimer.singleShot(300, lambda: QTest.keyClick(QApplication.activeModalWidget(), Qt.Key.Key_Escape))
    with pytest.raises(Cancelled):
        wait_for(window, "Working", endless)


def test_history_lets_go_of_its_oldest_large_steps(window, monkeypatch):
    monkeypatch.setattr(history, "_ALLOWANCES", {5: np.inf, 100: 1000})
    region = table(window, "w_q").whole_region()
    states = []
    for seed in range(8):
        states.append(shown(table(window, "w_q")))
        window.session.edit("Fill", filled(window.session.document, region, "random", seed))
    press(*["Ctrl+Z"] * 8)
    assert np.array_equal(shown(table(window, "w_q")), states[3])


def test_an_unexpected_exception_is_reported_and_keeps_the_work(window, capsys):
    type_into(table(window, "x"), 0, 0, "7")
    window.menus.add("help", "Fail", lambda: 1 / 0, "F9")
    with faults_reported_to(window):
        press("F9")
    assert "ZeroDivisionError" in window.notice.text()
    assert "Traceback" in capsys.readouterr().err
    assert shown(table(window, "x"))[0, 0] == 7


FAULTY_OVERRIDES = """
import sys
from PySide6.QtCore import QTimer
from mha_gui.formats.presets import presets
from mha_gui.ui import app
from mha_gui.ui.tables.table import MatrixTable

def use():
    MatrixTable._announce = lambda self: 1 / 0  # which selectionChanged calls
    window.findChild(MatrixTable).selectAll()
    for preset in presets()[1:4]:
        window.session.load("Open", preset.load())

def end():
    print(window.notice.text())
    window.closing.emit()

window = app.open_window()
QTimer.singleShot(0, use)
QTimer.singleShot(0, end)
app.run_until_closed(window)
"""


def test_an_exception_in_an_override_is_reported_and_is_no_crash():
    ended = subprocess.run(
        [sys.executable, "-c", FAULTY_OVERRIDES], capture_output=True, text=True, timeout=60
    )
    assert ended.returncode == 0 and "ZeroDivisionError" in ended.stdout, ended.stderr[-2000:]


def test_neither_escape_nor_closing_interrupts_a_save(window):
    released, seen = threading.Event(), []

    def interrupt():
        dialog = QApplication.activeModalWidget()
        QTest.keyClick(dialog, Qt.Key.Key_Escape)
        seen.extend([dialog.isVisible(), window.close()])
        released.set()

    QTimer.singleShot(300, interrupt)
    assert wait_for(window, "Saving", lambda progress: released.wait(10), cancellable=False)
    assert seen == [True, False]


def test_closed_windows_are_freed_when_the_next_opens(open_window):
    first = open_window()
    first.close()
    open_window()
    assert not isValid(first)


def test_a_document_computed_in_the_background_is_let_go_with_its_undo_step(window):
    large = plain_document(512, 768, 12)
    window.session.load("Open", large)
    settled(window)
    held = weakref.ref(large)
    del large
    press("Ctrl+Z")
    type_into(table(settled(window), "x"), 0, 0, "7")  # which drops the step to redo
    settled(window)
    gc.collect()
    assert held() is None
