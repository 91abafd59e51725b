"""A thin scroll bar, since six tables' worth of ordinary ones crowd out the numbers."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollBar

_STYLE = """
QScrollBar { background: transparent; }
QScrollBar:vertical { width: 10px; }
QScrollBar:horizontal { height: 10px; }
QScrollBar::handle { background: rgba(128, 134, 144, 45%); border-radius: 3px; margin: 2px; }
QScrollBar::handle:vertical { min-height: 24px; }
QScrollBar::handle:horizontal { min-width: 24px; }
QScrollBar::handle:hover { background: rgba(128, 134, 144, 85%); }
QScrollBar::add-line, QScrollBar::sub-line { width: 0; height: 0; }
QScrollBar::add-page, QScrollBar::sub-page { background: none; }
"""


class SlimScrollBar(QScrollBar):
    def __init__(self, orientation: Qt.Orientation) -> None:
        super().__init__(orientation)
        self.setStyleSheet(_STYLE)
