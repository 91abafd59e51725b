"""mha-gui export"""

import argparse
from pathlib import Path

from mha_gui.cli.inputs import add_document_arguments, document_from
from mha_gui.core.errors import InputError
from mha_gui.core.trace import compute
from mha_gui.formats.exports import SUFFIXES, export


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_document_arguments(parser)
    parser.add_argument("out", metavar="OUT", type=Path, help=f"ends in {', '.join(SUFFIXES)}")


def run(arguments: argparse.Namespace) -> int:
    if arguments.out.suffix.lower() not in SUFFIXES:
        raise InputError(f"{arguments.out.name} should end in one of {', '.join(SUFFIXES)}.")
    export(compute(document_from(arguments)), arguments.out)
    return 0
