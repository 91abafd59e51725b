"""Operations on each cell alone."""

import math
from dataclasses import dataclass

import numpy as np

from mha_gui.engine.expressions import Expression, Index, Number, call
from mha_gui.engine.graph import Axis, Operation, Step, Values


@dataclass(frozen=True)
class Copy(Operation):
    """The same values, under another name."""

    is_rearrangement = True

    def forward(self, *operands: Values) -> Values:
        return operands[0].view()

    def backward(self, position: int, gradient: Values, result: Values, *operands: Values) -> Values:
        return gradient

    def formula(self, *operands: Expression) -> Expression:
        return operands[0]

    def code(self, *operands: str) -> str:
        return operands[0]


@dataclass(frozen=True)
class Add(Operation):
    def forward(self, *operands: Values) -> Values:
        return np.asarray(operands[0] + operands[1])

    def backward(self, position: int, gradient: Values, result: Values, *operands: Values) -> Values:
        return gradient

    def formula(self, *operands: Expression) -> Expression:
        return operands[0] + operands[1]

    def code(self, *operands: str) -> str:
        return " + ".join(operands)


@dataclass(frozen=True)
class Multiply(Operation):
    def axes(self, *operands: Step) -> tuple[Axis, ...]:
        left, right = (operand.axes for operand in operands)
        pairs = zip(left[-len(right) :], right, strict=True)
        return (*left[: -len(right)], *(b if a.size == 1 and b.is_tokens else a for a, b in pairs))

    def forward(self, *operands: Values) -> Values:
        return np.asarray(operands[0] * operands[1])

    def backward(self, position: int, gradient: Values, result: Values, *operands: Values) -> Values:
        return np.asarray(gradient * operands[1 - position])

    def formula(self, *operands: Expression) -> Expression:
        return operands[0] * operands[1]

    def code(self, *operands: str) -> str:
        return " * ".join(operands)


@dataclass(frozen=True)
class Scale(Operation):
    """Times a number, or with `by_root`, over its square root."""

    number: Number
    by_root: bool = False

    def forward(self, *operands: Values) -> Values:
        return operands[0] * (1 / math.sqrt(self.number.value) if self.by_root else self.number.value)

    def backward(self, position: int, gradient: Values, result: Values, *operands: Values) -> Values:
        return self.forward(gradient)

    def formula(self, *operands: Expression) -> Expression:
        return operands[0] / call("sqrt", self.number) if self.by_root else operands[0] * self.number

    def code(self, *operands: str) -> str:
        number = self.number.code
        return f"{operands[0]} / {number}**0.5" if self.by_root else f"{operands[0]} * {number}"


@dataclass(frozen=True)
class Keep(Operation):
    """The first operand where the second is true, and `otherwise` elsewhere."""

    otherwise: float

    def forward(self, *operands: Values) -> Values:
        return np.where(operands[1], operands[0], self.otherwise)

    def backward(self, position: int, gradient: Values, result: Values, *operands: Values) -> Values:
        return np.where(operands[1], gradient, 0)

    def formula(self, *operands: Expression) -> Expression:
        return call("mask", operands[0]) if self.otherwise else operands[0]

    def cell(self, index: Index, *operands: Step) -> Expression:
        values, kept = operands
        return call("if", kept.at(kept.broadcast(index)), values.at(index), self.otherwise)

    def code(self, *operands: str) -> str:
        return f"{operands[0]}.masked_fill(~{operands[1]}, {self.otherwise!r})".replace("-inf", "-torch.inf")


@dataclass(frozen=True)
class Given(Operation):
    """The first operand, except where the second holds a number and not NaN."""

    def forward(self, *operands: Values) -> Values:
        return np.where(np.isnan(operands[1]), *operands)

    def backward(self, position: int, gradient: Values, result: Values, *operands: Values) -> Values:
        return np.where(np.isnan(operands[1]) != bool(position), gradient, 0)

    def formula(self, *operands: Expression) -> Expression:
        return operands[0]

    def cell(self, index: Index, *operands: Step) -> Expression:
        computed, given = (operand.at(index) for operand in operands)
        return call("if", call("finite", given), given, computed)

    def code(self, *operands: str) -> str:
        return f"torch.where({operands[1]}.isnan(), {operands[0]}, {operands[1]})"
