"""Why scores are divided by sqrt(d_k): an experiment with random queries and keys."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.basics.progress import Progress, unwatched
from mha_gui.engine.operations import Softmax

WIDTHS = (4, 64, 512)
TRIALS = 1000
KEYS = 10
_TRIALS_PER_BATCH = 20


class Means(NamedTuple):
    """Over the trials."""

    score_std: float
    top_weight: float
    gradient_size: float  # the Frobenius norm of the softmax's Jacobian
    ranked_weights: Array  # (KEYS,), from the largest down


class Finding(NamedTuple):
    d_k: int
    unscaled: Means
    scaled: Means


def experiment(widths: Sequence[int] = WIDTHS, progress: Progress = unwatched) -> list[Finding]:
    """For each width in turn, from one generator, every trial draws a normal query and then its keys."""
    random = np.random.default_rng(0)
    findings: list[Finding] = []
    for d_k in widths:
        batches = []
        for _ in range(TRIALS // _TRIALS_PER_BATCH):
            progress(len(findings) / len(widths), f"Drawing queries and keys of width {d_k}")
            draws = random.standard_normal((_TRIALS_PER_BATCH, 1 + KEYS, d_k))
            batches.append((draws[:, :1] @ draws[:, 1:].mT)[:, 0])
        scores = np.concatenate(batches)
        findings.append(Finding(d_k, _measured(scores), _measured(scores / math.sqrt(d_k))))
    return findings


def _measured(scores: Array) -> Means:
    weights = Softmax().forward(scores)
    jacobians = weights[:, :, None] * (np.eye(KEYS) - weights[:, None, :])
    ranked = np.sort(weights)[:, ::-1].mean(axis=0)
    gradient_size = np.linalg.norm(jacobians, axis=(1, 2)).mean()
    return Means(float(scores.std(axis=1).mean()), float(ranked[0]), float(gradient_size), ranked)
