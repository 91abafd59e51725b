"""The tensors in a .safetensors file, each read when it is asked for."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from mha_gui.basics.errors import InputError

FLOAT_TYPES = {"F16": "<f2", "BF16": "<u2", "F32": "<f4", "F64": "<f8"}
_TYPES = {**FLOAT_TYPES, "BOOL": "?", "U8": "u1", "I64": "<i8"}  # masks come in these too


class Stored(NamedTuple):
    path: Path
    modified: int
    key: str
    dtype: str
    shape: tuple[int, ...]
    start: int

    def read(self) -> NDArray[Any]:
        """A copy, and no mapping: many files misalign their tensors, and any may be saved over."""
        if self.dtype not in _TYPES:
            raise InputError(f"{self.key} holds {self.dtype} values. Save the weights as floats.")
        if not self.path.exists() or self.path.stat().st_mtime_ns != self.modified:
            raise InputError(f"{self.path} has changed since it was opened. Open it again.")
        values = np.fromfile(self.path, _TYPES[self.dtype], math.prod(self.shape), offset=self.start)
        return (from_bfloat16(values) if self.dtype == "BF16" else values).reshape(self.shape)


def stored_tensors(path: Path) -> dict[str, Stored]:
    """By name. A file that is not whole raises the library's `SafetensorError`."""
    from safetensors import safe_open

    modified = path.stat().st_mtime_ns
    with safe_open(path, "numpy"), path.open("rb") as file:  # the library checks the header
        length = int.from_bytes(file.read(8), "little")
        header: dict[str, Any] = msgspec.json.decode(file.read(length))
    header.pop("__metadata__", None)
    start = 8 + length
    return {
        key: Stored(path, modified, key, of["dtype"], tuple(of["shape"]), start + of["data_offsets"][0])
        for key, of in header.items()
    }


def from_bfloat16(values: NDArray[Any]) -> NDArray[np.float32]:
    """NumPy has no such type, but it is the upper half of a float32."""
    return np.left_shift(values.view(np.uint16), 16, dtype=np.uint32).view(np.float32)
