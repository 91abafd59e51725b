"""Numbers from text, as programs print them and people type them. Nothing is ever executed."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import msgspec
import numpy as np
from numpy.typing import NDArray

from mha_gui.basics.arrays import Array, frozen
from mha_gui.basics.errors import InputError, listed, shape_text
from mha_gui.document.changes.placing import MATRIX_KEYS
from mha_gui.document.keys import LABEL_KEYS, REQUIRED, convert, key_of
from mha_gui.formats import account, documents
from mha_gui.formats.apart import apart_if_long
from mha_gui.formats.pasted.assignments import Assignment, plain
from mha_gui.formats.pasted.cells import Pasted
from mha_gui.formats.pasted.literals import NotComputed
from mha_gui.formats.pasted.masks import from_additive, is_additive
from mha_gui.formats.pasted.names import QKV, assigned_keys, key_named, placed
from mha_gui.formats.pasted.printed import read_printed
from mha_gui.formats.pasted.products import PROJECTIONS
from mha_gui.formats.pasted.python.expressions import LONGEST_CODE
from mha_gui.formats.pasted.python.program import assignments, misses_inputs, program_assignments
from mha_gui.formats.pasted.tables import starts_as_table
from mha_gui.layers.checks import VECTOR, Numbers
from mha_gui.layers.layer import GIVEN

__all__ = [
    "QKV",
    "Encoded",
    "Pasted",
    "as_heads",
    "as_matrix",
    "described",
    "fields_of",
    "key_named",
    "lone_matrix",
    "matrix_fields",
    "read_any",
    "read_array",
    "read_matrix",
]


Encoded = NDArray[np.uint8]
"""UTF-8, which is how a long text comes from the clipboard."""


@apart_if_long
def read_any(text: str | Encoded, without: Collection[str] = ()) -> Pasted | dict[str, Any]:
    """The document keys that a text sets, or else its one matrix, which may be a mask of 0 and -inf.

    The keys in `without` are given some other way, so the text need not give them a value.
    """
    text = _tidied(text if isinstance(text, str) else str(text.data, "utf-8", "replace"))
    if _is_json_document(text):
        return documents.json_fields(text)
    program = program_assignments(text)
    if any(mark in text for mark in "=:<") and not starts_as_table(text):
        names_keys = any(key_named(each.name) or each.name in PROJECTIONS for each in program)
        is_whole = names_keys and not misses_inputs(program, text)
        values = fields_of(program if is_whole else assignments(text), text, without)
        # Such as the one line causal = True. Any further line could be a row of a matrix.
        only_settings = values and "[[" not in text and len(re.findall(r"\S.*", text[:9999])) <= len(values)
        if only_settings or values.keys() & {*MATRIX_KEYS, *QKV, "given", "layers"}:
            return values
    return as_matrix(_one_array(text, program), may_be_mask=True)


@apart_if_long
def read_matrix(text: str) -> Pasted:
    """The one matrix of finite numbers in a text. A single number, row or column is a matrix too."""
    text = _tidied(text)
    return as_matrix(_one_array(text, program_assignments(text)))


def read_array(text: str) -> Array:
    """A matrix, or one per head. It may hold nan and infinity; JSON's null is read as -inf."""
    return as_heads(read_printed(_tidied(text)).values)


def _one_array(text: str, program: Sequence[Assignment]) -> Pasted:
    """What a program ends with, or else the one array that is written out."""
    try:
        values, labels = _result_of(program) or read_printed(text)
    except InputError as error:
        is_code = "(" in text and (isinstance(error, NotComputed) or "[" not in text)
        if is_code and program and isinstance(reason := program[-1].value, InputError):
            raise reason from None
        raise
    shown = [each for each in program if not each.name and not isinstance(each.value, Pasted)]
    account.passed_over([placed(each) for each in shown if each.uses & {a.name for a in program}])
    if labels is None and "=" in text:
        for each in program or assignments(text):
            if each.name == "tokens" and isinstance(each.value, list):
                labels = (
                    convert("tokens", each.value) if values.shape[-2:-1] == (len(each.value),) else labels
                )
    return Pasted(values, labels)


def _result_of(program: Sequence[Assignment]) -> Pasted | None:
    """The array that goes into no other, if there is just one."""
    arrays = [each for each in program if isinstance(each.value, Pasted)]
    ends = {a.name: a for i, a in enumerate(arrays) if not any(a.name in b.uses for b in arrays[i + 1 :])}
    if len(ends) != 1:
        return None
    [(name, end)] = ends.items()
    # A later line that is not understood may have changed it.
    value = next(each for each in reversed(program) if each.name == name).value if name else end.value
    if isinstance(value, InputError):
        raise value
    return value if isinstance(value, Pasted) else None


