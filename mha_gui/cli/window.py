"""mha-gui [FILE]"""

import argparse
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from mha_gui.cli.inputs import (
    accounted,
    add_document_arguments,
    document_from,
    file_fields,
    flag_fields,
    gives_document,
)
from mha_gui.document.document import Document
from mha_gui.formats import sources, weights
from mha_gui.pretrained import experiments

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
    from mha_gui.ui.launch import launch

    launch(**start)
    return 0


def _starting_point(arguments: argparse.Namespace) -> dict[str, Any]:
    """The arguments for `launch`. Bad input is refused before any window opens."""
    if arguments.file is None:
        return {"document": document_from(arguments) if gives_document(arguments) else None}
    return accounted(arguments, partial(_from_file, arguments))


def _from_file(arguments: argparse.Namespace) -> dict[str, Any]:
    path, additions = arguments.file, flag_fields(arguments)
    if experiments.is_experiment(path) and not additions and arguments.layer is None:
        experiments.read(path)
        return {"prepare": partial(_ask_rest, arguments, additions)}  # it may have to ask before a download
    needs_layer = arguments.layer is None and len(sources.layer_names(path)) > 1
    values = {} if needs_layer else file_fields(arguments, additions)
    if needs_layer or sources.lacking(values | additions) or weights.open_questions(values | additions):
        return {"prepare": partial(_ask_rest, arguments, additions)}
    is_own_file = not additions and sources.is_document(path, values)
    return {
        "document": Document.create(**sources.whole_fields(values, additions)),
        "path": path if is_own_file else None,
    }


def _ask_rest(arguments: argparse.Namespace, additions: Mapping[str, Any], window: "MainWindow") -> None:
    from PySide6.QtCore import QTimer

    from mha_gui.ui.importing.opening import Opener

    ask = partial(Opener(window).open, [arguments.file], layer=arguments.layer, additions=additions)
    QTimer.singleShot(0, window, ask)
