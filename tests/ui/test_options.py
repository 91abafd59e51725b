import numpy as np
import pytest
from numpy.testing import assert_allclose
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mha_gui.document.document import Document
from tests.ui.driving import (
    LEFT,
    cell_point,
    click_cell,
    command,
    find,
    press,
    settled,
    shown,
    table,
    type_into,
    type_text,
)


@pytest.fixture
def window(open_window):
    """With zero queries and identities, the output is each query's uniform weights."""
    eye = np.eye(4)
    window = open_window(Document.create(x=eye, w_q=0 * eye, w_k=eye, w_v=eye, w_o=eye, num_heads=4))
    QTest.mouseClick(find(window, "options"), LEFT)
    return settled(window)


def keys_to(window, name, *keys):
    find(window, name).setFocus()
    press(*keys)
    settled(window)


def output(window):
    return shown(table(window, "output"))


def test_a_painted_stroke_is_one_undo_step_and_a_blocked_row_is_pointed_out(window):
    keys_to(window, "mask", "Space")
    mask = table(window, "mask")
    QTest.mousePress(mask.viewport(), LEFT, pos=cell_point(mask, 1, 0))
    for column in range(1, 4):
        QTest.mouseMove(mask.viewport(), cell_point(mask, 1, column))
    QTest.mouseRelease(mask.viewport(), LEFT, pos=cell_point(mask, 1, 3))
    assert output(window)[1].tolist() == [0, 0, 0, 0]
    assert "t1 may attend to nothing" in mask.parent().detail.text()
    mask.setFocus()
    press("Space")
    assert output(window)[1].tolist() == [0, 0, 0, 1]
    press("Ctrl+Z", "Ctrl+Z")
    assert shown(mask).all()


def test_a_window(window):
    keys_to(window, "window", "2", "Return")
    assert output(window)[0].tolist() == [0.5, 0.5, 0, 0]
    keys_to(window, "window", "Backspace", "Return")
    assert output(window)[0].tolist() == [0.25] * 4


def test_padding_is_read_from_the_mask_and_spares_the_rest_of_it(window):
    assert not find(window, "padded_keys").isVisible()
    keys_to(window, "mask", "Space")
    type_into(table(window, "mask"), 0, 0, "0")
    keys_to(window, "padded_keys", "Up", "Up")
    assert output(window)[[0, 3]].tolist() == [[0, 1, 0, 0], [0.5, 0.5, 0, 0]]
    press("Ctrl+Z")
    assert find(window, "padded_keys").value() == 1
    keys_to(window, "padded_keys", "Down")
    assert shown(table(window, "mask")).sum() == 15


def test_the_view_menu_leaves_out_what_does_not_apply(window):
    def entries():
        press("Alt+V")
        menu = QApplication.activePopupWidget()
        texts = [action.text().replace("&", "") for action in menu.actions() if action.isVisible()]
        menu.close()
        return texts

    assert "Heads" in entries()
    assert "Unpin Baseline" not in entries()
    press("Ctrl+B")
    assert "Unpin Baseline" in entries()
    command(window, "Dense")
    assert "Heads" not in entries()


def test_a_typed_scale_previews_and_is_one_step(window):
    type_into(table(window, "w_q"), 0, 0, "1")
    keys_to(window, "scale")
    type_text("3/2")
    assert_allclose(output(window)[0, 0], np.exp(1.5) / (np.exp(1.5) + 3))
    press("Return", "Ctrl+Z")
    assert window.session.document.scale is None


def test_rope_with_an_odd_head_width_is_explained_in_place(window):
    keys_to(window, "positions", "End")
    assert "should be even" in window.notice.text()
    assert find(window, "positions").currentText() == "none"
    keys_to(window, "d_k", "Up")
    keys_to(window, "positions", "End")
    assert window.session.document.positions == "rope_interleaved"


def test_shared_heads_are_named(window):
    keys_to(window, "key-value_heads", "Down")
    assert shown(table(window, "w_k")).shape == (4, 2)
    assert [panel.title[-1] for panel in window.attention.canvas.picture.panels] == list("0011")


def test_biases_context_and_w_o_bring_their_tables_and_undo_takes_them_away(window):
    keys_to(window, "biases", "Space")
    type_into(table(window, "b_o"), 0, 2, "10")
    keys_to(window, "cross-attention", "Space")
    keys_to(window, "context_tokens", "Down", "Down")
    assert output(window)[3].tolist() == [0.5, 0.5, 10, 0]
    keys_to(window, "w_o", "Space")
    assert output(window)[3].tolist() == [0.5, 0.5, 0, 0]
    assert not table(window, "w_o").isVisible()
    press(*["Ctrl+Z"] * 6)
    assert not window.isWindowModified()
    assert not table(window, "context").isVisible()
    assert not find(window, "biases").isChecked()


def test_a_new_document_takes_the_keyboard_from_the_toolbar_but_stepping_keeps_it(open_window):
    window = open_window()
    keys_to(window, "presets", "Down")
    assert find(window, "presets").hasFocus()
    press("Ctrl+N")
    type_text("7")
    press("Return")
    assert window.session.document.x[0, 0] == 7


def test_given_values_that_another_change_takes_away_are_mentioned(window):
    type_into(table(window, "output"), 0, 0, "5")
    click_cell(table(window, "output"), 0, 0)
    press("Del")
    assert not window.notice.isVisible()
    press("Ctrl+Z")
    keys_to(window, "width", "Up")
    assert window.notice.isVisible()
    assert "given values" in window.notice.text()
    press("Ctrl+Z")
    assert output(window)[0, 0] == 5
