"""Ways to go downhill. Each sees the trained inputs as one flat vector."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple, Protocol

import numpy as np

from mha_gui.basics.arrays import Array, peak
from mha_gui.basics.errors import InputError


class Point(NamedTuple):
    values: Array
    loss: float
    gradient: Array
    is_met: bool  # every expected value holds


Evaluate = Callable[[Array], Point | None]
"""Gives None for values so large that the next step could overflow."""


class Optimizer(Protocol):
    """Made with a learning rate, or with None to find its own as it goes."""

    def step(self, point: Point, evaluate: Evaluate) -> Point | None:
        """The next point, or None if there is none to go to."""


class GradientDescent:
    def __init__(self, rate: float | None) -> None:
        self._rate = rate
        self._last_rate = 1.0

    def step(self, point: Point, evaluate: Evaluate) -> Point | None:
        if self._rate is not None:
            return evaluate(point.values - self._rate * point.gradient)
        after = _downhill(point, -2 * self._last_rate * point.gradient, evaluate)
        if after is not None:
            self._last_rate = peak(after.values - point.values) / peak(point.gradient)
        return after


class Adam:
    """Gradient descent with momentum, in which each cell's step is divided by its gradient's usual size."""

    _BETAS = 0.9, 0.99
    _EPSILON = 1e-12
    _USUAL_RATE = 0.05

    def __init__(self, rate: float | None) -> None:
        self._rate, self._adapts = rate or self._USUAL_RATE, rate is None
        self._steps = 0
        self._mean: Array | float = 0.0
        self._square: Array | float = 0.0

    def step(self, point: Point, evaluate: Evaluate) -> Point | None:
        first, second = self._BETAS
        self._steps += 1
        self._mean = first * self._mean + (1 - first) * point.gradient
        self._square = second * self._square + (1 - second) * point.gradient**2
        size = np.sqrt(self._square / (1 - second**self._steps)) + self._EPSILON
        after = evaluate(point.values - self._rate * self._mean / (1 - first**self._steps) / size)
        if self._adapts and after is not None:
            self._rate = min(self._rate * (1.02 if after.loss < point.loss else 0.9), self._USUAL_RATE)
        return after


class LimitedBfgs:
    """Estimates the loss's curvature from recent steps, and so needs no learning rate."""

    _REMEMBERED_STEPS = 40
    _REMEMBERED_NUMBERS = 2**20

    def __init__(self, rate: float | None) -> None:
        if rate is not None:
            raise InputError("L-BFGS takes no learning rate. Choose Adam or gradient descent to set one.")
        self._history: deque[tuple[Array, Array, float]] = deque()

    def step(self, point: Point, evaluate: Evaluate) -> Point | None:
        if self._history:
            move = self._newton_step(point.gradient)
            if len(self._history) >= min(self._REMEMBERED_STEPS, self._REMEMBERED_NUMBERS // move.size):
                self._history.popleft()
        else:
            move = -point.gradient / peak(point.gradient) * _longest_move(point) / 5
        after = _downhill(point, move, evaluate)
        if after is not None:
            self._remember(np.subtract(after.values, point.values, out=move), after.gradient - point.gradient)
        return after

    def _newton_step(self, gradient: Array) -> Array:
        """Minus the estimated inverse Hessian times the gradient, by the two-loop recursion."""
        result, shares = -gradient, []
        for move, change, curvature in reversed(self._history):
            shares.append(move @ result / curvature)
            result -= shares[-1] * change
        _, change, curvature = self._history[-1]
        result *= curvature / (change @ change)
        for move, change, curvature in self._history:
            result += (shares.pop() - change @ result / curvature) * move
        return result

    def _remember(self, move: Array, change: Array) -> None:
        if (curvature := float(move @ change)) <= 0:  # the estimate holds only where the loss curves up
            self._history.clear()
            return
        self._history.append((move, change, curvature))


def _longest_move(point: Point) -> float:
    """A leap would saturate the softmax, where there is no gradient to come back by."""
    return max(1.0, peak(point.values)) / 4


def _downhill(point: Point, move: Array, evaluate: Evaluate) -> Point | None:
    """Shorten the move, in place, until it lowers the loss."""
    move /= max(1, peak(move) / _longest_move(point))
    for _ in range(20):
        after = evaluate(point.values + move)
        if after is not None and after.loss < point.loss + 1e-4 * min(float(point.gradient @ move), 0):
            return after
        del after  # two vectors, which the next try has no use for
        move /= 3
    return None


METHODS: dict[str, Callable[[float | None], Optimizer]] = {
    "lbfgs": LimitedBfgs,
    "adam": Adam,
    "gd": GradientDescent,
}
