"""Moving a document's inputs downhill, one step at a time."""

import math
from collections.abc import Iterator, Sequence
from enum import Enum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mha_gui.basics.arrays import Array, Mask, peak
from mha_gui.basics.errors import InputError, counted
from mha_gui.basics.progress import Progress, unwatched
from mha_gui.document.document import Document
from mha_gui.document.keys import WEIGHTS
from mha_gui.learning.examples import Numbers
from mha_gui.learning.fitting.objective import Objective, Score
from mha_gui.learning.fitting.optimizers import METHODS, Point
from mha_gui.learning.fitting.settings import Settings
from mha_gui.learning.fitting.start import checked_names, draws, fresh_values
from mha_gui.learning.targets import impossibility

MAX_STEPS = 20_000
_LARGEST_VALUE = 1e20
_DIVERGED_GROWTH = 1e4
_MINIBATCH_RATES = {"gd": 0.1, "adam": 0.01}  # a batch's loss is too noisy to find a rate by
_SAMPLE_WORK, _SMALLEST_SAMPLE = 10**7, 32  # multiply-adds, and examples


class Outcome(Enum):
    REACHED = "reached"  # it meets the target, or has taken all its steps on examples
    DIVERGED = "diverged"
    STUCK = "stuck"


class Measurement(NamedTuple):
    step: int
    studied: Score
    held_out: Score | None

    def __str__(self) -> str:
        text = _score_text(self.studied)
        return f"{text}; held out, {_score_text(self.held_out)}" if self.held_out else text


def _score_text(score: Score) -> str:
    loss = f"loss {score.loss:.4f}" if 1e-4 <= score.loss < 1000 else f"loss {score.loss:z.3g}"
    return f"{loss}, {score.right:,} of {score.rows:,} right ({score.accuracy:.2%})" if score.rows else loss


