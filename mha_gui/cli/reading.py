"""Any FILE and its flags, through the importers. A whole document needs none of this."""

import argparse
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from mha_gui.basics.errors import InputError, listed
from mha_gui.basics.numbers import parse_number
from mha_gui.cli.flags import FLAG_KEYS, flag, usage
from mha_gui.document.document import Document
from mha_gui.formats import sources, weights
from mha_gui.formats.account import about, note
from mha_gui.formats.pasted import described
from mha_gui.formats.pasted.assignments import plain
from mha_gui.layers.checks import Flag, Heads, OneOf
from mha_gui.layers.declaration import Key
from mha_gui.pretrained import experiments


def read_document(arguments: argparse.Namespace) -> Document:
    additions = _flag_fields(arguments)
    return _whole(arguments, _file_fields(arguments, additions), additions)


def read_for_window(arguments: argparse.Namespace) -> tuple[Document | None, dict[str, Any]]:
    """The document, or None if the window has to ask for more; and the keys that the flags give."""
    path, additions = arguments.file, _flag_fields(arguments)
    if path is None:
        return _whole(arguments, {}, additions), additions
    if not additions and arguments.layer is None and experiments.is_experiment(path):
        experiments.read(path)
        return None, additions  # it may have to ask before a download
    if arguments.layer is None and len(sources.layer_names(path)) > 1:
        return None, additions
    values = _file_fields(arguments, additions)
    if sources.lacking(values | additions) or weights.open_questions(values | additions):
        return None, additions
    return _whole(arguments, values, additions), additions


def _file_fields(arguments: argparse.Namespace, without: Collection[str]) -> dict[str, Any]:
    path = arguments.file
    try:
        values = {} if path is None else sources.read_fields(path, arguments.layer, without)
    except InputError as error:
        if error.field == "layer":
            raise InputError(f"{error} Choose one with --layer.", "layer") from error
        if error.field in FLAG_KEYS and "cannot be computed" in str(error):
            raise InputError(f"{error} Or add {usage(error.field)}.", error.field) from error
        raise
    taken = {name: value for name, value in values.items() if name not in without}
    if taken and not sources.is_document(path, values):
        _note_taken(path, taken)
    return values


def _flag_fields(arguments: argparse.Namespace) -> dict[str, Any]:
    values: dict[str, Any] = {}
    if arguments.packing is not None:
        values["packing"] = OneOf(weights.PACKINGS)("--packing", arguments.packing)
    for name, key in FLAG_KEYS.items():
        if isinstance(given := getattr(arguments, name), Path):
            values |= (found := sources.read_input(given, name))
            _note_taken(given, found)
        elif given is not None:
            values[name] = _option(key, given)
    return values


def _whole(arguments: argparse.Namespace, values: dict[str, Any], additions: dict[str, Any]) -> Document:
    if missing := sources.lacking(values | additions):
        flags = " ".join(map(usage, missing))
        source = "" if arguments.file is None else f" from {arguments.file.name}"
        verb = "is" if len(missing) == 1 else "are"
        raise InputError(f"{listed(missing)} {verb} missing{source}. Add {flags}.", missing[0])
    return Document.create(**sources.whole_fields(values, additions))


def _option(key: Key, given: Any) -> Any:
    if isinstance(key.check, Flag | OneOf):
        return None if given == "none" else given
    try:
        if isinstance(key.check, Heads):
            return key.check(key.name, [plain(parse_number(item)) for item in given.split(",") if item])
        return key.check(key.name, plain(parse_number(given)))
    except InputError as error:
        raise InputError(f"{flag(key.name)}: {error}", key.name) from None


def _note_taken(path: Path, values: Mapping[str, Any]) -> None:
    with about(path.name):
        note(f"Took {described(values)}.")
