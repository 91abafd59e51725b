"""Attention, written once: a pure function per step.

Shapes use n queries, m keys, H heads, G key-value heads, and head widths d_k and d_v.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mha_gui.basics.arrays import Array, Mask


def position_angles(length: int, width: int, theta: float) -> Array:
    """p * theta^(-2i/width) for position p and column pair i: (length, pairs)."""
    return np.outer(np.arange(length), theta ** (-np.arange(0, width, 2) / width))


def sinusoids(length: int, width: int) -> Array:
    angles = position_angles(length, width, 10000.0)
    table = np.empty((length, width))
    table[:, 0::2] = np.sin(angles)
    table[:, 1::2] = np.cos(angles[:, : width // 2])
    return table


def add_positions(x: Array) -> Array:
    return x + sinusoids(*x.shape)


def project(x: Array, w: Array, b: Array | None) -> Array:
    """(n, in) @ (in, out) + (out,) -> (n, out)"""
    product: Array = x @ w
    return product if b is None else product + b


def split_heads(matrix: Array, num_heads: int) -> Array:
    """(n, H * d) -> (H, n, d)"""
    return matrix.reshape(len(matrix), num_heads, -1).swapaxes(0, 1)


def rope_pairs(d_k: int, interleaved: bool) -> tuple[slice, slice]:
    """The first and the second column of every rotated pair."""
    if interleaved:
        return slice(0, d_k, 2), slice(1, d_k, 2)
    return slice(0, d_k // 2), slice(d_k // 2, d_k)


def rotate(heads: Array, angles: Array, interleaved: bool) -> Array:
    """(H, n, d_k), with each pair of columns turned by its angle in (n, d_k / 2)."""
    first, second = rope_pairs(heads.shape[-1], interleaved)
    cos, sin = np.cos(angles), np.sin(angles)
    rotated = np.empty_like(heads)
    rotated[..., first] = heads[..., first] * cos - heads[..., second] * sin
    rotated[..., second] = heads[..., second] * cos + heads[..., first] * sin
    return rotated


def share_heads(num_heads: int, kv_heads: int) -> NDArray[np.intp]:
    """The key-value head that each query head reads: (H,)."""
    return np.arange(num_heads) // (num_heads // kv_heads)


def score(q: Array, k: Array) -> Array:
    """(H, n, d_k) and (H, m, d_k) -> (H, n, m)"""
    scores: Array = q @ k.swapaxes(-1, -2)
    return scores


def scale(scores: Array, factor: float) -> Array:
    return scores * factor


def mask(scores: Array, allowed: Mask | None) -> Array:
    return scores if allowed is None else np.where(allowed, scores, -np.inf)


def softmax(scores: Array) -> Array:
    """Over keys. A row that is all -inf weighs all zeros."""
    top = scores.max(axis=-1, keepdims=True)
    top[top == -np.inf] = 0
    weights: Array = scores - top
    np.exp(weights, out=weights)
    # The top score gives e^0, so only a fully blocked row sums to less than 1.
    weights /= np.maximum(weights.sum(axis=-1, keepdims=True), 1)
    return weights


def mix(weights: Array, v: Array) -> Array:
    """(H, n, m) @ (H, m, d_v) -> (H, n, d_v)"""
    heads: Array = weights @ v
    return heads


def merge_heads(heads: Array) -> Array:
    """(H, n, d) -> (n, H * d)"""
    return heads.swapaxes(0, 1).reshape(heads.shape[1], -1)


def project_output(concat: Array, w_o: Array | None, b_o: Array | None) -> Array:
    return concat if w_o is None else project(concat, w_o, b_o)


@dataclass(frozen=True)
class Steps:
    """The chain, in order. `Steps()` is attention; a mistake replaces a step."""

    add_positions: Callable[[Array], Array] = add_positions
    project: Callable[[Array, Array, Array | None], Array] = project
    split_heads: Callable[[Array, int], Array] = split_heads
    rotate: Callable[[Array, Array, bool], Array] = rotate
    share_heads: Callable[[int, int], NDArray[np.intp]] = share_heads
    score: Callable[[Array, Array], Array] = score
    scale: Callable[[Array, float], Array] = scale
    mask: Callable[[Array, Mask | None], Array] = mask
    softmax: Callable[[Array], Array] = softmax
    mix: Callable[[Array, Array], Array] = mix
    merge_heads: Callable[[Array], Array] = merge_heads
    project_output: Callable[[Array, Array | None, Array | None], Array] = project_output


ATTENTION = Steps()
