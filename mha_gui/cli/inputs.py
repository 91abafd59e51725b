"""FILE, and the flags that override or complete it."""

import argparse
import shlex
import sys
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

from mha_gui.basics.errors import InputError, listed
from mha_gui.basics.numbers import parse_number
from mha_gui.document.document import Document
from mha_gui.document.keys import OWN_KEYS
from mha_gui.formats import sources, weights
from mha_gui.formats.account import Ambiguous, about, note, settle
from mha_gui.formats.pasted import QKV, described
from mha_gui.formats.pasted.assignments import plain
from mha_gui.layers.attention import ATTENTION
from mha_gui.layers.checks import MATRIX, Flag, Heads, Labels, Numbers, OneOf
from mha_gui.layers.declaration import Key

T = TypeVar("T")

_KEYS = {
    "x": OWN_KEYS["x"],
    **{name: key for name, key in ATTENTION.keys.items() if not isinstance(key.check, Labels)},
    **{name: Key(name, MATRIX, f"{name.upper()} itself, in place of x @ w_{name}") for name in QKV},
}


def add_document_arguments(parser: argparse.ArgumentParser, *, optional: bool = False) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        type=Path,
        nargs="?" if optional else None,
        help="a document, a text of assignments such as x = [[1, 0]], or trained weights",
    )
    group = parser.add_argument_group(
        "to override or complete FILE", "A MATRIX_FILE is text, .csv, .npy or .xlsx."
    )
    for name, key in _KEYS.items():
        group.add_argument(_flag(name), help=key.help.replace("%", "%%"), **_form(key))
    group.add_argument("--layer", metavar="NAME", help="which layer of trained weights, by name or from 0")
    group.add_argument("--packing", choices=weights.PACKINGS, help="how trained weights pack Q, K and V")
    group.add_argument(
        "--assume",
        action="append",
        default=[],
        metavar="READING",
        help="settle a file that can be read in two ways; its refusal lists the readings",
    )


def _form(key: Key) -> dict[str, Any]:
    """How a key's flag is written. Its value is judged later, by the key's own check."""
    match key.check:
        case Numbers():
            return {"type": Path, "metavar": "MATRIX_FILE"}
        case Flag():
            return {"action": argparse.BooleanOptionalAction}
        case OneOf(titles=titles):
            return {"choices": [*titles, "none"]}
        case Heads():
            return {"metavar": "N,N"}
    return {"metavar": "N"}


def _option(key: Key, given: Any) -> Any:
    if isinstance(key.check, Flag | OneOf):
        return None if given == "none" else given
    try:
        if isinstance(key.check, Heads):
            return key.check(key.name, [plain(parse_number(item)) for item in given.split(",") if item])
        return key.check(key.name, plain(parse_number(given)))
    except InputError as error:
        raise InputError(f"{_flag(key.name)}: {error}", key.name) from None


def accounted(arguments: argparse.Namespace, read: Callable[[], T]) -> T:
    """What `read` gives. What it took, passed over or assumed goes to standard error."""
    try:
        result, notes = settle(read, arguments.assume)
    except Ambiguous as error:
        ways = [
            f"--assume {shlex.quote(answer)} to read {phrase}" for answer, phrase in error.readings.items()
        ]
        raise InputError(f"{error.question} Add {', or '.join(ways)}.") from None
    for sentence in notes:
        print(f"mha-gui: {sentence}", file=sys.stderr)
    return result


def gives_document(arguments: argparse.Namespace) -> bool:
    """Whether FILE or any of the flags was given."""
    return any(getattr(arguments, name) is not None for name in ("file", "layer", "packing", *_KEYS))


def file_fields(arguments: argparse.Namespace, without: Collection[str]) -> dict[str, Any]:
    path = arguments.file
    try:
        values = {} if path is None else sources.read_fields(path, arguments.layer, without)
    except InputError as error:
        if error.field == "layer":
            raise InputError(f"{error} Choose one with --layer.", "layer") from error
        if error.field in _KEYS and "cannot be computed" in str(error):
            raise InputError(f"{error} Or add {_usage(error.field)}.", error.field) from error
        raise
    if values and not sources.is_document(path, values):
        _note_taken(path, values)
    return values


def flag_fields(arguments: argparse.Namespace) -> dict[str, Any]:
    values = {} if arguments.packing is None else {"packing": arguments.packing}
    for name, key in _KEYS.items():
        if isinstance(given := getattr(arguments, name), Path):
            values |= (found := sources.read_input(given, name))
            _note_taken(given, found)
        elif given is not None:
            values[name] = _option(key, given)
    return values


def whole_document(
    arguments: argparse.Namespace, values: dict[str, Any], additions: dict[str, Any]
) -> Document:
    if missing := sources.lacking(values | additions):
        flags = " ".join(map(_usage, missing))
        source = "" if arguments.file is None else f" from {arguments.file.name}"
        verb = "is" if len(missing) == 1 else "are"
        raise InputError(f"{listed(missing)} {verb} missing{source}. Add {flags}.", missing[0])
    return Document.create(**sources.whole_fields(values, additions))


def document_from(arguments: argparse.Namespace) -> Document:
    def read() -> Document:
        additions = flag_fields(arguments)
        return whole_document(arguments, file_fields(arguments, additions), additions)

    return accounted(arguments, read)


def _note_taken(path: Path, values: Mapping[str, Any]) -> None:
    with about(path.name):
        note(f"Took {described(values)}.")


def _usage(name: str) -> str:
    return f"{_flag(name)} {_form(_KEYS[name]).get('metavar', '')}".strip()


def _flag(key: str) -> str:
    return "--" + key.replace("_", "-")
