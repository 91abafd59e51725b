"""Putting imported numbers into a document, and saying what else had to change."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from mha_gui.basics import limits
from mha_gui.basics.arrays import Array
from mha_gui.basics.cells import Region
from mha_gui.basics.errors import InputError, counted, listed, shape_text
from mha_gui.document import keys
from mha_gui.document.addresses import matrix_shape
from mha_gui.document.changes import edits, resizing, variants
from mha_gui.document.document import Document
from mha_gui.document.keys import LABEL_KEYS
from mha_gui.layers.attention import ATTENTION
from mha_gui.layers.checks import Numbers

MATRIX_KEYS = ("x", *(name for name, key in ATTENTION.keys.items() if isinstance(key.check, Numbers)))


class Placed(NamedTuple):
    document: Document
    side_effects: str  # a sentence, or empty if nothing else changed


def is_whole(
    document: Document, field: str, shape: tuple[int, ...], row: int, column: int, stands_alone: bool
) -> bool:
    """Whether what is pasted at (row, column) is meant as the whole matrix, not as a block of it.

    It `stands_alone` if it is written as a matrix, in brackets or with labels, and is not just copied cells.
    """
    height, width = matrix_shape(document.graph.named[field])
    too_tall, too_wide = row + shape[0] > height, column + shape[1] > width
    stands_alone &= min(shape) > 1
    if (row, column) == (0, 0):
        return too_tall or too_wide or stands_alone
    if field in LABEL_KEYS and not too_wide and not stands_alone:
        return False  # further tokens
    return (too_tall or too_wide) and (stands_alone or (shape[0] >= height and shape[1] >= width))


def with_block(
    document: Document,
    field: str,
    values: Array,
    row: int,
    column: int,
    labels: Sequence[str] | None = None,
    head: int | None = None,
) -> Placed:
    """Overwrite cells from (row, column). Rows past the end of x or context are new tokens."""
    before = document
    bottom, right = row + len(values), column + values.shape[1]
    step = document.graph.named[field]
    height, width = matrix_shape(step)
    if right > width or (bottom > height and field not in LABEL_KEYS):
        raise InputError(
            f"A block of {shape_text(values.shape)} does not fit there: {field} has room for "
            f"{height - row} x {width - column}."
            + f" To replace all of {field}, paste at its first cell."
            * bool(step.key),
            field,
        )
    if bottom > height:
        document = resizing.with_token_count(document, bottom, field)
    document = edits.with_values(
        document, Region(field, range(row, bottom), range(column, right), head), values
    )
    if labels and field in LABEL_KEYS:
        old = document.query_labels if field == "x" else document.key_labels
        document = document.replace(**{LABEL_KEYS[field]: (*old[:row], *labels, *old[bottom:])})
    return _placed(before, document, {field})


def with_fields(document: Document, values: Mapping[str, Any]) -> Placed:
    """Set some keys. Those not given are resized to fit, and a head count that cannot stay is lowered."""
    given: dict[str, Any] = {
        key: None if value is None else keys.convert(key, value) for key, value in values.items()
    }
    fitted = document
    is_plain = not document.has_layers and all(name in document.values for name in keys.REQUIRED)
    for key in ("x", "context", "w_o", "w_v", "w_k", "w_q"):
        if is_plain and given.get(key) is not None:
            fitted = _fitted(fitted, key, *given[key].shape)
    changes = dict(given)
    if given.get("num_heads") is not None:
        changes = resizing.head_count_changes(fitted, given["num_heads"]) | changes
    for key, labels_key in LABEL_KEYS.items():
        if key in given and len(getattr(document, labels_key) or ()) != len(
            getattr(fitted, labels_key) or ()
        ):
            changes.setdefault(labels_key, None)
    return _placed(document, (fitted.replace if is_plain else fitted.refit)(**changes), set(given))


def completed(values: Mapping[str, Any], additions: Mapping[str, Any]) -> dict[str, Any]:
    """A file's keys, overridden or completed. Labels that no longer fit their matrix are dropped."""
    merged = {**values, **additions}
    for key, labels_key in LABEL_KEYS.items():
        labels = merged.get(labels_key)
        if (
            key in additions
            and labels_key not in additions
            and isinstance(labels, Sequence)
            and len(labels) != len(additions[key])
        ):
            del merged[labels_key]
    # Trained weights do not record their heads, but keys narrower than queries can only be shared.
    if "num_heads" not in values and "num_heads" in additions and (group := sharing(merged)) > 1:
        merged.setdefault("num_kv_heads", max(1, merged["num_heads"] // group))
    return merged


def missing_keys(values: Mapping[str, Any]) -> list[str]:
    """Of a plain document. With layers or given values, `Document.create` says what is missing."""
    if values.get("layers") is not None or values.get("given") is not None:
        return []
    return [key for key in keys.REQUIRED if values.get(key) is None]


def sharing(values: Mapping[str, Any]) -> int:
    """How many query heads share a key head, to judge by the widths of w_q and w_k."""
    q, k = (keys.convert(key, values[key]).shape[1] if key in values else 0 for key in ("w_q", "w_k"))
    return q // k if q and k and q % k == 0 else 1


def _fitted(document: Document, field: str, rows: int, columns: int) -> Document:
    """The document, resized so that `field` has this shape."""
    if field == "context" and document.context is None:
        document = variants.with_context(document, True).replace(context_tokens=None)
    if field == "w_o" and document.w_o is None:
        document = variants.with_output_projection(document, True)
    if getattr(document, field).shape == (rows, columns):
        return document
    if field in LABEL_KEYS:
        limits.check_tokens(rows, field)
        resize = resizing.with_width if field == "x" else resizing.with_context_width
        if rows < len(getattr(document, field)):
            return resize(resizing.with_token_count(document, rows, field), columns)
        return resizing.with_token_count(resize(document, columns), rows, field)
    if field == "w_o":
        if rows == columns and document.width == document.output_width == document.num_heads * document.d_v:
            document = resizing.with_width(document, rows)
        return _with_columns(document, field, rows, columns)
    if field == "w_q" or document.context is None:
        document = resizing.with_width(document, rows)
    else:
        document = resizing.with_context_width(document, rows)
    return _with_columns(document, field, columns, document.output_width)


def _with_columns(document: Document, field: str, total: int, output_width: int) -> Document:
    """Make the heads of `field` span `total` columns (rows, for w_o), with fewer heads if they must."""
    group = document.num_heads // document.kv_heads
    per_kv_head = group if field in ("w_q", "w_o") else 1
    unit = 2 if document.uses_rope and field in ("w_q", "w_k") else 1
    counts = range(document.kv_heads, 0, -1)
    kv_heads = next((count for count in counts if total % (count * per_kv_head * unit) == 0), None)
    if kv_heads is None:
        raise InputError(
            f"{field} would span {counted(total, 'column')} of heads, but with RoPE or shared heads as they "
            f"are now, that should be a multiple of {per_kv_head * unit}.",
            field,
        )
    head_width = total // (kv_heads * per_kv_head)
    d_k, d_v = (head_width, document.d_v) if field in ("w_q", "w_k") else (document.d_k, head_width)
    limits.check_width(kv_heads * group * max(d_k, d_v), field)
    return resizing.with_sizes(document, kv_heads * group, d_k, d_v, output_width)


def _placed(before: Document, after: Document, given: set[str]) -> Placed:
    changes = []
    for name in ("num_heads", "num_kv_heads"):
        if name not in given and (count := getattr(after, name)) not in (None, getattr(before, name)):
            changes.append(f"{name} is now {count}")
    by_shape: dict[tuple[int, ...], list[str]] = {}
    grew = False
    for name in after.inputs:
        old, new = np.shape(before.values.get(name, 0)), np.shape(after.values.get(name, 0))
        if name not in given and new and old != new:
            by_shape.setdefault(new, []).append(name)
            grew |= name != "mask" and any(a < b for a, b in zip(old, new, strict=False))
    for shape, names in by_shape.items():
        size = shape_text(shape) if len(shape) == 2 else f"{shape[0]} long"
        changes.append(f"{listed(names)} {'is' if len(names) == 1 else 'are'} now {size}")
    if grew:
        changes.append("new cells are 0")
    return Placed(after, f"To fit, {'; '.join(changes)}." if changes else "")
