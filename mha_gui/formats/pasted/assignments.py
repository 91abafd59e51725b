"""Statements such as `W_Q = np.array(...)`, amid prose, printed output or code that is not Python."""

import ast
import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mha_gui.basics.errors import InputError
from mha_gui.formats import account
from mha_gui.formats.pasted.aliases import Aliases
from mha_gui.formats.pasted.cells import NUMBER_RUN, STRING, Pasted
from mha_gui.formats.pasted.literals import NotComputed, Scanner
from mha_gui.formats.pasted.python.expressions import (
    FAILURES,
    LONGEST_CODE,
    Evaluator,
    Module,
    Unknown,
    parsed,
)
from mha_gui.formats.pasted.tables import read_table

_TARGET = re.compile(
    r"""[ \t]?(?<![\w.\\^{]) (?:self\.)?
    (?P<name>(?:\\math\w\w\{)?[A-Za-z][\w{}^]{0,40}+) (?:\*\*|["'`$])? [ \t]{0,40}+
    (?: (?::[ \w.\[\]]{1,40})?&?=(?![=>]) | <- | (?P<colon>:)
      | (?P<changed>(?:\[[^\]\n]{0,40}\] | (?<=\w)\([^()\n]{0,40}\) | \.T){1,3}
          (?:\ ?[-+*/]{0,2}=(?![=>]) | \+\+)
        | (?:\*\*|//|[-+*/@%])=) )""",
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
_PUNCTUATION = re.compile(rf"{STRING}|[][(){{}},;\n`$#]|\Z")
ATTENTION_CALL = re.compile(r"^\($|att|mha|dict|trace|show", re.IGNORECASE)
IN_PLACE = re.compile(
    "fill|shuffle|(?<![a-z])(?:put|place|set)|copyto|sort|resize|append|extend|insert|push|pop|splice|shift"
    "|remove|reverse|clear|update|assign|_$"
)


class Assignment(NamedTuple):
    name: str
    where: str
    value: Any  # what `Scanner` reads, or the `InputError` that stopped it
    code: str = ""  # how the statement starts
    uses: frozenset[str] = frozenset()  # the names that it reads
    is_statement: bool = True  # as opposed to part of a sentence
    function: int | None = None  # where the function that it stands in starts


def plain(value: Any) -> Any:
    """What `Scanner` reads, as Python would hold it."""
    if isinstance(value, Pasted):
        return value.values
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def as_read(value: Any) -> Any:
    """What Python holds, as `Scanner` would read it."""
    if isinstance(value, np.generic) or (isinstance(value, np.ndarray) and value.ndim == 0):
        value = value.item()
    if value is None or type(value) in (bool, str, dict):
        return value
    if isinstance(value, list | tuple) and value and all(isinstance(item, str | dict) for item in value):
        return list(value)
    if np.asarray(value).dtype.kind not in "bif":
        raise Unknown("it is not numbers")
    return float(value) if np.ndim(value) == 0 else Pasted(np.array(value, float))


class _Reader(Scanner):
    """It hands what is no literal to the evaluator."""

    def __init__(self, text: str) -> None:
        self.evaluator = Evaluator(text, is_python=False)
        self.evaluator.random = Unknown("random numbers are followed only in a text that is all Python")
        self.uses: set[str] = set()
        super().__init__(text, self.evaluator.names)

    def evaluated(self, start: int, refusal: InputError) -> Any:
        depth, end = 0, start
        for mark in _PUNCTUATION.finditer(self.text, start, start + LONGEST_CODE):
            depth += (mark[0] in ("(", "[", "{")) - (mark[0] in (")", "]", "}"))
            end = mark.start()
            if depth < 0 or (depth == 0 and mark[0] in ",;\n`$#"):
                break
        code = self.text[start:end].strip().rstrip(".")
        match parsed(code):
            case ast.Module(body=[ast.Expr(value=expression)]) if end - start < LONGEST_CODE:
                self.uses |= {node.id.lower() for node in ast.walk(expression) if isinstance(node, ast.Name)}
            case _:
                return refusal
        try:
            with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
                self.evaluator.weigh(value := self.evaluator.value(expression))
                value, self.at = as_read(value), end
        except FAILURES as error:
            return (
                NotComputed(self.where(start), code, error) if isinstance(refusal, NotComputed) else refusal
            )
        return value


def assignments(text: str, *, follow_names: bool = False) -> Iterator[Assignment]:
    """With `follow_names`, a value may be computed from earlier ones."""
    scanner = _Reader(text)
    calls: list[str] = []
    function = range(0)
    aliases, untraced = Aliases(), dict[str, str]()
    position = 0
    while found := _LANDMARK.search(text, position):
        start, position = found.span()
        scanner.at, scanner.uses, pairs = position, set(), []
        is_argument = bool(calls)
        if found["indent"] is not None and position not in function:
            end = re.compile(rf"\n[ \t]{{0,{len(found['indent'])}}}[^\s)#]").search(text, position)
            function = range(start, end.start() if end else len(text))
        elif found["call"]:
            pairs = [] if calls else _changed_by_call(scanner, found)
            calls.append(found["call"])
        elif found["close"]:
            del calls[-1 if found["close"] == ")" else 0 :]
        # scale=0.1 is no option of attention inside random.normal(...).
        elif (found["name"] or found["names"]) and (not calls or ATTENTION_CALL.search(calls[-1])):
            pairs = _names_and_values(scanner, found, is_argument)
        # y(1) = 0 is MATLAB, where two names never share an array.
        if pairs and (found["call"] or found["changed"]) and not (found["changed"] or "").startswith("("):
            changed, refusal = pairs[0]
            if follow_names and changed not in aliases:  # a parameter or a loop's variable may hold an input
                untraced.setdefault(changed, scanner.where(start).partition(":")[0].lower())
            pairs = [(name, refusal) for name in aliases.of(changed)]
        elif pairs and not is_argument and not found["changed"]:
            names, source = [name.strip() for name, _ in pairs], text[position : position + 200]
            for sharing in [[name] for name in names] if found["names"] else [names]:  # a, b = or a = b =
                aliases.assign(sharing, source)
        scope, position = function.start if position in function else None, max(position, scanner.at)
        for written, value in pairs:
            if is_argument and isinstance(value, NotComputed):
                continue
            name = re.sub(r"\\math\w\w|[{} ]", "", written).replace("^", "_").lower()
            if name in scanner.uses and re.match(r"[ \t]", text[text.rfind("\n", 0, start) + 1]):
                # It is indented, so a loop or a condition decides how often it changes.
                value = scanner.expression_at(start)
            if follow_names and not is_argument:
                unknown = Unknown(f"{written.strip()} has no value here")
                held = unknown if isinstance(value, InputError) else plain(value)
                scanner.evaluator.names[written.strip()] = held
            where, code = scanner.where(start), text[start : start + 200].strip().partition("\n")[0]
            uses = frozenset(scanner.uses)
            yield Assignment(name, where, value, code, uses, _starts_statement(text, start), scope)
    account.passed_over([f"the change to {name} ({line})" for name, line in untraced.items()])


def _starts_statement(text: str, position: int) -> bool:
    return bool(_STATEMENT_START.search(text[max(0, position - 40) : position]))


def _names_and_values(scanner: _Reader, found: re.Match[str], is_argument: bool) -> list[tuple[str, Any]]:
    if found["names"]:
        names = found["names"].split(",")
        # Among arguments, only the last is a name that is given a value.
        return _assigned(scanner, names[-1]) if is_argument else _unpacked(scanner, names)
    if found["changed"]:
        return [(found["name"], scanner.expression_at(found.start()))]
    return (_captioned if found["colon"] else _assigned)(scanner, found["name"])


def _changed_by_call(scanner: _Reader, call: re.Match[str]) -> list[tuple[str, Any]]:
    """x.fill(0) and np.fill_diagonal(x, 0) both change x."""
    path = call["call"][:-1].split(".")
    if len(path) < 2 or not IN_PLACE.search(path[-1]) or not _starts_statement(scanner.text, call.start()):
        return []
    names = path[-2:-1]
    if isinstance(scanner.evaluator.names.get(path[0]), Module):
        names = re.findall(r"^\w+", scanner.text[call.end() : call.end() + 40])
    return [(name, scanner.expression_at(call.start())) for name in names]


def _value(scanner: _Reader) -> Any:
    start = scanner.at
    try:
        if (table := _PRINTED_TABLE.match(scanner.text, start)) and table[0].strip():
            scanner.at = table.end()
            pasted = read_table(table[0], scanner.line(start))
            return pasted.values.item() if pasted.values.size == 1 else pasted
        return scanner.read(start)
    except InputError as error:
        if isinstance(error, NotComputed):
            scanner.at = start
        return scanner.evaluated(start, error)


def _assigned(scanner: _Reader, name: str) -> list[tuple[str, Any]]:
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


def _unpacked(scanner: _Reader, names: list[str]) -> list[tuple[str, Any]]:
    """a, b = value, value"""
    start = scanner.at
    values = [_value(scanner)]
    while len(values) < len(names) and scanner.text.startswith(",", scanner.at):
        scanner.at += 1
        values.append(_value(scanner))
    if len(values) < len(names):
        values = [scanner.expression_at(start)] * len(names)
    return list(zip(names, values, strict=True))


def _captioned(scanner: _Reader, name: str) -> list[tuple[str, Any]]:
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
