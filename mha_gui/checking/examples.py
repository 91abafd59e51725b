"""Generated documents on which every mistake shows, and shows differently."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from mha_gui.checking.blind_spots import View, blind_spots
from mha_gui.checking.precision import Precision
from mha_gui.document.document import Document
from mha_gui.document.keys import BIASES, WEIGHTS

_TOKENS = 5
_AT_A_GLANCE: tuple[View, ...] = ((lambda trace: trace.output, Precision(decimals=2)),)
# (tokens, width, heads) at the ends of the classic exercise's range, and between them
_EDGE_SIZES = (
    (1, 1, 1),
    (1, 4, 2),
    (2, 1, 1),
    (3, 6, 6),
    (4, 4, 2),
    (7, 15, 3),
    (30, 32, 1),
    (30, 32, 4),
    (30, 32, 32),
)


def separating_example(like: Document, *, overflowing: bool = True) -> Document:
    """A small document with the options of `like`. Its output differs for every mistake that applies.

    With `overflowing`, the last query's scores overflow a softmax that does not subtract the maximum.
    """
    tried = []
    for seed, d_k in itertools.product(range(4), (4, 6, 10)):
        example = _random_example(like, d_k, np.random.RandomState(seed), overflowing)
        spots = len(blind_spots(example, _AT_A_GLANCE)) - (not overflowing)
        if spots == 0:
            return example
        tried.append((spots, example))
    return min(tried, key=lambda attempt: attempt[0])[1]  # a scale such as 0 hides some whatever the numbers


def suite_examples(**options: Any) -> Iterator[Document]:
    """For testing a function: the most telling example first, then large scores, then the edge sizes."""
    square = dict.fromkeys(("x", *WEIGHTS), np.eye(2))
    like = Document.create(**square, num_heads=1, **options)
    yield separating_example(like, overflowing=False)
    yield separating_example(like)
    random = np.random.RandomState(0)
    for (tokens, width, heads), reach in itertools.product(_EDGE_SIZES, (1, 5)):
        if not (like.uses_rope and width // heads % 2):
            weights = {name: random.uniform(-reach, reach, (width, width)).round(2) for name in WEIGHTS}
            x = random.uniform(-reach, reach, (tokens, width)).round(2)
            yield like.replace(x=x, num_heads=heads, **weights)


def _random_example(like: Document, d_k: int, random: np.random.RandomState, overflowing: bool) -> Document:
    heads, kv_heads = (4, 2) if like.kv_heads < like.num_heads else (2, 2)
    width = heads * d_k
    columns = dict(zip(WEIGHTS, (width, kv_heads * d_k, kv_heads * d_k, width), strict=True))
    values: dict[str, Any] = {"x": random.uniform(-1, 1, (_TOKENS, width))}
    for weight, bias in zip(WEIGHTS, BIASES, strict=True):
        if getattr(like, weight) is not None:
            values[weight] = random.uniform(-1, 1, (width, columns[weight])) * (8 / width) ** 0.5
        if getattr(like, bias) is not None:
            values[bias] = random.uniform(-1, 1, columns[weight])
    if like.context is not None:
        values["context"] = random.uniform(-1, 1, (_TOKENS, width))
    if overflowing:
        # Only the last token has the first feature, and only its query reads it strongly.
        values["x"][:, 0] = -np.sin(np.arange(_TOKENS)) if like.positions == "sinusoidal" else 0
        values["x"][-1, 0] += 1
        values["w_q"][0] = (values["w_q"][0] * 1000 / min(max(abs(like.scale or 0.5), 1e-3), 1)).round()
    values = {name: array.round(2) + 0.0 for name, array in values.items()}
    if like.mask is not None:
        values["mask"] = (random.rand(_TOKENS, _TOKENS) < 0.6) | np.eye(_TOKENS, dtype=bool)
        values["mask"][1] = False
    large = " The last query's scores are huge on purpose, to overflow a careless softmax." * overflowing
    return Document.create(
        title="An example that tells mistakes apart",
        description=f"Run your code on these inputs and check its output: each mistake gives another.{large}",
        num_heads=heads,
        num_kv_heads=None if kv_heads == heads else kv_heads,
        **{name: getattr(like, name) for name in ("scale", "causal", "positions", "rope_theta")},
        **values,
    )
