"""A cell's arithmetic as a spreadsheet's formula."""

import math
from functools import cache

from mha_gui.basics.numbers import exact_text
from mha_gui.document.addresses import has_heads
from mha_gui.engine.expressions import Call, Expression, Number, Read, reads_in
from mha_gui.engine.graph import Step
from mha_gui.formats.exports.xlsx_tables import Layout, Table
from mha_gui.layers.layer import GIVEN, joined, parted

BLOCKED = "-inf"  # a spreadsheet has no infinity, but MAX skips text

_INFIX = {"+": ("+", 1), "-": ("-", 1), "less_top": ("-", 1), "×": ("*", 2), "/": ("/", 2), "^": ("^", 3)}
_NAMES = {"maximum": "MAX", "Φ": "NORMSDIST", "finite": "ISNUMBER"}  # the others are only capitalised
_TIGHTEST = 4


class Formulas:
    def __init__(self, layout: Layout, table: Table) -> None:
        self._layout, self._table = layout, table
        self._may_be_no_number = cache(_may_be_no_number)

    def at(self, row: int, column: int) -> str:
        step, head = self._table.step, self._table.head
        return self._text(step.cell((*head, row, column)))

    def _text(self, node: Expression, binding: int = 0) -> str:
        """In brackets, if it binds less tightly than `binding`."""
        if isinstance(node, Read):
            return self._reference(node)
        if isinstance(node, Number):
            return self._number(node, binding)
        assert isinstance(node, Call)
        first, *others = node.arguments
        match node.function:
            case function if function in _INFIX:
                sign, own = _INFIX[function]
                text = sign.join(
                    [self._text(first, own + (own == 3)), *(self._text(e, own + 1) for e in others)]
                )
                return f"({text})" if own < binding else text
            case "negative":
                return ("(-{})" if binding else "-{}").format(self._text(first, _TIGHTEST))
            case "square":
                return self._text(Call("^", (first, Number(2))), binding)
            case "step":
                return f"IF({self._text(first)}>0,1,0)"
            case "sum":
                return self._sum(first)
            case "mean":  # AVERAGE would skip a blank, which should count as 0
                length = math.prod(len(at) for at in reads_in(first)[0].index if isinstance(at, range))
                return f"({self._sum(first)}/{length})"
            case "exp" if isinstance(first, Call) and first.function == "negative":
                return f"EXP(MIN({self._text(first)},700))"  # past that is an error, and not infinity
            case "if" if isinstance(first, Call) and first.function == "finite":
                if not any(self._may_be_no_number(read.step) for read in reads_in(first)):
                    return self._text(others[0], binding)
        name = _NAMES.get(node.function, node.function.upper())
        return f"{name}({','.join(map(self._text, node.arguments))})"

    def _sum(self, line: Expression) -> str:
        if isinstance(line, Read):
            return f"SUM({self._text(line)})"
        pair = [each for each in getattr(line, "arguments", ()) if isinstance(each, Read)]
        if len(pair) != 2 or getattr(line, "function", "") != "×":
            return f"SUMPRODUCT({self._text(line)})"
        if len({isinstance(read.index[-1], range) for read in pair}) == 1:  # both lie the same way
            return f"SUMPRODUCT({','.join(map(self._text, pair))})"
        # MMULT alone is an array formula, which programs treat differently; SUMPRODUCT makes it one number.
        # It refuses a blank, which +0 turns into 0.
        row, column = (self._text(read) + "+0" * (read.step.operation is None) for read in pair)
        return f"SUMPRODUCT(MMULT({row},{column}))"

    def _number(self, number: Number, binding: int) -> str:
        if number.name:
            return self._address(joined(parted(self._table.step.name)[0], number.name), (), 0, 0)
        if number.value == -math.inf:
            return f'"{BLOCKED}"'
        text = exact_text(number.value).upper()
        return f"({text})" if binding and number.value < 0 else text

    def _reference(self, read: Read) -> str:
        split = has_heads(read.step)
        return self._address(read.step.name, read.index[:split], *(0, *read.index[split:])[-2:])

    def _address(
        self, name: str, head: tuple[int | range, ...], row: int | range, column: int | range
    ) -> str:
        table = self._layout.table_of[name, head]  # type: ignore[index]
        return f"{table.sheet}!" * (table.sheet != self._table.sheet) + table.address(row, column)


def _may_be_no_number(step: Step) -> bool:
    """A score may be blocked, and a cell of given values may be blank."""

    def blocks(node: Expression) -> bool:
        return any(map(blocks, node.arguments)) if isinstance(node, Call) else node == Number(-math.inf)

    return GIVEN in step.name or blocks(step.cell((0,) * len(step.shape)))
