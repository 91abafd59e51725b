"""Finding the one array in a text, whatever surrounds it."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from mha_gui.basics import limits
from mha_gui.basics.errors import InputError, listed, shape_text
from mha_gui.formats.pasted import latex
from mha_gui.formats.pasted.cells import NUMBER_RUN, STRING, Pasted, check_count, unquoted
from mha_gui.formats.pasted.literals import COMMENT, WRAPPER, Scanner
from mha_gui.formats.pasted.tables import read_table, starts_as_table

_GAP = rf"(?:\s|{COMMENT}\n){{0,200}}+"
_FIRST_NUMBER = r"[-+−]?(?:\.?\d|(?i:(?:np\.)?(?:nan|inf)|true|false|null)\b|(?:np\.)?float\d*\()"
_OPENING = rf"(?:\[{_GAP}(?:(?:{WRAPPER})?[\[(]{_GAP})*+|(?:[({{]{_GAP}){{2,4}}+)"
_START = re.compile(
    rf"(?P<skipped>{NUMBER_RUN}|"
    r"^[ \t]*(?:#|//|%) .*|(?:Size|shape=)\([^)]*\)|\[\d+ rows x|^(?:In |Out)\[\d+\]|^\[\d+\]:)"
    rf"|(?<![\w\])])(?:{WRAPPER}\s*){{0,3}}(?:{_OPENING}{_FIRST_NUMBER}|\[[\[\s]{{20}})"
    rf"|(?:\\left\s*[\[(]\s*)?{latex.BEGIN}|\A\s*(?=[({{]{_FIRST_NUMBER}[^a-df-z\n]*[)}}],?$)",
    re.MULTILINE,
)
_APPLIED = re.compile(
    r"(?:[*@/+×·]|(?<=\S )-|-$|\\cdot|\\times|\\frac\S*|(?<!print)(?<!Tensor)(?<=\w)\()\s*$"
)
_BROKEN_ROW = re.compile(r"\d *\]|\[[^\]\n]*(?:\d|$)|^[ ,]*(?:\.\.\.|…|⋮)[ ,]*$", re.MULTILINE)
_LABEL = re.compile(rf"({STRING}|[^\s,{{]+?)\s*(?::|=|->|→)?\s*$")
_HEAD = re.compile(r"^[# ]*head[ _]?\d+:? *$", re.IGNORECASE | re.MULTILINE)


class _Found(NamedTuple):
    before: str  # the text since the last array
    where: str
    array: Pasted


def read_printed(text: str) -> Pasted:
    """An array of any number of axes."""
    if starts_as_table(text):
        return read_table(text)
    if any(mark in text for mark in "[({") and (arrays := list(islice(_arrays(text), limits.MAX_WIDTH + 1))):
        return _as_one(arrays)
    headings = list(_HEAD.finditer(text)) if "head" in text[:400].lower() else []
    if len(headings) < 2:
        return read_table(text)
    scanner = Scanner(text)
    heads = []
    for heading, end in zip(headings, [*(later.start() for later in headings[1:]), len(text)], strict=True):
        where = scanner.where(heading.start())
        heads.append(
            _Found(heading[0], where, read_table(text[heading.end() : end], scanner.line(heading.end())))
        )
    return _as_one(heads)


def _arrays(text: str) -> Iterator[_Found]:
    """Each bracketed array of numbers. There are none if the brackets belong to a table's labels."""
    scanner = Scanner(text)
    position = end = 0
    while start := _START.search(text, position):
        position = max(start.end(), position + 1)
        if start["skipped"]:
            continue
        before = text[max(end, start.start() - 200) : start.start()]
        line = before.rpartition("\n")[2]
        if line.count('"') % 2 or (line.count("'") % 2 and re.search(r"(?<!\w)'", line)):
            continue
        if not end and _in_table(text, start):
            return
        if applied := _APPLIED.search(line) if line.strip(" *-") or line == "-" else None:
            raise scanner.expression_at(start.start() - len(line) + line.rfind("=", 0, applied.start()) + 1)
        if "\\begin" in start[0] and re.search(r"(?<![\w^])\d+ *$", line):
            raise scanner.expression_at(start.start() - len(line))
        where = scanner.where(start.start())
        value = scanner.read(start.start())
        if not isinstance(value, Pasted):
            raise InputError(f"{where}: this is not a matrix of numbers.")
        position = end = scanner.at
        if re.match(r"\s*\]", text[end : end + 9]):
            raise InputError(
                f"{scanner.where(end)}: a bracket closes that never opened. The start is cut off."
            )
        if value.values.ndim == 1:
            _refuse_broken_row(scanner, end)
        yield _Found(before, where, value)


def _refuse_broken_row(scanner: Scanner, end: int) -> None:
    """Among rows that each have their own brackets, one that cannot be read is not passed over."""
    following = _START.search(scanner.text, end, end + 200)
    if broken := _BROKEN_ROW.search(scanner.text, end, following.start() if following else end + 200):
        raise InputError(f"{scanner.where(broken.start())}: a row is left out, cut short or not all numbers.")


def _in_table(text: str, start: re.Match[str]) -> bool:
    """Whether brackets are in a label or title, as in: [1],0.5,2"""
    if "\\begin" in start[0]:
        return False
    line = text[start.start() : start.start() + 200].partition("\n")[0]
    closed = re.match(r"[^\])}]*[\])}]+", line)
    if closed is None or line.count("[", 0, closed.end()) > line.count("]", 0, closed.end()):
        return False
    if re.match(r"\"? *[\t,;| ][ \"]*[-−]?\d", line[closed.end() :]) and "[" not in line[closed.end() :]:
        return True
    last = text[-200:].rstrip().rpartition("\n")[2]
    return bool(re.search(r"\d\"? ?[\t,;|] *\"?[-−]?\d[^\[\](){}a-df-z]*$", last)) and "[[" not in line


def _as_one(found: list[_Found]) -> Pasted:
    """Arrays printed one after another are the rows of a matrix, or its heads if they say so."""
    first = found[0]
    if len(found) == 1:
        return first.array
    check_count(len(found), "rows", found[-1].where)
    are_rows = all(item.array.values.ndim == 1 for item in found)
    if not are_rows and not all(re.search(r"head\W{0,2}_?\d", item.before, re.IGNORECASE) for item in found):
        lines = listed(list(dict.fromkeys(item.where.lower() for item in found[:2])))
        raise InputError(
            f"There is more than one matrix here, on {lines}. "
            "Take one at a time, or name them, as in x = [[1, 0]] and w_q = [[1], [0]]."
        )
    for item in found:
        if item.array.values.shape != first.array.values.shape:
            raise InputError(
                f"{item.where} has {shape_text(item.array.values.shape)} values, but {first.where.lower()} "
                f"has {shape_text(first.array.values.shape)}. They should have the same number."
            )
    names = [_LABEL.search(item.before.rpartition("\n")[2]) for item in found]
    labels = tuple(unquoted(name[1]) if re.fullmatch(STRING, name[1]) else name[1] for name in names if name)
    values = np.array([item.array.values for item in found])
    return Pasted(values, labels if are_rows and len(labels) == len(found) else None)
