"""What a set of heatmaps shows, apart from where and how large."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mha_gui.basics.arrays import Array, Mask, difference
from mha_gui.basics.progress import Progress, unwatched
from mha_gui.document.trace import HEAD_MAPS, Trace
from mha_gui.ui.heatmaps.pooling import pooled
from mha_gui.ui.heatmaps.scales import ColourScale, round_top
from mha_gui.ui.widgets.theme import BLOCKED

_CAPTIONS = {
    "raw_scores": "Q · K",
    "scores": "score",
    "weights": "weight",
    "contribution": "contribution",
    "mean_weights": "weight",
    "entropy": "bits: sharp to diffuse",
}
PICTURED_STEPS = tuple(_CAPTIONS)
OVERVIEW_CELLS = 2**22


class Spot(NamedTuple):
    panel: int
    row: int
    column: int


@dataclass(frozen=True, eq=False)
class Panel:
    title: str
    values: Array
    head: int | None = None  # whose accent the title takes
    is_off: bool = False
    overview: Array | None = None  # `values` already shrunk, if they are far more than any screen shows


@dataclass(frozen=True, eq=False)
class Picture:
    """Panels of one shape, on one scale."""

    panels: tuple[Panel, ...]
    row_labels: tuple[str, ...]
    column_labels: tuple[str, ...]
    scale: ColourScale
    caption: str = "weight"  # of the colour bar
    allowed: Mask | None = None  # cells outside it are hatched
    row_title: str = "query"
    column_title: str = "key"

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.panels), len(self.row_labels), len(self.column_labels)

    @cached_property
    def frame(self) -> object:
        """Equal for two pictures that differ only inside their cells."""
        titles = [(panel.title, panel.head, panel.is_off) for panel in self.panels]
        return titles, self.row_labels, self.column_labels, self.scale, self.caption, self.column_title

    def row_shades(self, row: int, values: Array) -> NDArray[np.uint8]:
        """Values that stand for one row, as indices into the ramp."""
        shades = self.scale.shades(values)
        if self.allowed is not None:
            shades[~self.allowed[row]] = BLOCKED
        return shades


def picture_of(
    trace: Trace,
    step: str = "weights",
    heads: Sequence[int] | None = None,
    weight_scale: str = "fixed",
    baseline: Trace | None = None,
    progress: Progress = unwatched,
) -> Picture:
    """One of `PICTURED_STEPS`. `weight_scale` is fixed, log or fitted."""
    document = trace.document
    heads = range(document.num_heads) if heads is None else heads
    signed = baseline is not None or step in ("raw_scores", "scores")
    panels: list[Panel] = []
    for head in heads if step in HEAD_MAPS else [None]:
        progress(len(panels) / len(heads), "Drawing")
        panel = _panel(trace, step, head)
        if baseline is not None:
            panel = replace(panel, values=difference(panel.values, _panel(baseline, step, head).values))
        if panel.values.size * len(heads) > OVERVIEW_CELLS and head is not None:
            side = math.isqrt(OVERVIEW_CELLS // len(heads))
            panel = replace(panel, overview=pooled(panel.values, side, side, signed=signed))
        panels.append(panel)
    if signed:
        scale = ColourScale("diverging", _fitted_top(panels))
    elif step == "entropy":
        scale = ColourScale(top=max(1.0, math.log2(document.num_keys)))
    elif step == "contribution" or weight_scale == "fitted":
        scale = ColourScale(top=_fitted_top(panels))
    else:
        scale = ColourScale("log" if weight_scale == "log" else "linear")
    caption = _CAPTIONS[step] if baseline is None else "change"
    queries = _numbered(document.tokens) or document.query_labels
    keys = (
        _numbered(document.tokens if document.context is None else document.context_tokens)
        or document.key_labels
    )
    picture = Picture(tuple(panels), queries, keys, scale, caption)
    if step == "entropy":
        labels = tuple(map(str, range(document.num_heads)))
        return replace(
            picture, row_labels=("mean", *picture.row_labels), column_labels=labels, column_title="head"
        )
    allowed = None if step == "raw_scores" else document.allowed
    if (
        allowed is not None and baseline is not None and step != "scores"
    ):  # a newly blocked weight has dropped
        allowed = None if baseline.document.allowed is None else allowed | baseline.document.allowed
    return replace(picture, allowed=allowed)


def _numbered(tokens: tuple[str, ...] | None) -> tuple[str, ...]:
    """A long text has only some tokens labelled, so those say where they are."""
    return tuple(f"{i} {token}" for i, token in enumerate(tokens)) if tokens and len(tokens) > 64 else ()


def _panel(trace: Trace, step: str, head: int | None) -> Panel:
    document = trace.document
    if head is None:
        if step == "entropy":
            return Panel("entropy", np.vstack([trace.mean_entropy, trace.entropy.T]))
        return Panel("mean over heads", trace.mean_weights)
    is_off = head in document.disabled_heads
    notes = [f"KV group {trace.kv_of_head[head]}"] if document.kv_heads < document.num_heads else []
    names = [f"head {head}"] if document.num_heads > 1 or is_off else []
    title = " · ".join([*names, *(["off"] if is_off else []), *notes])
    return Panel(title, trace.head_map(step, head), head, is_off)


def _fitted_top(panels: Sequence[Panel]) -> float:
    shown = (panel.values if panel.overview is None else panel.overview for panel in panels)
    return round_top(max(float(np.abs(values).max(initial=0, where=np.isfinite(values))) for values in shown))
