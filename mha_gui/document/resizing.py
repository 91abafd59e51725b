"""Changing a document's sizes while keeping the values that remain. New cells are zero."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mha_gui.basics import limits
from mha_gui.basics.arrays import Array, frozen
from mha_gui.document.document import Document
from mha_gui.document.keys import LABEL_KEYS


def resized(array: Array, *shape: int) -> Array:
    """The top left of `array` in a new shape."""
    if array.shape == shape:
        return array
    result = np.zeros(shape)
    kept = tuple(slice(min(old, new)) for old, new in zip(array.shape, shape, strict=True))
    result[kept] = array[kept]
    return frozen(result)


def with_tokens(document: Document, order: Sequence[int | None], field: str = "x") -> Document:
    """Rebuild the rows of x or context: each entry of `order` is an old row, or None for a new token."""
    limits.check_tokens(len(order), field)
    is_new = np.array([row is None for row in order], dtype=bool)
    rows = np.array([row or 0 for row in order], dtype=int)
    matrix = getattr(document, field)[rows]
    matrix[is_new] = 0
    changes: dict[str, Any] = {field: frozen(matrix)}
    labels_key = LABEL_KEYS[field]
    if getattr(document, labels_key) is not None:
        labels = getattr(document, labels_key)
        numbers = range(len(labels), 3 * limits.MAX_TOKENS)
        unused = (label for i in numbers if (label := f"{'t' if field == 'x' else 'c'}{i}") not in labels)
        changes[labels_key] = [next(unused) if row is None else labels[row] for row in order]
    if (mask := document.mask) is not None:
        if field == "x":
            mask = mask[rows] | is_new[:, None]
        if field == "context" or document.context is None:
            mask = mask[:, rows] | is_new
        changes["mask"] = mask
    return document.replace(**changes)


def with_token_count(document: Document, count: int, field: str = "x") -> Document:
    limits.check_tokens(count, field)
    old = len(getattr(document, field))
    return with_tokens(document, [row if row < old else None for row in range(count)], field)


def with_width(document: Document, width: int) -> Document:
    """Change the width of x. Widths that equalled it follow, with fewer heads if they must."""
    limits.check_width(width, "x")
    old, heads, group = document.width, document.num_heads, document.num_heads // document.kv_heads
    d_k, d_v = document.d_k, document.d_v
    if _heads_follow_width(document):
        unit = 2 if document.uses_rope else 1
        counts = range(heads, 0, -group)
        if (fitting := next((count for count in counts if width % (count * unit) == 0), None)) is not None:
            heads, d_k = fitting, width // fitting
            d_v = d_k if document.d_v == document.d_k else d_v
    source_width = width if document.context is None else document.context.shape[1]
    kv_heads = heads // group
    output_width = width if document.output_width == old else document.output_width
    shapes = {
        "x": (document.num_queries, width),
        "w_q": (width, heads * d_k),
        "w_k": (source_width, kv_heads * d_k),
        "w_v": (source_width, kv_heads * d_v),
        "w_o": (heads * d_v, output_width),
    }
    return document.replace(**resized_inputs(document, shapes), **head_count_changes(document, heads))


def width_step(document: Document) -> int:
    """The smallest change of width that keeps the head count."""
    return document.num_heads * (2 if document.uses_rope else 1) if _heads_follow_width(document) else 1


def with_context_width(document: Document, width: int) -> Document:
    limits.check_width(width, "context")
    shapes = {name: (width, getattr(document, name).shape[1]) for name in ("w_k", "w_v")}
    return document.replace(**resized_inputs(document, {"context": (document.num_keys, width), **shapes}))


def with_num_heads(document: Document, count: int) -> Document:
    """Split the same matrices into another number of heads."""
    return document.replace(**head_count_changes(document, count))


def valid_head_counts(document: Document) -> list[int]:
    group = document.num_heads // document.kv_heads
    unit = 2 if document.uses_rope else 1
    most = min(document.w_q.shape[1], limits.MAX_WEIGHTS // (document.num_queries * document.num_keys))
    return [
        count
        for count in range(group, most + 1, group)
        if document.w_q.shape[1] % (count * unit) == 0 and document.w_v.shape[1] % (count // group) == 0
    ]


def head_count_changes(document: Document, count: int) -> dict[str, Any]:
    """The keys that follow `num_heads`. As many query heads as before share each key-value head."""
    group = document.num_heads // document.kv_heads
    return {
        "num_heads": count,
        "num_kv_heads": None if group == 1 else max(1, count // group),
        "disabled_heads": [head for head in document.disabled_heads if head < count],
    }


def resized_inputs(document: Document, shapes: dict[str, tuple[int, int]]) -> dict[str, Array]:
    """Those of the named matrices that the document has, in their new shapes, with their biases."""
    changes = {}
    for name, shape in shapes.items():
        if (matrix := getattr(document, name)) is None:
            continue
        changes[name] = resized(matrix, *shape)
        if name.startswith("w_") and (bias := getattr(document, f"b_{name[2]}")) is not None:
            changes[f"b_{name[2]}"] = resized(bias, shape[1])
    return changes


def _heads_follow_width(document: Document) -> bool:
    return bool(document.w_q.shape[1] == document.width)
