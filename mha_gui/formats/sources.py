"""Any file that holds a document, part of one, or a single matrix."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.basics.errors import InputError
from mha_gui.document.keys import LABEL_KEYS
from mha_gui.document.placing import MATRIX_KEYS, missing_keys
from mha_gui.formats import documents, pasted, weights
from mha_gui.formats.files import reading
from mha_gui.formats.pasted import Pasted
from mha_gui.formats.sheets import read_workbook

_ARRAY_SUFFIXES = (".npy", ".xlsx", ".xlsm")
_UNREAD_SUFFIXES = {".xls": ".xlsx or .csv", ".ods": ".xlsx or .csv", ".mat": ".csv, with writematrix"}


def read_any_file(path: Path, layer: str | None = None) -> Pasted | dict[str, Any]:
    """The document keys that a file holds, or its one matrix if it does not say which that is."""
    with reading(path):
        suffix = path.suffix.lower()
        if weights.holds_layers(path):
            return weights.read_layer(path, layer)
        if layer is not None:
            raise InputError("A layer was chosen, but this is not a file of trained weights.")
        if suffix == ".npz":
            arrays = documents.npz_arrays(path)
            if len(arrays) == 1 and pasted.key_named(*arrays) is None:
                return pasted.as_matrix(_numbers(*arrays.values()))
            return documents.npz_fields(arrays)
        if suffix in _ARRAY_SUFFIXES:
            found = _stored(path, None)
            if isinstance(found, Pasted):
                return pasted.as_matrix(found)
            return {k: v for key, sheet in found.items() for k, v in pasted.matrix_fields(key, sheet).items()}
        text = _text(path)
        if suffix == ".json" and not text.lstrip().startswith("["):
            return documents.json_fields(text)
        return pasted.read_any(text)


def read_fields(path: Path, layer: str | None = None) -> dict[str, Any]:
    """The keys that the file holds, for `Document.create`. Some that it needs may be missing.

    A lone matrix is the input that its file is named after, or else x.
    """
    found = read_any_file(path, layer)
    return pasted.matrix_fields(input_named(path) or "x", found) if isinstance(found, Pasted) else found


def is_document(path: Path, values: Mapping[str, Any]) -> bool:
    """Whether a file that gave `values` is a whole document, and so may be saved over."""
    return not missing_keys(values) and path.suffix.lower() in (".json", ".npz")


def input_named(path: Path) -> str | None:
    key = pasted.key_named(path.stem)
    return key if key in MATRIX_KEYS else None


def read_input(path: Path, key: str) -> dict[str, Any]:
    """One input from a file, with its token labels if it has any."""
    if path.suffix.lower() in _ARRAY_SUFFIXES:
        with reading(path):
            found = _stored(path, key)
    else:
        found = read_any_file(path)
    with reading(path):
        if (matrix := pasted.lone_matrix(found)) is not None:
            return pasted.matrix_fields(key, matrix)
    assert isinstance(found, dict)
    if key not in found:
        raise InputError(f"{path.name} holds {', '.join(found) or 'nothing'}, but no {key}.", key)
    return {name: value for name, value in found.items() if name in (key, LABEL_KEYS.get(key))}


def read_array_file(path: Path) -> Array:
    """A matrix, or one per head. It may hold nan and infinity."""
    with reading(path):
        if path.suffix.lower() in _ARRAY_SUFFIXES and isinstance(found := _stored(path, "output"), Pasted):
            return pasted.as_heads(found.values)
        return pasted.read_array(_text(path))


def layer_names(path: Path) -> list[str]:
    """The attention layers in a file of trained weights. Any other file has none."""
    with reading(path):
        return weights.layer_names(path) if weights.holds_layers(path) else []


def _stored(path: Path, wanted: str | None) -> Pasted | dict[str, Any]:
    if path.suffix.lower() != ".npy":
        return read_workbook(path, wanted)
    with path.open("rb") as file:
        return _numbers(documents.read_npy(file, "The array"))


def _numbers(array: Any) -> Pasted:
    if array.dtype.kind not in "biuf":
        raise InputError(f"The array holds {array.dtype.name} values; it should hold real numbers.")
    return Pasted(np.asarray(array, dtype=np.float64))


def _text(path: Path) -> str:
    if advice := _UNREAD_SUFFIXES.get(path.suffix.lower()):
        raise InputError(f"{path.suffix} files are not read. Save it as {advice}.")
    if path.suffix.lower() in weights.PICKLE_SUFFIXES:
        raise InputError("This is a pickle, which is never opened. Save the tensor with numpy.save.")
    text = path.read_text("utf-8-sig")
    if path.suffix.lower() == ".csv" and re.fullmatch(r"(?:-?\d+,\d+\s*)++", text):
        return text.replace(",", ", ")  # in a file of this name, 1,25 is two cells
    return text
