"""Continuing a causal graph a row at a time. Keys and values are kept, as in a key-value cache."""

from typing import Any

import numpy as np

from mha_gui.engine.graph import Graph, Step, Values, slices
from mha_gui.engine.light import is_pick
from mha_gui.engine.run import Run, evaluate

_PROBE = range(1, 2)  # a row that cannot be mistaken for a whole axis


class Stepwise:
    """`graph` is that of `earlier` with room for more tokens. `ids` feeds its look-up."""

    def __init__(self, earlier: Run, graph: Graph, ids: Step, wanted: Step) -> None:
        self._ids, self._wanted, self._row = ids, wanted, earlier.graph.named[ids.name].size
        later = set(graph.leading_from([ids.name]))
        steps = [step for step in graph.leading_to([wanted.name]) if step in later and step is not ids]
        self._picks = set(filter(is_pick, steps))
        after_pick = set(graph.leading_from([step.name for step in self._picks]))
        self._caches: dict[Step, Values] = {}
        # With each operand that holds every row, the axis along which it is cut to the current one.
        self._plan: list[tuple[Step, list[tuple[Step, int | None]]]] = []
        for step in steps:
            cuts = []
            for position, operand in enumerate(step.operands):
                axis = None if step in after_pick else _axis_of_rows(step, position)
                if operand in later and axis is None and step not in after_pick:
                    self._caches[operand] = _with_room(earlier, operand)
                cuts.append((operand, None if operand in later else axis))
            self._plan.append((step, cuts))
        fixed = {operand for step in steps for operand in step.operands if operand not in later}
        # An encoder's results are the same however long the decoder's text is.
        encoded = {
            name: each for name, each in earlier.held.copy().items() if _is_context(graph, name, later)
        }
        values = evaluate(graph, encoded, wanted=[step.name for step in fixed])
        self._fixed = {step: values[step.name] for step in fixed}

    def advance(self, token: int) -> Values:
        """`wanted`, after one more token."""
        values, row = {**self._fixed, self._ids: np.array([token])}, self._row
        with np.errstate(all="ignore"):
            for step, cuts in self._plan:
                assert step.operation is not None
                operands = [
                    values[each] if axis is None else values[each][_at(axis, row)] for each, axis in cuts
                ]
                result = operands[1] if step in self._picks else step.operation.forward(*operands)
                if (cache := self._caches.get(step)) is not None:
                    cache[_at(_token_axis(step), row)] = result
                    result = cache
                values[step] = result
        self._row += 1
        return values[self._wanted]


def _is_context(graph: Graph, name: str, later: set[Step]) -> bool:
    step = graph.named[name]
    return step not in later and step.axes[0].name == "context"


def _with_room(earlier: Run, step: Step) -> Values:
    shorter, values = earlier.graph.named[step.name], np.zeros(step.shape, earlier.graph.dtype)
    values[slices(shorter.whole)] = earlier.block(shorter, shorter.whole, {})
    return values


def _token_axis(step: Step) -> int:
    return next(place for place, axis in enumerate(step.axes) if axis.name == "token")


def _axis_of_rows(step: Step, position: int) -> int | None:
    """The operand's axis that runs along the step's rows, or None if every row reads all of it."""
    assert step.operation is not None
    box = list(step.whole)
    box[_token_axis(step)] = _PROBE
    read = step.operation.reads(step, position, tuple(box))
    return read.index(_PROBE) if _PROBE in read else None


def _at(axis: int, row: int) -> tuple[Any, ...]:
    return (*[slice(None)] * axis, slice(row, row + 1))
