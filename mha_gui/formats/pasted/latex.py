"""LaTeX's matrix, array and tabular environments."""

import re
from collections.abc import Iterator

from mha_gui.basics.errors import InputError
from mha_gui.formats.pasted.cells import Pasted
from mha_gui.formats.pasted.grid import read_grid
from mha_gui.formats.pasted.rows import Row

BEGIN = r"\\begin\{(?:[a-zA-Z]{0,6}matrix\*?|array|tabular|longtable)\}"
_GROUP = r"\{(?:[^{}]|\{[^{}]*\})*\}"
_OPENING = re.compile(
    rf"\\begin\{{(?:(array|tabular|longtable)\}}(?:\[\w\])?\s*{_GROUP}|[^}}]*\}}(?:\[\w\])?)"
)
_RULES = re.compile(r"\\(?:hline|toprule|midrule|bottomrule|cline\{[^}]*\})")
_CELL = re.compile(r"((?:[^\\&]++|\\[^\\])*+)(&|\\\\(?:\[[\d.]+[a-z]{2}\])?|\\?$)")
_TEXT = re.compile(r"\\(?:text(?:bf|it|tt|rm)?|math(?:bf|rm|tt)|mbox|num)\{(.*)\}", re.DOTALL)
_SYMBOLS = {
    "textbackslash": "\\",
    "textasciitilde": "~",
    "textasciicircum": "^",
    "textless": "<",
    "textgreater": ">",
    "textbar": "|",
    "textquotedbl": '"',
}
_ESCAPE = re.compile(rf"\\({'|'.join(_SYMBOLS)})(?:\{{\}}| ?)|\\([&%$#_{{}} ])|\{{\}}")
_MATHEMATICS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\\phantom\{[^}]*\}|\\[,;! ]|~", ""),
        (r"\\[dt]?frac\s*(?:\{([^{}]*)\}|(\d))\s*(?:\{([^{}]*)\}|(\d))", r"\1\2/\3\4"),
        (r"\s*\\(?:times|cdot)\s*10\^\{?([+-]?\d+)\}?", r"e\1"),
        (r"\\infty", "inf"),
        (r"\{([,-])\}", r"\1"),
        (r"^([+-])\s+", r"\1"),
    )
]


def read_environment(text: str, start: int) -> tuple[Pasted, int]:
    """The matrix whose \\begin is at `start`, and where it ends."""
    opening = _OPENING.match(text, start)
    stop = text.find("\\end{", start)
    if opening is None or stop < opening.end():
        raise InputError("The matrix has a \\begin but no \\end: it is cut short.")
    body = re.sub(r"%(?<![\\\d]%).*", "", text[opening.end() : stop])
    return read_grid(_rows(body)), text.find("}", stop) + 1 or len(text)


def _rows(body: str) -> Iterator[Row]:
    cells: list[str] = []
    count = 0
    for cell in _CELL.finditer(body):
        cells.append(_cell_text(cell[1]))
        if cell[2] != "&":
            if (row := Row(f"Row {count + 1}", cells)).cells:
                count += 1
                yield row
            cells = []


def _cell_text(cell: str) -> str:
    cell = cell.strip()
    if not any(mark in cell for mark in "\\${ "):
        return cell
    cell = _RULES.sub("", cell).strip()
    if len(cell) > 1 and cell[0] == cell[-1] == "$":
        cell = cell[1:-1].strip()
    if text := _TEXT.fullmatch(cell):
        cell = text[1]
    elif re.search(r"\d|\\infty", cell) and not re.search(r"(?<![\\a-z])[a-z]{2}", cell):
        for pattern, replacement in _MATHEMATICS:
            cell = pattern.sub(replacement, cell)
    return _ESCAPE.sub(lambda found: _SYMBOLS.get(found[1]) or found[2] or "", cell)
