"""Attention as someone else may have written it, ready to run."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Self

from mha_gui.basics.arrays import Array
from mha_gui.basics.progress import Progress, unwatched
from mha_gui.document.document import Document
from mha_gui.document.keys import INPUTS
from mha_gui.document.steps import ATTENTION, Steps
from mha_gui.document.trace import Trace


@dataclass(frozen=True)
class Chain:
    document: Document
    steps: Steps = ATTENTION
    narrowest_float: str = "float32"  # that the code may have run in, which decides where exp overflows

    def with_steps(self, **steps: Any) -> Self:
        return type(self)(self.document, Steps(**{**vars(self.steps), **steps}), self.narrowest_float)

    def with_options(self, **options: Any) -> Self:
        return dataclasses.replace(self, document=self.document.replace(**options))

    def run(self, progress: Progress = unwatched) -> Trace:
        return Trace(self.document, self.steps, progress=progress)


def sharing_projections(document: Document) -> Steps:
    """Attention that makes and rotates Q, K and V once for many chains: most mistakes come later."""
    inputs = {id(getattr(document, name)) for name in INPUTS} | {id(None)}
    # The document keeps its inputs alive, so their ids cannot come to mean other arrays.
    made: dict[tuple[int, ...], Array] = {}

    def project(*operands: Any) -> Array:
        key = tuple(map(id, operands))
        if not inputs.issuperset(key):
            return ATTENTION.project(*operands)
        if key not in made:
            made[key] = ATTENTION.project(*operands)
        return made[key]

    latest: dict[int, tuple[object, Array]] = {}  # one rotation each of Q and K, as runs come in like order

    def rotate(heads: Array, angles: Array, interleaved: bool) -> Array:
        source, way = id(heads.base), (heads.shape, heads.strides, interleaved)
        if source not in map(id, made.values()):
            return ATTENTION.rotate(heads, angles, interleaved)
        if source not in latest or latest[source][0] != way:
            latest[source] = way, ATTENTION.rotate(heads, angles, interleaved)
        return latest[source][1]

    return Steps(project=project, rotate=rotate)


def held_at(progress: Progress, fraction: float, activity: str) -> Progress:
    """For one run among many: it can be cancelled midway, but does not move the bar."""
    return lambda _fraction, _activity: progress(fraction, activity)
