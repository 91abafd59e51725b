"""A table as text for another program, at full precision. Each style pastes back in."""

import csv
import io
import re
from collections.abc import Callable, Sequence

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from mha_gui.basics.arrays import Array
from mha_gui.basics.numbers import exact_text
from mha_gui.basics.progress import Progress, unwatched
from mha_gui.formats.tex_text import escaped, typeset_number

Rows = list[list[str]]
Labels = Sequence[str] | None

_MOST_BMATRIX_COLUMNS = 10  # amsmath stops with an error past this


def matrix_text(
    values: ArrayLike, style: str, row_labels: Labels = None, progress: Progress = unwatched
) -> str:
    """`style` is one of `STYLES`. Code holds only the numbers; the tables also hold the labels."""
    matrix = np.atleast_2d(np.asarray(values, dtype=np.float64))
    rows = [line.split("\t") for line in tab_separated(matrix, progress).splitlines()]
    for row, column in np.argwhere(~np.isfinite(matrix)).tolist():
        rows[row][column] = exact_text(matrix[row, column])
    return _WRITERS[style](rows, row_labels)


def tab_separated(values: Array, progress: Progress = unwatched) -> str:
    """As spreadsheets put cells on the clipboard."""
    lines = []
    for row, numbers in enumerate(values):
        progress(row / len(values), "Copying")
        # The JSON encoder writes the shortest exact text of a float ten times faster than repr.
        line = msgspec.json.encode((numbers + 0.0).tolist())[1:-1] + b","
        lines.append(line.replace(b".0,", b",")[:-1].replace(b",", b"\t"))
    return b"\n".join(lines).decode()


def _code(rows: Rows, module: str, function: str, dtype: str) -> str:
    body = "".join(f"    [{', '.join(row)}],\n" for row in rows)
    body = body.replace("inf", f"{module}.inf").replace("nan", f"{module}.nan")
    return f"{module}.{function}([\n{body}], dtype={dtype})"


def _latex(rows: Rows, labels: Labels) -> str:
    lines = [" & ".join(map(typeset_number, row)) for row in rows]
    columns = "r" * len(rows[0])
    if labels is not None:
        lines = [
            rf"\text{{{escaped(_one_line(label))}}} & {line}"
            for label, line in zip(labels, lines, strict=True)
        ]
        header = "".join(rf" & \text{{{name}}}" for name in _column_names(rows))
        opening, closing = rf"\begin{{array}}{{l|{columns}}}{header} \\ \hline", r"\end{array}"
    elif len(columns) > _MOST_BMATRIX_COLUMNS:
        opening, closing = rf"\left[\begin{{array}}{{{columns}}}", r"\end{array}\right]"
    else:
        opening, closing = r"\begin{bmatrix}", r"\end{bmatrix}"
    return "\n".join([opening, " \\\\\n".join(f"  {line}" for line in lines), closing])


def _markdown(rows: Rows, labels: Labels) -> str:
    table = [_column_names(rows), ["---:"] * len(rows[0]), *rows]
    if labels is not None:
        plain = [re.sub(r"[\\`*_\[\]<>|~&$]", r"\\\g<0>", _one_line(label)) for label in labels]
        table = [[first, *row] for first, row in zip(["", ":---", *plain], table, strict=True)]
    return "".join(f"| {' | '.join(row)} |\n" for row in table)


def _csv(rows: Rows, labels: Labels) -> str:
    if labels is None:
        # Without its points, 1,3 could be read as 1.3, and a first row 0,1,2 as a header.
        rows = [[f"{cell}.0" if cell.lstrip("-").isdigit() else cell for cell in row] for row in rows]
    else:
        # A spreadsheet would run a label such as =1+1; a leading apostrophe keeps it text.
        plain = [re.sub(r"^(?=\s*[=+\-@]|')", "'", label) for label in labels]
        rows = [[first, *row] for first, row in zip(["", *plain], [_column_names(rows), *rows], strict=True)]
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def _column_names(rows: Rows) -> list[str]:
    return [f"d{column}" for column in range(len(rows[0]))]


def _one_line(label: str) -> str:
    return " ".join(label.splitlines())


_WRITERS: dict[str, Callable[[Rows, Labels], str]] = {
    "NumPy": lambda rows, _: _code(rows, "np", "array", "float"),
    "PyTorch": lambda rows, _: _code(rows, "torch", "tensor", "torch.float64"),
    "LaTeX": _latex,
    "Markdown": _markdown,
    "CSV": _csv,
}
STYLES = tuple(_WRITERS)
