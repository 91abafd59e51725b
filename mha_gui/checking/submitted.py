"""What the user gave, and the ways in which each array may be meant."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from mha_gui.basics.arrays import Array, peak
from mha_gui.basics.errors import InputError, quoted, shape_text
from mha_gui.checking.precision import Precision, finite_or_zero, precision_of
from mha_gui.document.document import KEYS, Document
from mha_gui.document.trace import Trace

UNNAMED = "result"
_INPUT_NAMES = {key.replace("_", "") for key in KEYS}  # they may come along in a paste


class Reading(NamedTuple):
    step: str
    read: Callable[[Trace], Array]
    unfinished: bool = False  # a stage on the way to the step; right only if a later step shows it finished


def _step(name: str) -> Reading:
    return Reading(name, lambda trace: trace.step(name))


def _projection(name: str) -> tuple[Reading, ...]:
    def split(trace: Trace) -> Array:
        count = trace.document.num_heads if name == "q" else trace.document.kv_heads
        return trace.steps.split_heads(trace.step(name), count)

    readings: tuple[Reading, ...] = (_step(name), Reading(name, split))
    if name == "v":
        return (*readings, Reading(name, lambda trace: trace.v_heads[trace.kv_of_head]))
    rotated = f"{name}_rotated"
    readings += (_step(rotated), Reading(rotated, lambda trace: getattr(trace, f"{name}_heads")))
    if name == "q":
        return readings
    return (*readings, Reading(rotated, lambda trace: trace.k_heads[trace.kv_of_head]))


def _unmasked(trace: Trace) -> Array:
    return trace.steps.scale(trace.raw_scores, trace.document.scale_factor)


_WEIGHTS = (Reading("weights", lambda trace: np.array(trace.head_weights)), _step("mean_weights"))
_READINGS = {  # in the order of the chain
    **{name: _projection(name) for name in "qkv"},
    "raw_scores": (_step("raw_scores"),),
    "scores": (
        Reading("scores", lambda trace: _blocked_as_infinite(trace.scores, trace.document)),
        Reading("scores", _unmasked, unfinished=True),
        _step("raw_scores")._replace(unfinished=True),
    ),
    "weights": _WEIGHTS,
    "heads": (_step("heads"),),
    "concat": (_step("concat"),),
    "output": (_step("output"),),
    UNNAMED: (_step("output"), *_WEIGHTS),
}
_SPELLINGS = {
    "q": r"q|query|queries|q(heads|rotated)|querystates",
    "k": r"k|keys?|k(heads|rotated)|keystates",
    "v": r"v|values?|vheads|valuestates",
    "raw_scores": r"(raw|unscaled)scores?|qkt?",
    "scores": r"(attn|attention|scaled|masked)?(scores?|logits)|energy",
    "weights": r"(attn|attention|mean|attnoutput)?(weights?|probs)|attn?|attention",
    "heads": r"heads|headoutputs?",
    "concat": r"concat(enated)?|merged",
    "output": r"(attn|attention|final|mha)?out(puts?)?|y",
    UNNAMED: r"results?",
}


@dataclass(frozen=True, eq=False)
class Given:
    name: str
    values: Array
    precision: Precision
    readings: tuple[Reading, ...]

    @cached_property
    def size(self) -> float:
        return peak(finite_or_zero(self.values)) or 1.0

    @cached_property
    def slack(self) -> Array:
        return self.precision.slack(self.values)

    def shaped_like(self, ours: Array) -> Array:
        """The values in the shape of `ours` if they differ only by a batch of one or stacked heads."""
        shape = self.values.shape
        if self.values.size != ours.size:
            return self.values
        rows, columns = ours.size // ours.shape[-1], ours.shape[-1]
        flat = len(shape) == 1 and 1 in (rows, columns)
        return (
            self.values.reshape(ours.shape)
            if flat or shape in ((rows, columns), (rows, 1, columns))
            else self.values
        )


def givens(result: Any, document: Document, written: str = "") -> list[Given]:
    """`written` is the text that the result was read from."""
    named = by_name(result, document)
    names = [name for name in _READINGS if name in named]
    found = []
    for name in names:
        values = _as_values(name, named[name])
        if name == "scores":
            values = _blocked_as_infinite(values, document)
        precision = precision_of(values, written or str(getattr(named[name], "dtype", "")))
        readings = tuple(each for each in _READINGS[name] if not each.unfinished or name != names[-1])
        if name == UNNAMED and not _could_be_weights(values.shape, document):
            readings = _READINGS["output"]
        found.append(Given(name, values, precision, readings))
    return found


def by_name(result: Any, document: Document, default: str = UNNAMED) -> dict[str, Any]:
    """From a mapping of step names to arrays, `(output, weights)` as PyTorch returns them, or one array."""
    if isinstance(result, Mapping):
        return _by_step(result)
    if isinstance(result, tuple) and len(result) == 2 and len(shape := getattr(result[0], "shape", ())) > 1:
        output, weights = result
        if weights is None:
            return {"output": output}
        two_heads = document.num_heads == 2 and shape == getattr(weights, "shape", None)
        if not (two_heads and np.allclose(_as_values("output", output).sum(axis=-1), 1, atol=0.01)):
            return {"output": output, "weights": weights}
    return {default: result}


def _blocked_as_infinite(scores: Array, document: Document) -> Array:
    """People block with -1e4, -1e9 or the lowest float: far below zero, and far beyond any real score."""
    if document.allowed is None:
        return scores
    return np.where(scores < -max(9000.0, 20 * float(finite_or_zero(scores).max())), -np.inf, scores)


def _could_be_weights(shape: tuple[int, ...], document: Document) -> bool:
    transposed = (document.num_keys, document.num_queries)
    return len(shape) == 3 or shape[-1] == document.num_keys or shape == transposed


def step_named(name: str) -> str | None:
    """The step that a variable is named for: attn_weights, Attention and probs all give weights."""
    plain = re.sub(r"[\W_]", "", name.lower())
    return next((step for step, pattern in _SPELLINGS.items() if re.fullmatch(pattern, plain)), None)


def _by_step(result: Mapping[str, Any]) -> dict[str, Any]:
    named: dict[str, Any] = {}
    for key, value in result.items():
        name = step_named(str(key))
        if name is None and len(result) > 1:
            if str(key).lower().replace("_", "") in _INPUT_NAMES:
                continue
            steps = ", ".join(name for name in _READINGS if name != UNNAMED)
            raise InputError(f"{quoted(key)} is not a step that can be checked. The names are {steps}.")
        if name in named:
            raise InputError(f"{name} is given twice, the second time as {quoted(key)}.")
        named[name or UNNAMED] = value
    if not named:
        raise InputError("There is no result to check. Give your output, or your attention weights.")
    return named


def _without_tensors(value: Any) -> Any:
    """A loop over heads or rows leaves a list of tensors, which NumPy cannot read if they need gradients."""
    if isinstance(value, list | tuple) and value and hasattr(value[0], "detach"):
        return [_without_tensors(item) for item in value]
    return value.detach().cpu().double().numpy() if hasattr(value, "detach") else value


def _as_values(name: str, value: Any) -> Array:
    value = _without_tensors(value)
    try:
        if value is None or isinstance(value, str) or np.iscomplexobj(value):
            raise TypeError
        values = np.array(value, dtype=np.float64)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{name} is {quoted(value)}; it should be rows of numbers, equally long.") from None
    if values.size == 0:
        raise InputError(f"{name} is empty; it should be rows of numbers.")
    while values.ndim > 2 and len(values) == 1:
        values = values[0]
    if values.ndim == 4 and values.shape[1] == 1 and isinstance(value, list):  # each head has its own batch
        values = values[:, 0]
    if values.ndim > 3:
        raise InputError(
            f"{name} is {shape_text(values.shape)}. Give one item of the batch, such as {name}[0]."
        )
    return np.atleast_1d(values)
