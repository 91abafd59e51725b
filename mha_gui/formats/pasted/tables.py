"""Tables of text: separated by tabs, bars, semicolons, commas or spaces."""

import csv
import html
import re
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.basics.errors import InputError, quoted
from mha_gui.formats import account
from mha_gui.formats.pasted.cells import (
    TEXT_CELLS,
    Pasted,
    check_length,
    is_number,
    is_word,
    label_in,
    number,
    plain_numbers,
)
from mha_gui.formats.pasted.grid import read_grid
from mha_gui.formats.pasted.rows import Row

_SAMPLE_LINES, _SAMPLE_LENGTH = 16, 120
_COMMENT = re.compile(r"\s*(?:(?:#|%|//)(?: |$)|```[\w +-]*$|sep=.$|\[\d+ rows x|(?:Name: .*)?dtype: \w+$)")
_RULE = re.compile(r"[\s|:+]*[-=─]{2}[-=─\s|:+]*|\s*\|[\s:|]*-[-\s:|]*")
_TRAILING_COMMENT = re.compile(r"(?<=[\d.,])\s+(?:#|//|%) +(\S.*)")
_LABELLED = re.compile(r"\s*(\S+)(?:\s+[-+−]?\.?\d[-+\d.,/e]*+)++\s*")
_DECIMAL_COMMA = re.compile(r",(?:(?<=\d,)(?:\d\d?|\d{4,})(?![\d.,])|(?<=0,)(?<!\d0,)\d|\d+[eE][+-]?\d)")
_GROUPING_DOT = re.compile(r"\.\d{3}")
_HEADER_OVER_LABELS = re.compile(r"(?:[,;]|\t(?=\w+[\t\n])|\| *\| *)\w")
_FACTOR = re.compile(r"\s*(1\.0+e[+-]\d+)\s*\*\s*")
_COLUMNS = re.compile(r"\s*Columns? \d+(?: (?:through|and) \d+)?:?\s*")
_NAMED_FIRST = re.compile(r"([^\d\s.+-].{0,80}?)(?:\s*[:=]\s*|\s+(?=-?\d+\.\d))(\S+)")

Line = tuple[int, str]


def starts_as_table(text: str) -> bool:
    """Whether the first line is a header over row labels. Those may then be anything, even code."""
    return bool(_HEADER_OVER_LABELS.match(text))


def read_table(text: str, first_line: int = 1) -> Pasted:
    lines = list(enumerate(text.split("\n"), first_line))
    # MATLAB prints a common factor above the numbers.
    for position, (_, line) in enumerate(lines[:6]):
        if factor := _FACTOR.fullmatch(line):
            values, labels = _read_blocks(lines[position + 1 :])
            with np.errstate(all="ignore"):
                return Pasted(values * number(factor[1]), labels)
    values, labels = _read_blocks(lines)
    is_series = labels is None and values.shape[1] == 2 and re.search(r"dtype: \w+\s*$", text[-40:])
    return Pasted(values[:, 1:] if is_series else values, labels)  # a pandas Series prints its index first


def _read_blocks(lines: list[Line]) -> Pasted:
    """MATLAB and pandas print a wide table as blocks of columns, one under another."""
    starts = []
    if any(_COLUMNS.fullmatch(line) for _, line in lines[:6]):
        starts = [i + 1 for i, (_, line) in enumerate(lines) if _COLUMNS.fullmatch(line)]
    elif any(line.endswith("  \\") for _, line in lines[:3]):
        starts = [0] + [
            i + 1 for i, (_, line) in enumerate(lines[:-1]) if not line and lines[i + 1][1][:1] == " "
        ]
    if not starts:
        return _read_block(lines)
    blocks = [
        _read_block([(n, line.removesuffix("\\")) for n, line in lines[start : end - 1]])
        for start, end in zip(starts, [*starts[1:], len(lines) + 1], strict=True)
    ]
    for start, block in zip(starts, blocks, strict=True):
        if len(block.values) != len(blocks[0].values):
            raise InputError(f"Line {lines[start][0]}: these columns have fewer or more rows than the first.")
    return Pasted(np.hstack([block.values for block in blocks]), blocks[0].row_labels)


