"""mha-gui [FILE]"""

import argparse
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from mha_gui.cli.inputs import (
    add_document_arguments,
    file_fields,
    flag_fields,
    gives_document,
    whole_document,
)
from mha_gui.document.document import Document
from mha_gui.formats import sources, weights
from mha_gui.formats.account import Ambiguous, settle
from mha_gui.formats.files import Stamp, stamp_of
from mha_gui.pretrained import experiments

if TYPE_CHECKING:
    from mha_gui.ui.shell.window import MainWindow


class _Start(NamedTuple):
    """What the arguments give. Without a document, the window has to ask for more."""

    additions: dict[str, Any]
    document: Document | None = None
    path: Path | None = None
    stamp: Stamp = None


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_document_arguments(parser, optional=True)
    parser.add_argument("--version", action="store_true", help="print the version and exit")


def run(arguments: argparse.Namespace) -> int:
    if arguments.version:
        from importlib.metadata import version

        print(f"mha-gui {version('mha-gui')}")
        return 0
    start, notes = None, list[str]()
    if gives_document(arguments):
        with suppress(Ambiguous):  # other bad input is refused before any window opens
            start, notes = settle(partial(_read, arguments), arguments.assume)
    from mha_gui.ui.launch import launch

    if start and start.document:
        launch(start.document, path=start.path, prepare=partial(_announce, start, notes))
    else:
        launch(prepare=partial(_ask_soon, arguments) if gives_document(arguments) else None)
    return 0


def _read(arguments: argparse.Namespace) -> _Start:
    path, additions = arguments.file, flag_fields(arguments)
    if path is None:
        return _Start(additions, whole_document(arguments, {}, additions))
    stamp = stamp_of(path)
    if not additions and arguments.layer is None and experiments.is_experiment(path):
        experiments.read(path)
        return _Start(additions)  # it may have to ask before a download
    if arguments.layer is None and len(sources.layer_names(path)) > 1:
        return _Start(additions)
    values = file_fields(arguments, additions)
    if sources.lacking(values | additions) or weights.open_questions(values | additions):
        return _Start(additions)
    is_own_file = not additions and sources.is_document(path, values)
    return _Start(
        additions, whole_document(arguments, values, additions), path if is_own_file else None, stamp
    )


def _announce(start: _Start, notes: list[str], window: "MainWindow") -> None:
    window.session.sheet.stamp = start.stamp  # the file may have changed while the window was starting
    if notes and start.path is None:
        window.session.tell(" ".join(notes))


def _ask_soon(arguments: argparse.Namespace, window: "MainWindow") -> None:
    from PySide6.QtCore import QTimer

    QTimer.singleShot(0, window, partial(_ask, arguments, window))


def _ask(arguments: argparse.Namespace, window: "MainWindow") -> None:
    from mha_gui.ui.importing.opening import Opener
    from mha_gui.ui.importing.questions import read_asking

    opener, answers = Opener(window), list(arguments.assume)
    with opener.explaining_refusals():
        start, notes = read_asking(window, "Opening", partial(_read, arguments), answers=answers)
        if start.document is None:
            opener.open([arguments.file], layer=arguments.layer, additions=start.additions, answers=answers)
        elif window.session.load("Open", start.document):
            window.session.tell(" ".join(notes))
