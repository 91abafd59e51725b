"""Documents for tests."""

import json
from pathlib import Path

import numpy as np

from mha_gui.document.document import Document

DATA = Path(__file__).parent / "data"


def cases(name):
    return json.loads((DATA / f"{name}.json").read_text("utf-8"))


def plain_document(tokens=4, width=4, heads=2, seed=0, **options):
    rng = np.random.default_rng(seed)
    weights = {name: rng.normal(size=(width, width)) / width**0.5 for name in ("w_q", "w_k", "w_v", "w_o")}
    return Document.create(x=rng.normal(size=(tokens, width)), num_heads=heads, **{**weights, **options})


def varied_document(seed):
    """A small document with a random mix of format 1's options."""
    rng = np.random.default_rng(seed)

    def size(most):
        return int(rng.integers(1, most + 1))

    def sometimes(chance=0.4):
        return rng.random() < chance

    positions = [None, None, "sinusoidal", "rope", "rope_interleaved"][rng.integers(5)]
    kv_heads, n, width, d_v = size(3), size(5), size(5), size(3)
    heads = kv_heads * size(2)
    d_k = 2 * size(2) if positions and "rope" in positions else size(3)
    context = rng.normal(size=(size(5), size(5))) if sometimes(0.3) else None
    m, source_width = (n, width) if context is None else context.shape
    values = {
        "x": rng.normal(size=(n, width)),
        "w_q": rng.normal(size=(width, heads * d_k)),
        "w_k": rng.normal(size=(source_width, kv_heads * d_k)),
        "w_v": rng.normal(size=(source_width, kv_heads * d_v)),
        "w_o": rng.normal(size=(heads * d_v, size(5))) if sometimes(0.8) else None,
    }
    for letter in "qkvo":
        if values[f"w_{letter}"] is not None and sometimes():
            values[f"b_{letter}"] = rng.normal(size=values[f"w_{letter}"].shape[1])
    return Document.create(
        **values,
        context=context,
        num_heads=heads,
        num_kv_heads=None if kv_heads == heads else kv_heads,
        scale=float(rng.uniform(0.1, 1.5)) if sometimes(0.3) else None,
        causal=sometimes(),
        mask=rng.random((n, m)) < 0.6 if sometimes() else None,
        positions=positions,
        rope_theta=100.0 if sometimes() else None,
        disabled_heads=[int(rng.integers(heads))] if sometimes(0.2) else [],
    )


def assert_same_document(actual, expected):
    def plain(document):
        values = document.as_dict()
        return {**values, "solution": dict(values.get("solution", {}))}

    np.testing.assert_equal(plain(actual), plain(expected))
