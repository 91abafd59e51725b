"""The token-to-token lines as a figure."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFontMetrics, QPainter

from mha_gui.basics.progress import Progress
from mha_gui.document.trace import Trace
from mha_gui.ui.exporting.figure import Figure, figure_font
from mha_gui.ui.lines.painting import paint_lines, row_count
from mha_gui.ui.widgets.theme import Theme

_WIDTH = 560
_HEADS_PER_LINE = 8


def figure_of(trace: Trace, theme: Theme, head: Sequence[int] | None = None) -> Figure:
    heads = range(trace.document.num_heads) if head is None else head
    line, rows = QFontMetrics(figure_font()).height(), row_count(trace)
    pitch = line * (2 if rows <= 16 else 1)
    legend_top = 2 * line + rows * pitch
    named = heads if trace.document.num_heads > 1 else ()

    def paint(painter: QPainter, _: Progress) -> None:
        paint_lines(painter, trace, heads, theme, _WIDTH, pitch, range(rows))
        slot = _WIDTH // _HEADS_PER_LINE
        left = (_WIDTH - slot * min(len(named), _HEADS_PER_LINE)) // 2
        for place, each in enumerate(named):
            row, column = divmod(place, _HEADS_PER_LINE)
            painter.setPen(theme.accent(each))
            box = QRect(left + column * slot, legend_top + row * line, slot, line)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, f"head {each}")

    legend = -(-len(named) // _HEADS_PER_LINE) * line
    return Figure("Attention lines", QRect(0, -10, _WIDTH, legend_top + legend + 20), theme, paint)
