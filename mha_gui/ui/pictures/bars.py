"""Probabilities as labelled bars, which can be chosen with the mouse or the keyboard."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from mha_gui.engine.graph import Values
from mha_gui.ui.exporting.exportable import Exportable
from mha_gui.ui.widgets.labels import named, token_text
from mha_gui.ui.widgets.theme import faded, theme_of

MOST_BARS = 16
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_CHOOSING = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space)


class Bar(NamedTuple):
    number: int  # of the token or class
    label: str
    probability: float
    before: float | None = None  # where it stood before the edits, if that is to be shown


def likeliest(probabilities: Values, labels: Sequence[str] | None, before: Values | None = None) -> list[Bar]:
    """The likeliest first."""
    top = np.argpartition(-probabilities, min(MOST_BARS, len(probabilities)) - 1)[:MOST_BARS].tolist()
    return [
        Bar(
            i, labels[i] if labels else str(i), float(probabilities[i]), None if before is None else before[i]
        )
        for i in sorted(top, key=lambda i: (-probabilities[i], i))
    ]


class Bars(Exportable, QWidget):
    """In the order given. If they do not all fit, the least likely are left out."""

    chosen = Signal(int)
    """A bar's `number`, on a click, Return or Space."""

    def __init__(self, name: str, spoken_name: str, rows: int = 6) -> None:
        super().__init__(mouseTracking=True)
        named(self, name, spoken_name)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._bars: Sequence[Bar] = ()
        self._marked: int | None = None
        self._rows, self._cursor = rows, 0

    def show_bars(self, bars: Sequence[Bar], marked: int | None = None) -> None:
        """`marked` is the number of a bar to outline."""
        self._bars, self._marked = bars, marked
        self.setAccessibleDescription(
            "; ".join(f"{bar.label}: {' to '.join(_numbers(bar))}" for bar in self.shown)
        )
        self.update()

    @property
    def shown(self) -> list[Bar]:
        room = max(1, self.height() // self.fontMetrics().height())
        kept = sorted(self._bars, key=lambda bar: (bar.number != self._marked, -bar.probability))[:room]
        return [bar for bar in self._bars if bar in kept]

    @property
    def current(self) -> Bar | None:
        """The one that the pointer or the arrow keys last reached."""
        return shown[min(self._cursor, len(shown) - 1)] if (shown := self.shown) else None

    def row_box(self, row: int) -> QRectF:
        pitch = min(2.0 * self.fontMetrics().height(), self.height() / max(1, len(self.shown)))
        return QRectF(0, row * pitch, self.width(), pitch)

    def number_at(self, point: QPointF) -> int | None:
        row, shown = int(point.y() // self.row_box(0).height()), self.shown
        return shown[row].number if 0 <= row < len(shown) else None

    def sizeHint(self) -> QSize:
        return QSize(12, self._rows) * self.fontMetrics().height()

    def minimumSizeHint(self) -> QSize:
        return QSize(10, 2) * self.fontMetrics().height()

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (bars := self.shown):
            return
        theme, metrics, first = theme_of(self), self.fontMetrics(), self.row_box(0)
        labels = [token_text(bar.label).replace(" ", "␣") for bar in bars]  # "too" is not " too"
        number = metrics.horizontalAdvance(" 100.00%")
        room = self.width() - number * max(len(_numbers(bar)) for bar in bars) - 4
        left = min(max(map(metrics.horizontalAdvance, labels)) + 12, round(0.7 * room))
        length = room - left
        with QPainter(self) as painter:
            for row, (bar, label) in enumerate(zip(bars, labels, strict=True)):
                box = first.translated(0, row * first.height())
                if row == min(self._cursor, len(bars) - 1) and (self.hasFocus() or self.underMouse()):
                    painter.fillRect(box, faded(theme.selected, 0.14))
                track = QRectF(left, box.top() + 0.18 * box.height(), length, 0.64 * box.height())
                painter.fillRect(track, faded(theme.rule, 0.3))
                track.setWidth(length * min(max(bar.probability, 0), 1))
                painter.fillRect(track, faded(theme.selected, 0.8))
                if bar.before is not None:
                    was = QRectF(left + length * bar.before - 1, box.top() + 1, 2, box.height() - 2)
                    painter.fillRect(was, theme.quiet)
                for place, text in enumerate(reversed(_numbers(bar))):
                    painter.setPen(theme.quiet if place else theme.ink)
                    painter.drawText(box.adjusted(0, 0, -place * number - 3, 0), _RIGHT, text)
                painter.setPen(theme.ink)
                text = metrics.elidedText(label, Qt.TextElideMode.ElideRight, left - 6)
                painter.drawText(box.adjusted(3, 0, 0, 0), _LEFT, text)
                if bar.number == self._marked:
                    painter.setPen(theme.selected)
                    painter.drawRect(box.adjusted(0, 0, -1, -1))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._move_to(int(event.position().y() / self.row_box(0).height()))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        if (
            event.button() == Qt.MouseButton.LeftButton
            and (number := self.number_at(event.position())) is not None
        ):
            self.chosen.emit(number)

    def leaveEvent(self, event: QEvent) -> None:
        self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._move_to(self._cursor + (1 if event.key() == Qt.Key.Key_Down else -1))
        elif event.key() in _CHOOSING and (bar := self.current):
            self.chosen.emit(bar.number)
        else:
            event.ignore()

    def _move_to(self, row: int) -> None:
        self._cursor = max(0, min(row, len(self.shown) - 1))
        self.update()


def _numbers(bar: Bar) -> list[str]:
    return [f"{value:.2%}" for value in (bar.before, bar.probability) if value is not None]
