"""What a step should hold, and how far off it is."""

from typing import NamedTuple, Self

import numpy as np

from mha_gui.basics.arrays import Array, Mask
from mha_gui.document.document import Document
from mha_gui.engine.graph import Operation, Step
from mha_gui.engine.operations import ACTIVATIONS

_ACTIVATION_NAMES: dict[Operation | None, str] = {operation: name for name, operation in ACTIVATIONS.items()}


class Target(NamedTuple):
    values: Array  # 0 where any value will do
    wanted: Mask | None = None  # the cells that count, if not all. It may be broadcast along rows

    @classmethod
    def of(cls, expected: Array) -> Self:
        """NaN accepts any value."""
        blank = np.isnan(expected)
        return cls(np.where(blank, 0, expected), ~blank) if blank.any() else cls(expected)

    @property
    def cells(self) -> int:
        if self.wanted is None:
            return self.values.size
        return int(np.count_nonzero(self.wanted)) * (self.values.size // self.wanted.size)

    @property
    def rows(self) -> int:
        if self.wanted is None:
            return int(self.values.size // self.values.shape[-1])
        return int(np.count_nonzero(self.wanted.any(axis=-1)))

    def masked(self, values: Array) -> Array:
        return values if self.wanted is None else np.where(self.wanted, values, 0)


class Miss(NamedTuple):
    """A loss before it is averaged."""

    total: float
    terms: int
    slope: Array  # of the total


def squared_error(result: Array, target: Target) -> Miss:
    errors = target.masked(result - target.values)
    return Miss(float(np.vdot(errors, errors)), target.cells, 2 * errors)


# Both cross-entropies work from the sums before the activation, and give the slope there. A probability
# may have rounded to 0 or 1, which would make the loss infinite and the gradient 0.


def sigmoid_cross_entropy(sums: Array, result: Array, target: Target) -> Miss:
    each = target.masked(np.logaddexp(0, sums) - target.values * sums)
    return Miss(float(each.sum()), target.cells, target.masked(result - target.values))


def softmax_cross_entropy(sums: Array, result: Array, target: Target) -> Miss:
    places = np.nonzero(target.values)
    logs = np.log(result[places])
    if logs.min(initial=0) < np.log(np.finfo(result.dtype).tiny):
        logs = (sums - np.logaddexp.reduce(sums, axis=-1, keepdims=True))[places]
    shares = target.values @ np.ones((result.shape[-1], 1), result.dtype)
    return Miss(-float(target.values[places] @ logs), target.rows, result * shares - target.values)


def activation_of(step: Step) -> str:
    """The name of the activation that a step applies, or nothing."""
    return _ACTIVATION_NAMES.get(step.operation, "")


def gives_probabilities(step: Step) -> bool:
    return activation_of(step) in ("sigmoid", "softmax")


def verdicts(step: Step, result: Array, target: Target) -> tuple[Mask, Mask] | None:
    """Which rows count, and which of those name the right class. None unless the step gives probabilities."""
    if not gives_probabilities(step):
        return None
    if activation_of(step) == "softmax":
        right = result.argmax(axis=-1) == target.values.argmax(axis=-1)
    else:
        right = ((target.masked(result) > 0.5) == (target.values > 0.5)).all(axis=-1)
    counted = np.ones_like(right) if target.wanted is None else target.wanted.any(axis=-1)
    return np.asarray(counted), right & counted


def target_shapes(document: Document) -> dict[str, tuple[int, ...]]:
    steps = {name: document.graph.named.get(name) for name in ("output", "weights")}
    return {f"expected_{name}": step.shape if step else () for name, step in steps.items()}


def has_target(document: Document) -> bool:
    return document.expected_output is not None or document.expected_weights is not None


def without_target(document: Document) -> Document:
    return document.replace(expected_output=None, expected_weights=None)


def impossibility(document: Document) -> str:
    """Why no inputs at all could give the expected weights, or nothing if some might."""
    if document.expected_weights is None or document.has_layers:
        return ""
    tolerance = 10.0**-document.decimals
    allowed = document.allowed
    if allowed is None:
        allowed = np.ones((document.num_queries, document.num_keys), dtype=bool)
    for head, expected in enumerate(document.expected_weights):
        least = np.fmax(expected - tolerance, 0)
        most = np.fmin(expected + tolerance, allowed)
        for wrong, reason in (
            (((least > 0) & ~allowed).any(axis=1), "gives weight to a key that is masked"),
            ((least > most).any(axis=1), "holds a weight outside 0 to 1"),
            ((least.sum(axis=1) > 1) | (most.sum(axis=1) < allowed.any(axis=1)), "cannot sum to 1"),
        ):
            if wrong.any():
                return f"In head {head}, the target for “{document.query_labels[wrong.argmax()]}” {reason}."
    return ""
