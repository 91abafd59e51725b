"""mha-gui export"""

import argparse
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from mha_gui.basics.errors import InputError, listed, quoted
from mha_gui.cli.inputs import add_document_arguments, document_from
from mha_gui.cli.outputs import check_output
from mha_gui.document.document import Document
from mha_gui.document.trace import HEAD_MAPS, compute
from mha_gui.formats.exports import FIGURE_SUFFIXES, SUFFIXES, export, is_figure

_STEPS = (*HEAD_MAPS, "mean_weights", "entropy")
_FIGURE_FLAGS = ("view", "theme", "attention", "head", "step", "colours", "query")
_VIEWS = {  # a function from a trace, a theme and these flags to a Figure
    "heatmaps": ("mha_gui.ui.heatmaps.figure:figure_of", ("head", "step", "colours")),
    "lines": ("mha_gui.ui.lines.figure:figure_of", ("head",)),
    "vectors": ("mha_gui.ui.vectors.painting:figure_of", ("head", "query")),
    "flow": ("mha_gui.ui.flow.figure:figure_of", ("head",)),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_document_arguments(parser)
    parser.add_argument(
        "out", metavar="OUT", type=Path, help=f"a name that ends in {', '.join(FIGURE_SUFFIXES + SUFFIXES)}"
    )
    group = parser.add_argument_group("for figures")
    group.add_argument("--view", type=str.lower, choices=_VIEWS, help="what to draw (default: heatmaps)")
    group.add_argument("--attention", metavar="PATH", help="which layer, such as 1.0 (default: the first)")
    group.add_argument("--theme", type=str.lower, choices=("light", "dark"), help="default: light")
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
    group.add_argument(
        "--query", type=int, metavar="N", help="for vectors: the query's row, from 0 (default)"
    )


def run(arguments: argparse.Namespace) -> int:
    check_output(arguments, "out")
    flags = {name: value for name in _FIGURE_FLAGS if (value := getattr(arguments, name)) is not None}
    if is_figure(arguments.out):
        _draw(document_from(arguments), arguments.out, **flags)
    elif flags:
        raise InputError(f"--{next(iter(flags))} is for figures: {', '.join(FIGURE_SUFFIXES)}.")
    else:
        export(compute(document_from(arguments)), arguments.out)
    return 0


def _draw(
    document: Document,
    out: Path,
    view: str = "heatmaps",
    theme: str = "light",
    attention: str | None = None,
    **flags: Any,
) -> None:
    maker, understood = _VIEWS[view]
    for name in flags:
        if name not in understood:
            raise InputError(f"--{name} does not apply to the {view} view, so leave it out.")
    if (
        view == "flow"
        and attention is None
        and all(part.type != "attention" for part in document.parts.values())
    ):
        if flags:
            raise InputError("This document has no attention layer, so leave --head out.")
        trace = compute(document)
    else:
        trace = compute(document).opened(_attention_layer(document, attention))
    document = trace.document
    for name in {"vectors": ["raw_scores", "heads"], "flow": []}.get(view, [flags.get("step", "weights")]):
        if not trace.has(name):
            raise InputError(f"That figure needs {name}, which cannot be computed from this document.")
    for head in flags.get("head", ()):
        if flags.get("step", "weights") not in HEAD_MAPS:
            raise InputError(f"{flags['step']} is one picture of all the heads, so leave --head out.")
        if not 0 <= head < document.num_heads:
            raise InputError(f"--head is {head}, but heads are numbered 0 to {document.num_heads - 1}.")
    from mha_gui.ui.display import require_libraries

    require_libraries()
    from mha_gui.ui.exporting.figure import start_without_a_window
    from mha_gui.ui.widgets.theme import DARK, LIGHT

    start_without_a_window()
    resolve_name(maker)(trace, DARK if theme == "dark" else LIGHT, **flags).save(out)


def _attention_layer(document: Document, wanted: str | None) -> str:
    paths = [path for path, part in document.parts.items() if part.type == "attention"]
    if not paths:
        raise InputError("This document has no attention layer to draw.")
    if wanted is not None and wanted not in paths:
        choice = f"the attention layers are {listed(paths)}" if document.has_layers else "it has no layers"
        raise InputError(f"--attention is {quoted(wanted)}, but {choice}.")
    return paths[0] if wanted is None else wanted
