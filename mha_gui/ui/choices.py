"""Filling a combo box with the heads of a document."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QComboBox


def number_heads(box: QComboBox, count: int, first: str | None = None) -> None:
    """List head 0, head 1 and so on, after `first`, keeping the choice if it remains."""
    names = [*([first] if first else []), *(f"head {head}" for head in range(count))]
    if box.count() != len(names):
        chosen = box.currentIndex()
        with QSignalBlocker(box):
            box.clear()
            box.addItems(names)
            box.setCurrentIndex(chosen if 0 <= chosen < len(names) else 0)
