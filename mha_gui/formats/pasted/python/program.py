"""Following a Python program's statements, to find what it assigns."""

import ast
import math
import re
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from mha_gui.basics.errors import InputError
from mha_gui.formats.pasted.assignments import ATTENTION_CALL, IN_PLACE, Assignment, as_read
from mha_gui.formats.pasted.cells import Pasted
from mha_gui.formats.pasted.literals import NotComputed, Scanner
from mha_gui.formats.pasted.python.expressions import (
    FAILURES,
    LONGEST_CODE,
    Evaluator,
    Module,
    Unknown,
    parsed,
)
from mha_gui.formats.pasted.python.functions import GENERATORS

_NOT_CODE = re.compile(r"^(?:[ \t]*```|[!%]+[a-z]).*", re.MULTILINE)  # fences and a notebook's commands
_LOOP_COST = 4000  # of one pass, in cells of an array
_MOST_FAILURES = 500  # after which no loop goes on


def program_assignments(text: str) -> list[Assignment]:
    """There are none if the text is not Python. A line that only shows a value has an empty name."""
    code = textwrap.dedent(_NOT_CODE.sub("", text)) if len(text) <= LONGEST_CODE else text
    if (tree := parsed(code)) is None:
        return []
    program = _Program(code)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
        program.run(tree.body)
        return [program.finished(*place, value) for place, value in program.assigned.items()]