def _read_block(lines: Sequence[Line]) -> Pasted:
    headed = len(lines) > 1 and starts_as_table(f"{lines[0][1]}\n")
    if not headed:
        lines = _without_comments(lines)
    filled = [line for _, line in lines if line and not line.isspace()]
    sample = [line[:_SAMPLE_LENGTH] for line in filled[-_SAMPLE_LINES:]]
    delimiter = _delimiter(sample)
    # One cell such as 0,5 settles what 1,234 means.
    unquoted = delimiter == "," and not any('"' in line for line in sample)
    decimal_commas = not unquoted and any(
        is_number(cell) and _DECIMAL_COMMA.search(cell)
        for line in sample
        if "," in line
        for cell in _loosely_split(line, delimiter)
    )
    rows = _rows(iter(lines), delimiter, decimal_commas)
    if delimiter == "," and not headed:
        rows = map(_with_label_apart, rows)
    is_csv = delimiter in (",", ";") and not all(f"{delimiter} " in line for line in sample)
    return read_grid(rows, decimal_commas=decimal_commas, saved=is_csv, escaped=delimiter == ",")


def _without_comments(lines: Sequence[Line]) -> Sequence[Line]:
    """Among labelled rows, a % or # that only numbers follow is a token."""
    comments = {number: line for number, line in lines if _COMMENT.match(line)}
    others = (_LABELLED.fullmatch(line) for number, line in lines[:_SAMPLE_LINES] if number not in comments)
    if comments and any(row and is_word(row[1]) for row in others):
        comments = {number: line for number, line in comments.items() if not _LABELLED.fullmatch(line)}
    numeric = [number for number, line in comments.items() if re.match(r"\s*[#%/].*\d", line)]
    account.passed_over([f"the comment on line {number}" for number in numeric])
    return [(number, "" if number in comments else line) for number, line in lines]


def _loosely_split(line: str, delimiter: str | None) -> list[str]:
    return line.split() if delimiter is None else next(csv.reader([line], delimiter=delimiter), [])


def _delimiter(sample: Sequence[str]) -> str | None:
    """The one that leaves the most numbers and the least else. None is any run of spaces."""
    if all(line.endswith("\t") and line.count("\t") == 1 for line in sample):
        return "\t"
    if all(re.fullmatch(r"\s*[+−-]?\d+(,\d+)?\s*", line) for line in sample) and _is_one_column(sample):
        return "\t"

    if len(sample) == 1 and re.fullmatch(r"-?\d,\d(; ?-?\d,\d)+", sample[0].strip()):
        raise InputError(f"{quoted(sample[0])} could be one row or several. Use decimal points, or brackets.")

    def merit(delimiter: str | None) -> int:
        cells = [cell for line in sample for cell in _loosely_split(line, delimiter) if cell.strip()]
        return sum(2 if is_number(cell) else -3 if cell.endswith(",") else -1 for cell in cells)

    # Labels may hold spaces, so spaces do not separate where tabs or bars do.
    firm = sample and all(re.search(r"[^\s,;]\t|^\t|^\s*\|", line) for line in sample[-2:])
    present: list[str | None] = [mark for mark in "\t|;," if any(mark in line for line in sample)]
    return max(present if firm else [*present, None], key=merit)


def _is_one_column(lines: Sequence[str]) -> bool:
    """Whether lines such as 0,25 are one number each, not two."""
    pairs = [line.strip() for line in lines if "," in line]
    if len(lines) == 1 or any(re.search(r"^[−-]0,|,0\d", pair) for pair in pairs):
        return True
    if all(re.fullmatch(r"[−-]?\d,\d*[1-9]", pair) for pair in pairs):
        for pair in pairs:
            if re.search(r",\d\d", pair):
                raise InputError(
                    f"{quoted(pair)} could be one number or two. "
                    "Write a decimal point for one, or a space after the comma for two."
                )
    return False


