"""Curves applied to each cell."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mha_gui.engine.expressions import Expression, Index, Number, call
from mha_gui.engine.gaussian import normal_cdf, normal_density
from mha_gui.engine.graph import Operation, Step, Values
from mha_gui.engine.operations.cellwise import Copy
from mha_gui.engine.operations.rowwise import Softmax

_ROOT, _CUBIC = math.sqrt(2 / math.pi), 0.044715


@dataclass(frozen=True)
class Activation(Operation):
    name: str
    curve: Callable[[Values], Any] = field(compare=False)
    slope: Callable[[Values, Values], Any] = field(compare=False)  # of the argument and the result
    written_out: Callable[[Expression], Expression] = field(compare=False)
    template: str = field(compare=False)

    def forward(self, *operands: Values) -> Values:
        return np.asarray(self.curve(operands[0]))

    def backward(self, position: int, gradient: Values, result: Values, *operands: Values) -> Values:
        return np.asarray(gradient * self.slope(operands[0], result))

    def formula(self, *operands: Expression) -> Expression:
        return call(self.name, *operands)

    def cell(self, index: Index, *operands: Step) -> Expression:
        return self.written_out(operands[0].at(index))

    def code(self, *operands: str) -> str:
        return self.template.format(*operands)


@dataclass(frozen=True)
class SoftCap(Operation):
    cap: Number

    def forward(self, *operands: Values) -> Values:
        return np.asarray(self.cap.value * np.tanh(operands[0] / self.cap.value))

    def backward(self, position: int, gradient: Values, result: Values, *operands: Values) -> Values:
        return np.asarray(gradient * (1 - np.square(result / self.cap.value)))

    def formula(self, *operands: Expression) -> Expression:
        return self.cap * call("tanh", operands[0] / self.cap)

    def code(self, *operands: str) -> str:
        return f"{self.cap.code} * torch.tanh({operands[0]} / {self.cap.code})"


def _sigmoid(z: Values) -> Any:
    return 1 / (1 + np.exp(-z))


def _silu_slope(z: Values, _: Values) -> Any:
    share = _sigmoid(z)
    return share * (1 + z * (1 - share))


def _bend(z: Values) -> Any:
    """tanh(√(2/π) (z + 0.044715 z³)), in place, since models spend much of their time here."""
    result = z * z
    result *= _ROOT * _CUBIC
    result += _ROOT
    result *= z
    return np.tanh(result, out=result)


def _gelu_tanh(z: Values) -> Any:
    result = _bend(z)
    result += 1
    result *= 0.5
    result *= z
    return result


def _gelu_tanh_slope(z: Values, _: Values) -> Any:
    bend = _bend(z)
    return 0.5 * (1 + bend + z * (1 - bend * bend) * _ROOT * (1 + 3 * _CUBIC * z * z))


def _gelu_tanh_written_out(z: Expression) -> Expression:
    bend = call("tanh", Number(_ROOT) * (z + Number(_CUBIC) * call("^", z, 3)))
    return z * (Number(1) + bend) / 2


def _one_plus_power(z: Expression) -> Expression:
    return Number(1) + call("exp", -z)


_CURVES = (
    Activation(
        "step",
        lambda z: (z > 0).astype(z.dtype),
        lambda z, _: 0,
        lambda z: call("step", z),
        "({} > 0).double()",
    ),
    Activation(
        "sigmoid",
        _sigmoid,
        lambda _, y: y * (1 - y),
        lambda z: Number(1) / _one_plus_power(z),
        "{}.sigmoid()",
    ),
    Activation("tanh", np.tanh, lambda _, y: 1 - y * y, lambda z: call("tanh", z), "{}.tanh()"),
    Activation(
        "relu", lambda z: np.maximum(z, 0), lambda z, _: z > 0, lambda z: call("maximum", 0, z), "{}.relu()"
    ),
    Activation(
        "gelu",
        lambda z: z * normal_cdf(z),
        lambda z, _: normal_cdf(z) + z * normal_density(z),
        lambda z: z * call("Φ", z),
        "torch.nn.functional.gelu({})",
    ),
    Activation(
        "gelu_tanh",
        _gelu_tanh,
        _gelu_tanh_slope,
        _gelu_tanh_written_out,
        'torch.nn.functional.gelu({}, approximate="tanh")',
    ),
    Activation(
        "silu",
        lambda z: z * _sigmoid(z),
        _silu_slope,
        lambda z: z / _one_plus_power(z),
        "torch.nn.functional.silu({})",
    ),
)
ACTIVATIONS: dict[str, Operation] = {
    "none": Copy(),
    **{curve.name: curve for curve in _CURVES},
    "softmax": Softmax(),
}
