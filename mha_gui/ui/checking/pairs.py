"""The user's values and ours, made ready to draw side by side."""

from dataclasses import dataclass, replace

import numpy as np

from mha_gui.basics.arrays import Array, Mask, peak
from mha_gui.checking.comparing.comparison import Comparison
from mha_gui.checking.comparing.precision import finite_or_zero
from mha_gui.checking.diagnosis import STEP_TITLES, Diagnosis
from mha_gui.document.document import Document
from mha_gui.ui.drawing.scales import ColourScale, round_top
from mha_gui.ui.heatmaps.picture import Panel, Picture

_MOST_WEIGHTS_NOT_GIVEN = 2**23  # a picture that nobody asked for is not worth gigabytes
_RECOVERED = {"weights": "the weights that it must have had", "mask": "the mask that it must have had"}
_VISIBLE_CHANGE = 1e-4  # in a weight that was not given, and so has no precision of its own


@dataclass(frozen=True, eq=False)
class Pair:
    """The arrays have a head axis, which is 1 long for a step that has none."""

    title: str
    step: str
    document: Document
    theirs: Array
    ours: Array
    differing: Mask
    scale: ColourScale
    worst_head: int

    def pictures(self, head: int) -> tuple[Picture, Picture]:
        """Yours beside ours, and the difference, which is 0 wherever the two count as equal."""
        document, theirs, ours = self.document, self.theirs[head], self.ours[head]
        is_map = self.step.endswith(("scores", "weights", "mask"))
        accent = head if len(self.ours) > 1 else None
        both = Picture(
            (Panel("yours", theirs, accent), Panel("ours", ours, accent)),
            document.key_labels if self.step[0] in "kv" else document.query_labels,
            document.key_labels if is_map else tuple(map(str, range(ours.shape[-1]))),
            self.scale,
            caption="",
            row_title="query" if is_map else "token",
            column_title="key" if is_map else "column",
        )
        with np.errstate(all="ignore"):
            gaps = np.where(self.differing[head], theirs - ours, 0.0)
        top = round_top(peak(finite_or_zero(gaps)))
        difference = Panel("yours − ours", gaps, accent)
        return both, replace(both, panels=(difference,), scale=ColourScale("diverging", top))


def pairs_of(diagnosis: Diagnosis) -> list[Pair]:
    """A recovered mask says most, and so comes first; otherwise the first step that differs does."""
    document, first = diagnosis.document, diagnosis.first_difference or diagnosis.comparisons[-1]
    comparisons = sorted(diagnosis.comparisons, key=lambda each: each is not first)
    pairs = [_given(each, document) for each in comparisons if each.same_shape]
    steps = {pair.step for pair in pairs}
    for each in diagnosis.inferred:
        if each.step in _RECOVERED.keys() - steps and each.differing.any():
            pair = _pair(_RECOVERED[each.step], each.step, document, each.theirs, each.ours, each.differing)
            pairs.insert(0 if each.step == "mask" else len(pairs), pair)
    is_small = document.num_heads * document.num_queries * document.num_keys <= _MOST_WEIGHTS_NOT_GIVEN
    if diagnosis.fits and is_small and "weights" not in steps and diagnosis.right.computes("weights"):
        theirs, ours = (attempt.value("weights") for attempt in (diagnosis.fits[0].attempt, diagnosis.right))
        if theirs.shape[1:] == ours.shape[1:]:
            theirs = np.broadcast_to(theirs, ours.shape)
            if (differing := ~(np.abs(theirs - ours) <= _VISIBLE_CHANGE)).any():
                pairs.append(
                    _pair("the weights that this gives", "weights", document, theirs, ours, differing)
                )
    return pairs


def _given(comparison: Comparison, document: Document) -> Pair:
    step = comparison.step
    return _pair(STEP_TITLES[step], step, document, comparison.theirs, comparison.ours, comparison.differing)


def _pair(title: str, step: str, document: Document, theirs: Array, ours: Array, differing: Mask) -> Pair:
    shape = (-1, *ours.shape[-2:])
    top = max(float(np.abs(each).max(initial=0, where=np.isfinite(each))) for each in (theirs, ours))
    as_weights = step.endswith(("weights", "mask")) and top < 1.01 and not (theirs < -0.02).any()
    scale = ColourScale() if as_weights else ColourScale("diverging", round_top(top))
    differing = differing.reshape(shape)
    worst = int(differing.sum(axis=(1, 2)).argmax())
    return Pair(title, step, document, theirs.reshape(shape), ours.reshape(shape), differing, scale, worst)
