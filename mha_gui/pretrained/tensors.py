"""A model's weights, read from its safetensors files as they are needed."""

import math
import re
import zlib
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from mha_gui.basics.arrays import frozen
from mha_gui.basics.errors import InputError, quoted, shape_text
from mha_gui.pretrained.files import Damaged, Missing, ModelFiles, read_json

Singles = NDArray[np.float32]

_FLOAT_TYPES = {"F16": "<f2", "BF16": "<u2", "F32": "<f4", "F64": "<f8"}


class _Index(msgspec.Struct):
    weight_map: dict[str, str]


class _Entry(NamedTuple):
    path: Path
    modified: int
    key: str
    dtype: str
    shape: tuple[int, ...]
    start: int


class TensorFiles:
    """Tensors are copied into memory, not mapped: many files misalign them, and any may be saved over."""

    def __init__(self, files: ModelFiles) -> None:
        self._model = files.name
        self._entries: dict[str, _Entry] = {}
        for path in _weight_files(files):
            self._entries |= files.read(path, _entries)
        self.names = self._entries.keys()
        self.size = sum(math.prod(entry.shape) for entry in self._entries.values())
        self.held: dict[str, Singles] = {}
        self._checksums: dict[str, int] = {}

    def get(self, name: str, *shape: int) -> Singles:
        """It is refused unless it has the `shape` that the config implies, if one is given."""
        if (entry := self._entries.get(name)) is None:
            raise InputError(f"The weights of {self._model} lack {name}, which its config.json implies.")
        if shape and entry.shape != shape:
            raise InputError(
                f"{entry.key} of {self._model} is {shape_text(entry.shape)}, "
                f"but its config.json implies {shape_text(shape)}."
            )
        if name not in self.held:
            self.held[name] = frozen(_read(entry))
        return self.held[name]

    def fingerprint(self) -> str:
        """Of the tensors read so far, which after `Checkpoint.document` are all that the model uses."""
        for name in self.held.keys() - self._checksums.keys():
            self._checksums[name] = zlib.crc32(self.held[name].data)
        return f"{zlib.crc32(msgspec.json.encode(sorted(self._checksums.items()))):08x}"


def _read(entry: _Entry) -> Singles:
    if not entry.path.exists() or entry.path.stat().st_mtime_ns != entry.modified:
        raise InputError(f"{entry.path} has changed since it was opened. Open the model again.")
    stored = np.fromfile(entry.path, _FLOAT_TYPES[entry.dtype], math.prod(entry.shape), offset=entry.start)
    if entry.dtype == "BF16":  # the upper half of a float32
        stored = np.left_shift(stored, 16, dtype=np.uint32).view(np.float32)
    return stored.astype(np.float32, copy=False).reshape(entry.shape)


def _weight_files(files: ModelFiles) -> list[Path]:
    path = files.first_of("model.safetensors", "model.safetensors.index.json")
    if path is None:
        raise Missing(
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
    modified = path.stat().st_mtime_ns
    try:
        with safe_open(path, "numpy"), path.open("rb") as file:  # the library checks the header
            length = int.from_bytes(file.read(8), "little")
            header: dict[str, Any] = msgspec.json.decode(file.read(length))
    except SafetensorError as error:
        raise Damaged(error) from error
    header.pop("__metadata__", None)
    entries = {}
    for key, about in header.items():
        if about["dtype"] in _FLOAT_TYPES:
            start = 8 + length + about["data_offsets"][0]
            entries[_plain_name(key)] = _Entry(
                path, modified, key, about["dtype"], tuple(about["shape"]), start
            )
        elif key.endswith("weight"):
            raise InputError(f"{key} is stored as {about['dtype']}. Quantized weights are not supported.")
    return entries


def _plain_name(key: str) -> str:
    """Without the prefix that a task's head adds, and with today's names for a norm's parameters."""
    name = re.sub(r"^((transformer|model|gpt_neox|bert|distilbert|roberta|vit)\.)+", "", key)
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
