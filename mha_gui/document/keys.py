"""The keys of a document, and the flat form in which it holds them: a value for each path, like 1.0.w_q."""

import difflib
from collections.abc import Collection, Iterator, Mapping
from types import MappingProxyType
from typing import Any

import numpy as np

from mha_gui.basics import limits
from mha_gui.basics.arrays import refuse_where
from mha_gui.basics.errors import InputError, quoted
from mha_gui.document.lessons import LESSON_KEYS
from mha_gui.layers import KINDS
from mha_gui.layers.attention import ATTENTION
from mha_gui.layers.checks import MATRIX, Labels, Numbers, OneOf, Text, Whole, items_of, refusal
from mha_gui.layers.declaration import Key, by_name
from mha_gui.layers.layer import GIVEN, given_key, joined, parted

WEIGHTS = ("w_q", "w_k", "w_v", "w_o")
BIASES = ("b_q", "b_k", "b_v", "b_o")
MATRICES = ("x", "context", *WEIGHTS)
INPUTS = (*MATRICES, *BIASES)
REQUIRED = ("x", "w_q", "w_k", "w_v")
LABEL_KEYS = {"x": "tokens", "context": "context_tokens"}
OPTIONS = tuple(name for name in ATTENTION.keys if name not in (*WEIGHTS, "num_heads", "context_tokens"))
"""Attention's keyword arguments."""


def _solution(name: str, value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise refusal(name, value, "an object that holds the keys to change")
    solution: dict[str, Any] = {}
    for key, item in value.items():
        if key == "layers" and item is not None:
            solution |= nested({path: convert(path, each) for path, each in flattened({key: item})})
            continue
        if not isinstance(key, str) or not (key == "x" or parted(key)[1] in _LAYER_KEYS):
            raise InputError(f"solution holds {quoted(key)}; it should hold only inputs and options.", name)
        solution[key] = None if item is None else convert(key, item)
        if isinstance(solution[key], np.ndarray):
            refuse_where(~np.isfinite(solution[key]), key, solution[key], "a solution should be finite")
    return MappingProxyType(solution)


_OPENING = by_name(
    Key("title", Text(), default=""),
    Key("description", Text(), default=""),
    Key("tokens", Labels()),
    Key("columns", Labels()),
)
_X = Key("x", MATRIX, "one row per token", required=True)
_CLOSING = by_name(
    Key("expected_output", Numbers(blanks=True)),
    Key("expected_weights", Numbers((3,), blanks=True)),
    Key("decimals", Whole(0, 15), default=4),
    Key("hint", Text(), default=""),
    Key("solution", _solution),
    *LESSON_KEYS.values(),
)
OWN_KEYS = {**_OPENING, "x": _X, **_CLOSING}
"""Those that belong to the document, and not to a layer."""

KEYS = (*_OPENING, *ATTENTION.keys, "x", "layers", "given", *_CLOSING)
"""Every key that the top of a document may have."""

_TYPE = Key("type", OneOf({name: name for name in KINDS}))
_GIVEN = Key("given", Numbers((2, 1, 3), blanks=True), blank=np.nan)
# Kinds that use the same name share its declaration, so the name alone finds it.
_LAYER_KEYS = {name: key for kind in KINDS.values() for name, key in kind.keys.items()}
_EVERY_KEY = {**_LAYER_KEYS, **OWN_KEYS, "type": _TYPE}


def key_of(name: str) -> Key:
    """The declaration behind a path."""
    local = parted(name)[1]
    if local.startswith(GIVEN):
        return _GIVEN
    if local not in _EVERY_KEY:
        check_key(name)
    return _EVERY_KEY[local]


def convert(name: str, value: Any) -> Any:
    """The value as a document holds it."""
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    return key_of(name).check(name.replace(GIVEN, "given "), value)


def check_key(name: str, known: Collection[str] = KEYS, where: str = "") -> None:
    if name not in known:
        nearest = difflib.get_close_matches(name.lower(), known, n=1, cutoff=0.4)
        advice = f"Did you mean '{nearest[0]}'?" if nearest else f"The keys are {', '.join(known)}."
        raise InputError(f"Unknown key {quoted(name)}{where}. {advice}")


def flattened(values: Mapping[str, Any], path: str = "") -> Iterator[tuple[str, Any]]:
    """`layers` and `given`, as one value for each path. Nothing is converted."""
    for name, value in values.items():
        if name == "layers" and value is not None:
            yield from _flattened_layers(value, path)
        elif name == "given" and value is not None:
            if not isinstance(value, Mapping):
                raise refusal(
                    joined(path, name), value, 'an object from steps to values, such as {"q": [[1]]}'
                )
            yield from ((given_key(joined(path, str(step).lower())), each) for step, each in value.items())
        elif name not in ("layers", "given"):
            yield joined(path, name), value


def _flattened_layers(layers: Any, path: str) -> Iterator[tuple[str, Any]]:
    name = joined(path, "layers")
    if not (items := items_of(name, layers, "a list of layers")):
        raise InputError(f"{name} is empty; it should hold at least one layer.", name)
    if path.count(".") >= limits.MAX_DEPTH:
        raise InputError(f"Layers lie more than {limits.MAX_DEPTH} deep, which is the limit.")
    limits.check_layer_count(len(items))
    for place, layer in enumerate(items):
        inner = joined(path, place)
        if not isinstance(layer, Mapping) or layer.get("type", layer.get("Type")) is None:
            raise InputError(f"Layer {inner} should be an object with a type: {', '.join(KINDS)}.", name)
        layer = {str(key).strip().lower(): value for key, value in layer.items()}
        kind = KINDS[convert(f"{inner}.type", layer["type"])]
        inside = ("layers",) if kind.name == "residual" else ()
        for key in layer:
            check_key(key, ("type", *kind.keys, *inside, "given"), f" in layer {inner} ({kind.name})")
        yield from flattened({**dict.fromkeys(inside, ()), **layer}, inner)


def nested(flat: Mapping[str, Any]) -> dict[str, Any]:
    """The inverse of `flattened`, in the order that files have: notes, options, arrays, then targets."""
    owners: dict[str, dict[str, Any]] = {"": {}}
    for name, value in flat.items():
        path, local = parted(name)
        owner = owners.setdefault(path, {})
        if local.startswith(GIVEN):
            owner.setdefault("given", {})[local.removeprefix(GIVEN)] = value
        else:
            owner[local] = value

    def built(path: str) -> dict[str, Any]:
        own, layers = dict(owners[path]), list[dict[str, Any]]()
        while (inner := joined(path, len(layers))) in owners:
            layers.append(built(inner))
        own |= {"layers": layers} if layers else {}
        return dict(sorted(own.items(), key=lambda item: _ORDER.index(item[0])))

    return built("")


_ARRAYS = [name for name, key in _LAYER_KEYS.items() if isinstance(key.check, Numbers)]
_SETTINGS = [name for name in _LAYER_KEYS if name not in _ARRAYS]
_ORDER = ("type", *_OPENING, *_SETTINGS, "x", *_ARRAYS, "layers", "given", *_CLOSING)
