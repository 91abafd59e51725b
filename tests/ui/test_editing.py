import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit

from mha_gui.document.document import Document
from tests.examples import cases, plain_document
from tests.ui.driving import (
    LEFT,
    cell_point,
    click_cell,
    command,
    find,
    press,
    shown,
    table,
    type_into,
    type_text,
)

MODIFIER = Qt.KeyboardModifier


@pytest.fixture
def window(open_window):
    """Zero queries average the values, so the output is the mean of the rows of x."""
    return open_window(Document.create(**cases("documented")[0]))


def cursor(view):
    return view.currentIndex().row(), view.currentIndex().column()


def test_results_follow_each_keystroke_and_escape_puts_the_value_back(window):
    click_cell(table(window, "x"), 0, 0)
    type_text("3")
    assert shown(table(window, "output")).tolist() == [[1.5, 0.5], [1.5, 0.5]]
    type_text("/")
    assert shown(table(window, "output"))[0, 0] == 1.5
    type_text("4")
    assert shown(table(window, "output"))[0, 0] == 0.375
    press("Escape")
    assert shown(table(window, "output"))[0, 0] == 0.5
    assert not window.isWindowModified()


@pytest.mark.parametrize(("text", "value"), [("0.5", 0.5), ("-1e-3", -0.001), ("1/3", 1 / 3), ("0,25", 0.25)])
def test_a_typed_cell_is_one_undo_step(window, text, value):
    type_into(table(window, "x"), 0, 1, text)
    assert shown(table(window, "x"))[0, 1] == value
    assert window.isWindowModified()
    press("Ctrl+Z")
    assert shown(table(window, "x"))[0, 1] == 0
    assert not window.isWindowModified()
    press("Ctrl+Shift+Z")
    assert shown(table(window, "x"))[0, 1] == value


def test_editing_never_rounds(window):
    x = table(window, "x")
    type_into(x, 0, 0, "1/3")
    assert x.model().index(0, 0).data() == "0.3333"
    press("Up", "F2")
    assert QApplication.focusWidget().text() == "0.3333333333333333"
    press("Return")
    assert shown(x)[0, 0] == 1 / 3
    assert len(window.session.undo_stack.done) == 1


def test_enter_tab_and_arrows_keep_the_value_and_move_on(window):
    x = table(window, "x")
    click_cell(x, 0, 0)
    for text, key, then in (
        ("5", "Tab", (0, 1)),
        ("6", "Return", (1, 0)),
        ("8", "Right", (1, 1)),
        ("7", "Up", (0, 1)),
    ):
        type_text(text)
        press(key)
        assert cursor(x) == then
    assert shown(x).tolist() == [[5, 6], [8, 7]]


def test_tab_leaves_a_table_at_its_last_cell(window):
    click_cell(table(window, "x"), 1, 1)
    press("Tab")
    assert QApplication.focusWidget() is table(window, "w_q")


def test_clicking_away_keeps_the_value(window):
    click_cell(table(window, "x"), 0, 0)
    type_text("9")
    click_cell(table(window, "w_v"), 0, 0)
    assert window.session.sheet.document.x[0, 0] == 9


def test_undo_in_an_open_editor_undoes_the_cell(window):
    click_cell(table(window, "x"), 0, 0)
    type_text("92")
    press("Ctrl+Z")
    assert shown(table(window, "x"))[0, 0] == 1
    assert QApplication.focusWidget() is table(window, "x")


@pytest.mark.parametrize(
    ("text", "reason"), [("2x", "not a number"), ("1/0", "by zero"), ("1e999", "too large")]
)
def test_a_bad_cell_is_explained_and_changes_nothing(window, text, reason):
    type_into(table(window, "x"), 0, 0, text)
    assert reason in window.notice.text()
    assert window.notice.isVisible()
    assert isinstance(QApplication.focusWidget(), QLineEdit)
    assert shown(table(window, "x"))[0, 0] == 1
    press("Escape")
    assert window.notice.isHidden()
    assert not window.isWindowModified()


