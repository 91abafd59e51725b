"""mha-gui compute"""

import argparse

import msgspec

from mha_gui.basics.arrays import Array
from mha_gui.cli.flags import add_document_arguments
from mha_gui.cli.inputs import document_from
from mha_gui.document.trace import compute


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_document_arguments(parser)
    parser.add_argument(
        "--step",
        type=str.lower,
        default="output",
        metavar="NAME",
        help="a step or an input, such as q, weights, w_o or, among layers, 1.0.weights (default: output)",
    )
    parser.add_argument("--json", action="store_true", help="print one nested list at full precision")


def run(arguments: argparse.Namespace) -> int:
    values = compute(document_from(arguments)).step(arguments.step)
    if arguments.json:
        print(msgspec.json.encode(values.tolist()).decode())
    elif values.ndim == 3:
        print("\n\n".join(f"# head {head}\n{_table(matrix)}" for head, matrix in enumerate(values)))
    else:
        print(_table(values.reshape(-1, values.shape[-1])))
    return 0


def _table(matrix: Array) -> str:
    largest = float(abs(matrix[matrix > float("-inf")]).max(initial=0))
    style = ".4f" if largest == 0 or 1e-2 <= largest < 1e7 else ".4e"
    row = " ".join([f"{{:z{len(format(-largest, style))}{style}}}"] * matrix.shape[1])
    return "\n".join(row.format(*values) for values in matrix.tolist())
