"""What each key of a document may hold, checked one key at a time."""

import difflib
import sys
from collections.abc import Callable, Mapping
from functools import partial
from numbers import Integral, Real
from types import MappingProxyType
from typing import Any

import numpy as np

from mha_gui.basics.arrays import Array, Mask, as_array, frozen, refuse_where
from mha_gui.basics.errors import InputError, quoted

WEIGHTS = ("w_q", "w_k", "w_v", "w_o")
BIASES = ("b_q", "b_k", "b_v", "b_o")
MATRICES = ("x", "context", *WEIGHTS)
INPUTS = (*MATRICES, *BIASES)
LABEL_KEYS = {"x": "tokens", "context": "context_tokens"}
REQUIRED = ("x", "w_q", "w_k", "w_v", "num_heads")
POSITIONS = ("sinusoidal", "rope", "rope_interleaved")
OPTIONS = (
    *BIASES,
    *("context", "num_kv_heads", "scale", "causal", "mask", "positions", "rope_theta", "disabled_heads"),
)


def convert(name: str, value: Any) -> Any:
    """The value as a document holds it."""
    check_key(name)
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    return _CONVERTERS[name](name, value)


def check_key(name: str) -> None:
    if name not in _CONVERTERS:
        nearest = difflib.get_close_matches(name.lower(), _CONVERTERS, n=1, cutoff=0.4)
        advice = f"Did you mean '{nearest[0]}'?" if nearest else f"The keys are {', '.join(_CONVERTERS)}."
        raise InputError(f"Unknown key {quoted(name)}. {advice}")


def _refusal(name: str, value: Any, wanted: str) -> InputError:
    shown = value.item() if isinstance(value, np.generic) else value
    return InputError(f"{name} is {quoted(shown)}; it should be {wanted}.", name)


def _whole(name: str, value: Any, low: int, high: int) -> int:
    is_whole = isinstance(value, Integral) or (isinstance(value, float) and value.is_integer())
    if isinstance(value, bool) or not is_whole or not low <= value <= high:
        raise _refusal(name, value, f"a whole number from {low} to {high:,}")
    return int(value)


def _real(name: str, value: Any, *, positive: bool = False) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not is_number or not abs(value) <= sys.float_info.max or (positive and float(value) <= 0):
        raise _refusal(name, value, "a positive number" if positive else "a finite number")
    return float(value)


def _flag(name: str, value: Any) -> bool:
    if not isinstance(value, Integral | np.bool_) or value not in (0, 1):
        raise _refusal(name, value, "true or false")
    return bool(value)


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str):
        raise _refusal(name, value, "text")
    return str(value)


def _items(name: str, value: Any, wanted: str) -> list[Any]:
    if not isinstance(value, list | tuple | range) and getattr(value, "ndim", 0) != 1:
        raise _refusal(name, value, wanted)
    return list(value)


def _labels(name: str, value: Any) -> tuple[str, ...]:
    items = _items(name, value, "a list of labels, one per token")
    return tuple(
        str(item) if isinstance(item, Integral) else _text(f"{name}[{i}]", item)
        for i, item in enumerate(items)
    )


def _heads(name: str, value: Any) -> tuple[int, ...]:
    items = _items(name, list(value) if isinstance(value, set) else value, "a list of head numbers")
    return tuple(sorted({_whole(f"{name}[{i}]", item, 0, 4095) for i, item in enumerate(items)}))


def _positions(name: str, value: Any) -> str:
    if not isinstance(value, str) or value.lower() not in POSITIONS:
        raise _refusal(name, value, f"one of {', '.join(POSITIONS)}, or left out")
    return value.lower()


def _mask(name: str, value: Any) -> Mask:
    array = as_array(name, value, 2)
    refuse_where((array != 0) & (array != 1), name, array, "it should be 1 (may attend) or 0 (blocked)")
    return frozen(array == 1)


def _expected(name: str, value: Any, ndim: int) -> Array:
    array = as_array(name, value, ndim, blanks=True)
    refuse_where(np.isinf(array), name, array, "it should be a finite number, or null for any value")
    return array


def _solution(name: str, value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise _refusal(name, value, "an object that holds the keys to change")
    solution: dict[str, Any] = {}
    for key, item in value.items():
        if key not in (*MATRICES, *OPTIONS, "num_heads"):
            raise InputError(f"solution holds {quoted(key)}; it should hold only inputs and options.", name)
        solution[key] = None if item is None else convert(key, item)
        if key in INPUTS and item is not None:
            refuse_where(~np.isfinite(solution[key]), key, solution[key], "a solution should be finite")
    return MappingProxyType(solution)


_CONVERTERS: dict[str, Callable[[str, Any], Any]] = {
    **dict.fromkeys(MATRICES, partial(as_array, ndim=2)),
    **dict.fromkeys(BIASES, partial(as_array, ndim=1)),
    **dict.fromkeys(("num_heads", "num_kv_heads"), partial(_whole, low=1, high=4096)),
    **dict.fromkeys(("title", "description", "hint"), _text),
    **dict.fromkeys(LABEL_KEYS.values(), _labels),
    "scale": _real,
    "causal": _flag,
    "mask": _mask,
    "positions": _positions,
    "rope_theta": partial(_real, positive=True),
    "disabled_heads": _heads,
    "expected_output": partial(_expected, ndim=2),
    "expected_weights": partial(_expected, ndim=3),
    "decimals": partial(_whole, low=0, high=15),
    "solution": _solution,
}
