"""A table's own small controls: thin scroll bars, and the magnifier in its corner."""

from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QScrollBar, QWidget

from mha_gui.ui.widgets.theme import theme_of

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


class ZoomButton(QAbstractButton):
    """Checked while a large table shows its numbers."""

    def __init__(self, table: QWidget) -> None:
        super().__init__(table, checkable=True)
        self.setAccessibleName("Zoom in to the numbers")
        self.setToolTip("Zoom in to the numbers (double-click or Enter), or out to the whole matrix (Esc)")
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, unit = theme_of(self), self.fontMetrics().height() / 16
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.paper)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.translate(7 * unit, self.height() / 2 - unit)
            painter.scale(unit, unit)
            painter.setPen(QPen(theme.selected, 1.3))
            painter.drawEllipse(QPointF(), 5, 5)
            painter.drawLines([QLineF(4, 4, 7, 7), QLineF(-2, 0, 2, 0)])
            if not self.isChecked():
                painter.drawLine(QLineF(0, -2, 0, 2))
