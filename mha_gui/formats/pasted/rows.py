"""Rows of cells, and dropping the margins, notes and row numbers that stand around a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import takewhile

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.formats import account
from mha_gui.formats.pasted.cells import TEXT_CELLS, is_number, is_word

MOST_CAPTIONS = 100
_NOTES_HEADING = re.compile(r"\s*(notes?|comments?|remarks?|description)\s*", re.IGNORECASE)
_TOKENS_AND_NUMBERS = re.compile(
    r"(|#|id|index|row)\t(token|word)s?|(?P<after>(token|word)s?\t(token.?)?(id|index))", re.IGNORECASE
)


@dataclass
class Row:
    where: str
    cells: list[str]
    tail: Array = field(default_factory=lambda: np.empty(0))  # further cells, already read as numbers
    after_gap: bool = False
    indent: int = 0
    ruled: bool = False  # a line is drawn under it, as under a header
    quoted: bool = False  # its first cell is, as R writes a row's name
    label: str | None = None  # from a comment after it

    def __post_init__(self) -> None:
        while self.cells and not self.cells[-1].strip() and not self.tail.size:
            self.cells.pop()

    @property
    def width(self) -> int:
        return len(self.cells) + len(self.tail)

    @cached_property
    def word_count(self) -> int:
        return sum(map(is_word, self.cells[:TEXT_CELLS]))

    @cached_property
    def number_count(self) -> int:
        return sum(map(is_number, self.cells[:TEXT_CELLS]))


def is_prose(row: Row) -> bool:
    first = next((cell for cell in row.cells if cell.strip()), "")
    return is_word(first) and row.word_count >= row.number_count


def mostly_words(body: Sequence[Row]) -> bool:
    firsts = [row.cells[0] for row in body[:MOST_CAPTIONS]]
    words = sum(map(is_word, firsts))
    return words > 0 and words >= sum(map(is_number, firsts)) + (words == 1 and len(body) > 1)


def without_margin(rows: list[Row]) -> list[Row]:
    """Drop empty columns on the left, as when a table does not start in a sheet's first column."""
    if any(row.cells[0].strip() and row.number_count for row in rows):
        return rows
    margin = min(
        (len(list(takewhile(lambda cell: not cell.strip(), row.cells))) for row in rows if row.number_count),
        default=0,
    )
    return [
        replace(row, cells=row.cells[margin:]) if margin and not "".join(row.cells[:margin]).strip() else row
        for row in rows
    ]


def without_footer(rows: list[Row]) -> list[Row]:
    """Drop notes that an empty line sets apart from the table."""
    end = len(rows)
    width = max(row.width for row in rows if row.tail.size or row.number_count)
    for index in range(len(rows) - 1, 0, -1):
        row = rows[index]
        if not is_prose(row) or (row.number_count and row.width == width):
            break
        if row.after_gap and any(earlier.number_count for earlier in rows[:index]):
            end = index
    return rows[:end]


def without_row_numbers(rows: list[Row]) -> list[Row]:
    """A column of whole numbers may stand beside the tokens."""
    for index, header in enumerate(rows[:3]):
        if found := _TOKENS_AND_NUMBERS.fullmatch("\t".join(cell.strip() for cell in header.cells[:2])):
            column = int(bool(found["after"]))
            if all(len(row.cells) > 2 and row.cells[column].strip().isdigit() for row in rows[index + 1 :]):
                account.passed_over(["the column of numbers beside the tokens"])
                cut = [replace(row, cells=[row.cells[1 - column], *row.cells[2:]]) for row in rows[index:]]
                return rows[:index] + cut
    numbered = [row for row in rows if row.width > 2 and row.cells[0].strip().isdigit()]
    if len(numbered) < max(2, sum(bool(row.number_count) for row in rows) - 1):
        return rows
    if not mostly_words(
        [replace(row, cells=row.cells[1:2]) for row in numbered[:MOST_CAPTIONS] if row.cells[1].strip()]
    ):
        return rows
    account.passed_over(["the column of numbers beside the tokens"])
    width = min(row.width for row in numbered)
    is_cut = [row.width >= width and (row.cells[0].strip().isdigit() or not row.indent) for row in rows]
    return [replace(row, cells=row.cells[1:]) if cut else row for row, cut in zip(rows, is_cut, strict=True)]


def with_labels_first(rows: list[Row]) -> list[Row]:
    """Labels may be the last column instead."""
    filled = (row for row in rows if row.number_count)
    if not all(not row.tail.size and is_number(row.cells[0]) and is_word(row.cells[-1]) for row in filled):
        return rows
    if len(rows) < 2 or rows[-1].width < 3 or len({row.cells[-1] for row in rows}) < 2:
        return rows
    if any(_NOTES_HEADING.fullmatch(row.cells[-1]) for row in rows[:MOST_CAPTIONS]):
        return rows
    return [replace(row, cells=[row.cells[-1], *row.cells[:-1]]) for row in rows]


def without_notes(body: list[Row], captions: Sequence[Row]) -> list[Row]:
    """Drop words after the numbers, if every row then has as many cells."""
    headings = captions[-1].cells if captions else []
    widths = {
        row.width - len(list(takewhile(is_word, [] if row.tail.size else row.cells[::-1]))) for row in body
    }
    if (
        len(headings) > 1
        and _NOTES_HEADING.fullmatch(headings[-1])
        and not any(row.tail.size for row in body)
    ):
        widths = {len(headings) - 1 + bool(captions[-1].indent)} if len(widths) > 1 else widths
    width = widths.pop()
    if (
        widths
        or not all("".join(row.cells[:width]).strip() for row in body)
        or len(body) + len(captions) < 2
        or all(row.width <= width for row in body)
    ):
        return body
    account.passed_over([f"the notes after column {width}"])
    if headings:
        del headings[width:]
    return [replace(row, cells=row.cells[:width]) for row in body]
