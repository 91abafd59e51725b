"""Correcting an earlier result, where a small edit changes all of it in a simple way.

Each correction adds a little rounding error. That is counted, in units of float64's 1e-16, and the step is
computed afresh before it can pass 1e-12, or 1e-13 of the largest value.
"""

import numpy as np

from mha_gui.basics.arrays import peak
from mha_gui.engine.graph import Box, Step, Values
from mha_gui.engine.operations import Product, Softmax
from mha_gui.engine.run import Run, is_large_map

Corrected = tuple[Values, float]  # with the drift since it was last computed afresh

_MOST_RELATIVE_DRIFT = 256
_MOST_DRIFT = 4096


def shortcut(step: Step, changes: dict[str, list[Box]], old: Run, new: Run) -> Corrected | None:
    first, *others = (changes[operand.name] for operand in step.operands)
    if new.graph.dtype != np.float64 or any(others):
        return None
    with np.errstate(all="ignore"):
        if step.operation == Product() and len(step.axes) == 2 and len(first) == 1:
            return _shifted(step, first[0][1], old, new)
        if step.operation == Softmax() and is_large_map(step):
            return _reweighed(step, first, old, new)
    return None


def _shifted(step: Step, columns: range, old: Run, new: Run) -> Corrected | None:
    """A few columns of a product's left side changed, as when one head did."""
    left, right = step.operands[:2]
    if 2 * len(columns) >= left.shape[1]:
        return None
    box = (left.whole[0], columns)
    change = new.block(left, box) - old.block(old.graph.named[left.name], box)
    rows = new.block(right, (columns, right.whole[1]))
    result = change @ rows
    result += old.value(step)
    size = peak(result)
    drift = old.drift.get(step.name, 0) + size + peak(change) * peak(rows) * len(columns)
    return (result, drift) if drift <= min(_MOST_RELATIVE_DRIFT * size, _MOST_DRIFT) else None


def _reweighed(step: Step, boxes: list[Box], old: Run, new: Run) -> Corrected | None:
    """A few rows and columns of scores changed, as when one token did. Other weights only scale."""
    heads, queries, keys = step.whole
    rows = [box for box in boxes if 8 * len(box[1]) <= len(queries)]
    columns = [box[2] for box in boxes if box not in rows]
    if len(columns) != 1 or 8 * len(columns[0]) > len(keys):
        return None
    box, scores = (heads, queries, columns[0]), step.operands[0]
    before, after = old.block(old.graph.named[scores.name], box), new.block(scores, box)
    shares = old.block(step, box)
    powers = np.where(after == -np.inf, 0, shares * np.exp(after - before))
    totals = 1 - shares.sum(axis=-1) + powers.sum(axis=-1)
    # A share that had underflowed says nothing of the row's sum, and a small total has lost its digits.
    unsafe = ~((totals > 0.25) & (totals < 1e100)) | ((shares < 1e-200) & (after > -np.inf)).any(axis=-1)
    drift = old.drift.get(step.name, 0) + 4 + float(np.abs(before[shares > 1e-200]).max(initial=0))
    if drift > _MOST_RELATIVE_DRIFT:
        return None
    result, factors = np.empty(step.shape), 1 / totals[..., None]
    for head, earlier in enumerate(old.heads(step)):
        np.multiply(earlier, factors[head], out=result[head])
    result[..., box[2].start : box[2].stop] = powers * factors
    for _, changed, _ in rows:
        result[:, changed.start : changed.stop] = new.computed(step, (heads, changed, keys))
        unsafe[:, changed.start : changed.stop] = False
    for head in np.flatnonzero(unsafe.any(axis=1)).tolist():
        first, last = np.flatnonzero(unsafe[head])[[0, -1]].tolist()
        redone = (range(head, head + 1), range(first, last + 1), keys)
        result[head, first : last + 1] = new.computed(step, redone)[0]
    return result, drift
