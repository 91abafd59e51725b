"""The address of one number, shared by explanations and every view."""

from typing import NamedTuple


class Cell(NamedTuple):
    """`step` is an input's key or one of `STEP_NAMES`.

    `head` is given for the steps that have a head axis. A bias is one row, and so is a head's entropy.
    """

    step: str
    row: int
    column: int
    head: int | None = None
