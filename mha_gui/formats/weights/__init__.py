"""Files of trained weights, and the attention layers in them."""

import re
import zipfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec

from mha_gui.basics import limits
from mha_gui.basics.errors import InputError, counted, quoted
from mha_gui.basics.extras import needing
from mha_gui.formats import archives
from mha_gui.formats.weights import keras
from mha_gui.formats.weights.assumptions import open_questions, settled
from mha_gui.formats.weights.stored import stored_tensors
from mha_gui.trained import linear
from mha_gui.trained.config import Config, read_config
from mha_gui.trained.linear import Tensors
from mha_gui.trained.packing import PACKINGS

__all__ = [
    "PACKINGS",
    "PICKLE_SUFFIXES",
    "SUFFIXES",
    "holds_layers",
    "layer_names",
    "npz_names",
    "open_questions",
    "read_layer",
    "settled",
]

SUFFIXES = (".safetensors", ".h5", ".keras")
PICKLE_SUFFIXES = (".pt", ".pth", ".bin", ".ckpt", ".pkl")


def holds_layers(path: Path) -> bool:
    if path.suffix.lower() == ".npz":
        return bool(linear.find_layers(npz_names(path)))
    return path.suffix.lower() in (*SUFFIXES, *PICKLE_SUFFIXES)


def layer_names(path: Path) -> list[str]:
    with _opened(path) as weights:
        return _in_order(weights.names())


def read_layer(path: Path, layer: str | None, inputs: Collection[str] = ()) -> dict[str, Any]:
    """`inputs` names the arrays of an .npz that are no part of the model."""
    with _opened(path, inputs) as weights:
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


def pickle_refusal(path: Path) -> InputError:
    """Its line finds the weights at the top of a checkpoint, or in whichever entry holds most tensors."""
    return InputError(
        "This is a pickle, which can run code, so it is never opened. Convert it with this line of "
        "Python, and open the result:\n"
        f"import torch, safetensors.torch as st; c = torch.load({str(path)!r}, 'cpu', weights_only=True); "
        "st.save_file(max(({k.removeprefix('_orig_mod.'): v.contiguous().clone() for k, v in d.items() "
        "if torch.is_tensor(v)} for d in (c, *c.values()) if isinstance(d, dict)), key=len), "
        f"{str(path.with_suffix('.safetensors'))!r})"
    )


def _in_order(names: list[str]) -> list[str]:
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(9), name))


def npz_names(path: Path) -> list[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            return [member.removesuffix(".npy") for member in archive.namelist()]
    except (zipfile.BadZipFile, NotImplementedError):
        return []  # reading it as a document says what is wrong


@contextmanager
def _opened(path: Path, inputs: Collection[str] = ()) -> Iterator[Tensors | keras.KerasFile]:
    suffix = path.suffix.lower()
    path.open("rb").close()  # for the system's own words on a file that cannot be read
    if suffix in PICKLE_SUFFIXES:
        raise pickle_refusal(path)
    if suffix == ".npz":
        names = [name for name in npz_names(path) if name not in inputs]
        yield Tensors(names, lambda name: archives.npz_arrays(path, [name])[name])
    elif suffix == ".safetensors":
        yield _safetensors(path)
    else:
        with keras.opened(path) as file:
            yield file


def _safetensors(path: Path) -> Tensors:
    with needing("layers", "Reading .safetensors"):
        from safetensors import SafetensorError

    def load(name: str) -> Any:
        shape = stored[name].shape
        limits.check_width(max(min(shape, default=0), max(shape, default=0) // 3), name)
        return stored[name].read()

    # A layer may lie across two shards.
    shard = re.fullmatch(r"(\w+)-\d+(-of-\d+\.safetensors)", path.name)
    parts = sorted(path.parent.glob(f"{shard[1]}-*{shard[2]}")) if shard else [path]
    try:
        stored = {name: tensor for part in parts for name, tensor in stored_tensors(part).items()}
    except SafetensorError as error:
        raise InputError(f"This is not a whole .safetensors file; it may be cut short ({error}).") from error
    return Tensors(stored, load, _config_beside(path))


def _config_beside(path: Path) -> Config | None:
    """The config.json of a transformers model, which describes only the files that transformers names."""
    beside = path.with_name("config.json")
    if not re.fullmatch(r"(pytorch_)?model(\W.*)?", path.stem) or not beside.is_file():
        return None
    try:
        settings = msgspec.json.decode(beside.read_text("utf-8-sig"), type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise InputError(f"The config.json beside it is damaged ({error}).") from error
    return read_config(settings) if "model_type" in settings else None
