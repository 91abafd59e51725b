"""The likeliest tokens, before and after the user's edits."""

from typing import NamedTuple

import numpy as np

from mha_gui.core.arrays import Array
from mha_gui.models.model import Model


class Candidate(NamedTuple):
    label: str
    before: float
    after: float


def candidates(model: Model, before: Array, after: Array, count: int = 5) -> list[Candidate]:
    """The `count` likeliest on either side, likeliest after the edits first."""
    ids = {int(token) for side in (before, after) for token in np.argsort(-side, kind="stable")[:count]}
    return [
        Candidate(model.vocabulary.labels([token])[0], before[token], after[token])
        for token in sorted(ids, key=lambda token: (-after[token], token))
    ]
