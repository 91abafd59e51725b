"""What a key may hold. A check turns a user's value into the one that is kept, or refuses it by name.

Its type also chooses the key's control in the window and its flag on the command line.
"""

import numbers
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mha_gui.basics import limits
from mha_gui.basics.arrays import as_array, depth_of, frozen, refuse_where
from mha_gui.basics.errors import InputError, quoted
from mha_gui.engine.graph import Values


def refusal(name: str, value: Any, wanted: str) -> InputError:
    shown = value.item() if isinstance(value, np.generic) else value
    return InputError(f"{name} is {quoted(shown)}; it should be {wanted}.", name)


@dataclass(frozen=True)
class Whole:
    low: int
    high: int

    def __call__(self, name: str, value: Any) -> int:
        is_whole = isinstance(value, numbers.Integral) or (isinstance(value, float) and value.is_integer())
        if isinstance(value, bool) or not is_whole or not self.low <= value <= self.high:
            raise refusal(name, value, f"a whole number from {self.low:,} to {self.high:,}")
        return int(value)


@dataclass(frozen=True)
class Real:
    positive: bool = False

    def __call__(self, name: str, value: Any) -> float:
        is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if not is_number or not abs(value) <= sys.float_info.max or (self.positive and float(value) <= 0):
            raise refusal(name, value, "a positive number" if self.positive else "a finite number")
        return float(value)


class Flag:
    def __call__(self, name: str, value: Any) -> bool:
        if not isinstance(value, numbers.Integral | np.bool_) or value not in (0, 1):
            raise refusal(name, value, "true or false")
        return bool(value)


class Text:
    def __call__(self, name: str, value: Any) -> str:
        if not isinstance(value, str):
            raise refusal(name, value, "text")
        limits.check_text(len(value), name)
        return str(value)


@dataclass(frozen=True)
class OneOf:
    titles: Mapping[str, str]  # by value

    def __call__(self, name: str, value: Any) -> str:
        if not isinstance(value, str) or value.lower() not in self.titles:
            raise refusal(name, value, f"one of {', '.join(self.titles)}, or left out")
        return value.lower()


class Labels:
    def __call__(self, name: str, value: Any) -> tuple[str, ...]:
        labels = tuple(
            str(item) if isinstance(item, str | numbers.Integral) else Text()(f"{name}[{i}]", item)
            for i, item in enumerate(items_of(name, value, "a list of labels"))
        )
        limits.check_text(sum(map(len, labels)), name)
        return labels


class Heads:
    def __call__(self, name: str, value: Any) -> tuple[int, ...]:
        items = items_of(name, list(value) if isinstance(value, set) else value, "a list of head numbers")
        return tuple(sorted({Whole(0, 4095)(f"{name}[{i}]", item) for i, item in enumerate(items)}))


@dataclass(frozen=True)
class Numbers:
    """An array with one of `depths` axes. The document checks that it is finite as it finds its peak."""

    depths: tuple[int, ...] = (2,)
    blanks: bool = False  # null is allowed, and is held as NaN

    def __call__(self, name: str, value: Any) -> Values:
        depth = depth_of(value) if depth_of(value) in self.depths else self.depths[0]
        array = as_array(name, value, depth, blanks=self.blanks)
        if self.blanks:
            refuse_where(np.isinf(array), name, array, "it should be a finite number, or null")
        return array


class Bits(Numbers):
    def __call__(self, name: str, value: Any) -> Values:
        array = as_array(name, value, 2)
        refuse_where((array != 0) & (array != 1), name, array, "it should be 1 (may attend) or 0 (blocked)")
        return frozen(array == 1)


def items_of(name: str, value: Any, wanted: str) -> list[Any]:
    if not isinstance(value, list | tuple | range) and getattr(value, "ndim", 0) != 1:
        raise refusal(name, value, wanted)
    return list(value)


MATRIX, VECTOR = Numbers(), Numbers((1,))
