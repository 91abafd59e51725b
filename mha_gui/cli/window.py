"""mha-gui [FILE]"""

import argparse
from functools import partial
from typing import TYPE_CHECKING, Any

from mha_gui.cli.flags import add_document_arguments, has_flags
from mha_gui.cli.inputs import own_document
from mha_gui.formats.account import Ambiguous, settle
from mha_gui.formats.files import Stamp, stamp_of

if TYPE_CHECKING:
    from mha_gui.ui.shell.window import MainWindow


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_document_arguments(parser, optional=True)
    parser.add_argument("--version", action="store_true", help="print the version and exit")


def run(arguments: argparse.Namespace) -> int:
    if arguments.version:
        from importlib.metadata import version

        print(f"mha-gui {version('mha-gui')}")
        return 0
    start = _starting_point(arguments)
    from mha_gui.ui import process
    from mha_gui.ui.launch import launch

    process.dedicate()
    launch(**start)
    return 0


def _starting_point(arguments: argparse.Namespace) -> dict[str, Any]:
    """The arguments for `launch`. Bad input is refused before any window opens."""
    if arguments.file is None and not has_flags(arguments):
        return {}
    stamp = stamp_of(arguments.file)
    if document := own_document(arguments):
        return {"document": document, "path": arguments.file, "prepare": partial(_set_stamp, stamp)}
    from mha_gui.cli.reading import read_for_window

    try:
        (document, _), notes = settle(partial(read_for_window, arguments), arguments.assume)
    except Ambiguous:
        document = None
    if document is None:
        return {"prepare": partial(_ask_soon, arguments)}
    return {"document": document, "prepare": lambda window: window.session.tell(" ".join(notes))}


def _set_stamp(stamp: Stamp, window: "MainWindow") -> None:
    window.session.sheet.stamp = stamp  # the file may have changed while the window was starting


def _ask_soon(arguments: argparse.Namespace, window: "MainWindow") -> None:
    from PySide6.QtCore import QTimer

    QTimer.singleShot(0, window, partial(_ask, arguments, window))


def _ask(arguments: argparse.Namespace, window: "MainWindow") -> None:
    from mha_gui.cli.reading import read_for_window
    from mha_gui.ui.importing.opening import Opener
    from mha_gui.ui.importing.questions import read_asking

    opener, answers = Opener(window), list(arguments.assume)
    with opener.explaining_refusals():
        read = partial(read_for_window, arguments)
        (document, additions), notes = read_asking(window, "Opening", read, answers=answers)
        if document is None:
            opener.open([arguments.file], layer=arguments.layer, additions=additions, answers=answers)
        elif window.session.load("Open", document):
            window.session.tell(" ".join(notes))
