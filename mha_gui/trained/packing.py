"""The ways in which one matrix may hold w_q, w_k and w_v."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mha_gui.basics.errors import InputError

PACKINGS = {
    "blocks": "All of Q, then all of K, then all of V",
    "per_head": "Q, K and V of one head, then of the next",
    "per_column": "A column each of Q, K and V in turn",
}


def repacked(fields: Mapping[str, Any], packing: str, order: str = "qkv") -> dict[str, Any]:
    """Weights and biases that were cut into three blocks, cut in another way."""
    result = dict(fields)
    if (packing, order) == ("blocks", "qkv"):
        return result
    widths = {letter: np.shape(fields[f"w_{letter}"])[1] for letter in "qkv"}
    groups = {
        "blocks": 1,
        "per_head": fields.get("num_kv_heads") or fields["num_heads"],
        "per_column": min(widths.values()),
    }[packing]
    if groups < 1 or any(width % groups for width in widths.values()):
        raise InputError(f"The packed projection does not divide into {groups} equal groups.", "num_heads")
    edges = np.cumsum([widths[letter] // groups for letter in order[:2]])
    for kind in "wb":
        parts: list[Any] = [fields.get(f"{kind}_{letter}") for letter in "qkv"]
        if all(part is not None for part in parts):
            whole = np.concatenate(parts, axis=-1)
            grouped = whole.reshape(*whole.shape[:-1], groups, -1)
            for letter, part in zip(order, np.split(grouped, edges, axis=-1), strict=True):
                result[f"{kind}_{letter}"] = part.reshape(*whole.shape[:-1], -1)
    return result
