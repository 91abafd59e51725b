"""Row and column headers, painted straight from the grid and banded in each head's colour."""

import heapq
import math

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QHeaderView, QWidget

from mha_gui.ui.tables.grid import Bands
from mha_gui.ui.widgets.labels import token_text
from mha_gui.ui.widgets.theme import Theme, faded, theme_of

PADDING = 5
_STRIPE = 3
_ALIGN = Qt.AlignmentFlag


class Header(QHeaderView):
    def __init__(self, orientation: Qt.Orientation, parent: QWidget) -> None:
        super().__init__(orientation, parent)
        self._is_rows = orientation == Qt.Orientation.Vertical
        self._labels: tuple[str, ...] | None = None
        self._bands: Bands | None = None
        self._longest: list[str] = []
        self.thickness = 0
        self.squeezed = 0.0  # pixels to a section while the table is a picture, and otherwise 0
        self.setSectionsClickable(True)
        self.setMinimumSectionSize(1)
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def describe(self, labels: tuple[str, ...] | None, bands: Bands | None) -> bool:
        """Whether that changed anything."""
        if (labels, bands) == (self._labels, self._bands):
            return False
        self._labels, self._bands = labels, bands
        self._longest = heapq.nlargest(30, labels or (), key=len)
        self.viewport().update()
        return True

    def text_width(self) -> int:
        """Of the widest label, up to the point where labels are cut short."""
        metrics = self.fontMetrics()
        longest = self._longest or [str(self.count())]
        widest = max(metrics.horizontalAdvance(token_text(label)) for label in longest)
        return min(widest + 1, 7 * metrics.height())

    def sizeHint(self) -> QSize:
        return QSize(self.thickness, self.thickness)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = theme_of(self)
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), theme.paper)
            bands = self._bands
            if bands and 0 < bands.size * self.squeezed < _STRIPE:  # too thin to tell apart
                bands = None
            if bands:
                self._paint_bands(painter, bands, theme)
            if not (bands and self.squeezed):
                self._paint_labels(painter, theme)

    def span(self, sections: range) -> tuple[int, int]:
        """Where they start, and their length, in pixels."""
        size, offset = self._pitch()
        start = round(sections.start * size)
        return start - offset, round(sections.stop * size) - start

    def sections_between(self, start: int, end: int) -> range:
        size, offset = self._pitch()
        first, last = math.floor((start + 0.5 + offset) / size), math.floor((end + 0.5 + offset) / size)
        return range(max(0, first), min(self.count(), last + 1))

    def _pitch(self) -> tuple[float, int]:
        return (self.squeezed, 0) if self.squeezed else (self.defaultSectionSize(), self.offset())

    def _in_view(self) -> range:
        if self.squeezed:
            return range(self.count())
        return self.sections_between(0, self.height() if self._is_rows else self.width())

    def _box(self, first: int, count: int) -> QRect:
        start, length = self.span(range(first, first + count))
        if self._is_rows:
            return QRect(0, start, self.width(), length)
        return QRect(start, 0, length, self.height())

    def _paint_labels(self, painter: QPainter, theme: Theme) -> None:
        """Every label, or in a picture as many as have room."""
        metrics, stride = self.fontMetrics(), 1
        if self.squeezed:
            needed = metrics.ascent() if self._is_rows else self.text_width() + 2 * PADDING
            stride = math.ceil(needed / self.squeezed)
            stride = stride if self._labels else 1 << (stride - 1).bit_length()
        side = _ALIGN.AlignRight if self._is_rows else _ALIGN.AlignHCenter
        if stride > 1:  # the text starts at its own section, and runs on past the unlabelled ones
            side = side | _ALIGN.AlignTop if self._is_rows else _ALIGN.AlignLeft | _ALIGN.AlignVCenter
        else:
            side |= _ALIGN.AlignVCenter
        painter.setPen(theme.ink if self._labels else theme.quiet)
        sections = self._in_view()
        for section in range(sections.start, sections.stop - stride // 2, stride):
            box, text = self._box(section, stride), str(section)
            if self._is_rows:
                box.adjust(0, -3, -PADDING - 1, 3)
            if self._labels:
                text = token_text(self._labels[section])
                text = metrics.elidedText(text, Qt.TextElideMode.ElideRight, box.width() - 2)
            # The last may have too few sections to run on into.
            if stride == 1 or self.rect().contains(metrics.boundingRect(box, side, text).bottomRight()):
                painter.drawText(box, side, text)

    def _paint_bands(self, painter: QPainter, bands: Bands, theme: Theme) -> None:
        sections, metrics = self._in_view(), self.fontMetrics()
        length = int(bands.size * self.squeezed)  # of the shortest band, so that all are named alike
        width, height = (self.width(), length) if self._is_rows else (length, self.height())
        last = bands.heads(self.count() - 1)[0]
        is_named = self.squeezed and bands.sharing == 1 and height >= metrics.capHeight() + 2
        prefixes = [each for each in ("head ", "") if metrics.horizontalAdvance(f"{each}{last}") + 2 <= width]
        for first in range(sections.start - sections.start % bands.size, sections.stop, bands.size):
            box, heads = self._box(first, bands.size), bands.heads(first)
            if len(heads) == 1:
                painter.fillRect(box, faded(theme.accent(heads[0]), 0.14))
            if self._is_rows:
                stripe = QRect(box.right() + 1 - _STRIPE, box.top(), _STRIPE, box.height())
                painter.fillRect(stripe, theme.accent(heads[0]))
            else:
                # Shared columns carry the colour of every head that reads them.
                for place, head in enumerate(shown := heads[:8]):
                    left = box.left() + place * box.width() // len(shown)
                    stripe = QRect(left, box.bottom() + 1 - _STRIPE, box.right() + 1 - left, _STRIPE)
                    painter.fillRect(stripe, theme.accent(head))
            if is_named and prefixes:
                painter.setPen(theme.accent(heads[0]))
                painter.drawText(box, _ALIGN.AlignCenter, f"{prefixes[0]}{heads[0]}")
