"""Moving between one wide matrix and a matrix for each head."""

from dataclasses import dataclass

import numpy as np

from mha_gui.engine.expressions import Expression, Index, call
from mha_gui.engine.graph import ONE, Axis, Box, Operation, Step, Values
from mha_gui.engine.operations.rowwise import in_runs, run_around


def _split(matrix: Values, width: int) -> Values:
    return in_runs(matrix, width).swapaxes(-3, -2)


def _merged(heads: Values) -> Values:
    return heads.swapaxes(-3, -2).reshape(*heads.shape[:-3], heads.shape[-2], -1)


def _columns(heads: range, width: int) -> range:
    return range(heads.start * width, heads.stop * width)


def _owners(columns: range, width: int) -> range:
    return range(columns.start // width, -(-columns.stop // width))


@dataclass(frozen=True)
class Split(Operation):
    """(n, H * width) -> (H, n, width). With `by_rows`, (H * width, n) -> (H, width, n)."""

    width: int
    by_rows: bool = False

    is_rearrangement = True
    definition = """
def split_heads(matrix, width):  # (tokens, heads * width) -> (heads, tokens, width)
    return matrix.reshape(len(matrix), -1, width).transpose(0, 1)
"""

    def _ordered(self, pair: tuple[int | range, ...]) -> tuple[int | range, ...]:
        return pair[::-1] if self.by_rows else pair

    def axes(self, *operands: Step) -> tuple[Axis, ...]:
        kept, cut = operands[0].axes[:: -1 if self.by_rows else 1]
        within = (kept, ONE._replace(size=self.width))[:: -1 if self.by_rows else 1]
        return (Axis("head", cut.size // self.width), *within)

    def forward(self, *operands: Values) -> Values:
        return _split(operands[0].mT, self.width).mT if self.by_rows else _split(operands[0], self.width)

    def backward(self, position: int, gradient: Values, result: Values, *operands: Values) -> Values:
        return _merged(gradient.mT).mT if self.by_rows else _merged(gradient)

    def formula(self, *operands: Expression) -> Expression:
        return operands[0]

    def cell(self, index: Index, *operands: Step) -> Expression:
        head, (kept, within) = index[0], self._ordered(index[1:])
        assert isinstance(head, int)
        owned = _columns(range(head, head + 1), self.width)
        cut = owned[within.start : within.stop] if isinstance(within, range) else owned[within]
        return operands[0].at(self._ordered((kept, cut)))

    def code(self, *operands: str) -> str:
        if self.by_rows:
            return f"split_heads({operands[0]}.T, width={self.width}).mT"
        return f"split_heads({operands[0]}, width={self.width})"

    def widened(self, step: Step, box: Box) -> Box:
        return (box[0], range(self.width), box[2]) if self.by_rows else (*box[:2], range(self.width))

    def reads(self, step: Step, position: int, box: Box) -> Box:
        owned = _columns(box[0], self.width)
        return (owned, box[2]) if self.by_rows else (box[1], owned)

    def sources(self, step: Step, position: int, box: Box) -> Box:
        read = self.reads(step, position, box)
        if self.by_rows or len(box[0]) > 1:
            return read
        return (read[0], read[1][box[2].start : box[2].stop])

    def reaches(self, step: Step, position: int, box: Box) -> Box:
        if self.by_rows:
            return (_owners(box[0], self.width), range(self.width), box[1])
        return (_owners(box[1], self.width), box[0], range(self.width))


@dataclass(frozen=True)
class Share(Operation):
    """(G, m, d) -> (G * group, m, d): each head, for `group` neighbours."""

    group: int

    is_rearrangement = True

    def axes(self, *operands: Step) -> tuple[Axis, ...]:
        return (Axis("head", operands[0].shape[0] * self.group), *operands[0].axes[1:])

    def forward(self, *operands: Values) -> Values:
        return operands[0].repeat(self.group, axis=-3)

    def backward(self, position: int, gradient: Values, result: Values, *operands: Values) -> Values:
        return np.asarray(
            gradient.reshape(*gradient.shape[:-3], -1, self.group, *gradient.shape[-2:]).sum(-3)
        )

    def formula(self, *operands: Expression) -> Expression:
        return operands[0]

    def cell(self, index: Index, *operands: Step) -> Expression:
        assert isinstance(index[0], int)
        return operands[0].at((index[0] // self.group, *index[1:]))

    def code(self, *operands: str) -> str:
        return f"{operands[0]}.repeat_interleave({self.group}, dim=0)"

    def widened(self, step: Step, box: Box) -> Box:
        return (run_around(box[0], self.group), *box[1:])

    def reads(self, step: Step, position: int, box: Box) -> Box:
        return (_owners(box[0], self.group), *box[1:])

    def reaches(self, step: Step, position: int, box: Box) -> Box:
        return (_columns(box[0], self.group), *box[1:])


@dataclass(frozen=True)
class Merge(Operation):
    """(H, n, d) -> (n, H * d)"""

    is_rearrangement = True

    def axes(self, *operands: Step) -> tuple[Axis, ...]:
        heads, rows, within = operands[0].axes
        return (rows, Axis("feature", heads.size * within.size, band=within.size))

    def forward(self, *operands: Values) -> Values:
        return _merged(operands[0])

    def backward(self, position: int, gradient: Values, result: Values, *operands: Values) -> Values:
        return _split(gradient, operands[0].shape[-1])

    def formula(self, *operands: Expression) -> Expression:
        return call("concat", *operands)

    def cell(self, index: Index, *operands: Step) -> Expression:
        assert isinstance(index[1], int)
        head, column = divmod(index[1], operands[0].shape[-1])
        return operands[0].at((head, index[0], column))

    def code(self, *operands: str) -> str:
        return f"{operands[0]}.transpose(0, 1).flatten(1)"

    def widened(self, step: Step, box: Box) -> Box:
        return (box[0], run_around(box[1], step.operands[0].shape[-1]))

    def reads(self, step: Step, position: int, box: Box) -> Box:
        width = step.operands[0].shape[-1]
        return (_owners(box[1], width), box[0], range(width))

    def sources(self, step: Step, position: int, box: Box) -> Box:
        heads, rows, within = self.reads(step, position, box)
        first = box[1].start % len(within)
        return (heads, rows, within if len(heads) > 1 else within[first : first + len(box[1])])

    def reaches(self, step: Step, position: int, box: Box) -> Box:
        return (box[1], _columns(box[0], step.operands[0].shape[-1]))
