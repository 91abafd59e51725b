"""Reading our own spreadsheet back, with whatever was changed in its blue cells."""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from mha_gui.basics.errors import InputError, quoted
from mha_gui.document import keys
from mha_gui.document.document import Document
from mha_gui.document.trace import compute
from mha_gui.formats.exports.outline import UNTITLED
from mha_gui.formats.exports.xlsx_tables import BLANK_IS_COMPUTED
from mha_gui.formats.pasted.cells import numbers
from mha_gui.formats.pasted.rows import Row
from mha_gui.layers import KINDS
from mha_gui.layers.checks import Numbers
from mha_gui.layers.layer import GIVEN, parted

HEADING = re.compile(r"[\w.]+ is .*\. (Change any blue number|Values only, so nothing)", re.DOTALL)
_SETTING = re.compile(r"([\w.]+) is ")
_TITLE = re.compile(r"(?:causal )?([\w.]+)(?:: .*?)?( \(head \d+\))?")


def read_export(heading: Sequence[Row], rows: Sequence[Row]) -> dict[str, Any]:
    """From the first sheet's heading, whose last line matches `HEADING`, and the rows below it."""
    *notes, settings = (row.cells[0] for row in heading)
    values = dict(zip(("title", "description"), notes, strict=False)) | dict(_stated(settings))
    if values.get("title") == UNTITLED:
        del values["title"]
    starts = [place for place, row in enumerate(rows) if row.after_gap]
    tables: dict[str, list[Row]] = {}
    for start, end in zip(starts, [*starts[1:], len(rows)], strict=False):
        if end - start > 2 and (title := _TITLE.fullmatch(rows[start].cells[0])):
            tables[title[1]] = table = list(rows[start:end])
            if _is_key(name := title[1]):
                values[name] = [*values.get(name, ()), _numbers(table)] if title[2] else _value(name, table)
    values = keys.nested(values)
    if labelled := tables.get("x") or tables.get("output"):
        values |= _labels(labelled, "x" in tables, "layers" in values)
    if "output" in tables:
        _check_output(Document.create(**values), tables["output"])
    return values


def _stated(line: str) -> Iterator[tuple[str, Any]]:
    place = 0
    while found := _SETTING.match(line, place):
        try:
            value, end = json.JSONDecoder().raw_decode(line, found.end())
        except ValueError:
            raise InputError(f"The heading's {quoted(line[place:])} does not state a value.") from None
        keys.key_of(found[1])  # refuses an unknown name
        yield found[1], value
        place = end + len(". ")


def _is_key(name: str) -> bool:
    """Sizes such as d_k have a blue cell too, but follow from the rest."""
    local = parted(name)[1]
    return local.startswith(GIVEN) or local == "x" or any(local in kind.keys for kind in KINDS.values())


def _numbers(table: Sequence[Row]) -> Any:
    title, header, *body = table
    values = np.full((len(body), max(row.width for row in (header, *body)) - 1), np.nan)
    for cells, row in zip(values, body, strict=True):
        filled = [place for place, cell in enumerate(row.cells[1:]) if cell.strip()]
        cells[filled] = numbers(
            [row.cells[1 + place] for place in filled], f"{title.cells[0]}: {row.where}", 2
        )
    return values if BLANK_IS_COMPUTED in title.cells[0] else np.nan_to_num(values)


def _value(name: str, table: Sequence[Row]) -> Any:
    check, values = keys.key_of(name).check, _numbers(table)
    if not isinstance(check, Numbers):
        return values.item() if values.size == 1 else values
    return values.ravel() if check.depths == (1,) else values


def _labels(table: Sequence[Row], is_x: bool, has_layers: bool) -> Iterator[tuple[str, list[str]]]:
    """Those that are more than the numbering which stands in for none."""
    rows, columns = [row.cells[0] for row in table[2:]], table[1].cells[1:]
    if rows != [f"{'' if has_layers else 't'}{place}" for place in range(len(rows))]:
        yield "tokens", rows
    if is_x and columns != [*map(str, range(len(columns)))]:
        yield "columns", columns


def _check_output(document: Document, table: Sequence[Row]) -> None:
    actual, stored = compute(document).output, _numbers(table)
    if actual.shape != stored.shape or not np.allclose(actual, stored, atol=1e-9, rtol=1e-7):
        raise InputError(
            "The workbook's inputs do not give its output, so a formula or a size was changed, or a "
            "setting is not stated. Delete the table output to open the inputs alone."
        )
