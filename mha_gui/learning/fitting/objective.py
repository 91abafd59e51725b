"""The loss and its gradient, as functions of one flat vector of the trained inputs."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import cache, partial
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Progress, unwatched
from mha_gui.document.document import Document
from mha_gui.document.trace import compute
from mha_gui.engine.backward import Backward
from mha_gui.engine.graph import Graph
from mha_gui.engine.run import Run, evaluate
from mha_gui.learning.examples import Numbers, examples_of
from mha_gui.learning.fitting.optimizers import Point
from mha_gui.learning.loss import Loss
from mha_gui.learning.targets import Target, verdicts

_QUICK = 10**8  # multiply-adds. A larger document is computed block by block, which can be cancelled


class Score(NamedTuple):
    loss: float
    right: int = 0
    rows: int = 0  # that were judged: none, unless the output is probabilities
    mistaken: tuple[int, ...] = ()  # the examples with a wrong row

    @property
    def accuracy(self) -> float | None:
        return self.right / self.rows if self.rows else None


class Objective:
    """Over some of the document's examples or, if it has none, over its expected values."""

    def __init__(self, document: Document, names: Sequence[str], loss: str | None = None) -> None:
        self.document, self.names = document, names
        self.progress: Progress = unwatched
        self.examples, self._loss = examples_of(document), Loss(document, loss)
        if not self.examples and not self._loss.targets:
            raise InputError("There is no target: the document has no expected values and no examples.")
        self._steps = [document.inputs[name] for name in names]
        self._spans = list(pairwise(accumulate((step.size for step in self._steps), initial=0)))
        self._backward = cache(partial(Backward, wanted=names))
        self._in_float32 = cache(_in_float32)

    @property
    def start(self) -> Array:
        return self.flat({step.name: self.document.get(step.key) for step in self._steps})

    def flat(self, arrays: Mapping[str, Array]) -> Array:
        return np.concatenate([arrays[name].ravel() for name in self.names] or [np.empty(0)])

    def arrays(self, values: Array) -> dict[str, Array]:
        pairs = zip(self._steps, self._spans, strict=True)
        return {step.name: values[start:stop].reshape(step.shape) for step, (start, stop) in pairs}

    def laid_over(self, document: Document, values: Array) -> Document:
        arrays = self.arrays(values)
        return document.replace(**{step.key: arrays[step.name] for step in self._steps})

    def point(self, values: Array, numbers: Numbers, *, roughly: bool = False) -> Point:
        """`roughly` computes examples in float32, which halves the time."""
        total, terms, gradient, gap = 0.0, 0, np.zeros_like(values), 0.0
        views = self.arrays(gradient)
        for run, targets, _ in self._runs(values, numbers, roughly):
            part, count, slopes = self._loss.miss(run, targets)
            total, terms = total + part, terms + count
            backward = self._backward(run.graph) if run.is_plain else Backward(run.graph, self.names)
            for name, slope in backward(run, slopes, self.progress).items():
                views[name] += slope
            for name, target in targets.items() if self.examples is None else ():
                gaps = target.masked(np.abs(run.value(run.graph.named[name]) - target.values))
                gap = max(gap, float(gaps.max()))
        gradient /= terms
        is_met = self.examples is None and gap <= 10.0**-self.document.decimals
        return Point(values, total / terms, gradient, is_met)

    def score(self, values: Array, numbers: Numbers) -> Score:
        total, terms, right, rows, mistaken = 0.0, 0, 0, 0, list[int]()
        with np.errstate(all="ignore"):
            for run, targets, piece in self._runs(values, numbers):
                part, count, _ = self._loss.miss(run, targets)
                total, terms = total + part, terms + count
                output = run.graph.named["output"]
                if "output" in targets and (found := verdicts(output, run.value(output), targets["output"])):
                    counted, correct = found
                    rows, right = rows + int(counted.sum()), right + int(correct.sum())
                    mistaken += piece[(counted & ~correct).any(axis=-1)].tolist() if len(piece) else []
        return Score(total / terms, right, rows, tuple(mistaken))

    def _runs(
        self, values: Array, numbers: Numbers, roughly: bool = False
    ) -> Iterator[tuple[Run, Mapping[str, Target], Numbers]]:
        document, targets = self.document, self._loss.targets
        if self.examples is not None:
            dtype = np.float32 if roughly else np.float64
            arrays = self.arrays(values.astype(dtype, copy=False))
            for batch in self.examples.batches(numbers, dtype):
                self.progress(0, "Training")
                graph = self._in_float32(batch.graph) if roughly else batch.graph
                run = Run(graph, evaluate(graph, arrays | batch.inputs))
                yield run, {"output": batch.target}, batch.numbers
        elif document.multiply_adds < _QUICK:
            held = evaluate(document.graph, self.arrays(values), wanted=targets)
            yield Run(document.graph, held), targets, numbers
        else:
            yield compute(self.laid_over(document, values), progress=self.progress).run, targets, numbers


def _in_float32(graph: Graph) -> Graph:
    graph = copy(graph)
    graph.dtype = np.dtype(np.float32)
    return graph
