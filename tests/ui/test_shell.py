"""The menus, the preset chooser and the list of keys."""

import re

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from mha_gui.formats.presets import examples_by_group, presets
from mha_gui.ui.state.preferences import preferences
from tests.ui.driving import LEFT, command, find, press, settled, type_text


def pick(window, preset, qtbot):
    """With the mouse alone. Its events go through the windows, so that Qt routes them as it would."""
    chooser = find(window, "presets")
    chooser.setFocus()
    QTest.mouseClick(chooser, LEFT)
    for text in (preset.group, preset.title):
        menu = QApplication.activePopupWidget()
        action = next((each for each in menu.actions() if each.text() == text), None)
        assert action, f"the menu on top does not offer {text}"
        point = menu.actionGeometry(action).center()
        for place in (point - QPoint(3, 0), point):
            QTest.mouseMove(menu.windowHandle(), place)
        QTest.mouseClick(menu.windowHandle(), LEFT, pos=point)
        qtbot.waitUntil(lambda menu=menu: QApplication.activePopupWidget() is not menu)
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)
    settled(window)


@pytest.mark.parametrize("place", [0, 1], ids=["the open preset", "another of its group"])
def test_a_preset_picked_with_the_mouse_opens_and_takes_what_is_typed(window, qtbot, place):
    preset = examples_by_group()[presets()[0].group][place]
    pick(window, preset, qtbot)
    assert window.session.document.title == preset.title
    press("Down")
    type_text("7")
    press("Return")
    assert window.session.document.title == preset.title
    assert window.session.document.x[1, 0] == 7


def test_a_dark_menu_has_a_border(window):
    preferences().set("appearance", "dark")
    menu = settled(window).menuBar().actions()[0].menu()
    menu.popup(window.pos())
    image = menu.grab().toImage()
    menu.close()
    edge, inside = (image.pixelColor(x, image.height() // 2).lightness() for x in (0, 3))
    assert edge > max(inside, window.palette().window().color().lightness()) + 30


def test_the_list_of_keys_agrees_with_the_commands(window):
    command(window, "Keys and Gestures")
    text = next(label.text() for label in window.panels.findChildren(QLabel) if "<table" in label.text())
    listed = {key for keys in re.findall("<tr><td>(.*?)</td>", text) for key in re.split("[,;] ", keys)}

    def keys_of(actions):
        return {key.toString() for action in actions for key in action.shortcuts()}

    assert keys_of(window.actions()) <= listed  # these are in no menu
    chords = {key for key in listed if re.match(r"Ctrl\+|F\d", key) and QKeySequence(key).toString() == key}
    assert chords - keys_of(window.findChildren(QAction)) == {"F2", "Ctrl+A"}  # the views read these
