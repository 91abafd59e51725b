"""Numbers from text, as programs print them and people type them. Nothing is ever evaluated."""

import re
from typing import Any

import msgspec
import numpy as np

from mha_gui.basics.arrays import Array, frozen
from mha_gui.basics.errors import InputError, shape_text
from mha_gui.document.keys import BIASES, LABEL_KEYS, REQUIRED, convert
from mha_gui.document.placing import MATRIX_KEYS
from mha_gui.formats import documents
from mha_gui.formats.pasted.assignments import assignments
from mha_gui.formats.pasted.cells import Pasted
from mha_gui.formats.pasted.keys import assigned_keys, key_named, plain
from mha_gui.formats.pasted.printed import read_printed
from mha_gui.formats.pasted.tables import starts_as_table

__all__ = [
    "Pasted",
    "as_heads",
    "as_matrix",
    "key_named",
    "lone_matrix",
    "matrix_fields",
    "read_any",
    "read_array",
    "read_assignments",
    "read_fields",
    "read_matrix",
]


def read_matrix(text: str) -> Pasted:
    """The one matrix of finite numbers in a text. A single number, row or column is a matrix too."""
    text = _tidied(text)
    values, labels = as_matrix(read_printed(text))
    if labels is None and "=" in text:
        tokens = read_assignments(text).get("tokens")
        labels = tuple(tokens) if isinstance(tokens, list) and len(tokens) == len(values) else None
    return Pasted(values, labels)


def read_array(text: str) -> Array:
    """A matrix, or one per head. It may hold nan and infinity; JSON's null is read as -inf."""
    return as_heads(read_printed(_tidied(text)).values)


def read_assignments(text: str) -> dict[str, Any]:
    """Every `name = literal`, by lower-cased name: arrays as written, numbers, flags, text, lists of text."""
    found = assignments(_tidied(text))
    return {each.name: plain(each.value) for each in found if not isinstance(each.value, InputError)}


def read_fields(text: str) -> dict[str, Any]:
    """The document keys that a JSON object or a block of assignments gives; there may be none."""
    text = _tidied(text)
    if _is_json_document(text):
        return documents.json_fields(text)
    if not any(mark in text for mark in "=:<") or starts_as_table(text):
        return {}
    values: dict[str, Any] = {}
    for key, value in assigned_keys(text).items():
        if isinstance(value, float) and key in MATRIX_KEYS:
            values |= matrix_fields(key, Pasted(np.array([[value]])))
        elif isinstance(value, Pasted) and key in MATRIX_KEYS:
            for name, part in matrix_fields(key, value).items():
                values.setdefault(name, part)  # tokens that are stated win over row labels
        else:
            values[key] = (
                plain(value).tolist() if key == "tokens" and isinstance(value, Pasted) else plain(value)
            )
    return values


def read_any(text: str) -> Pasted | dict[str, Any]:
    """The document keys that a text sets, or else its one matrix."""
    values = read_fields(text)
    only_settings = values and "[[" not in text and len(re.findall(r"\S.*", text[:9999])) <= len(values)
    return values if only_settings or values.keys() & set(MATRIX_KEYS) else read_matrix(text)


def lone_matrix(found: Pasted | dict[str, Any]) -> Pasted | None:
    """The matrix, if that and its labels are all that was found. Where it goes is then the user's choice."""
    if isinstance(found, Pasted):
        return found
    key, *others = [key for key in found if key not in LABEL_KEYS.values()] or [""]
    if others or key not in MATRIX_KEYS or not isinstance(found[key], np.ndarray):
        return None
    labels = convert("tokens", found["tokens"]) if found.get("tokens") else found.get("context_tokens")
    values = as_matrix(Pasted(found[key])).values
    return Pasted(values, tuple(labels) if labels and len(labels) == len(values) else None)


def as_heads(values: Array) -> Array:
    """Two axes or three, without leading axes of one."""
    if values.size == 0:
        raise InputError("There are no numbers in the brackets.")
    while values.ndim > 2 and len(values) == 1:
        values = values[0]
    if values.ndim > 3:
        raise InputError(
            f"This is {shape_text(values.shape)}: a batch of {len(values)}. Take one item of it."
        )
    return np.atleast_2d(values)


def as_matrix(pasted: Pasted) -> Pasted:
    values = as_heads(pasted.values)
    if values.ndim == 3:
        raise InputError(
            f"This is {shape_text(values.shape)}: {len(values)} matrices. Take one, as with [0]."
        )
    if not np.isfinite(values).all():
        row, column = np.argwhere(~np.isfinite(values))[0]
        shown = "-inf or null" if values[row, column] < 0 else values[row, column]
        raise InputError(f"Row {row + 1}, column {column + 1} is {shown}; it should be a finite number.")
    return Pasted(frozen(np.require(values, np.float64, ["C", "O"])), pasted.row_labels)


def matrix_fields(key: str, pasted: Pasted) -> dict[str, Any]:
    """A matrix as the value of a key. The row labels of x or context become its token labels."""
    try:
        values, labels = as_matrix(pasted)
    except InputError as error:
        raise InputError(f"{key}: {error}", key) from None
    if key in BIASES and 1 in values.shape:
        return {key: values.ravel()}
    if labels and key in LABEL_KEYS:
        return {key: values, LABEL_KEYS[key]: labels}
    return {key: values}


def _tidied(text: str) -> str:
    text = text.removeprefix("\ufeff")
    if "\r" in text:
        text = "\n".join(line.removeprefix("\n") for line in text.split("\r"))
    if "\x1b" in text:  # a terminal's colours
        text = re.sub(r"\x1b\[[\d;]*m", "", text)
    if ">" in text and ">>> " in text:
        text = re.sub(r"^(?:>>>|\.\.\.) ", "", text, flags=re.MULTILINE)
    return text


def _is_json_document(text: str) -> bool:
    if not re.match(r'\s*\{\s*"', text):
        return False
    try:
        keys = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return not text.rstrip().rstrip(";").endswith("}")  # cut short; otherwise Python or JavaScript
    return any(key_named(key) in REQUIRED for key in keys)
