"""The token-to-token lines as a figure."""

from collections.abc import Sequence

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QFontMetrics, QPainter

from mha_gui.basics.progress import Progress
from mha_gui.document.trace import Trace
from mha_gui.ui.exporting.drawing import Drawing, figure_font
from mha_gui.ui.heatmaps.lines_painting import paint_lines, row_count
from mha_gui.ui.widgets.theme import LIGHT

_WIDTH = 560
_HEADS_PER_LINE = 8


class LinesFigure(Drawing):
    def __init__(self, trace: Trace, heads: Sequence[int]) -> None:
        self._trace, self._heads = trace, heads
        self._line = QFontMetrics(figure_font()).height()
        self._pitch = self._line * (2 if row_count(trace) <= 16 else 1)
        self._legend_top = 2 * self._line + row_count(trace) * self._pitch
        legend = -(-len(heads) // _HEADS_PER_LINE) * self._line
        super().__init__("Attention lines", QRect(0, -10, _WIDTH, self._legend_top + legend + 20))

    def _draw(self, painter: QPainter, progress: Progress) -> None:
        paint_lines(
            painter, self._trace, self._heads, LIGHT, _WIDTH, self._pitch, range(row_count(self._trace))
        )
        slot = _WIDTH // _HEADS_PER_LINE
        left = (_WIDTH - slot * min(len(self._heads), _HEADS_PER_LINE)) // 2
        for place, head in enumerate(self._heads):
            row, column = divmod(place, _HEADS_PER_LINE)
            painter.setPen(LIGHT.accent(head))
            box = QRect(left + column * slot, self._legend_top + row * self._line, slot, self._line)
            painter.drawText(box, Qt.AlignmentFlag.AlignCenter, f"head {head}")
