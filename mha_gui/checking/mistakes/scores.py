"""Mistakes in the product of Q and K, and in its scale."""

from collections.abc import Iterator
from functools import partial

from mha_gui.checking.attempt import Attempt
from mha_gui.checking.mistakes.definition import Parameter, mistake


@mistake(
    "Q and K swapped",
    "scores",
    right="scores = Q @ K.T",
    wrong="scores = K @ Q.T",
    fix="scores = q @ k.swapaxes(-1, -2)",
    applies=lambda right: right.document.num_queries == right.document.num_keys,
    scrambles=True,
)
def swapped_q_k(attempt: Attempt) -> Iterator[Attempt]:
    yield attempt.around("raw_scores", lambda product, q, k: product(k, q))


_scale_mistake = partial(
    mistake,
    step="scores",
    right="scores = Q @ K.T / sqrt(d_k)",
    fix="scores = q @ k.swapaxes(-1, -2) / math.sqrt(d_k), where d_k is the width of one head",
    family="scale",
)


def scaled_by(attempt: Attempt, factor: float) -> Attempt:
    return attempt.replacing("scaled", lambda scores: scores * factor)


@_scale_mistake(
    "Scores not scaled", wrong="scores = Q @ K.T", applies=lambda right: right.document.scale != 1
)
def no_scale(attempt: Attempt) -> Iterator[Attempt]:
    yield scaled_by(attempt, 1)


@_scale_mistake("Scaled by the model's width", wrong="scores = Q @ K.T / sqrt(d_model)")
def scale_by_d_model(attempt: Attempt) -> Iterator[Attempt]:
    for width in dict.fromkeys(attempt.step(name).shape[1] for name in ("x", "q") if attempt.computes(name)):
        yield scaled_by(attempt, width**-0.5)


@_scale_mistake("Square root left out of the scale", wrong="scores = Q @ K.T / d_k")
def scale_by_d_k(attempt: Attempt) -> Iterator[Attempt]:
    yield scaled_by(attempt, 1 / attempt.document.d_k)


@_scale_mistake("Multiplied by sqrt(d_k), not divided", wrong="scores = Q @ K.T * sqrt(d_k)")
def scale_inverted(attempt: Attempt) -> Iterator[Attempt]:
    yield scaled_by(attempt, attempt.document.d_k**0.5)


def _about_scale(right: Attempt, scale: float) -> str:
    ours = right.document.scale_factor
    return f"Your scale is {scale:.5g}, or 1 / sqrt({scale**-2:.4g}), and ours is {ours:.5g}."


@_scale_mistake(
    "Another scale",
    wrong="scores = Q @ K.T times another number",
    parameter=Parameter(
        _about_scale, lambda right: [(right.document.scale_factor or 1) * 4**power for power in range(-2, 3)]
    ),
)
def other_scale(attempt: Attempt, scale: float) -> Iterator[Attempt]:
    yield scaled_by(attempt, scale)
