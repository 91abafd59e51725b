"""Facts that help with a diagnosis, and claim no cause."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from mha_gui.basics.errors import shape_text
from mha_gui.checking.comparison import Comparison, compare
from mha_gui.checking.search import Explanation, Search
from mha_gui.checking.submitted import UNNAMED
from mha_gui.document.trace import Trace
from mha_gui.document.variants import blocked_rows


def notes_on(
    search: Search, trace: Trace, comparisons: list[Comparison], explanations: list[Explanation]
) -> Iterator[str]:
    first = next((each for each in comparisons if not each.agrees), None)
    if first is None:
        if search.input_decimals and any(np.any(each.noise) for each in comparisons):
            yield f"That allows for the inputs here being rounded to {search.input_decimals} decimals."
    elif explanations:
        yield from _on_explanation(search, explanations[0])
    elif transposition := _on_transposition(search, trace, first):
        yield transposition
    elif first.same_shape:
        yield from _on_difference(search, trace, first)
    elif first.given.name == UNNAMED and first.step == "output":
        shape = (len(trace.head_weights), *trace.head_weights[0].shape)
        yield f"Weights would be {shape_text(shape)}, or {shape_text(shape[1:])} averaged over heads."


def _on_explanation(search: Search, explanation: Explanation) -> Iterator[str]:
    chain, scale = explanation.chain, search.right.document.scale
    if search.given[-1].name == "scores":
        yield "Scores here are what enters the softmax. If yours come earlier, give the weights too."
    if any(mistake.family == "scale" for mistake in explanation.mistakes):
        if scale is not None:
            yield f"This document sets the scale to {scale:g}, in place of 1 / sqrt(d_k)."
        sharper = chain.with_steps(scale=lambda scores, factor: 1.5 * chain.steps.scale(scores, factor))
        if all(each.agrees for each in search.with_noise(sharper, search.compared(sharper))):
            yield "The softmax is saturated here, so a still larger scale would give these numbers too."


def _on_transposition(search: Search, trace: Trace, first: Comparison) -> str | None:
    if first.given.values.ndim == 1:
        return None
    turned = compare(dataclasses.replace(first.given, values=first.given.values.mT), trace)
    if turned.distance < first.distance and search.with_noise(search.right, [turned])[0].agrees:
        return "It is merely transposed: with rows and columns swapped, it matches."
    if turned.same_shape and not first.same_shape:
        return "It is not merely transposed: swapping rows and columns gives the shape, but other values."
    return None


def _like_float16(search: Search, first: Comparison) -> bool:
    if search.arithmetic != "float32" or first.distance > 0.002 or first.differing.sum() < 2:
        return False
    return search.with_noise(search.right, [first], "float16")[0].agrees


def _on_difference(search: Search, trace: Trace, first: Comparison) -> Iterator[str]:
    rows = set(np.flatnonzero(first.differing.any(axis=-1).reshape(-1, first.ours.shape[-2]).any(axis=0)))
    if rows <= set(blocked_rows(trace.document)):
        yield (
            "Only fully blocked queries differ. Here they weigh all zeros; "
            "code that blocks with a finite number such as -1e9 lets them attend to every key."
        )
    if first.step == "mean_weights":
        alone = (dataclasses.replace(first, ours=weights).agrees for weights in trace.head_weights)
        if (head := next((head for head, agrees in enumerate(alone) if agrees), None)) is not None:
            yield f"It does match the weights of head {head} alone. Give every head to check them all."
    if search.nearly:
        yield f"It is a hundred times nearer to what this mistake gives, but not equal: {search.nearly.name}."
    elif _like_float16(search, first):
        yield "The gaps are as small as float16 leaves. If you use it, add dtype=float16 after the numbers."
    if len(search.given) == 1 and first.given.name not in ("q", "k", "v"):
        yield "Give earlier steps too (Q = ..., scores = ...) to find the first one that differs."
