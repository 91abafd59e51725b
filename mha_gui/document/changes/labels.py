"""Naming rows and columns: tokens, the columns of x, neurons and words."""

from collections.abc import Sequence

from mha_gui.basics.errors import InputError
from mha_gui.document.changes import resizing
from mha_gui.document.document import Document
from mha_gui.engine.graph import Axis
from mha_gui.layers.checks import Labels


def key_for(document: Document, axis: Axis) -> str | None:
    """The key that holds an axis's labels, if it can have any."""
    return next((key for key, each in _labelled_axes(document).items() if each is axis), None)


def with_labels(document: Document, key: str, first: int, names: Sequence[str]) -> Document:
    """Rename from place `first` on. Further names for tokens add tokens."""
    axis, stop = _labelled_axes(document)[key], first + len(names)
    if stop > axis.size and key in ("tokens", "context_tokens"):
        document = resizing.with_token_count(document, stop, "x" if key == "tokens" else "context")
    elif stop > axis.size:
        raise InputError(f"That is {len(names)} names, but from here there is room for {axis.size - first}.")
    old = axis.labels or tuple(map(str, range(axis.size)))
    changes = {key: (*old[:first], *names, *old[stop:])}
    if key == "0.vocabulary":  # the sentence keeps its words under their new names
        renamed = dict(zip(old, changes[key], strict=True))
        changes["tokens"] = tuple(renamed[word] for word in document.query_labels)
    return document.replace(**changes)


def _labelled_axes(document: Document) -> dict[str, Axis]:
    axes = dict(zip(("tokens", "columns"), document.layer_of("x").x.axes, strict=True))
    for layer in document.parts.values():
        for name, key in layer.declaration.keys.items():
            if isinstance(key.check, Labels):
                axes[layer.prefix + name] = layer.axes[key.axes[0]]
    return axes
