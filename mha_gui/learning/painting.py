"""Setting a document's expected values: an exercise's goal, and training's target."""

from collections.abc import Iterable

import numpy as np

from mha_gui.basics.arrays import Array, Mask, frozen
from mha_gui.document.document import Document
from mha_gui.learning.targets import has_target, target_shapes

_PAINTED_DECIMALS = 2  # a softmax only approaches 0 and 1


def target_weights(document: Document, head: int) -> Array:
    """One head's expected weights, NaN where any will do."""
    shape = target_shapes(document)["expected_weights"]
    if document.expected_weights is None or document.expected_weights.shape != shape:
        return np.broadcast_to(np.nan, shape[1:])
    return np.asarray(document.expected_weights[head])


def target_output(document: Document) -> Array:
    """The expected output, NaN where any value will do."""
    shape, expected = document.graph.named["output"].shape, document.expected_output
    return np.broadcast_to(np.nan, shape) if expected is None or expected.shape != shape else expected


def with_wanted(document: Document, row: int, column: int, value: float) -> Document:
    """One cell of the expected output."""
    output = target_output(document).copy()
    output[row, column] = value
    decimals = document.decimals if has_target(document) else min(document.decimals, _PAINTED_DECIMALS)
    return document.replace(expected_output=None if np.isnan(output).all() else output, decimals=decimals)


def painted_keys(row: Array) -> Mask:
    """The keys in one query's target, if each is to have an equal share of its attention."""
    chosen = row > 0
    return np.asarray(chosen & ~(np.abs(row - chosen / max(int(chosen.sum()), 1)) > 1e-3).any())


def painted(
    document: Document, head: int, cells: Iterable[tuple[int, int]], on: bool, *, afresh: bool = False
) -> Document:
    """The painted keys of a query share its attention equally. With none, any weights will do.

    `afresh` first wipes the head. The expected output is dropped: it went with other weights.
    """
    weights = np.array([target_weights(document, each) for each in range(document.num_heads)])
    if afresh:
        weights[head] = np.nan
    rows: dict[int, Mask] = {}
    for row, column in cells:
        if not on or document.allowed is None or document.allowed[row, column]:
            rows.setdefault(row, painted_keys(weights[head, row]))[column] = on
    for row, chosen in rows.items():
        weights[head, row] = chosen / chosen.sum() if chosen.any() else np.nan
    if not rows:
        return document
    return document.replace(
        expected_weights=None if np.isnan(weights).all() else frozen(weights),
        expected_output=None,
        decimals=min(document.decimals, _PAINTED_DECIMALS),
    )