def fields_of(found: Sequence[Assignment], text: str = "", without: Collection[str] = ()) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for key, value in assigned_keys(found, text, without).items():
        if isinstance(value, float) and key in MATRIX_KEYS:
            values |= matrix_fields(key, Pasted(np.array([[value]])))
        elif isinstance(value, Pasted) and key in (*MATRIX_KEYS, *QKV):
            for name, part in matrix_fields(key, value).items():
                values.setdefault(name, part)  # tokens that are stated win over row labels
        else:
            values[key] = (
                plain(value).tolist() if key == "tokens" and isinstance(value, Pasted) else plain(value)
            )
    return values


def described(values: Mapping[str, Any]) -> str:
    """Keys with their shapes or values, for saying what an import took."""

    def one(key: str, value: Any) -> str:
        if isinstance(value, np.ndarray):
            return f"{key.replace(GIVEN, '')} ({shape_text(value.shape)})"
        if isinstance(value, dict) and all(isinstance(each, np.ndarray) for each in value.values()):
            return listed([one(*each) for each in value.items()])
        return f"{key} = {value:g}" if type(value) in (int, float) else key

    inputs = {
        key: value for key, value in values.items() if key not in ("title", "description", "unrecorded")
    }
    return listed(
        [one(key, value) for key, value in inputs.items() if value is not None and value is not False]
    )


def lone_matrix(found: Pasted | dict[str, Any]) -> Pasted | None:
    """The matrix, if that and its labels are all that was found. Where it goes is then the user's choice."""
    if isinstance(found, Pasted):
        return found
    key, *others = [key for key in found if key not in LABEL_KEYS.values()] or [""]
    if others or key not in MATRIX_KEYS:
        return None
    matrix = convert(key, found[key]) if isinstance(found[key], list) else found[key]  # from short JSON
    if not isinstance(matrix, np.ndarray) or matrix.ndim > 2:
        return None
    labels = convert("tokens", found["tokens"]) if found.get("tokens") else found.get("context_tokens")
    values = as_matrix(Pasted(matrix)).values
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


def as_matrix(pasted: Pasted, *, may_be_mask: bool = False) -> Pasted:
    values = as_heads(pasted.values)
    if values.ndim == 3:
        raise InputError(
            f"This is {shape_text(values.shape)}: {len(values)} matrices. Take one, as with [0]."
        )
    if not np.isfinite(values).all() and not (may_be_mask and is_additive(values)):
        row, column = np.argwhere(~np.isfinite(values))[0]
        shown = "-inf or null" if values[row, column] < 0 else values[row, column]
        raise InputError(f"Row {row + 1}, column {column + 1} is {shown}; it should be a finite number.")
    return Pasted(frozen(np.require(values, np.float64, ["C", "O"])), pasted.row_labels)


def matrix_fields(key: str, pasted: Pasted) -> dict[str, Any]:
    """A matrix as the value of a key. The row labels of x or context become its token labels."""
    check = None if key in QKV else key_of(key).check
    try:
        if isinstance(check, Numbers) and check.depths == (2, 3):
            return {key: as_heads(pasted.values)}
        values, labels = as_matrix(Pasted(from_additive(pasted.values)) if key == "mask" else pasted)
    except InputError as error:
        raise InputError(f"{key}: {error}", key) from None
    if check == VECTOR and 1 in values.shape:
        return {key: values.ravel()}
    if labels and (labels_key := {**LABEL_KEYS, "q": "tokens"}.get(key)):
        return {key: values, labels_key: labels}
    return {key: values}


def _tidied(text: str) -> str:
    text = text.removeprefix("\ufeff")
    if "\r" in text:
        text = "\n".join(line.removeprefix("\n") for line in text.split("\r"))
    if "\x1b" in text:  # a terminal's colours
        text = re.sub(r"\x1b\[[\d;]*m", "", text)
    if ">" in text and ">>> " in text:
        text = re.sub(r"^(?:>>>|\.\.\.) ", "", text, flags=re.MULTILINE)
    if "=" in text and len(text) <= LONGEST_CODE:
        # Python would unpack "Then, X = [[1], [2]]", and take the X of "Tokens: X = ..." for a type.
        text = re.sub(r"(?m)^(?!W[qkvo])[A-Z][a-z]+[,:] +(?=(?:[Xx]|[Ww]_?\w+) *=)", "", text)
    return text


def _is_json_document(text: str) -> bool:
    if not re.match(r'\s*\{\s*"', text):
        return False
    try:
        keys = msgspec.json.decode(text, type=dict[str, msgspec.Raw])
    except (msgspec.DecodeError, RecursionError, UnicodeError):
        return not text.rstrip().rstrip(";").endswith("}")  # cut short; otherwise Python or JavaScript
    return any(key_named(key) in (*REQUIRED, "given", "layers") for key in keys)
