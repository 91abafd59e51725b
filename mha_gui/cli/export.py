"""mha-gui export"""

import argparse
from collections.abc import Collection, Iterable
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from mha_gui.basics.errors import InputError, listed, quoted
from mha_gui.cli.flags import add_document_arguments
from mha_gui.cli.inputs import document_from
from mha_gui.cli.outputs import check_output
from mha_gui.document.document import Document
from mha_gui.document.trace import HEAD_MAPS, compute
from mha_gui.formats.exports import FIGURE_SUFFIXES, PAGE_SUFFIX, SUFFIXES, export, is_figure

_STEPS = (*HEAD_MAPS, "mean_weights", "entropy")
_FIGURE_FLAGS = ("view", "theme", "attention", "head", "step", "colours", "query", "blank")
_VIEWS = {  # a function from a trace, a theme and these flags to a Figure
    "heatmaps": ("mha_gui.ui.heatmaps.figure:figure_of", ("head", "step", "colours")),
    "lines": ("mha_gui.ui.lines.figure:figure_of", ("head",)),
    "vectors": ("mha_gui.ui.vectors.painting:figure_of", ("head", "query")),
    "flow": ("mha_gui.ui.flow.figure:figure_of", ("head",)),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_document_arguments(parser)
    suffixes = ", ".join([*FIGURE_SUFFIXES, PAGE_SUFFIX, *SUFFIXES])
    parser.add_argument("out", metavar="OUT", type=Path, help=f"a name that ends in {suffixes}")
    group = parser.add_argument_group("for figures")
    group.add_argument(
        "--view", type=str.lower, choices=[*_VIEWS, "worksheet"], help="what to draw (default: heatmaps)"
    )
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
    group.add_argument(
        "--blank", action="append", metavar="STEP", help="for a worksheet: a step to fill in (default: all)"
    )


def run(arguments: argparse.Namespace) -> int:
    check_output(arguments, "out")
    flags = {name: value for name in _FIGURE_FLAGS if (value := getattr(arguments, name)) is not None}
    if flags.get("view") == "worksheet":
        _refuse_others(flags, ("view", "blank"), "a worksheet")
        trace = compute(document_from(arguments))
        _painter("mha_gui.ui.exporting.worksheet:save_worksheet")(trace, arguments.out, arguments.blank)
    elif arguments.out.suffix.lower() == PAGE_SUFFIX:
        _refuse_others(flags, ("theme",), "a web page, which holds the flow and the heatmaps")
        trace = compute(document_from(arguments))
        _painter("mha_gui.ui.exporting.web_page:save_page")(trace, _theme(arguments.theme), arguments.out)
    elif is_figure(arguments.out):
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
    _refuse_others(flags, understood, f"the {view} view")
    paths = [path for path, part in document.parts.items() if part.type == "attention"]
    if not paths and (view != "flow" or attention is not None):
        raise InputError("This document has no attention layer to draw.")
    if not paths and flags:
        raise InputError("This document has no attention layer, so leave --head out.")
    if attention is not None and attention not in paths:
        choice = f"the attention layers are {listed(paths)}" if document.has_layers else "it has no layers"
        raise InputError(f"--attention is {quoted(attention)}, but {choice}.")
    trace = compute(document).opened(attention or paths[0]) if paths else compute(document)
    document = trace.document
    for name in {"vectors": ["raw_scores", "heads"], "flow": []}.get(view, [flags.get("step", "weights")]):
        if not trace.has(name):
            raise InputError(f"That figure needs {name}, which cannot be computed from this document.")
    for head in flags.get("head", ()):
        if flags.get("step", "weights") not in HEAD_MAPS:
            raise InputError(f"{flags['step']} is one picture of all the heads, so leave --head out.")
        if not 0 <= head < document.num_heads:
            raise InputError(f"--head is {head}, but heads are numbered 0 to {document.num_heads - 1}.")
    _painter(maker)(trace, _theme(theme), **flags).save(out)


def _refuse_others(flags: Iterable[str], understood: Collection[str], what: str) -> None:
    for name in flags:
        if name not in understood:
            raise InputError(f"--{name} does not apply to {what}, so leave it out.")


def _painter(name: str) -> Any:
    """A function that needs Qt, which only now loads and starts."""
    from mha_gui.ui import process
    from mha_gui.ui.display import require_libraries

    process.dedicate()
    require_libraries()
    from mha_gui.ui.exporting.figure import start_without_a_window

    start_without_a_window()
    return resolve_name(name)


def _theme(name: str | None) -> Any:
    return resolve_name(f"mha_gui.ui.widgets.theme:{(name or 'light').upper()}")
