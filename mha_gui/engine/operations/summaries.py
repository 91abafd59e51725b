"""Summaries for looking at. No output depends on them, so they have no backward pass and no code."""

from dataclasses import dataclass

import numpy as np

from mha_gui.engine.expressions import Expression, Index, call
from mha_gui.engine.graph import ONE, Axis, Operation, Step, Values
from mha_gui.engine.operations.rowwise import row_dots


@dataclass(frozen=True)
class Mean(Operation):
    axis: int

    def axes(self, *operands: Step) -> tuple[Axis, ...]:
        axes = list(operands[0].axes)
        del axes[self.axis]
        return tuple(axes)

    def forward(self, *operands: Values) -> Values:
        return np.asarray(operands[0].mean(axis=self.axis))

    def formula(self, *operands: Expression) -> Expression:
        return call("mean", *operands)

    def cell(self, index: Index, *operands: Step) -> Expression:
        line, place = operands[0].whole[self.axis], len(index) + 1 + self.axis
        return call("sum", operands[0].at((*index[:place], line, *index[place:]))) / len(line)

    def follows(self, step: Step, position: int) -> tuple[int | None, ...]:
        kept, place = range(len(step.axes)), len(step.axes) + 1 + self.axis
        return (*kept[:place], None, *kept[place:])


@dataclass(frozen=True)
class Entropy(Operation):
    """Of each row, in bits."""

    def axes(self, *operands: Step) -> tuple[Axis, ...]:
        return operands[0].axes[:-1]

    def forward(self, *operands: Values) -> Values:
        shares = operands[0]
        return 0.0 - row_dots(shares, np.log2(np.where(shares > 0, shares, 1)))[..., 0]

    def formula(self, *operands: Expression) -> Expression:
        return call("entropy", *operands)

    def cell(self, index: Index, *operands: Step) -> Expression:
        row = operands[0].at((*index, operands[0].whole[-1]))
        return -call("sum", call("if", call("step", row), row * call("log2", row), 0))

    def follows(self, step: Step, position: int) -> tuple[int | None, ...]:
        return (*range(len(step.axes)), None)


@dataclass(frozen=True)
class Lengths(Operation):
    """(H, m, d) -> (H, 1, m): the length of each row."""

    def axes(self, *operands: Step) -> tuple[Axis, ...]:
        return (operands[0].axes[0], ONE, operands[0].axes[1])

    def forward(self, *operands: Values) -> Values:
        lengths = np.sqrt(row_dots(operands[0], operands[0]))
        if not np.isfinite(lengths).all():  # the squares overflowed
            lengths = np.hypot.reduce(np.abs(operands[0]), axis=-1, keepdims=True)
        return np.asarray(lengths.mT)

    def formula(self, *operands: Expression) -> Expression:
        return call("length", *operands)

    def cell(self, index: Index, *operands: Step) -> Expression:
        return call(
            "sqrt", call("sum", call("square", operands[0].at((index[0], index[2], operands[0].whole[2]))))
        )

    def follows(self, step: Step, position: int) -> tuple[int | None, ...]:
        return (0, 2, None)
