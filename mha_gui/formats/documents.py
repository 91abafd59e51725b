"""The document's own file formats: JSON, and .npz with the same keys for large ones."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, BinaryIO

import msgspec
import numpy as np

from mha_gui.basics import limits
from mha_gui.basics.arrays import frozen
from mha_gui.basics.errors import InputError, quoted
from mha_gui.document import keys
from mha_gui.document.document import Document
from mha_gui.formats.apart import apart_if_long
from mha_gui.formats.archives import npz_arrays, npz_headers
from mha_gui.formats.datasets import dataset
from mha_gui.formats.files import read_text, reading, writing
from mha_gui.layers import KINDS
from mha_gui.layers.checks import MATRIX
from mha_gui.layers.layer import GIVEN

FORMAT = 2
SUFFIXES = (".json", ".npz")

_MOST_PADDED_CHARACTERS = 2**18
_LARGE_VALUE = 2**16  # bytes
_ROW = msgspec.json.Decoder(list[float | bool | None])
_STRING = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*:)?')
_PATH = re.compile(rf"(\d+\.)+\w+|{GIVEN}\w+")
_SEEDED_KEYS = {
    "x",
    *(name for kind in KINDS.values() for name, key in kind.keys.items() if key.check == MATRIX),
}
_FORMAT_1_KEYS = {
    *("title", "description", "tokens", "context_tokens", "num_heads", "num_kv_heads", "scale", "causal"),
    *("positions", "rope_theta", "disabled_heads", "mask", "expected_output", "expected_weights"),
    *("decimals", "hint", "solution", *keys.INPUTS),
}


def load(path: Path) -> Document:
    with reading(path):
        return Document.create(**_file_fields(path))


@apart_if_long
def _file_fields(path: Path) -> dict[str, Any]:
    return npz_fields(path) if path.suffix.lower() == ".npz" else json_fields(read_text(path))


def if_whole(path: Path) -> Document | None:
    """The document, or None if the file is anything else, such as weights or a lone matrix."""
    try:
        return load(path) if path.suffix.lower() in SUFFIXES else None
    except InputError:
        return None


def check_suffix(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"Cannot write {path}: a document's name should end in .json or .npz.")


def save(document: Document, path: Path) -> None:
    """Write .npz or JSON, by the suffix. A failure leaves the old file whole."""
    check_suffix(path)
    with writing(path) as file:
        if path.suffix.lower() == ".npz":
            write_npz(document, file)
        else:
            file.writelines(_json_chunks({"format": _format_of(document), **document.as_dict()}, b""))
            file.write(b"\n")


def _format_of(document: Document) -> int:
    """The oldest that can hold it, so that more releases can open the file."""
    return 1 if _FORMAT_1_KEYS.issuperset([*document.values, *(document.solution or ())]) else 2


def json_fields(text: str) -> dict[str, Any]:
    """The keys of a JSON document, for `Document.create`. Some that it needs may be missing."""
    try:
        values = _decoded(text.encode())
    except RecursionError:
        raise InputError("The brackets are nested far deeper than a document's ever are.") from None
    except msgspec.DecodeError as error:
        raise InputError(_json_problem(text, str(error))) from None
    if not isinstance(values, dict):
        raise InputError('A document should be one JSON object, such as {"x": [[1, 0]], "w_q": ...}.')
    written = Counter(msgspec.json.decode(found[1]) for found in _STRING.finditer(text) if found[2])
    if twice := written - Counter(_keys_in(values)):  # the decoder keeps only the last
        raise InputError(f"{quoted(min(twice))} is given twice. Keep one.")
    named = dataset(values.pop("dataset")) if "dataset" in values else {}
    return named | _with_seeds_drawn(_known_keys(values))


def _decoded(raw: bytes | msgspec.Raw, depth: int = 0) -> Any:
    """A large matrix becomes an array row by row. As lists it would take four times the memory."""
    if len(raw) > _LARGE_VALUE and depth < 2 * limits.MAX_DEPTH:
        with suppress(msgspec.ValidationError):  # decoding it whole then names the place
            parts = msgspec.json.decode(raw, type=dict[str, msgspec.Raw] | list[msgspec.Raw])
            if isinstance(parts, dict):
                return {name: _decoded(part, depth + 1) for name, part in parts.items()}
            with suppress(msgspec.ValidationError, ValueError):  # it is no matrix of numbers and nulls
                return frozen(np.stack([np.array(_ROW.decode(row), float) for row in parts]))
            return [_decoded(part, depth + 1) for part in parts]
    return msgspec.json.decode(raw)


def _keys_in(value: Any) -> Iterator[str]:
    waiting = [value]
    while waiting:
        if isinstance(held := waiting.pop(), dict):
            yield from held
            waiting += held.values()
        elif isinstance(held, list) and dict in map(type, held):
            waiting += held


def _with_seeds_drawn(values: dict[str, Any]) -> dict[str, Any]:
    """In place, and only once they are known not to be too many."""
    recipes = list(_recipes(values, ""))
    limits.check_total(sum(math.prod(spec.shape) for *_, spec in recipes), limits.MAX_PARAMETERS, "weights")
    for holder, name, spec in recipes:
        # NumPy promises that RandomState, unlike Generator, gives the same numbers in every release.
        drawn = np.random.RandomState(spec.seed).normal(0, spec.std, spec.shape)
        holder[name] = frozen(drawn if spec.decimals is None else drawn.round(spec.decimals))
    return values


def _recipes(values: dict[str, Any], path: str) -> Iterator[tuple[dict[str, Any], str, "_Seeded"]]:
    for name, value in values.items():
        if name in _SEEDED_KEYS and isinstance(value, dict):
            yield values, name, _seeded(path + name, value)
        elif name == "layers" and isinstance(value, list) and path.count(".") <= limits.MAX_DEPTH:
            for place, layer in enumerate(value):
                yield from _recipes(layer, f"{path}{place}.") if isinstance(layer, dict) else ()


def npz_fields(path: Path) -> dict[str, Any]:
    """The keys of an .npz document. Wrong names and sizes are refused before any array is read."""
    headers: dict[str, Any] = npz_headers(path)
    for name, header in headers.items():
        if name.strip().lower() == "format" and header.shape == ():
            headers[name] = npz_arrays(path, [name])[name].item()
    for name, header in _known_keys(headers).items():
        limits.check_width(max(header.shape, default=0), name)
        if math.prod(header.shape) > limits.MAX_WIDTH**2:  # few keys may be this large
            keys.convert(name, np.broadcast_to(False, header.shape))
    values: dict[str, Any] = {}
    for name, array in npz_arrays(path).items():
        value = array.tolist() if array.ndim == 0 or array.dtype.kind in "UO" else array
        if array.dtype.kind == "S" and array.ndim == 0:
            try:
                value = msgspec.json.decode(value)
            except (msgspec.DecodeError, RecursionError):
                raise InputError(f"{name} holds bytes that are not JSON text.") from None
        values[name] = value
    values = _known_keys(values)
    by_path = {name: values.pop(name) for name in list(values) if _PATH.fullmatch(name)}
    nested = keys.nested(by_path)
    if strays := by_path.keys() - dict(keys.flattened(nested)):
        raise InputError(f"{min(strays)} belongs to no layer: layers are numbered from 0, with no gaps.")
    return values | nested


def write_npz(document: Document, file: BinaryIO) -> None:
    arrays: dict[str, Any] = {"format": _format_of(document)}
    for name, value in keys.flattened(document.as_dict()):
        # NumPy's strings drop trailing NULs, which are real tokens, and it has no mappings.
        texts = [each for each in (value if isinstance(value, tuple) else [value]) if isinstance(each, str)]
        # It also pads every label to the longest, at four bytes a character.
        is_bulky = len(texts) * max(map(len, texts), default=0) > _MOST_PADDED_CHARACTERS
        as_json = isinstance(value, Mapping) or is_bulky or any(text.endswith("\0") for text in texts)
        arrays[name] = b"".join(_json_chunks(value, b"")) if as_json else value
    np.savez(file, **arrays)


def _known_keys(values: Mapping[str, Any]) -> dict[str, Any]:
    known = {name.strip().lower(): value for name, value in values.items()}
    if len(known) < len(values):
        twice = next(name for name in known if sum(key.strip().lower() == name for key in values) > 1)
        raise InputError(f"{twice} is given twice, in different letter case.")
    version = known.pop("format", FORMAT)
    if type(version) not in (int, float) or not version >= 1:
        raise InputError(f"format is {quoted(version)}; it should be {FORMAT}.")
    if version > FORMAT:
        raise InputError(f"This is format {version}; this mha-gui reads up to {FORMAT}. Update mha-gui.")
    if "model" in known:
        raise InputError(
            "This is a model experiment. Open it by itself in the window, or with mha_gui.load in Python.",
            "model",
        )
    for name in known:
        if _PATH.fullmatch(name):  # how an .npz holds layers and given values
            keys.key_of(name)
        else:
            keys.check_key(name)
    return known


_Size = Annotated[int, msgspec.Meta(ge=0)]


class _Seeded(msgspec.Struct, forbid_unknown_fields=True):
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**32)]
    shape: tuple[_Size, _Size]
    std: Annotated[float, msgspec.Meta(ge=0)] = 1.0
    decimals: Annotated[int, msgspec.Meta(gt=-(2**31), lt=2**31)] | None = None


def _seeded(name: str, recipe: dict[str, Any]) -> _Seeded:
    try:
        spec = msgspec.convert(recipe, _Seeded)
    except msgspec.ValidationError as error:
        raise InputError(
            f'{name} should be a list of rows, or like {{"seed": 0, "shape": [4, 4]}}: {error}.', name
        ) from None
    limits.check_width(max(spec.shape), name)
    return spec


def _json_problem(text: str, reason: str) -> str:
    if "truncated" in reason:
        return (
            f"The text ends at line {len(text.splitlines()) or 1}, before the document does: it is cut short."
        )
    if match := re.fullmatch(r"JSON is malformed: (.*) \(byte (\d+)\)", reason):
        before = text.encode()[: int(match[2])].decode(errors="ignore")
        lines, found = before.split("\n"), text[len(before) : len(before) + 12].partition("\n")[0]
        where = f"line {len(lines)}, column {len(lines[-1]) + 1}"
        return f"This is not valid JSON at {where}, near {quoted(found)}: {match[1]}."
    return f"This is not a valid document: {reason}."


def _json_chunks(value: Any, indent: bytes) -> Iterator[bytes]:
    """JSON with one matrix row a line, so that people can read and compare it."""
    if isinstance(value, Mapping):
        brackets, items = b"{}", [(msgspec.json.encode(key) + b": ", item) for key, item in value.items()]
    elif (isinstance(value, np.ndarray) and value.ndim > 1) or isinstance(value, list):
        brackets, items = b"[]", [(b"", row) for row in value]
    else:
        if isinstance(value, np.ndarray):
            value = (value.astype(int) if value.dtype == bool else value).tolist()
        yield msgspec.json.encode(value)
        return
    yield brackets[:1]
    for position, (key, item) in enumerate(items):
        yield (b",\n" if position else b"\n") + indent + b"  " + key
        yield from _json_chunks(item, indent + b"  ")
    yield b"\n" + indent + brackets[1:]
