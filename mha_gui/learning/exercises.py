"""Which documents are exercises, how far off their goal is, their locks and their solution."""

from typing import Any, NamedTuple

import numpy as np

from mha_gui.basics.cells import Cell
from mha_gui.basics.errors import InputError
from mha_gui.basics.numbers import rounded_text
from mha_gui.document.document import Document
from mha_gui.document.keys import MATRICES, OPTIONS
from mha_gui.document.patch import Patch
from mha_gui.document.trace import Trace
from mha_gui.layers.layer import GIVEN
from mha_gui.learning.painting import has_target

_NOTES = (
    *("title", "description", "hint", "explanation", "locked", "training"),
    *("expected_output", "expected_weights", "decimals", "solution"),
)


def is_exercise(document: Document) -> bool:
    """Expected values alone may be a documented result or a training target. An empty solution will do."""
    return has_target(document) and (bool(document.hint) or document.solution is not None)


def as_exercise(document: Document) -> Document:
    return document if is_exercise(document) or not has_target(document) else document.replace(solution={})


def without_solution(document: Document) -> Document:
    """To hand out. It stays an exercise."""
    return as_exercise(document.replace(solution=None))


def check_locks(before: Document, after: Document) -> None:
    """Refuse a change to a locked input. It may be unlocked, or move with its layer."""
    for name in before.locked:
        if isinstance(held := before.values.get(name), np.ndarray):
            now = (after.values.get(each) for each in (name, *set(after.locked) - set(before.locked)))
            moved = (after.values.get(each) is held for each in after.locked)
            if not any(moved) and not any(np.array_equal(each, held) for each in now):  # type: ignore[arg-type]
                raise InputError(
                    f"{name} is locked: this exercise is to be solved without changing it.", name
                )


def typed_over(document: Document, opened: Document) -> bool:
    """Whether a result has been typed over since the exercise was opened, which solves nothing."""
    return any(GIVEN in name and name not in opened.values for name in document.values)


class Shortfall(NamedTuple):
    total: float  # of every gap past the tolerance, so that any edit in the right direction lowers it
    furthest: Cell
    actual: float
    wanted: float

    def demand(self, decimals: int) -> str:
        """What the furthest cell should be. A weight cannot pass 0 or 1, so near them one bound says all."""
        tolerance = 10.0**-decimals
        low, wanted, high = (
            rounded_text(self.wanted + side * tolerance, decimals + 2) for side in (-1, 0, 1)
        )
        if self.furthest.step == "weights" and self.actual < self.wanted and self.wanted + tolerance >= 1:
            return f"at least {low}"
        if self.furthest.step == "weights" and self.actual > self.wanted and self.wanted <= tolerance:
            return f"at most {high}"
        return f"{wanted} ± {tolerance:g}"


def shortfall(trace: Trace) -> Shortfall | None:
    """None if nothing is missing. The expected values must have the trace's shapes."""
    document = trace.document
    parts: list[tuple[str, int | None, Any, Any]] = []
    if document.expected_output is not None:
        parts.append(("output", None, trace.output, document.expected_output))
    if document.expected_weights is not None:
        pairs = enumerate(zip(trace.head_weights, document.expected_weights, strict=True))
        parts += [("weights", head, *pair) for head, pair in pairs]
    total, largest, found = 0.0, 0.0, None
    for step, head, actual, wanted in parts:
        with np.errstate(over="ignore"):
            excess = np.fmax(np.abs(actual - wanted) - 10.0**-document.decimals, 0)
            total += float(excess.sum())
        if excess.max() > largest:
            row, column = divmod(int(excess.argmax()), excess.shape[1])
            largest = excess[row, column]
            found = (Cell(step, row, column, head), float(actual[row, column]), float(wanted[row, column]))
    return found and Shortfall(total, *found)


def layer_of(document: Document) -> dict[str, Any]:
    """Every key that the result depends on. As a solution, it holds whatever else is edited."""
    names = ("x", "layers") if document.has_layers else (*MATRICES, *OPTIONS, "num_heads")
    return {name: getattr(document, name) for name in names}


def only_attempted(document: Document, opened: Document) -> bool:
    """Whether the exercise itself, with its words and its goal, is still the one that was opened."""
    attempt = opened.replace(
        **{key: document.get(key) for key in _NOTES if key not in ("training", "solution")}
    )
    return not Patch(opened, attempt) and document.solution is opened.solution


def solved(document: Document, opened: Document) -> Document:
    """Its solution, laid over the inputs it was opened with, so that failed attempts do not spoil it."""
    notes = {key: document.get(key) for key in _NOTES}
    answer = opened.refit(**document.solution or {}).replace(**notes)
    if answer.x is not None and answer.num_queries == document.num_queries:
        return answer.replace(tokens=document.tokens)
    return answer
