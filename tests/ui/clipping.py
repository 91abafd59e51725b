"""Finding controls that are cut off or that cover each other."""

from itertools import combinations

from PySide6.QtCore import QPoint, QRect
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractScrollArea,
    QAbstractSpinBox,
    QComboBox,
    QLabel,
    QLineEdit,
    QScrollArea,
    QSlider,
    QSplitter,
    QTabBar,
    QWidget,
)

from mha_gui.ui.shell.notice import Notice

CONTROLS = (QAbstractButton, QAbstractSpinBox, QComboBox, QLabel, QLineEdit, QSlider, QTabBar)


def faults(window, screen):
    """A sentence for each thing that is wrong with the layout of a window that should fit `screen`."""
    found = []
    if (needed := window.size().expandedTo(window.minimumSizeHint())).boundedTo(screen) != needed:
        found.append(f"the window needs {needed.width()} x {needed.height()}")
    shown = {widget: _shown_part(widget) for widget in _parts(window)}
    found += [f"{_name(widget)} {problem}" for widget in shown if (problem := _problem(widget))]
    found += [
        f"{_name(first)} overlaps {_name(second)}"
        for first, second in combinations(shown, 2)
        if shown[first].intersects(shown[second])
    ]
    return found


def _parts(parent):
    """Controls, tables and pictures, but not what they are made of. A notice floats on purpose."""
    for child in parent.children():
        if not isinstance(child, QWidget) or isinstance(child, Notice):
            continue
        is_collapsed = isinstance(parent, QSplitter) and child.geometry().right() <= 0
        if child.isVisible() and not child.isWindow() and not is_collapsed:
            is_view = isinstance(child, QAbstractScrollArea) and not isinstance(child, QScrollArea)
            yield from [child] if is_view or isinstance(child, CONTROLS) else _parts(child)


def _ancestors(widget):
    while (widget := widget.parentWidget()) is not None:
        yield widget


def _box(widget):
    return QRect(widget.mapTo(widget.window(), QPoint()), widget.size())


def _shown_part(widget):
    box = _box(widget)
    for ancestor in _ancestors(widget):
        box &= _box(ancestor)
    return box


def _problem(widget):
    box = _box(widget)
    for ancestor in _ancestors(widget):
        frame = _box(ancestor)
        if isinstance(ancestor.parentWidget(), QScrollArea):  # scrolling down is fine, but not sideways
            box = QRect(box.left(), frame.top(), box.width(), 1)
        if not box.isEmpty() and not frame.contains(box):
            return "is cut off by the edge of its pane"
    if isinstance(widget, QAbstractScrollArea):
        is_table = isinstance(widget, QAbstractItemView)
        return (
            "shows no row" if is_table and widget.viewport().height() < widget.fontMetrics().height() else ""
        )
    needed = widget.minimumSizeHint()
    if isinstance(widget, QLabel) and widget.wordWrap():
        needed.setHeight(widget.heightForWidth(widget.width()))
        needed.setWidth(0)
    elif isinstance(widget, QLabel) and not widget.text():
        return ""
    if widget.width() < needed.width() or widget.height() < needed.height():
        return f"has {widget.width()} x {widget.height()} but needs {needed.width()} x {needed.height()}"
    return ""


def _name(widget):
    text = widget.text()[:30] if isinstance(widget, QLabel | QAbstractButton) else ""
    return f"{type(widget).__name__} “{widget.objectName() or text or widget.accessibleName()}”"
