"""One of the user's arrays against one run of the chain."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mha_gui.basics.arrays import Array, Mask
from mha_gui.checking.submitted import Given, Reading
from mha_gui.document.trace import Trace


@dataclass(frozen=True, eq=False)
class Comparison:
    """If their shapes agree, `theirs` is laid out like `ours`."""

    given: Given
    reading: Reading
    theirs: Array
    ours: Array
    noise: Array | float = 0.0

    @property
    def step(self) -> str:
        return self.reading.step

    @property
    def same_shape(self) -> bool:
        return self.theirs.shape == self.ours.shape

    @cached_property
    def gaps(self) -> Array:
        """0 where both are NaN or both are blocked, and infinite where only one is."""
        with np.errstate(all="ignore"):
            gaps: Array = np.abs(self.theirs - self.ours)
            if not np.isfinite(gaps.sum()):
                gaps[np.isnan(gaps)] = np.inf
                gaps[(self.theirs == self.ours) | (np.isnan(self.theirs) & np.isnan(self.ours))] = 0
        return gaps

    @cached_property
    def distance(self) -> float:
        """The mean gap, as a share of their largest value."""
        if not self.same_shape:
            return np.inf
        return float(np.minimum(self.gaps / self.given.size, 1e3).sum()) / self.ours.size

    @cached_property
    def tolerance(self) -> Array:
        return self.given.slack.reshape(self.ours.shape) + self.noise

    @cached_property
    def differing(self) -> Mask:
        return self.gaps > self.tolerance

    @property
    def agrees(self) -> bool:
        return self.same_shape and not self.differing.any()

    @property
    def worst(self) -> tuple[int, ...]:
        """The differing cell with the largest gap."""
        index = np.unravel_index(np.where(self.differing, self.gaps, -1).argmax(), self.ours.shape)
        return tuple(map(int, index))


def compare_as(given: Given, reading: Reading, trace: Trace) -> Comparison:
    ours = reading.read(trace)
    return Comparison(given, reading, given.shaped_like(ours), ours)


def compare(given: Given, trace: Trace) -> Comparison:
    """By the reading that comes nearest. If no shape agrees, by the one nearest in shape."""
    options = [compare_as(given, reading, trace) for reading in given.readings]
    shape = given.values.shape
    return min(
        options,
        key=lambda each: (
            each.distance,
            sorted(each.ours.shape) != sorted(shape),
            each.ours.ndim != len(shape),
        ),
    )
