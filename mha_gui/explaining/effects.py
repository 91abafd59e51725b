"""What an edit did: in each later step, the cell that moved most."""

from dataclasses import dataclass

import numpy as np

from mha_gui.basics.cells import Cell
from mha_gui.document.addresses import cell_at
from mha_gui.document.trace import Trace
from mha_gui.engine.graph import Step
from mha_gui.engine.operations import Softmax


@dataclass(frozen=True)
class Move:
    cell: Cell
    before: float
    after: float


def largest_moves(before: Trace, after: Trace, edited: str) -> list[Move]:
    """In the first step that moved, the first softmax that did, and the output. The graphs must be alike."""
    graph = after.document.graph
    on_the_way = set(graph.main_path)
    later = [step for step in graph.leading_from([edited])[1:] if step.title and step in on_the_way]
    groups = later, [step for step in later if step.operation == Softmax()], later[-1:]
    moves = (
        next(filter(None, (_largest_move(before, after, step) for step in group)), None) for group in groups
    )
    return list(dict.fromkeys(filter(None, moves)))


def _largest_move(before: Trace, after: Trace, step: Step) -> Move | None:
    old, new = before.step(step.name), after.step(step.name)
    with np.errstate(all="ignore"):
        distances = np.where(old == new, 0, np.abs(new - old))
    index = tuple(map(int, np.unravel_index(distances.argmax(), distances.shape)))
    is_rounding = distances[index] <= 1e-12 * min(abs(old[index]), abs(new[index]))
    return None if is_rounding else Move(cell_at(step, index), float(old[index]), float(new[index]))
