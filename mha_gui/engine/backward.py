"""Backpropagation: one walk over a graph, from its last step to its first."""

from collections.abc import Collection, Mapping

import numpy as np

from mha_gui.basics.progress import Progress, unwatched
from mha_gui.engine.graph import Box, Graph, Step, Values, slices
from mha_gui.engine.run import Run, is_large_map


class Backward:
    """The way back to the `wanted` inputs or steps. Make it once to use it on many runs of one graph."""

    def __init__(self, graph: Graph, wanted: Collection[str]) -> None:
        self._graph = graph
        self._wanted = {name: graph.named[name] for name in wanted}
        self._steps = graph.leading_from(wanted)[::-1]
        self._live = set(self._steps)

    def __call__(
        self, run: Run, seeds: Mapping[str, Values], progress: Progress = unwatched
    ) -> dict[str, Values]:
        """From a loss's gradient at some steps to its gradient at each wanted one, summed over any batch."""
        gradients = {self._graph.named[name]: seed for name, seed in seeds.items()}
        kept, held = set(self._wanted.values()), run.held
        with np.errstate(all="ignore"):
            for place, step in enumerate(self._steps):
                if step.operation is None or step not in gradients:
                    continue
                gradient = gradients[step] if step in kept else gradients.pop(step)
                if run.is_plain:
                    self._pass_whole(step, gradient, held, gradients)
                    continue
                for box in run.slabs(step, step.whole):
                    progress(place / len(self._steps), "Backpropagating")
                    self._pass_block(step, box, gradient[slices(box)], run, {}, gradients)
        return {
            name: gradients[step] if step in gradients else np.zeros(step.shape, self._graph.dtype)
            for name, step in self._wanted.items()
        }

    def _pass_whole(
        self, step: Step, gradient: Values, held: Mapping[str, Values], gradients: dict[Step, Values]
    ) -> None:
        assert step.operation is not None
        values = [held[operand.name] for operand in step.operands]
        for position, operand in enumerate(step.operands):
            if operand in self._live:
                part = step.operation.backward(position, gradient, held[step.name], *values)
                part = _summed_to(part, values[position].shape)
                gradients[operand] = gradients[operand] + part if operand in gradients else part

    def _pass_block(
        self,
        step: Step,
        box: Box,
        gradient: Values,
        run: Run,
        made: dict[tuple[Step, Box], Values],
        gradients: dict[Step, Values],
    ) -> None:
        """A large map's gradient is passed on at once, a few heads at a time, and never held whole."""
        assert step.operation is not None
        boxes = [step.operation.reads(step, position, box) for position in range(len(step.operands))]
        values = [run.block(operand, at, made) for operand, at in zip(step.operands, boxes, strict=True)]
        for position, operand in enumerate(step.operands):
            if operand not in self._live:
                continue
            part = step.operation.backward(position, gradient, run.block(step, box, made), *values)
            part = _summed_to(part, values[position].shape)
            if is_large_map(operand) and operand not in self._wanted.values():
                self._pass_block(operand, boxes[position], part, run, made, gradients)
                continue
            earlier = gradients.get(operand)
            if (box, boxes[position]) == (step.whole, operand.whole):
                gradients[operand] = part if earlier is None else earlier + part
                continue
            if earlier is None or box[0].start == 0:  # an earlier one may be a seed, or shared with another
                gradients[operand] = np.zeros(operand.shape, part.dtype) + (0 if earlier is None else earlier)
            gradients[operand][slices(boxes[position])] += part


def _summed_to(gradient: Values, shape: tuple[int, ...]) -> Values:
    """Undo broadcasting."""
    if (extra := gradient.ndim - len(shape)) > 0:
        gradient = np.asarray(gradient.sum(axis=tuple(range(extra))))
    if gradient.shape == shape:
        return gradient
    stretched = tuple(axis for axis in range(-gradient.ndim, 0) if shape[axis] == 1 < gradient.shape[axis])
    return np.broadcast_to(gradient.sum(axis=stretched, keepdims=True) if stretched else gradient, shape)