class Training:
    """One run. Call `step` until `outcome` is set; `message` says what last happened.

    With `steps` among the settings, it takes just that many. Otherwise it stops at the target or after
    `most_steps` and, without a learning rate, finds its own step lengths and starts afresh when it is stuck.
    """

    def __init__(
        self,
        document: Document,
        trained: Sequence[str] | None = None,
        settings: Settings | None = None,
        progress: Progress = unwatched,
        most_steps: int = MAX_STEPS,
    ) -> None:
        self._document, self._most_steps = document, most_steps
        self.settings = settings = settings or Settings.of(document)
        self._objective = Objective(document, checked_names(document, trained), settings.loss)
        self._objective.progress = progress
        self._studied, self._held_out, _, self._random = draws(document, settings)
        if not len(self._studied) and (settings.batch or settings.held_out):
            raise InputError("batch and held_out are for a document with examples or sequences.", "training")
        self._batches = _endless_batches(self._studied, settings.batch, self._random)
        self._rate = settings.learning_rate
        if settings.batch and settings.optimizer == "lbfgs":
            raise InputError(
                "L-BFGS learns from all examples at once. For batches, choose another optimizer."
            )
        if settings.batch:
            self._rate = self._rate or _MINIBATCH_RATES[settings.optimizer]
        self._begin_descent()
        with np.errstate(all="ignore"):
            start = self._evaluate(self._objective.start)
        if start is None:
            raise InputError(
                impossibility(document)
                or f"The values are too large to train. Keep them under {_LARGEST_VALUE:g}."
            )
        self._fresh_starts_left = 20 if start.values.size < 10_000 else 2  # local minima plague small layers
        self._best = self._point = start
        self.losses = [start.loss]  # of each step's batch
        self.outcome: Outcome | None = None
        self.message = ""
        if start.is_met and not settings.steps:
            self._end(Outcome.REACHED, "The target is already met: there is nothing to train.")

    @property
    def steps(self) -> int:
        return len(self.losses) - 1

    def current(self, document: Document | None = None) -> Document:
        """The trained inputs as they stand, in the run's document or in one that shows another example."""
        return self._objective.laid_over(document or self._document, self._point.values)

    def best(self) -> Document:
        """Where the run ended if it went as planned, or else its step with the lowest loss."""
        is_planned = self.outcome is Outcome.REACHED or self.steps == self.settings.steps
        return self._objective.laid_over(self._document, (self._point if is_planned else self._best).values)

    def measure(self, *, quickly: bool = False) -> Measurement:
        """`quickly` judges costly examples by a sample, which is always the same one."""
        objective, values, most = self._objective, self._point.values, None
        if objective.examples is None and objective.document.expected_output is None:
            return Measurement(self.steps, Score(self._point.loss), None)
        if quickly and objective.examples:
            most = max(_SMALLEST_SAMPLE, _SAMPLE_WORK // objective.examples.multiply_adds)
        held_out = objective.score(values, self._held_out[:most]) if len(self._held_out) else None
        return Measurement(self.steps, objective.score(values, self._studied[:most]), held_out)

    def step(self, progress: Progress = unwatched) -> None:
        self._objective.progress = progress
        with np.errstate(all="ignore"):
            if not self.settings.steps and self._has_stalled():
                self._get_unstuck()
            elif after := self._optimizer.step(self._point, self._evaluate):
                self._move_to(after)
            elif self._rate:
                self._end_diverged(f"the next step would take the values past {_LARGEST_VALUE:g}")
            elif self.settings.steps:
                self._finish()
            else:
                self._get_unstuck()

    def _evaluate(self, values: Array) -> Point | None:
        if not peak(values) <= _LARGEST_VALUE:
            return None
        # The choice of a batch disturbs its gradient far more than float32 does.
        point = self._objective.point(values, next(self._batches), roughly=bool(self.settings.batch))
        return point if point.loss < 1e200 and math.isfinite(point.gradient.sum()) else None

    def _begin_descent(self) -> None:
        self._optimizer = METHODS[self.settings.optimizer](self._rate)
        self._lowest: list[float] = []  # the lowest loss so far, at each step of this descent

    def _move_to(self, point: Point) -> None:
        self._point = point
        self._best = point if point.loss < self._best.loss else self._best
        self.losses.append(point.loss)
        self._lowest.append(min([point.loss, *self._lowest[-1:]]))
        if point.is_met and not self.settings.steps:
            self._end(Outcome.REACHED, f"Reached the target in {counted(self.steps, 'step')}.")
        elif self._rate and point.loss > _DIVERGED_GROWTH * max(self.losses[0], 1):
            self._end_risen()
        elif self.steps == self.settings.steps:
            self._finish()
        elif self.steps == self._most_steps and not self.settings.steps:
            self._end(Outcome.STUCK, f"Not reached in {counted(self.steps, 'step')}: {self.measure()}.")

    def _finish(self) -> None:
        found = self.measure()
        is_met = self._point.is_met or self._objective.examples is not None
        words = [f"After {counted(self.steps, 'step')}: {found}.", "" if is_met else "The target is not met."]
        words.append(_comparison(found, self.settings))
        self._end(Outcome.REACHED if is_met else Outcome.STUCK, " ".join(filter(None, words)))

    def _has_stalled(self) -> bool:
        patience, fall = (500, 1e-4) if self._rate else (300 if self._point is self._best else 100, 0.03)
        lowest = self._lowest
        slow = len(lowest) > patience and lowest[-1] > lowest[-patience] * (1 - fall)
        return slow or not self._point.gradient.any()

    def _get_unstuck(self) -> None:
        """Zeros that multiply each other hold each other still, and a descent can end in a local minimum."""
        point, document = self._point, self._document
        if self._rate and point.loss > self.losses[0]:
            return self._end_risen()
        if reason := impossibility(document):
            return self._end_stuck(reason)
        if not self._influential.any():
            if any(layer.type == "dense" and layer.activation == "step" for layer in document.parts.values()):
                return self._end_stuck("A step has no slope to follow. Choose sigmoid in its place.")
            return self._end_stuck(f"The target does not depend on {', '.join(self._objective.names)}.")
        if (held := self._influential & (point.values == 0) & (point.gradient == 0)).any():
            values = np.where(held, 0.3 * self._random_values(), point.values)
            self.message = "Zeros gave no gradient, so they were given small random values."
        elif self._rate:
            return self._end_stuck("Try another learning rate, or leave it automatic.")
        elif self._fresh_starts_left:
            self._fresh_starts_left -= 1
            values = np.where(self._influential, self._random_values(), point.values)
            self.message = "The loss stopped falling, so training began again from random values."
        else:
            wider = "add neurons" if document.has_layers else "widen the heads"
            return self._end_stuck(f"The target seems out of reach. Let more matrices change, or {wider}.")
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
        self._end(Outcome.STUCK, f"Not reached: the loss stays at {self._best.loss:.4g}. {advice}")

    @cached_property
    def _influential(self) -> Mask:
        """The cells that the loss depends on at all. Random values go nowhere else."""
        probe = self._evaluate(self._random_values()) or self._point
        return np.asarray((probe.gradient != 0) | (self._point.gradient != 0))

    def _random_values(self) -> Array:
        """Sized so that Q, K and V start near 1, where the softmax is not saturated."""
        document, names, arrays = self._document, self._objective.names, {}
        for name in names:
            step = document.inputs[name]
            if name in WEIGHTS:
                source = "x" if name == "w_q" or document.context is None else "context"
                size = 1 if name == "w_o" or source in names else document.peaks.get(source, 0) / 2
                arrays[name] = self._random.normal(0, step.shape[0] ** -0.5 / (size or 1), step.shape)
            else:
                noise = self._random.normal(0, 0.1, step.shape) if len(step.shape) == 1 else 0
                arrays[name] = fresh_values(document, step, self._random) + noise
        return self._objective.flat(arrays)


def _endless_batches(studied: Numbers, size: int | None, random: np.random.Generator) -> Iterator[Numbers]:
    while True:
        order = random.permutation(studied) if size else studied
        yield from np.split(order, range(size, len(order), size)) if size else [order]


def _comparison(found: Measurement, settings: Settings) -> str:
    """With the documented figures, if there are any."""
    figures, matches = [], True
    if (loss := settings.expected_loss) is not None:
        figures.append(f"loss {loss:.4f}")
        matches &= abs(found.studied.loss - loss) <= 5e-5
    if (accuracy := settings.expected_accuracy) is not None:
        figures.append(f"accuracy {accuracy:.2%}")
        matches &= ((found.held_out or found.studied).accuracy or 0) >= accuracy - 5e-5
    if not figures:
        return ""
    if matches:
        return "It matches the documented result."
    return f"The documented run ends at {', '.join(figures)}."
