"""Any file that holds a document, part of one, or a single matrix."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.basics.errors import InputError
from mha_gui.document import keys
from mha_gui.document.changes.placing import MATRIX_KEYS, completed, missing_keys
from mha_gui.document.keys import LABEL_KEYS
from mha_gui.formats import account, archives, documents, pasted, weights
from mha_gui.formats.apart import apart_if_long
from mha_gui.formats.files import read_text, reading
from mha_gui.formats.pasted import QKV, Pasted
from mha_gui.formats.pasted.assignments import Assignment
from mha_gui.formats.sheets import read_workbook
from mha_gui.layers.attention import ATTENTION

_ARRAY_SUFFIXES = (".npy", ".xlsx", ".xlsm")
_UNREAD_SUFFIXES = {".xls": ".xlsx or .csv", ".ods": ".xlsx or .csv", ".mat": ".csv, with writematrix"}
# A `mask` or `scale` there may be the module's own buffer, whose meaning only its code knows.
_BESIDE_WEIGHTS = ("x", "context", "tokens", "context_tokens", "num_heads", "num_kv_heads", "causal")
BINARY_SUFFIXES = (*_ARRAY_SUFFIXES, *_UNREAD_SUFFIXES, *weights.PICKLE_SUFFIXES)


@apart_if_long
def read_any_file(
    path: Path, layer: str | None = None, without: Collection[str] = (), wanted: str | None = None
) -> Pasted | dict[str, Any]:
    """The document keys that a file holds, or its one matrix if it does not say which that is.

    The keys in `without` are given some other way, so code need not give them a value. `wanted` chooses
    among a workbook's tables.
    """
    with reading(path), account.about(path.name):
        suffix = path.suffix.lower()
        if weights.holds_layers(path):
            return _layer_with_inputs(path, layer, without)
        if layer is not None:
            raise InputError("A layer was chosen, but this is not a file of trained weights.")
        if suffix == ".npz":
            names = archives.npz_headers(path)
            if len(names) == 1 and pasted.key_named(*names) is None:
                return pasted.as_matrix(_numbers(*archives.npz_arrays(path).values()), may_be_mask=True)
            if sorted(name.lower() for name in names) == sorted(QKV):
                arrays = archives.npz_arrays(path).items()
                return pasted.fields_of(
                    [Assignment(name.lower(), name, _numbers(each)) for name, each in arrays]
                )
            return documents.npz_fields(path)
        if suffix in _ARRAY_SUFFIXES:
            found = _stored(path, wanted, without)
            return pasted.as_matrix(found, may_be_mask=True) if isinstance(found, Pasted) else found
        text = _text(path)
        if suffix == ".json" and not re.match(r'\s*(?:\[|\{\s*"[qkvQKV]")', text):
            return documents.json_fields(text)
        return pasted.read_any(text, without)


def read_fields(path: Path, layer: str | None = None, without: Collection[str] = ()) -> dict[str, Any]:
    """The keys that the file holds, for `whole_fields`. Some that a document needs may be missing.

    A lone matrix is the input that its file is named after, or else x.
    """
    found = read_any_file(path, layer, without)
    if not isinstance(found, Pasted):
        return found
    with reading(path), account.about(path.name):
        return pasted.matrix_fields(input_named(path) or "x", found)


def lacking(values: Mapping[str, Any]) -> list[str]:
    """What has to be added to make a document. Only trained weights need their heads said."""
    if values.keys() & QKV and not values.keys() & {*keys.WEIGHTS[:3], "given"}:
        return [key for key in QKV if key not in values]
    return missing_keys(values) + ["num_heads"] * ("unrecorded" in values and "num_heads" not in values)


def whole_fields(values: Mapping[str, Any], additions: Mapping[str, Any]) -> dict[str, Any]:
    """What was read and what overrides or completes it, ready for `Document.create`."""
    fields = weights.settled(completed(values, additions))
    if not fields.keys() & {"num_heads", "layers", "given"}:
        account.note("No num_heads is given, so there is one head.")
    if given := {key: fields.pop(key) for key in QKV if key in fields}:
        earlier = fields.get("given")
        fields["given"] = {**earlier, **given} if isinstance(earlier, Mapping) else given
    queries = given.get("q", fields.get("x"))
    return with_mask_rows(fields, len(queries) if isinstance(queries, list | np.ndarray) else 1)


def with_mask_rows(values: Mapping[str, Any], queries: int) -> dict[str, Any]:
    """A mask of one row marks the padding, which is the same for every query."""
    key = next((key for key in values if key.endswith(".mask")), "mask")
    mask = values.get(key)
    if queries == 1 or not isinstance(mask, np.ndarray) or mask.shape[:-1] != (1,):
        return dict(values)
    account.note("Used the mask's one row for every query.")
    return {**values, key: np.repeat(mask, queries, axis=0)}


def is_document(path: Path, values: Mapping[str, Any]) -> bool:
    """Whether a file that gave `values` is a whole document, and so may be saved over."""
    is_whole = not missing_keys(values) and "unrecorded" not in values
    return is_whole and path.suffix.lower() in (".json", ".npz")


def input_named(path: Path) -> str | None:
    key = pasted.key_named(path.stem) or path.stem.lower()
    return key if key in (*MATRIX_KEYS, *QKV) else None


def read_input(path: Path, key: str) -> dict[str, Any]:
    """One input from a file, with its token labels if it has any."""
    may_be_per_head = key in ATTENTION.keys and "heads" in ATTENTION.keys[key].axes
    if may_be_per_head and path.suffix.lower() not in (".json", ".npz", ".py"):
        with account.about(path.name):
            return {key: read_array_file(path, key)}
    found = read_any_file(path, wanted=key)
    with reading(path), account.about(path.name):
        if (matrix := pasted.lone_matrix(found)) is not None:
            return pasted.matrix_fields(key, matrix)
    assert isinstance(found, dict)
    if key not in found:
        raise InputError(f"{path.name} holds {', '.join(found) or 'nothing'}, but no {key}.", key)
    return {name: value for name, value in found.items() if name in (key, LABEL_KEYS.get(key))}


@apart_if_long
def read_array_file(path: Path, wanted: str = "output") -> Array:
    """A matrix, or one per head. It may hold nan and infinity."""
    with reading(path):
        if path.suffix.lower() in _ARRAY_SUFFIXES and isinstance(found := _stored(path, wanted), Pasted):
            return pasted.as_heads(found.values)
        return pasted.read_array(_text(path))


def layer_names(path: Path) -> list[str]:
    """The attention layers in a file of trained weights. Any other file has none."""
    with reading(path):
        return weights.layer_names(path) if weights.holds_layers(path) else []


def _layer_with_inputs(path: Path, layer: str | None, without: Collection[str]) -> dict[str, Any]:
    """An .npz may hold a layer's inputs too, as after np.savez(path, x=x, **state_dict)."""
    names = weights.npz_names(path) if path.suffix.lower() == ".npz" else []
    inputs = [name for name in names if pasted.key_named(name) in _BESIDE_WEIGHTS]
    values = weights.read_layer(path, layer, inputs)
    account.passed_over([name for name in names if name.lower().endswith("mask") and "." not in name])
    found = []
    for name, array in archives.npz_arrays(path, inputs).items() if inputs else ():
        if array.ndim == 3 and len(array) > 1 and array.shape[1] == 1:
            account.note(f"Read {name} as (tokens, batch, width).")  # nn.MultiheadAttention's default
            array = array[:, 0]
        found.append(Assignment(name.lower(), name, _numbers(array) if array.ndim > 1 else array.tolist()))
    return completed(values, pasted.fields_of(found, without=without))


def _stored(path: Path, wanted: str | None, without: Collection[str] = ()) -> Pasted | dict[str, Any]:
    if path.suffix.lower() != ".npy":
        return read_workbook(path, wanted, without)
    with path.open("rb") as file:
        return _numbers(archives.read_npy(file, "The array"))


def _numbers(array: Any) -> Pasted:
    if array.dtype.kind not in "biuf":
        raise InputError(f"The array holds {array.dtype.name} values; it should hold real numbers.")
    return Pasted(np.asarray(array, dtype=np.float64))


def _text(path: Path) -> str:
    if advice := _UNREAD_SUFFIXES.get(path.suffix.lower()):
        raise InputError(f"{path.suffix} files are not read. Save it as {advice}.")
    if path.suffix.lower() in weights.PICKLE_SUFFIXES:
        raise InputError("This is a pickle, which is never opened. Save the tensor with numpy.save.")
    text = read_text(path)
    if path.suffix.lower() == ".csv" and re.fullmatch(r"(?:-?\d+,\d+\s*)++", text):
        return text.replace(",", ";")  # in a file of this name, 1,25 is two cells
    return text
