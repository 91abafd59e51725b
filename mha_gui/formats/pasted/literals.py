"""One value as a program writes or prints it: nested brackets, perhaps inside np.array(...) or the like."""

import re
from collections.abc import Container
from typing import Any

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.basics.errors import InputError, counted, quoted, shape_text
from mha_gui.formats.pasted import latex
from mha_gui.formats.pasted.cells import (
    STRING,
    Pasted,
    check_count,
    check_length,
    is_number,
    label_in,
    number,
    numbers,
    plain_numbers,
    unquoted,
)

COMMENT = r"(?:(?:#|//|%(?<!\d%))[^\n]*|/\*[^*]{0,200}\*/)"
# Calls that only hold their first argument.
WRAPPER = (
    r"(?:new )?(?:\w{1,12}\.){0,2}"
    r"(?i:(?:as_?|nd|float\d\d|device|from_)?(?:array|numpy)|(?:as_|float|double|convert_to_)?tensor(?:2d)?"
    r"|mat(?:rix)?|constant|variable|parameter|dataframe|(?:float|int)\d*|str_)\("
)
_CLOSERS = {"[": "]", "(": ")", "{": "}"}
_DEEPEST = 12

_SPACE = re.compile(rf"(?:\s+|\\\n|{COMMENT})*+")
_STRING, _COMMENT, _WRAPPER = re.compile(STRING), re.compile(COMMENT), re.compile(WRAPPER)
_LATEX = re.compile(rf"(?:\\left\s*[\[(]\s*)?(?={latex.BEGIN})")
_ATOM = re.compile(
    r"(?:[^\s,;()\[\]{}#%$`\\]*[^\s,;()\[\]{}#%$`\\.]|\.\.+)(?:\.(?=[,;)\]}\s]))?(?: / [\d.]+)?"
)
_ARGUMENTS = re.compile(rf"(?:,(?:{STRING}|[^()'\"]|\([^()]*\))*+)?\)")
_WHOLE_TYPE = re.compile(r"\b(?:u?int\d*|long|bool)\b")
_LATEX_END = re.compile(r"\s*\\right\s*[\])]")
_TRANSPOSE = re.compile(r"\.T\b|\^\{?(?:T|\\top)\}?|(?<=\])\.?'(?=[\s;]|$)")
_PRINTED_PARAMETER = re.compile(r"Parameter containing:\s*")
_OPERATOR = re.compile(
    r"\.\w| *\.[*/^]|[\[(^]|[ \t]*(?:[*@+×·]|/(?!/)|-\s*[\w(\[]|\\(?:cdot|times|begin)|if\b)"
)
_SLASHES = re.compile(r" *// *([\w.]+) *(?:#.*)?$", re.MULTILINE)
_ROW_COMMENT = re.compile(r"[ \t,;\])]*+(?:dtype=[\w.]+\) *)?(?:#|//|%) *(\S.*)")


class NotComputed(InputError):
    """The value is an expression, not a literal, and has not been worked out."""

    def __init__(self, where: str, code: str, reason: object = "") -> None:
        cause = f": {str(reason).strip().rstrip('.')}" if reason else ""
        super().__init__(
            f"{where}: {quoted(code, 60)} cannot be computed here{cause}. Print the values and use those."
        )


