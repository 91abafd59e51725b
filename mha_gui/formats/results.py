"""A user's own result, from text or a file: one array, or several steps by name."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mha_gui.core.checking.given import step_named
from mha_gui.core.errors import InputError
from mha_gui.formats import documents, layers, pasted
from mha_gui.formats.files import reading
from mha_gui.formats.pasted.assignments import assignments
from mha_gui.formats.pasted.literals import Computed
from mha_gui.formats.sources import read_array_file

_BINARY_SUFFIXES = (".npy", ".xlsx", ".xlsm", ".xls", ".ods", ".mat", *layers.PICKLE_SUFFIXES)


class Result(NamedTuple):
    values: Any  # an array, or a dict of them
    written: str = ""  # the text, which shows the precision where the values cannot


def read_result(text: str) -> Result:
    arrays = {}
    for assignment in assignments(text):
        name, value = assignment.name, assignment.value
        if isinstance(value, pasted.Pasted):
            arrays[name] = value.values
        elif isinstance(value, InputError) and not isinstance(value, Computed) and step_named(name):
            raise InputError(f"{name}: {value}")  # leaving it out could turn a mismatch into a match
    steps = [name for name in arrays if step_named(name)]
    if len(arrays) < 2 or not steps:
        arrays = {steps[0] if steps else "result": pasted.read_array(text)}
    if "null" in text:  # JSON's word for a blocked score, and for NaN
        for name, values in arrays.items():
            if step_named(name) != "scores":
                arrays[name] = np.where(values == -np.inf, np.nan, values)
    return Result(arrays, text)


def read_result_file(path: Path) -> Result:
    if path.suffix.lower() in _BINARY_SUFFIXES:
        return Result(read_array_file(path))
    with reading(path):
        if path.suffix.lower() == ".npz":
            return Result(documents.npz_arrays(path))
        return read_result(path.read_text("utf-8-sig"))
