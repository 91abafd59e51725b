"""Running mistakes against the user's arrays, and fitting a mistake's number to them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mha_gui.basics.arrays import Array, peak
from mha_gui.basics.progress import Progress
from mha_gui.checking.attempt import Attempt, Steps
from mha_gui.checking.comparing.comparison import Comparison, all_agree, compare, total_distance
from mha_gui.checking.comparing.noise import Rounding
from mha_gui.checking.comparing.precision import finite_or_zero
from mha_gui.checking.comparing.submitted import Submitted
from mha_gui.checking.mistakes import Mistake

_MOST_FITTING_STEPS = 14


class Trial(NamedTuple):
    mistakes: tuple[Mistake, ...]
    attempt: Attempt
    number: float | None  # of the one mistake that has a parameter
    distance: float
    likeness: float  # the cosine between its result and the user's
    way: int = 0  # its place among the ways of making these mistakes
    comparisons: tuple[Comparison, ...] = ()  # kept only once it is known to fit


class Bench:
    """The user's arrays, to run attempts against. `fraction` is the progress that each run reports."""

    def __init__(self, right: Attempt, given: Sequence[Submitted], progress: Progress) -> None:
        self.right, self.given, self._progress = right, given, progress
        self.fraction = 0.0
        self.rounding = Rounding(right, given, lambda: progress(self.fraction, "Allowing for rounding"))
        self.against_right = self.compared(right)

    def compared(self, attempt: Attempt) -> list[Comparison]:
        self._progress(self.fraction, "Trying known mistakes")
        steps = Steps(attempt)
        return [compare(each, steps) for each in self.given]

    def fits(self, attempt: Attempt) -> bool:
        """Whether it gives the user's numbers, and far better than right attention does."""
        comparisons = self.compared(attempt)
        is_near = total_distance(comparisons) < total_distance(self.against_right) / 3
        return is_near and all_agree(self.rounding.allowed_for(attempt, comparisons))

    def ways(self, mistakes: tuple[Mistake, ...], number: float | None = None) -> list[Attempt]:
        attempts = [self.right]
        for mistake in mistakes:
            own = number if mistake.parameter else None
            attempts = [way for attempt in attempts for way in mistake.made_in(attempt, own)]
        return attempts

    def trial(self, mistakes: tuple[Mistake, ...], attempt: Attempt, number: float | None = None) -> Trial:
        return self._measured(mistakes, attempt, number)[0]

    def trials(self, mistakes: tuple[Mistake, ...]) -> list[Trial]:
        """One for each way of making these mistakes, with the number that suits that way best."""
        parameter = next((each.parameter for each in mistakes if each.parameter), None)
        if parameter is None:
            return [
                self.trial(mistakes, each)._replace(way=way) for way, each in enumerate(self.ways(mistakes))
            ]
        best = self._best(mistakes, parameter.usual(self.right))
        if parameter.choices is None:
            return [self._refined(trial, way) for way, trial in enumerate(best)]
        nearest = min((each.distance for each in best), default=0)
        comes_near = nearest < 0.8 * total_distance(self.against_right)
        # At large sizes, only a usual tile that comes near is worth a look at all the others.
        if len(mistakes) == 1 and (comes_near or self.right.document.num_keys <= 16):
            return self._best(mistakes, [*parameter.usual(self.right), *parameter.choices(self.right)])
        return best

    def _best(self, mistakes: tuple[Mistake, ...], numbers: Sequence[float]) -> list[Trial]:
        best: dict[int, Trial] = {}
        for number in dict.fromkeys(numbers):
            for way, attempt in enumerate(self.ways(mistakes, number)):
                trial = self.trial(mistakes, attempt, number)
                if way not in best or trial.distance < best[way].distance:
                    best[way] = trial
        return list(best.values())

    def _refined(self, start: Trial, way: int) -> Trial:
        """Secant steps of least squares on the number's logarithm, then the shortest number that serves."""
        first, mistakes = start.number, start.mistakes
        if first is None or start.distance > 100:
            return start

        def at(number: float) -> tuple[Trial, Array]:
            trial, comparisons = self._measured(mistakes, self.ways(mistakes, number)[way], number)
            gaps = [(each.ours - each.theirs) / each.given.size for each in comparisons if each.same_shape]
            return trial, finite_or_zero(np.concatenate([np.zeros(0), *gaps], axis=None))

        (best, gaps), place, step = at(first), 0.0, 0.02
        for count in range(_MOST_FITTING_STEPS):
            trial, new_gaps = at(first * math.exp(place + step))
            if new_gaps.shape != gaps.shape or not (slope := (new_gaps - gaps) / step).any():
                break
            gain = 1 - (new_gaps @ new_gaps) / (gaps @ gaps)
            if gain > 0:
                best, gaps, place = trial, new_gaps, place + step
            step = float(np.clip(-(gaps @ slope) / (slope @ slope), -1, 1))
            if not abs(step) > 1e-10 or (count > 0 and abs(gain) < 0.02):
                break
        if best.distance < total_distance(self.against_right) / 3:
            for digits in range(1, 6):
                short, left = at(float(f"{best.number:.{digits}g}"))
                if short.distance <= 1.2 * best.distance + 1e-12 and peak(left) <= 1.3 * peak(gaps) + 1e-12:
                    return short
        return best

    def _measured(
        self, mistakes: tuple[Mistake, ...], attempt: Attempt, number: float | None
    ) -> tuple[Trial, list[Comparison]]:
        try:
            comparisons = self.compared(attempt)
        except ValueError:  # these mistakes make the shapes clash, so the user's code would have stopped
            return Trial(mistakes, attempt, number, math.inf, -1), []
        likeness = sum(map(_likeness, comparisons))
        return Trial(mistakes, attempt, number, total_distance(comparisons), likeness), comparisons


def _likeness(comparison: Comparison) -> float:
    if not comparison.same_shape:
        return -1
    theirs, ours = comparison.theirs.ravel(), comparison.ours.ravel()
    cosine = float(theirs @ ours / np.sqrt((theirs @ theirs) * (ours @ ours)))
    return cosine if math.isfinite(cosine) else -min(comparison.distance, 1)
