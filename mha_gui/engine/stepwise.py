"""Running a causal graph a few rows at a time. Its keys and values are kept, as in a key-value cache."""

from typing import Any

import numpy as np

from mha_gui.engine.graph import Graph, Step, Values
from mha_gui.engine.light import is_pick
from mha_gui.engine.run import evaluate

_PROBE = range(1, 2)  # a row that cannot be mistaken for a whole axis


class Stepwise:
    """The graph has room for the tokens to come. `ids` feeds its look-up, and `wanted` follows a pick."""

    def __init__(self, graph: Graph, ids: Step, wanted: Step) -> None:
        self._ids, self._wanted, self._done = ids, wanted, 0
        later = set(graph.leading_from([ids.name]))
        steps = [step for step in graph.leading_to([wanted.name]) if step in later and step is not ids]
        fixed = {operand.name for step in steps for operand in step.operands if operand not in later}
        self._whole = {graph.named[name]: each for name, each in evaluate(graph, wanted=fixed).items()}
        after_pick = set(graph.leading_from([step.name for step in steps if is_pick(step)]))
        self._caches: dict[Step, Values] = {}
        # For each operand that is not simply read as it stands, the axis along which it is cut to the rows.
        self._plan: list[tuple[Step, list[tuple[Step, int | None]]]] = []
        for step in steps:
            cuts = []
            for position, operand in enumerate(step.operands):
                axis = None if step in after_pick else _axis_of_rows(step, position)
                if operand in later and axis is None and step not in after_pick:
                    self._caches[operand] = np.zeros(operand.shape, graph.dtype)
                cuts.append((operand, None if operand in later else axis))
            self._plan.append((step, cuts))

    def advance(self, ids: Values) -> Values:
        """`wanted`, after these further tokens."""
        rows = slice(self._done, self._done + len(ids))
        self._done = rows.stop
        values = {**self._whole, self._ids: ids}
        with np.errstate(all="ignore"):
            for step, cuts in self._plan:
                assert step.operation is not None
                operands = [
                    values[each] if axis is None else values[each][_along(axis, rows)] for each, axis in cuts
                ]
                result = operands[1][-1:] if is_pick(step) else step.operation.forward(*operands)
                if (cache := self._caches.get(step)) is not None:
                    cache[_along(_token_axis(step), rows)] = result
                    result = cache
                values[step] = result
        return values[self._wanted]


def _token_axis(step: Step) -> int:
    return next(place for place, axis in enumerate(step.axes) if axis.name == "token")


def _axis_of_rows(step: Step, position: int) -> int | None:
    """The operand's axis that runs along the step's rows, or None if every row reads all of it."""
    assert step.operation is not None
    box = list(step.whole)
    box[_token_axis(step)] = _PROBE
    read = step.operation.reads(step, position, tuple(box))
    return read.index(_PROBE) if _PROBE in read else None


def _along(axis: int, rows: slice) -> tuple[Any, ...]:
    return (*[slice(None)] * axis, rows)
