"""An explanation as rich text, in which every number that has a cell is a link to it."""

from html import escape

from mha_gui.basics.cells import Cell, Region
from mha_gui.document.addresses import has_heads
from mha_gui.document.document import Document
from mha_gui.engine.expressions import Call, Expression, Number
from mha_gui.explaining.arithmetic import Found, Rest
from mha_gui.explaining.naming import cell_name, row_labels, step_title, token_name
from mha_gui.ui.widgets.digits import telling_text
from mha_gui.ui.widgets.labels import token_text


class Markup:
    """Each link's address is its place in `cells`."""

    def __init__(self, document: Document, decimals: int) -> None:
        self._document, self._decimals = document, decimals
        self.cells: list[Cell] = []

    def name(self, cell: Cell) -> str:
        return _literal(cell_name(self._document, cell))

    def number(self, value: float) -> str:
        return telling_text(value, self._decimals).replace("-", "−")

    def link(self, cell: Cell, html: str) -> str:
        self.cells.append(cell)
        return f'<a href="{len(self.cells) - 1}">{html}</a>'

    def region_link(self, region: Region) -> str:
        head = (region.head or 0) if has_heads(self._document.graph.named[region.step]) else None
        first = Cell(region.step, region.rows[0], region.columns[0], head)
        labels = row_labels(self._document, region.step)
        if len(region.rows) == len(region.columns) == 1:
            return self.link(first, self.name(first._replace(head=region.head)))
        if len(region.rows) == 1 and labels:
            part = f"{_literal(token_name(labels, first.row))}’s row"
        else:
            part = f"column {first.column}"
        return self.link(first, f"{part} of {_literal(step_title(self._document, region.step))}")

    def expression(self, node: Expression) -> str:
        if isinstance(node, Rest):
            return _literal(f"[the rest, {node.count:,} terms: {self.number(node.value)}]")
        if isinstance(node, Number):
            text = self.number(node.value)
            return self.link(node.cell, text) if isinstance(node, Found) else text
        assert isinstance(node, Call)
        if node.function not in "+-×/":
            return self._call(node)
        joint = {"×": "&nbsp;×&nbsp;", "-": " − "}.get(node.function, f" {node.function} ")
        return joint.join(
            self._operand(operand, node.function, is_first=place == 0)
            for place, operand in enumerate(node.arguments)
        )

    def _operand(self, node: Expression, operator: str, *, is_first: bool = False) -> str:
        text = self.expression(node)
        if isinstance(node, Call):
            is_sum = node.function in "+-" and len(node.arguments) > 1
            bracketed = (is_sum and operator != "+") or (operator == "^" and node.function in "×/+")
        else:
            assert isinstance(node, Number)
            bracketed = (
                node.value < 0 and not (is_first and operator not in "×^") and not isinstance(node, Rest)
            )
        return f"({text})" if bracketed else text

    def _call(self, node: Call) -> str:
        first, last = node.arguments[0], node.arguments[-1]
        if node.function == "exp":
            return f"e^{self._operand(first, '^')}"
        if node.function == "^":
            return f"{self._operand(first, '^')}^{self._operand(last, '^')}"
        if node.function == "square":
            return f"{self._operand(first, '^')}²"
        if node.function == "sqrt" and isinstance(first, Number):
            return f"√{self.expression(first)}"
        name = {"sqrt": "√", "negative": "−", "log2": "log₂", "maximum": "max"}.get(
            node.function, node.function
        )
        return f"{name}({', '.join(map(self.expression, node.arguments))})"


def _literal(text: str) -> str:
    return escape(token_text(text)).replace(" ", "&nbsp;")
