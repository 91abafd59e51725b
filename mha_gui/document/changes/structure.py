"""Adding, removing, moving and resizing layers. Each gives the new document and the layer to open in it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mha_gui.basics import limits
from mha_gui.basics.arrays import Array, resized
from mha_gui.basics.errors import InputError, listed, shape_text
from mha_gui.document import keys
from mha_gui.document.changes import resizing
from mha_gui.document.document import Document
from mha_gui.engine.run import evaluate
from mha_gui.layers.layer import joined, parted

Fields = dict[str, Any]
"""One layer, as a file holds it."""

_SETS_THE_WIDTH = {"dense": "w", "attention": "w_o", "embedding": "table"}  # by its number of columns
_FEED_FORWARD_FACTOR = 4


class Restructured(NamedTuple):
    document: Document
    path: str
    side_effects: str  # a sentence, or empty if no weights were resized


class _Tree:
    """A document's layers as nested lists that can be rearranged. A plain document has one layer."""

    def __init__(self, document: Document) -> None:
        if not document.has_layers:
            resizing.require_inputs(document, "x")
        self.document, fields = document, document.as_dict()
        own = {name: value for name, value in fields.items() if name not in keys.OWN_KEYS}
        self.layers: list[Fields] = fields.get("layers") or [{"type": "attention", **own}]
        self._dropped = dict.fromkeys(own.keys() - {"layers"})
        self._was_at = dict(self._walk(self.layers))
        self._shapes = [
            (layer, key, value.shape)
            for layer in self._was_at.values()
            for key, value in layer.items()
            if isinstance(value, np.ndarray)
        ]

    def __getitem__(self, path: str) -> Fields:
        return self._was_at[path or "0"]

    def place_of(self, path: str) -> tuple[list[Fields], int]:
        """The list that holds a layer, and its index there."""
        parent, index = parted(path or "0")
        return (self[parent]["layers"] if parent else self.layers), int(index)

    def _walk(self, layers: list[Fields], parent: str = "") -> Iterator[tuple[str, Fields]]:
        for index, layer in enumerate(layers):
            yield joined(parent, index), layer
            yield from self._walk(layer.get("layers", []), joined(parent, index))

    def _follow_paths(self, paths: dict[int, str]) -> dict[str, Any]:
        """Whatever names a layer by its path keeps meaning that layer, or goes with it."""
        document = self.document

        def moved(name: str) -> str | None:
            if name in keys.OWN_KEYS or name == "layers":
                return name
            path, local = parted(name)
            now = paths.get(id(self._was_at.get(path or "0")))
            return now and joined(now, local)

        for layer in self._was_at.values():
            if "context_from" in layer:
                layer["context_from"] = moved(layer["context_from"]) or "a removed layer"
        solution = {now: each for name, each in (document.solution or {}).items() if (now := moved(name))}
        changes = {"locked": [*filter(None, map(moved, document.locked))], "solution": solution or None}
        return changes if document.has_layers else changes | {"expected_weights": None}

    def built(self, opened: Fields, *, fits: bool = True, **changes: Any) -> Restructured:
        """With `fits`, weights are cut or padded to their new input. A misfit is named by its old path."""
        document, now_at = self.document, dict(self._walk(self.layers))
        if fits:
            _keep_residual_widths(self.layers, changes.get("x", document.x), opened)
        paths = {id(layer): path for path, layer in now_at.items()}
        changes |= self._follow_paths(paths)
        try:
            change = document.refit if fits else document.replace
            changed = change(**self._dropped, layers=self.layers, **changes)
        except InputError as error:
            layer = now_at.get(path := parted(error.field or "")[0])
            was = next((old for old, each in self._was_at.items() if each is layer), None)
            if layer is None or was is None:
                raise
            problem = str(error).removeprefix(f"{path}.").replace(f"within {path} ", "within it ")
            raise InputError(
                f"Layer {was} ({layer['type']}) would not fit. {problem}", f"{was}.type"
            ) from None
        refitted = [
            f"{name} is now {shape_text(changed.inputs[name].shape)}"
            for layer, key, shape in self._shapes
            if (name := f"{paths.get(id(layer))}.{key}") in changed.inputs
            and changed.inputs[name].shape != shape
        ]
        side_effects = f"To fit, {listed(refitted[:4])}{', among others' * (len(refitted) > 4)}."
        return Restructured(changed, paths[id(opened)], side_effects if refitted else "")


