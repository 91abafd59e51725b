"""Changing a document's sizes while keeping the values that remain. New cells are zero."""

from collections.abc import Sequence
from itertools import repeat
from typing import Any

import numpy as np

from mha_gui.basics import limits
from mha_gui.basics.arrays import resized
from mha_gui.basics.errors import InputError, listed
from mha_gui.document.document import Document
from mha_gui.document.keys import LABEL_KEYS, key_of
from mha_gui.layers.layer import GIVEN


def with_tokens(document: Document, order: Sequence[int | None], field: str = "x") -> Document:
    """Rebuild the rows of x or context: each entry of `order` is an old row, or None for a new token.

    Whatever else has a place for each token follows, such as a mask or given values.
    """
    limits.check_tokens(len(order), field)
    is_new = np.array([row is None for row in order], dtype=bool)
    rows = np.array([row or 0 for row in order], dtype=int)
    changes: dict[str, Any] = {}
    for step in document.graph.steps:
        for place, axis in enumerate(step.axes if step.key else ()):
            if axis.rows_of == field:
                array = changes.get(step.key, document.get(step.key)).take(rows, axis=place)
                is_whole_given = step.title and GIVEN in step.key  # nothing could compute a new row
                array.swapaxes(0, place)[is_new] = 0 if is_whole_given else key_of(step.key).blank
                changes[step.key] = array
    if (labels := document.get(LABEL_KEYS[field])) is not None:
        numbers = range(len(labels), 3 * limits.MAX_TOKENS)
        unused = (label for i in numbers if (label := f"{'t' if field == 'x' else 'c'}{i}") not in labels)
        new = repeat(labels[-1]) if "0.vocabulary" in document.values else unused
        changes[LABEL_KEYS[field]] = [next(new) if row is None else labels[row] for row in order]
    if field == "x":
        changes |= _reordered_ids(document, order)
    return document.refit(**changes)


def _reordered_ids(document: Document, order: Sequence[int | None]) -> dict[str, list[int]]:
    """An embedding's ids go with their tokens, and a new token repeats the last. Positions stay in order."""
    changes = {
        key: [ids[-1 if row is None else row] for row in order]
        for key in ("0.ids", "0.segment_ids")
        if (ids := document.values.get(key))
    }
    if places := document.values.get("0.position_ids"):
        changes["0.position_ids"] = [*places, *range(places[-1] + 1, places[-1] + len(order))][: len(order)]
    return changes


def with_token_count(document: Document, count: int, field: str = "x") -> Document:
    limits.check_tokens(count, field)
    old = document.num_queries if field == "x" else document.num_keys
    return with_tokens(document, [row if row < old else None for row in range(count)], field)


def with_width(document: Document, width: int) -> Document:
    """Change the width of x. Widths that equalled it follow, with fewer heads if they must."""
    limits.check_width(width, "x")
    require_inputs(document, "x")
    if document.has_layers:
        return document.refit(x=resized(document.x, document.num_queries, width))
    old, heads, group = document.width, document.num_heads, document.num_heads // document.kv_heads
    d_k, d_v = document.d_k, document.d_v
    if _heads_follow_width(document):
        unit = 2 if document.uses_rope else 1
        counts = range(heads, 0, -group)
        if (fitting := next((count for count in counts if width % (count * unit) == 0), None)) is not None:
            heads, d_k = fitting, width // fitting
            d_v = d_k if document.d_v == document.d_k else d_v
    output_width = width if document.output_width == old else document.output_width
    return with_sizes(
        document, heads, d_k, d_v, output_width, x=resized(document.x, document.num_queries, width)
    )


def with_sizes(
    document: Document, heads: int, d_k: int, d_v: int, output_width: int, **changes: Any
) -> Document:
    """Set the columns of w_q, w_v and w_o, from which every other size of attention follows."""
    require_inputs(document, "w_q", "w_v")
    width = changes.get("x", document.x).shape[1]
    source_width = width if document.context is None else document.context.shape[1]
    changes["w_q"] = resized(document.w_q, width, heads * d_k)
    changes["w_v"] = resized(
        document.w_v, source_width, heads * document.kv_heads // document.num_heads * d_v
    )
    if document.w_o is not None:
        changes["w_o"] = resized(document.w_o, heads * d_v, output_width)
    return document.refit(**changes, **head_count_changes(document, heads))


def require_inputs(document: Document, *names: str) -> None:
    """For a change that needs them, in a document whose Q, K or V may be given instead."""
    if absent := [name for name in names if name not in document.values]:
        raise InputError(f"That would change {listed(absent)}, which this document does not have.", absent[0])


def width_step(document: Document) -> int:
    """The smallest change of width that keeps the head count."""
    return document.num_heads * (2 if document.uses_rope else 1) if _heads_follow_width(document) else 1


def with_context_width(document: Document, width: int) -> Document:
    limits.check_width(width, "context")
    require_inputs(document, "context")
    return document.refit(context=resized(document.source, document.num_keys, width))


def with_num_heads(document: Document, count: int) -> Document:
    """Split the same matrices into another number of heads."""
    kept = {name: document.get(name) for name in ("w_k", "w_o")}  # a misfit there is refused, not resized
    return document.refit(**kept, **head_count_changes(document, count))


def valid_head_counts(document: Document) -> list[int]:
    group = document.num_heads // document.kv_heads
    unit = 2 if document.uses_rope else 1
    most = min(
        document.num_heads * document.d_k, limits.MAX_WEIGHTS // (document.num_queries * document.num_keys)
    )
    return [
        count
        for count in range(group, most + 1, group)
        if document.num_heads * document.d_k % (count * unit) == 0
        and document.kv_heads * document.d_v % (count // group) == 0
    ]


def head_count_changes(document: Document, count: int) -> dict[str, Any]:
    """The keys that follow `num_heads`. As many query heads as before share each key-value head."""
    group = document.num_heads // document.kv_heads
    return {
        "num_heads": count,
        "num_kv_heads": None if group == 1 else max(1, count // group),
        "disabled_heads": [head for head in document.disabled_heads if head < count],
    }


def _heads_follow_width(document: Document) -> bool:
    return document.w_q is not None and int(document.w_q.shape[1]) == document.width
