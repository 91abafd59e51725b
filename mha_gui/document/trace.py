"""A document's computed steps."""

from functools import cached_property
from pkgutil import resolve_name
from typing import Any

import numpy as np

from mha_gui.basics.arrays import Array, place
from mha_gui.basics.errors import InputError, listed, quoted
from mha_gui.basics.progress import Progress, unwatched
from mha_gui.document.document import Document
from mha_gui.document.opening import opened
from mha_gui.engine import light, reuse
from mha_gui.engine.graph import Step
from mha_gui.engine.operations import Given, Keep
from mha_gui.engine.run import Run

HEAD_MAPS = ("raw_scores", "scores", "weights", "contribution")
"""The steps of attention that have a heatmap for each head."""

_ALL = slice(None)
_QUICK_TO_CHECK = 10**7  # multiply-adds


class Trace:
    """Every step of one document, as read-only attributes. What the output does not need is made when read.

    With layers, `step` takes a path, such as "1.0.weights".
    """

    output: Array
    weights: Array

    def __init__(self, document: Document, run: Run, prefix: str = "") -> None:
        self.document, self.run = document, run
        self.prefix = prefix  # of the layer that it is narrowed to

    def __getattr__(self, name: str) -> Any:
        if "prefix" not in vars(self) or not self.has(name):
            raise AttributeError(f"This trace has no step {name}.")
        return self.step(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.document.graph.named]

    def _repr_html_(self) -> str:
        """For notebooks. It is looked up by name, since exports build on this module."""
        return str(resolve_name("mha_gui.formats.exports.notebook:framed_page")(self))

    def has(self, name: str) -> bool:
        return self.prefix + name in self.run.graph.named

    def find(self, name: str) -> Step:
        if not self.has(name):
            shown = [step.name for step in self.document.graph.steps if step.title]
            shown = shown if len(shown) <= 40 else [*shown[:20], "…", *shown[-5:]]
            raise InputError(f"This document has no {quoted(name)}. It has {listed(shown)}.")
        return self.run.graph.named[self.prefix + name]

    def step(self, name: str) -> Array:
        """A computed step or an input, by name."""
        return self.run.value(self.find(name))

    def opened(self, path: str) -> "Trace":
        """One layer's steps, under the names that they have in a plain document. Nothing is recomputed."""
        if not path:
            return self
        return Trace(opened(self.document, path, self.run.value), self.run, self.document.parts[path].prefix)

    @cached_property
    def head_weights(self) -> tuple[Array, ...]:
        """(n, m) for each head. A large one that an edit left alone is the same object as before."""
        return self.run.heads(self.find("weights"))

    @property
    def kv_of_head(self) -> Any:
        """The key-value head that each query head reads."""
        return np.arange(self.document.num_heads) // (self.document.num_heads // self.document.kv_heads)

    def head_map(self, name: str, head: int, rows: slice = _ALL) -> Array:
        """One head of a step in `HEAD_MAPS`, as (n, m) or some rows of it, without making the rest."""
        if name == "weights" and rows is _ALL:
            return self.head_weights[head]
        step = self.find(name)
        return np.asarray(
            self.run.block(step, (range(head, head + 1), step.whole[1][rows], step.whole[2]))[0]
        )


def compute(document: Document, previous: Trace | None = None, progress: Progress = unwatched) -> Trace:
    """The trace of a document, or an `InputError` at the first value that overflows.

    `previous` lends whatever the edits since then did not touch.
    """
    run = reuse.run if document.graph.dtype == np.float64 else light.run
    trace = Trace(document, run(document.graph, previous.run if previous else None, progress))
    # Layer upon layer can overflow from modest inputs, and a later one can hide that from the output.
    if document.may_overflow or (
        document.has_layers
        and (document.multiply_adds < _QUICK_TO_CHECK or not np.isfinite(trace.output).all())
    ):
        _refuse_overflow(trace)
    return trace


def _refuse_overflow(trace: Trace) -> None:
    run, peaks = trace.run, trace.document.peaks
    for step in run.graph.main_path:
        if step.operation is None or isinstance(step.operation, Keep | Given):  # -inf there means blocked
            continue
        for box in run.slabs(step, step.whole):
            if not (finite := np.isfinite(run.block(step, box))).all():
                first, *others = np.argwhere(~finite)[0]
                largest = max(peaks, key=peaks.__getitem__, default=None)
                cause = (
                    f" The largest input is {peaks[largest]:.3g}, in {largest}."
                    if largest
                    else " A weight may be damaged." * (run.graph.dtype != np.float64)
                )
                raise InputError(
                    f"{place(step.name, [box[0][first], *others])} overflows: it is past "
                    f"{np.finfo(run.graph.dtype.name).max:.1e}, the largest number there is in "
                    f"{run.graph.dtype}.{cause}".replace("e+", "e"),
                    largest,
                )
