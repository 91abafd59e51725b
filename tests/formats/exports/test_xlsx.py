import math
import re
import subprocess
from functools import cache

import numpy as np
import openpyxl
import pytest
from openpyxl.utils.escape import unescape

from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Cancelled
from mha_gui.document.trace import compute
from mha_gui.formats.exports import export, xlsx
from tests.examples import plain_document
from tests.formats.exports.samples import HOSTILE, every_option, hostile_document

FUNCTIONS = {
    **{"EXP": math.exp, "SIN": math.sin, "COS": math.cos, "SUM": sum, "MMULT": np.dot},
    "SUMPRODUCT": lambda *factors: np.prod(factors, axis=0).sum(),
    "MAX": lambda *parts: max(np.hstack(parts)),
    "IF": lambda condition, then, otherwise: float(then if condition else otherwise),
}


def written(document, path):
    export(compute(document), path)
    return path


def table(book, title, shape):
    sheet = book["Example"]
    top = next(cell.row for cell in sheet["A"] if cell.value == title) + 2
    return list(sheet.iter_rows(top, top + shape[0] - 1, 2, shape[1] + 1))


def numbers(book, title, shape):
    return [[cell.value for cell in row] for row in table(book, title, shape)]


def with_other_x(document, book):
    x = document.x[::-1] * 0.5 + document.x.std()
    for cell, value in zip(np.ravel(table(book, "x", x.shape)), x.flat, strict=True):
        cell.value = value
    return compute(document.replace(x=x)).output


def calculator(book):
    """Work out a cell from the formulas alone, as a spreadsheet would."""

    @cache
    def value(sheet, address):
        if ":" in address:
            return [value(sheet, cell.coordinate) for row in book[sheet][address] for cell in row]
        if (cell := book[sheet][address]).data_type != "f":
            return cell.value
        code = cell.value[1:].replace("$", "").replace("^", "**").replace("=", "==")
        reference = r"(?:(\w+)!)?([A-Z]+\d+(?::[A-Z]+\d+)?)"
        code = re.sub(reference, lambda match: f"value({match[1] or sheet!r}, {match[2]!r})", code)
        with np.errstate(invalid="ignore"):
            return eval(code, {**FUNCTIONS, "value": value})

    return value


@pytest.mark.parametrize("document", every_option())
def test_formulas_give_the_stored_values_and_follow_x(document, tmp_path):
    path = written(document, tmp_path / "a.xlsx")
    book, stored = openpyxl.load_workbook(path), openpyxl.load_workbook(path, data_only=True)
    output, value = compute(document).output, calculator(book)
    np.testing.assert_allclose(numbers(stored, "output", output.shape), output, rtol=1e-15)
    steps = [cell for row in book["Steps"] for cell in row if cell.column > 1 and cell.data_type != "s"]
    steps = [cell.coordinate for cell in steps if cell.value is not None]
    assert all(book["Steps"][address].data_type == "f" for address in steps)
    np.testing.assert_allclose(
        [value("Steps", address) for address in steps],
        [float(stored["Steps"][address].value) for address in steps],
        atol=1e-12,
    )
    expected, value = with_other_x(document, book), calculator(book)
    actual = [
        [value("Example", cell.coordinate) for cell in row] for row in table(book, "output", output.shape)
    ]
    np.testing.assert_allclose(actual, expected, atol=1e-12)


def test_labels_stay_text(tmp_path):
    document = hostile_document()
    book = openpyxl.load_workbook(written(document, tmp_path / "a.xlsx"))
    for sheet in book:
        texts = {unescape(cell.value) for row in sheet for cell in row if cell.data_type == "s"}
        assert texts >= set(HOSTILE)
    assert (book["Example"]["A1"].data_type, book["Example"]["A1"].value) == ("s", document.title)


@pytest.mark.parametrize(("size", "reason"), [(1, "over 50 formulas"), (1e150, "too large")])
def test_what_formulas_cannot_carry_is_values_and_says_so(size, reason, tmp_path, monkeypatch):
    if size == 1:
        monkeypatch.setattr(xlsx, "MOST_FORMULAS", 50)
    document = plain_document(causal=True).replace(x=np.eye(4) * size)
    book = openpyxl.load_workbook(written(document, tmp_path / "a.xlsx"))
    assert re.search(f"Values only.*{reason}", book["Example"]["A3"].value)
    np.testing.assert_allclose(numbers(book, "output", (4, 4)), compute(document).output)


def test_too_large_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "MOST_CELLS", 100)
    with pytest.raises(InputError, match=r"Export \.npz"):
        written(plain_document(), tmp_path / "a.xlsx")
    assert not list(tmp_path.iterdir())


def test_cancelling_keeps_the_old_file(tmp_path):
    def stop(fraction, activity):
        if fraction > 0.5:
            raise Cancelled

    (path := tmp_path / "a.xlsx").write_text("old")
    with pytest.raises(Cancelled):
        export(compute(plain_document()), path, stop)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


@pytest.mark.frameworks
def test_libreoffice_recalculates_to_our_numbers_and_follows_x(tmp_path):
    expected = {}
    for number, document in enumerate(every_option()):
        book = openpyxl.load_workbook(written(document, tmp_path / "draft.xlsx"))
        book.save(tmp_path / f"{number}.xlsx")  # openpyxl drops the stored values
        expected[f"{number}.xlsx"] = compute(document).output
        expected[f"{number}-changed.xlsx"] = with_other_x(document, book)
        book.save(tmp_path / f"{number}-changed.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "done", *expected]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    for name, output in expected.items():
        book = openpyxl.load_workbook(tmp_path / "done" / name, data_only=True)
        np.testing.assert_allclose(numbers(book, "output", output.shape), output, rtol=1e-10, err_msg=name)
