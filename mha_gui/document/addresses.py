"""Between the cells that views select, which are in matrices, and the indices of steps with any axes."""

from mha_gui.basics.cells import Cell, Region
from mha_gui.engine.expressions import Index
from mha_gui.engine.graph import Axis, Box, Step


def has_heads(step: Step) -> bool:
    """Whether views show it one head at a time."""
    return len(step.axes) > 1 and step.axes[0].name == "head"


def matrix_axes(step: Step) -> tuple[Axis | None, Axis]:
    """Of the rows and columns of its table, or of one head's. A list of values is one row with no axis."""
    *rows, columns = step.axes[has_heads(step) :]
    return (rows[0] if rows else None), columns


def matrix_shape(step: Step) -> tuple[int, int]:
    rows, columns = matrix_axes(step)
    return (rows.size if rows else 1), columns.size


def index_of(step: Step, cell: Cell) -> tuple[int, ...]:
    inside = (cell.row, cell.column)[matrix_axes(step)[0] is None :]
    return (cell.head or 0, *inside) if has_heads(step) else inside


def cell_at(step: Step, index: Index) -> Cell:
    """The first cell, if the index is of a line."""
    places = [at if isinstance(at, int) else at[0] for at in index]
    head = places.pop(0) if has_heads(step) else None
    return Cell(step.name, places[0] if len(places) > 1 else 0, places[-1], head)


def box_in(step: Step, region: Region) -> Box:
    inside = (region.rows, region.columns)[matrix_axes(step)[0] is None :]
    heads = step.whole[0] if region.head is None else range(region.head, region.head + 1)
    return (heads, *inside) if has_heads(step) else inside


def regions_of(step: Step, box: Box) -> list[Region]:
    inside = box[has_heads(step) :]
    region = Region(step.name, inside[0] if len(inside) > 1 else range(1), inside[-1])
    if not has_heads(step) or len(box[0]) == step.shape[0] > 1:
        return [region]
    return [region._replace(head=head) for head in box[0]]


def holds(step: Step, cell: Cell) -> bool:
    is_in_range = all(at < size for at, size in zip(index_of(step, cell), step.shape, strict=True))
    return is_in_range and (matrix_axes(step)[0] is not None or cell.row == 0)
