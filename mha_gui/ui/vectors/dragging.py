"""Moving an arrow's tip by changing the weights that make it."""

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.basics.errors import InputError
from mha_gui.document.document import Document
from mha_gui.engine.backward import Backward
from mha_gui.engine.graph import Step
from mha_gui.engine.run import Run, evaluate
from mha_gui.ui.vectors.scene import Arrow, Scene

_MOST_STEPS = 30


def with_tip(scene: Scene, arrow: Arrow, tip: Array, document: Document) -> Document:
    """The scene's `document`, with the least-squares change to one matrix that puts the tip there.

    Where Q, K or V is itself an input, that is the matrix.
    """
    trace, letter, label = scene.trace, arrow.step, scene.label(arrow)
    if not trace.has(letter):
        raise InputError(f"The arrow of {label} is given, so change it in its table.")
    source = trace.find(f"computed_{letter}" if trace.has(f"computed_{letter}") else letter)
    shift = _row_shift(scene, arrow, tip, source)
    key = (source if source.key else source.operands[1]).key.removeprefix(trace.prefix)
    matrix = document.get(key).astype(float)
    if source.key:
        matrix[arrow.row] += shift
    elif (token := trace.run.value(source.operands[0])[arrow.row]).any():
        matrix += np.outer(np.linalg.pinv(token[None]), shift)
    else:
        raise InputError(f"The row of {label} is all 0, so no change to {key} moves its arrow.", key)
    return document.replace(**{key: matrix})


def _row_shift(scene: Scene, arrow: Arrow, tip: Array, source: Step) -> Array:
    """The least change to the token's row of `source`, through whatever norm, RoPE or given values follow.

    One Gauss-Newton step is exact unless there is a norm. A tip that a norm forbids gets the nearest place.
    """
    graph, start = scene.trace.run.graph, scene.trace.run.value(source)
    shown = scene.trace.find("v" if arrow.step == "v" else f"{arrow.step}_rotated")
    backward, basis = Backward(graph, [source.name]), scene.plane_of(arrow).basis
    operands = {operand.name: scene.trace.run.value(operand) for operand in source.operands}
    seeds = np.zeros((2, *shown.shape))
    seeds[:, arrow.row, scene.columns(arrow.step)] = basis.T

    def tried(shift: Array) -> tuple[Run, Array]:
        rows = start.astype(float)
        rows[arrow.row] += shift
        values = evaluate(graph, {**operands, source.name: rows}, wanted=[shown.name])
        return Run(graph, values), tip - values[shown.name][arrow.row, scene.columns(arrow.step)] @ basis

    shift, stride = np.zeros(start.shape[1]), 1.0
    run, miss = tried(shift)
    for _ in range(_MOST_STEPS):
        slopes = np.array([backward(run, {shown.name: seed})[source.name][arrow.row] for seed in seeds])
        if not slopes.any():
            raise InputError(f"The arrow of {scene.label(arrow)} is given. Delete its values to move it.")
        step = stride * (np.linalg.pinv(slopes, 1e-3) @ (miss + slopes @ shift) - shift)
        if np.abs(slopes @ step).max() <= 1e-9 * np.abs(tip).max():
            break
        next_run, next_miss = tried(shift + step)
        if np.hypot(*next_miss) < np.hypot(*miss):
            shift, run, miss = shift + step, next_run, next_miss
        else:
            stride /= 2
    return shift
