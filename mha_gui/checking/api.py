"""The public functions that check someone's own attention."""

from collections.abc import Callable, Mapping
from typing import Any, Unpack

from numpy.typing import ArrayLike

from mha_gui.api import Options
from mha_gui.basics.errors import InputError, counted
from mha_gui.checking.diagnosis import Diagnosis
from mha_gui.checking.examples import suite_examples
from mha_gui.checking.investigation import diagnose
from mha_gui.checking.submitted import by_name
from mha_gui.document.document import Document
from mha_gui.document.keys import WEIGHTS

__all__ = ["Diagnosis", "assert_attention", "check"]


def check(
    result: ArrayLike | tuple[ArrayLike, ArrayLike | None] | Mapping[str, ArrayLike],
    x: ArrayLike,
    w_q: ArrayLike,
    w_k: ArrayLike,
    w_v: ArrayLike,
    w_o: ArrayLike | None,
    num_heads: int,
    **options: Unpack[Options],
) -> Diagnosis:
    """Compare your result with attention on these inputs, and name the mistake if it is a known one.

    `result` is your output, your weights (per head, or averaged over heads), both as a tuple, or a dict
    with any of q, k, v, raw_scores, scores, weights, heads, concat and output.
    The options are those of `trace`.
    The answer is true for a match and has `.mistakes` and `.first_step`; print it for the whole report.
    """
    document = Document.create(x=x, w_q=w_q, w_k=w_k, w_v=w_v, w_o=w_o, num_heads=num_heads, **options)
    return diagnose(document, result)


def assert_attention(
    function: Callable[..., Any],
    *,
    causal: bool = False,
    scale: float | None = None,
    positions: str | None = None,
    rope_theta: float = 10000.0,
) -> None:
    """Fail with a diagnosis unless `function(x, w_q, w_k, w_v, w_o, num_heads)` computes attention.

    It is called with NumPy arrays, on examples that tell the known mistakes apart and on edge sizes, and
    returns the output or `(output, weights)`. The options say what it is meant to do; they are not passed.
    """
    __tracebackhide__ = True
    for example in suite_examples(causal=causal, scale=scale, positions=positions, rope_theta=rope_theta):
        where = (
            f"On {counted(example.num_queries, 'token')} of width {example.width} "
            f"with {counted(example.num_heads, 'head')}"
        )
        try:
            result = function(
                *(example_input.copy() for example_input in _inputs(example)), example.num_heads
            )
        except Exception as error:
            raise AssertionError(f"{where}, the function raised {error!r}.") from error
        try:
            diagnosis = diagnose(example, by_name(result, example, "output"), spots=False)
        except InputError as error:
            raise AssertionError(f"{where}, the function's {error}") from None
        if not diagnosis.match:
            raise AssertionError(f"{where}, the result is wrong. {diagnosis}")


def _inputs(example: Document) -> list[Any]:
    return [getattr(example, name) for name in ("x", *WEIGHTS)]
