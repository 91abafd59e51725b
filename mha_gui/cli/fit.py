"""mha-gui fit"""

import argparse
import sys
import time
from pathlib import Path

from mha_gui.basics.errors import InputError, counted
from mha_gui.cli.inputs import add_document_arguments, document_from
from mha_gui.cli.outputs import check_output
from mha_gui.formats import documents
from mha_gui.learning.agreement import agreement
from mha_gui.learning.optimizers import METHODS
from mha_gui.learning.training import MAX_STEPS, Outcome, Training

_SECONDS_BETWEEN_REPORTS = 2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_document_arguments(parser)
    parser.add_argument(
        "--save", type=Path, metavar="OUT", help="write the best document found, as .json or .npz"
    )
    parser.add_argument(
        "--train",
        type=lambda text: text.lower().replace("-", "_").replace(",", " ").split(),
        metavar="NAMES",
        help="the inputs that may change, such as w_q,w_k (default: the weights and biases, not x)",
    )
    parser.add_argument(
        "--optimizer",
        type=str.lower,
        choices=METHODS,
        help="gd is plain gradient descent (default: lbfgs, or adam if a learning rate is given)",
    )
    parser.add_argument(
        "--learning-rate", "--lr", type=float, metavar="RATE", help="a fixed rate (default: automatic)"
    )
    parser.add_argument(
        "--steps",
        type=int,
        default=MAX_STEPS,
        metavar="N",
        help="give up after N steps (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> int:
    if arguments.steps < 1:
        raise InputError(f"--steps is {arguments.steps}; it should be 1 or more.")
    if arguments.save:  # found now, not after a long run
        documents.check_suffix(arguments.save)
        check_output(arguments, "save")
    method = arguments.optimizer or ("lbfgs" if arguments.learning_rate is None else "adam")
    training = Training(document_from(arguments), arguments.train, method, arguments.learning_rate)
    reported = time.monotonic()
    while training.outcome is None and training.steps < arguments.steps:
        training.step()
        if sys.stderr.isatty() and time.monotonic() > reported + _SECONDS_BETWEEN_REPORTS:
            reported = time.monotonic()
            print(f"step {training.steps:,}: loss {training.losses[-1]:.3g}", file=sys.stderr)
    best = training.best
    if arguments.save:
        documents.save(best.document, arguments.save)
    print(training.message if training.outcome else f"Not reached in {counted(training.steps, 'step')}.")
    if found := agreement(best):
        print(
            f"Within {10.0**-best.document.decimals:g} of the target: {found.cells_met:,} of "
            f"{counted(found.cells, 'value')}. The largest gap is {found.largest_gap:.3g}."
        )
    print(
        f"Saved to {arguments.save}." if arguments.save else "Nothing was saved; add --save OUT to keep it."
    )
    return 0 if training.outcome is Outcome.REACHED else 1
