"""Where each heatmap, its labels and the colour bar go in a given space."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from PySide6.QtCore import QPointF, QRect, QRectF, QSize
from PySide6.QtGui import QFontMetrics

from mha_gui.ui.heatmaps.picture import Picture, Spot
from mha_gui.ui.widgets.labels import token_text

GAP = 5


class Cells(NamedTuple):
    """The rows and columns in view."""

    rows: range
    columns: range


@dataclass(frozen=True)
class Layout:
    cells: Cells
    boxes: tuple[QRect, ...]  # one per panel, row by row
    across: int
    row_label_width: int
    column_label_height: int
    turns_column_labels: bool
    bar: QRect

    @property
    def cell_width(self) -> float:
        return self.boxes[0].width() / len(self.cells.columns)

    @property
    def cell_height(self) -> float:
        return self.boxes[0].height() / len(self.cells.rows)

    def box_of(self, panel: int, rows: range, columns: range) -> QRectF:
        box = self.boxes[panel]
        return QRectF(
            box.left() + (columns.start - self.cells.columns.start) * self.cell_width,
            box.top() + (rows.start - self.cells.rows.start) * self.cell_height,
            len(columns) * self.cell_width,
            len(rows) * self.cell_height,
        )

    def spot_at(self, point: QPointF) -> Spot | None:
        for panel, box in enumerate(self.boxes):
            x, y = point.x() - box.left(), point.y() - box.top()
            if 0 <= x < box.width() and 0 <= y < box.height():
                row, column = int(y / self.cell_height), int(x / self.cell_width)
                return Spot(panel, self.cells.rows[row], self.cells.columns[column])
        return None


def all_cells(picture: Picture) -> Cells:
    return Cells(range(len(picture.row_labels)), range(len(picture.column_labels)))


def arrange(picture: Picture, size: QSize, metrics: QFontMetrics, cells: Cells | None = None) -> Layout:
    """The grid of panels that gives them the most room."""
    cells = cells or all_cells(picture)
    line, count = metrics.height(), len(picture.panels)
    label_width = _widest(picture.row_labels, metrics, min(6 * line, size.width() // 6))
    column_text = _widest(picture.column_labels, metrics, 6 * line)
    ticks = max(metrics.horizontalAdvance(text) for _, text in picture.scale.ticks())
    left = line + label_width + 2 * GAP
    right = 2 * line + max(ticks, 2 * line) + 3 * GAP + line // 2
    between, title = (line if count <= 8 else line // 2), line + 3

    def fit(across: int, below: int) -> tuple[int, int]:
        down = -(-count // across)
        width = (size.width() - left - right - (across - 1) * between) // across
        height = (size.height() - below - line - 2 * GAP - down * title - (down - 1) * GAP) // down
        return _panel_size(cells, max(width, 1), max(height, 1), line)

    def best(below: int) -> tuple[int, int, int]:
        across = max(range(count, 0, -1), key=lambda n: (math.prod(fit(n, below)), -(-count % n)))
        return across, *fit(across, below)

    below = line
    across, width, height = best(below)
    turned = column_text + 2 > width / len(cells.columns)
    if turned:
        below = max(line, min(column_text, size.height() // 4))
        across, width, height = best(below)
    down = -(-count // across)
    grid = QSize(across * (width + between) - between, down * (title + height + GAP) - GAP)
    x = left + max(0, size.width() - left - right - grid.width()) // 2
    y = title + max(0, size.height() - grid.height() - below - line - 2 * GAP) // 2
    boxes = tuple(
        QRect(x + i % across * (width + between), y + i // across * (title + height + GAP), width, height)
        for i in range(count)
    )
    bar_height = min(max(grid.height() - title, 4 * line), 14 * line)
    bar = QRect(x + grid.width() + line, y, round(0.7 * line), bar_height)
    return Layout(cells, boxes, across, label_width, below, turned, bar)


def label_step(cell_size: float, line: int) -> int:
    """Label every so many cells, in a round number, so that labels never overlap."""
    steps = (1, 2, 3, 4, 5, *(base * 10**power for power in range(1, 6) for base in (1, 2, 5)))
    return next((step for step in steps if step * cell_size >= 0.8 * line), 10**6)


def _panel_size(cells: Cells, width: int, height: int, line: int) -> tuple[int, int]:
    rows, columns = len(cells.rows), len(cells.columns)
    wide, tall = min(width / columns, 6.0 * line), min(height / rows, 5.0 * line)
    if rows == columns or min(wide, tall) >= line:
        # Near-square cells; those large enough for numbers may widen for more decimals.
        tall = min(tall, wide)
        wide = min(wide, max(tall, min(1.8 * tall, 3.2 * line)) if tall >= 0.9 * line else tall)
    else:
        wide, tall = min(wide, max(tall, 2 * line)), min(tall, max(wide, 2 * line))
    wide, tall = (math.floor(side) if side >= 8 else side for side in (wide, tall))
    return max(1, round(wide * columns)), max(1, round(tall * rows))


def _widest(labels: tuple[str, ...], metrics: QFontMetrics, most: int) -> int:
    longest = sorted(labels, key=len)[-30:]
    return min(most, 1 + max(metrics.horizontalAdvance(token_text(label)) for label in longest))
