"""The keys as running text, coloured by one query's row of the heatmaps."""

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QEvent, QRect, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QWidget

from mha_gui.ui.drawing.cells import INKS, is_light
from mha_gui.ui.drawing.fonts import font_within
from mha_gui.ui.drawing.scales import ColourScale
from mha_gui.ui.widgets.labels import named, token_text
from mha_gui.ui.widgets.theme import BLOCKED, faded, theme_of

_MOST_LINES = 3
_PADDING = 3
_FEW_WORDS = 8


class Sentence(QWidget):
    """A text too long for its lines scrolls, by the wheel and to keep the query in sight."""

    hovered = Signal(object)
    """The index of the word under the pointer, or None. It is sent only if the words are also the queries."""

    def __init__(self) -> None:
        super().__init__(mouseTracking=True)
        named(self, "sentence", "The tokens, coloured by what one of them attends to")
        self._words: tuple[str, ...] = ()
        self._are_queries = True
        self.boxes: list[QRect] = []  # of each word, before scrolling
        self._scroll = 0
        self._query: int | None = None
        self._shades: list[int] = []
        self._scale = ColourScale()
        self.hide()

    def show_words(self, words: tuple[str, ...], are_queries: bool) -> None:
        if (words, are_queries) != (self._words, self._are_queries):
            self._words, self._are_queries = words, are_queries
            self.colour(None)
            self.setVisible(len(words) > 1)
            self._wrap()

    def colour(
        self, query: int | None, shades: NDArray[np.uint8] | None = None, scale: ColourScale | None = None
    ) -> None:
        state = (query, [] if shades is None else shades.tolist(), scale or self._scale)
        if self._words and state != (self._query, self._shades, self._scale):
            self._query, self._shades, self._scale = state
            if query is not None and self._are_queries:
                box = self.boxes[query]
                self._scroll = min(max(self._scroll, box.bottom() + 1 - self.height()), box.top())
            self.update()

    def _font(self) -> QFont:
        return font_within(self, self.width() / 32)

    def _wrap(self) -> None:
        metrics = QFontMetrics(self._font())
        pitch, x, whole = metrics.height() + _PADDING, 0, self.width()
        lines: list[list[QRect]] = [[]]
        for word in self._words:
            width = min(metrics.horizontalAdvance(_text(word)) + 2 * _PADDING, whole)
            if x + width > whole:
                lines.append([])
                x = 0
            lines[-1].append(QRect(x, (len(lines) - 1) * pitch, width, pitch))
            x += width + 1
        indent = (whole - x) // 2 if len(lines) == 1 else 0
        self.boxes, self._scroll = [box.translated(indent, 0) for line in lines for box in line], 0
        room = max(1, self.window().height() // (14 * pitch))
        self.setFixedHeight(min(len(lines), _MOST_LINES, room) * pitch)
        self.update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if event.size().width() != event.oldSize().width():  # its height is its own doing
            self._wrap()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._wrap()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._shades and len(self._words) <= _FEW_WORDS:  # it would only repeat the axis above it
            return
        theme = theme_of(self)
        ramp = self._scale.ramp(theme)
        with QPainter(self) as painter:
            painter.setFont(self._font())
            painter.translate(0, -self._scroll)
            for index, box in enumerate(self.boxes):
                if not 0 <= box.top() - self._scroll < self.height():
                    continue
                box, ink = box.adjusted(0, 0, 0, -1), theme.quiet
                if self._shades and (shade := self._shades[index]) != BLOCKED:
                    painter.fillRect(box, QColor(*ramp[shade].tolist()))
                    ink = INKS[int(is_light(ramp[shade]))]
                elif self._shades:
                    ink = faded(theme.quiet, 0.5)
                painter.setPen(ink)
                painter.drawText(box, Qt.AlignmentFlag.AlignCenter, _text(self._words[index]))
                if index == self._query and self._are_queries:
                    painter.setPen(theme.ink)
                    painter.drawRect(box.adjusted(0, 0, -1, -1))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._are_queries:
            x, y = int(event.position().x()), int(event.position().y()) + self._scroll
            under = (index for index, box in enumerate(self.boxes) if box.adjusted(0, 0, 1, 0).contains(x, y))
            self.hovered.emit(next(under, None))

    def wheelEvent(self, event: QWheelEvent) -> None:
        last = self.boxes[-1]
        scroll = self._scroll - int(np.sign(event.angleDelta().y())) * last.height()
        self._scroll = max(0, min(scroll, last.bottom() + 1 - self.height()))
        self.update()

    def leaveEvent(self, event: QEvent) -> None:
        self.hovered.emit(None)


def _text(word: str) -> str:
    return token_text(word).strip()