def _rows(lines: Iterator[Line], delimiter: str | None, decimal_commas: bool) -> Iterator[Row]:
    row, after_gap = None, False
    for line_number, line in lines:
        if not line or line.isspace():
            after_gap = True
            continue
        if _RULE.fullmatch(line):
            if row is not None:
                row.ruled = True
            continue
        where = f"Line {line_number}"
        check_length(line, where)
        if delimiter == "|":
            row = Row(where, _markdown_cells(line))
        elif (
            delimiter is not None and '"' in line and (cells := _quoted_cells(line, lines, delimiter, where))
        ):
            row = Row(where, cells, quoted=line.startswith('"'))
        else:
            row = _plain_row(where, line, delimiter, decimal_commas)
        if row.cells:
            row.after_gap = after_gap
            yield row
        after_gap = not row.cells


def _plain_row(where: str, line: str, delimiter: str | None, decimal_commas: bool) -> Row:
    comment = _TRAILING_COMMENT.search(line) if "# " in line or "// " in line or " % " in line else None
    # After a row number, # or % may be the token itself.
    if comment and not all(map(is_number, comment[1].split())):
        line = line[: comment.start()]
    else:
        comment = None
    line = line.rstrip(f" {delimiter or ''}")
    cells, tail = _cells_and_tail(line, delimiter, decimal_commas)
    indent = 0
    if delimiter is None:
        indent = len(line) - len(line.lstrip())
        cells = _with_label_joined(cells)
        if cells and (name := re.fullmatch(r'"(.+)"|\[(\d+),\]', cells[0])) and not cells[-1].endswith('"'):
            return Row(where, [name[1] or name[2], *cells[1:]], tail, quoted=True)
    return Row(where, cells, tail, indent=indent, label=comment and label_in(comment[1]))


def _cells_and_tail(line: str, delimiter: str | None, decimal_commas: bool) -> tuple[list[str], Array]:
    """For speed, cells after the first few are read as numbers at once, if they are all ordinary."""
    cells = line.split(delimiter, TEXT_CELLS)
    rest = cells[-1]
    if len(cells) > TEXT_CELLS and not (decimal_commas and "." in rest and _GROUPING_DOT.search(rest)):
        tail = plain_numbers(rest.replace(",", ".") if decimal_commas else rest, delimiter)
        if tail is not None:
            return cells[:-1], tail
    return line.split(delimiter), np.empty(0)


def _with_label_apart(row: Row) -> Row:
    """A label may have no comma after it, as in: cat: 0.5, 1"""
    if (named := _NAMED_FIRST.fullmatch(row.cells[0])) and is_number(named[2]):
        row.cells[:1] = named.groups()
    return row


def _with_label_joined(cells: list[str]) -> list[str]:
    """Between spaces, the words before the numbers are one label, as in: New York 0.5 1"""
    count = next((i for i, cell in enumerate(cells[:TEXT_CELLS]) if not is_word(cell)), 0)
    if count and len(cells) - count > 1 and all(map(is_number, cells[count:TEXT_CELLS])):
        return [re.sub(r"(?<=\w) ?[:=]$", "", " ".join(cells[:count])), *cells[count:]]
    return cells


def _quoted_cells(line: str, lines: Iterator[Line], delimiter: str, where: str) -> list[str] | None:
    """A record with quotes, which may run over several lines. None if the quote is itself a label."""
    if delimiter == "\t" and line.count('"') == 1 and "\t" in line.partition('"')[2]:
        return None
    following = chain([line], (text for _, text in lines))
    reader = csv.reader((text + "\n" for text in following), delimiter=delimiter, strict=True)
    try:
        return [re.sub(r'^ +"(.*)"$', r"\1", cell) for cell in next(reader)]
    except csv.Error as error:
        raise InputError(f"{where}: a quotation mark is not closed where its cell ends ({error}).") from None


def _markdown_cells(line: str) -> list[str]:
    line = line.strip().removeprefix("|")
    if not re.search(r"[\\&`*$<]", line):
        return [cell.strip() for cell in line.split("|")]
    cells = re.findall(r"((?:\\.|[^|])*)(?:\||$)", line)
    return [_markdown_text(cell.strip()) for cell in cells]


def _markdown_text(cell: str) -> str:
    if marked := re.fullmatch(r"(\*\*|`|\$)(.+)\1", cell):
        if marked[1] == "`":
            return marked[2].replace("\\|", "|")
        cell = marked[2]
    return re.sub(r"\\([!-/:-@\[-`{-~])|&#?\w+;", lambda found: found[1] or html.unescape(found[0]), cell)
