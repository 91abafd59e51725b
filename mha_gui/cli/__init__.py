"""The command line. Each subcommand is a module with `add_arguments` and `run`, imported only when used."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout, suppress
from typing import TextIO

from mha_gui.basics.errors import InputError

_SUBCOMMANDS = {
    "compute": "print the output, or any other step",
    "check": "compare your own result with ours, and name the mistake",
    "export": "write a figure, spreadsheet, LaTeX, script or .npz",
    "model": "open a pretrained model's layer on a sentence",
    "fit": "train the weights toward the document's expected values",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Exit status: 0 done, 1 mismatch or goal not reached, 2 bad input or a failed write."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    if words and words[0] in _SUBCOMMANDS:
        name = words.pop(0)
        parser = argparse.ArgumentParser(prog=f"mha-gui {name}", description=_SUBCOMMANDS[name])
    else:
        name = "window"
        listing = "\n".join(f"  {name:<9}{summary}" for name, summary in _SUBCOMMANDS.items())
        parser = argparse.ArgumentParser(
            prog="mha-gui",
            description="Edit multi-head attention by hand and watch every head respond.",
            epilog=f"subcommands, each with its own --help:\n{listing}",
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
    command = importlib.import_module(f"mha_gui.cli.{name}")
    command.add_arguments(parser)
    printed = io.StringIO()  # held back, so that a reader who leaves early cannot change the status
    try:
        try:
            with redirect_stdout(printed):
                return int(command.run(parser.parse_args(words)))
        finally:
            _write(printed.getvalue(), sys.stdout)
    except InputError as error:
        with suppress(InputError):
            _write(f"mha-gui: {error}\n", sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130


def _write(text: str, stream: TextIO) -> None:
    try:
        print(text, end="", file=stream, flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # or Python tries again as it exits
        if not isinstance(error, BrokenPipeError):  # as under `| head`
            raise InputError(f"Cannot write the output: {error.strerror}.") from error
