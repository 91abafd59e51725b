"""mha-gui [FILE]"""

import argparse

from mha_gui.cli.inputs import add_document_arguments, document_from, gives_document


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_document_arguments(parser, optional=True)
    parser.add_argument("--version", action="store_true", help="print the version and exit")


def run(arguments: argparse.Namespace) -> int:
    if arguments.version:
        from importlib.metadata import version

        print(f"mha-gui {version('mha-gui')}")
        return 0
    document = document_from(arguments) if gives_document(arguments) else None
    from mha_gui.ui.launch import launch

    launch(document)
    return 0
