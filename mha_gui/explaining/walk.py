"""The guided walk: each step of a layer, with its formula, its shapes and a cell to look at."""

from dataclasses import dataclass

from mha_gui.basics.cells import Cell, Region
from mha_gui.document.addresses import has_heads
from mha_gui.document.trace import Trace
from mha_gui.engine.graph import Step
from mha_gui.engine.operations import Copy, Given, Merge, Product
from mha_gui.explaining.lookup import note_of, values_in
from mha_gui.explaining.notation import formula_text


@dataclass(frozen=True)
class Stop:
    formula: str
    shapes: str
    sentence: str
    cell: Cell


def walk(trace: Trace, path: str = "") -> list[Stop]:
    """It follows the last row and, in attention, the key that this query weighs most in head 0."""
    document = trace.document
    layer = document.parts[path]
    steps = [] if layer.x.missing else [layer.x]
    steps += [step for step in layer.steps.values() if step.title and note_of(document, step).lesson]
    if isinstance(steps[-1].operation, Copy):  # one stop serves it and the step that it copies
        del steps[-2]
    key = 0
    if weights := layer.steps.get("weights"):
        key = _largest_column(trace, weights, weights.shape[1] - 1)
    stops = []
    for step in steps:
        note = note_of(document, step)
        row = key if note.of_keys else step.shape[-2] - 1
        column = key if step.axes[-1].is_tokens else _largest_column(trace, step, row)
        cell = Cell(step.name, row, column, 0 if has_heads(step) else None)
        if step is layer.x and (path or not note.lesson):
            stops.append(Stop("x", _shape(step), "The layer starts from rows of numbers.", cell))
        else:
            stops.append(Stop(formula_text(step), _shapes(step), note.lesson, cell))
    return stops


def _largest_column(trace: Trace, step: Step, row: int) -> int:
    """Within head 0. Arithmetic that comes to 0 shows little."""
    columns = range(step.axes[-1].band or step.shape[-1])
    return int(abs(values_in(trace, Region(step.name, range(row, row + 1), columns, 0))).argmax())


def _shape(step: Step, transposed: bool = False) -> str:
    return "({} × {})".format(*step.shape[-2:][:: -1 if transposed else 1])


def _shapes(step: Step) -> str:
    made, text = step.operands[0] if isinstance(step.operation, Given | Copy) else step, _shape(step)
    if isinstance(made.operation, Product):
        text = f"{_shape(made.operands[0])} @ {_shape(made.operands[1], made.operation.transposed)} → {text}"
    elif isinstance(made.operation, Merge):
        text = f"{made.operands[0].shape[0]} of {_shape(made.operands[0])} → {text}"
    return f"{text} in each head" if has_heads(step) else text