def with_layer(document: Document, path: str, kind: str) -> Restructured:
    """A new layer after the one at `path`, of the same width. An embedding goes first, in place of x."""
    tree = _Tree(document)
    if kind == "embedding":
        resizing.require_inputs(document, "x")
        words = document.query_labels
        vocabulary = list(dict.fromkeys(words))
        layer = {"type": kind, "vocabulary": vocabulary, "table": document.x[[*map(words.index, vocabulary)]]}
        tree.layers.insert(0, layer)
        return tree.built(layer, x=None, columns=None, tokens=words)
    shape = document.parts[path].steps["output"].shape
    layers, index = tree.place_of(path)
    layers.insert(index + 1, layer := _new_layer(kind, shape, _random_for(document)))
    return tree.built(layer)


def without_layer(document: Document, path: str) -> Restructured:
    """A residual goes with all that it holds, and so does one that would be left empty."""
    tree = _Tree(document)
    layers, index = tree.place_of(path)
    if len(layers) == 1:
        if layers is tree.layers:
            raise InputError("A document needs at least one layer.")
        return without_layer(document, parted(path)[0])
    layers.pop(index)
    if path == "0" and document.x is None:  # the rows that an embedding gave become x
        return tree.built(layers[0], x=evaluate(document.graph, wanted=["0.output"])["0.output"])
    return tree.built(layers[max(index - 1, 0)])


def with_layer_moved(document: Document, path: str, direction: int) -> Restructured:
    """Past one neighbour or, at an end of a residual path, out of it."""
    layers, index = _Tree(document).place_of(path)
    residual, after = parted(path)[0], direction > 0
    if 0 <= index + direction < len(layers):
        return with_layer_placed(document, path, residual, index + direction + after)
    if not residual:
        raise InputError(f"This layer is already the {'last' if after else 'first'}.")
    outer, place = parted(residual)
    return with_layer_placed(document, path, outer, int(place) + after)


def with_layer_placed(document: Document, path: str, residual: str, place: int) -> Restructured:
    """Before the layer now at `place` in that residual, or in the document. No weight is cut to fit."""
    tree = _Tree(document)
    (source, index), target = tree.place_of(path), tree[residual]["layers"] if residual else tree.layers
    if len(source) == 1 and source is not target:
        raise InputError("Its residual path would be left empty. Remove the path first, at its +.")
    target.insert(place - (source is target and place > index), source.pop(index))
    if tree["0"]["type"] == "embedding" and tree.layers[0] is not tree["0"]:
        raise InputError("The embedding should stay first: it makes the rows that the other layers read.")
    return tree.built(tree[path], fits=False)


def with_residual_switched(document: Document, path: str) -> Restructured:
    """Put a residual path around a layer. At a residual's sum, take that path away and keep its layers."""
    tree = _Tree(document)
    layer, (layers, index) = tree[path], tree.place_of(path)
    layers[index : index + 1] = layer.get("layers") or [_residual(layer)]
    return tree.built(layer.get("layers", [layer])[-1], fits=False)


def wrapped_in_block(document: Document, path: str, norm_first: bool) -> Restructured:
    """Wrap attention as the first half of a Transformer block."""
    tree, shape = _Tree(document), document.parts[path].x.shape
    attention, (layers, index), width = tree[path], tree.place_of(path), shape[1]
    random, hidden = _random_for(document), min(_FEED_FORWARD_FACTOR * width, limits.MAX_WIDTH)
    norms = [_new_layer("norm", shape, random) for _ in range(2)]
    feed_forward = [_dense(width, hidden, "relu", random), _dense(hidden, width, "none", random)]
    layers[index : index + 1] = (
        [_residual(norms[0], attention), _residual(norms[1], *feed_forward)]
        if norm_first
        else [_residual(attention), norms[0], _residual(*feed_forward), norms[1]]
    )
    _set_width(attention, width)
    return tree.built(attention)


