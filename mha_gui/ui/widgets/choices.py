"""Combo boxes."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QComboBox


class Choice(QComboBox):
    """For choices that change the document: scrolling past one must not."""

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def number_heads(box: QComboBox, count: int, first: str | None = None) -> None:
    """List head 0, head 1 and so on, after `first`, keeping the choice if it remains."""
    leading = [first] if first else []
    if box.count() != len(leading) + count:
        names = [*leading, *(f"head {head}" for head in range(count))]
        chosen = box.currentIndex()
        with QSignalBlocker(box):
            box.clear()
            box.addItems(names)
            box.setCurrentIndex(chosen if 0 <= chosen < len(names) else 0)
