"""How far honest rounding can move a step, measured by running the chain with every operand disturbed.

No fixed tolerance would do: large scores make the softmax magnify rounding a thousandfold, in some rows only.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.basics.progress import Progress
from mha_gui.checking.chain import Chain
from mha_gui.checking.precision import MANTISSA_BITS, finite_or_zero
from mha_gui.document.trace import Trace

_PROJECTIONS = ("project", "project_output")
_ROUNDED_STEPS = (*_PROJECTIONS, "rotate", "score", "scale", "softmax", "mix")
# In float32, long sums add their own error. The 16-bit types sum in float32, and have no room for a margin.
_RUNS_AND_MARGIN = {"float32": (3, 40.0), "float16": (8, 6.0), "bfloat16": (8, 6.0)}


def noise_bounds(
    chain: Chain,
    readings: Sequence[tuple[Callable[[Trace], Array], Array]],
    arithmetic: str,
    input_unit: float,
    progress: Progress,
) -> list[Array]:
    """A bound per cell for each reading and its exact value. `input_unit` is the inputs' last digit, or 0."""
    runs, margin = _RUNS_AND_MARGIN[arithmetic]
    noisy = _disturbed(chain, margin / 6 * 2.0 ** -MANTISSA_BITS[arithmetic], input_unit / 2)
    runs = 8 if input_unit else runs
    sizes = [float(np.abs(finite_or_zero(exact)).max()) or 1.0 for _, exact in readings]
    variances = [np.zeros(exact.shape) for _, exact in readings]
    for _ in range(runs):
        trace = noisy.run(progress)
        for (read, exact), size, variance in zip(readings, sizes, variances, strict=True):
            variance += finite_or_zero((read(trace) - exact) / size) ** 2 / runs
    return [
        6 * size * np.sqrt(np.maximum(variance, variance.mean(axis=-1, keepdims=True)))
        for size, variance in zip(sizes, variances, strict=True)
    ]


def _disturbed(chain: Chain, relative: float, in_inputs: float) -> Chain:
    generator = np.random.default_rng(0)

    def shaken(value: Any, absolute: float) -> Any:
        if not isinstance(value, np.ndarray):
            return value
        jitter = generator.uniform(-1, 1, value.shape)
        return value * (1 + relative * jitter) + absolute * jitter

    def shaking(name: str) -> Callable[..., Array]:
        step: Callable[..., Array] = getattr(chain.steps, name)
        absolute = in_inputs if name in _PROJECTIONS else 0.0
        return lambda *operands: step(*(shaken(operand, absolute) for operand in operands))

    return chain.with_steps(
        **{name: shaking(name) for name in _ROUNDED_STEPS},
        # The angles of the sinusoids reach the number of tokens, and are usually float32.
        add_positions=lambda x: shaken(chain.steps.add_positions(x), len(x) * 2.0**-23),
    )
