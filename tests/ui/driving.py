"""Using the window as a person does: real key and mouse events."""

import time

import numpy as np
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QTableView, QWidget

from mha_gui.ui.state.jobs import Worker

LEFT = Qt.MouseButton.LeftButton
NO_MODIFIER = Qt.KeyboardModifier.NoModifier


def settled(window, timeout=60):
    """Wait until no background work is left and the window is painted."""
    deadline = time.monotonic() + timeout
    QApplication.processEvents()
    while any(worker.busy for worker in window.findChildren(Worker)):
        assert time.monotonic() < deadline, "the window is still busy"
        time.sleep(0.001)
        QApplication.processEvents()
    _give_back_focus(window)
    return window


def _give_back_focus(window):
    """As a window manager does once a dialog has gone, such as the one for a slow job."""
    if (active := QApplication.activeWindow()) is None or not active.isVisible():
        window.activateWindow()
    QApplication.processEvents()


def find(window, name, kind=QWidget):
    found = window.findChild(kind, name)
    assert found is not None, f"no {name} in the window"
    return found


def table(window, step):
    return find(window, f"table_{step}", QTableView)


def shown(view):
    """A table's numbers, through its model."""
    model = view.model()
    rows, columns = range(model.rowCount()), range(model.columnCount())
    return np.array([[model.index(r, c).data(Qt.ItemDataRole.EditRole) for c in columns] for r in rows])


def cell_point(view, row, column):
    index = view.model().index(row, column)
    view.scrollTo(index)
    return view.visualRect(index).center()


def click_cell(view, row, column, modifier=NO_MODIFIER):
    view.setFocus()
    QTest.mouseClick(view.viewport(), LEFT, modifier, cell_point(view, row, column))


def heatmap_point(canvas, panel, row, column):
    box = canvas.arrangement().box_of(panel, range(row, row + 1), range(column, column + 1))
    return QPoint(int(box.center().x()), int(box.center().y()))


def click_heatmap(canvas, panel, row, column):
    canvas.setFocus()
    QTest.mouseClick(canvas.viewport(), LEFT, pos=heatmap_point(canvas, panel, row, column))


def press(*shortcuts):
    """Such as press("Ctrl+Z", "Down"), to whatever has the keyboard."""
    for shortcut in shortcuts:
        keys = QKeySequence(shortcut)[0]
        QTest.keyClick(QApplication.focusWidget(), keys.key(), keys.keyboardModifiers())
        QApplication.processEvents()


def type_text(text):
    for character in text:
        QTest.keyClicks(QApplication.focusWidget(), character)
    QApplication.processEvents()


def type_into(view, row, column, text):
    click_cell(view, row, column)
    type_text(text)
    press("Return")


def command(window, name):
    """Trigger a menu command by its text, without & or …"""
    find(window, name, QAction).trigger()
    QApplication.processEvents()
    _give_back_focus(window)


def tick(window, button, name):
    """Choose an item of a button's menu."""
    menu = find(window, button).menu()
    menu.popup(window.pos())
    action = next(each for each in menu.actions() if each.text() == name)
    QTest.mouseClick(menu, LEFT, pos=menu.actionGeometry(action).center())


def on_dialog(*answers):
    """Call each function on the next modal dialog that opens, in turn."""
    timer = QTimer(QApplication.instance(), interval=10)
    waiting, seen = list(answers), []

    def poll():
        dialog = QApplication.activeModalWidget()
        if (
            dialog is not None
            and not any(dialog is each for each in seen)
            and not dialog.inherits("QProgressDialog")
        ):
            seen.append(dialog)
            answer = waiting.pop(0)
            if not waiting:
                timer.deleteLater()
                timer.stop()
            QTimer.singleShot(0, lambda: answer(dialog))

    timer.timeout.connect(poll)
    timer.start()


def choosing(path):
    """An answer to a file dialog."""

    def answer(dialog):
        name = find(dialog, "fileNameEdit")
        name.setText(str(path))
        QTest.keyClick(name, Qt.Key.Key_Return)

    return answer


def clicking(text):
    """An answer to a message box."""

    def answer(box):
        QTest.mouseClick(next(b for b in box.buttons() if b.text().replace("&", "").startswith(text)), LEFT)

    return answer
