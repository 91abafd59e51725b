"""How near a trace is to its document's expected values."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.document.trace import Trace
from mha_gui.learning.targets import target_shapes


@dataclass(frozen=True)
class Agreement:
    comparable: bool  # false once edits have changed the shapes
    cells: int = 0
    cells_met: int = 0
    largest_gap: float = 0.0

    @property
    def met(self) -> bool:
        return self.comparable and self.cells_met == self.cells


def agreement(trace: Trace) -> Agreement | None:
    """None if the document expects nothing."""
    document = trace.document
    if document.expected_output is None and document.expected_weights is None:
        return None
    for name, shape in target_shapes(document).items():
        if (expected := document.get(name)) is not None and expected.shape != shape:
            return Agreement(comparable=False)
    cells = cells_met = 0
    largest_gap = 0.0
    for actual, expected in _pairs(trace):
        with np.errstate(over="ignore"):
            gaps = np.abs(actual - expected)[~np.isnan(expected)]
        cells += gaps.size
        cells_met += int((gaps <= 10.0**-document.decimals).sum())
        largest_gap = max(largest_gap, float(gaps.max(initial=0)))
    return Agreement(True, cells, cells_met, largest_gap)


def _pairs(trace: Trace) -> Iterator[tuple[Array, Array]]:
    document = trace.document
    if document.expected_output is not None:
        yield trace.output, document.expected_output
    if document.expected_weights is not None:
        yield from zip(trace.head_weights, document.expected_weights, strict=True)
