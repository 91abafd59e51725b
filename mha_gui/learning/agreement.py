"""How near a trace is to its document's expected values."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.basics.cells import Cell
from mha_gui.basics.numbers import rounded_text
from mha_gui.document.trace import Trace
from mha_gui.learning.targets import has_target, target_shapes


class Gap(NamedTuple):
    cell: Cell
    actual: float
    wanted: float

    def demand(self, decimals: int) -> str:
        """What the cell should be. A weight cannot pass 0 or 1, so near them one bound says all."""
        tolerance = 10.0**-decimals
        low, wanted, high = (
            rounded_text(self.wanted + side * tolerance, decimals + 2) for side in (-1, 0, 1)
        )
        if self.cell.step == "weights" and self.actual < self.wanted and self.wanted + tolerance >= 1:
            return f"at least {low}"
        if self.cell.step == "weights" and self.actual > self.wanted and self.wanted <= tolerance:
            return f"at most {high}"
        return f"{wanted} ± {tolerance:g}"


class Agreement(NamedTuple):
    comparable: bool  # false once edits have changed the shapes
    cells: int = 0
    cells_met: int = 0
    excess: float = 0.0  # the sum of every gap past the tolerance: any edit in the right direction lowers it
    furthest: Gap | None = None

    @property
    def met(self) -> bool:
        return self.comparable and self.cells_met == self.cells

    @property
    def largest_gap(self) -> float:
        return abs(self.furthest.actual - self.furthest.wanted) if self.furthest else 0.0


def agreement(trace: Trace) -> Agreement | None:
    """None if the document expects nothing."""
    document = trace.document
    if not has_target(document):
        return None
    for name, shape in target_shapes(document).items():
        if (expected := document.get(name)) is not None and expected.shape != shape:
            return Agreement(comparable=False)
    found, tolerance = Agreement(comparable=True), 10.0**-document.decimals
    for step, head, actual, expected in _pairs(trace):
        with np.errstate(over="ignore"):
            gaps = np.fmax(np.abs(actual - expected), 0)  # 0 where any value will do
            excess = found.excess + float(np.fmax(gaps - tolerance, 0).sum())
        cells, missed = int((~np.isnan(expected)).sum()), int((gaps > tolerance).sum())
        at, furthest = divmod(int(gaps.argmax()), gaps.shape[1]), found.furthest
        if gaps[at] > found.largest_gap:
            furthest = Gap(Cell(step, at[0], at[1], head), float(actual[at]), float(expected[at]))
        found = Agreement(True, found.cells + cells, found.cells_met + cells - missed, excess, furthest)
    return found


def _pairs(trace: Trace) -> Iterator[tuple[str, int | None, Array, Array]]:
    document = trace.document
    if document.expected_output is not None:
        yield "output", None, trace.output, document.expected_output
    if document.expected_weights is not None:
        for head, pair in enumerate(zip(trace.head_weights, document.expected_weights, strict=True)):
            yield "weights", head, *pair
