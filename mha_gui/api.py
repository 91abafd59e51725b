"""The public functions that need no window."""

from collections.abc import Sequence
from typing import TypedDict, Unpack

from numpy.typing import ArrayLike

from mha_gui.basics.arrays import Array
from mha_gui.document.document import Document
from mha_gui.document.trace import Trace, compute


class Options(TypedDict, total=False):
    b_q: ArrayLike | None
    b_k: ArrayLike | None
    b_v: ArrayLike | None
    b_o: ArrayLike | None
    context: ArrayLike | None
    num_kv_heads: int | None
    scale: float | None
    causal: bool
    mask: ArrayLike | None
    positions: str | None
    rope_theta: float
    disabled_heads: Sequence[int]


def trace(
    x: ArrayLike,
    w_q: ArrayLike,
    w_k: ArrayLike,
    w_v: ArrayLike,
    w_o: ArrayLike | None,
    num_heads: int,
    *,
    b_q: ArrayLike | None = None,
    b_k: ArrayLike | None = None,
    b_v: ArrayLike | None = None,
    b_o: ArrayLike | None = None,
    context: ArrayLike | None = None,
    num_kv_heads: int | None = None,
    scale: float | None = None,
    causal: bool = False,
    mask: ArrayLike | None = None,
    positions: str | None = None,
    rope_theta: float = 10000.0,
    disabled_heads: Sequence[int] = (),
) -> Trace:
    """Every step of multi-head attention, in float64: `.q .k .v .scores .weights .heads .concat .output`.

    `x` is (tokens, width) and weights are (in, out). With `w_o=None` the output is the concatenated heads.
    Keys and values come from `context` if it is given. `scale` defaults to 1 / sqrt(d_k). In `mask`,
    1 means may attend. `positions` is "sinusoidal", "rope" or "rope_interleaved".
    Bad input raises a `ValueError` that names the argument.
    """
    arguments = dict(locals())  # taken first, while the arguments are the only locals
    return compute(Document.create(**arguments))


def multi_head_attention(
    x: ArrayLike,
    w_q: ArrayLike,
    w_k: ArrayLike,
    w_v: ArrayLike,
    w_o: ArrayLike | None,
    num_heads: int,
    **options: Unpack[Options],
) -> Array:
    """The output of multi-head attention, one row per token. It takes the options of `trace`."""
    return trace(x, w_q, w_k, w_v, w_o, num_heads, **options).output.copy()
