"""Attention as lines from each query to the keys it reads, one colour per head."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QLineF, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from mha_gui.core.cells import Cell
from mha_gui.core.trace import Trace
from mha_gui.ui.labels import named, token_text
from mha_gui.ui.theme import faded, theme_of
from mha_gui.ui.veil import paint_veil

_FAINTEST = 0.02
_MOST_LINES = 400
_ALIGN = Qt.AlignmentFlag


class LinesView(QWidget):
    """As tall as its tokens need, for a scroll area. Pointing at a query shows its lines alone."""

    reached = Signal(int, int)
    """The keyboard moved to this point, which should be in sight."""
    picked = Signal(object)
    """The strongest weight of the chosen query, as a `Cell`."""

    def __init__(self) -> None:
        super().__init__(mouseTracking=True)
        named(self, "lines", "Token-to-token lines")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self._trace: Trace | None = None
        self._heads: Sequence[int] = ()
        self._stale = False
        self.query: int | None = None

    def show_trace(self, trace: Trace | None, heads: Sequence[int] = (), stale: bool = False) -> None:
        self._trace, self._heads, self._stale = trace, heads, stale
        if trace is not None:
            self.setMinimumHeight((self._row_count(trace) + 1) * self.fontMetrics().height())
            if self.query is not None and self.query >= trace.document.num_queries:
                self.query = None
        self.update()

    @staticmethod
    def _row_count(trace: Trace) -> int:
        return max(trace.document.num_queries, trace.document.num_keys)

    def row_height(self, trace: Trace) -> float:
        line = self.fontMetrics().height()
        return min(3.0 * line, (self.height() - line) / self._row_count(trace))

    def strongest_lines(self, trace: Trace, queries: range) -> list[tuple[float, int, int, int]]:
        """Weight, head, query and key, faintest first. Past a few hundred, more would only be a blur."""
        lines: list[tuple[float, int, int, int]] = []
        share = max(1, _MOST_LINES // max(1, len(self._heads)))
        for head in self._heads:
            weights = trace.head_weights[head][queries.start : queries.stop]
            rows, keys = (weights >= min(_FAINTEST, 0.5 / trace.document.num_keys)).nonzero()
            for i in np.argsort(weights[rows, keys])[-share:]:
                lines.append(
                    (float(weights[rows[i], keys[i]]), head, queries.start + int(rows[i]), int(keys[i]))
                )
        return sorted(lines)

    def paintEvent(self, event: QPaintEvent) -> None:
        trace, theme, metrics = self._trace, theme_of(self), self.fontMetrics()
        if trace is None:
            return
        document, line, pitch = trace.document, metrics.height(), self.row_height(trace)
        room = min(8 * line, self.width() // 4)
        reach = min(self.width() / 2 - room - 8, 12 * line)
        left, right = self.width() / 2 - reach, self.width() / 2 + reach
        sight = self.visibleRegion().boundingRect()
        first, last = max(0, int((sight.top() - line) / pitch)), int(sight.bottom() / pitch) + 1
        queries = range(first, min(last, document.num_queries))
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), theme.paper)
            for title, labels, x, side in (
                ("query", document.query_labels, left - room - 6, _ALIGN.AlignRight),
                ("key", document.key_labels, right + 6, _ALIGN.AlignLeft),
            ):
                painter.setPen(theme.quiet)
                painter.drawText(QRectF(x, 0, room, line), side, title)
                for row in range(first, min(last, len(labels))):
                    painter.setPen(theme.selected if title == "query" and row == self.query else theme.ink)
                    text = metrics.elidedText(token_text(labels[row]), Qt.TextElideMode.ElideRight, room)
                    painter.drawText(
                        QRectF(x, line + row * pitch, room, pitch), side | _ALIGN.AlignVCenter, text
                    )
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            shown = queries if self.query is None else range(self.query, self.query + 1)
            lines = self.strongest_lines(trace, shown)
            for weight, head, query, key in lines:
                # Heads sit a little apart, so that one does not hide another.
                y = line + pitch * (0.3 + 0.4 * (self._heads.index(head) + 0.5) / len(self._heads))
                width = 1 + 2.5 * weight if len(lines) < 150 else 1
                painter.setPen(QPen(faded(theme.accent(head), min(1, weight + 0.08)), width))
                painter.drawLine(QLineF(left, y + query * pitch, right, y + key * pitch))
            if self._stale:
                paint_veil(painter, sight, theme)

    def _point_at(self, query: int | None) -> None:
        if self._trace is None or query is None or not 0 <= query < self._trace.document.num_queries:
            query = None
        if query != self.query:
            self.query = query
            self.update()

    def _pick(self) -> None:
        trace, query = self._trace, self.query
        if trace is not None and query is not None and self._heads:
            head = max(self._heads, key=lambda head: trace.head_weights[head][query].max())
            self.picked.emit(Cell("weights", query, int(trace.head_weights[head][query].argmax()), head))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._trace is not None:
            row = int((event.position().y() - self.fontMetrics().height()) // self.row_height(self._trace))
            self._point_at(row if event.position().x() < self.width() / 2 else None)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.mouseMoveEvent(event)
        self._pick()

    def leaveEvent(self, event: QEvent) -> None:
        self._point_at(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._point_at(
                0 if self.query is None else self.query + (1 if event.key() == Qt.Key.Key_Down else -1)
            )
            self._pick()
            if self._trace is not None and self.query is not None:
                self.reached.emit(0, round((self.query + 1) * self.row_height(self._trace)))
        else:
            super().keyPressEvent(event)
