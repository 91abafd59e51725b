"""From a document and a user's result to a diagnosis."""

import dataclasses
from collections.abc import Iterator
from typing import Any

import numpy as np

from mha_gui.core.checking.blind_spots import BlindSpots, blind_spots
from mha_gui.core.checking.comparison import Comparison, compare, compare_as
from mha_gui.core.checking.diagnosis import Diagnosis
from mha_gui.core.checking.given import UNNAMED, givens
from mha_gui.core.checking.search import Explanation, Search
from mha_gui.core.document import Document
from mha_gui.core.errors import shape_text
from mha_gui.core.progress import Progress, unwatched
from mha_gui.core.trace import Trace, compute
from mha_gui.core.variants import blocked_rows


def diagnose(
    document: Document, result: Any, written: str = "", progress: Progress = unwatched, *, spots: bool = True
) -> Diagnosis:
    """`result` is an array, or a mapping of step names to arrays; `written` is the text it was read from."""
    search = Search(document, givens(result, document, written), progress)
    trace = compute(document, progress=lambda _, activity: progress(0.0, activity))
    with np.errstate(all="ignore"):
        comparisons = search.with_noise(search.right, [compare(each, trace) for each in search.given])
        explanations = [] if all(each.agrees for each in comparisons) else search.explanations(comparisons)
        if explanations:
            comparisons = _as_explained(search, trace, comparisons, explanations[0])
        views = [(each.reading.read, each.given.precision) for each in comparisons]
        hidden = BlindSpots()
        if spots and all(each.same_shape for each in comparisons):
            hidden = blind_spots(document, views, lambda done, what: progress(0.85 + 0.15 * done, what))
        notes = tuple(_notes(search, trace, comparisons, explained=bool(explanations)))
    return Diagnosis(
        document, tuple(comparisons), tuple(each.mistakes for each in explanations), notes, hidden
    )


def _as_explained(
    search: Search, trace: Trace, comparisons: list[Comparison], explanation: Explanation
) -> list[Comparison]:
    """Scores that lack the scale look like our unscaled ones, until the explanation shows what they are."""
    if explanation.readings == tuple(each.reading for each in comparisons):
        return comparisons
    pairs = zip(search.given, explanation.readings, strict=True)
    return search.with_noise(search.right, [compare_as(given, reading, trace) for given, reading in pairs])


def _notes(search: Search, trace: Trace, comparisons: list[Comparison], *, explained: bool) -> Iterator[str]:
    """Facts that help, and claim no cause."""
    document = trace.document
    first = next((each for each in comparisons if not each.agrees), None)
    if first is None:
        if search.input_decimals and any(np.any(each.noise) for each in comparisons):
            yield f"That allows for the inputs here being rounded to {search.input_decimals} decimals."
    elif explained:
        if first.given.name == "scores" and first is comparisons[-1]:
            yield "Scores here are what enters the softmax. If yours come earlier, give the weights too."
        if document.scale is not None and first.step not in "qkv":
            yield f"This document sets the scale to {document.scale:g}, in place of 1 / sqrt(d_k)."
    else:
        yield from _notes_on_unexplained(search, trace, first)
        if len(comparisons) == 1 and first.same_shape:
            yield "Give Q, K, V, scores and weights too, by name, to find the first step that differs."


def _notes_on_unexplained(search: Search, trace: Trace, first: Comparison) -> Iterator[str]:
    given, document = first.given, trace.document
    if given.values.ndim > 1:
        turned = dataclasses.replace(given, values=given.values.mT)
        (comparison,) = search.with_noise(search.right, [compare(turned, trace)])
        if comparison.agrees:
            yield "It is merely transposed: with rows and columns swapped, it matches."
            return
        if comparison.same_shape and not first.same_shape:
            yield "The shape is transposed, but not merely: with rows and columns swapped, it still differs."
    if not first.same_shape:
        if given.name == UNNAMED and first.step == "output":
            shape = (document.num_heads, document.num_queries, document.num_keys)
            yield f"Weights would be {shape_text(shape)}, or {shape_text(shape[1:])} averaged over heads."
        return
    if first.step == "mean_weights":
        for head, weights in enumerate(trace.head_weights):
            if dataclasses.replace(first, ours=weights).agrees:
                yield f"It does match the weights of head {head} alone. Give every head to check them all."
                return
    rows = set(np.flatnonzero(first.differing.any(axis=-1).reshape(-1, first.ours.shape[-2]).any(axis=0)))
    if rows <= set(blocked_rows(document)):
        yield (
            "Only fully blocked queries differ. Here they weigh all zeros; "
            "code that blocks with a finite number such as -1e9 lets them attend to every key."
        )
