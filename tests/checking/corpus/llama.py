"""Two new tokens against a key-value cache, in the manner of Llama: RoPE, shared heads, and a window."""

import numpy as np


def problem(rng, tokens, width, heads):
    text = rng.normal(size=(tokens + 2, width))
    columns = {"w_q": 2 * width, "w_k": width, "w_v": width}
    return {
        "x": text[-2:],
        "context": text,
        **{name: rng.normal(size=(width, count)) / width**0.5 for name, count in columns.items()},
        "w_o": rng.normal(size=(2 * width, width)) / width**0.5,
        "num_heads": 2 * heads,
        "num_kv_heads": heads,
        "causal": True,
        "window": tokens - 1,
        "positions": "rope",
        "rope_theta": 500000.0,
    }


def forward(outer, inner, x, context, w_q, w_k, w_v, w_o, num_heads, num_kv_heads, window, rope_theta, **_):
    head_dim = w_q.shape[1] // num_heads
    inv_freq = 1 / rope_theta ** (np.arange(0, head_dim, 2) / head_dim)

    def rotate_half(t):
        return np.concatenate([-t[..., head_dim // 2 :], t[..., : head_dim // 2]], axis=-1)

    def rotary(t, position_ids):
        angles = np.tile(np.outer(position_ids, inv_freq), 2).astype(t.dtype)
        return t * np.cos(angles) + rotate_half(t) * np.sin(angles)

    def project(rows, position_ids):
        q, k, v = (outer(rows @ w).reshape(len(rows), -1, head_dim).swapaxes(0, 1) for w in (w_q, w_k, w_v))
        q, k = rotary(q, position_ids), rotary(k, position_ids)
        return inner(q), inner(k), inner(v)

    past = len(context) - len(x)
    _, cache_k, cache_v = project(context[:past], np.arange(past))
    q, new_k, new_v = project(x, past + np.arange(len(x)))
    keys, values = np.concatenate([cache_k, new_k], axis=1), np.concatenate([cache_v, new_v], axis=1)
    keys, values = (np.repeat(t, num_heads // num_kv_heads, axis=0) for t in (keys, values))
    logits = q @ keys.mT / head_dim**0.5
    behind = np.arange(past, len(context))[:, None] - np.arange(len(context))
    logits = np.where((behind >= 0) & (behind < window), logits, np.finfo(np.float32).min)
    probs = np.exp(logits - logits.max(-1, keepdims=True))
    probs = inner(probs / probs.sum(-1, keepdims=True))
    return outer(inner(probs @ values).swapaxes(0, 1).reshape(len(x), -1) @ w_o)


REWRITES = [
    ("np.outer(position_ids, inv_freq)", "np.outer(position_ids + 3, inv_freq)"),
    ("q @ keys.mT / head_dim**0.5", "inner(inner(q @ keys.mT) / head_dim**0.5)"),
]
BUGS = [
    ("cache_mask_alignment", "np.arange(past, len(context))", "np.arange(len(x))"),
    ("cache_rope_offset", "past + np.arange(len(x))", "np.arange(len(x))"),
    ("rope_missing", "rotary(q, position_ids), rotary(k, position_ids)", "q, k"),
    ("rope_on_q_only", "rotary(k, position_ids)", "k"),
    ("rope_on_values", "inner(v)", "inner(rotary(v, position_ids))"),
    ("rope_sign", "+ rotate_half(t)", "- rotate_half(t)"),
    ("rope_base", "1 / rope_theta", "1 / 10000"),
    ("rope_base", "1 / rope_theta", "1 / 640"),
    ("rope_base", "np.arange(0, head_dim, 2) / head_dim", "np.arange(head_dim // 2) / head_dim"),
    ("kv_heads_tiled", "np.repeat(t, num_heads // num_kv_heads, axis=0)", "np.concatenate([t, t])"),
    ("mask_off_by_one", "behind < window", "behind <= window"),
    ("mask_off_by_one", "behind >= 0", "behind > 0"),
    ("mask_ignored", "(behind >= 0) & (behind < window)", "True"),
    ("scale_by_d_k", "head_dim**0.5", "head_dim"),
    ("other_scale", "head_dim**0.5", "1.3"),
]
STRANGERS = [
    ("[cache_v, new_v]", "[new_v, cache_v]"),
    ("[-t[..., head_dim // 2 :]", "[t[..., head_dim // 2 :]"),
    ("past + np.arange(len(x))", "past + 1 + np.arange(len(x))"),
]
