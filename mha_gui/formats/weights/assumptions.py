"""Finishing a trained layer once its input and head count are known, and saying what had to be assumed."""

from collections.abc import Mapping
from typing import Any

from mha_gui.basics.errors import InputError, listed
from mha_gui.document import keys
from mha_gui.formats import account
from mha_gui.trained.buckets import BucketBias
from mha_gui.trained.packing import repacked

_ASSUMPTIONS = {
    "causal": "no causal mask",
    "window": "no sliding window",
    "mask": "no attention mask",
    "positions": "no RoPE or other positions",
    "packing": "Q, K and V packed as three blocks",
    "context": "keys and values made from x",
}


def open_questions(values: Mapping[str, Any]) -> list[str]:
    """The options that a file of weights does not record, and that nobody has given since."""
    return [key for key in _ASSUMPTIONS if key in values.get("unrecorded", ()) and key not in values]


def settled(values: Mapping[str, Any]) -> dict[str, Any]:
    """The keys for `Document.create`. What had to be assumed is noted."""
    fields = {key: value for key, value in values.items() if key not in ("unrecorded", "packing")}
    if "packing" in values and "packing" not in values.get("unrecorded", ()):
        raise InputError(
            "A packing was given, but there is no packed projection of unknown layout.", "packing"
        )
    if "packing" in values and fields.get("num_heads") is not None:
        fields = repacked(fields, values["packing"])
    if isinstance(bias := fields.get("score_bias"), BucketBias) and fields.get("x") is not None:
        queries, sources = (len(keys.convert("x", fields.get(key, fields["x"]))) for key in ("x", "context"))
        fields["score_bias"] = bias.scores(queries, sources, fields.get("query_offset") or 0)
    if assumed := [_ASSUMPTIONS[key] for key in open_questions(values)]:
        account.note(f"Assumed, as the file does not record it: {listed(assumed)}.")
    return fields
