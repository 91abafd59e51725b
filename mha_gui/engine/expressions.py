"""Arithmetic as a tree. Explanations, formulas, spreadsheets and LaTeX are all renderings of it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from mha_gui.engine.gaussian import normal_cdf

if TYPE_CHECKING:
    from mha_gui.engine.graph import Step

Index = tuple[int | range, ...]
"""A cell of a step or, inside a `sum`, `max` or `mean`, a line of cells: then one place holds a range."""


class Expression:
    def __add__(self, other: "Term") -> "Call":
        earlier = self.arguments if isinstance(self, Call) and self.function == "+" else (self,)
        return call("+", *earlier, other)

    def __sub__(self, other: "Term") -> "Call":
        return call("-", self, other)

    def __mul__(self, other: "Term") -> "Call":
        return call("×", self, other)

    def __truediv__(self, other: "Term") -> "Call":
        return call("/", self, other)

    def __neg__(self) -> "Call":
        return call("negative", self)


Term = Expression | float


@dataclass(frozen=True)
class Number(Expression):
    value: float
    name: str = ""  # of the option or size that it stands for

    @property
    def code(self) -> str:
        return self.name or repr(self.value)


@dataclass(frozen=True)
class Read(Expression):
    """Some cells of a step. In a formula the index is empty, and it means the whole step."""

    step: "Step"
    index: Index = ()


@dataclass(frozen=True)
class Call(Expression):
    """In a cell's arithmetic, `function` is one of `FUNCTIONS`. A formula may name any operation."""

    function: str
    arguments: tuple[Expression, ...]


def call(function: str, *arguments: Term) -> Call:
    return Call(function, tuple(each if isinstance(each, Expression) else Number(each) for each in arguments))


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "+": lambda *terms: reduce(np.add, terms),
    "-": np.subtract,
    "×": np.multiply,
    "/": np.divide,
    "^": np.power,
    "negative": np.negative,
    "square": np.square,
    **{name: getattr(np, name) for name in ("exp", "sqrt", "sin", "cos", "tanh", "log2", "maximum")},
    "Φ": lambda value: normal_cdf(np.asarray(value, dtype=float)),
    "step": lambda value: np.greater(value, 0) * 1.0,
    "sum": np.sum,  # over a line
    "max": np.max,
    "mean": np.mean,
    "less_top": np.subtract,  # a shift that guards against overflow and cancels out, so it need not be shown
    "if": np.where,  # condition, value, otherwise
    "finite": np.isfinite,
}


def value_of(expression: Expression, read: Callable[["Step", Index], Any]) -> Any:
    """A number, or an array for a line. `read` gives a step's values at an index."""
    if isinstance(expression, Call):
        arguments = [value_of(argument, read) for argument in expression.arguments]
        with np.errstate(all="ignore"):
            return FUNCTIONS[expression.function](*arguments)
    if isinstance(expression, Read):
        return read(expression.step, expression.index)
    assert isinstance(expression, Number)
    return float(expression.value)


def term_of(line: Expression, place: int) -> Expression:
    """One term of what a `sum` adds up."""
    if isinstance(line, Read):
        return Read(line.step, tuple(at[place] if isinstance(at, range) else at for at in line.index))
    if isinstance(line, Call) and line.function not in ("sum", "max", "mean"):
        return Call(line.function, tuple(term_of(argument, place) for argument in line.arguments))
    return line


def reads_in(expression: Expression) -> list[Read]:
    if isinstance(expression, Call):
        return list(dict.fromkeys(read for each in expression.arguments for read in reads_in(each)))
    return [expression] if isinstance(expression, Read) else []
