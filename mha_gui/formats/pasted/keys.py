"""Which of a text's assignments are keys of a document, under the names that people give them."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from mha_gui.basics.errors import InputError
from mha_gui.document import keys
from mha_gui.document.document import KEYS
from mha_gui.document.placing import MATRIX_KEYS
from mha_gui.formats.pasted.assignments import Assignment, assignments
from mha_gui.formats.pasted.cells import Pasted
from mha_gui.formats.pasted.literals import Computed

_PARTS = {"q": "query", "k": "key", "v": "value", "o": "out output"}
_SPELLINGS = {
    **{key.replace("_", ""): key for key in KEYS if key != "solution"},
    **{
        spelling: f"{kind[0]}_{letter}"
        for letter, words in _PARTS.items()
        for word in (letter, *words.split())
        for kind in ("weight", "weights", "bias")
        for spelling in (kind[0] + word, kind + word, word + kind)
    },
    **dict.fromkeys(("nheads", "nhead", "numhead", "numattentionheads"), "num_heads"),
    **dict.fromkeys(("nkvheads", "numkeyvalueheads"), "num_kv_heads"),
    "iscausal": "causal",
}
# Names that mean other things too. They count only where the key is not given outright.
_LOOSE_SPELLINGS = {
    **dict.fromkeys(("h", "heads"), ("num_heads", float)),
    **dict.fromkeys(("input", "inputs", "embeddings"), ("x", Pasted)),
    "words": ("tokens", list),
}
# Tutorials call their result `context`, and spell out the usual scale. Neither is an input.
_NOT_INPUTS = {"scale": r"sqrt|\*\* ?\(?-?0?\.5", "context": r"@|matmul|dot|einsum|concat|att"}


def key_named(name: str) -> str | None:
    """The document key that a variable or a file is named for: W_Q, Wq, w-q and W^Q all give w_q."""
    return _SPELLINGS.get(re.sub(r"[\W_]", "", name.lower()))


def plain(value: Any) -> Any:
    """A value as Python would hold it."""
    if isinstance(value, Pasted):
        return value.values
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value


def assigned_keys(text: str) -> dict[str, Any]:
    """The document keys that a text assigns, as `Scanner` reads them."""
    found = list(assignments(text))
    # A function that states no matrix is the code, not the example.
    scopes = {None, *(a.function for a in found if isinstance(a.value, Pasted) and key_named(a.name))}
    found = [a for a in found if a.function in scopes]
    by_key: dict[str, list[Assignment]] = {}
    loose: dict[str, Any] = {}
    for assignment in found:
        if key := key_named(assignment.name):
            by_key.setdefault(key, []).append(assignment)
        elif (meaning := _LOOSE_SPELLINGS.get(assignment.name)) and isinstance(assignment.value, meaning[1]):
            loose[meaning[0]] = assignment.value
    values = {key: given.value for key, each in by_key.items() if (given := _settled(key, each))}
    values = _side_by_side(found) | values
    if not values.keys() & set(MATRIX_KEYS):
        return values
    if "mask" not in values and not values.get("causal"):
        _refuse_other_masks(found)
    return loose | values


def _refuse_other_masks(found: Sequence[Assignment]) -> None:
    """Libraries disagree on whether 1 blocks or allows, and leaving a mask out would change every number."""
    for name, line, value, *_ in found:
        if name.endswith("mask") and isinstance(value, Pasted) and len(np.unique(value.values)) > 1:
            raise InputError(
                f"Line {line}: {name} may mark the keys to block or those to keep. "
                "Name it mask, with 1 for may attend and 0 for blocked.",
                "mask",
            )


def _side_by_side(found: Sequence[Assignment]) -> dict[str, Any]:
    """Exercises give each head its own W_Q1, W_Q2 and so on."""
    numbered: dict[str, dict[int, list[Assignment]]] = {}
    for assignment in found:
        parts = re.fullmatch(r"(\D+?)(?:_?h(?:ead)?)?_?(\d{1,3})(\D*)", assignment.name)
        if parts and (key := key_named(parts[1] + parts[3])) in ("w_q", "w_k", "w_v"):
            numbered.setdefault(str(key), {}).setdefault(int(parts[2]), []).append(assignment)
    values: dict[str, Any] = {}
    for key, by_head in numbered.items():
        heads = [
            np.asarray(plain(given.value))
            for _, each in sorted(by_head.items())
            if (given := _settled(key, each))
        ]
        is_run = sorted(by_head) in (list(range(first, first + len(heads))) for first in (0, 1))
        if not is_run or any(head.ndim != 2 or head.shape != heads[0].shape for head in heads):
            raise InputError(
                f"The heads of {key} should be matrices of one shape, numbered from 0 or 1.", key
            )
        values[key] = Pasted(np.hstack(heads))
    counts = {len(by_head) for by_head in numbered.values()}
    if len(counts) > 1:
        raise InputError(f"The number of heads differs among {', '.join(numbered)}.")
    return values | ({"num_heads": counts.pop()} if counts else {})


def _settled(key: str, each: Sequence[Assignment]) -> Assignment | None:
    """The one value of a key. If the text leaves it to be computed, it is not silently dropped."""
    given = computed = None
    for assignment in each:
        value = assignment.value
        if isinstance(value, Computed):
            matters = key in (*keys.INPUTS, *keys.OPTIONS, "num_heads")
            if matters and not (key in _NOT_INPUTS and re.search(_NOT_INPUTS[key], str(value))):
                computed = value if given is None or assignment.is_statement else computed
        elif isinstance(value, InputError):
            raise InputError(f"{key}: {value}", key)
        elif given is not None and not np.array_equal(plain(given.value), plain(value)):
            raise InputError(
                f"{key} is given twice, on line {given.line} and line {assignment.line}. Keep one.", key
            )
        else:
            given, computed = assignment, None
    if computed is not None:
        raise InputError(f"{key}: {computed}", key)
    return given
