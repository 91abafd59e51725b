"""The norms and activations that the families share."""

import math
from collections.abc import Callable

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.pretrained.former.tensors import Singles

# erfc(z) is this polynomial in 1 / (1 + 0.3275911 z), times e^(-z^2), within 1.5e-7 (Abramowitz and Stegun,
# 7.1.26). NumPy has no erf.
_ERFC = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592)


def rms_norm(stream: Array, gain: Singles, epsilon: float) -> Array:
    mean_square = np.einsum("...i,...i", stream, stream)[..., None] / stream.shape[-1]
    result: Array = stream / np.sqrt(mean_square + epsilon)
    result *= gain.astype(np.float64)
    return result


def layer_norm(stream: Array, gain: Singles, bias: Singles, epsilon: float) -> Array:
    result = rms_norm(stream - stream.mean(axis=-1, keepdims=True), gain, epsilon)
    result += bias.astype(np.float64)
    return result


def gelu(x: Singles) -> Singles:
    size = np.abs(x)
    t = 1 / (1 + 0.3275911 / math.sqrt(2) * size)
    series = np.zeros_like(x)
    for coefficient in _ERFC:
        series += coefficient
        series *= t
    return np.asarray(relu(x) - 0.5 * size * series * np.exp(-0.5 * x * x))


def gelu_tanh(x: Singles) -> Singles:
    return np.asarray(0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * x * (1 + 0.044715 * x * x))))


def silu(x: Singles) -> Singles:
    return np.asarray(0.5 * x * (1 + np.tanh(0.5 * x)))  # x * sigmoid(x), with no exp to overflow


def relu(x: Singles) -> Singles:
    return np.maximum(x, 0)


ACTIVATIONS: dict[str, Callable[[Singles], Singles]] = {
    "gelu": gelu,
    **dict.fromkeys(("gelu_new", "gelu_fast", "gelu_pytorch_tanh"), gelu_tanh),
    **dict.fromkeys(("silu", "swish"), silu),
    "relu": relu,
}
