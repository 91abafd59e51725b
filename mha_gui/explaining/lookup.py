"""Finding cells in a trace without making the steps that nobody is viewing."""

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.basics.cells import Cell, Region, block_of, region_of
from mha_gui.document.document import Document
from mha_gui.document.trace import HEAD_MAPS, Trace


def applies(document: Document, step: str) -> bool:
    """Whether the document has this input or step."""
    if step.endswith("_rotated"):
        return document.uses_rope
    if step.endswith("_positioned"):
        return document.positions == "sinusoidal" and applies(document, step.removesuffix("_positioned"))
    return getattr(document, step, True) is not None


def exists(trace: Trace, cell: Cell) -> bool:
    document = trace.document
    if not applies(document, cell.step) or (cell.head or 0) >= document.num_heads:
        return False
    if cell.step in (*HEAD_MAPS, "mean_weights"):
        rows, columns = document.num_queries, document.num_keys
    elif cell.step == "entropy":
        rows, columns = 1, document.num_queries
    else:
        rows, columns = np.atleast_2d(trace.step(cell.step)).shape[-2:]
    return cell.row < rows and cell.column < columns


def values_in(trace: Trace, region: Region) -> Array:
    rows, columns = block_of(region.rows, region.columns)
    head = region.head or 0
    if region.step in HEAD_MAPS:
        return trace.head_map(region.step, head, rows)[:, columns]
    values = trace.step(region.step)
    return np.atleast_2d(values[head] if region.step in ("heads", "entropy") else values)[rows, columns]


def value_of(trace: Trace, cell: Cell) -> float:
    return float(values_in(trace, region_of(cell))[0, 0])


def projected_from(document: Document, letter: str) -> str:
    """The step that w_q, w_k, w_v or w_o multiplies."""
    if letter == "o":
        return "concat"
    tokens = "x" if letter == "q" or document.context is None else "context"
    return f"{tokens}_positioned" if document.positions == "sinusoidal" else tokens


def scored_from(document: Document, letter: str) -> str:
    """The step that scores take their queries or keys from."""
    return f"{letter}_rotated" if document.uses_rope else letter
