"""A user's own result, from text or a file: one array, or several steps by name."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.basics.errors import InputError
from mha_gui.checking.comparing.readings import step_named
from mha_gui.formats import pasted
from mha_gui.formats.apart import apart_if_long
from mha_gui.formats.archives import npz_arrays
from mha_gui.formats.files import read_text, reading
from mha_gui.formats.pasted.assignments import plain
from mha_gui.formats.pasted.literals import WRAPPER, NotComputed, Scanner
from mha_gui.formats.pasted.python.program import assignments
from mha_gui.formats.sources import BINARY_SUFFIXES, read_array_file

_KEPT = 2**22  # characters


class Result(NamedTuple):
    values: Any  # an array, a dict of them, or (output, weights)
    written: str = ""  # the text, which shows the precision where the values cannot


@apart_if_long
def read_result(text: str) -> Result:
    if pair := _printed_pair(text):
        return Result(pair, _ends_of(text))
    arrays: dict[str, Array] = {}
    for assignment in assignments(text):
        name, value = assignment.name, assignment.value
        if not name or assignment.uses & arrays.keys():  # code, and not what it printed
            continue
        if isinstance(value, pasted.Pasted):
            arrays[name] = value.values
        elif isinstance(value, InputError) and not isinstance(value, NotComputed) and step_named(name):
            raise InputError(f"{name}: {value}")  # leaving it out could turn a mismatch into a match
    steps = [name for name in arrays if step_named(name)]
    if len(arrays) < 2 or not steps:
        arrays = {steps[0] if steps else "result": pasted.read_array(text)}
    if "null" in text:  # JSON's word for a blocked score, and for NaN
        for name, values in arrays.items():
            if step_named(name) != "scores":
                arrays[name] = np.where(values == -np.inf, np.nan, values)
    return Result(arrays, _ends_of(text))


def _ends_of(text: str) -> str:
    """Its first numbers show the decimals, and a printed tensor names its type last."""
    return text if len(text) <= 2 * _KEPT else text[:_KEPT] + text[-_KEPT:]


def _printed_pair(text: str) -> tuple[Array, Array | None] | None:
    """What print(layer(x, x, x)) shows: the output, and the weights or None."""
    if not (opening := re.match(rf"\s*\((?={WRAPPER})", text)):
        return None
    scanner = Scanner(text)
    output = scanner.read(opening.end())
    if np.ndim(plain(output)) < 2 or not re.match(rf",\s*(?:None|{WRAPPER})", text[scanner.at :]):
        return None
    weights = scanner.read(scanner.at + 1)
    if text[scanner.at :].strip() != ")" or not isinstance(weights, pasted.Pasted | None):
        return None
    return output.values, None if weights is None else weights.values


@apart_if_long
def read_result_file(path: Path) -> Result:
    if path.suffix.lower() in BINARY_SUFFIXES:
        return Result(read_array_file(path))
    with reading(path):
        if path.suffix.lower() == ".npz":
            return Result(npz_arrays(path))
        return read_result(read_text(path))