class _Program:
    """What a statement that is not understood may change becomes unknown, and so does all that uses it."""

    def __init__(self, code: str) -> None:
        self._code, self._evaluator = code, Evaluator(code)
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", code))]
        self._functions: dict[str, ast.FunctionDef | ast.ClassDef] = {}
        self._entered: set[str] = set()
        self._failures = 0
        self._looped: set[ast.AST] = set()
        self.assigned: dict[tuple[str, ast.stmt], Any] = {}

    def run(self, body: Sequence[ast.stmt]) -> None:
        for statement in body:
            if isinstance(statement, ast.For) and statement not in self._looped:
                self._looped.update(ast.walk(statement))
            try:
                self._step(statement)
            except FAILURES as error:
                self._failures += 1
                self._give_up(statement, error)

    def _step(self, statement: ast.stmt) -> None:
        evaluator = self._evaluator
        match statement:
            case ast.Import() | ast.ImportFrom():
                evaluator.names.update(_imported(statement))
            case ast.FunctionDef() | ast.ClassDef():
                self._functions[statement.name] = statement
                evaluator.names[statement.name] = Unknown(f"{statement.name} is a function")
            case ast.Assign(value=source) | ast.AnnAssign(value=ast.expr() as source):
                value = evaluator.value(source)
                for target in statement.targets if isinstance(statement, ast.Assign) else [statement.target]:
                    evaluator.bind(target, value)
                    self._record_names(target, statement)
                self._record_entries(value, statement)
            case ast.AugAssign(target=target, op=sign, value=source):
                old = evaluator.value(target)
                new = evaluator.apply(sign, old, evaluator.value(source))
                if isinstance(old, np.ndarray):
                    np.copyto(old, new)  # other names for the array change too
                else:
                    evaluator.bind(target, new)
                self._record_names(target, statement)
            case ast.If(test=test, body=body, orelse=otherwise):
                self.run(body if evaluator.value(test) else otherwise)
            case ast.For(orelse=[]) if not _holds(statement, ast.Break | ast.Continue | ast.Return):
                before = set(self.assigned)
                for item in evaluator.items(evaluator.value(statement.iter)):
                    evaluator.spend(math.inf if self._failures > _MOST_FAILURES else _LOOP_COST)
                    evaluator.bind(statement.target, item)
                    self.run(statement.body)
                for name, inner in self.assigned.keys() - before:
                    if name not in _uses(inner):
                        self.assigned[name, inner] = Unknown("a loop gives it one value after another")
            case ast.Expr(ast.Call(ast.Name(name), args=[], keywords=[])) if self._is_main(name):
                self._entered.add(name)
                self.run(self._functions[name].body)
            case ast.Expr(value=source):
                value = evaluator.value(source)
                if _holds(source, ast.Call | ast.Name) and isinstance(value, np.ndarray):
                    self._record("", statement, value)
                self._record_entries(value, statement)
            case _:
                raise Unknown("only plain NumPy is understood")

    def _is_main(self, name: str) -> bool:
        """Whether a function takes and returns nothing, so that its body can stand in for the call."""
        function = self._functions.get(name)
        return (
            isinstance(function, ast.FunctionDef)
            and not (function.args.args or name in self._entered)
            and not _holds(function, ast.Return)
        )

    def _record(self, name: str, statement: ast.stmt, value: Any) -> None:
        """Of what a loop assigns, only the last is kept."""
        is_row = statement in self._looped or (isinstance(value, np.ndarray) and value.ndim < 2)
        if is_row and name != name.upper() and name.upper() in self._evaluator.names:
            return  # x beside X is one of its rows
        self.assigned.pop((name, statement), None)
        self.assigned[name, statement] = value

    def _record_names(self, target: ast.expr, statement: ast.stmt) -> None:
        for name in _roots(target):
            self._record(name, statement, self._evaluator.names[name])

    def _record_entries(self, value: Any, statement: ast.stmt) -> None:
        """A dict may hold the inputs. One of rows under their tokens is only a table to look up."""
        if isinstance(value, dict) and _holds(statement, ast.Dict):
            for name, item in value.items():
                if isinstance(name, str) and not _is_row(item):
                    self._record(name, statement, item)

    def _give_up(self, statement: ast.stmt, error: Exception) -> None:
        evaluator, names = self._evaluator, self._evaluator.names
        reason = str(error).strip().rstrip(".")[:200]
        unknown = Unknown(f"{reason} is not found" if isinstance(error, KeyError) else reason)
        nodes = list(self._reached(statement))
        for call in (node for node in ast.walk(statement) if isinstance(node, ast.Call)):
            if ATTENTION_CALL.search(getattr(call.func, "id", None) or getattr(call.func, "attr", "")):
                for option in call.keywords:
                    with suppress(*FAILURES):
                        self._record(option.arg or "", statement, evaluator.value(option.value))
        # How many numbers it drew is not known, so neither are the numbers drawn after it.
        drew = Unknown(f"line {statement.lineno} draws random numbers in a way that is not understood")
        for node in nodes:
            held = names.get(node.id) if isinstance(node, ast.Name) else None
            if isinstance(held, GENERATORS):
                names.update({name: drew for name, value in names.items() if value is held})
            elif getattr(node, "attr", "") == "random" or (isinstance(held, Module) and "random" in held):
                evaluator.random = evaluator.random if isinstance(evaluator.random, Unknown) else drew
        if isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call | ast.BinOp):
            self._record("", statement, unknown)
        for name, in_place in self._changed(statement, nodes):
            old = names.get(name)
            if isinstance(old, Module):
                continue
            for each in [each for each in names if _overlap(names[each], old)] if in_place else [name]:
                names[each] = unknown
                self._record(each, statement, unknown)

    def _reached(self, statement: ast.stmt) -> Iterator[ast.AST]:
        """The nodes of a statement, and of the program's own functions that it names."""
        unseen, waiting = dict(self._functions), [statement]
        while waiting:
            for node in ast.walk(waiting.pop()):
                yield node
                if isinstance(node, ast.Name) and node.id in unseen:
                    waiting.append(unseen.pop(node.id))

    def _changed(self, statement: ast.stmt, reached: Sequence[ast.AST]) -> Iterator[tuple[str, bool]]:
        """The names that it may change, and whether inside the array that they already hold."""
        loop_targets = [n.target for n in ast.walk(statement) if isinstance(n, ast.comprehension)]
        skipped = {node for target in loop_targets for node in ast.walk(target)}
        for node in ast.walk(statement):
            match node:
                case ast.Name(ctx=ast.Store()) if node not in skipped:
                    yield node.id, False
                case ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
                    yield from ((name, True) for name in _roots(node))
                case ast.AugAssign(target=target) | ast.keyword(arg="out", value=target):
                    yield from ((name, True) for name in _roots(target))
                case ast.Expr(value=ast.Call(func=ast.Attribute(value=held, attr=method), args=arguments)):
                    changed = [held, *arguments[:1]] if IN_PLACE.search(method) else []
                    yield from ((name, True) for each in changed for name in _roots(each))
                case ast.Expr(value=ast.Call(func=ast.Name(id=name))) if name in self._functions:
                    if any(map(_writes_into, reached)):
                        yield from ((each.id, True) for each in reached if isinstance(each, ast.Name))
                case ast.Call(func=ast.Attribute(value=held, attr=method)) if method.endswith("_"):
                    yield from ((name, True) for name in _roots(held))
                case ast.Call(func=ast.Name(id=name)) if name in self._functions:
                    changed = _changed_arguments(node, self._functions[name])
                    yield from ((name, True) for each in changed for name in _roots(each))

    def finished(self, name: str, statement: ast.stmt, value: Any) -> Assignment:
        line, code = statement.lineno, self._source(statement)
        try:
            if isinstance(value, Unknown):
                raise value
            self._evaluator.weigh(value)
            value = as_read(value)
        except FAILURES as error:
            value = NotComputed(f"Line {line}", code, error)
        if isinstance(value, Pasted | NotComputed):
            value = self._with_written(statement, value)
        uses = frozenset(each.lower() for each in _uses(statement))
        return Assignment(name.lower(), f"Line {line}", value, code, uses)

    def _source(self, statement: ast.stmt) -> str:
        start = self._position(statement)
        return self._code[start : start + 200].partition("\n")[0]

    def _position(self, node: ast.stmt | ast.expr) -> int:
        start = self._line_starts[node.lineno - 1]
        return start + len(self._code[start : start + node.col_offset].encode()[: node.col_offset].decode())

    def _with_written(self, statement: ast.stmt, value: Pasted | NotComputed) -> Pasted | InputError:
        """The tree has no comments, which may label the rows, and cannot say which row is too short."""
        rows = next((node for node in ast.walk(statement) if isinstance(node, ast.List)), None)
        if rows is None or not all(isinstance(item, ast.List) for item in rows.elts):
            return value
        try:
            written = Scanner(self._code).read(self._position(rows))
        except InputError as error:
            return error if isinstance(value, NotComputed) and "Every row" in str(error) else value
        if isinstance(value, Pasted) and isinstance(written, Pasted) and ".T" not in self._source(statement):
            is_alike = np.array_equal(written.values, value.values)
            return value._replace(row_labels=written.row_labels) if is_alike else value
        return value


