"""mha-gui export"""

import argparse
from pathlib import Path

from mha_gui.basics.errors import InputError
from mha_gui.cli.inputs import add_document_arguments, document_from
from mha_gui.cli.outputs import check_output
from mha_gui.document.document import Document
from mha_gui.document.trace import HEAD_MAPS, compute
from mha_gui.formats.exports import FIGURE_SUFFIXES, SUFFIXES, export, is_figure

_STEPS = (*HEAD_MAPS, "mean_weights", "entropy")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_document_arguments(parser)
    parser.add_argument(
        "out", metavar="OUT", type=Path, help=f"a name that ends in {', '.join(FIGURE_SUFFIXES + SUFFIXES)}"
    )
    group = parser.add_argument_group("for figures")
    group.add_argument(
        "--head", type=int, action="append", metavar="N", help="draw only head N, from 0; repeat it for more"
    )
    group.add_argument(
        "--step",
        type=str.lower,
        choices=_STEPS,
        metavar="NAME",
        help=f"one of {', '.join(_STEPS)} (default: weights)",
    )
    group.add_argument(
        "--colours", choices=("fixed", "log", "fitted"), help="the weights' scale (default: fixed, 0 to 1)"
    )


def run(arguments: argparse.Namespace) -> int:
    check_output(arguments, "out")
    if is_figure(arguments.out):
        _draw(document_from(arguments), arguments)
    elif arguments.head or arguments.step or arguments.colours:
        raise InputError(f"--head, --step and --colours are for figures: {', '.join(FIGURE_SUFFIXES)}.")
    else:
        export(compute(document_from(arguments)), arguments.out)
    return 0


def _draw(document: Document, arguments: argparse.Namespace) -> None:
    step = arguments.step or "weights"
    for head in arguments.head or ():
        if step not in HEAD_MAPS:
            raise InputError(f"{step} is one picture of all the heads, so leave --head out.")
        if not 0 <= head < document.num_heads:
            raise InputError(f"--head is {head}, but heads are numbered 0 to {document.num_heads - 1}.")
    from mha_gui.ui.display import require_libraries

    require_libraries()
    from mha_gui.ui.exporting.drawing import start_without_a_window
    from mha_gui.ui.exporting.figure import Figure
    from mha_gui.ui.heatmaps.picture import picture_of

    start_without_a_window()
    picture = picture_of(compute(document), step, arguments.head, arguments.colours or "fixed")
    Figure(picture).save(arguments.out)