def test_an_overflow_is_refused(open_window):
    window = open_window(plain_document())
    before = shown(table(window, "output"))
    type_into(table(window, "x"), 0, 0, "1e300")
    assert "overflows" in window.notice.text()
    assert_array_equal(shown(table(window, "output")), before)


def test_set_data_is_an_edit(window):
    x, output = table(window, "x").model(), table(window, "output").model()
    assert x.setData(x.index(0, 0), "3")
    assert not x.setData(x.index(0, 0), "three")
    assert output.index(0, 0).data(Qt.ItemDataRole.EditRole) == 1.5


def test_copy_is_exact_and_delete_zeroes_the_block(window):
    x = table(window, "x")
    type_into(x, 0, 1, "1/3")
    click_cell(x, 0, 0)
    click_cell(x, 1, 1, MODIFIER.ShiftModifier)
    press("Ctrl+C", "Del")
    assert QApplication.clipboard().text() == "1\t0.3333333333333333\n0\t1"
    assert not shown(x).any()
    click_cell(table(window, "output"), 0, 0)
    press("Ctrl+Z", "Ctrl+C", "Del")
    assert QApplication.clipboard().text() == "0.5"
    assert shown(x).any()


@pytest.mark.parametrize("modifier", [MODIFIER.AltModifier, MODIFIER.ControlModifier])
def test_a_sweep_is_live_and_one_undo_step(window, modifier):
    x = table(window, "x")
    start = cell_point(x, 0, 0)
    QTest.mousePress(x.viewport(), LEFT, modifier, start)
    for distance in (10, 30, 50):
        QTest.mouseMove(x.viewport(), start + QPoint(distance, 0))
    assert shown(table(window, "output"))[0, 0] == 1
    QTest.mouseRelease(x.viewport(), LEFT, modifier, start + QPoint(50, 0))
    assert window.session.sheet.document.x[0, 0] == 2
    assert len(window.session.undo_stack.done) == 1


def test_nudges_while_alt_is_held_are_exact_and_one_undo_step(window):
    x = table(window, "x")
    click_cell(x, 0, 1)
    for _ in range(3):
        QTest.keyPress(x, Qt.Key.Key_Up, MODIFIER.AltModifier)
    QTest.keyRelease(x, Qt.Key.Key_Alt)
    assert window.session.sheet.document.x[0, 1] == 0.3
    assert len(window.session.undo_stack.done) == 1


def test_fills_and_transpose(open_window):
    window = open_window(plain_document())
    w_k = table(window, "w_k")
    before = shown(w_k)
    click_cell(w_k, 0, 0)
    press("Ctrl+T")
    assert_array_equal(shown(w_k), before.T)
    command(window, "Fill with Identity")
    assert_array_equal(shown(w_k), np.eye(4))
    click_cell(w_k, 1, 1, MODIFIER.ShiftModifier)
    command(window, "Fill with Zeros")
    assert_array_equal(shown(w_k), np.diag([0, 0, 1, 1]))


def test_random_fills_repeat_from_window_to_window(open_window):
    filled = []
    for _ in range(2):
        window = open_window(plain_document())
        click_cell(table(window, "w_q"), 0, 0)
        press("Ctrl+R")
        filled.append(shown(table(window, "w_q")))
    assert_array_equal(*filled)
    press("Ctrl+R")
    assert (shown(table(window, "w_q")) != filled[0]).any()


def test_num_heads_steps_through_valid_counts_and_explains_others(open_window):
    window = open_window(plain_document(3, 12, 4))
    spinner = find(window, "num_heads")
    spinner.setFocus()
    seen = []
    for key in ("Up", "Up", "Up", "Down", "Down", "Down"):
        press(key)
        seen.append(len(window.attention.canvas.picture.panels))
    assert seen == [6, 12, 12, 6, 4, 3]
    type_text("5")
    press("Return")
    assert "These do: 1, 2, 3, 4, 6, 12" in window.notice.text()
    assert window.notice.isVisible()
    assert spinner.value() == window.session.document.num_heads == 3
    press("Ctrl+Z")
    assert spinner.value() == 4


