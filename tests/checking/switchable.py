"""Plain NumPy attention with a switch for each classic mistake. It shares no arithmetic with the checker."""

import math

import numpy as np

from mha_gui.checking.attempt import Attempt
from mha_gui.checking.mistakes import applicable
from mha_gui.document.keys import OPTIONS

# The corpus has the others.
BUGS = """transposed_weights single_head strided_heads split_without_transpose kv_heads_tiled rope_pairing
swapped_q_k no_scale scale_by_d_model scale_by_d_k scale_inverted mask_ignored mask_inverted mask_zero_fill
mask_added blocked_row_nan softmax_overflow softmax_axis scale_after_softmax mask_after_softmax
merge_without_transpose no_output_projection""".split()  # noqa: SIM905


def bugs_of(document):
    """Those that apply to it, and that this file can make."""
    return [each.id for each in applicable(Attempt.of(document)) if each.id in BUGS]


def arguments(document):
    return {
        name: getattr(document, name) for name in ("x", "w_q", "w_k", "w_v", "w_o", "num_heads", *OPTIONS)
    }


def run(document, *bugs, **style):
    return attention(**arguments(document), bugs=bugs, **style)


def attention(x, w_q, w_k, w_v, w_o, num_heads, *, bugs=(), dtype=np.float64, fill=-np.inf, **options):
    """Every step, by name. It raises ValueError where a mistake makes the shapes clash."""
    option = options.get

    def linear(rows, w, bias):
        w = (w.T if "transposed_weights" in bugs else w).astype(dtype)
        return rows @ w + (0 if option(bias) is None else option(bias).astype(dtype))

    def split(matrix, count):
        if "split_without_transpose" in bugs:
            return matrix.reshape(count, len(matrix), -1)
        if "strided_heads" in bugs:
            return np.stack([matrix[:, h::count] for h in range(count)])
        return np.stack(np.split(matrix, count, axis=1))

    context = x if option("context") is None else option("context")
    if option("positions") == "sinusoidal":
        x, context = x + _sinusoids(*x.shape), context + _sinusoids(*context.shape)
    x, context = x.astype(dtype), context.astype(dtype)
    heads, groups, off = num_heads, option("num_kv_heads") or num_heads, option("disabled_heads", ())
    if "single_head" in bugs:
        heads, groups, off = 1, 1, ()
    steps = {"q": linear(x, w_q, "b_q"), "k": linear(context, w_k, "b_k"), "v": linear(context, w_v, "b_v")}
    q, k, v = split(steps["q"], heads), split(steps["k"], groups), split(steps["v"], groups)
    if option("positions") in ("rope", "rope_interleaved"):
        adjacent = (option("positions") == "rope_interleaved") != ("rope_pairing" in bugs)
        q, k = (_rope(each, option("rope_theta", 10000.0), adjacent) for each in (q, k))
    if "kv_heads_tiled" in bugs:
        k, v = (np.tile(each, (heads // groups, 1, 1)) for each in (k, v))
    else:
        k, v = (np.repeat(each, heads // groups, axis=0) for each in (k, v))
    scores = k @ q.transpose(0, 2, 1) if "swapped_q_k" in bugs else q @ k.transpose(0, 2, 1)

    d_k = q.shape[-1]
    wrong_scales = {
        "no_scale": 1,
        "scale_by_d_model": 1 / math.sqrt(x.shape[1]),
        "scale_by_d_k": 1 / d_k,
        "scale_inverted": math.sqrt(d_k),
    }
    scale = next((wrong_scales[bug] for bug in bugs if bug in wrong_scales), option("scale") or d_k**-0.5)
    keep = np.ones((len(x), len(context)), dtype=bool) if option("mask") is None else option("mask") == 1
    keep = np.tril(keep) if option("causal") else keep
    keep = ~keep if "mask_inverted" in bugs else keep
    with np.errstate(all="ignore"):
        steps["scores"], weights = _weigh(scores, scale, keep, fill, bugs)
        mixed = weights @ v
        mixed[list(off)] = 0
        concat = _merge(mixed, bugs)
        plain = w_o is None or "no_output_projection" in bugs
        return {**steps, "weights": weights, "output": concat if plain else linear(concat, w_o, "b_o")}


def _weigh(scores, scale, keep, fill, bugs):
    if "scale_after_softmax" not in bugs:
        scores = scores * scale
    if "mask_zero_fill" in bugs:
        scores = np.where(keep, scores, 0)
    elif "mask_added" in bugs:
        scores = scores + keep
    elif "mask_ignored" not in bugs and "mask_after_softmax" not in bugs:
        scores = np.where(keep, scores, fill)
    axis = 1 if "softmax_axis" in bugs else 2
    powers = np.exp(scores if "softmax_overflow" in bugs else scores - scores.max(axis, keepdims=True))
    weights = powers / powers.sum(axis, keepdims=True)
    if "blocked_row_nan" not in bugs:
        weights = np.where(np.isneginf(scores).all(axis, keepdims=True), 0, weights)
    if "scale_after_softmax" in bugs:
        weights = weights * scale
    return scores, weights * keep if "mask_after_softmax" in bugs else weights


def _merge(heads, bugs):
    count, n, width = heads.shape
    if "merge_without_transpose" in bugs:
        return heads.reshape(n, count * width)
    if "strided_heads" in bugs:
        return np.stack(list(heads), axis=-1).reshape(n, -1)
    return np.concatenate(list(heads), axis=1)


def _sinusoids(n, d):
    return np.array(
        [
            [(math.cos if j % 2 else math.sin)(p / 10000 ** (j // 2 * 2 / d)) for j in range(d)]
            for p in range(n)
        ]
    )


def _rope(heads, theta, adjacent):
    n, d = heads.shape[1:]
    angles = np.arange(n)[:, None] / theta ** (np.arange(0, d, 2) / d)
    if adjacent:
        angles = np.repeat(angles, 2, axis=1)
        turned = np.stack([-heads[..., 1::2], heads[..., ::2]], axis=-1).reshape(heads.shape)
    else:
        angles = np.concatenate([angles, angles], axis=1)
        turned = np.concatenate([-heads[..., d // 2 :], heads[..., : d // 2]], axis=-1)
    return heads * np.cos(angles).astype(heads.dtype) + turned * np.sin(angles).astype(heads.dtype)
