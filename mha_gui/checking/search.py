"""Finding the smallest set of mistakes that gives exactly the user's numbers."""

import dataclasses
import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mha_gui.basics.progress import Progress
from mha_gui.checking.chain import Chain, held_at, sharing_projections
from mha_gui.checking.comparison import Comparison, compare
from mha_gui.checking.mistake import Mistake
from mha_gui.checking.mistakes import applicable
from mha_gui.checking.noise import noise_bounds
from mha_gui.checking.precision import MANTISSA_BITS, precision_of
from mha_gui.checking.submitted import Given, Reading
from mha_gui.document.document import Document

_MOST_EXPLANATIONS = 6
_CHANCE_OF_A_FLUKE = 0.01


class Candidate(NamedTuple):
    mistakes: tuple[Mistake, ...]
    chain: Chain


class Explanation(NamedTuple):
    mistakes: tuple[Mistake, ...]
    chain: Chain
    readings: tuple[Reading, ...]  # what each of the user's arrays turned out to be


class Search:
    def __init__(self, document: Document, given: Sequence[Given], progress: Progress) -> None:
        self.given, self.progress = given, progress
        self.arithmetic = min((each.precision.arithmetic for each in given), key=MANTISSA_BITS.__getitem__)
        self.input_decimals = _printed_input_decimals(document, given)
        narrowest = "float16" if self.arithmetic == "float16" else "float32"
        self.right = Chain(document, sharing_projections(document), narrowest)
        self.fraction = 0.0
        self.nearly: Mistake | None = None  # explains almost all of the difference, but does not fit

    def compared(self, chain: Chain) -> list[Comparison]:
        trace = chain.run(held_at(self.progress, self.fraction, "Comparing"))
        return [compare(each, trace) for each in self.given]

    def with_noise(
        self, chain: Chain, comparisons: list[Comparison], arithmetic: str = ""
    ) -> list[Comparison]:
        """The same comparisons, allowing for the rounding on the way."""
        if all(each.agrees or not each.same_shape for each in comparisons):
            return comparisons
        bounds = noise_bounds(
            chain,
            [(each.reading.read, each.ours) for each in comparisons],
            arithmetic or self.arithmetic,
            10.0**-self.input_decimals if self.input_decimals else 0.0,
            held_at(self.progress, self.fraction, "Allowing for rounding"),
        )
        return [
            dataclasses.replace(each, noise=bound) for each, bound in zip(comparisons, bounds, strict=True)
        ]

    def explanations(self, against_right: list[Comparison]) -> list[Explanation]:
        """Every smallest set of mistakes that fits, the likeliest first."""
        if not any(each.values.any() for each in self.given):
            return []  # anything can give all zeros
        mistakes = applicable(self.right.document)
        has_nan = any(np.isnan(each.values).any() for each in self.given)
        singles = {mistake: mistake.made_in([self.right]) for mistake in mistakes}
        simpler = against_right
        for count, start, end in ((1, 0.05, 0.2), (2, 0.2, 0.85)):
            candidates = [
                Candidate(made, chain)
                for made in itertools.combinations(mistakes, count)
                if any(mistake.gives_nan for mistake in made) == has_nan
                and (count == 1 or made[0].goes_with(made[1]))
                for chain in (singles[made[0]] if count == 1 else made[1].made_in(singles[made[0]]))
            ]
            distances = []
            for position, candidate in enumerate(candidates):
                self.fraction = start + (end - start) * position / len(candidates)
                distances.append(_distance(self.compared(candidate.chain)))
            if found := self._fitting(candidates, distances, simpler):
                return found
            if not has_nan and min(distances) == math.inf:
                break  # no mistake gives that shape
            if count == 1 and distances and min(distances) < _distance(simpler):
                made, chain = candidates[int(np.argmin(distances))]
                if not has_nan and min(distances) < _distance(simpler) / 100 < math.inf:
                    self.nearly = made[0] if sum(each.values.size for each in self.given) >= 8 else None
                simpler = self.compared(chain)
        return []

    def _fitting(
        self, candidates: list[Candidate], distances: list[float], simpler: list[Comparison]
    ) -> list[Explanation]:
        found: dict[tuple[Mistake, ...], Explanation] = {}
        best = min(distances, default=math.inf) + 1e-14
        # Those that fit about equally well stay in the order of the catalogue.
        for index in sorted(range(len(candidates)), key=lambda index: max(distances[index], 1.05 * best)):
            made, chain = candidates[index]
            if distances[index] >= min(3 * best, _distance(simpler)) or len(found) == _MOST_EXPLANATIONS:
                break
            if made in found:
                continue
            comparisons = self.compared(chain)
            if distances[index] < _distance(simpler) / 3:
                comparisons = self.with_noise(chain, comparisons)
            if all(each.agrees for each in comparisons):
                chance = len(candidates) * _chance(comparisons, simpler, nan_counts=len(made) == 1)
                if chance < _CHANCE_OF_A_FLUKE:
                    found[made] = Explanation(made, chain, tuple(each.reading for each in comparisons))
            elif distances[index] > 1.05 * best:
                break
        return list(found.values())


def _distance(comparisons: list[Comparison]) -> float:
    return sum(each.distance for each in comparisons)


def _chance(fit: list[Comparison], simpler: list[Comparison], *, nan_counts: bool) -> float:
    """That an unrelated error, as large as the simpler explanation leaves, would land as near.

    It keeps a few coarse numbers, or a result that is all NaN, from being taken as proof.
    """
    chance = 1.0
    for fitted, other in zip(fit, simpler, strict=True):
        if other.same_shape:
            gaps = other.gaps.ravel()
            if nan_counts and np.isinf(gaps).any():
                return 0.0
        else:
            gaps = np.abs(fitted.theirs).ravel()
        tolerance = fitted.tolerance.ravel()
        telling = np.flatnonzero(np.isfinite(gaps) & (gaps > tolerance))[:10_000]
        last_digit = fitted.given.precision.unit(np.abs(fitted.theirs.ravel()[telling]))
        nearness = np.minimum(tolerance[telling], last_digit + 2 * fitted.gaps.max())
        chance *= float(np.unique((nearness / gaps[telling]).round(9)).prod())  # repeats count once
    return chance


def _printed_input_decimals(document: Document, given: Sequence[Given]) -> int:
    """If inputs and result look pasted from one printout, the user's code had more digits than we do."""
    decimals = given[-1].precision.decimals
    if decimals is None or not 4 <= decimals <= 6:
        return 0
    inputs = (document.x, document.w_q, document.w_k, document.w_v)
    printed = all(precision_of(matrix[:32, :32], "0.0").decimals == decimals for matrix in inputs)
    return decimals if printed else 0
