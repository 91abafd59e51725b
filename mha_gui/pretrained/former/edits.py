"""What the user changed in a layer, in a form that can be applied when its input changes."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mha_gui.basics.arrays import frozen
from mha_gui.basics.errors import InputError, shape_text
from mha_gui.document.document import Document
from mha_gui.document.keys import KEYS

LayerEdits = Mapping[str, Any]
"""The changed keys of a document. Its x holds only the changed cells, and NaN elsewhere."""

Edits = Mapping[int, LayerEdits]
"""By layer. A layer without edits has no entry."""

_OF_ONE_TEXT = {"x", "mask", "tokens", "expected_output", "expected_weights", "solution"}


def edits_between(original: Document, edited: Document) -> LayerEdits:
    """An `InputError` if the edited layer can no longer take the original's place in the model."""
    if edited.x.shape != original.x.shape or edited.output_width != original.output_width:
        raise InputError(
            f"This layer no longer fits the model: its x and its output should both be "
            f"{shape_text(original.x.shape)}."
        )
    edits = {
        key: getattr(edited, key) for key in KEYS if not _same(getattr(original, key), getattr(edited, key))
    }
    if "x" in edits:
        edits["x"] = frozen(np.where(edited.x == original.x, np.nan, edited.x))
    return edits


def with_edits(original: Document, edits: LayerEdits) -> Document:
    if "x" in edits:
        edits = {**edits, "x": frozen(np.where(np.isnan(edits["x"]), original.x, edits["x"]))}
    return original.replace(**edits)


def same_edits(first: LayerEdits, second: LayerEdits) -> bool:
    return first.keys() == second.keys() and all(_same(first[key], second[key]) for key in first)


def tied_to_text(edits: LayerEdits) -> list[str]:
    """The keys that mean nothing for another text. With a context, the weights may depend on it too."""
    return [key for key in edits if key in _OF_ONE_TEXT or "context" in edits]


def for_another_text(edits: Edits) -> Edits:
    kept = {
        layer: {key: value for key, value in changes.items() if key not in tied_to_text(changes)}
        for layer, changes in edits.items()
    }
    return {layer: changes for layer, changes in kept.items() if changes}


def _same(first: Any, second: Any) -> bool:
    if first is second:
        return True
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return (
            first.shape == second.shape
            and not ((first != second) & ~(np.isnan(first) & np.isnan(second))).any()
        )
    return not any(isinstance(value, np.ndarray | Mapping) for value in (first, second)) and first == second
