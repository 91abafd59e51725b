"""Mistakes after the heads are computed."""

from collections.abc import Iterator

import numpy as np

from mha_gui.checking.attempt import Attempt
from mha_gui.checking.mistakes.definition import mistake


@mistake(
    "Heads merged without a transpose",
    "concat",
    right="heads.swapaxes(0, 1).reshape(n, H * d_v)",
    wrong="heads.reshape(n, H * d_v)",
    fix="concat = heads.swapaxes(0, 1).reshape(n, -1)",
    scrambles=True,
)
def merge_without_transpose(attempt: Attempt) -> Iterator[Attempt]:
    yield attempt.replacing("concat", lambda heads: heads.reshape(*heads.shape[:-3], heads.shape[-2], -1))


@mistake(
    "Output projection left out",
    "output",
    right="output = concat @ w_o",
    wrong="output = concat",
    fix="return concat @ w_o",
    needs=("w_o",),
    scrambles=True,
)
def no_output_projection(attempt: Attempt) -> Iterator[Attempt]:
    yield attempt.replacing("output", lambda concat, *_: concat)


@mistake(
    "Residual added",
    "output",
    right="output = concat @ w_o",
    wrong="output = x + concat @ w_o",
    fix="Leave the residual to the block around the attention, or check output - x.",
    needs=("x",),
    applies=lambda right: right.step("x").shape == right.step("output").shape,
    family="batch",  # those mistakes rearrange x
)
def residual_added(attempt: Attempt) -> Iterator[Attempt]:
    yield attempt.after("output", np.add, attempt.value("x"))
