"""A model's weights. They stay on disk and are read when needed, so memory holds one layer at a time."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from mha_gui.basics.errors import InputError, quoted, shape_text
from mha_gui.pretrained.files import Damaged, ModelFiles, read_json

Singles = NDArray[np.float32]

_ROWS_PER_READ = 4096


class _Index(msgspec.Struct):
    weight_map: dict[str, str]


class _Entry(NamedTuple):
    path: Path
    modified: int
    key: str
    shape: tuple[int, ...]


class Tensors:
    """Each read names the shape that the config implies, and is refused if the file disagrees."""

    def __init__(self, files: ModelFiles) -> None:
        self._model = files.name
        self._entries: dict[str, _Entry] = {}
        for path in _weight_files(files):
            self._entries |= files.read(path, _entries)

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def get(self, name: str, *shape: int) -> Singles:
        with self._opened(name, shape) as (file, key):
            return np.asarray(file.get_tensor(key), dtype=np.float32)

    def rows(self, name: str, rows: Sequence[int], *shape: int) -> Singles:
        with self._opened(name, shape) as (file, key):
            table = file.get_slice(key)
            return np.concatenate([table[row : row + 1] for row in rows]).astype(np.float32)

    def row_blocks(self, name: str, *shape: int) -> Iterator[Singles]:
        """A table too large to hold at once."""
        for start in range(0, shape[0], _ROWS_PER_READ):
            with self._opened(name, shape) as (file, key):
                block = file.get_slice(key)[start : min(start + _ROWS_PER_READ, shape[0])]
            yield np.asarray(block, dtype=np.float32)

    @contextmanager
    def _opened(self, name: str, shape: tuple[int, ...]) -> Iterator[tuple[Any, str]]:
        if (entry := self._entries.get(name)) is None:
            raise InputError(f"The weights of {self._model} lack {name}, which its config.json implies.")
        if entry.shape != shape:
            raise InputError(
                f"{entry.key} of {self._model} is {shape_text(entry.shape)}, "
                f"but its config.json implies {shape_text(shape)}."
            )
        if not entry.path.exists() or entry.path.stat().st_mtime_ns != entry.modified:
            raise InputError(f"{entry.path} has changed since it was opened. Open the model again.")
        with safe_open(entry.path, "numpy") as file:
            yield file, entry.key


def _weight_files(files: ModelFiles) -> list[Path]:
    path = files.first_of("model.safetensors", "model.safetensors.index.json")
    if path is None:
        raise InputError(
            f"{files.name} has no model.safetensors. Other weight files, such as pytorch_model.bin, "
            "are pickles, which can run code and are never loaded."
        )
    if path.suffix != ".json":
        return [path]
    shards = sorted(set(files.read(path, partial(read_json, kind=_Index)).weight_map.values()))
    for shard in shards:
        if not re.fullmatch(r"[\w .-]+\.safetensors", shard):
            raise InputError(f"{path.name} lists {quoted(shard)}, which is not a safetensors file beside it.")
    return [files.required(shard) for shard in shards]


def _entries(path: Path) -> dict[str, _Entry]:
    entries, modified = {}, path.stat().st_mtime_ns
    try:
        with safe_open(path, "numpy") as file:
            for key in file.keys():  # noqa: SIM118 (it is not a dict)
                tensor = file.get_slice(key)
                _check_type(key, tensor.get_dtype())
                entries[_plain_name(key)] = _Entry(path, modified, key, tuple(tensor.get_shape()))
    except SafetensorError as error:
        raise Damaged(error) from error
    return entries


def _check_type(key: str, dtype: str) -> None:
    if dtype == "BF16":
        import ml_dtypes  # noqa: F401 (it teaches NumPy bfloat16, and is slow to import)
    elif dtype not in ("F16", "F32", "F64") and key.endswith("weight"):
        raise InputError(f"{key} is stored as {dtype}. Quantized weights are not supported.")


def _plain_name(key: str) -> str:
    """Without the prefix that a task's head adds, and with today's names for a norm's parameters."""
    name = re.sub(r"^(transformer|bert|model)\.", "", key)
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
