"""mha-gui fit"""

import argparse
import sys
import time
from pathlib import Path

from mha_gui.basics.errors import InputError, counted
from mha_gui.cli.flags import add_document_arguments
from mha_gui.cli.inputs import document_from
from mha_gui.cli.outputs import check_output
from mha_gui.document.lessons import LOSSES, OPTIMIZERS, SETTINGS
from mha_gui.document.trace import compute
from mha_gui.formats import documents
from mha_gui.learning.agreement import agreement
from mha_gui.learning.fitting.settings import Settings
from mha_gui.learning.fitting.start import afresh
from mha_gui.learning.fitting.training import MAX_STEPS, Outcome, Training

_SECONDS_BETWEEN_REPORTS = 2
_COUNTS = ("batch", "held_out", "seed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_document_arguments(parser)
    parser.add_argument(
        "--save", type=Path, metavar="OUT", help="write the best document found, as .json or .npz"
    )
    parser.add_argument(
        "--train",
        type=lambda text: text.lower().replace("-", "_").replace(",", " ").split(),
        metavar="NAMES",
        help="what may change, such as w_q,w_k or 0.w,0.b (default: the weights and biases, not x)",
    )
    parser.add_argument(
        "--optimizer",
        type=str.lower,
        choices=OPTIMIZERS,
        help="gd is plain gradient descent (default: lbfgs, or adam with a learning rate or batches)",
    )
    parser.add_argument(
        "--loss",
        type=lambda text: text.lower().replace("-", "_"),
        choices=LOSSES,
        help="cross_entropy is the mean over a sigmoid's cells, or over a softmax's rows",
    )
    parser.add_argument(
        "--learning-rate", "--lr", type=float, metavar="RATE", help="a fixed rate (default: automatic)"
    )
    parser.add_argument(
        "--steps",
        type=int,
        metavar="N",
        help=f"stop after N steps (default: the document's own number, or else {MAX_STEPS})",
    )
    for name in _COUNTS:
        parser.add_argument(
            f"--{name.replace('_', '-')}", type=int, metavar="N", help=SETTINGS[name].help.lower()
        )
    parser.add_argument("--reset", action="store_true", help="start from random weights, drawn from the seed")


def run(arguments: argparse.Namespace) -> int:
    if arguments.steps is not None and arguments.steps < 1:
        raise InputError(f"--steps is {arguments.steps}; it should be 1 or more.")
    if arguments.save:  # found now, not after a long run
        documents.check_suffix(arguments.save)
        check_output(arguments, "save")
    document = document_from(arguments)
    asked = {name: getattr(arguments, name) for name in ("loss", "optimizer", "learning_rate", *_COUNTS)}
    settings = Settings.of(document, **asked)
    if settings.steps and arguments.steps:
        settings = settings.changed(steps=arguments.steps)
    if document.training or settings.steps:
        document = settings.kept_in(document)
    if arguments.reset:
        document = afresh(document, settings, arguments.train)
    training = Training(document, arguments.train, settings, most_steps=arguments.steps or MAX_STEPS)
    if settings.steps:
        print(f"At the start: {training.measure()}.")
    reported = time.monotonic()
    while training.outcome is None:
        training.step()
        if time.monotonic() > reported + _SECONDS_BETWEEN_REPORTS and sys.stderr.isatty():
            reported = time.monotonic()
            print(f"step {training.steps:,}: loss {training.losses[-1]:.3g}", file=sys.stderr)
    best = training.best()
    if arguments.save:
        documents.save(best, arguments.save)
    print(training.message)
    if found := agreement(compute(best)):
        print(
            f"Within {10.0**-best.decimals:g} of the target: {found.cells_met:,} of "
            f"{counted(found.cells, 'value')}. The largest gap is {found.largest_gap:.3g}."
        )
    print(
        f"Saved to {arguments.save}." if arguments.save else "Nothing was saved; add --save OUT to keep it."
    )
    return 0 if training.outcome is Outcome.REACHED else 1
