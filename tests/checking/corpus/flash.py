"""A tiled kernel with an online softmax, in the manner of FlashAttention, one head at a time."""

import numpy as np


def problem(rng, tokens, width, heads):
    weights = {f"w_{part}": rng.normal(size=(width, width)) / width**0.5 for part in "qkvo"}
    return {"x": rng.normal(size=(tokens + 5, width)), **weights, "num_heads": heads}


def forward(outer, inner, x, w_q, w_k, w_v, w_o, num_heads, tile=None):
    n, block = len(x), tile or (4 if len(x) < 20 else 16)

    def kernel(q, k, v):
        top, total, acc = np.full((n, 1), -np.inf, q.dtype), np.zeros((n, 1), q.dtype), np.zeros_like(v)
        for start in range(0, n, block):
            s = q @ k[start : start + block].T * q.shape[1] ** -0.5
            new_top = np.maximum(top, s.max(axis=1, keepdims=True))
            alpha, p = np.exp(top - new_top), np.exp(s - new_top)
            total = alpha * total + p.sum(axis=1, keepdims=True)
            acc = alpha * acc + inner(p) @ v[start : start + block]
            top = new_top
        return inner(acc / total)

    q, k, v = (np.hsplit(inner(outer(x @ w)), num_heads) for w in (w_q, w_k, w_v))
    return outer(np.hstack(list(map(kernel, q, k, v))) @ w_o)


REWRITES = [
    ("range(0, n, block)", "reversed(range(0, n, block))"),
    ("np.exp(s - new_top)", "np.exp2((s - new_top) * 1.4426950408889634)"),
]
BUGS = [
    ("tile_not_rescaled", "alpha * acc", "acc"),
    ("tile_dropped", "range(0, n, block)", "range(0, n // block * block, block)"),
    ("no_scale", " * q.shape[1] ** -0.5", ""),
    ("other_scale", "q.shape[1] ** -0.5", "q.shape[1] ** -0.5 * 0.6931471805599453"),
    (
        "transposed_weights",
        "    n, block =",
        "    w_q, w_k, w_v, w_o = w_q.T, w_k.T, w_v.T, w_o.T; n, block =",
    ),
    ("single_head", ", num_heads) for", ", 1) for"),
]
STRANGERS = [
    ("alpha * total", "total"),
    ("acc / total", "acc"),
]
