"""The public functions that need no window."""

from typing import Any

from numpy.typing import ArrayLike

from mha_gui.basics.arrays import Array
from mha_gui.document.document import Document
from mha_gui.document.keys import OPTIONS, check_key, key_of
from mha_gui.document.trace import Trace, compute


def trace(
    x: ArrayLike | None,
    w_q: ArrayLike | None,
    w_k: ArrayLike | None,
    w_v: ArrayLike | None,
    w_o: ArrayLike | None,
    num_heads: int,
    **options: Any,
) -> Trace:
    """Every step of multi-head attention, in float64: `.q .k .v .scores .weights .heads .concat .output`.

    `x` is (tokens, width) and weights are (in, out). With `w_o=None` the output is the concatenated heads.
    `given` maps a step's name to values that replace it, with None where it is still computed.
    Bad input raises a `ValueError` that names the argument. The other options are:
    """
    for name in options:
        check_key(name, (*OPTIONS, "given"))
    return compute(Document.create(x=x, w_q=w_q, w_k=w_k, w_v=w_v, w_o=w_o, num_heads=num_heads, **options))


def multi_head_attention(
    x: ArrayLike | None,
    w_q: ArrayLike | None,
    w_k: ArrayLike | None,
    w_v: ArrayLike | None,
    w_o: ArrayLike | None,
    num_heads: int,
    **options: Any,
) -> Array:
    """The output of multi-head attention, one row per token. It takes the options of `trace`."""
    return trace(x, w_q, w_k, w_v, w_o, num_heads, **options).output.copy()


trace.__doc__ = (trace.__doc__ or "") + "".join(f"\n    {name}: {key_of(name).help}" for name in OPTIONS)
