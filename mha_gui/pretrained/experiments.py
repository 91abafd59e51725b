"""The file of an experiment: which model, what it reads, the pinned tokens and the edits, without weights."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import numpy as np

from mha_gui.basics import limits
from mha_gui.basics.arrays import frozen
from mha_gui.basics.errors import InputError
from mha_gui.document import keys
from mha_gui.document.document import Document
from mha_gui.formats.apart import apart_if_long
from mha_gui.formats.documents import FORMAT
from mha_gui.formats.files import read_text, reading, writing
from mha_gui.pretrained import edits

if TYPE_CHECKING:
    from mha_gui.pretrained.model import Model

_Place = Annotated[int, msgspec.Meta(ge=0)]
_MOST_LISTED = 4096


class _Cells(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """The cells in which an array differs from the model's, or from a blank one."""

    shape: list[_Place]
    runs: list[tuple[_Place, _Place]]  # each a first cell, counted row by row, and a length
    values: list[float] = []  # one for each cell, or one for all
    float32: bytes = b""  # in their place, little-endian, when a list would take too much time and memory


class Experiment(msgspec.Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    format: int
    model: str
    revision: Annotated[str, msgspec.Meta(pattern="^[0-9a-f]{40}$")] | None = None
    fingerprint: str = ""
    text: str = ""
    target: str = ""
    image: str | None = None
    image_fingerprint: str = ""
    ids: tuple[_Place, ...] = ()  # generated text does not always tokenize as it was written
    target_ids: tuple[_Place, ...] = ()
    pinned: Annotated[tuple[str | int, ...], msgspec.Meta(max_length=2)] = ()
    patched_from: str = ""
    edits: dict[str, Any] = {}


class _Outline(msgspec.Struct):
    model: msgspec.Raw


@apart_if_long
def is_experiment(path: Path) -> bool:
    """A file that cannot be read is not one; opening it as a document says what is wrong."""
    try:
        return path.suffix.lower() == ".json" and bool(msgspec.json.decode(read_text(path), type=_Outline))
    except (OSError, ValueError, RecursionError, msgspec.DecodeError):
        return False


def read(path: Path) -> Experiment:
    with reading(path):
        try:
            experiment = msgspec.json.decode(read_text(path), type=Experiment)
        except (msgspec.DecodeError, RecursionError) as error:
            raise InputError(f"This is not a whole experiment: {error}.") from None
        if experiment.format > FORMAT:
            raise InputError(f"This is format {experiment.format}, which needs a newer mha-gui.")
    return experiment


def save(model: "Model", path: Path) -> None:
    if path.suffix.lower() != ".json":
        raise InputError(f"An experiment is JSON, so {path.name} should end in .json.")
    checkpoint, source = model.checkpoint, model.source
    plain = None if source.image else checkpoint.reading(source.text, source.target).prompt
    is_plain = plain is None or (plain.ids, plain.target_ids) == (source.prompt.ids, source.prompt.target_ids)
    experiment = Experiment(
        format=FORMAT,
        model=checkpoint.files.lasting_name,
        revision=checkpoint.files.revision,
        fingerprint=checkpoint.parts.tensors.fingerprint(),
        text=source.text,
        target=source.target,
        image=None if source.image is None else str(source.image),
        image_fingerprint=source.picture_fingerprint,
        ids=() if is_plain else source.prompt.ids,
        target_ids=() if is_plain else source.prompt.target_ids,
        pinned=tuple(each if isinstance(each, str) else int(each) for each in model.pinned),
        patched_from=model.patched_from,
        edits={
            name: _cells(value, _base(name, model.original, value.shape))
            if isinstance(value, np.ndarray)
            else value
            for name, value in edits.between(model.original, model.document).items()
        },
    )
    lines = msgspec.to_builtins(
        experiment, enc_hook=lambda value: value.tolist() if hasattr(value, "tolist") else dict(value)
    )
    with writing(path) as file:
        file.writelines(_spread(lines, b""))
        file.write(b"\n")


def with_edits(original: Document, saved: dict[str, Any]) -> Document:
    changes = {}
    for name, value in saved.items():
        if isinstance(value, dict) and name != "solution":
            try:
                value = _array(msgspec.convert(value, _Cells), name, original)
            except (msgspec.ValidationError, ValueError, IndexError) as error:
                raise InputError(f"The saved edit to {name} is damaged: {error}") from None
        changes[name] = value
    return original.replace(**changes) if changes else original


def _base(name: str, original: Document, shape: tuple[int, ...]) -> Any:
    plain = original.values.get(name)
    if isinstance(plain, np.ndarray) and plain.shape == shape:
        return plain
    if np.prod(shape, dtype=float) > limits.MAX_WEIGHTS:
        raise InputError(f"{name} is too large.")
    return np.full(shape, np.nan if name.startswith("expected_") else keys.key_of(name).blank, float)


def _cells(array: Any, base: Any) -> _Cells:
    changed = np.flatnonzero((array != base) & ~np.isnan(array))
    starts = np.flatnonzero(np.diff(changed, prepend=-2) != 1)
    runs = zip(changed[starts].tolist(), np.diff(starts, append=len(changed)).tolist(), strict=True)
    values = array.flat[changed]
    values = values[:1] if (values == values[:1]).all() else values
    if len(values) > _MOST_LISTED and values.dtype == np.float32:
        return _Cells(list(array.shape), list(runs), float32=values.astype("<f4").tobytes())
    return _Cells(list(array.shape), list(runs), values.astype(float).tolist())


def _array(cells: _Cells, name: str, original: Document) -> Any:
    array = _base(name, original, tuple(cells.shape)).copy()
    if sum(length for _, length in cells.runs) > array.size:
        raise InputError("it sets more cells than there are.")
    if cells.runs:
        array.reshape(-1)[
            np.concatenate([np.arange(first, first + length) for first, length in cells.runs])
        ] = np.frombuffer(cells.float32, "<f4") if cells.float32 else cells.values
    return frozen(array)


def _spread(values: dict[str, Any], indent: bytes) -> Iterator[bytes]:
    """A line for each key, and for each edit. It comes in pieces, since edits may be large."""
    for place, (key, value) in enumerate(values.items()):
        yield (b",\n  " if place else b"{\n  ") + indent + msgspec.json.encode(key) + b": "
        yield from _spread(value, indent + b"  ") if key == "edits" else [msgspec.json.encode(value)]
    yield b"\n" + indent + b"}"
