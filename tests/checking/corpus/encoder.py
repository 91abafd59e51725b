"""An encoder's attention over a padded batch, written with einsum and (batch, tokens, heads, d) arrays."""

import numpy as np


def problem(rng, tokens, width, heads):
    weights = {f"w_{part}": rng.normal(size=(width, width)) / width**0.5 for part in "qkvo"}
    real = np.arange(tokens) < np.array([[tokens - 2], [tokens], [tokens // 2]])
    return {"x": rng.normal(size=(3, tokens, width)), **weights, "num_heads": heads, "mask": real[:, None]}


def forward(outer, inner, x, w_q, w_k, w_v, w_o, num_heads, mask):
    def attend(x, real):
        q, k, v = (inner(outer(x @ w)).reshape(*x.shape[:2], num_heads, -1) for w in (w_q, w_k, w_v))
        energy = inner(np.einsum("bqhd,bkhd->bhqk", q, k) / q.shape[-1] ** 0.5)
        energy = np.where(real[:, None, None, :], energy, -1e9)
        e = np.exp(energy - energy.max(axis=3, keepdims=True))
        attention = inner(e / e.sum(axis=3, keepdims=True))
        out = inner(np.einsum("bhqk,bkhd->bqhd", attention, v))
        return outer(out.reshape(x.shape) @ w_o)

    return attend(x, mask[:, 0] == 1)


REWRITES = [
    ("np.where(real[:, None, None, :], energy, -1e9)", "np.where(real[:, None, None, :], energy, -np.inf)"),
    ("energy - energy.max(axis=3, keepdims=True)", "energy"),
]
BUGS = [
    ("padding_on_queries", "real[:, None, None, :]", "real[:, None, :, None]"),
    ("padding_on_queries", "real[:, None, None, :], energy, -1e9", "real[:, None, :, None], energy, -np.inf"),
    ("mask_inverted", "mask[:, 0] == 1", "mask[:, 0] == 0"),
    ("mask_added", "np.where(real[:, None, None, :], energy, -1e9)", "energy + real[:, None, None, :]"),
    ("mask_zero_fill", "np.where(real[:, None, None, :], energy, -1e9)", "energy * real[:, None, None, :]"),
    (
        "batch_first",
        "attend(x, mask[:, 0] == 1)",
        "attend(x.swapaxes(0, 1), mask[:, 0].T == 1).swapaxes(0, 1)",
    ),
    (
        "batch_mixed",
        "attend(x, mask[:, 0] == 1)",
        "attend(np.vstack(x)[None], mask.reshape(1, -1) == 1).reshape(x.shape)",
    ),
    ("swapped_q_k", "bqhd,bkhd->bhqk", "bkhd,bqhd->bhqk"),
    ("scale_by_d_model", "q.shape[-1] ** 0.5", "x.shape[-1] ** 0.5"),
    ("merge_without_transpose", "bkhd->bqhd", "bkhd->bhqd"),
    ("residual_added", "out.reshape(x.shape) @ w_o", "out.reshape(x.shape) @ w_o + x"),
]
STRANGERS = [
    ("bhqk,bkhd->bqhd", "bhqk,bqhd->bqhd"),
    ("mask[:, 0] == 1", "mask[::-1, 0] == 1"),
]
