"""The known mistakes. Each is its text and a function that gives the ways people write it.

Two are applied in the order of this file, so one that wraps a step comes after those that replace it.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from mha_gui.basics.arrays import Array, Mask
from mha_gui.checking.chain import Chain
from mha_gui.checking.mistake import Mistake, Ways
from mha_gui.document.document import Document
from mha_gui.document.keys import WEIGHTS
from mha_gui.document.variants import blocked_rows

MISTAKES: dict[str, Mistake] = {}


def applicable(document: Document) -> list[Mistake]:
    return [mistake for mistake in MISTAKES.values() if mistake.applies(document)]


def _mistake(name: str, step: str, **details: Any) -> Callable[[Ways], Mistake]:
    return lambda ways: MISTAKES.setdefault(ways.__name__, Mistake(name, step, ways=ways, **details))


def _square_weights(document: Document) -> bool:
    return all(w is None or len(w) == w.shape[1] for w in (getattr(document, name) for name in WEIGHTS))


def _scaled(document: Document) -> bool:
    return document.scale != 1


def _allowed(chain: Chain) -> Mask:
    return np.asarray(chain.document.allowed, dtype=bool)


def _all_blocked(scores: Array) -> Mask:
    return np.asarray((scores == -np.inf).all(axis=-1, keepdims=True))


def _unchanged(scores: Array, _: object) -> Array:
    return scores


@_mistake(
    "Weight matrices transposed",
    "q",
    right="Q = x @ w_q, and likewise K, V and the output",
    wrong="Q = x @ w_q.T, and likewise K, V and the output",
    fix="Weights here are (in, out), and nn.Linear keeps (out, in): linear.weight.data = w_q.T",
    applies=_square_weights,
)
def transposed_weights(chain: Chain) -> Iterator[Chain]:
    right = chain.steps
    yield chain.with_steps(
        project=lambda x, w, b: right.project(x, w.T, b),
        project_output=lambda concat, w, b: right.project_output(concat, None if w is None else w.T, b),
    )


@_mistake(
    "No split into heads",
    "split",
    right="one softmax per head, each on its own d_k columns of Q and K",
    wrong="one softmax on all the columns of Q and K",
    fix="q = q.reshape(n, num_heads, d_k).swapaxes(0, 1), and likewise k and v",
    applies=lambda document: document.kv_heads == document.num_heads,
    family="split",
)
def single_head(chain: Chain) -> Iterator[Chain]:
    whole = chain.with_options(num_heads=1, num_kv_heads=None, disabled_heads=None)
    yield whole
    yield whole.with_options(scale=chain.document.scale_factor)


@_mistake(
    "Heads take every H-th column",
    "split",
    right="head h takes the h-th block of d_k adjacent columns",
    wrong="head h takes columns h, h + H, h + 2H, ... and puts them back there",
    fix="Reshape to (n, num_heads, d_k), not (n, d_k, num_heads).",
    family="split",
)
def strided_heads(chain: Chain) -> Iterator[Chain]:
    yield chain.with_steps(
        split_heads=lambda matrix, count: matrix.reshape(len(matrix), -1, count).transpose(2, 0, 1),
        merge_heads=lambda heads: heads.transpose(1, 2, 0).reshape(heads.shape[1], -1),
    )


@_mistake(
    "Heads split without a transpose",
    "split",
    right="Q.reshape(n, H, d_k).swapaxes(0, 1)",
    wrong="Q.reshape(H, n, d_k)",
    fix="q = q.reshape(n, num_heads, d_k).swapaxes(0, 1), and likewise k and v",
    family="split",
)
def split_without_transpose(chain: Chain) -> Iterator[Chain]:
    yield chain.with_steps(split_heads=lambda matrix, count: matrix.reshape(count, len(matrix), -1))


@_mistake(
    "The other RoPE pairing",
    "rope",
    right='"rope" pairs columns (i, i + d_k/2); "rope_interleaved" pairs (2i, 2i + 1)',
    wrong="the pairing that this document does not use",
    fix="Rotate q[..., :d_k // 2] with q[..., d_k // 2:], or if interleaved q[..., 0::2] with q[..., 1::2].",
    applies=lambda document: document.uses_rope,
)
def rope_pairing(chain: Chain) -> Iterator[Chain]:
    yield chain.with_steps(rotate=lambda heads, angles, paired: chain.steps.rotate(heads, angles, not paired))


@_mistake(
    "Shared heads tiled, not repeated",
    "scores",
    right="query heads read key-value heads 0, 0, 1, 1",
    wrong="query heads read key-value heads 0, 1, 0, 1",
    fix="Use np.repeat or repeat_interleave on the head axis, not np.tile or Tensor.repeat.",
    applies=lambda document: document.kv_heads < document.num_heads,
)
def kv_heads_tiled(chain: Chain) -> Iterator[Chain]:
    yield chain.with_steps(share_heads=lambda heads, kv_heads: np.arange(heads) % kv_heads)


@_mistake(
    "Q and K swapped",
    "scores",
    right="scores = Q @ K.T",
    wrong="scores = K @ Q.T",
    fix="scores = q @ k.swapaxes(-1, -2)",
    applies=lambda document: document.num_queries == document.num_keys,
)
def swapped_q_k(chain: Chain) -> Iterator[Chain]:
    yield chain.with_steps(score=lambda q, k: chain.steps.score(k, q))


_scale_mistake = partial(
    _mistake,
    step="scores",
    right="scores = Q @ K.T / sqrt(d_k)",
    fix="scores = q @ k.swapaxes(-1, -2) / math.sqrt(d_k), where d_k is the width of one head",
    family="scale",
)


def _scaled_by(chain: Chain, factor: float) -> Chain:
    return chain.with_steps(scale=lambda scores, _: chain.steps.scale(scores, factor))


@_scale_mistake("Scores not scaled", wrong="scores = Q @ K.T", applies=_scaled)
def no_scale(chain: Chain) -> Iterator[Chain]:
    yield _scaled_by(chain, 1)


@_scale_mistake("Scaled by the model's width", wrong="scores = Q @ K.T / sqrt(d_model)")
def scale_by_d_model(chain: Chain) -> Iterator[Chain]:
    for width in dict.fromkeys((chain.document.width, chain.document.w_q.shape[1])):
        yield _scaled_by(chain, width**-0.5)


@_scale_mistake("Square root left out of the scale", wrong="scores = Q @ K.T / d_k")
def scale_by_d_k(chain: Chain) -> Iterator[Chain]:
    yield _scaled_by(chain, 1 / chain.document.d_k)


@_scale_mistake("Multiplied by sqrt(d_k), not divided", wrong="scores = Q @ K.T * sqrt(d_k)")
def scale_inverted(chain: Chain) -> Iterator[Chain]:
    yield _scaled_by(chain, chain.document.d_k**0.5)


_mask_mistake = partial(
    _mistake,
    step="scores",
    right="blocked scores become -inf, before the softmax",
    fix="scores = np.where(may_attend, scores, -np.inf), then the softmax",
    applies=lambda document: document.allowed is not None,
)


@_mask_mistake("Mask ignored", wrong="every query attends to every key", family="mask")
def mask_ignored(chain: Chain) -> Iterator[Chain]:
    yield chain.with_steps(mask=_unchanged)


@_mask_mistake(
    "Mask inverted",
    wrong="the allowed scores become -inf, and the blocked ones stay",
    fix="Here 1 means may attend; in nn.MultiheadAttention True means blocked: masked_fill(mask == 0, -inf)",
)
def mask_inverted(chain: Chain) -> Iterator[Chain]:
    inverted = chain.with_options(causal=False, mask=~_allowed(chain))
    yield inverted
    if blocked_rows(inverted.document):  # only there does -1e9 act unlike -inf
        yield inverted.with_steps(mask=lambda scores, allowed: np.where(allowed, scores, -1e9))
        yield inverted.with_steps(mask=lambda scores, allowed: np.where(allowed, scores, scores - 1e9))


@_mask_mistake("Blocked scores set to 0", wrong="blocked scores become 0, and e^0 = 1", family="mask")
def mask_zero_fill(chain: Chain) -> Iterator[Chain]:
    yield chain.with_steps(mask=lambda scores, allowed: scores * allowed)


@_mask_mistake("A 0/1 mask added to the scores", wrong="scores + mask, which blocks nothing", family="mask")
def mask_added(chain: Chain) -> Iterator[Chain]:
    yield chain.with_steps(mask=lambda scores, allowed: scores + allowed)
    yield chain.with_steps(mask=lambda scores, allowed: scores + ~allowed)


@_mistake(
    "NaN from a fully blocked row",
    "weights",
    right="a query that may attend to nothing weighs all zeros",
    wrong="the softmax of a row that is all -inf, which is 0 / 0",
    fix="weights = np.where(may_attend.any(axis=-1, keepdims=True), weights, 0)",
    applies=lambda document: document.allowed is not None,
    gives_nan=True,
)
def blocked_row_nan(chain: Chain) -> Iterator[Chain]:
    yield chain.with_steps(softmax=lambda s: np.where(_all_blocked(s), np.nan, chain.steps.softmax(s)))


@_mistake(
    "Softmax overflows",
    "weights",
    right="exp(scores - max) / sum(exp(scores - max))",
    wrong="exp(scores) / sum(exp(scores)), which is inf / inf for large scores",
    fix="scores = scores - scores.max(axis=-1, keepdims=True), before exp",
    gives_nan=True,
)
def softmax_overflow(chain: Chain) -> Iterator[Chain]:
    def softmax(scores: Array, dtype: str) -> Array:
        powers = np.exp(scores.astype(dtype))
        weights = powers / powers.sum(axis=-1, keepdims=True)
        return np.where(_all_blocked(scores), chain.steps.softmax(scores), weights)

    for dtype in ("float64", chain.narrowest_float):
        yield chain.with_steps(softmax=partial(softmax, dtype=dtype))


@_mistake(
    "Softmax over queries",
    "weights",
    right="softmax over keys: each row sums to 1",
    wrong="softmax over queries: each column sums to 1",
    fix="weights = softmax(scores, axis=-1)",
)
def softmax_axis(chain: Chain) -> Iterator[Chain]:
    yield chain.with_steps(softmax=lambda scores: chain.steps.softmax(scores.mT).mT)


@_mistake(
    "Scaled after the softmax",
    "scores",
    right="softmax(Q @ K.T / sqrt(d_k))",
    wrong="softmax(Q @ K.T) / sqrt(d_k)",
    fix="Move the division inside: weights = softmax(scores / math.sqrt(d_k))",
    applies=_scaled,
)
def scale_after_softmax(chain: Chain) -> Iterator[Chain]:
    right, factor = chain.steps, chain.document.scale_factor
    yield chain.with_steps(scale=_unchanged, softmax=lambda s: right.scale(right.softmax(s), factor))


@_mask_mistake("Masked after the softmax", wrong="softmax(scores) * mask: rows sum below 1", family="mask")
def mask_after_softmax(chain: Chain) -> Iterator[Chain]:
    yield chain.with_steps(mask=_unchanged, softmax=lambda s: chain.steps.softmax(s) * _allowed(chain))


@_mistake(
    "Heads merged without a transpose",
    "concat",
    right="heads.swapaxes(0, 1).reshape(n, H * d_v)",
    wrong="heads.reshape(n, H * d_v)",
    fix="concat = heads.swapaxes(0, 1).reshape(n, -1)",
)
def merge_without_transpose(chain: Chain) -> Iterator[Chain]:
    yield chain.with_steps(merge_heads=lambda heads: heads.reshape(heads.shape[1], -1))


@_mistake(
    "Output projection left out",
    "output",
    right="output = concat @ w_o",
    wrong="output = concat",
    fix="return concat @ w_o",
    applies=lambda document: document.w_o is not None,
)
def no_output_projection(chain: Chain) -> Iterator[Chain]:
    yield chain.with_steps(project_output=lambda concat, w_o, b_o: concat)
