"""Drawing cells straight from the array, which is many times faster than a delegate. It needs no widget."""

import math
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QLine, QPointF, QRectF
from PySide6.QtGui import QImage, QPainter, QPainterPath

from mha_gui.basics.arrays import Array
from mha_gui.basics.cells import block_of
from mha_gui.ui.heatmaps.scales import ColourScale
from mha_gui.ui.tables.grid import Bands, Grid
from mha_gui.ui.widgets.digits import digits_of
from mha_gui.ui.widgets.theme import Ramp, Theme, coloured

PADDING = 4
_SMALLEST_RULED_CELL = 9
_OUTLIER = 5  # times the mean magnitude


def paint_numbers(
    painter: QPainter, box: QRectF, grid: Grid, rows: range, columns: range, decimals: int, theme: Theme
) -> None:
    """Fill `box` with these cells of the grid, as tinted and ruled numbers in the painter's font."""
    block = grid.values[block_of(rows, columns)]
    painter.drawImage(box, _shaded(block, grid.peak, theme.tint))
    _paint_rules(painter, box, grid, rows, columns, theme)
    digits = digits_of(painter.font())
    width, height = box.width() / len(columns), box.height() / len(rows)
    if grid.given is not None:
        for row, column in np.argwhere(grid.given[block_of(rows, columns)]).tolist():
            _mark_given(
                painter, QRectF(box.x() + column * width, box.y() + row * height, width, height), theme
            )
    room = width - 2 * PADDING + 2
    rights = [box.left() + width * (place + 1) - PADDING - 1 for place in range(len(columns))]
    draw, fitted, trim = painter.drawText, digits.fitted, grid.is_typed
    was_zero = None
    for place, values in enumerate(block.tolist()):
        y = round(box.top() + height * (place + 0.5) + digits.baseline_below_middle)
        for right, value in zip(rights, values, strict=True):
            if was_zero is not (value == 0):  # zeros recede, so that a matrix's pattern stands out
                was_zero = value == 0
                painter.setPen(theme.quiet if was_zero else theme.ink)
            text, text_width = fitted(value, decimals, room, trim=trim)
            draw(round(right - text_width), y, text)


def paint_colours(painter: QPainter, box: QRectF, grid: Grid, theme: Theme) -> None:
    """Fill `box` with the whole grid as a picture, which is kept for as long as the grid is."""
    key = (max(int(box.height()), 1), max(int(box.width()), 1), theme)
    if key not in grid.pictures:
        grid.pictures.clear()
        grid.pictures[key] = _picture(grid, *key)
    painter.drawImage(box, grid.pictures[key])
    rows, columns = grid.values.shape
    _paint_rules(painter, box, grid, range(rows), range(columns), theme)
    if grid.given is not None and grid.given.any():  # one mark around them all
        ys, xs = (np.flatnonzero(grid.given.any(axis)) for axis in (1, 0))
        width, height = box.width() / columns, box.height() / rows
        around = QRectF(xs[0] * width, ys[0] * height, (np.ptp(xs) + 1) * width, (np.ptp(ys) + 1) * height)
        _mark_given(painter, around.translated(box.topLeft()).adjusted(-2, -2, 2, 2), theme)


def _mark_given(painter: QPainter, cell: QRectF, theme: Theme) -> None:
    """A frame with a folded corner, so that it does not rest on colour alone."""
    corner, size = cell.topLeft(), min(cell.height() / 2, 11)
    fold = QPainterPath(corner)
    fold.addPolygon([corner, corner + QPointF(size, 0), corner + QPointF(0, size)])
    painter.fillPath(fold, theme.good)
    painter.setPen(theme.good)
    painter.drawRect(cell.adjusted(0, 0, -1, -1))


def _picture(grid: Grid, height: int, width: int, theme: Theme) -> QImage:
    """Where cells share a pixel it shows the strongest, so that thin lines survive."""
    values = grid.values
    if values.shape[0] > height or values.shape[1] > width:
        high, low = (_shrunk(values, height, width, pick) for pick in (np.maximum, np.minimum))
        values = np.where(high >= -low, high, low)
    # Trained weights have a few huge values, which would leave all the others white.
    sample = np.abs(values[:: max(len(values) // 16, 1)], dtype=float)
    sample = sample[(sample > 0) & (sample < 1e300)]
    top = min(grid.peak, _OUTLIER * float(sample.mean())) if sample.size else grid.peak
    return _shaded(values, top, theme.diverging)


def _shrunk(values: Array, height: int, width: int, pick: Callable[..., Array]) -> Array:
    if values.strides[0] < values.strides[1]:  # reading memory in order is several times faster
        return _shrunk(values.T, width, height, pick).T
    return _pooled(_pooled(values, height, pick).T, width, pick).T


def _pooled(values: Array, count: int, pick: Callable[..., Array]) -> Array:
    """At most `count` rows, each picked from an equal run of rows."""
    run = math.ceil(len(values) / count)
    if run == 1:
        return values
    result = values[::run].copy(order="K")
    for offset in range(1, run):
        rows = values[offset::run]
        pick(result[: len(rows)], rows, out=result[: len(rows)])
    return result


def _shaded(values: Array, top: float, ramp: Ramp) -> QImage:
    return coloured(ColourScale("diverging", top or 1).shades(values), ramp)


def _paint_rules(
    painter: QPainter, box: QRectF, grid: Grid, rows: range, columns: range, theme: Theme
) -> None:
    """Thin lines between cells, and stronger ones between heads, where there is room for them."""
    left, top = round(box.left()), round(box.top())
    right, bottom = round(box.right()) - 1, round(box.bottom()) - 1
    width, height = box.width() / len(columns), box.height() / len(rows)
    has_room = min(width, height) >= _SMALLEST_RULED_CELL

    def edges(cells: range, count: int, size: float, bands: Bands | None) -> tuple[list[int], list[int]]:
        """In pixels from the box's corner: the cells' edges, and the heads'."""
        shown = range(cells.start + bool(cells.start), cells.stop + 1)
        thin = shown if has_room else (0, count)
        is_banded = bands and bands.size * size >= _SMALLEST_RULED_CELL
        strong = range(bands.size, count, bands.size) if bands and is_banded else ()
        thin_edges, strong_edges = (
            [max(round((i - cells.start) * size) - 1, 0) for i in group if i in shown]
            for group in (thin, strong)
        )
        return thin_edges, strong_edges

    across = edges(rows, grid.values.shape[0], height, grid.row_bands)
    down = edges(columns, grid.values.shape[1], width, grid.column_bands)
    for colour, ys, xs in zip((theme.rule, theme.quiet), across, down, strict=True):
        painter.setPen(colour)
        painter.drawLines(
            [QLine(left, top + y, right, top + y) for y in ys]
            + [QLine(left + x, top, left + x, bottom) for x in xs]
        )
