"""mha-gui check"""

import argparse
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import msgspec

from mha_gui.basics.errors import InputError
from mha_gui.checking.examples import separating_example
from mha_gui.checking.investigation import diagnose
from mha_gui.cli.flags import add_document_arguments
from mha_gui.cli.inputs import accounted, document_from
from mha_gui.cli.outputs import progress_line
from mha_gui.formats import documents
from mha_gui.formats.files import reading
from mha_gui.formats.results import Result, read_result, read_result_file


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_document_arguments(parser)
    parser.add_argument(
        "result",
        metavar="RESULT",
        type=Path,
        nargs="?",
        help="your output or weights, or steps by name (Q = ..., output = ...); - reads a pipe",
    )
    parser.add_argument("--json", action="store_true", help='print {"match": ..., "mistakes": [...], ...}')
    for name, kind in (("--atol", "absolute"), ("--rtol", "relative")):
        parser.add_argument(
            name, type=float, help=f"the {kind} tolerance, in place of one read from the numbers"
        )
    parser.add_argument(
        "--example",
        type=Path,
        metavar="OUT",
        help="write a document with FILE's options on which every mistake shows differently",
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.result is None and arguments.example is None:
        raise InputError("RESULT is missing: the file that holds your output or weights.")
    document = document_from(arguments)
    if arguments.example is not None:
        if arguments.example.exists():
            raise InputError(f"{arguments.example} exists already. Choose a new name for the example.")
        documents.save(separating_example(document), arguments.example)
        print(f"Wrote {arguments.example}. Run your code on its inputs, then check that.", file=sys.stderr)
    if arguments.result is None:
        return 0
    result = accounted(arguments, _reader(arguments.result))
    with progress_line() as progress:
        diagnosis = diagnose(document, *result, progress, atol=arguments.atol, rtol=arguments.rtol)
    if arguments.json:
        print(msgspec.json.encode(diagnosis.as_dict()).decode())
    else:
        print(diagnosis)
        if diagnosis.blind_spots and arguments.example is None:
            print("Add --example OUT.json for inputs that tell every mistake apart.")
    return 0 if diagnosis.match else 1


def _reader(path: Path) -> Callable[[], Result]:
    if str(path) != "-":
        return partial(read_result_file, path)
    with reading(Path("standard input")):
        return partial(read_result, sys.stdin.read())
