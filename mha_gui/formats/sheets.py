"""Numbers from an .xlsx workbook."""

import warnings
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from mha_gui.basics.errors import InputError, quoted
from mha_gui.document.placing import MATRIX_KEYS
from mha_gui.formats.extras import needing
from mha_gui.formats.pasted import Pasted, key_named
from mha_gui.formats.pasted.grid import Row, read_grid


def read_workbook(path: Path, wanted: str | None = None) -> Pasted | dict[str, Pasted]:
    """The sheet named `wanted`, those named after inputs, or else the only one with numbers."""
    with needing("xlsx", "Reading .xlsx"):
        import openpyxl
    # openpyxl warns of the styles and extensions that it drops; only values are read here.
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            formulas = openpyxl.load_workbook(file, read_only=True)
            sheets = {
                sheet.title: partial(_rows, sheet, formulas[sheet.title])
                for sheet in book
                if sheet.sheet_state == "visible" and any(_rows(sheet, formulas[sheet.title]))
            }
            named = {key: title for title in sheets if (key := key_named(title) or "") in MATRIX_KEYS}
            if wanted in named or len(sheets) == 1:
                title = named.get(wanted or "", next(iter(sheets)))
                return _read_sheet(title, sheets[title]())
            if named and wanted is None:
                return {key: _read_sheet(title, sheets[title]()) for key, title in named.items()}
            numeric = [title for title, rows in sheets.items() if any(row.number_count for row in rows())]
            if len(numeric) == 1:
                return _read_sheet(numeric[0], sheets[numeric[0]]())
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError, ValueError, TypeError) as error:
            raise InputError(f"This is not a whole .xlsx workbook ({error}).") from error
    if not sheets:
        raise InputError("The workbook holds no values.")
    raise InputError(
        f"Several sheets hold values: {', '.join(sheets)}. "
        f"Name the one to read {wanted or 'after its matrix, such as x or w_q'}."
    )


def _read_sheet(title: str, rows: Iterator[Row]) -> Pasted:
    try:
        return read_grid(rows)
    except InputError as error:
        raise InputError(f"Sheet {title}: {error}") from None


def _rows(sheet: Any, formulas: Any) -> Iterator[Row]:
    for view in (sheet, formulas):
        view.reset_dimensions()  # some programs record them wrongly
    written = enumerate(formulas.iter_rows(values_only=True), 1)
    after_gap = False
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        # A formula that no spreadsheet has calculated has no value, and must not pass for an empty cell.
        if None in values:
            sources = next(cells for position, cells in written if position == number)
            for column, (value, source) in enumerate(zip(values, sources, strict=True), 1):
                if value is None and source is not None:
                    raise InputError(
                        f"Row {number}, column {column} is a formula with no value: {quoted(source)}. "
                        "Open the workbook in a spreadsheet and save it."
                    )
        row = Row(
            f"Row {number}", ["" if value is None else str(value) for value in values], after_gap=after_gap
        )
        after_gap = not row.cells
        if row.cells:
            yield row
