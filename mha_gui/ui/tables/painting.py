"""Drawing a block of cells straight from the array, which is many times faster than a delegate."""

from collections.abc import Iterable

import numpy as np
from PySide6.QtCore import QLine, QRect
from PySide6.QtGui import QPainter

from mha_gui.basics.arrays import Array
from mha_gui.ui.tables.grid import Grid
from mha_gui.ui.widgets.digits import Digits
from mha_gui.ui.widgets.theme import Theme, coloured

PADDING = 4


def paint_tints(painter: QPainter, box: QRect, block: Array, peak: float, theme: Theme) -> None:
    shades = np.where(np.isfinite(block), block / (peak or 1), 0).clip(-1, 1) * 127 + 127.5
    painter.drawImage(box, coloured(shades.astype(np.uint8), theme.tint))


def paint_rules(painter: QPainter, box: QRect, rows: range, columns: range, grid: Grid, theme: Theme) -> None:
    """Thin lines between cells, and stronger ones between heads."""
    width, height = box.width() // len(columns), box.height() // len(rows)
    left, top, right, bottom = box.left(), box.top(), box.right(), box.bottom()
    lines: tuple[list[QLine], list[QLine]] = ([], [])
    for row, y in zip(rows, range(top + height - 1, bottom + 1, height), strict=True):
        ends_head = grid.row_bands and (row + 1) % grid.row_bands.size == 0 and row + 1 < len(grid.values)
        lines[bool(ends_head)].append(QLine(left, y, right, y))
    for column, x in zip(columns, range(left + width - 1, right + 1, width), strict=True):
        bands = grid.column_bands
        ends_head = bands and (column + 1) % bands.size == 0 and column + 1 < grid.values.shape[1]
        lines[bool(ends_head)].append(QLine(x, top, x, bottom))
    if rows.start == 0:
        lines[0].append(QLine(left, top, right, top))
    if columns.start == 0:
        lines[0].append(QLine(left, top, left, bottom))
    for colour, group in zip((theme.rule, theme.quiet), lines, strict=True):
        painter.setPen(colour)
        painter.drawLines(group)


def paint_numbers(
    painter: QPainter, box: QRect, block: Array, digits: Digits, decimals: int, trim: bool, theme: Theme
) -> None:
    width, height = box.width() // block.shape[1], box.height() // block.shape[0]
    room = width - 2 * PADDING + 2
    rights: Iterable[int] = range(box.left() + width - PADDING - 1, box.right() + 1, width)
    y = round(box.top() + height / 2 + digits.baseline_below_middle)
    draw, fitted = painter.drawText, digits.fitted
    was_zero = None
    for values in block.tolist():
        for right, value in zip(rights, values, strict=True):
            if was_zero is not (value == 0):  # zeros recede, so that a matrix's pattern stands out
                was_zero = value == 0
                painter.setPen(theme.quiet if was_zero else theme.ink)
            text, text_width = fitted(value, decimals, room, trim=trim)
            draw(right - round(text_width), y, text)
        y += height
