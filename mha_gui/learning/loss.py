"""The one number that training lowers, and its gradient by two routes."""

import math

import numpy as np

from mha_gui.basics.arrays import Array, frozen
from mha_gui.basics.cells import Cell
from mha_gui.basics.errors import InputError, shape_text
from mha_gui.basics.progress import Progress, unwatched
from mha_gui.document.document import Document
from mha_gui.document.keys import INPUTS
from mha_gui.document.trace import Trace, compute
from mha_gui.learning.gradients import backpropagate

DIFFERENCE_STEP = 1e-6


class Loss:
    """The mean squared error over a document's expected values. If it has none, the sum of the output."""

    def __init__(self, document: Document) -> None:
        self.cells = 0
        for name, shape in target_shapes(document).items():
            if (expected := getattr(document, name)) is None:
                continue
            if expected.shape != shape:
                raise InputError(
                    f"{name} is {shape_text(expected.shape)}, but the result is {shape_text(shape)}. "
                    "Bring the sizes back, or set a new target.",
                    name,
                )
            self.cells += expected.size - int(np.count_nonzero(np.isnan(expected)))
        self._output, self._weights = document.expected_output, document.expected_weights

    @property
    def name(self) -> str:
        return "mean squared error from the target" if self.cells else "sum of the output"

    def value(self, trace: Trace) -> float:
        with np.errstate(all="ignore"):
            if not self.cells:
                return float(trace.output.sum())
            total = np.square(_errors(trace.output, self._output)).sum()
            if self._weights is not None:
                pairs = zip(trace.head_weights, self._weights, strict=True)
                total += sum(np.square(_errors(*pair)).sum() for pair in pairs)
        return float(total / self.cells)

    def gradients(
        self, trace: Trace, wanted: tuple[str, ...] = INPUTS, progress: Progress = unwatched
    ) -> dict[str, Array]:
        """By backpropagation. Each has its input's shape."""

        def d_weights(head: int) -> Array:
            expected = None if self._weights is None else self._weights[head]
            return _errors(trace.head_weights[head], expected) * slope

        slope = 2 / max(self.cells, 1)
        with np.errstate(all="ignore"):
            d_output = (
                _errors(trace.output, self._output) * slope if self.cells else np.ones_like(trace.output)
            )
        gradients = backpropagate(trace, d_output, d_weights, wanted, progress)
        for name, gradient in gradients.items():
            if not np.isfinite(gradient).all():
                raise InputError(f"The gradient of {name} overflows. Use smaller values.", name)
        return gradients

    def numerical_gradient(self, trace: Trace, cell: Cell, progress: Progress = unwatched) -> float:
        """By central differences: move one input cell a little each way, and see what the loss does."""
        values = trace.step(cell.step)
        index = (cell.row, cell.column)[-values.ndim :]

        def moved_by(step: float) -> float:
            moved = values.copy()
            moved[index] += step
            return self.value(compute(trace.document.replace(**{cell.step: frozen(moved)}), trace, progress))

        slope = (moved_by(DIFFERENCE_STEP) - moved_by(-DIFFERENCE_STEP)) / (2 * DIFFERENCE_STEP)
        if not math.isfinite(slope):
            raise InputError("The loss overflows. Use smaller values.")
        return slope


def target_shapes(document: Document) -> dict[str, tuple[int, ...]]:
    return {
        "expected_output": (document.num_queries, document.output_width),
        "expected_weights": (document.num_heads, document.num_queries, document.num_keys),
    }


def _errors(actual: Array, expected: Array | None) -> Array:
    """Zero wherever any value will do."""
    return np.zeros_like(actual) if expected is None else np.where(np.isnan(expected), 0, actual - expected)
