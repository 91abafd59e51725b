"""The user's values and ours, made ready to draw side by side."""

from dataclasses import dataclass

import numpy as np

from mha_gui.basics.arrays import Array, Mask
from mha_gui.basics.progress import Progress
from mha_gui.checking.comparison import Comparison
from mha_gui.checking.diagnosis import STEP_TITLES, Diagnosis
from mha_gui.document.document import Document
from mha_gui.document.trace import compute
from mha_gui.ui.heatmaps.canvas import Outline
from mha_gui.ui.heatmaps.picture import Panel, Picture
from mha_gui.ui.heatmaps.pooling import pooled
from mha_gui.ui.heatmaps.scales import ColourScale, round_top

_MOST_MARKS_A_SIDE = 48
_MOST_WEIGHTS_NOT_GIVEN = 2**23  # a picture that nobody asked for is not worth gigabytes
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

    def picture(self, head: int) -> Picture:
        document = self.document
        by_key = self.step in ("k", "k_rotated", "v")
        is_map = self.step.endswith(("scores", "weights"))
        accent = head if len(self.ours) > 1 else None
        return Picture(
            (Panel("yours", self.theirs[head], accent), Panel("ours", self.ours[head], accent)),
            document.key_labels if by_key else document.query_labels,
            document.key_labels if is_map else tuple(map(str, range(self.ours.shape[-1]))),
            self.scale,
            caption="",
            row_title="query" if is_map else "token",
            column_title="key" if is_map else "column",
        )

    def outlines(self, head: int) -> list[Outline]:
        """Rectangles around their differing cells, or around blocks of them where the cells are many."""
        rows, columns = self.differing.shape[1:]
        marked = pooled(self.differing[head], _MOST_MARKS_A_SIDE, _MOST_MARKS_A_SIDE)
        down, across = marked.shape
        outlines = []
        tops = [0, *(np.flatnonzero((marked[1:] != marked[:-1]).any(axis=1)) + 1).tolist()]
        for top, bottom in zip(tops, [*tops[1:], down], strict=True):
            band = range(top * rows // down, bottom * rows // down)
            edges = np.flatnonzero(np.diff(marked[top], prepend=False, append=False)) * columns // across
            outlines += [Outline(0, band, range(*run)) for run in edges.reshape(-1, 2).tolist()]
        return outlines


def pairs_of(diagnosis: Diagnosis, progress: Progress) -> list[Pair]:
    """The first step that differs comes first."""
    document, first = diagnosis.document, diagnosis.first_difference or diagnosis.comparisons[-1]
    comparisons = sorted(diagnosis.comparisons, key=lambda each: each is not first)
    pairs = [_given(each, document) for each in comparisons if each.same_shape]
    is_small = document.num_heads * document.num_queries * document.num_keys <= _MOST_WEIGHTS_NOT_GIVEN
    if diagnosis.explained_by and is_small and all(pair.step != "weights" for pair in pairs):
        ours = np.array(compute(document, progress=progress).head_weights)
        theirs = np.broadcast_to(diagnosis.explained_by.run(progress).weights, ours.shape)
        differing = ~(np.abs(theirs - ours) <= _VISIBLE_CHANGE)
        if differing.any():
            pairs.append(_pair("the weights that this gives", "weights", document, theirs, ours, differing))
    return pairs


def _given(comparison: Comparison, document: Document) -> Pair:
    step = comparison.step
    return _pair(STEP_TITLES[step], step, document, comparison.theirs, comparison.ours, comparison.differing)


def _pair(title: str, step: str, document: Document, theirs: Array, ours: Array, differing: Mask) -> Pair:
    shape = (-1, *ours.shape[-2:])
    top = max(float(np.abs(each).max(initial=0, where=np.isfinite(each))) for each in (theirs, ours))
    as_weights = step.endswith("weights") and top < 1.01 and not (theirs < 0).any()
    scale = ColourScale() if as_weights else ColourScale("diverging", round_top(top))
    differing = differing.reshape(shape)
    worst = int(differing.sum(axis=(1, 2)).argmax())
    return Pair(title, step, document, theirs.reshape(shape), ours.reshape(shape), differing, scale, worst)
