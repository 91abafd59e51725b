"""Numbers from an .xlsx workbook."""

import warnings
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mha_gui.core.errors import InputError
from mha_gui.core.placing import MATRIX_KEYS
from mha_gui.formats.extras import needing
from mha_gui.formats.pasted import Pasted, key_named
from mha_gui.formats.pasted.grid import Row, read_grid


def read_workbook(path: Path, wanted: str | None = None) -> Pasted | dict[str, Pasted]:
    """The sheet named `wanted`, or the only one with values, or else those named after inputs."""
    with needing("xlsx", "Reading .xlsx"):
        import openpyxl
    # openpyxl warns of the styles and extensions that it drops; only values are read here.
    with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheets = [sheet for sheet in book if sheet.sheet_state == "visible" and any(_rows(sheet))]
            named = {key: sheet for sheet in sheets if (key := key_named(sheet.title)) in MATRIX_KEYS}
            if wanted in named or len(sheets) == 1:
                return _read_sheet(named.get(wanted or "", sheets[0]))
            if named and wanted is None:
                return {key: _read_sheet(sheet) for key, sheet in named.items()}
        except InputError:
            raise
        except (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError, ValueError, TypeError) as error:
            raise InputError(f"This is not a whole .xlsx workbook ({error}).") from error
    if not sheets:
        raise InputError("The workbook holds no values.")
    raise InputError(
        f"Several sheets hold values: {', '.join(sheet.title for sheet in sheets)}. "
        f"Name the one to read {wanted or 'after its matrix, such as x or w_q'}."
    )


def _read_sheet(sheet: Any) -> Pasted:
    try:
        return read_grid(_rows(sheet))
    except InputError as error:
        raise InputError(f"Sheet {sheet.title}: {error}") from None


def _rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs record them wrongly
    after_gap = False
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        row = Row(
            f"Row {number}", ["" if value is None else str(value) for value in values], after_gap=after_gap
        )
        after_gap = not row.cells
        if row.cells:
            yield row
