"""Operations in which a cell depends on others of its row."""

from dataclasses import dataclass

import numpy as np

from mha_gui.engine.expressions import Expression, Index, Number, call
from mha_gui.engine.graph import Box, Operation, Step, Values


def run_around(columns: int | range, width: int) -> range:
    """Widen to whole runs of `width` columns."""
    start, stop = (columns.start, columns.stop) if isinstance(columns, range) else (columns, columns + 1)
    return range(start // width * width, -(-stop // width) * width)


def in_runs(values: Values, width: int) -> Values:
    """(..., runs * width) -> (..., runs, width)"""
    return values.reshape(*values.shape[:-1], -1, width)


def row_dots(a: Values, b: Values) -> Values:
    return np.asarray(np.einsum("...i,...i->...", a, b)[..., None])


@dataclass(frozen=True)
class Softmax(Operation):
    """Along each row. A row that is all -inf gives all zeros."""

    is_worth_keeping = True
    definition = """
def softmax(rows):  # a row that is all -inf gives all zeros
    return rows.softmax(dim=-1).nan_to_num(0.0)
"""

    def forward(self, *operands: Values) -> Values:
        top = operands[0].max(axis=-1, keepdims=True)
        top[top == -np.inf] = 0
        shares: Values = operands[0] - top
        np.exp(shares, out=shares)
        # The top score gives e^0, so only a fully blocked row sums to less than 1.
        shares /= np.maximum(shares.sum(axis=-1, keepdims=True), 1)
        return shares

    def backward(self, position: int, gradient: Values, result: Values, *operands: Values) -> Values:
        return np.asarray(result * (gradient - row_dots(result, gradient)))

    def formula(self, *operands: Expression) -> Expression:
        return call("softmax", *operands)

    def cell(self, index: Index, *operands: Step) -> Expression:
        own, row = operands[0].at(index), operands[0].at((*index[:-1], operands[0].whole[-1]))
        power, powers = (call("exp", call("less_top", each, call("max", row))) for each in (own, row))
        total = call("sum", call("if", call("finite", row), powers, 0))
        return call("if", call("finite", own), power / total, 0)

    def code(self, *operands: str) -> str:
        return f"softmax({operands[0]})"

    def widened(self, step: Step, box: Box) -> Box:
        return (*box[:-1], step.whole[-1])


@dataclass(frozen=True)
class Normalise(Operation):
    """Each run of `width` columns over its root mean square, times a gain if there is a second operand."""

    width: int
    epsilon: Number
    centred: bool = False  # the run's mean is taken off first

    definition = """
def normalise(rows, width, epsilon, centred, gain=1):  # each run of `width` columns alone
    runs = rows.unflatten(-1, (-1, width))
    if centred:
        runs = runs - runs.mean(dim=-1, keepdim=True)
    return (runs / (runs.square().mean(dim=-1, keepdim=True) + epsilon).sqrt() * gain).flatten(-2)
"""

    def parts(self, rows: Values) -> tuple[Values, Values]:
        """The runs, centred if they should be, and what each is divided by."""
        runs = in_runs(rows, self.width)
        runs = runs - runs.mean(axis=-1, keepdims=True) if self.centred else runs
        squares = row_dots(runs, runs)
        # An overflow here would otherwise pass unseen, as zeros.
        squares[squares == np.inf] = np.nan
        return runs, np.sqrt(squares / self.width + self.epsilon.value)

    def forward(self, *operands: Values) -> Values:
        runs, divisors = self.parts(operands[0])
        result: Values = runs / divisors
        if len(operands) > 1:
            result *= operands[1]
        return result.reshape(operands[0].shape)

    def backward(self, position: int, gradient: Values, result: Values, *operands: Values) -> Values:
        runs, divisors = self.parts(operands[0])
        unit, gradient = runs / divisors, in_runs(gradient, self.width)
        if position:
            return np.asarray(gradient * unit)
        gradient = gradient * operands[1] if len(operands) > 1 else gradient
        gradient = (gradient - unit * (row_dots(gradient, unit) / self.width)) / divisors
        gradient = gradient - gradient.mean(axis=-1, keepdims=True) if self.centred else gradient
        return gradient.reshape(operands[0].shape)

    def formula(self, *operands: Expression) -> Expression:
        unit = call("layer_norm" if self.centred else "rms_norm", operands[0])
        return unit * operands[1] if len(operands) > 1 else unit

    def cell(self, index: Index, *operands: Step) -> Expression:
        row, column = index
        assert isinstance(column, int)
        own, run = operands[0].at(index), operands[0].at((row, run_around(column, self.width)))
        if self.centred:
            mean = call("mean", run)
            own, run = own - mean, run - mean
        unit = own / call("sqrt", call("sum", call("square", run)) / self.width + self.epsilon)
        return unit * operands[1].at((column % self.width,)) if len(operands) > 1 else unit

    def code(self, *operands: str) -> str:
        gain = f", gain={operands[1]}" if len(operands) > 1 else ""
        return f"normalise({operands[0]}, {self.width}, {self.epsilon.code}, centred={self.centred}{gain})"

    def widened(self, step: Step, box: Box) -> Box:
        return (*box[:-1], run_around(box[-1], self.width))


@dataclass(frozen=True)
class Rotate(Operation):
    """In each run of `width` columns, turn pairs among the first by the angles in the second operand."""

    width: int
    interleaved: bool

    definition = """
def rotate(rows, angles, width, interleaved):  # pairs are columns (2i, 2i + 1), or else (i, i + pairs)
    runs, pair = rows.unflatten(-1, (-1, width)).clone(), torch.arange(angles.shape[-1])
    first, second = (2 * pair, 2 * pair + 1) if interleaved else (pair, pair + len(pair))
    a, b, cos, sin = runs[..., first], runs[..., second], angles.cos()[:, None], angles.sin()[:, None]
    runs[..., first], runs[..., second] = a * cos - b * sin, b * cos + a * sin
    return runs.flatten(-2)
"""

    def pairs(self, count: int) -> tuple[slice, slice]:
        """The first and the second column of every pair."""
        if self.interleaved:
            return slice(0, 2 * count, 2), slice(1, 2 * count, 2)
        return slice(0, count), slice(count, 2 * count)

    def forward(self, *operands: Values) -> Values:
        runs, angles = in_runs(operands[0], self.width), operands[1][:, None]
        first, second = self.pairs(angles.shape[-1])
        cos, sin, turned = np.cos(angles), np.sin(angles), runs.copy()
        turned[..., first] = runs[..., first] * cos - runs[..., second] * sin
        turned[..., second] = runs[..., second] * cos + runs[..., first] * sin
        return turned.reshape(operands[0].shape)

    def backward(self, position: int, gradient: Values, result: Values, *operands: Values) -> Values:
        if not position:
            return self.forward(gradient, -operands[1])
        first, second = self.pairs(operands[1].shape[-1])
        turned, gradient = in_runs(result, self.width), in_runs(gradient, self.width)
        slopes = gradient[..., second] * turned[..., first] - gradient[..., first] * turned[..., second]
        return np.asarray(slopes.sum(axis=-2))

    def formula(self, *operands: Expression) -> Expression:
        return call("rotate", operands[0])

    def cell(self, index: Index, *operands: Step) -> Expression:
        (rows, angles), (row, column) = operands, index
        assert isinstance(column, int)
        firsts, seconds = (run_around(column, self.width)[part] for part in self.pairs(angles.shape[-1]))
        for own, others, sign in ((firsts, seconds, "-"), (seconds, firsts, "+")):
            if column in own:
                angle, partner = angles.at((row, own.index(column))), others[own.index(column)]
                turned = rows.at((row, partner)) * call("sin", angle)
                return call(sign, rows.at(index) * call("cos", angle), turned)
        return rows.at(index)

    def code(self, *operands: str) -> str:
        return f"rotate({operands[0]}, {operands[1]}, {self.width}, interleaved={self.interleaved})"

    def widened(self, step: Step, box: Box) -> Box:
        return (*box[:-1], run_around(box[-1], self.width))
