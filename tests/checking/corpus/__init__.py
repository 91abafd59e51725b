"""Attention in four styles, right and wrong. Model-written by the checker's author; it shares no code.

Each style is a `problem` and a correct `forward`. Its REWRITES, BUGS and STRANGERS change that source by one
replacement: into other correct code, into a mistake with its id, or into wrong code that has no name.
`forward` rounds with `outer` after a projection and with `inner` between the projections.
"""

import inspect
from typing import NamedTuple

import ml_dtypes
import numpy as np

from tests.checking.corpus import encoder, flash, gpt, llama

SIZES = ((5, 12, 2), (8, 32, 4), (30, 32, 4), (70, 64, 4))  # tokens, width, heads
# The types of the projections and of what lies between them, and the decimals printed.
PRECISIONS = {
    "float64": (np.float64, np.float64, None),
    "float32": (np.float32, np.float32, None),
    "4 decimals": (np.float32, np.float32, 4),
    "float16": (np.float16, np.float16, None),
    "bfloat16": (ml_dtypes.bfloat16, ml_dtypes.bfloat16, None),
    "float16 inside": (np.float32, np.float16, None),
    "bfloat16 inside": (np.float32, ml_dtypes.bfloat16, None),
}


class Program(NamedTuple):
    style: object
    kind: str  # "right", "stranger", or the id of the planted mistake
    old: str = ""
    new: str = ""

    def __str__(self):
        return f"{self.style.__name__.rpartition('.')[2]}: {self.kind}: {self.new or self.old}"

    def forward(self):
        source = inspect.getsource(self.style.forward)
        assert not self.old or source.count(self.old) == 1, self
        names = {"np": np}
        exec(source.replace(self.old, self.new), names)
        return names["forward"]

    def run(self, size, precision, seed=0):
        """The result, and the arguments that say what it should have been."""
        outer, inner, decimals = PRECISIONS[precision]
        problem = self.style.problem(np.random.default_rng([seed, *size]), *size)
        held = {name: _rounding(outer)(v) if isinstance(v, np.ndarray) else v for name, v in problem.items()}
        with np.errstate(all="ignore"):
            result = self.forward()(_rounding(outer), _rounding(inner), **held).astype(outer)
        return result if decimals is None else result.astype(float).round(decimals), problem


def _rounding(kind):
    """As hardware does it: 16-bit values are stored narrow, and summed in float32."""
    return lambda array: array.astype(kind).astype(np.float64 if kind is np.float64 else np.float32)


PROGRAMS = [
    program
    for style in (gpt, llama, flash, encoder)
    for program in (
        Program(style, "right"),
        *(Program(style, "right", *change) for change in style.REWRITES),
        *(Program(style, *bug) for bug in style.BUGS),
        *(Program(style, "stranger", *change) for change in style.STRANGERS),
    )
]
