"""Files of trained weights, and the attention layers in them."""

import re
import zipfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from mha_gui.basics import limits
from mha_gui.basics.errors import InputError, counted, quoted
from mha_gui.formats import documents
from mha_gui.formats.extras import needing
from mha_gui.formats.weights import keras, linear

SUFFIXES = (".safetensors", ".h5", ".keras")
PICKLE_SUFFIXES = (".pt", ".pth", ".bin", ".ckpt", ".pkl")


class Weights(Protocol):
    def names(self) -> list[str]: ...

    def fields(self, layer: str) -> dict[str, Any]: ...


class Tensors:
    """PyTorch's tensors by name, each loaded only if it is needed."""

    def __init__(self, names: Collection[str], load: Callable[[str], Any]) -> None:
        self._names, self._load = names, load

    def names(self) -> list[str]:
        return list(linear.find_layers(self._names))

    def fields(self, layer: str) -> dict[str, Any]:
        return linear.layer_fields(self._names, layer, self._floats)

    def _floats(self, name: str) -> Any:
        array = self._load(name)
        if array.dtype.name == "int8" or not np.can_cast(array.dtype, np.float64):
            raise InputError(f"{name} holds {array.dtype.name} values. Save the weights as floats.")
        return np.asarray(array, dtype=np.float64)


def holds_layers(path: Path) -> bool:
    if path.suffix.lower() == ".npz":
        return bool(linear.find_layers(_npz_names(path)))
    return path.suffix.lower() in (*SUFFIXES, *PICKLE_SUFFIXES)


def layer_names(path: Path) -> list[str]:
    with _opened(path) as weights:
        return _in_order(weights.names())


def read_layer(path: Path, layer: str | None) -> dict[str, Any]:
    with _opened(path) as weights:
        name = chosen_layer(weights.names(), layer)
        return {"title": f"{path.name}: {name}" if name else path.name, **weights.fields(name)}


def chosen_layer(names: list[str], wanted: str | None) -> str:
    """`wanted` is a layer's name, a part of it that no other has, or its number from 0."""
    names = _in_order(names)
    if not names:
        raise InputError(
            "There is no attention layer here. Looked for in_proj_weight, linear layers named like "
            "q_proj, k_proj and v_proj, and Keras 3 MultiHeadAttention."
        )
    if wanted is None or wanted in names:
        matches = names if wanted is None else [wanted]
    elif wanted.isdecimal():
        matches = names[int(wanted) : int(wanted) + 1]
    else:
        matches = [name for name in names if re.search(rf"{re.escape(wanted)}(?!\d)", name)]
    if len(matches) == 1:
        return matches[0]
    problem = "" if wanted is None else f"{quoted(wanted)} does not name one layer. "
    listing = ", ".join(f"{i} ({name})" for i, name in enumerate(names) if i < 6 or i == len(names) - 1)
    raise InputError(f"{problem}It holds {counted(len(names), 'attention layer')}: {listing}.", "layer")


def _in_order(names: list[str]) -> list[str]:
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(9), name))


def _npz_names(path: Path) -> list[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            return [member.removesuffix(".npy") for member in archive.namelist()]
    except (zipfile.BadZipFile, NotImplementedError):
        return []  # reading it as a document says what is wrong


@contextmanager
def _opened(path: Path) -> Iterator[Weights]:
    suffix = path.suffix.lower()
    path.open("rb").close()  # for the system's own words on a file that cannot be read
    if suffix in PICKLE_SUFFIXES:
        raise InputError(
            "This is a pickle, which can run code, so it is never opened. Convert it with this line of "
            "Python, and open the result:\n"
            "import torch, safetensors.torch as st; st.save_file({k: v.contiguous().clone() for k, v in "
            f"torch.load({str(path)!r}, 'cpu', weights_only=True).items()}}, "
            f"{str(path.with_suffix('.safetensors'))!r})"
        )
    if suffix == ".npz":
        arrays = documents.npz_arrays(path)
        yield Tensors(arrays, arrays.__getitem__)
    elif suffix == ".safetensors":
        with _safetensors(path) as tensors:
            yield tensors
    else:
        with keras.opened(path) as file:
            yield file


@contextmanager
def _safetensors(path: Path) -> Iterator[Tensors]:
    with needing("layers", "Reading .safetensors"):
        import ml_dtypes  # noqa: F401 (it teaches NumPy bfloat16)
        from safetensors import SafetensorError, safe_open

    def load(name: str) -> Any:
        stored = file.get_slice(name)
        limits.check_width(
            max(min(stored.get_shape(), default=0), max(stored.get_shape(), default=0) // 3), name
        )
        if stored.get_dtype() not in ("F64", "F32", "F16", "BF16"):
            raise InputError(f"{name} holds {stored.get_dtype()} values. Save the weights as floats.")
        return file.get_tensor(name)

    try:
        with safe_open(path, "numpy") as file:
            yield Tensors(set(file.keys()), load)
    except SafetensorError as error:
        raise InputError(f"This is not a whole .safetensors file; it may be cut short ({error}).") from error
