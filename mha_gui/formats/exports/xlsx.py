"""A spreadsheet in which every step is a formula. Each also holds its value, for viewers that only show."""

import io
import math
import tempfile
from typing import Any

from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Progress
from mha_gui.document.trace import Trace
from mha_gui.formats.exports.xlsx_tables import BLOCKED, EXAMPLE, STEPS, Layout, Table
from mha_gui.formats.extras import needing

MOST_FORMULAS = 200_000
MOST_CELLS = 10_000_000
_MOST_ROWS = 1_048_576  # of a sheet

_STYLES = {
    "heading": {"bold": True, "font_size": 14},
    "title": {"bold": True},
    "label": {"font_color": "#666666", "align": "right", "num_format": "@"},
    "input": {"font_color": "#0B4FBF", "bg_color": "#F2F6FC"},
    "result": {"num_format": "0.0000", "align": "right"},
}
_WEIGHT_SHADES = {
    "type": "2_color_scale",
    **{"min_type": "num", "min_value": 0, "min_color": "#FFFFFF"},
    **{"max_type": "num", "max_value": 1, "max_color": "#6BAED6"},
}


def workbook_bytes(trace: Trace, progress: Progress) -> bytes:
    with needing("xlsx", "Writing a spreadsheet"):
        import xlsxwriter

    obstacle = _obstacle_to_formulas(trace)
    layout = Layout(trace, live=obstacle is None)
    cells, rows = sum(table.values.size for table in layout.tables), max(layout.next_row.values())
    if cells > MOST_CELLS or rows > _MOST_ROWS:
        raise InputError(
            f"This spreadsheet would have {cells:,} numbers in {rows:,} rows; the limits are "
            f"{MOST_CELLS:,} and {_MOST_ROWS:,}. Export .npz or .py instead."
        )
    content = io.BytesIO()
    with tempfile.TemporaryDirectory() as scratch:
        book = xlsxwriter.Workbook(content, {"constant_memory": True, "tmpdir": scratch})
        styles = {name: book.add_format(style) for name, style in _STYLES.items()}
        sheets = {name: book.add_worksheet(name) for name in (EXAMPLE, STEPS)}
        try:
            for sheet in sheets.values():
                sheet.set_column(0, max(table.values.shape[1] for table in layout.tables), 11)
            _write_heading(sheets[EXAMPLE], trace, obstacle, styles)
            done = 0
            for table in layout.tables:
                _write_frame(sheets[table.sheet], table, styles)
                for row in range(len(table.values)):
                    progress(0.9 * done / cells, "Writing the spreadsheet")
                    _write_row(sheets[table.sheet], table, row, layout.live, styles)
                    done += table.values.shape[1]
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        finally:
            for sheet in sheets.values():
                sheet.row_data_fh.close()  # still open if the work was cancelled
    return content.getvalue()


def _obstacle_to_formulas(trace: Trace) -> str | None:
    document = trace.document
    maps = 4 * document.num_heads * document.num_queries * document.num_keys
    count = maps + sum(step.size for step in (trace.q, trace.k, trace.v, trace.concat, trace.output))
    if count > MOST_FORMULAS:
        return f"this example would need over {MOST_FORMULAS:,} formulas"
    return "its numbers are too large for spreadsheet arithmetic" if document.may_overflow else None


def _write_heading(sheet: Any, trace: Trace, obstacle: str | None, styles: dict[str, Any]) -> None:
    sheet.write_string(0, 0, trace.document.title or "Multi-head attention", styles["heading"])
    sheet.write_string(1, 0, " ".join(trace.document.description.split()))
    advice = (
        f"Values only, so nothing here recomputes: {obstacle}."
        if obstacle
        else f"Change any blue number and the output follows. The sheet {STEPS} shows how."
    )
    sheet.write_string(2, 0, f"num_heads is {trace.document.num_heads}. {advice}")


def _write_frame(sheet: Any, table: Table, styles: dict[str, Any]) -> None:
    height, width = table.values.shape
    sheet.write_string(table.top, 0, table.title, styles["title"])
    for column, label in enumerate(table.column_labels or range(width), 1):
        sheet.write_string(table.top + 1, column, str(label), styles["label"])
    if table.shaded:
        sheet.conditional_format(table.first_row, 1, table.first_row + height - 1, width, _WEIGHT_SHADES)


def _write_row(sheet: Any, table: Table, row: int, live: bool, styles: dict[str, Any]) -> None:
    line, style = table.first_row + row, styles["result" if table.formula else "input"]
    sheet.write_string(line, 0, table.row_labels[row] if table.row_labels else str(row), styles["label"])
    for column, value in enumerate(table.values[row].tolist()):
        if live and table.formula:
            formula = table.formula(row, column).replace(f"{table.sheet}!", "")
            sheet.write_formula(line, column + 1, formula, style, BLOCKED if value == -math.inf else value)
        else:
            sheet.write_number(line, column + 1, value, style)
