"""Moving a document's inputs, one step at a time, until it gives its expected values."""

import math
from collections.abc import Sequence
from enum import Enum
from functools import cached_property

import numpy as np

from mha_gui.basics.arrays import Array, Mask, peak
from mha_gui.basics.errors import InputError, counted, quoted
from mha_gui.basics.progress import Progress, unwatched
from mha_gui.document.document import Document
from mha_gui.document.keys import BIASES, WEIGHTS, key_of
from mha_gui.document.trace import Trace, compute
from mha_gui.learning.agreement import agreement
from mha_gui.learning.loss import Loss, trainable
from mha_gui.learning.optimizers import METHODS, Point
from mha_gui.learning.painting import impossibility

MAX_STEPS = 20_000
_LARGEST_VALUE = 1e20
_DIVERGED_GROWTH = 1e4


class Outcome(Enum):
    REACHED = "reached"
    DIVERGED = "diverged"
    STUCK = "stuck"


def parameters(document: Document) -> tuple[str, ...]:
    """What is trained unless the user chooses: the layer, not its tokens."""
    return tuple(name for name in trainable(document) if key_of(document.inputs[name].key).learned)


class Training:
    """One run. Call `step` until `outcome` is set; `message` says what last happened.

    With a `rate` it is the textbook method, free to diverge. Without, it finds its own step lengths, and
    starts afresh when it is stuck.
    """

    def __init__(
        self,
        document: Document,
        trained: Sequence[str] | None = None,
        method: str = "lbfgs",
        rate: float | None = None,
        progress: Progress = unwatched,
    ) -> None:
        self._document, self._method, self._progress = document, METHODS[method], progress
        self._names = _checked_names(document, trained)
        if rate is not None and not 0 < rate < math.inf:
            raise InputError(f"The learning rate is {rate:g}; it should be a positive number.")
        self._rate, self._automatic = rate, rate is None
        self._begin_descent()
        self._loss = Loss(document)
        if not self._loss.cells:
            raise InputError("There is no target: the document has no expected_output or expected_weights.")
        start = self._evaluate(self._flat([getattr(document, name) for name in self._names]), document)
        if start is None:
            raise InputError(f"The values are too large to train. Keep them under {_LARGEST_VALUE:g}.")
        self._random = np.random.default_rng(0)
        self._fresh_starts_left = 20 if start.values.size < 10_000 else 2  # local minima plague small layers
        self._best = self._point = start
        self.losses = [start.loss]
        self.outcome: Outcome | None = None
        self.message = ""
        if self._is_met():
            self._end(Outcome.REACHED, "The target is already met: there is nothing to train.")

    @property
    def trace(self) -> Trace:
        return self._point.trace

    @property
    def best(self) -> Trace:
        """The step that met the target, or else the one with the lowest loss."""
        return self.trace if self.outcome is Outcome.REACHED else self._best.trace

    @property
    def steps(self) -> int:
        return len(self.losses) - 1

    def step(self, progress: Progress = unwatched) -> None:
        self._progress = progress
        with np.errstate(all="ignore"):
            if self._has_stalled():
                self._get_unstuck()
            elif after := self._optimizer.step(self._point, self._evaluate):
                self._move_to(after)
            elif self._automatic:
                self._get_unstuck()
            else:
                self._end_diverged(f"the next step would take the values past {_LARGEST_VALUE:g}")

    def _begin_descent(self) -> None:
        self._optimizer = self._method.start(self._rate)
        self._lowest: list[float] = []  # the lowest loss so far, at each step of this descent

    def _move_to(self, point: Point) -> None:
        self._point = point
        self._best = min(self._best, point, key=lambda each: each.loss)
        self.losses.append(point.loss)
        self._lowest.append(min([point.loss, *self._lowest[-1:]]))
        if self._is_met():
            self._end(Outcome.REACHED, f"Reached the target in {counted(self.steps, 'step')}.")
        elif not self._automatic and point.loss > _DIVERGED_GROWTH * max(self.losses[0], 1):
            self._end_risen()

    def _is_met(self) -> bool:
        found = agreement(self.trace)
        return found is not None and found.met

    def _has_stalled(self) -> bool:
        patience, fall = (300 if self._point is self._best else 100, 0.03) if self._automatic else (500, 1e-4)
        lowest = self._lowest
        slow = len(lowest) > patience and lowest[-1] > lowest[-patience] * (1 - fall)
        return slow or not self._point.gradient.any()

    def _get_unstuck(self) -> None:
        """Zeros that multiply each other hold each other still, and a descent can end in a local minimum."""
        point = self._point
        if not self._automatic and point.loss > self.losses[0]:
            return self._end_risen()
        if reason := impossibility(self._document):
            return self._end_stuck(reason)
        if not self._influential.any():
            return self._end_stuck(f"The target does not depend on {', '.join(self._names)}.")
        if (held := self._influential & (point.values == 0) & (point.gradient == 0)).any():
            values = np.where(held, 0.3 * self._random_values(), point.values)
            self.message = "Zeros gave no gradient, so they were given small random values."
        elif self._automatic and self._fresh_starts_left:
            self._fresh_starts_left -= 1
            values = np.where(self._influential, self._random_values(), point.values)
            self.message = "The loss stopped falling, so training began again from random values."
        elif self._automatic:
            return self._end_stuck(
                "The target seems out of reach. Let more matrices change, or widen the heads."
            )
        else:
            return self._end_stuck("Try another learning rate, or leave it automatic.")
        self._begin_descent()
        return self._move_to(self._evaluate(values) or point)

    def _end(self, outcome: Outcome, message: str) -> None:
        self.outcome, self.message = outcome, message

    def _end_risen(self) -> None:
        self._end_diverged(f"the loss rose from {self.losses[0]:.3g} to {self.losses[-1]:.3g}")

    def _end_diverged(self, symptom: str) -> None:
        self._end(Outcome.DIVERGED, f"Diverged: {symptom}. The learning rate, {self._rate:g}, is too large.")

    def _end_stuck(self, advice: str) -> None:
        if self._point is not self._best:
            self._move_to(self._best)
        self._end(Outcome.STUCK, f"Not reached: the loss stays at {self._best.loss:.3g}. {advice}")

    @cached_property
    def _influential(self) -> Mask:
        """The cells that the loss depends on at all. Random values go nowhere else."""
        probe = self._evaluate(self._random_values()) or self._point
        return np.asarray((probe.gradient != 0) | (self._point.gradient != 0))

    def _random_values(self) -> Array:
        """Sized so that Q, K and V start near 1, where the softmax is not saturated."""
        document, parts = self._document, []
        for name in self._names:
            values = getattr(document, name)
            spread = 0.1 if name in BIASES else 1.0
            if name in WEIGHTS:
                source = "x" if name == "w_q" or document.context is None else "context"
                size = 1 if name == "w_o" or source in self._names else document.peaks[source] / 2
                spread /= math.sqrt(len(values)) * (size or 1)
            parts.append(self._random.normal(0, spread, values.shape))
        return self._flat(parts)

    def _evaluate(self, values: Array, document: Document | None = None) -> Point | None:
        if not peak(values) <= _LARGEST_VALUE:
            return None
        trace = compute(document or self._with_values(values), progress=self._progress)
        if not (loss := self._loss.value(trace)) < 1e200:
            return None
        gradients = self._loss.gradients(trace, self._names, self._progress)
        return Point(values, trace, loss, self._flat([gradients[name] for name in self._names]))

    def _with_values(self, values: Array) -> Document:
        changes, start = {}, 0
        for name in self._names:
            old = getattr(self._document, name)
            changes[name] = values[start : start + old.size].reshape(old.shape)
            start += old.size
        return self._document.replace(**changes)

    @staticmethod
    def _flat(arrays: Sequence[Array]) -> Array:
        return np.concatenate([array.ravel() for array in arrays])


def _checked_names(document: Document, trained: Sequence[str] | None) -> tuple[str, ...]:
    present = trainable(document)
    if trained is None:
        return parameters(document)
    if not trained:
        raise InputError("Choose at least one matrix to train.")
    for name in trained:
        if name not in present:
            raise InputError(f"Cannot train {quoted(name)}: this document has {', '.join(present)}.")
    return tuple(name for name in present if name in trained)
