"""Arithmetic as a tree whose leaves are the real numbers, each with the cell it came from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from mha_gui.basics.arrays import Array, Mask
from mha_gui.basics.cells import Cell

MOST_TERMS = 6


@dataclass(frozen=True)
class Number:
    value: float
    cell: Cell | None = None


@dataclass(frozen=True)
class Rest:
    """The smaller terms of a long sum, added up."""

    value: float
    count: int


@dataclass(frozen=True)
class Operation:
    operator: Literal["+", "-", "×", "/"]
    operands: tuple["Expression", ...]


@dataclass(frozen=True)
class Call:
    function: Literal["exp", "sqrt", "square", "sin", "cos", "log2", "negative"]
    argument: "Expression"


Expression = Number | Rest | Operation | Call


def times(*factors: Expression) -> Operation:
    return Operation("×", factors)


def plus(*terms: Expression) -> Operation:
    return Operation("+", terms)


def over(numerator: Expression, denominator: Expression) -> Operation:
    return Operation("/", (numerator, denominator))


def long_sum(values: Array, term: Callable[[int], Expression], among: Mask | None = None) -> Operation:
    """The sum of `values`, where `term(i)` spells out one of them. A long one keeps only its largest.

    `among` marks the places that count at all.
    """
    places = np.arange(len(values)) if among is None else np.flatnonzero(among)
    if len(places) <= MOST_TERMS:
        return plus(*(term(int(i)) for i in places))
    by_size = places[np.argsort(-np.abs(values[places]), kind="stable")]
    largest, others = by_size[: MOST_TERMS - 2], by_size[MOST_TERMS - 2 :]
    return plus(*(term(int(i)) for i in sorted(largest)), Rest(float(values[others].sum()), len(others)))
