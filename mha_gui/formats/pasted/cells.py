"""Cells of text as numbers, one at a time or a row at once."""

import ast
import math
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec
import numpy as np

from mha_gui.basics import limits
from mha_gui.basics.arrays import Array
from mha_gui.basics.errors import InputError, quoted
from mha_gui.basics.numbers import parse_number

# For searches to step over a row of numbers at once, not a character at a time.
NUMBER_RUN = r"\d[-+\d.,;|\t e]{40,}\d"
STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
TEXT_CELLS = 6  # the first cells of a row, which are enough to tell what kind of row it is

_NAMED = {
    "true": 1.0,
    "false": 0.0,
    "nan": math.nan,
    "null": -math.inf,  # JSON has no infinity, so this is how a blocked score is written
    **dict.fromkeys(("inf", "infinity", "∞"), math.inf),
}
_ORDINARY = re.compile(r" *-?[0-9]{1,99}(?:\.[0-9]*)? *")
_JSON_ROW = msgspec.json.Decoder(list[float])
_NAMED_CELL = re.compile(rf"([+−-]?)(?:np\.|numpy\.|math\.|torch\.)?({'|'.join(_NAMED)})")
_ELLIPSIS = re.compile(r"\.{2,}|[…⋮⋯⋱]|\\[lcvd]?dots|\bmore items?$")
MISSING = re.compile(r"n/?a|<na>|none|#n/a|#[a-z/0]+[!?]", re.IGNORECASE)
_MARKED = {  # as a spreadsheet's number formats show them
    re.compile(r"\(\d[\d.,]*\)"): "is in round brackets, which may mean negative. Write -1.5 or 1.5.",
    re.compile(r"\d[\d.,]*[-−]"): "has its minus after the digits. Put it first, as in -1.5.",
    re.compile(r"[-−]?\d[\d.,]* ?%"): "is a percentage. Write 0.5 for 50%.",
    re.compile(r"[-−(]?(?:[$€£¥] ?[-−]?\d[\d.,]*|\d[\d.,]*\s?[€£¥])\)?"): "has a currency sign. Remove it.",
}
_GROUPED = re.compile(r"[+−-]?[1-9]\d{0,2}\.\d{3}")


class Pasted(NamedTuple):
    values: Array
    row_labels: tuple[str, ...] | None = None


def number(cell: str, decimal_commas: bool = False) -> float:
    """What can be typed in a cell, and also true, false, nan and infinity."""
    if not decimal_commas and _ORDINARY.fullmatch(cell):
        return float(cell)
    cell = cell.strip()
    if named := _NAMED_CELL.fullmatch(cell.lower()):
        return -_NAMED[named[2]] if named[1] in ("-", "−") else _NAMED[named[2]]
    if decimal_commas and _GROUPED.fullmatch(cell):
        raise InputError(f"{quoted(cell)} could be in the thousands, as other cells have decimal commas.")
    try:
        return (
            number(cell.replace(",", ".")) if decimal_commas and cell.count(",") == 1 else parse_number(cell)
        )
    except InputError:
        if not cell:
            raise InputError("the cell is empty. Put 0 there if it is zero.") from None
        if _ELLIPSIS.search(cell):
            raise InputError(
                f"{quoted(cell)} stands for values that were left out. "
                "Print them all, as with print(x.tolist()), or save them to a file."
            ) from None
        if advice := _marked(cell):
            raise InputError(f"{quoted(cell)} {advice}") from None
        raise


def _marked(cell: str) -> str | None:
    return next((advice for form, advice in _MARKED.items() if form.fullmatch(cell)), None)


def is_number(cell: str) -> bool:
    if cell[:1].isalpha() and not _NAMED_CELL.fullmatch(cell.strip().lower()):
        return False
    try:
        number(cell.replace(",", "."))
    except InputError:
        return False
    return True


def is_word(cell: str) -> bool:
    """Whether a cell reads as a label, not as a number, a mistyped one or a missing one."""
    cell = cell.strip()
    if not cell or is_number(cell) or _ELLIPSIS.fullmatch(cell) or MISSING.fullmatch(cell):
        return False
    if re.match(r"[+−-]?\d+\.\d", cell) or _marked(cell):
        return False
    return not re.search(r"\d", cell) or bool(re.search(r"[^\d\s.,;/%+−-]", re.sub(r"(?<=\d)[eE]", "", cell)))


def unquoted(string: str) -> str:
    with warnings.catch_warnings(action="ignore"):  # about escapes that Python does not know
        try:
            text = str(ast.literal_eval(string))
        except (SyntaxError, ValueError):
            text = string[1:-1]
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def label_in(comment: str) -> str | None:
    """The token that a row's comment names, as in: cat, "cat", cat (row 0), token 1: cat."""
    if string := re.search(rf"(?<!\w)(?:{STRING})", comment):
        return unquoted(string[0])
    words = re.sub(r"^\w+ ?\d+: +(?=\S)|(?<=\S) +\(.*\)\s*$", "", comment[:200]).split()
    return " ".join(words) if 0 < len(words) < 3 else None


def plain_numbers(text: str, delimiter: str | None) -> Array | None:
    """A line of ordinary numbers in one call, or None if any cell needs a closer look."""
    if not text or text.isspace():
        return None
    if delimiter == "," or (delimiter is not None and "," not in text):
        # Most programs write numbers as JSON does, and that parser is up to five times as fast as NumPy's.
        with suppress(msgspec.DecodeError, UnicodeError):
            row = _JSON_ROW.decode(f"[{text.replace(delimiter, ',')}]")
            return np.fromiter(row, np.float64, len(row))
    try:
        values = np.loadtxt([text.replace("−", "-")], delimiter=delimiter, comments=None, ndmin=1)
    except ValueError:
        return None
    if np.isfinite(values).all():
        return values
    # NumPy also reads 1e999 as infinity.
    return values if np.isinf(values).sum() == text.lower().count("inf") else None


def numbers(cells: Sequence[str], where: str, first_column: int = 1, decimal_commas: bool = False) -> Array:
    if len(cells) > TEXT_CELLS and not decimal_commas:
        values = plain_numbers("\t".join(cells), "\t")
        if values is not None and len(values) == len(cells):
            return values
    values = np.empty(len(cells))
    for column, cell in enumerate(cells):
        try:
            values[column] = number(cell, decimal_commas)
        except InputError as error:
            raise InputError(f"{where}, column {column + first_column}: {error}") from None
    return values


def check_count(count: int, noun: str, where: str) -> None:
    if count > limits.MAX_WIDTH:
        raise InputError(f"{where}: there are more than {limits.MAX_WIDTH:,} {noun}, which is the limit.")


def check_length(row: str, where: str) -> None:
    """Before it is split. No number takes over 400 characters."""
    check_count(len(row) // 400, "columns", where)
