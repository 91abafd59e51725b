"""The address of one number, shared by explanations and every view."""

from typing import NamedTuple


class Cell(NamedTuple):
    """`step` is the name of an input or a computed step, with its layer's path: q, or 1.0.q.

    `head` is given for the steps that have a head axis. A bias is one row, and so is a head's entropy.
    """

    step: str
    row: int
    column: int
    head: int | None = None


class Region(NamedTuple):
    """A block of cells. Without `head`, a step that has a head axis is meant in every head."""

    step: str
    rows: range
    columns: range
    head: int | None = None


def region_of(cell: Cell) -> Region:
    return Region(cell.step, range(cell.row, cell.row + 1), range(cell.column, cell.column + 1), cell.head)


def block_of(rows: range, columns: range) -> tuple[slice, slice]:
    """As an index that gives a view; indexing with the ranges themselves would pair them up."""
    return slice(rows.start, rows.stop), slice(columns.start, columns.stop)
