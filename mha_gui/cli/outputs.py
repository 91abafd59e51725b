"""Where a command may write, judged before it does any work, and how it shows its progress."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Progress, unwatched
from mha_gui.formats import documents

_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def progress_line() -> Iterator[Progress]:
    """One line of a terminal, which is wiped at the end. A file or a pipe gets nothing."""

    def show(text: str) -> None:
        print(_CLEAR_LINE + text, end="", file=sys.stderr, flush=True)

    if not sys.stderr.isatty():
        yield unwatched
        return
    try:
        yield lambda fraction, activity: show(f"{fraction:4.0%}  {activity}")
    finally:
        show("")


def check_output(arguments: argparse.Namespace, name: str) -> None:
    """`name` is the argument that holds the file to write. Every other file among them is an input."""
    out: Path = getattr(arguments, name)
    if not out.parent.is_dir():
        raise InputError(f"Cannot write {out}: there is no folder {out.parent}.")
    for other, path in vars(arguments).items():
        if other == name or not isinstance(path, Path) or not _is_same_file(path, out):
            continue
        if other != "file" or documents.if_whole(out) is None:
            raise InputError(
                f"Cannot write {out}: it is an input, and only a whole document may be written over itself. "
                "Choose another name."
            )


def _is_same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return False
