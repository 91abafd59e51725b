"""One layer of a document as a document of its own, so that what works on a plain one works on any layer."""

from typing import Any

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.basics.errors import InputError
from mha_gui.document.document import Document

_OF_THE_INPUT = ("x", "tokens", "columns")


def opened(document: Document, path: str, x: Array | None = None) -> Document:
    """The layer at `path`. If its input is computed and `x` does not give it, zeros stand in for it."""
    if not path:
        return document
    layer = document.parts[path]
    names = {
        name: name.removeprefix(layer.prefix) for name in document.values if name.startswith(layer.prefix)
    }
    values = {local: document.values[name] for name, local in names.items()}
    rows, columns = layer.x.axes
    if not layer.x.missing:
        values["x"] = next(
            a for a in (layer.x.source, x, np.broadcast_to(0.0, layer.x.shape)) if a is not None
        )
    notes = {"title": document.title, "tokens": rows.labels, "columns": columns.labels}
    values |= {name: value for name, value in notes.items() if value}
    if layer.type == "attention":
        del values["type"]
    peaks = {local: document.peaks[name] for name, local in names.items() if name in document.peaks}
    return Document(values, peaks, document.graph.dtype)


def with_opened(document: Document, path: str, before: Document, after: Document) -> Document:
    """Carry a change to an opened layer back into its document. Later layers are resized to fit."""
    if not path:
        return after
    layer = document.parts[path]
    changes: dict[str, Any] = {}
    for name in {*before.values, *after.values}:
        old, new = before.values.get(name), after.values.get(name)
        if old is new or (not isinstance(old, np.ndarray) and not isinstance(new, np.ndarray) and old == new):
            continue
        if name == "x" and layer.x.operation is not None:
            raise InputError("This layer's input comes from the layer before it. Change it there.", "x")
        changes[name if name in _OF_THE_INPUT else layer.prefix + name] = new
    return document.refit(**changes)
