"""Where everything in the Flow view stands. Cells shrink to fit before the lettering does."""

import math
from dataclasses import dataclass, field

from PySide6.QtCore import QLineF, QPointF, QRectF, QSizeF
from PySide6.QtGui import QFont

from mha_gui.basics.cells import Cell, Region, region_of
from mha_gui.ui.drawing.fonts import size_of
from mha_gui.ui.explaining.boxes import Box, row
from mha_gui.ui.explaining.typesetter import SERIF, Typesetter
from mha_gui.ui.flow.plan import Column, Matrix, Plan, Row
from mha_gui.ui.widgets.labels import token_text

Unit = tuple[float, float]
"""The width and height of a cell in a small matrix."""

_UNSQUEEZED = 12  # a longer axis is drawn shorter than its share, or it would leave no room for the rest
_MOST_MEASURED = 64  # labels
_SMALLEST_CELL, _SMALLEST_LETTERS = 2.0, 10  # pixels; a picture that needs less is panned instead
_PANNED_CELL = 5.0
_LETTERING_SHARE = (0.75, 0.55)  # the most of the room's width and height that captions alone may take
_MOST_ENLARGED = 1.6


@dataclass(eq=False)
class Tile:
    matrix: Matrix
    box: QRectF
    names_rows: bool = False
    names_columns: bool = False

    @property
    def cell_size(self) -> Unit:
        return self.box.width() / self.matrix.columns.size, self.box.height() / self.matrix.rows.size

    def box_of(self, rows: range, columns: range) -> QRectF:
        width, height = self.cell_size
        left, top = self.box.left() + columns.start * width, self.box.top() + rows.start * height
        return QRectF(left, top, len(columns) * width, len(rows) * height)

    def box_around(self, region: Region) -> QRectF | None:
        part = self.matrix.part(region)
        return part and self.box_of(*part)

    def place_near(self, point: QPointF) -> tuple[int, int]:
        """The row and column, as drawn."""
        (width, height), within = self.cell_size, point - self.box.topLeft()
        return (
            min(max(int(within.y() // height), 0), self.matrix.rows.size - 1),
            min(max(int(within.x() // width), 0), self.matrix.columns.size - 1),
        )


@dataclass
class Layout:
    plan: Plan
    lettering: "Lettering"
    unit: Unit
    size: QSizeF = field(default_factory=QSizeF)
    tiles: list[Tile] = field(default_factory=list)
    captions: list[tuple[QPointF, Box]] = field(default_factory=list)  # at the left end of the baseline
    arrows: list[QLineF] = field(default_factory=list)
    cards: list[tuple[int, QRectF]] = field(default_factory=list)  # each around one head's lane
    tabs: list[tuple[int | None, QRectF, str]] = field(default_factory=list)  # None stands for all heads
    ribbons: list[tuple[int, QLineF, QLineF]] = field(default_factory=list)  # a head's columns, from and to

    def tile_at(self, point: QPointF) -> Tile | None:
        return next((tile for tile in self.tiles if tile.box.contains(point)), None)

    def tiles_with(self, cell: Cell) -> list[Tile]:
        return [tile for tile in self.tiles if tile.matrix.part(region_of(cell))]


class Lettering:
    """A plan's captions, set once for any size of cell."""

    def __init__(self, plan: Plan, font: QFont, em: int | None = None) -> None:
        """`em` is a size in pixels, in place of the font's."""
        self.em = em or size_of(font)
        self.small = Typesetter(tuple(font.families()), 0.82 * self.em)
        self.largest_cell = (5.2 * self.em, 2.3 * self.em)
        self.maths = Typesetter(SERIF, 1.25 * self.em)
        rows = (plan.before, *(row for _, row in plan.lanes), plan.after)
        self.captions = {matrix: self._caption(matrix) for matrix in plan.matrices}
        self.formulas = {
            each.formula: row(self.maths.set(each.formula)) for r in rows for each in r if each.formula
        }
        self.label_widths = {matrix: self._label_width(matrix) for matrix in self.captions}

    def _caption(self, matrix: Matrix) -> Box:
        name = self.maths.symbol(matrix.title, bold=True)
        shape = self.small.text(f"  {matrix.rows.size}×{matrix.columns.size}", "quiet")
        return row([self.maths.transposed(name) if matrix.is_transposed else name, shape])

    def _label_width(self, matrix: Matrix) -> float:
        labels = (matrix.rows.labels or ())[:_MOST_MEASURED]
        widths = [self.small.text(token_text(label)).width + 6 for label in labels]
        return min(max(widths, default=0), 6 * self.em)


def squeezed(count: int) -> float:
    """How many units an axis of this many cells takes."""
    return float(count if count <= _UNSQUEEZED else _UNSQUEEZED * (count / _UNSQUEEZED) ** 0.15)


def lettering_for(plan: Plan, font: QFont, room: QSizeF) -> Lettering:
    """Smaller than the font where it would crowd the cells out, and larger where there is room to spare."""
    own = Lettering(plan, font)
    bare, full = (laid_out(plan, own, unit).size for unit in ((1, 1), own.largest_cell))
    scale = min(room.width() / full.width(), room.height() / full.height(), _MOST_ENLARGED)
    if scale < 1:
        across, down = _LETTERING_SHARE
        scale = min(across * room.width() / bare.width(), down * room.height() / bare.height(), 1)
    em = max(int(own.em * scale), _SMALLEST_LETTERS)
    return own if em == own.em else Lettering(plan, font, em)


def fitted(plan: Plan, lettering: Lettering, room: QSizeF, *, has_tabs: bool = False) -> Layout:
    """The largest that fits the room, if any does."""
    low, high = [_SMALLEST_CELL] * 2, list(lettering.largest_cell)
    for _ in range(9):  # a cell's width decides the whole's width, and its height nearly decides the height
        middle = (low[0] + high[0]) / 2, (low[1] + high[1]) / 2
        size = laid_out(plan, lettering, middle, has_tabs=has_tabs).size
        for side, fits in enumerate((size.width() <= room.width(), size.height() <= room.height())):
            (low if fits else high)[side] = middle[side]
    if is_panned := min(low) == _SMALLEST_CELL:
        low = [max(side, _PANNED_CELL) for side in low]
    width, height = min(low[0], 3 * low[1]), min(low)
    while True:  # at this width, the last row may have had to move down
        layout = laid_out(plan, lettering, (width, height), has_tabs=has_tabs)
        if is_panned or height <= _SMALLEST_CELL or layout.size.height() <= room.height():
            return layout
        height *= 0.97


def laid_out(plan: Plan, lettering: Lettering, unit: Unit, *, has_tabs: bool = False) -> Layout:
    """`has_tabs` adds the tabs that choose a head."""
    layout = Layout(plan, lettering, unit)
    placer, em = _Placer(layout), lettering.em
    margin = round(0.7 * em)
    rise, fall = placer.extent(plan.before)
    right, bottom = placer.place(plan.before, margin, margin + rise), float(margin + rise + fall)
    if plan.lanes:
        right, bottom = placer.place_heads(margin, right, bottom + round(1.7 * em), has_tabs)
    layout.size = QSizeF(right + margin, bottom + margin // 2)
    return layout


class _Placer:
    def __init__(self, layout: Layout) -> None:
        self._layout, self._lettering, self._em = layout, layout.lettering, layout.lettering.em
        self._caption, self._labels = round(1.55 * self._em), round(1.1 * self._em)

    def _size(self, matrix: Matrix) -> tuple[int, int]:
        def length(count: int, side: int) -> int:
            cell = min(self._layout.unit[side] * squeezed(count) / count, self._lettering.largest_cell[side])
            return count * int(cell) if cell >= 8 else math.ceil(count * cell)

        return length(matrix.columns.size, 0), length(matrix.rows.size, 1)

    def _stack(self, column: Column) -> tuple[list[int], int]:
        """How far above the result's top the top of each operand is, and the top of them all."""
        y, tops = self._labels if _names_columns(column) else 0, []
        for matrix in reversed(column.above):
            y += 5 + self._size(matrix)[1]
            tops.append(y)
            y += self._caption + (self._labels if matrix.columns.labels else 0)
        if column.formula and not column.is_product:
            y += math.ceil(self._lettering.formulas[column.formula].height) + 4
        return tops[::-1], y

    def extent(self, columns: Row) -> tuple[int, int]:
        """Above and below the line that the results hang from."""
        rise = max(self._stack(column)[1] for column in columns)
        return rise, max(self._size(column.matrix)[1] for column in columns) + self._caption

    def place(self, columns: Row, x: float, y: float, *, names_first: bool = True) -> float:
        """Returns the right edge."""
        lettering, em = self._lettering, self._em
        edge = written = x - em  # the right edges of the last result, and of the last caption below one
        for place, column in enumerate(columns):
            matrix, (width, height) = column.matrix, self._size(column.matrix)
            names_rows = column.formula is None or (place == 0 and names_first)
            labelled = [each for each in column.above if each.rows.is_tokens] + [matrix] * names_rows
            labels = max((lettering.label_widths[each] for each in labelled), default=0)
            has_arrow = column.follows and not column.is_product
            gap = 0 if place == 0 else 1.7 * em if has_arrow else em
            x += gap + labels if names_rows else max(gap, labels)
            caption, formula = self._captions(column)
            over = [formula, *(lettering.captions[each] for each in column.above)]
            widths = [each.width for each in over if each] + [self._size(each)[0] for each in column.above]
            room = max([width, *widths])
            x = max(x, written + em + caption.width - room)  # a wide caption reaches back under the gap
            middle, (tops, rise) = x + room / 2, self._stack(column)
            for each, top in zip(column.above, tops, strict=True):
                self._add(each, middle, y - top, each.rows.is_tokens, True)
                above = y - top - (self._labels if each.columns.labels else 0)
                self._write(lettering.captions[each], middle, above - 0.7 * em)
            box = self._add(matrix, middle, y, names_rows, _names_columns(column))
            written = min(max(middle + caption.width / 2, written + em + caption.width), x + room)
            self._write(caption, written - caption.width / 2, y + height + 1.2 * em)
            if formula:
                self._write(formula, middle, y - rise + formula.ascent)
            if has_arrow:
                level = y + min(height, self._size(columns[place - 1].matrix)[1]) / 2
                self._layout.arrows.append(QLineF(edge + 4, level, box.left() - 4, level))
            x, edge = x + room, box.right()
        return x

    def _captions(self, column: Column) -> tuple[Box, Box | None]:
        """Below a result and above it. A product's operands stand above, so its formula goes below."""
        caption = self._lettering.captions[column.matrix]
        formula = self._lettering.formulas[column.formula] if column.formula else None
        if formula is None or not column.is_product:
            return caption, formula
        (_, _, name), (_, _, shape) = caption.parts
        return row([name, self._lettering.maths.text(" = "), formula, shape]), None

    def _add(self, matrix: Matrix, middle: float, top: float, rows: bool, columns: bool) -> QRectF:
        width, height = self._size(matrix)
        box = QRectF(round(middle - width / 2), round(top), width, height)
        self._layout.tiles.append(Tile(matrix, box, rows, columns))
        return box

    def _write(self, box: Box, middle: float, baseline: float) -> None:
        self._layout.captions.append((QPointF(middle - box.width / 2, baseline), box))

    def place_heads(self, left: float, right: float, top: float, has_tabs: bool) -> tuple[float, float]:
        """The lanes, and the row that joins them. Returns the right and bottom edges of everything."""
        layout, plan, pad = self._layout, self._layout.plan, round(0.55 * self._em)
        sources, across = layout.tiles[:], math.ceil(math.sqrt(len(plan.lanes) / 3))
        rise, fall = self.extent(plan.lanes[0][1])
        is_named = plan.head_count > 1
        tab = self._caption if is_named else 0
        x, y, lanes_right, exits = left, top, left, []
        for place, (head, lane) in enumerate(plan.lanes):
            if place and place % across == 0:
                x, y = left, layout.cards[-1][1].bottom() + tab + pad
            first = len(layout.tiles)
            end = self.place(lane, x + pad, y + rise + pad // 2) + pad
            card = QRectF(x, y, round(end - x), rise + fall + pad)
            layout.cards.append((head, card))
            exits.append(QPointF(card.right(), layout.tiles[-1].box.center().y()))
            if place < across:
                self._join(head, sources, layout.tiles[first:])
            if is_named:
                self._add_tabs(head, card, has_tabs and place == 0)
            x = card.right() + pad
            lanes_right = max(lanes_right, card.right())
        line = (top + y) / 2 + rise + pad // 2
        after_rise, after_fall = self.extent(plan.after)
        start = lanes_right + 1.6 * self._em
        if line - after_rise < (self._em if start > right else top - self._em):
            line = after_rise + (self._em if start > right else top - self._em)
        first = len(layout.tiles)
        right = max(right, self.place(plan.after, start, line, names_first=len(plan.lanes) > 1))
        entry = QPointF(start - 3, layout.tiles[first].box.center().y())
        layout.arrows += [
            QLineF(each + QPointF(3, 0), entry) for each in exits if each.x() >= lanes_right - 1
        ]
        return right, max(layout.cards[-1][1].bottom() + tab, line + after_fall)

    def _join(self, head: int, sources: list[Tile], lane: list[Tile]) -> None:
        for tile in lane:
            for source in sources:
                if part := source.box_around(tile.matrix.region):
                    ends = (
                        QLineF(part.bottomLeft(), part.bottomRight()),
                        QLineF(tile.box.topLeft(), tile.box.topRight()),
                    )
                    self._layout.ribbons.append((head, *ends))

    def _add_tabs(self, own: int, card: QRectF, offers_others: bool) -> None:
        plan, x = self._layout.plan, card.left() + self._em
        heads: list[int | None] = [own]
        if offers_others and len(plan.lanes) == 1:
            first = max(min(own - 8, plan.head_count - 16), 0)
            heads = [*range(plan.head_count)[first : first + 16], None]
        for head in heads:
            text = "all heads" if head is None else f"head {head}" if len(heads) <= 9 else str(head)
            width = self._lettering.small.text(text, bold=True).width + self._em
            self._layout.tabs.append((head, QRectF(x, card.bottom(), width, self._caption - 2), text))
            x += width + 2


def _names_columns(column: Column) -> bool:
    """Above a product, the operand names them."""
    return bool(column.matrix.columns.labels) and not (column.is_product and column.above)
