"""Row and column headers, painted straight from the grid and banded in each head's colour."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QWidget

from mha_gui.ui.tables.grid import Bands
from mha_gui.ui.widgets.labels import token_text
from mha_gui.ui.widgets.theme import Theme, faded, theme_of

PADDING = 5
_STRIPE = 3


class Header(QHeaderView):
    def __init__(self, orientation: Qt.Orientation, parent: QWidget) -> None:
        super().__init__(orientation, parent)
        self._is_rows = orientation == Qt.Orientation.Vertical
        self._labels: tuple[str, ...] | None = None
        self._bands: Bands | None = None
        self.thickness = 0
        self.setSectionsClickable(True)
        self.setMinimumSectionSize(1)
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def describe(self, labels: tuple[str, ...] | None, bands: Bands | None) -> bool:
        """Whether that changed anything."""
        if (labels, bands) == (self._labels, self._bands):
            return False
        self._labels, self._bands = labels, bands
        self.viewport().update()
        return True

    def text_width(self) -> int:
        """Of the widest label, up to the point where labels are cut short."""
        metrics = self.fontMetrics()
        longest = sorted(self._labels or [str(self.count())], key=len)[-30:]
        widest = max(metrics.horizontalAdvance(token_text(label)) for label in longest)
        return min(widest + 1, 7 * metrics.height())

    def sizeHint(self) -> QSize:
        return QSize(self.thickness, self.thickness)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, metrics = theme_of(self), self.fontMetrics()
        size, offset = self.defaultSectionSize(), self.offset()
        length = self.height() if self._is_rows else self.width()
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), theme.paper)
            for section in range(offset // size, min(self.count(), (offset + length) // size + 1)):
                start = section * size - offset
                box = (
                    QRect(0, start, self.width(), size)
                    if self._is_rows
                    else QRect(start, 0, size, self.height())
                )
                if self._bands:
                    self._paint_band(painter, box, self._bands, section, theme)
                text = str(section)
                if self._is_rows:
                    box.adjust(0, 0, -PADDING - 1, 0)
                if self._labels:
                    text = token_text(self._labels[section])
                    text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, box.width() - 2)
                painter.setPen(theme.ink if self._labels else theme.quiet)
                side = Qt.AlignmentFlag.AlignRight if self._is_rows else Qt.AlignmentFlag.AlignHCenter
                painter.drawText(box, side | Qt.AlignmentFlag.AlignVCenter, text)

    def _paint_band(self, painter: QPainter, box: QRect, bands: Bands, section: int, theme: Theme) -> None:
        heads = bands.heads(section)
        if len(heads) == 1:
            painter.fillRect(box, faded(theme.accent(heads[0]), 0.14))
        if self._is_rows:
            stripe = QRect(box.right() + 1 - _STRIPE, box.top(), _STRIPE, box.height())
            painter.fillRect(stripe, theme.accent(heads[0]))
            return
        # A shared column carries the colour of every head that reads it.
        shown = heads[:8]
        for place, head in enumerate(shown):
            left = box.left() + place * box.width() // len(shown)
            stripe = QRect(left, box.bottom() + 1 - _STRIPE, box.right() + 1 - left, _STRIPE)
            painter.fillRect(stripe, theme.accent(head))
