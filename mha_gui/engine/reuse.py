"""Running a graph after an edit, computing again only the blocks that the edit reaches."""

from collections.abc import Container

import numpy as np

from mha_gui.basics.arrays import frozen
from mha_gui.basics.progress import Progress, unwatched
from mha_gui.engine.graph import Box, Graph, Step, Values, slices, volume, without_overlaps
from mha_gui.engine.run import Run, is_large_map, source_of
from mha_gui.engine.shortcuts import Shortcuts

Changes = dict[str, list[Box]]
"""By step, the blocks that differ from the earlier run's. A step with no earlier twin has no entry."""


def run(graph: Graph, previous: Run | None = None, progress: Progress = unwatched) -> Run:
    """Compute and hold what the output needs. Large maps are left to be made as they are read."""
    new = Run(graph)
    old = previous if previous is not None and previous.graph.dtype == graph.dtype else Run(Graph())
    changes: Changes = {}
    shortcuts = Shortcuts(old, new, changes)
    for place, step in enumerate(graph.main_path):
        twin = old.graph.named.get(step.name)
        if twin is not None and is_twin(step, twin, changes):
            changes[step.name] = _changed_blocks(step, twin, changes)
        boxes = changes.get(step.name)
        if boxes == [] and _borrow(step, old, new):
            continue
        if step.operation is None or not step.operands:
            new.held[step.name] = frozen(source_of(step, graph))
        elif not is_large_map(step) or step.operation.is_worth_keeping:
            progress(place / len(graph.main_path), "Computing")
            _compute(step, boxes, old, new, shortcuts)
    return new


def is_twin(step: Step, twin: Step, twinned: Container[str]) -> bool:
    return (
        (step.name, step.shape, step.operation) == (twin.name, twin.shape, twin.operation)
        and [operand.name for operand in step.operands] == [operand.name for operand in twin.operands]
        and all(operand.name in twinned for operand in step.operands)
    )


def _changed_blocks(step: Step, twin: Step, changes: Changes) -> list[Box]:
    if step.operation is None:
        assert step.source is not None and twin.source is not None
        return [] if step.source is twin.source else _differing(step.source, twin.source)
    boxes = without_overlaps(
        step.whole if box == operand.whole else step.operation.reaches(step, position, box)
        for position, operand in enumerate(step.operands)
        for box in changes[operand.name]
    )
    return [step.whole] if sum(map(volume, boxes)) >= step.size else boxes


def _differing(new: Values, old: Values) -> list[Box]:
    """The one block that holds every changed cell."""
    differs = new != old
    if np.count_nonzero(differs) > 1 and new.dtype.kind == "f":
        differs &= ~(np.isnan(new) & np.isnan(old))  # given values mark computed cells with NaN
    box = []
    for axis in range(new.ndim):
        places = np.flatnonzero(differs.any(axis=tuple(other for other in range(new.ndim) if other != axis)))
        if not len(places):
            return []
        box.append(range(places[0], places[-1] + 1))
        differs = differs[slices((box[-1], *map(range, new.shape[axis + 1 :])))]
    return [tuple(box)]


def _borrow(step: Step, old: Run, new: Run) -> bool:
    if step.name in old.drift:
        new.drift[step.name] = old.drift[step.name]
    if step.name in old.held_heads:
        new.held_heads[step.name] = old.held_heads[step.name]
    if step.name in old.held:
        new.held[step.name] = old.held[step.name]
    return step.name in new.held or step.name in new.held_heads


def _compute(step: Step, boxes: list[Box] | None, old: Run, new: Run, shortcuts: Shortcuts) -> None:
    """`boxes` are the blocks that changed, or None if the step is new."""
    assert step.operation is not None
    name, values = step.name, None
    if boxes and (name in old.held or name in old.held_heads) and not step.operation.is_rearrangement:
        if 2 * sum(map(volume, boxes)) > step.size:
            values = shortcuts.corrected(step)
        else:
            new.drift[name] = old.drift.get(name, 0)
            if is_large_map(step):
                new.held_heads[name] = _with_heads_redone(step, boxes, old, new)
                return
            values = old.value(step).copy(order="K")
            for box in boxes:
                values[slices(box)] = new.computed(step, box)
    values = new.computed(step, step.whole) if values is None else values
    new.held[name] = frozen(values)
    if is_large_map(step):
        new.heads(step)


def _with_heads_redone(step: Step, boxes: list[Box], old: Run, new: Run) -> tuple[Values, ...]:
    heads = list(old.heads(step))
    for box in boxes:
        block = new.computed(step, box)
        for head, part in zip(box[0], block, strict=True):
            if box[1:] != step.whole[1:]:
                patched = heads[head].copy()
                patched[slices(box[1:])] = part
                part = patched
            heads[head] = frozen(part)
    return tuple(heads)
