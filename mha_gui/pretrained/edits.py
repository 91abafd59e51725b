"""What the user changed in a model: the values in which its document differs from the original."""

from typing import Any

import numpy as np

from mha_gui.basics.arrays import frozen, resized
from mha_gui.basics.errors import InputError
from mha_gui.document import keys
from mha_gui.document.document import Document
from mha_gui.layers.layer import GIVEN, parted

_OF_ONE_TEXT = {
    *("x", "tokens", "ids", "position_ids", "segment_ids", "row", "context", "context_tokens"),
    *("mask", "score_bias", "expected_output", "expected_weights", "solution"),
}


def between(original: Document, edited: Document) -> dict[str, Any]:
    """By path, such as 9.1.w_q. None means that the key was taken out."""
    before, after = original.values, edited.values
    return {
        name: after.get(name) for name in {**before, **after} if not _same(before.get(name), after.get(name))
    }


def tied_to_text(original: Document, edited: Document) -> list[str]:
    """The edits that mean nothing for another text."""
    return [name for name in between(original, edited) if _is_tied(name)]


def check_fit(original: Document, edited: Document) -> None:
    types = ([(path, layer.type) for path, layer in each.parts.items()] for each in (original, edited))
    if (
        next(types) != next(types)
        or edited.graph.named["output"].shape != original.graph.named["output"].shape
    ):
        raise InputError("This is no longer the model: its layers, or the shape of its output, have changed.")


def check_same_model(before: Document, after: Document) -> None:
    """For an edit in the window, where the sentence says what the model reads."""
    check_fit(before, after)
    for name in {**before.values, **after.values}:
        if parted(name)[1] in ("tokens", "ids") and before.values.get(name) != after.values.get(name):
            raise InputError("A model's tokens come from its sentence. Change them there.", name)


def carried(original: Document, edited: Document, onto: Document, *, is_longer: bool) -> Document:
    """The edits, made to the same model on another text. If that only goes on from this, all of them stay."""
    changes = {}
    for name, value in between(original, edited).items():
        path, local = parted(name)
        if path and path not in onto.parts:  # the prediction, which this text does not ask for
            continue
        if not _is_tied(name) or (is_longer and local in ("context", "context_tokens")):
            changes[name] = value
        elif is_longer and isinstance(value, np.ndarray):
            changes[name] = _lengthened(name, value, onto)
        elif is_longer and isinstance(value, tuple):  # ids or labels
            changes[name] = value + onto.values.get(name, ())[len(value) :]
    return onto.replace(**changes) if changes else onto


def _lengthened(name: str, value: Any, onto: Document) -> Any:
    """New cells hold what they would without the edit."""
    path, local = parted(name)
    step = onto.graph.named.get(name.replace(GIVEN, "")) or onto.graph.named.get(f"{path}.weights")
    if step is None:
        return None
    shape = step.shape[-value.ndim :]
    if (plain := onto.values.get(name)) is None or plain.shape != shape:
        return resized(value, *shape, blank=keys.key_of(local).blank)
    result = plain.copy()
    result[tuple(map(slice, value.shape))] = value
    return frozen(result)


def _is_tied(name: str) -> bool:
    local = parted(name)[1]
    return local in _OF_ONE_TEXT or local.startswith(GIVEN)


def _same(first: Any, second: Any) -> bool:
    if first is second:
        return True
    if not isinstance(first, np.ndarray) and not isinstance(second, np.ndarray):
        return bool(first == second)
    if np.shape(first) != np.shape(second):
        return False
    # In slabs, to stop at the first difference: the window asks after each edit of a vast embedding table.
    count, axis = 1 + first.size // 2**20, int(np.argmax(first.strides))
    return all(map(np.array_equal, *(np.array_split(each, count, axis) for each in (first, second))))
