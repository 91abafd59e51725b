"""FILE, and the flags that override or complete it."""

import argparse
import shlex
import sys
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, TypeVar

from mha_gui.basics.errors import InputError, listed
from mha_gui.document.document import Document
from mha_gui.document.placing import MATRIX_KEYS
from mha_gui.formats import sources, weights
from mha_gui.formats.account import Ambiguous, about, note, settle
from mha_gui.formats.pasted import described

T = TypeVar("T")


def add_document_arguments(parser: argparse.ArgumentParser, *, optional: bool = False) -> None:
    parser.add_argument(
        "file",
        metavar="FILE",
        type=Path,
        nargs="?" if optional else None,
        help="a document, a text of assignments such as x = [[1, 0]], or trained weights",
    )
    group = parser.add_argument_group(
        "to override or complete FILE",
        f"{', '.join(map(_flag, MATRIX_KEYS[1:]))} each take a file, as --x does.",
    )
    group.add_argument("--x", type=Path, metavar="MATRIX_FILE", help="read x from text, .csv, .npy or .xlsx")
    for key in MATRIX_KEYS[1:]:
        group.add_argument(_flag(key), type=Path, help=argparse.SUPPRESS)
    group.add_argument("--num-heads", type=int, metavar="N", help="use N heads")
    group.add_argument("--layer", metavar="NAME", help="which layer of trained weights, by name or from 0")
    group.add_argument("--packing", choices=weights.PACKINGS, help="how trained weights pack Q, K and V")
    group.add_argument(
        "--assume",
        action="append",
        default=[],
        metavar="READING",
        help="settle a file that can be read in two ways; its refusal lists the readings",
    )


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
    return any(getattr(arguments, name) is not None for name in ("file", "num_heads", "layer", *MATRIX_KEYS))


def file_fields(arguments: argparse.Namespace, without: Collection[str]) -> dict[str, Any]:
    path = arguments.file
    try:
        values = {} if path is None else sources.read_fields(path, arguments.layer, without)
    except InputError as error:
        if error.field == "layer":
            raise InputError(f"{error} Choose one with --layer.", "layer") from error
        if error.field in MATRIX_KEYS and "cannot be computed" in str(error):
            raise InputError(f"{error} Or add {_flag(error.field)} MATRIX_FILE.", error.field) from error
        raise
    if values and not sources.is_document(path, values):
        _note_taken(path, values)
    return values


def flag_fields(arguments: argparse.Namespace) -> dict[str, Any]:
    values = {
        key: value for key in ("num_heads", "packing") if (value := getattr(arguments, key)) is not None
    }
    for key in MATRIX_KEYS:
        if (path := getattr(arguments, key)) is not None:
            values |= (found := sources.read_input(path, key))
            _note_taken(path, found)
    return values


def document_from(arguments: argparse.Namespace) -> Document:
    def read() -> Document:
        additions = flag_fields(arguments)
        values = file_fields(arguments, additions)
        if missing := sources.lacking(values | additions):
            flags = " ".join(
                f"{_flag(key)} {'N' if key == 'num_heads' else 'MATRIX_FILE'}" for key in missing
            )
            source = "" if arguments.file is None else f" from {arguments.file.name}"
            verb = "is" if len(missing) == 1 else "are"
            raise InputError(f"{listed(missing)} {verb} missing{source}. Add {flags}.", missing[0])
        return Document.create(**sources.whole_fields(values, additions))

    return accounted(arguments, read)


def _note_taken(path: Path, values: Mapping[str, Any]) -> None:
    with about(path.name):
        note(f"Took {described(values)}.")


def _flag(key: str) -> str:
    return "--" + key.replace("_", "-")
