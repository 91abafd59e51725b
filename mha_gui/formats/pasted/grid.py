"""Finding the numbers in rows of cells, among titles, a header and row labels."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from mha_gui.basics import limits
from mha_gui.basics.arrays import Array
from mha_gui.basics.errors import InputError, counted, quoted
from mha_gui.formats import account
from mha_gui.formats.pasted.cells import MISSING, Pasted, check_count, is_number, is_word, numbers
from mha_gui.formats.pasted.rows import (
    MOST_CAPTIONS,
    Row,
    is_prose,
    mostly_words,
    with_labels_first,
    without_footer,
    without_margin,
    without_notes,
    without_row_numbers,
)

_LABEL_HEADING = re.compile(
    r"(tokens?|words?|labels?|names?|index|idx|ids?|rows?|pos|position|#|unnamed: 0)?|query\W.*",
    re.IGNORECASE,
)
_TOTAL = re.compile(r"\s*(grand )?(totals?|sum):?\s*", re.IGNORECASE)


def read_grid(
    source: Iterable[Row], *, decimal_commas: bool = False, saved: bool = False, escaped: bool = False
) -> Pasted:
    """`saved` marks a table that pandas may have written, as opposed to one typed or copied.

    If it is `escaped`, a label such as =1+1 has an apostrophe in front, to stay text in a spreadsheet.
    """
    rows = without_margin(list(islice(source, limits.MAX_WIDTH + MOST_CAPTIONS)))
    if not any(row.number_count for row in rows[:MOST_CAPTIONS]):
        # A lone cell, or a row with no words, was meant as numbers: say what is wrong with it.
        if rows and (len(rows) == rows[0].width == 1 or not rows[-1].word_count):
            numbers(rows[-1].cells, rows[-1].where)
        raise InputError("There are no numbers to read. Expected rows like 1, 0.5, -2 or [[1, 0], [0, 1]].")
    table = without_footer(rows)
    footer, rows = rows[len(table) :], with_labels_first(without_row_numbers(table))
    start = _caption_count(rows)
    captions, body = rows[:start], rows[start:]
    if len(body) > 1 and _is_header(body[0], body[1:], saved):
        captions.append(body.pop(0))
    check_count(len(body), "rows", body[-1].where)
    body = without_notes(body, captions)
    skip = int(_has_labels(body, captions, saved))
    if skip:
        _refuse_empty_row(captions, body)
    account.passed_over([f"{row.where.lower()} ({_start_of(row)})" for row in (*captions, *footer)])
    values = [
        np.concatenate([numbers(row.cells[skip:], row.where, skip + 1, decimal_commas), row.tail])
        for row in body
    ]
    for row, row_values in zip(body, values, strict=True):
        check_count(len(row_values), "columns", row.where)
        if len(row_values) != len(values[0]):
            raise InputError(
                f"{row.where} has {counted(len(row_values), 'value')}, but {body[0].where.lower()} has "
                f"{len(values[0])}. Every row should have the same number."
            )
    if not skip:
        comments = tuple(row.label for row in body if row.label)
        return Pasted(np.array(values), comments if len(comments) == len(body) else None)
    if _ends_in_total(body, values):
        del body[-1], values[-1]
    labels = tuple(
        re.sub(r"^'(?=\s*[=+@-]|')", "", row.cells[0]) if escaped else row.cells[0] for row in body
    )
    return Pasted(np.array(values), None if _counts_up(labels) else labels)


def _start_of(row: Row) -> str:
    return quoted(" ".join(" ".join(row.cells).split()), 24)


def _ends_in_total(body: Sequence[Row], values: Sequence[Array]) -> bool:
    """Total is also a word, so the row must be the sum, to within the rounding of the cells."""
    if len(body) < 3 or not _TOTAL.fullmatch(body[-1].cells[0]):
        return False
    places = max(
        len(digits) for row in body for digits in ["", *re.findall(r"[.,](\d+)", " ".join(row.cells))]
    )
    with np.errstate(all="ignore"):
        error = np.abs(np.sum(values[:-1], axis=0) - values[-1]).max()
    if not error <= (len(body) / 2 * 10.0**-places if places else 0) + 1e-9:
        return False
    question = f"{body[-1].where} could be a row of totals or a token."
    readings = {"totals": "the last row as totals", "no-totals": "the last row as a token"}
    likely = "totals" if error < 1e-9 or places > 1 else None
    return account.choose(question, readings, "Delete it or rename it.", likely) == "totals"


def _refuse_empty_row(captions: Sequence[Row], body: Sequence[Row]) -> None:
    """A token with no values looks like a title, unless it is under the header or they are marked NA."""
    for above, row in zip([None, *captions], captions, strict=False):
        under_header = above and above.width >= max(body[0].width, 2) and not above.indent
        if row.width == 1:
            is_empty = under_header and not _LABEL_HEADING.fullmatch(row.cells[0])
        else:
            is_empty = all(MISSING.fullmatch(cell.strip()) or cell.strip() in "-–?" for cell in row.cells[1:])
        if is_empty and row.cells[0].strip():
            raise InputError(
                f"{row.where}: {quoted(row.cells[0])} has no values. Fill the row, or delete it."
            )


def _caption_count(rows: Sequence[Row]) -> int:
    """How many rows at the top are titles or a header in words."""
    last = next(row for row in reversed(rows) if row.number_count)
    for index, row in enumerate(rows[:-1]):
        below = rows[index + 1]
        if row is last:
            return index
        if row.number_count == 0 and row.word_count:
            continue
        # "Layer 3" could also be a labelled row that is too short, unless something sets it apart.
        apart = below.after_gap or not below.number_count or not is_word(below.cells[0])
        if not (is_prose(row) and apart and (row.width != last.width or row.word_count > 1)):
            return index
    return len(rows) - 1


def _counts_up(cells: Sequence[str], tail: Sequence[float] = ()) -> bool:
    """Whether cells are 0, 1, 2 and so on, or the same from 1."""
    texts = [cell.strip() for cell in cells] + [f"{value:g}" for value in tail]
    return any(texts == [str(first + i) for i in range(len(texts))] for first in (0, 1))


def _overhangs(header: Row, body: Sequence[Row]) -> bool:
    """Whether a header starts to the right of the first column, as pandas prints it."""
    return header.width == body[0].width - 1 and header.indent > body[0].indent + len(body[0].cells[0])


def _is_header(row: Row, body: Sequence[Row], saved: bool) -> bool:
    """Whether a first row that holds numbers names the columns."""
    if _overhangs(row, body):
        return True
    if row.width != body[0].width:
        return False
    corner, names, tail = row.cells[0].strip(), row.cells[1:], row.tail.tolist()
    firsts = [below.cells[0] for below in body]
    numbered = bool(names) and _counts_up(names, tail)
    if row.ruled and _counts_up(row.cells, tail):
        return True
    if row.ruled and not is_number(corner):
        return not corner or numbered or row.word_count > 1 or names == firsts
    if _LABEL_HEADING.fullmatch(corner):
        if names == firsts[: len(names)] and row.width == len(body) + 1 > 2:
            return True
        if (numbered or any(map(is_word, names))) and (mostly_words(body) or _counts_up(firsts)):
            return True
        if numbered and names[0].strip() == "0" and all(first.strip().isdigit() for first in firsts):
            return True
    skip = int(is_word(corner))
    return _is_column_numbers(row, [cell for below in body for cell in below.cells[skip:]], skip, saved)


def _is_column_numbers(row: Row, below: Sequence[str], skip: int, saved: bool) -> bool:
    """pandas writes 0,1,2 over columns that have no names."""
    if row.cells[skip:][:1] != ["0"] or not _counts_up(row.cells[skip:], row.tail.tolist()):
        return False
    count = row.width - skip
    are_decimals = all(re.search("[.,e]", cell) for cell in below)
    likely = None
    if are_decimals and (count > 4 or any(cell.endswith((".0", ",0")) for cell in below)):
        likely = "header"
    elif not saved or count == 1 or (count == 2 and set(below) <= {"0", "1"}):
        if not (saved or are_decimals or count > 2):
            return False
        likely = "no-header"
    question = f"{row.where} could be column numbers or values."
    readings = {"header": "the first row as column numbers", "no-header": "the first row as values"}
    return (
        account.choose(question, readings, "Delete it, or write its first value as 0.0.", likely) == "header"
    )


def _is_row_numbers(body: Sequence[Row], captions: Sequence[Row], saved: bool) -> bool:
    """pandas writes 0, 1, 2 before rows that have no names, and R writes 1, 2, 3."""
    firsts = [row.cells[0] for row in body]
    if len(body) < 2 or not _counts_up(firsts):
        return False
    others = [cell for row in body for cell in row.cells[1:]]
    are_decimals = 2 * sum(bool(re.search("[.,e]", cell)) for cell in others) > len(others)
    is_headed = bool(captions) and captions[-1].width == body[0].width
    if len(body) < 3 and not (saved and are_decimals):
        return False
    likely = None if saved and are_decimals and len(body) > 2 and not is_headed else "no-index"
    question = "The first column could be row numbers or values."
    readings = {"index": "the first column as row numbers", "no-index": "the first column as values"}
    advice = f"Delete it, or write its first value as {firsts[0].strip()}.0."
    return account.choose(question, readings, advice, likely) == "index"


def _has_labels(body: Sequence[Row], captions: Sequence[Row], saved: bool) -> bool:
    if all(row.width == 1 for row in body):
        return False
    for header in captions[-2:]:
        if _overhangs(header, body):
            return True
        # R gives the column of row names no heading.
        are_names = all(row.quoted for row in body) or all(
            re.fullmatch(r"V\d+", name) for name in header.cells
        )
        if header.width == body[0].width - 1 and are_names:
            return True
        if header.width == body[0].width and _LABEL_HEADING.fullmatch(header.cells[0].strip()):
            # "position" may head the labels, or a column of values.
            fractional = any(re.fullmatch(r"-?\d+[.,]\d+", row.cells[0]) for row in body)
            return not header.cells[0].strip() or not fractional or mostly_words(body)
    return mostly_words(body) or _is_row_numbers(body, captions, saved)