class Scanner:
    """Reads values out of a text. A value is a float, bool, str, None, list of str, or `Pasted`."""

    def __init__(self, text: str, known: Container[str] = ()) -> None:
        self.text, self.at = text, 0
        self.known = known  # the variables so far
        self._counted = (0, 1)  # a position and its line, so that lines are counted once

    def line(self, position: int) -> int:
        start, line = self._counted
        line += self.text.count("\n", start, position) - self.text.count("\n", position, start)
        self._counted = (position, line)
        return line

    def where(self, position: int) -> str:
        return f"Line {self.line(position)}"

    def read(self, start: int) -> Any:
        """The value at `start`. It ends at `self.at`."""
        self.at = start
        value = self._value(0)
        # // starts a comment in JavaScript, and divides in Python.
        slashes = _SLASHES.match(self.text, self.at)
        divides = slashes and (slashes[1].isdigit() or slashes[1] in self.known)
        if _OPERATOR.match(self.text, self.at) or (divides and isinstance(value, float)):
            raise self.expression_at(self.at)
        return value

    def expression_at(self, position: int) -> NotComputed:
        code = self.text[position : position + 60].partition("\n")[0].strip()
        return NotComputed(self.where(position), code)

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.at):
            self.at = found.end()
        return found

    def _value(self, depth: int) -> Any:
        self._take(_SPACE)
        self._take(_PRINTED_PARAMETER)
        start = self.at
        if depth > _DEEPEST:
            raise InputError(f"{self.where(start)}: the brackets are nested far deeper than a matrix's.")
        value: Any
        if self.text[start : start + 1] in _CLOSERS:
            value = self._list(depth)
        elif wrapper := self._take(_WRAPPER):
            value = self._value(depth + 1)
            if isinstance(value, str) and "float" in wrapper[0] and is_number(value):
                value = number(value)
            self._take(_SPACE)
            if not (arguments := self._take(_ARGUMENTS)):
                raise (
                    self.expression_at(self.at)
                    if self.text.find(")", self.at) >= 0
                    else self._cut_short(start)
                )
            if (
                _WHOLE_TYPE.search(arguments[0])
                and isinstance(value, Pasted)
                and np.modf(value.values)[0].any()
            ):
                raise self.expression_at(arguments.start() + 1)
        elif self._take(_LATEX):
            value, self.at = latex.read_environment(self.text, self.at)
            self._take(_LATEX_END)
        elif string := self._take(_STRING):
            return unquoted(string[0])
        else:
            value = self._atom()
        while isinstance(value, Pasted) and self._take(_TRANSPOSE):
            value = Pasted(np.atleast_2d(value.values).swapaxes(-1, -2))
        return value

    def _atom(self) -> Any:
        start = self.at
        atom = found[0] if (found := self._take(_ATOM)) else ""
        word = atom.lower().rstrip(".")
        if word in ("true", "false", "none"):
            return None if word == "none" else word == "true"
        if is_number(atom):
            return number(atom)
        if atom.startswith(".."):
            numbers([atom], self.where(start))
        raise self.expression_at(start)

    def _cut_short(self, start: int) -> InputError:
        return InputError(f"{self.where(start)}: a bracket opens and never closes. The text is cut short.")

    def _list(self, depth: int) -> Any:
        start, text = self.at, self.text
        closer = _CLOSERS[text[start]]
        end = text.find(closer, start)
        if end < 0:
            raise self._cut_short(start)
        inside = text[start + 1 : end]
        if not any(mark in inside for mark in "[({'\"#%") and "//" not in inside:
            self.at = end + 1
            return Pasted(self._flat(inside, start, depth))
        self.at += 1
        items: list[Any] = []
        places, labels = [], []
        while self._take(_SPACE) and not text.startswith(closer, self.at):
            if self.at == len(text):
                raise self._cut_short(start)
            if text[self.at] in ",;":
                if text[self.at] == ";" and items and not isinstance(items[-1], Pasted):
                    return self._commented_rows(start, depth)
                self.at += 1
                continue
            places.append(self.where(self.at))
            items.append(self._item(depth + 1))
            check_count(len(items), "rows", places[-1])
            comment = _ROW_COMMENT.match(text, self.at)
            if comment and (label := label_in(comment[1])):
                labels.append(label)
        self.at += 1
        if items and all(isinstance(item, float) for item in items) and not re.search("[(']", inside):
            return self._commented_rows(start, depth)
        return _joined(items, places, labels)

    def _item(self, depth: int) -> Any:
        try:
            item = self._value(depth)
        except NotComputed as error:
            raise InputError(str(error)) from None
        if self.text[self.at : self.at + 1] in ("(", "*", "/", "+", "-"):
            raise InputError(str(self.expression_at(self.at)))
        return item

    def _commented_rows(self, start: int, depth: int) -> Pasted:
        """Bare numbers in one pair of brackets, with comments among them."""
        inside = re.compile(rf"(?:{COMMENT}|[^\])}}])*+").match(self.text, start + 1)
        if inside is None or inside.end() == len(self.text):
            raise self._cut_short(start)
        self.at = inside.end() + 1
        return Pasted(self._flat(_COMMENT.sub("", inside[0]), start, depth))

    def _flat(self, inside: str, start: int, depth: int) -> Array:
        """Bare numbers: one row, or several as MATLAB writes them."""
        where = self.where(start)
        if ";" in inside or (depth == 0 and _breaks_rows(inside)):
            lines = [line for line in re.split(r"[;\n]", re.sub(r"\.\.\. *\n", " ", inside)) if line.strip()]
            check_count(len(lines), "rows", where)
            places = [f"{where}, row {i + 1}" for i in range(len(lines))]
            rows = [Pasted(_row(line, place)) for line, place in zip(lines, places, strict=True)]
            return np.asarray(_joined(rows, places, []).values)
        return _row(inside, where)


def _breaks_rows(inside: str) -> bool:
    """Whether line ends separate rows. NumPy wraps one long row near column 75, and Python after commas."""
    first, *others = inside.strip().split("\n")
    wrapped = 58 < len(first) < 76 and not inside.startswith("\n") and "," not in first
    ragged = bool(others) and len(others[-1].split()) != len(first.split())
    return (
        bool(others)
        and not first.rstrip().endswith(",")
        and not (wrapped and (ragged or others[0][:4].strip()))
    )


def _row(text: str, where: str) -> Array:
    text = text.replace("\n", " ").strip().removesuffix(",")
    check_length(text, where)
    delimiter = "," if "," in text else None
    values = plain_numbers(text, delimiter)
    if values is None:
        values = numbers(re.sub(r" / ", "/", text).split(delimiter) if text else [], where)
    check_count(len(values), "columns", where)
    return values


def _joined(items: list[Any], places: list[str], labels: list[str]) -> Any:
    """Items of one list as one value."""
    if items and all(isinstance(item, str) for item in items):
        return items
    arrays = []
    for position, (item, where) in enumerate(zip(items, places, strict=True)):
        if not isinstance(item, Pasted | float | bool):
            raise InputError(f"{where}: {quoted(item)} is not a number.")
        arrays.append(item.values if isinstance(item, Pasted) else np.asarray(item, dtype=float))
        if arrays[-1].shape != arrays[0].shape:
            raise InputError(
                f"{where}: row {position + 1} has {_size(arrays[-1])}, but row 1 has {_size(arrays[0])}. "
                "Every row should have the same number."
            )
    if len(items) == 1 and isinstance(items[0], Pasted) and items[0].row_labels:
        return Pasted(np.array(arrays), items[0].row_labels)
    labelled = len(labels) == len(items) > 0 and arrays[0].ndim == 1
    return Pasted(np.array(arrays), tuple(labels) if labelled else None)


def _size(array: Array) -> str:
    return counted(len(array), "value") if array.ndim == 1 else shape_text(array.shape)
