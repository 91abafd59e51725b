"""The whole model on one text, with and without the user's edits, worked out a layer at a time."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.basics.progress import Progress, unwatched
from mha_gui.pretrained.former.edits import Edits
from mha_gui.pretrained.former.forward import ForwardPass
from mha_gui.pretrained.former.model import Model


class Candidate(NamedTuple):
    label: str
    before: float
    after: float


@dataclass(frozen=True, eq=False)
class Survey:
    """Call `advanced` until `remaining` is 0. Stopping early loses nothing that was computed."""

    forward: ForwardPass
    plain: ForwardPass  # without the edits
    before: Array | None = None
    after: Array | None = None

    @classmethod
    def of(cls, forward: ForwardPass) -> Self:
        return cls(forward, forward.edited({}))

    def reading(self, model: Model, text: str) -> Self:
        """This survey if it is of that model and text, and otherwise a new one."""
        is_same = (model, text) == (self.forward.model, self.forward.text)
        return self if is_same else self.of(ForwardPass.start(model, text))

    def edited(self, edits: Edits) -> Self:
        if not edits:
            return replace(self, forward=self.plain, after=self.before)
        forward = self.forward.edited(edits)
        return replace(self, forward=forward, after=self.after if forward.is_finished else None)

    def up_to(self, layer: int, progress: Progress = unwatched) -> Self:
        forward = self.forward.up_to(layer, progress)
        plain = max(self.plain, forward.edited({}), key=lambda each: len(each.heads))
        return replace(self, forward=forward, plain=plain)

    @property
    def remaining(self) -> int:
        layers = self.forward.model.num_layers
        steps = layers - len(self.forward.heads)
        if self.forward.predicted_row is not None:
            steps += self.after is None
            if self.forward.edits:
                steps += layers - len(self.plain.heads) + (self.before is None)
        return steps

    def advanced(self, progress: Progress = unwatched) -> Self:
        if not self.forward.is_finished:
            return self.up_to(len(self.forward.heads) + 1, progress)
        if self.after is None:
            after = self.forward.probabilities()
            return replace(self, after=after, before=self.before if self.forward.edits else after)
        if not self.plain.is_finished:
            return replace(self, plain=self.plain.up_to(len(self.plain.heads) + 1, progress))
        return replace(self, before=self.plain.probabilities())

    def candidates(self, count: int) -> list[Candidate]:
        """Once known, the likeliest tokens after the edits. Up to half give way to the likeliest before."""
        before, after = self.before, self.after
        if before is None or after is None:
            return []
        ids = list(dict.fromkeys([*_likeliest(before, count // 2), *_likeliest(after, count)]))[:count]
        return [
            Candidate(self.forward.model.vocabulary.labels([token])[0], before[token], after[token])
            for token in sorted(ids, key=lambda token: (-after[token], token))
        ]


def _likeliest(probabilities: Array, count: int) -> list[int]:
    ids = np.argpartition(-probabilities, min(count, len(probabilities) - 1))[:count]
    return sorted(ids.tolist(), key=lambda token: -probabilities[token])
