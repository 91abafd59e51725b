"""What steps and cells are called on screen."""

from mha_gui.basics.cells import Cell
from mha_gui.document.addresses import has_heads, matrix_axes
from mha_gui.document.document import Document
from mha_gui.engine.graph import Axis
from mha_gui.explaining.lookup import note_of
from mha_gui.layers.layer import parted


def step_title(document: Document, name: str) -> str:
    """Such as `Q` or, among layers, `attention 1.0 Q`."""
    step = document.graph.named[name]
    return _within_layer(document, step.name, step.title)


def row_labels(document: Document, name: str) -> tuple[str, ...] | None:
    """What a step's rows stand for, if they have names."""
    rows = matrix_axes(document.graph.named[name])[0]
    return rows and rows.labels


def cell_name(document: Document, cell: Cell) -> str:
    """Such as `Q[cat, 1]` or `head 0 weight[cat → fish]`."""
    step = document.graph.named[cell.step]
    title = note_of(document, step).cell_title or step.title
    title = f"({title})" if "+" in title else title
    rows, columns = matrix_axes(step)
    if cell.head is not None and has_heads(step) and (step.shape[0] > 1 or not columns.is_tokens):
        title = f"head {cell.head} {title}"
    title, column = _within_layer(document, step.name, title), place_name(columns, cell.column)
    if rows is None:
        return f"{title}[{column}]"
    return f"{title}[{place_name(rows, cell.row)}{' →' if columns.is_tokens else ','} {column}]"


def place_name(axis: Axis, place: int) -> str:
    if axis.labels:
        return token_name(axis.labels, place)
    return f"head {place}" if axis.name == "head" else str(place)


def token_name(labels: tuple[str, ...], row: int) -> str:
    """Its label, with its row number if another token has the same one."""
    label = labels[row] if len(labels[row]) <= 24 else labels[row][:23] + "…"
    return label if labels.count(labels[row]) == 1 and label else f"{label} #{row}"


def _within_layer(document: Document, name: str, title: str) -> str:
    path = parted(name)[0]
    return f"{document.parts[path].type} {path} {title}" if path else title
