"""Long texts are read in another process. Here every text counts as long."""

import sys
from pathlib import Path

import numpy as np
import psutil
import pytest
from numpy.testing import assert_array_equal
from PySide6.QtCore import QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QPushButton

from mha_gui.formats import apart, documents
from tests.examples import assert_same_document, varied_document
from tests.ui.driving import LEFT, on_dialog, shown, table
from tests.ui.test_importing import START, as_header, drop, paste


@pytest.fixture
def window(open_window, monkeypatch):
    monkeypatch.setattr(apart, "LONG", 0)
    yield open_window(START)
    QApplication.clipboard().clear()


def readers():
    return [each for each in psutil.Process().children() if apart.__name__ in " ".join(each.cmdline())]


def while_reading(window, act):
    """Call `act` once, with the progress dialog and the reading process."""

    def poll():
        if (dialog := QApplication.activeModalWidget()) and (found := readers()):
            timer.stop()
            act(dialog, *found)

    timer = QTimer(window, interval=5)
    timer.timeout.connect(poll)
    timer.start()


def test_a_document_opens_whole_whatever_lies_in_the_working_folder(window, tmp_path, monkeypatch):
    (tmp_path / "numpy.py").write_text("raise SystemExit")
    monkeypatch.setattr("sys.path", [str(Path(each).resolve()) for each in sys.path])
    monkeypatch.chdir(tmp_path)
    documents.save(document := varied_document(3), tmp_path / "saved.json")
    drop(window, window.attention, tmp_path / "saved.json")
    assert_same_document(window.session.document, document)
    assert window.session.sheet.path == tmp_path / "saved.json"


def test_a_question_and_the_notes_come_back(window, tmp_path):
    (tmp_path / "x.csv").write_text("0,1,2,3\n5,6,7,8\n1,1,1,1")
    on_dialog(as_header)
    drop(window, table(window, "x"), tmp_path / "x.csv")
    assert shown(table(window, "x")).tolist() == [[5, 6, 7, 8], [1, 1, 1, 1]]
    assert "x.csv: Read the first row as column numbers. Passed over line 1" in window.notice.text()


def test_a_refusal_names_its_place(window, tmp_path):
    (tmp_path / "bad.json").write_text('{"x": [[1],\n[2,,]]}')
    drop(window, window.attention, tmp_path / "bad.json")
    assert "bad.json: This is not valid JSON at line 2, column 4" in window.notice.text()
    assert window.session.document is START


def test_code_that_cannot_be_computed_is_refused_as_when_it_is_short(window):
    paste(window, "a = f(1)")
    assert "Line 1: 'a = f(1)' cannot be computed here" in window.notice.text()


def test_a_paste_keeps_every_digit(window):
    values = np.random.default_rng(0).normal(size=(4, 4))
    paste(window, repr(values.tolist()), "w_q")
    assert_array_equal(shown(table(window, "w_q")), values)


@pytest.mark.parametrize("by_closing", [False, True])
def test_cancel_ends_the_reader(window, qtbot, by_closing):
    def cancel(dialog, reader):
        reader.suspend()  # so that it cannot end by itself
        if by_closing:  # which is what Ctrl+C in the terminal does
            window.close()
        else:
            QTest.mouseClick(dialog.findChild(QPushButton), LEFT)

    while_reading(window, cancel)
    paste(window, "7")
    qtbot.waitUntil(lambda: not readers())
    assert window.session.document is START


def test_a_reader_that_the_system_kills_loses_nothing(window):
    while_reading(window, lambda dialog, reader: reader.kill())
    paste(window, "7")
    assert "not enough memory" in window.notice.text()
    assert window.session.document is START
