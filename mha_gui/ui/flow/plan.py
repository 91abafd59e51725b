"""Which matrices the Flow view shows, and which stands beside which. It is read off the graph."""

from collections.abc import Sequence
from dataclasses import dataclass

from mha_gui.basics.cells import Cell, Region
from mha_gui.document.addresses import has_heads, matrix_axes
from mha_gui.document.document import Document
from mha_gui.engine.expressions import Call, Expression
from mha_gui.engine.graph import ONE, Axis, Step
from mha_gui.engine.operations import Softmax
from mha_gui.explaining.notation import Symbol, formula_of, shown_operands, shown_steps, title_within


@dataclass(frozen=True)
class Matrix:
    """A step, or one head's part of it. `rows` and `columns` are as they are drawn."""

    region: Region
    title: str
    rows: Axis
    columns: Axis
    is_input: bool
    is_shares: bool = False  # its rows add up to 1
    is_transposed: bool = False

    def cell(self, row: int, column: int) -> Cell:
        row, column = (column, row) if self.is_transposed else (row, column)
        return Cell(self.region.step, row, self.region.columns[column], self.region.head)

    def part(self, region: Region) -> tuple[range, range] | None:
        """The rows and columns, as drawn, in which it shows some of a region."""
        own = self.region
        if region.step != own.step or (None not in (region.head, own.head) and region.head != own.head):
            return None
        first = own.columns.start
        rows = own.rows[region.rows.start : region.rows.stop]
        columns = range(
            max(region.columns.start - first, 0), min(region.columns.stop, own.columns.stop) - first
        )
        if not rows or not columns:
            return None
        return (columns, rows) if self.is_transposed else (rows, columns)


@dataclass(frozen=True)
class Column:
    """A result with its other operands above it. Its first operand is further left in the same row."""

    matrix: Matrix
    above: tuple[Matrix, ...] = ()
    formula: Expression | None = None
    is_product: bool = False
    follows: bool = False  # the first operand is the very next on its left


Row = tuple[Column, ...]


@dataclass(frozen=True)
class Plan:
    """The rows before, within and after the heads. A layer without heads has only the first."""

    before: Row
    lanes: tuple[tuple[int, Row], ...] = ()
    after: Row = ()
    head_count: int = 0

    @property
    def matrices(self) -> list[Matrix]:
        rows = (self.before, *(row for _, row in self.lanes), self.after)
        return [each for row in rows for column in row for each in (*column.above, column.matrix)]

    @property
    def cell_count(self) -> int:
        return sum(each.rows.size * each.columns.size for each in self.matrices)


def plan_of(document: Document, path: str = "", heads: Sequence[int] | None = None) -> Plan:
    """Of the layer at `path`, with a lane for each of `heads`, or for every head."""
    steps = shown_steps(document.parts[path])
    if not (within := [step for step in steps if has_heads(step)]):
        return Plan(_row(steps or [document.parts[path].steps["output"]], path))
    before, after = steps[: steps.index(within[0])], steps[steps.index(within[-1]) + 1 :]
    given = [each for step in within for each in shown_operands(step) if each.axes[-1].band]
    count = within[0].shape[0]
    return Plan(
        _row([*before, *(step for step in given if step not in before)], path),
        tuple((head, _row(within, path, head, count)) for head in (range(count) if heads is None else heads)),
        _row(after, path),
        count,
    )


def _row(steps: list[Step], path: str, head: int | None = None, head_count: int = 0) -> Row:
    chains: list[list[Step]] = []  # in each, a step's first operand is the one before it
    for step in steps:
        first = [each for each in shown_operands(step)[:1] if has_heads(step) or not has_heads(each)]
        if chain := next((chain for chain in chains if [chain[-1]] == first), None):
            chain.append(step)
        else:
            chains.append([*(each for each in first if not any(each in chain for chain in chains)), step])
    in_row = [step for chain in chains for step in chain]
    columns = []
    for place, step in enumerate(in_row):
        matrix = _matrix(step, path, head, head_count)
        if step not in steps or step.operation is None:
            columns.append(Column(matrix))
            continue
        formula, operands = formula_of(step), shown_operands(step)
        turned = [call.arguments[0] for call in _calls(formula, "transpose")]
        above = tuple(
            _matrix(each, path, head, head_count, Symbol(each.title, each.name) in turned)
            for each in operands[1:]
            if each not in in_row
        )
        follows = place > 0 and in_row[place - 1] in operands
        columns.append(Column(matrix, above, formula, bool(_calls(formula, "@")), follows))
    return tuple(columns)


def _calls(node: Expression, function: str) -> list[Call]:
    if not isinstance(node, Call):
        return []
    return (
        [node]
        if node.function == function
        else [c for each in node.arguments for c in _calls(each, function)]
    )


def _matrix(step: Step, path: str, head: int | None, head_count: int, transposed: bool = False) -> Matrix:
    rows, columns = matrix_axes(step)
    rows, title, shown = rows or ONE, title_within(step, path), range(columns.size)
    if head is not None and not has_heads(step) and columns.band:
        run = head // columns.sharing
        shown = shown[run * columns.band : (run + 1) * columns.band]
        columns, title = Axis(columns.name, columns.band), f"{title}_{run}" if head_count > 1 else title
    region = Region(step.name, range(rows.size), shown, head if has_heads(step) else None)
    is_shares = any(
        each.operation == Softmax() for each in (step, *step.operands) if each is step or not each.title
    )
    axes = (columns, rows) if transposed else (rows, columns)
    return Matrix(region, title, *axes, bool(step.key), is_shares, transposed)
