"""FILE, and the flags that override or complete it."""

import argparse
from pathlib import Path
from typing import Any

from mha_gui.document.keys import OWN_KEYS
from mha_gui.layers.attention import ATTENTION
from mha_gui.layers.checks import MATRIX, Flag, Heads, Labels, Numbers, OneOf
from mha_gui.layers.declaration import Key

FLAG_KEYS = {
    "x": OWN_KEYS["x"],
    **{name: key for name, key in ATTENTION.keys.items() if not isinstance(key.check, Labels)},
    **{name: Key(name, MATRIX, f"{name.upper()} itself, in place of x @ w_{name}") for name in "qkv"},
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
    for name, key in FLAG_KEYS.items():
        group.add_argument(flag(name), help=key.help.replace("%", "%%"), **_form(key))
    group.add_argument("--layer", metavar="NAME", help="which layer of trained weights, by name or from 0")
    group.add_argument(
        "--packing", metavar="HOW", help="how trained weights pack Q, K and V, such as per_head"
    )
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


def has_flags(arguments: argparse.Namespace) -> bool:
    return any(getattr(arguments, name) is not None for name in ("layer", "packing", *FLAG_KEYS))


def usage(name: str) -> str:
    return f"{flag(name)} {_form(FLAG_KEYS[name]).get('metavar', '')}".strip()


def flag(key: str) -> str:
    return "--" + key.replace("_", "-")
