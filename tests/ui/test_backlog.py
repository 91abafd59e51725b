"""Edits to a vast document are worked out on a thread, while the window goes on taking input."""

import threading
import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QApplication

from mha_gui.document.changes import edits, resizing
from mha_gui.document.patch import Patch
from mha_gui.formats import documents
from mha_gui.ui.state import session
from mha_gui.ui.state.history import bulk_of
from mha_gui.ui.tables import whole_picture
from tests.examples import plain_document
from tests.ui.driving import click_cell, command, find, press, settled, shown, table, type_into, type_text


@pytest.fixture
def gate(monkeypatch):
    """Every document counts as vast, and copying a matrix takes until the gate is opened."""
    gate, revised = threading.Event(), edits.revised

    def slow(*arguments):
        assert threading.current_thread() is not threading.main_thread() and gate.wait(20)
        return revised(*arguments)

    monkeypatch.setattr(session, "_SLOW_TO_COPY_BYTES", 0)
    monkeypatch.setattr(edits, "revised", slow)
    yield gate
    gate.set()


def test_typing_undoing_and_resizing_go_on_and_apply_in_order(open_window, gate):
    window = open_window(start := plain_document(4, 4, 2))
    type_into(table(window, "w_q"), 0, 0, "12.5")
    type_into(table(window, "w_q"), 1, 1, "3")
    press("Ctrl+Z")
    type_into(table(window, "x"), 2, 2, "-7")
    find(window, "tokens").stepUp()
    assert window.session.document is start
    assert QGuiApplication.overrideCursor() is not None
    gate.set()
    document = settled(window).session.document
    assert (document.w_q[0, 0], document.w_q[1, 1], document.x[2, 2]) == (12.5, start.w_q[1, 1], -7)
    assert document.num_queries == find(window, "tokens").value() == 5
    assert [step.text for step in window.session.undo_stack.done] == ["Change tokens", "Edit x", "Edit w_q"]
    assert QGuiApplication.overrideCursor() is None


def test_escape_takes_back_what_was_still_being_copied(open_window, gate):
    window = open_window(start := plain_document(4, 4, 2))
    click_cell(table(window, "w_q"), 0, 0)
    type_text("12")
    press("Escape")
    gate.set()
    assert settled(window).session.document is start
    assert not window.session.can_undo


def test_a_late_refusal_is_told_and_spares_the_other_edits(open_window, gate, qtbot):
    window = open_window(plain_document(4, 4, 2).replace(locked=["w_k"]))
    type_into(table(window, "w_q"), 0, 0, "5")
    type_into(table(window, "w_k"), 0, 0, "6")
    type_into(table(window, "w_v"), 0, 0, "7")
    with qtbot.waitSignal(window.session.refused) as refusal:
        gate.set()
    document = settled(window).session.document
    assert "w_k is locked" in refusal.args[0]
    assert (document.w_q[0, 0], document.w_v[0, 0]) == (5, 7) and document.w_k[0, 0] != 6


def test_saving_waits_for_the_edits_before_it(open_window, gate, tmp_path):
    window = open_window(plain_document(4, 4, 2), path=tmp_path / "work.json")
    type_into(table(window, "w_q"), 0, 0, "5")
    threading.Timer(0.1, gate.set).start()
    press("Ctrl+S")
    assert documents.load(tmp_path / "work.json").w_q[0, 0] == 5
    assert not settled(window).isWindowModified()


def test_a_picture_made_on_a_thread_is_the_one_made_at_once(open_window, monkeypatch):
    def painted():
        view = table(window := open_window(plain_document(8, 64, 2)), "w_k")
        settled(window)
        assert view.is_picture
        image = view.viewport().grab().toImage()
        return list(image.constBits())

    at_once = painted()
    monkeypatch.setattr(whole_picture, "_QUICK_CELLS", 0)
    assert_array_equal(painted(), at_once)


def open_soon(gate):
    """For a key that waits for the edits before it."""
    threading.Timer(0.1, gate.set).start()


def test_commands_read_the_numbers_that_were_just_typed(open_window, gate):
    window = open_window(start := plain_document(4, 4, 2))
    type_into(table(window, "w_q"), 0, 1, "5")
    open_soon(gate)
    press("Ctrl+T")
    expected = start.w_q.T.copy()
    expected[1, 0] = 5
    assert_array_equal(settled(window).session.document.w_q, expected)
    gate.clear()
    type_into(table(window, "w_q"), 0, 0, "6")
    open_soon(gate)
    press("Up", "Ctrl+C")
    assert float(QGuiApplication.clipboard().text()) == 6


def test_editing_a_cell_again_starts_from_what_was_just_typed(open_window, gate):
    window = open_window(plain_document(4, 4, 2))
    type_into(table(window, "w_q"), 0, 0, "5")
    open_soon(gate)
    press("Up", "F2", "End", "1", "Return")
    assert settled(window).session.document.w_q[0, 0] == 51


def test_space_twice_puts_a_mask_back(open_window, gate):
    window = open_window(plain_document(4, 4, 2).replace(mask=np.ones((4, 4), bool)))
    table(window, "mask").setFocus()
    table(window, "mask").go_to(1, 1)
    open_soon(gate)
    press("Space", "Space")
    assert settled(window).session.document.mask.all()


