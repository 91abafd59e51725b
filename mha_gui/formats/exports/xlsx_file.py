"""The .xlsx container. Libraries spend microseconds on each cell, and a large example has millions."""

import io
import re
import zipfile
from collections.abc import Iterable, Mapping
from functools import cache
from xml.sax.saxutils import escape

import msgspec

from mha_gui.engine.graph import Values

MOST_ROWS, MOST_COLUMNS, LONGEST_TEXT, LONGEST_FORMULA = 1_048_576, 16_384, 32_767, 8_192
PLAIN, HEADING, TITLE, LABEL, INPUT, RESULT = range(6)  # places in _STYLES

_HOME = "http://schemas.openxmlformats.org"
_MAIN, _LINKS = f"{_HOME}/spreadsheetml/2006/main", f"{_HOME}/officeDocument/2006/relationships"
_DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
_FONTS = "".join(
    f'<font>{"<b/>" * bold}<sz val="{size}"/><color rgb="FF{colour}"/><name val="Calibri"/></font>'
    for bold, size, colour in [
        (0, 11, "000000"),
        (1, 14, "000000"),
        (1, 11, "000000"),
        (0, 11, "666666"),
        (0, 11, "0B4FBF"),
    ]
)
_FORMATS = "".join(
    f'<xf numFmtId="{number}" fontId="{font}" fillId="{fill}" borderId="0" xfId="0" applyNumberFormat="1" '
    f'applyFont="1" applyFill="1" applyAlignment="1"><alignment horizontal="{side}"/></xf>'
    for number, font, fill, side in [
        *((0, font, 0, "general") for font in range(3)),
        (49, 3, 0, "right"),  # format 49 is text, so that a label stays text when it is edited
        (0, 4, 2, "general"),
        (164, 0, 0, "right"),
    ]
)
_STYLES = (
    f'<styleSheet xmlns="{_MAIN}"><numFmts count="1"><numFmt numFmtId="164" formatCode="0.0000"/></numFmts>'
    f'<fonts count="5">{_FONTS}</fonts><fills count="3"><fill><patternFill patternType="none"/></fill>'
    '<fill><patternFill patternType="gray125"/></fill>'
    '<fill><patternFill patternType="solid"><fgColor rgb="FFF2F6FC"/></patternFill></fill></fills>'
    '<borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs>'
    f'<cellXfs count="6">{_FORMATS}</cellXfs>'
    '<cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>'
)
_SHADING = (
    '<conditionalFormatting sqref="{}"><cfRule type="colorScale" priority="{}"><colorScale>'
    '<cfvo type="num" val="0"/><cfvo type="num" val="1"/><color rgb="FFFFFFFF"/><color rgb="FF6BAED6"/>'
    "</colorScale></cfRule></conditionalFormatting>"
)
_NOT_FOR_XML = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


@cache
def letters(column: int) -> str:
    """From 0."""
    return (letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def text_cell(line: int, column: int, text: str, style: int) -> str:
    """Lines count from 1, as a spreadsheet shows them."""
    safe = _NOT_FOR_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", escape(text[:LONGEST_TEXT]))
    content = f'<is><t xml:space="preserve">{safe}</t></is>'
    return f'<c r="{letters(column)}{line}" s="{style}" t="inlineStr">{content}</c>'


def formula_cell(line: int, column: int, formula: str, value: float | str) -> str:
    kind = ' t="str"' * isinstance(value, str)
    return f'<c r="{letters(column)}{line}" s="{RESULT}"{kind}><f>{escape(formula)}</f><v>{value}</v></c>'


def number_cells(numbers: Values, style: int) -> str:
    """They follow the cell before them. One that is not finite is left blank."""
    opening, listed = f'<c s="{style}"><v>', msgspec.json.encode(numbers.tolist())[1:-1].decode()
    return f"{opening}{listed.replace(',', f'</v></c>{opening}')}</v></c>".replace("<v>null</v>", "")


def packed(
    sheets: Mapping[str, Iterable[tuple[int, str]]], shaded: Mapping[str, list[str]], width: int
) -> bytes:
    """A sheet is its rows in order, each a line number and cells. `shaded` ranges run from 0 to 1."""
    parts = {f"worksheets/sheet{number}.xml": "worksheet" for number in range(1, len(sheets) + 1)}
    parts["styles.xml"] = "styles"
    types = "".join(
        f'<Override PartName="/xl/{name}" '
        f'ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.{kind}+xml"/>'
        for name, kind in {"workbook.xml": "sheet.main", **parts}.items()
    )
    names = "".join(f'<sheet name="{name}" sheetId="{i}" r:id="rId{i}"/>' for i, name in enumerate(sheets, 1))
    files = {
        "[Content_Types].xml": f'<Types xmlns="{_HOME}/package/2006/content-types"><Default Extension="rels" '
        f'ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}</Types>',
        "_rels/.rels": _links({"xl/workbook.xml": "officeDocument"}),
        "xl/_rels/workbook.xml.rels": _links(parts),
        "xl/workbook.xml": f'<workbook xmlns="{_MAIN}" xmlns:r="{_LINKS}"><sheets>{names}</sheets>'
        '<calcPr fullCalcOnLoad="1"/></workbook>',
        "xl/styles.xml": _STYLES,
    }
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in files.items():
            archive.writestr(name, _DECLARATION + text)
        for number, (name, rows) in enumerate(sheets.items(), 1):
            with io.TextIOWrapper(archive.open(f"xl/worksheets/sheet{number}.xml", "w"), "utf-8") as file:
                columns = f'<cols><col min="1" max="{width}" width="11.7" customWidth="1"/></cols>'
                file.write(f'{_DECLARATION}<worksheet xmlns="{_MAIN}">{columns}<sheetData>')
                file.writelines(f'<row r="{line}">{cells}</row>' for line, cells in rows)
                shading = (_SHADING.format(cells, rank) for rank, cells in enumerate(shaded[name], 1))
                file.write(f"</sheetData>{''.join(shading)}</worksheet>")
    return content.getvalue()


def _links(kinds: Mapping[str, str]) -> str:
    links = "".join(
        f'<Relationship Id="rId{number}" Type="{_LINKS}/{kind}" Target="{target}"/>'
        for number, (target, kind) in enumerate(kinds.items(), 1)
    )
    return f'<Relationships xmlns="{_HOME}/package/2006/relationships">{links}</Relationships>'
