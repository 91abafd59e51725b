"""Mistakes with the batch axis."""

from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from mha_gui.basics.arrays import Mask
from mha_gui.checking.attempt import Attempt
from mha_gui.checking.mistakes.definition import mistake


def _self_attention(right: Attempt) -> bool:
    return right.document.context is None


@mistake(
    "Batch and token axes swapped",
    "scores",
    right="each token attends to the tokens of its own sequence",
    wrong="x is taken as (tokens, batch, width), so each token attends across the batch",
    fix="nn.MultiheadAttention(..., batch_first=True), or pass it x.transpose(0, 1)",
    needs=("x",),
    applies=_self_attention,
    family="batch",
)
def batch_first(attempt: Attempt) -> Iterator[Attempt]:
    x, mask = attempt.value("x"), attempt.mask
    swapped = x.reshape(-1, *x.shape[-2:]).swapaxes(0, 1)
    masks: list[Mask | None] = [None]
    if mask is not None and mask.ndim > 2:  # (batch, 1, n, m), which marks each item's padding
        masks.append(mask[:, 0, -1].T[:, None])
    elif mask is not None and len(x) == len(swapped):
        masks.append(mask)
    for each in masks:
        with suppress(ValueError):
            wrong = attempt.on_tokens(swapped, each)
            yield wrong.after("output", lambda output: output.swapaxes(0, 1).reshape(*x.shape[:-1], -1))


@mistake(
    "Batch items mixed",
    "split",
    right="each item of the batch is computed alone",
    wrong="a reshape or a softmax runs across the batch, so one item changes another",
    fix="Keep the batch first throughout: (B, n, H, d_k).transpose(1, 2), and the same transpose back.",
    needs=("x",),
    applies=lambda right: right.items > 1,
    family="batch",
)
def batch_mixed(attempt: Attempt) -> Iterator[Attempt]:
    yield attempt.before("concat", lambda heads: heads.swapaxes(0, 1).reshape(heads.shape))
    yield attempt.before("concat", lambda heads: heads.reshape(heads.swapaxes(0, 1).shape).swapaxes(0, 1))
    yield attempt.after("concat", lambda concat: concat.swapaxes(0, 1).reshape(concat.shape))
    yield attempt.around("weights", lambda softmax, scores: softmax(scores.swapaxes(0, -1)).swapaxes(0, -1))
    if _self_attention(attempt):
        x, mask = attempt.value("x"), attempt.mask
        tokens = x.reshape(-1, x.shape[-1])
        keys = None if mask is None else np.broadcast_to(mask, (len(x), 1, *mask.shape[-2:]))[:, 0, -1]
        joined = attempt.on_tokens(tokens, None if keys is None else keys.reshape(1, -1))
        yield joined.after("output", lambda output: output.reshape(*x.shape[:-1], -1))
