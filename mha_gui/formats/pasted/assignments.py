"""Statements such as `W_Q = np.array(...)`, amid code or prose."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from mha_gui.basics.errors import InputError
from mha_gui.formats.pasted.cells import NUMBER_RUN, Pasted
from mha_gui.formats.pasted.literals import Computed, Scanner
from mha_gui.formats.pasted.tables import read_table

_TARGET = re.compile(
    r"""[ \t]?(?<![\w.\\^{]) (?:self\.)?
    (?P<name>(?:\\math\w\w\{)?[A-Za-z][\w{}^]{0,40}+) (?:\*\*|["'`$])? [ \t]{0,40}+
    (?: (?::[ \w.\[\]]{1,40})?&?=(?![=>]) | <- | (?P<colon>:)
      | (?P<changed>(?:\[[^\]\n]{0,40}\]){1,3}\ ?[-+*/]?=(?!=) | [-+*/@]=) )""",
    re.VERBOSE,
)
_LANDMARK = re.compile(
    rf"""^(?P<indent>[ \t]*+)def\ [^)]{{0,999}}
    | {NUMBER_RUN}
    | (?:\#|//|(?<![^\s;])%).*
    | \\text\{{[^{{}}]{{0,99}}\}}
    | ^[ \t]*+(?P<names>\w{{1,40}}+(?:,\ ?\w{{1,40}}+){{1,20}}+)\ ?=(?!=)
    | {_TARGET.pattern}
    | (?P<call>(?<![\w.])[\w.]{{0,60}}+\() | (?P<close>\)|\n\n)""",
    re.MULTILINE | re.VERBOSE,
)
_PRINTED_TABLE = re.compile(
    r"[ \t]*+\n\s*+(?:[ \t]*+(?:[-+−.]?\d[-+−.,\de/* \t]*+|Column.*)?(?:\n|\Z))++(?<=[\d\s.])"
)
_MORE_NUMBERS = re.compile(r"[,;\t ]+[-−]?\.?\d")
_STATEMENT_START = re.compile(r"(?:^|[\n;])[ \t]*(?:(?:const|let|var) )?$")
_ATTENTION_CALL = re.compile(r"^\($|att|mha|dict|trace|show", re.IGNORECASE)


class Assignment(NamedTuple):
    name: str
    line: int
    value: Any  # what `Scanner` reads, or the `InputError` that stopped it
    is_statement: bool  # as opposed to part of a sentence
    function: int | None  # where the function that it stands in starts


def assignments(text: str) -> Iterator[Assignment]:
    known: dict[str, Any] = {}
    scanner = Scanner(text, known)
    calls: list[str] = []
    function = range(0)
    position = 0
    while found := _LANDMARK.search(text, position):
        position = found.end()
        if found["indent"] is not None and position not in function:
            end = re.compile(rf"\n[ \t]{{0,{len(found['indent'])}}}[^\s)#]").search(text, position)
            function = range(found.start(), end.start() if end else len(text))
        elif found["call"]:
            calls.append(found["call"])
        elif found["close"]:
            del calls[-1 if found["close"] == ")" else 0 :]
        # scale=0.1 is no option of attention inside random.normal(...).
        elif (found["name"] or found["names"]) and (not calls or _ATTENTION_CALL.search(calls[-1])):
            line, scope = scanner.line(found.start()), function.start if position in function else None
            is_statement = bool(_STATEMENT_START.search(text[max(0, found.start() - 40) : found.start()]))
            scanner.at = position
            if found["names"] and not calls:
                pairs = _unpacked(scanner, found["names"].split(","))
            elif found["names"]:  # arguments, of which the last has a name
                pairs = _assigned(scanner, found["names"].split(",")[-1])
            elif found["changed"]:
                pairs = [(found["name"], scanner.computed(found.start()))]
            else:
                pairs = (
                    _captioned(scanner, found["name"])
                    if found["colon"]
                    else _assigned(scanner, found["name"])
                )
            position = max(position, scanner.at)
            for written, value in pairs:
                if calls and isinstance(value, Computed):
                    continue
                name = re.sub(r"\\math\w\w|[{} ]", "", written).replace("^", "_").lower()
                known[name] = value
                if isinstance(value, InputError):
                    del known[name]
                yield Assignment(name, line, value, is_statement, scope)


def _value(scanner: Scanner) -> Any:
    start = scanner.at
    try:
        if (table := _PRINTED_TABLE.match(scanner.text, start)) and table[0].strip():
            scanner.at = table.end()
            pasted = read_table(table[0], scanner.line(start))
            return pasted.values.item() if pasted.values.size == 1 else pasted
        return scanner.read(start)
    except Computed as error:
        scanner.at = start
        return error
    except InputError as error:
        return error


def _assigned(scanner: Scanner, name: str) -> list[tuple[str, Any]]:
    """a = value, or a = b = value"""
    names = [name]
    while (chained := _TARGET.match(scanner.text, scanner.at)) and not (
        chained["colon"] or chained["changed"]
    ):
        names.append(chained["name"])
        scanner.at = chained.end()
    value = _value(scanner)
    if _is_row(value, scanner):
        value = InputError(
            f"{scanner.where(scanner.at)}: put the numbers in brackets, as in [[1, 0], [0, 1]]."
        )
    return [(name, value) for name in names]


def _unpacked(scanner: Scanner, names: list[str]) -> list[tuple[str, Any]]:
    """a, b = value, value"""
    start = scanner.at
    values = [_value(scanner)]
    while len(values) < len(names) and scanner.text.startswith(",", scanner.at):
        scanner.at += 1
        values.append(_value(scanner))
    if len(values) < len(names):
        values = [scanner.computed(start)] * len(names)
    return list(zip(names, values, strict=True))


def _captioned(scanner: Scanner, name: str) -> list[tuple[str, Any]]:
    """name: value. A colon is as often followed by prose or a shape, which are passed over."""
    start = scanner.at
    following = scanner.text[start : start + 60]
    value = _value(scanner)
    is_shape = isinstance(value, Pasted) and re.match(r" *\([\d, ]*\)", following)
    if (
        is_shape
        or _is_row(value, scanner)
        or (
            isinstance(value, InputError) and not re.match(r"\s*\S{0,20}\[\s*\[\s*-?\d| *\n *-?\d", following)
        )
    ):
        scanner.at = start
        return []
    return [(name, value)]


def _is_row(value: Any, scanner: Scanner) -> bool:
    """Whether the value just read is only the first of several bare numbers."""
    return isinstance(value, float) and bool(_MORE_NUMBERS.match(scanner.text, scanner.at))
