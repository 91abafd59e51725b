"""Setting a document's expected values: an exercise's goal, and training's target."""

from collections.abc import Iterable

import numpy as np

from mha_gui.basics.arrays import Array, Mask, frozen
from mha_gui.document.document import Document
from mha_gui.learning.targets import target_shapes

_PAINTED_DECIMALS = 2  # a softmax only approaches 0 and 1


def has_target(document: Document) -> bool:
    return document.expected_output is not None or document.expected_weights is not None


def without_target(document: Document) -> Document:
    return document.replace(expected_output=None, expected_weights=None)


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


def impossibility(document: Document) -> str:
    """Why no inputs at all could give the expected weights, or nothing if some might."""
    if document.expected_weights is None or document.has_layers:
        return ""
    tolerance = 10.0**-document.decimals
    allowed = document.allowed
    if allowed is None:
        allowed = np.ones((document.num_queries, document.num_keys), dtype=bool)
    for head, expected in enumerate(document.expected_weights):
        least = np.fmax(expected - tolerance, 0)
        most = np.fmin(expected + tolerance, allowed)
        for wrong, reason in (
            (((least > 0) & ~allowed).any(axis=1), "gives weight to a key that is masked"),
            ((least > most).any(axis=1), "holds a weight outside 0 to 1"),
            ((least.sum(axis=1) > 1) | (most.sum(axis=1) < allowed.any(axis=1)), "cannot sum to 1"),
        ):
            if wrong.any():
                return f"In head {head}, the target for “{document.query_labels[wrong.argmax()]}” {reason}."
    return ""
