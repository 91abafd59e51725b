"""NumPy's .npy and .npz files. Sizes are judged from the headers first, and nothing is unpickled."""

import math
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from mha_gui.basics import limits
from mha_gui.basics.errors import InputError, shape_text

_NPY = np.lib.format


class Header(NamedTuple):
    shape: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def nbytes(self) -> int:
        """Once its numbers are float64."""
        return math.prod(self.shape) * max(self.dtype.itemsize, 8)

    @property
    def is_long_labels(self) -> bool:
        is_labels = self.dtype.kind == "U" and len(self.shape) == 1 and self.shape[0] <= limits.MAX_TOKENS
        return is_labels and self.nbytes > 2**20


def npz_headers(path: Path, names: Collection[str] | None = None) -> dict[str, Header]:
    headers = _each_member(path, _header, names)
    if (size := sum(header.nbytes for header in headers.values())) > limits.MAX_ARCHIVE_BYTES:
        raise InputError(
            f"Its {len(headers):,} arrays would take {limits.memory_text(size)}; "
            f"the limit for one file is {limits.memory_text(limits.MAX_ARCHIVE_BYTES)}."
        )
    return headers


def npz_arrays(path: Path, names: Collection[str] | None = None) -> dict[str, Any]:
    """Every array in the file, or those named."""
    npz_headers(path, names)
    return _each_member(path, read_npy, names)


def read_npy(file: IO[bytes], name: str) -> Any:
    """One array, from a file that can seek. Long labels come as an array of `str`, without their padding."""
    header = _header(file, name)
    with _whole(name):
        if header.is_long_labels:
            return np.array(list(_labels(file, header, name)), dtype=object)
        file.seek(0)
        return _NPY.read_array(file, allow_pickle=False)


def _each_member(
    path: Path, read: Callable[[IO[bytes], str], Any], names: Collection[str] | None
) -> dict[str, Any]:
    found = {}
    try:
        with zipfile.ZipFile(path) as archive:
            if any(b"PK\x01\x02" in entry.comment for entry in archive.infolist()):
                raise zipfile.BadZipFile("one entry runs into the next")  # which zipfile would just skip
            for member in archive.namelist():
                name = member.removesuffix(".npy")
                if names is None or name in names:
                    with archive.open(member) as file:
                        found[name] = read(file, name)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError) as error:
        raise InputError(f"This is not a whole .npz file; it may be cut short ({error}).") from error
    return found


def _header(file: IO[bytes], name: str) -> Header:
    with _whole(name):
        read = _NPY.read_array_header_1_0 if _NPY.read_magic(file)[0] == 1 else _NPY.read_array_header_2_0
        shape, _, dtype = read(file)
        if min(shape, default=0) < 0:
            raise ValueError(f"its shape is {shape_text(shape)}")
    if dtype.hasobject:
        raise InputError(f"{name} holds pickled objects, which are never loaded. Save plain numbers.")
    header = Header(shape, dtype)
    if header.is_long_labels:
        limits.check_text(dtype.itemsize // 4, name)
    elif header.nbytes > 8 * limits.MAX_WEIGHTS:
        raise InputError(
            f"{name} is {shape_text(shape)} and would take {limits.memory_text(header.nbytes)}; "
            f"the limit for one array is {limits.memory_text(8 * limits.MAX_WEIGHTS)}."
        )
    return header


def _labels(file: IO[bytes], header: Header, name: str) -> Iterator[str]:
    """One at a time, since each is padded to the length of the longest."""
    length = 0
    for _ in range(header.shape[0]):
        label = np.frombuffer(file.read(header.dtype.itemsize), header.dtype, count=1).item()
        length += len(label)
        limits.check_text(length, name)
        yield label


@contextmanager
def _whole(name: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(f"{name} is not a whole NumPy array ({error}).") from error
