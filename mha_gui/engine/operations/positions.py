"""Tables that depend only on where tokens stand. Row i stands at position i + `offset`."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np

from mha_gui.basics.arrays import frozen
from mha_gui.engine.expressions import Expression, Index, Number, call
from mha_gui.engine.graph import ONE, Axis, Operation, Step, Values

_ANGLES = """
def angles(first, count, width, theta):  # (positions, column pairs)
    position = torch.arange(first, first + count, dtype=torch.float64)
    return torch.outer(position, theta ** (-torch.arange(0, width, 2, dtype=torch.float64) / width))
"""


@dataclass(frozen=True)
class _Table(Operation):
    rows: Axis
    columns: Axis
    offset: int

    def axes(self, *operands: Step) -> tuple[Axis, ...]:
        return (self.rows, self.columns)

    def forward(self, *operands: Values) -> Values:
        return self._values

    @cached_property
    def _values(self) -> Values:
        positions = np.arange(self.rows.size)[:, None] + self.offset
        return frozen(self.tabulate(positions, np.arange(self.columns.size)))

    def tabulate(self, positions: Values, columns: Values) -> Values:
        raise NotImplementedError

    def formula(self, *operands: Expression) -> Expression:
        return call(type(self).__name__.lower())

    def cell(self, index: Index, *operands: Step) -> Expression:
        return Number(float(self._values[cast(tuple[int, int], index)]))

    def _gaps_code(self) -> str:
        positions = f"torch.arange({self.offset}, {self.offset + self.rows.size})[:, None]"
        return f"({positions} - torch.arange({self.columns.size}))"


@dataclass(frozen=True)
class Angles(_Table):
    """Position p turns pair i by p / theta^(i / pairs)."""

    theta: Number

    definition = _ANGLES

    def tabulate(self, positions: Values, columns: Values) -> Values:
        return np.asarray(positions * self.theta.value ** (-columns / len(columns)))

    def cell(self, index: Index, *operands: Step) -> Expression:
        row, pair = cast(tuple[int, int], index)
        return Number(row + self.offset) / call("^", self.theta, pair / self.columns.size)

    def code(self, *operands: str) -> str:
        return f"angles({self.offset}, {self.rows.size}, {2 * self.columns.size}, {self.theta.value!r})"


@dataclass(frozen=True)
class Sinusoids(_Table):
    """Sines in the even columns and cosines in the odd."""

    definition = """
def sinusoids(first, count, width):  # sines in the even columns, cosines in the odd
    position, column = torch.arange(first, first + count)[:, None], torch.arange(width, dtype=torch.float64)
    angle = position / 10000 ** ((column - column % 2) / width)
    return torch.where(column % 2 == 0, angle.sin(), angle.cos())
"""

    def tabulate(self, positions: Values, columns: Values) -> Values:
        angles = positions * 10000.0 ** (-columns[::2] / len(columns))
        table = np.empty((len(positions), len(columns)))
        table[:, 0::2], table[:, 1::2] = np.sin(angles), np.cos(angles[:, : len(columns) // 2])
        return table

    def cell(self, index: Index, *operands: Step) -> Expression:
        row, column = cast(tuple[int, int], index)
        angle = Number(row + self.offset) / call("^", 10000, (column - column % 2) / self.columns.size)
        return call("cos" if column % 2 else "sin", angle)

    def code(self, *operands: str) -> str:
        return f"sinusoids({self.offset}, {self.rows.size}, {self.columns.size})"


@dataclass(frozen=True)
class Distances(_Table):
    """From each query's position to each key's."""

    def tabulate(self, positions: Values, columns: Values) -> Values:
        return np.asarray(np.abs(positions - columns), dtype=float)

    def code(self, *operands: str) -> str:
        return f"{self._gaps_code()}.abs()"


@dataclass(frozen=True)
class Reach(_Table):
    """True where the key is at most `behind` places before the query and `ahead` after. None is any."""

    behind: int | None
    ahead: int | None

    def tabulate(self, positions: Values, columns: Values) -> Values:
        near = np.ones((len(positions), len(columns)), dtype=bool)
        if self.behind is not None:
            near &= columns >= positions - self.behind
        if self.ahead is not None:
            near &= columns <= positions + self.ahead
        return near

    def code(self, *operands: str) -> str:
        tests = [f"{self._gaps_code()} <= {self.behind}"] if self.behind is not None else []
        tests += [f"{self._gaps_code()} >= {-self.ahead}"] if self.ahead is not None else []
        return tests[0] if len(tests) == 1 else f"({tests[0]}) & ({tests[1]})"


@dataclass(frozen=True)
class Slopes(Operation):
    """Minus ALiBi's slope for each head. Past a power of two, further heads fall between, as in BLOOM."""

    heads: int

    def axes(self, *operands: Step) -> tuple[Axis, ...]:
        return (Axis("head", self.heads), ONE, ONE)

    def forward(self, *operands: Values) -> Values:
        even = 2 ** (self.heads.bit_length() - 1)
        places = np.concatenate([np.arange(1, even + 1), np.arange(self.heads - even) + 0.5])
        return np.asarray(-(2.0 ** (-8 * places / even))).reshape(-1, 1, 1)

    def formula(self, *operands: Expression) -> Expression:
        return -call("slope")

    def cell(self, index: Index, *operands: Step) -> Expression:
        return Number(float(self.forward()[cast(int, index[0]), 0, 0]))

    def code(self, *operands: str) -> str:
        return f"torch.tensor({self.forward().ravel().tolist()}, dtype=torch.float64)[:, None, None]"
