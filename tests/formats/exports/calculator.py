"""Works out a workbook's cells from its formulas alone, and is as strict about blanks and text as Excel."""

import math
import re
from functools import cache

import numpy as np


class Cells(np.ndarray):
    """A range. Arithmetic takes a blank, held as NaN, as 0; MMULT refuses it."""

    def __array_ufunc__(self, ufunc, method, *inputs, **options):
        return getattr(ufunc, method)(*(np.nan_to_num(np.asarray(each)) for each in inputs), **options)


class Blank(float):
    pass


def mmult(row, column):
    row, column = np.asarray(row), np.asarray(column)
    assert (row.shape[0], column.shape[1]) == (1, 1) and np.isfinite(row @ column), "#VALUE!"
    return row @ column


def sumproduct(*factors):
    assert len({np.shape(factor) for factor in factors}) == 1, "#VALUE!"
    return float(np.prod([np.nan_to_num(np.asarray(factor)) for factor in factors], axis=0).sum())


FUNCTIONS = {
    **{name.upper(): getattr(math, name) for name in ("exp", "sin", "cos", "tanh", "sqrt")},
    **{"MMULT": mmult, "SUMPRODUCT": sumproduct, "SUM": sumproduct, "MIN": min},
    "MAX": lambda *parts: np.nanmax(np.hstack([np.ravel(np.asarray(part)) for part in parts])),
    "NORMSDIST": lambda z: (1 + math.erf(z / math.sqrt(2))) / 2,
    "ISNUMBER": lambda value: not isinstance(value, str | Blank),
    "IF": lambda condition, then, otherwise: then() if condition else otherwise(),
}


def calculator(book):
    @cache
    def value(sheet, address):
        if ":" in address:
            cells = [[value(sheet, cell.coordinate) for cell in row] for row in book[sheet][address]]
            return np.array([[c if FUNCTIONS["ISNUMBER"](c) else np.nan for c in row] for row in cells]).view(
                Cells
            )
        if (cell := book[sheet][address]).data_type != "f":
            return Blank() if cell.value is None else float(cell.value)
        code = lazy(cell.value[1:].replace("$", "").replace("^", "**"))
        reference = r"(?<![\d.])(?:(\w+)!)?([A-Z]+\d+(?::[A-Z]+\d+)?)"
        code = re.sub(reference, lambda match: f"value({match[1] or sheet!r}, {match[2]!r})", code)
        result = eval(code, {**FUNCTIONS, "value": value})
        return result if isinstance(result, str) else float(result)

    return value


def lazy(formula):
    """IF works out only the branch that it takes."""
    opened, parts = [], []
    for part in re.split(r"(IF\(|[(),])", formula):
        if part.endswith("("):
            opened.append(part)
        elif part == ")":
            opened.pop()
        parts.append(", lambda: " if part == "," and opened[-1] == "IF(" else part)
    return "".join(parts)
