"""The tables of the spreadsheet: where each stands, its values, and the formula behind each cell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
from numpy.typing import ArrayLike

from mha_gui.basics.arrays import Array
from mha_gui.document.keys import BIASES, WEIGHTS
from mha_gui.document.steps import rope_pairs
from mha_gui.document.trace import Trace

EXAMPLE, STEPS = "Example", "Steps"
BLOCKED = "-inf"  # a spreadsheet has no infinity, but MAX skips text

Formula = Callable[[int, int], str]
Labels = Sequence[str] | None


@dataclass
class Table:
    """A title, a row of column labels, then the rows. Column A holds the row labels."""

    sheet: str
    top: int  # the title's row, from 0
    title: str
    values: Array
    row_labels: Labels = None
    column_labels: Labels = None
    formula: Formula | None = None  # an input has none
    shaded: bool = False

    @property
    def first_row(self) -> int:
        return self.top + 2

    def cell(self, row: int, column: int) -> str:
        return f"{self.sheet}!{_letters(column + 1)}{self.first_row + row + 1}"

    def row(self, row: int, start: int = 0, length: int | None = None) -> str:
        number, last = self.first_row + row + 1, start + (length or self.values.shape[1])
        return f"{self.sheet}!${_letters(start + 1)}{number}:${_letters(last)}{number}"

    def column(self, column: int) -> str:
        letters = _letters(column + 1)
        return f"{self.sheet}!{letters}${self.first_row + 1}:{letters}${self.first_row + len(self.values)}"


@cache
def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def _product(left: Table, row: int, right: Table, column: int) -> str:
    # MMULT alone is an array formula, which programs treat differently; SUMPRODUCT makes it one number.
    return f"SUMPRODUCT(MMULT({left.row(row)},{right.column(column)}))"


class Layout:
    """`tables` is in each sheet's order. Without `live`, the steps between Q, K and weights are left out."""

    def __init__(self, trace: Trace, live: bool) -> None:
        self.trace, self.document, self.live = trace, trace.document, live
        self.tables: list[Table] = []
        self.next_row = {EXAMPLE: 4, STEPS: 0}
        self._inputs: dict[str, Table] = {}
        document = self.document
        self._input("x", document.x, document.query_labels)
        if document.context is not None:
            self._input("context", document.context, document.key_labels)
        output = self._add(EXAMPLE, "output", trace.output, document.query_labels)
        self._add_parameters()
        concat = self._add_steps()
        output.formula = concat.cell if document.w_o is None else self._projection(concat, "o")

    def _add(
        self,
        sheet: str,
        title: str,
        values: ArrayLike,
        rows: Labels = None,
        columns: Labels = None,
        formula: Formula | None = None,
    ) -> Table:
        matrix = np.atleast_2d(np.asarray(values, dtype=np.float64))
        self.tables.append(Table(sheet, self.next_row[sheet], title, matrix, rows, columns, formula))
        self.next_row[sheet] += len(matrix) + 3
        return self.tables[-1]

    def _input(self, name: str, values: ArrayLike, rows: Labels = None, columns: Labels = None) -> None:
        self._inputs[name] = self._add(EXAMPLE, name, values, rows, columns)

    def _step(self, title: str, values: Array, rows: Labels, formula: Formula) -> Table:
        return self._add(STEPS, title, values, rows, None, formula)

    def _add_parameters(self) -> None:
        document = self.document
        for name in (*WEIGHTS, *BIASES):
            if (values := getattr(document, name)) is not None:
                self._input(name, values)
        self._input("scale", document.scale_factor, [""], ["1/√d_k" if document.scale is None else ""])
        if document.uses_rope:
            self._input("rope_theta", document.rope_theta, [""], [""])
        if document.allowed is not None:
            self._input("mask", document.allowed, document.query_labels, document.key_labels)
            self._inputs["mask"].title = f"{'causal ' * document.causal}mask: 1 means may attend"
        if document.disabled_heads:
            is_on = [head not in document.disabled_heads for head in range(document.num_heads)]
            self._input("heads", is_on, ["1 is on"])

    def _add_steps(self) -> Table:
        document, trace = self.document, self.trace
        x = self._positioned("x")
        context = x if document.context is None else self._positioned("context")
        q, k, v = self._projected(x, "q"), self._projected(context, "k"), self._projected(context, "v")
        if document.uses_rope:
            q, k = self._rotated(q, "q"), self._rotated(k, "k")
        weights = [self._weights(q, k, head) for head in range(document.num_heads)]

        def mix(i: int, j: int) -> str:
            head, column = divmod(j, document.d_v)
            switch = f"*{self._inputs['heads'].cell(0, head)}" if document.disabled_heads else ""
            return _product(weights[head], i, v, trace.kv_of_head[head] * document.d_v + column) + switch

        columns = [f"head {head}" for head in range(document.num_heads) for _ in range(document.d_v)]
        title = "concat = each head's weights @ V, side by side"
        return self._add(STEPS, title, trace.concat, document.query_labels, columns, mix)

    def _positioned(self, name: str) -> Table:
        tokens = self._inputs[name]
        if self.document.positions != "sinusoidal":
            return tokens

        def add_wave(i: int, j: int) -> str:
            wave = "COS" if j % 2 else "SIN"
            return f"{tokens.cell(i, j)}+{wave}({i}/10000^({j - j % 2}/{tokens.values.shape[1]}))"

        values = self.trace.step(f"{name}_positioned")
        return self._step(f"{name} with positions", values, tokens.row_labels, add_wave)

    def _projection(self, rows: Table, letter: str) -> Formula:
        weight, bias = self._inputs[f"w_{letter}"], self._inputs.get(f"b_{letter}")
        return lambda i, j: _product(rows, i, weight, j) + (f"+{bias.cell(0, j)}" if bias else "")

    def _projected(self, rows: Table, letter: str) -> Table:
        bias = f" + b_{letter}" if f"b_{letter}" in self._inputs else ""
        title = f"{letter.upper()} = {rows.title} @ w_{letter}{bias}"
        return self._step(title, self.trace.step(letter), rows.row_labels, self._projection(rows, letter))

    def _rotated(self, plain: Table, letter: str) -> Table:
        d_k, theta = self.document.d_k, self._inputs["rope_theta"].cell(0, 0)
        firsts, seconds = (
            range(d_k)[half] for half in rope_pairs(d_k, self.document.positions == "rope_interleaved")
        )

        def rotate(i: int, j: int) -> str:
            column = j % d_k
            own, others, sign = (firsts, seconds, "-") if column in firsts else (seconds, firsts, "+")
            pair = own.index(column)
            angle = f"{i}/{theta}^({2 * pair}/{d_k})"
            partner = plain.cell(i, j - column + others[pair])
            return f"{plain.cell(i, j)}*COS({angle}){sign}{partner}*SIN({angle})"

        title = f"{letter.upper()} rotated by position"
        return self._step(title, self.trace.step(f"{letter}_rotated"), plain.row_labels, rotate)

    def _map(self, head: int, title: str, values: Array, formula: Formula) -> Table:
        labels = self.document.query_labels, self.document.key_labels
        return self._add(STEPS, f"head {head}: {title}", values, *labels, formula)

    def _powers(self, q: Table, k: Table, head: int) -> Table:
        trace, d_k, add = self.trace, self.document.d_k, partial(self._map, head)
        mask, scale = self._inputs.get("mask"), self._inputs["scale"].cell(0, 0)

        def score(i: int, j: int) -> str:
            return f"SUMPRODUCT({q.row(i, head * d_k, d_k)},{k.row(j, trace.kv_of_head[head] * d_k, d_k)})"

        def scaled(i: int, j: int) -> str:
            text = f"{raw.cell(i, j)}*{scale}"
            return f'IF({mask.cell(i, j)}=0,"{BLOCKED}",{text})' if mask else text

        def power(i: int, j: int) -> str:
            text = f"EXP({scores.cell(i, j)}-MAX({scores.row(i)}))"
            return f"IF({mask.cell(i, j)}=0,0,{text})" if mask else text

        raw = add("Q @ K.T (rows are queries, columns are keys)", trace.head_map("raw_scores", head), score)
        scores = add("scores = Q @ K.T * scale", trace.head_map("scores", head), scaled)
        weights = trace.head_weights[head]
        powers = weights / np.maximum(weights.max(axis=1, keepdims=True), 1e-300)  # the top one is e^0
        return add("powers = e^(score - the row's largest score)", powers, power)

    def _weights(self, q: Table, k: Table, head: int) -> Table:
        def share(i: int, j: int) -> str:  # only a fully blocked row sums to less than 1
            total = f"SUM({powers.row(i)})"
            return f"{powers.cell(i, j)}/" + (f"MAX({total},1)" if "mask" in self._inputs else total)

        if self.live:
            powers = self._powers(q, k, head)
        title = "weights = powers / the row's sum" if self.live else "weights"
        table = self._map(head, title, self.trace.head_weights[head], share)
        table.shaded = True
        return table
