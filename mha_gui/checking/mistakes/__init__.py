"""The known mistakes. Each is its text and a function that gives the ways people write it.

Two are applied in the order of `MISTAKES`, so one that wraps a step comes after those that replace it.
"""

from mha_gui.checking.attempt import Attempt
from mha_gui.checking.mistakes import batches, heads, masks, output, projections, rope, scores, softmax
from mha_gui.checking.mistakes.definition import Mistake

__all__ = ["MISTAKES", "Mistake", "applicable"]

MISTAKES = {
    each.id: each
    for module in (batches, projections, heads, rope, scores, masks, softmax, output)
    for each in vars(module).values()
    if isinstance(each, Mistake)
}

# A document may give a step in place of all that leads to it, and no mistake can then be made before it.
_BUILT_ON = {"weights": ("scaled", "v"), "concat": ("heads",), "output": ("concat",)}


def applicable(right: Attempt) -> list[Mistake]:
    return [
        each
        for each in MISTAKES.values()
        if right.computes(*each.needs, *_BUILT_ON.get(each.step, ("q", "k", "v"))) and each.applies(right)
    ]
