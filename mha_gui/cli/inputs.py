"""The document that a command works on."""

import argparse
import shlex
import sys
from collections.abc import Callable
from functools import partial
from typing import TypeVar

from mha_gui.basics.errors import InputError
from mha_gui.cli.flags import has_flags
from mha_gui.document.document import Document
from mha_gui.formats import documents
from mha_gui.formats.account import Ambiguous, settle

T = TypeVar("T")


def own_document(arguments: argparse.Namespace) -> Document | None:
    """FILE, if it is a whole document and no flag changes it."""
    return None if arguments.file is None or has_flags(arguments) else documents.if_whole(arguments.file)


def document_from(arguments: argparse.Namespace) -> Document:
    if document := own_document(arguments):
        return document
    from mha_gui.cli.reading import read_document

    return accounted(arguments, partial(read_document, arguments))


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