def test_controls_count_every_click_and_do_not_jump_back(open_window, gate):
    window = open_window(plain_document(4, 4, 2))
    type_into(table(window, "w_q"), 0, 0, "5")
    tokens, causal = find(window, "tokens"), find(window, "causal")
    for steps, expected in ((1, 5), (1, 6), (-1, 5), (-1, 4), (-1, 3)):
        tokens.stepBy(steps)
        assert tokens.value() == expected
    for expected in (True, False):
        causal.click()
        assert causal.isChecked() is expected
    find(window, "num_heads").setValue(3)  # refused when its turn comes
    gate.set()
    document = settled(window).session.document
    assert (document.num_queries, document.causal, find(window, "num_heads").value()) == (3, False, 2)


def test_a_typing_slip_is_refused_while_its_editor_is_open(open_window, gate):
    window = open_window(start := plain_document(4, 4, 2))
    type_into(table(window, "w_q"), 0, 0, "5")
    type_into(table(window, "w_q"), 1, 1, "7z")
    assert QApplication.focusWidget().text() == "7z"
    press("Ctrl+Z")  # drops the slip, and nothing else
    gate.set()
    document = settled(window).session.document
    assert (document.w_q[0, 0], document.w_q[1, 1]) == (5, start.w_q[1, 1])


def test_a_resize_that_arrives_during_typing_leaves_the_number_whole(open_window, gate):
    window = open_window(plain_document(4, 4, 2))
    type_into(table(window, "w_q"), 0, 0, "5")
    find(window, "tokens").stepUp()
    click_cell(table(window, "x"), 3, 0)
    type_text("1")
    gate.set()
    settled(window)
    type_text("2.5")
    press("Return")
    assert settled(window).session.document.x[3, 0] == 12.5
    assert_array_equal(shown(table(window, "x")), window.session.document.x)
    assert table(window, "x").currentIndex().row() == 4


def test_typing_in_a_row_that_an_earlier_edit_removes_is_refused(open_window, gate, qtbot):
    window = open_window(start := plain_document(4, 4, 2))
    type_into(table(window, "w_q"), 0, 0, "5")
    find(window, "tokens").stepDown()
    type_into(table(window, "x"), 3, 0, "9")
    with qtbot.waitSignal(window.session.refused) as refusal:
        gate.set()
    assert refusal.args[0] == "x no longer has row 3, column 0."
    assert_array_equal(settled(window).session.document.x, start.x[:3])


def test_redo_follows_an_undo_that_is_still_waiting(open_window, gate):
    window = open_window(plain_document(4, 4, 2))
    type_into(table(window, "w_q"), 0, 0, "5")
    press("Ctrl+Z", "Ctrl+Shift+Z")
    gate.set()
    assert settled(window).session.document.w_q[0, 0] == 5


def test_a_fault_in_one_change_does_not_hold_up_those_after_it(open_window, gate, qtbot):
    window = open_window(plain_document(4, 4, 2))
    type_into(table(window, "w_q"), 0, 0, "5")
    window.session.edit("Fail", lambda document: 1 / 0)
    type_into(table(window, "w_v"), 0, 0, "7")
    with qtbot.captureExceptions() as raised:
        gate.set()
        qtbot.waitUntil(lambda: window.session.sheet.document.w_v[0, 0] == 7)
    assert [kind for kind, *_ in raised] == [ZeroDivisionError]
    assert settled(window).session.document.w_q[0, 0] == 5
    assert QGuiApplication.overrideCursor() is None


def test_dragging_a_token_keeps_one_that_was_still_being_added(open_window, gate):
    window = open_window(start := plain_document(4, 4, 2))
    type_into(table(window, "w_q"), 0, 0, "5")
    find(window, "tokens").stepUp()
    open_soon(gate)
    table(window, "x").verticalHeader().moveSection(0, 1)
    assert_array_equal(settled(window).session.document.x, [*start.x[[1, 0, 2, 3]], np.zeros(4)])


def test_the_cursor_goes_to_a_token_that_took_long_to_insert(open_window, monkeypatch):
    def slow(*arguments, **options):
        time.sleep(0.1)
        return with_tokens(*arguments, **options)

    with_tokens = resizing.with_tokens
    monkeypatch.setattr(session, "_SLOW_TO_COPY_BYTES", 0)
    monkeypatch.setattr(resizing, "with_tokens", slow)
    window = open_window(plain_document(4, 4, 2))
    click_cell(table(window, "x"), 3, 1)
    command(window, "Insert Token")
    cursor = table(settled(window), "x").currentIndex()
    assert (cursor.row(), cursor.column()) == (4, 1)


def test_a_small_document_becomes_vast_off_the_interface_thread(open_window, monkeypatch):
    def noting(function):
        return lambda *arguments: threads.append(threading.current_thread()) or function(*arguments)

    threads = []
    monkeypatch.setattr(session, "_SLOW_TO_COPY_BYTES", 2**20)
    monkeypatch.setattr(resizing, "with_width", noting(resizing.with_width))
    monkeypatch.setattr(Patch, "applied", noting(Patch.applied))
    window = open_window(plain_document(4, 4, 2))
    find(window, "width").setFocus()
    press("Ctrl+A")
    type_text("600\r")
    for name, width in (("Undo", 4), ("Redo", 600)):
        command(settled(window), name)
        assert settled(window).session.document.width == width
    assert len(threads) == 2 and threading.main_thread() not in threads


@pytest.mark.parametrize(("size", "is_vast"), [((512, 768, 12), False), ((2048, 8, 2), True)])
def test_a_layer_of_gpt_2s_size_is_edited_at_once_but_a_long_narrow_one_is_not(size, is_vast):
    assert (bulk_of(plain_document(*size)) > session._SLOW_TO_COPY_BYTES) is is_vast
