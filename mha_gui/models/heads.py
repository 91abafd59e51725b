"""A small picture of each head, and simple scores for what it does."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from mha_gui.core.arrays import Array, Mask
from mha_gui.core.trace import Trace

THUMBNAIL_SIZE = 32

SCORES = {
    "Previous token": "the token just before",
    "First token": "the first token",
    "Repeated token": "earlier copies of the same token",
    "Induction": "the tokens that followed earlier copies of the same token",
}
"""Each is the mean weight on these keys, over the queries that have any."""


@dataclass(frozen=True, eq=False)
class HeadSummary:
    thumbnail: NDArray[np.float32]
    scores: dict[str, float]  # without those that need a repeated token, if the text has none
    disabled: bool


def summarize(trace: Trace, ids: Sequence[int]) -> tuple[HeadSummary, ...]:
    document = trace.document
    patterns = _patterns(ids) if document.context is None else {}
    cells = {
        name: (np.nonzero(keys), keys.any(axis=1).sum()) for name, keys in patterns.items() if keys.any()
    }
    return tuple(
        HeadSummary(
            thumbnail(weights),
            {name: float(weights[where].sum() / queries) for name, (where, queries) in cells.items()},
            head in document.disabled_heads,
        )
        for head, weights in enumerate(trace.head_weights)
    )


def thumbnail(weights: Array) -> NDArray[np.float32]:
    """The largest weight of each block, so that a line one token wide still shows."""
    for length in weights.shape:
        if length > THUMBNAIL_SIZE:
            edges = np.arange(THUMBNAIL_SIZE + 1) * length // THUMBNAIL_SIZE
            weights = np.array([weights[start:end].max(axis=0) for start, end in pairwise(edges)])
        weights = weights.T
    return weights.astype(np.float32, order="C")


def _patterns(ids: Sequence[int]) -> dict[str, Mask]:
    earlier = np.tri(len(ids), k=-1, dtype=bool)
    repeated = np.equal.outer(ids, ids) & earlier
    previous = np.eye(len(ids), k=-1, dtype=bool)
    first = earlier & (np.arange(len(ids)) == 0)
    return dict(zip(SCORES, (previous, first, repeated, np.roll(repeated, 1, axis=1)), strict=True))
