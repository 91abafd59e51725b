"""The guided walk: each step of a layer, with its formula, its shapes and a cell to look at."""

from dataclasses import dataclass

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.basics.cells import Cell, Region
from mha_gui.document.addresses import has_heads, matrix_axes
from mha_gui.document.trace import Trace
from mha_gui.engine.graph import Step
from mha_gui.engine.operations import Copy, Given, Merge, Product
from mha_gui.explaining.lookup import note_of, values_in
from mha_gui.explaining.notation import shown_operands, shown_steps

_ROWS_SEARCHED = 32


@dataclass(frozen=True)
class Stop:
    shapes: str
    sentence: str
    cell: Cell


def walk(trace: Trace, path: str = "") -> list[Stop]:
    document, thread = trace.document, Thread(trace, path)
    layer = document.parts[path]
    steps = [step for step in shown_steps(layer) if note_of(document, step).lesson]
    starts = [step for step in layer.steps.values() if step.key and note_of(document, step).lesson]
    stops = [
        Stop(_shapes(step), note_of(document, step).lesson, thread.cell_in(step)) for step in starts + steps
    ]
    if layer.x.missing or layer.x in starts:
        return stops
    lesson = "" if path else note_of(document, layer.x).lesson
    return [
        Stop(_shape(layer.x), lesson or "The layer starts from rows of numbers.", thread.cell_in(layer.x)),
        *stops,
    ]


class Thread:
    """One story through a layer: a row and, in attention, the key that it weighs most in the first head."""

    def __init__(self, trace: Trace, path: str) -> None:
        self._trace, layer = trace, trace.document.parts[path]
        self._shared: dict[Step, int] = {}  # the column in which the query and the key agree most
        self._key = 0
        step = layer.steps.get("weights") or (layer.steps["output"] if layer.x.missing else layer.x)
        rows = step.whole[-2][-_ROWS_SEARCHED:]
        values = self._values(step, rows)
        if not has_heads(step):
            self.row = rows[_last_largest((values != 0).sum(axis=1))]
            return
        # A weight of 1 has no rival, and so shows nothing of the softmax.
        row, self._key = divmod(_last_largest(np.where(values < 1, values, 0).round(6)), values.shape[1])
        self.row = rows[row]
        if (scores := layer.steps.get("raw_scores")) and len(pair := shown_operands(scores)) == 2:
            q, k = (
                self._values(each, range(at, at + 1))
                for each, at in zip(pair, (self.row, self._key), strict=True)
            )
            self._shared = dict.fromkeys(pair, int(np.abs(np.sign(q) * k).argmax()))

    def cell_in(self, step: Step) -> Cell:
        """Arithmetic that comes to 0 shows little, so the story leaves its row if that is all zeros."""
        head, rows = 0 if has_heads(step) else None, matrix_axes(step)[0]
        count = rows.size if rows else 1
        row = min(self._key if note_of(self._trace.document, step).of_keys else self.row, count - 1)
        values = self._values(step, range(row, row + 1))[0]
        column = self._key if step.axes[-1].is_tokens else self._shared.get(step, int(values.argmax()))
        if not values[column]:
            column = int(values.argmax())
        if not values[column] and (nearby := self._values(step, range(count)[:_ROWS_SEARCHED])).any():
            row, column = divmod(int(nearby.argmax()), nearby.shape[1])
        return Cell(step.name, row, column, head)

    def _values(self, step: Step, rows: range) -> Array:
        """Magnitudes, within the first head."""
        columns = range(step.axes[-1].band or step.shape[-1])
        values = values_in(self._trace, Region(step.name, rows, columns, 0)).astype(float)
        return np.where(np.isfinite(values), np.abs(values), 0)


def _last_largest(values: Array) -> int:
    return values.size - 1 - int(values.ravel()[::-1].argmax())


def _shape(step: Step, transposed: bool = False) -> str:
    return "({} × {})".format(*step.shape[-2:][:: -1 if transposed else 1])


def _shapes(step: Step) -> str:
    made, text = step.operands[0] if isinstance(step.operation, Given | Copy) else step, _shape(step)
    if isinstance(made.operation, Product):
        text = f"{_shape(made.operands[0])} @ {_shape(made.operands[1], made.operation.transposed)} → {text}"
    elif isinstance(made.operation, Merge):
        text = f"{made.operands[0].shape[0]} of {_shape(made.operands[0])} → {text}"
    return f"{text} in each head" if has_heads(step) else text
