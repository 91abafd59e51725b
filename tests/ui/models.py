"""Using a pretrained model's window."""

import numpy as np
from numpy.testing import assert_allclose
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

import mha_gui
from tests.examples import DATA, cases
from tests.ui.driving import (
    LEFT,
    cell_point,
    click_cell,
    find,
    press,
    settled,
    type_text,
)

CASES = {case["model"]: case for case in cases("models/recorded") if not case["settings"]}
GPT2, MODELS = CASES["gpt2"], DATA / "models"


def enter(window, field, text):
    window.activateWindow()
    QApplication.processEvents()
    find(window, field).setFocus()
    QApplication.clipboard().setText(text)
    press("Ctrl+A", "Ctrl+V" if text else "Del", "Return")


def ask_for(window, name, text):
    press("Ctrl+Shift+O")
    find(window, "model_name").setFocus()
    press("Ctrl+A")
    type_text(str(name))
    enter(window, "first_text", text)


def click(window, name):
    QTest.mouseClick(find(window, name), LEFT)
    return settled(window)


def tiny(name):
    case = CASES[name]
    image = case.get("image") and MODELS / case["image"]
    return mha_gui.open_model(MODELS / name, case.get("text"), case.get("target"), image=image)


def open_head(window, layer, head=0):
    click_cell(find(window, "model_overview"), layer, head)
    settled(window)


def from_menu(widget, point, start):
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, widget.mapToGlobal(point))
    QApplication.sendEvent(widget, event)
    menu = QApplication.activePopupWidget()
    action = next(each for each in menu.actions() if start in each.text().replace("&", ""))
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())
    widget.window().activateWindow()
    settled(widget.window())


def from_head_menu(window, layer, head, start):
    overview = find(window, "model_overview")
    from_menu(overview.viewport(), cell_point(overview, layer, head), start)


def ask_why(window, measure=0):
    tabs = find(window, "overview_tabs")
    QTest.mouseClick(tabs, LEFT, pos=tabs.tabRect(1).center())
    find(window, "why_measure").setFocus()
    press(*["Down"] * measure)


def tiles(window):
    return find(window, "model_overview").tiles.rows


def values(window):
    return np.array([[tile.value for tile in row if tile.head is not None] for row in tiles(window)], float)


def bars(window):
    return find(window, "next_token").shown


def softmax(logits):
    powers = np.exp(np.subtract(logits, max(logits)))
    return powers / powers.sum()


def assert_predicts(window, after, before=None):
    shown = bars(window)
    numbers = [bar.number for bar in shown]
    assert np.argmax(after) in numbers
    assert_allclose([bar.probability for bar in shown], softmax(after)[numbers], atol=1e-5)
    if before is None:
        assert {bar.before for bar in shown} == {None}
    else:
        assert_allclose([bar.before for bar in shown], softmax(before)[numbers], atol=1e-5)
