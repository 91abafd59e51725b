"""Writing an example out as a spreadsheet, a LaTeX document or a script. What is drawn is in ui."""

from pathlib import Path

import numpy as np

from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Progress, unwatched
from mha_gui.document.document import Document
from mha_gui.document.trace import Trace, compute
from mha_gui.formats import documents
from mha_gui.formats.exports.script import script_lines
from mha_gui.formats.exports.tex import tex_source
from mha_gui.formats.exports.xlsx import workbook_bytes
from mha_gui.formats.files import writing

FIGURE_SUFFIXES = (".png", ".svg", ".pdf")
PAGE_SUFFIX = ".html"
SUFFIXES = (".xlsx", ".tex", ".py", ".npz", ".json")
MOST_MODEL_WEIGHTS = 2**25


def is_figure(path: Path) -> bool:
    """By the suffix. One that names no format at all is refused."""
    if (suffix := path.suffix.lower()) not in (known := (*FIGURE_SUFFIXES, PAGE_SUFFIX, *SUFFIXES)):
        raise InputError(f"{path.name} should end in one of {', '.join(known)}, which chooses the format.")
    return suffix in FIGURE_SUFFIXES


def export(trace: Trace, path: Path, progress: Progress = unwatched) -> None:
    """Write the format that the suffix names, one of `SUFFIXES`. A failure leaves the old file whole."""
    suffix = path.suffix.lower()
    if trace.prefix or trace.document.graph.dtype != np.float64:
        trace = compute(_standing_alone(trace.document), progress=progress)
    if suffix in (".npz", ".json"):
        documents.save(trace.document, path)
        return
    with writing(path) as file:
        if suffix == ".xlsx":
            file.write(workbook_bytes(trace, progress))
        elif suffix == ".tex":
            file.write(tex_source(trace).encode())
        else:
            for line in script_lines(trace):
                progress(0, "Exporting")
                file.write(f"{line}\n".encode())


def _standing_alone(document: Document) -> Document:
    """In float64, as a file holds it. Only attention can be a document without being in `layers`."""
    count = sum(step.size for step in document.graph.steps if step.key)
    if document.graph.dtype != np.float64 and count > MOST_MODEL_WEIGHTS:
        raise InputError(
            f"This part of a pretrained model has {count:,} weights; an export holds at most "
            f"{MOST_MODEL_WEIGHTS:,}. Open one of its smaller layers, and export that."
        )
    arrays = {step.key: document.values[step.key] for step in document.graph.steps if step.key}
    wide = {key: np.asarray(array, np.float64) for key, array in arrays.items() if array.dtype != bool}
    values = {**document.values, **wide}
    if "type" not in values:
        return Document(values, document.peaks)
    paths = {key: key if key in ("x", "tokens", "columns", "title") else f"0.{key}" for key in values}
    peaks = {paths[key]: size for key, size in document.peaks.items()}
    return Document({paths[key]: value for key, value in values.items()}, peaks)
