"""The one number that training lowers, and its gradient by two routes."""

import math

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.basics.cells import Cell, region_of
from mha_gui.basics.errors import InputError, shape_text
from mha_gui.basics.progress import Progress, unwatched
from mha_gui.document.addresses import index_of
from mha_gui.document.document import Document
from mha_gui.document.edits import with_values
from mha_gui.document.keys import INPUTS
from mha_gui.document.trace import Trace, compute
from mha_gui.engine.backward import Backward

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
        self, trace: Trace, wanted: tuple[str, ...] | None = None, progress: Progress = unwatched
    ) -> dict[str, Array]:
        """By backpropagation. Each has its input's shape."""
        slope, seeds = 2 / max(self.cells, 1), {"output": np.ones_like(trace.output)}
        with np.errstate(all="ignore"):
            if self.cells:
                seeds["output"] = _errors(trace.output, self._output) * slope
            if self._weights is not None:
                seeds["weights"] = _errors(trace.weights, self._weights) * slope
        gradients = Backward(trace.run.graph, wanted or trainable(trace.document))(trace.run, seeds, progress)
        for name, gradient in gradients.items():
            if not np.isfinite(gradient).all():
                raise InputError(f"The gradient of {name} overflows. Use smaller values.", name)
        return gradients

    def numerical_gradient(self, trace: Trace, cell: Cell, progress: Progress = unwatched) -> float:
        """By central differences: move one input cell a little each way, and see what the loss does."""
        found = trace.find(cell.step)
        value = float(trace.run.read(found, index_of(found, cell)))

        def moved_by(step: float) -> float:
            return self.value(
                compute(with_values(trace.document, region_of(cell), value + step), trace, progress)
            )

        slope = (moved_by(DIFFERENCE_STEP) - moved_by(-DIFFERENCE_STEP)) / (2 * DIFFERENCE_STEP)
        if not math.isfinite(slope):
            raise InputError("The loss overflows. Use smaller values.")
        return slope


def trainable(document: Document) -> tuple[str, ...]:
    """The inputs that hold real numbers: x first, then the matrices, then the rest."""
    names = [name for name, step in document.inputs.items() if document.get(step.key).dtype != bool]
    return tuple(sorted(names, key=lambda name: INPUTS.index(name) if name in INPUTS else len(INPUTS)))


def target_shapes(document: Document) -> dict[str, tuple[int, ...]]:
    steps = {name: document.graph.named.get(name) for name in ("output", "weights")}
    return {f"expected_{name}": step.shape if step else () for name, step in steps.items()}


def _errors(actual: Array, expected: Array | None) -> Array:
    """Zero wherever any value will do."""
    return np.zeros_like(actual) if expected is None else np.where(np.isnan(expected), 0, actual - expected)
