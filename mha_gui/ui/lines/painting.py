"""Attention as lines from each query to the keys it reads, for the screen and for figures alike."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QLineF, QRectF, Qt
from PySide6.QtGui import QFontMetrics, QPainter, QPen

from mha_gui.document.trace import Trace
from mha_gui.ui.widgets.labels import token_text
from mha_gui.ui.widgets.theme import Theme, faded

_FAINTEST = 0.02
_MOST_LINES = 400
_ALIGN = Qt.AlignmentFlag


def row_count(trace: Trace) -> int:
    return max(trace.document.num_queries, trace.document.num_keys)


def strongest_lines(trace: Trace, heads: Sequence[int], queries: range) -> list[tuple[float, int, int, int]]:
    """Weight, head, query and key, faintest first. Past a few hundred, more would only be a blur."""
    lines: list[tuple[float, int, int, int]] = []
    share = max(1, max(_MOST_LINES, 8 * len(queries)) // max(1, len(heads)))
    for head in heads:
        weights = trace.head_weights[head][queries.start : queries.stop]
        rows, keys = (weights >= min(_FAINTEST, 0.5 / trace.document.num_keys)).nonzero()
        for i in np.argsort(weights[rows, keys])[-share:]:
            lines.append((float(weights[rows[i], keys[i]]), head, queries.start + int(rows[i]), int(keys[i])))
    return sorted(lines)


def paint_lines(
    painter: QPainter,
    trace: Trace,
    heads: Sequence[int],
    theme: Theme,
    width: int,
    pitch: float,
    rows: range,
    only_query: int | None = None,
) -> None:
    """These rows, each `pitch` tall, under one line of titles."""
    document, metrics = trace.document, QFontMetrics(painter.font())
    line = metrics.height()
    room = min(8 * line, width // 4)
    reach = min(width / 2 - room - 8, 12 * line)
    left, right = width / 2 - reach, width / 2 + reach
    for title, labels, x, side in (
        ("query", document.query_labels, left - room - 6, _ALIGN.AlignRight),
        ("key", document.key_labels, right + 6, _ALIGN.AlignLeft),
    ):
        painter.setPen(theme.quiet)
        painter.drawText(QRectF(x, 0, room, line), side, title)
        for row in range(rows.start, min(rows.stop, len(labels))):
            painter.setPen(theme.selected if title == "query" and row == only_query else theme.ink)
            text = metrics.elidedText(token_text(labels[row]), Qt.TextElideMode.ElideRight, room)
            painter.drawText(QRectF(x, line + row * pitch, room, pitch), side | _ALIGN.AlignVCenter, text)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    lines = strongest_lines(trace, heads, rows if only_query is None else range(only_query, only_query + 1))
    for weight, head, query, key in lines:
        # Heads sit a little apart, so that one does not hide another.
        y = line + pitch * (0.3 + 0.4 * (heads.index(head) + 0.5) / len(heads))
        thickness = 1 + 2.5 * weight if len(lines) < 150 else 1
        painter.setPen(QPen(faded(theme.accent(head), min(1, weight + 0.08)), thickness))
        painter.drawLine(QLineF(left, y + query * pitch, right, y + key * pitch))
