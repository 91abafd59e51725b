"""Causal self-attention in the manner of nanoGPT: a batch, one fused projection, and biases."""

import numpy as np


def problem(rng, tokens, width, heads):
    weights = {f"w_{part}": rng.normal(size=(width, width)) / width**0.5 for part in "qkvo"}
    biases = {f"b_{part}": rng.normal(size=width) / 4 for part in "qkvo"}
    return {"x": rng.normal(size=(3, tokens, width)), **weights, **biases, "num_heads": heads, "causal": True}


def forward(outer, inner, x, w_q, w_k, w_v, w_o, b_q, b_k, b_v, b_o, num_heads, causal):
    def softmax(a, axis):
        e = np.exp(a - a.max(axis, keepdims=True))
        return inner(e / e.sum(axis, keepdims=True))

    def dropout(a, rate):
        return a * (np.random.default_rng(a.size).random(a.shape) >= rate) / (1 - rate)

    B, T, C = x.shape
    hs = C // num_heads
    qkv = outer(x @ np.hstack([w_q, w_k, w_v]) + np.hstack([b_q, b_k, b_v]))
    q, k, v = np.split(qkv, 3, axis=2)
    q, k, v = (inner(t).reshape(B, T, num_heads, hs).swapaxes(1, 2) for t in (q, k, v))
    att = inner(q @ k.mT) * hs**-0.5
    tril = np.tril(np.ones((T, T)))
    att = np.where(tril == 0, -np.inf, inner(att))
    att = softmax(att, -1)
    y = inner(att @ v)
    y = y.swapaxes(1, 2).reshape(B, T, C)
    return outer(y @ w_o + b_o)


REWRITES = [
    ("np.where(tril == 0, -np.inf, inner(att))", "inner(att) + (1 - tril) * -1e4"),
    ("inner(q @ k.mT) * hs**-0.5", "inner(q * hs**-0.25) @ inner(k * hs**-0.25).mT"),
    ("np.hstack([b_q, b_k, b_v])", "np.hstack([b_q, 0 * b_k, b_v])"),
]
BUGS = [
    ("no_scale", " * hs**-0.5", ""),
    ("scale_by_d_model", "hs**-0.5", "C**-0.5"),
    ("scale_inverted", "hs**-0.5", "hs**0.5"),
    ("other_scale", "hs**-0.5", "(3 * hs) ** -0.5"),
    ("swapped_q_k", "q @ k.mT", "k @ q.mT"),
    ("qkv_order", "q, k, v = np.split", "v, q, k = np.split"),
    ("qkv_order", "q, k, v = np.split", "q, v, k = np.split"),
    (
        "qkv_packed_per_head",
        "np.split(qkv, 3, axis=2)",
        "np.split(qkv.reshape(B, T, num_heads, -1), 3, axis=3)",
    ),
    ("split_without_transpose", "(B, T, num_heads, hs).swapaxes(1, 2)", "(B, num_heads, T, hs)"),
    ("merge_without_transpose", "y.swapaxes(1, 2).reshape", "y.reshape"),
    ("batch_mixed", "y.swapaxes(1, 2).reshape", "y.swapaxes(0, 1).reshape(y.shape).swapaxes(1, 2).reshape"),
    ("batch_mixed", "y.swapaxes(1, 2).reshape", "y.transpose(2, 0, 1, 3).reshape"),
    ("mask_ignored", "np.tril(np.ones((T, T)))", "np.ones((T, T))"),
    ("mask_off_by_one", "np.ones((T, T)))", "np.ones((T, T)), 1)"),
    ("mask_off_by_one", "np.ones((T, T)))", "np.ones((T, T)), -1)"),
    ("mask_transposed", "np.tril(", "np.triu("),
    ("mask_inverted", "tril == 0, -np.inf", "tril == 1, -1e9"),
    ("mask_zero_fill", "-np.inf", "-1e-9"),
    ("mask_fill_too_small", "-np.inf", "-2.0"),
    ("mask_fill_too_small", "np.where(tril == 0, -np.inf, inner(att))", "inner(att) - 3 * (1 - tril)"),
    ("softmax_axis", "softmax(att, -1)", "softmax(att, -2)"),
    ("softmax_over_heads", "softmax(att, -1)", "softmax(np.maximum(att, -1e4), 1)"),
    ("softmax_twice", "softmax(att, -1)", "softmax(softmax(att, -1), -1)"),
    ("dropout_on", "softmax(att, -1)", "dropout(softmax(att, -1), 0.2)"),
    ("dropout_on", "outer(y @ w_o + b_o)", "outer(dropout(y @ w_o + b_o, 0.1))"),
    ("biases_left_out", " + np.hstack([b_q, b_k, b_v])", ""),
    ("biases_left_out", " + b_o", ""),
    ("residual_added", "outer(y @ w_o + b_o)", "outer(x + y @ w_o + b_o)"),
    ("value_not_projected", "for t in (q, k, v)", "for t in (q, k, x)"),
    ("no_output_projection", "y @ w_o + b_o", "y"),
]
STRANGERS = [
    ("att @ v", "att @ k"),
    ("softmax(att, -1)", "np.maximum(att, 0) / T"),
    ("outer(y @ w_o + b_o)", "outer(np.tanh(y) @ w_o + b_o)"),
    ("outer(y @ w_o + b_o)", "outer(1.02 * (y @ w_o + b_o))"),
]