def test_sizes_keep_the_values_that_remain(open_window):
    document = plain_document(3, 4, 2)
    window = open_window(document)
    for name, text in (("tokens", "12"), ("width", "5")):
        find(window, name).setFocus()
        press("Ctrl+A")
        type_text(text)
        press("Return")
    assert_array_equal(shown(table(window, "x")), np.pad(document.x, ((0, 9), (0, 1))))
    assert_array_equal(shown(table(window, "w_o")), np.pad(document.w_o, (0, 1)))
    assert "so it has 1 head" in window.notice.text()
    press("Ctrl+A")
    type_text("5000")
    press("Return")
    assert "limit is 4,096" in window.notice.text()
    assert find(window, "width").value() == 5


def test_tokens_are_renamed_inserted_moved_and_deleted(open_window):
    window = open_window(Document.create(**cases("documented")[2]))
    x = table(window, "x")
    click_cell(x, 2, 0)
    press("Alt+PgUp", "Alt+PgUp")
    assert window.session.document.tokens == ("ate", "cat", "fish")
    assert_allclose(shown(table(window, "output")), cases("documented")[4]["expected_output"], atol=1e-4)
    press("Ctrl+Shift+Return", "Shift+F2")
    QApplication.focusWidget().insert("<s>猫")
    press("Return")
    assert window.attention.canvas.picture.row_labels == ("ate", "<s>猫", "cat", "fish")
    press("Down", "Ctrl+Shift+Backspace")
    assert window.session.document.tokens == ("ate", "<s>猫", "fish")
    assert shown(x).tolist() == [[1, 1, 0, 0], [0, 0, 0, 0], [0, 1, 0, 1]]


def test_dragging_a_label_moves_the_token(open_window):
    window = open_window(Document.create(**cases("documented")[2]))
    x = table(window, "x")
    labels = x.verticalHeader().viewport()
    start, end = (QPoint(8, cell_point(x, row, 0).y()) for row in (0, 2))
    QTest.mousePress(labels, LEFT, pos=start)
    for y in range(start.y(), end.y() + 8, 4):
        QTest.mouseMove(labels, QPoint(8, y))
    QTest.mouseRelease(labels, LEFT, pos=end + QPoint(0, 6))
    assert window.session.document.tokens == ("fish", "ate", "cat")
    assert [x.verticalHeader().logicalIndex(row) for row in range(3)] == [0, 1, 2]


def test_the_causal_box_hides_later_tokens(window):
    QTest.mouseClick(find(window, "causal"), LEFT, pos=QPoint(8, 10))
    assert shown(table(window, "output")).tolist() == [[1, 0], [0.5, 0.5]]


@pytest.mark.parametrize("text", ["14999", "-12.5", "-0.25", "1e-7"])
def test_columns_widen_to_show_what_was_typed(open_window, text):
    w_q = table(open_window(plain_document(4, 32, 2, w_q=np.eye(32))), "w_q")
    narrow = w_q.columnWidth(0)
    type_into(w_q, 20, 20, text)
    assert w_q.columnWidth(20) > w_q.fontMetrics().horizontalAdvance(text) + 4
    press("Ctrl+Z")
    assert w_q.columnWidth(0) == narrow


def test_undo_in_an_editor_with_bad_text_only_drops_that_text(window):
    type_into(table(window, "x"), 0, 0, "7")
    type_text("abc")
    press("Ctrl+Z")
    assert shown(table(window, "x")).tolist() == [[7, 0], [0, 1]]


def test_tokens_are_moved_and_deleted_only_from_their_own_table(window):
    click_cell(table(window, "w_q"), 1, 0)
    press("Alt+PgUp", "Ctrl+Shift+Backspace")
    assert not window.isWindowModified()