def with_output_width(document: Document, path: str, width: int) -> Document:
    """Resize a dense layer or an embedding. New columns are random, and the next layer's new rows are 0.

    So a dense layer's new neurons change nothing yet, but can learn.
    """
    limits.check_width(width, f"Layer {path}")
    tree = _Tree(document)
    key = _SETS_THE_WIDTH[tree[path]["type"]]
    old = tree[path][key]
    if (more := width - old.shape[1]) > 0:
        extra = _weights(len(old), more, _random_for(document), len(old) if key == "w" else 1)
        tree[path][key] = np.hstack([old, extra])
    _set_width(tree[path], width)
    return tree.built(tree[path]).document


def with_input_width(document: Document, width: int) -> Document:
    """Of x, or of the embedding in its place."""
    if not document.has_layers:
        return resizing.with_width(document, width)
    if document.x is None:
        return with_output_width(document, "0", width)
    limits.check_width(width, "x")
    tree = _Tree(document)
    return tree.built(tree["0"], x=resized(document.x, len(document.x), width)).document


def _new_layer(kind: str, shape: tuple[int, ...], random: "np.random.Generator") -> Fields:
    width = shape[1]
    if kind == "dense":
        return _dense(width, width, "relu", random)
    if kind == "norm":
        return {"type": kind, "gain": np.ones(width), "bias": np.zeros(width)}
    if kind == "convolution":
        return {"type": kind, "kernel": np.eye(min(shape[0], 2), min(width, 2))}
    if kind == "attention":
        return {"type": kind, **{name: _weights(width, width, random, width) for name in keys.WEIGHTS}}
    return {"type": kind}


def _dense(inputs: int, neurons: int, activation: str, random: "np.random.Generator") -> Fields:
    weights = _weights(inputs, neurons, random, inputs)
    return {"type": "dense", "activation": activation, "w": weights, "b": np.zeros(neurons)}


def _residual(*layers: Fields) -> Fields:
    return {"type": "residual", "layers": list(layers)}


def _weights(rows: int, columns: int, random: "np.random.Generator", fan_in: int) -> Array:
    return random.normal(0, fan_in**-0.5, (rows, columns)).round(2 if fan_in <= 64 else 4)


def _random_for(document: Document) -> "np.random.Generator":
    """The same steps give the same numbers on every computer, so that a class can follow along."""
    return np.random.default_rng(sum(step.size for step in document.inputs.values()))


def _width_after(layer: Fields, width: int) -> int:
    if (matrix := layer.get(_SETS_THE_WIDTH.get(layer["type"], ""))) is not None:
        return int(matrix.shape[1])
    if layer["type"] == "attention" and "w_v" in layer:
        heads = layer.get("num_heads", 1)
        return int(layer["w_v"].shape[1] * heads // layer.get("num_kv_heads", heads))
    return max(width + 1 - int(layer["kernel"].shape[1]), 1) if "kernel" in layer else width


def _set_width(layer: Fields, width: int) -> None:
    if (now := _width_after(layer, width)) != width:
        key = _SETS_THE_WIDTH[layer["type"]]
        matrix = layer[key] if key in layer else np.eye(now)  # attention without w_o gains one
        layer[key] = resized(matrix, len(matrix), width)


def _keep_residual_widths(layers: list[Fields], x: Array | None, spared: Fields) -> None:
    """Make each residual's last weights give the width that goes around them."""

    def walk(layers: list[Fields], width: int) -> None:
        for layer in layers:
            inner = layer.get("layers", [])
            last = next((each for each in reversed(inner) if each["type"] in _SETS_THE_WIDTH), spared)
            if last is not spared:
                _set_width(last, width)
            walk(inner, width)
            width = _width_after(layer, width)

    walk(layers, 0 if x is None else x.shape[1])
