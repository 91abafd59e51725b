"""Switching variants of attention on and off. Each reshapes what it must and keeps what remains."""

from typing import Any

import numpy as np

from mha_gui.basics import limits
from mha_gui.basics.arrays import Array, resized
from mha_gui.basics.errors import InputError
from mha_gui.document.changes.resizing import require_inputs
from mha_gui.document.document import Document
from mha_gui.document.keys import BIASES, WEIGHTS
from mha_gui.layers.attention import ATTENTION
from mha_gui.layers.layer import GIVEN

_SHAPING = ("num_heads", "num_kv_heads", "context", "context_tokens", *WEIGHTS, *BIASES)
SIMPLE_OPTIONS = tuple(name for name in ATTENTION.keys if name not in _SHAPING)
"""Those that change no other array's shape, so that their declaration gives their control."""
_WORDED = ("scale", "causal", "positions", "rope_theta", "disabled_heads")


def with_kv_heads(document: Document, count: int) -> Document:
    """Each group keeps the keys and values that its first head read; unsharing copies them."""
    if count < 1 or document.num_heads % count:
        raise InputError(
            f"{count} key-value heads cannot be shared equally among {document.num_heads} query heads.",
            "num_kv_heads",
        )
    kept = np.arange(count) * document.kv_heads // count
    changes: dict[str, Any] = {"num_kv_heads": None if count == document.num_heads else count}
    for name in ("w_k", "w_v", "b_k", "b_v", f"{GIVEN}k", f"{GIVEN}v"):
        if (array := document.get(name)) is not None:
            by_head = array.reshape(*array.shape[:-1], document.kv_heads, -1)
            changes[name] = by_head[..., kept, :].reshape(*array.shape[:-1], -1)
    return document.refit(**changes)


def with_head_widths(document: Document, d_k: int, d_v: int) -> Document:
    """Each head keeps its own first columns."""
    limits.check_width(document.num_heads * d_k, "w_q")
    limits.check_width(document.num_heads * d_v, "w_v")
    changes = {}
    for letter, heads, width in (
        ("q", document.num_heads, d_k),
        ("k", document.kv_heads, d_k),
        ("v", document.kv_heads, d_v),
    ):
        for name in (f"w_{letter}", f"b_{letter}", *[GIVEN + letter] * (letter in document.inputs)):
            if (array := document.get(name)) is not None:
                changes[name] = _with_head_width(array, heads, width)
    if document.w_o is not None:
        changes["w_o"] = _with_head_width(document.w_o.T, document.num_heads, d_v).T
    return document.refit(**changes)


def with_context(document: Document, on: bool) -> Document:
    """The context starts as a copy of x, so that nothing moves until it is edited."""
    require_inputs(document, "x")
    return document.refit(context=document.x if on else None, context_tokens=document.tokens if on else None)


def with_biases(document: Document, on: bool) -> Document:
    if not on:
        return document.refit(**dict.fromkeys(BIASES))
    return document.refit(
        **{
            bias: np.zeros(matrix.shape[1])
            for bias, weight in zip(BIASES, WEIGHTS, strict=True)
            if getattr(document, bias) is None and (matrix := getattr(document, weight)) is not None
        }
    )


def with_output_projection(document: Document, on: bool) -> Document:
    """w_o starts as the identity, so that the output stays as it was."""
    if not on:
        return document.refit(w_o=None, b_o=None)
    width = document.num_heads * document.d_v
    return document.refit(w_o=np.eye(width), b_o=None if document.b_q is None else np.zeros(width))


def with_head_switched(document: Document, head: int) -> Document:
    return document.refit(disabled_heads=set(document.disabled_heads) ^ {head})


def switched_off(document: Document) -> list[str]:
    """The key of each layer that has heads switched off."""
    attention = (layer for layer in document.parts.values() if layer.type == "attention")
    return [f"{layer.prefix}disabled_heads" for layer in attention if layer.disabled_heads]


def with_all_heads_on(document: Document) -> Document:
    return document.replace(**dict.fromkeys(switched_off(document)))


def padded_keys(document: Document) -> int:
    """How many keys at the end the mask hides from every query."""
    if document.mask is None:
        return 0
    return document.num_keys - 1 - int(np.flatnonzero(document.mask.any(axis=0)).max(initial=-1))


def with_padding(document: Document, count: int) -> Document:
    """No query sees the last `count` keys. The rest of a painted mask stays."""
    keys = document.num_keys
    if count > keys:
        raise InputError(f"{count} keys cannot be padding: there are only {keys}.", "mask")
    mask = np.array(document.mask)
    mask[:, keys - padded_keys(document) :] = True
    mask[:, keys - count :] = False
    return document.refit(mask=mask)


def blocked_rows(document: Document) -> list[int]:
    """The queries that may attend to nothing."""
    if document.mask is None or document.allowed is None:
        return []
    return [int(row) for row in np.flatnonzero(~document.allowed.any(axis=1))]


def _with_head_width(array: Array, heads: int, width: int) -> Array:
    leading = array.shape[:-1]
    return resized(array.reshape(*leading, heads, -1), *leading, heads, width).reshape(*leading, -1)


def active_options(document: Document) -> list[str]:
    """A word or two for each way in which the document departs from plain attention."""
    off = ", ".join(map(str, document.disabled_heads))
    scale = "no scaling" if document.scale == 1 else f"scale {document.scale_factor:g}"
    names = {
        scale: document.scale is not None,
        "sinusoidal positions": document.positions == "sinusoidal",
        "RoPE": document.positions == "rope",
        "interleaved RoPE": document.positions == "rope_interleaved",
        "multi-query" if document.kv_heads == 1 else "grouped-query": document.kv_heads < document.num_heads,
        "cross-attention": document.context is not None,
        "biases": has_biases(document),
        f"head {off} off": bool(off),
        **{name: name in document.values for name in SIMPLE_OPTIONS if name not in _WORDED},
        "given values": any(step.key and not step.title for step in document.graph.steps),
    }
    return [name for name, is_on in names.items() if is_on]


def has_biases(document: Document) -> bool:
    return any(getattr(document, name) is not None for name in BIASES)
