"""Masks as libraries write them. A document's is 1 where a query may attend."""

import re
from typing import Any

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.formats import account
from mha_gui.formats.pasted.assignments import Assignment

_BLOCKS = -1e4  # or lower: what code adds to a score in place of -inf


def is_additive(values: Array) -> bool:
    return bool(values.min(initial=0) <= _BLOCKS and ((values == 0) | (values <= _BLOCKS)).all())


def from_additive(values: Array) -> Array:
    if not is_additive(values):
        return values
    account.note(f"Read the mask's 0 as may attend, and {values.min():g} as blocked.")
    return np.asarray(values == 0, np.float64)


def allowed_by(mask: Assignment, text: str) -> Any:
    """Libraries disagree on whether 1 blocks or allows, so the name, the pattern or the user has to say."""
    values = mask.value.values
    if is_additive(values) or not np.isin(values, (0, 1)).all():
        return from_additive(values)
    is_future = values.size > 1 and np.array_equal(values, np.triu(np.ones(values.shape[-2:]), 1))
    is_computed = bool(mask.uses - {"np", "numpy", "torch", "float", "int", "bool"}) or "tri" in mask.code
    if mask.name == "mask" and ("may attend" in text or not (is_computed or (is_future and values.ndim > 1))):
        return values
    likely = None
    if is_future or not values.any() or "key_padding" in mask.name:
        likely = "ones-block"
    elif (
        values.all()
        or (values.shape[-2:-1] > (1,) and np.diagonal(values, 0, -2, -1).all())
        or (mask.name == "attention_mask" and values.size == values.shape[-1])
    ):
        likely = "ones-allow"
    if mask.name == "mask" and not (is_computed or re.search(r"masked_fill|inf", text)):
        likely = None
    question = f"{mask.where} could mark the keys to block or those to keep."
    readings = {"ones-allow": "1 as may attend", "ones-block": "1 as blocked"}
    with account.about(mask.name):
        answer = account.choose(question, readings, "Write 0 for may attend and -inf for blocked.", likely)
    return values if answer == "ones-allow" else 1 - values