def _imported(statement: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, Any]]:
    for alias in statement.names:
        path = f"{statement.module}.{alias.name}" if isinstance(statement, ast.ImportFrom) else alias.name
        library, _, inside = path.replace("jax.numpy", "numpy").partition(".")
        is_known = library in ("numpy", "torch", "tensorflow", "math")
        value = Module(inside) if is_known else Unknown(f"{library} is not NumPy")
        yield alias.asname or alias.name, value


def _holds(tree: ast.AST, kinds: Any) -> bool:
    return any(isinstance(node, kinds) for node in ast.walk(tree))


def _uses(statement: ast.stmt) -> set[str]:
    """The names that it reads."""
    changed = set(_roots(statement.target)) if isinstance(statement, ast.AugAssign) else set()
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return changed | {name.id for name in names if isinstance(name.ctx, ast.Load)}


def _roots(target: ast.expr) -> Iterator[str]:
    """The variables that a target lies in: x for x[0].T."""
    match target:
        case ast.Name(id=name) | ast.Attribute(value=ast.Name(id="self"), attr=name):
            yield name
        case ast.Subscript(value=held) | ast.Attribute(value=held) | ast.Starred(value=held):
            yield from _roots(held)
        case ast.Tuple(elts=items) | ast.List(elts=items):
            yield from (name for item in items for name in _roots(item))


def _writes_into(node: ast.AST) -> bool:
    is_store = isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
    return is_store or isinstance(node, ast.AugAssign | ast.Global)


def _changed_arguments(call: ast.Call, function: ast.stmt) -> list[ast.expr]:
    """Those that the function writes into, unless it first gives their name to something else."""
    if not isinstance(function, ast.FunctionDef):
        return []
    passed = dict(zip((each.arg for each in function.args.args), call.args, strict=False))
    passed |= {each.arg or "": each.value for each in call.keywords}
    changed = []
    for node in ast.walk(function):
        match node:
            case ast.Assign(targets=[ast.Name(id=name)]):
                passed.pop(name, None)
            case ast.AugAssign(target=target) | ast.Assign(targets=[ast.Subscript() as target]):
                changed += [passed[name] for name in _roots(target) if name in passed]
    return changed


def _overlap(first: Any, second: Any) -> bool:
    if isinstance(first, np.ndarray) and isinstance(second, np.ndarray):
        return bool(np.may_share_memory(first, second))
    return first is second and isinstance(first, list | dict)


def _is_row(value: Any) -> bool:
    is_sequence = isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1
    return is_sequence and len(value) > 0 and isinstance(value[0], int | float | np.number)
