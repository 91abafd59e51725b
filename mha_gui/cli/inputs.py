"""FILE, and the flags that override or complete it."""

import argparse
from pathlib import Path

from mha_gui.core.document import Document
from mha_gui.formats.sources import read_fields


def add_document_arguments(parser: argparse.ArgumentParser, *, optional: bool = False) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, nargs="?" if optional else None, help="a document")
    parser.add_argument("--num-heads", type=int, metavar="N", help="use N heads")


def document_from(arguments: argparse.Namespace) -> Document:
    values = read_fields(arguments.file)
    if arguments.num_heads is not None:
        values["num_heads"] = arguments.num_heads
    return Document.create(**values)
