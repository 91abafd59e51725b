"""Which inputs are trained, and the random draws that a run begins with."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.basics.errors import InputError, counted, listed, quoted
from mha_gui.document.document import Document
from mha_gui.document.keys import key_of
from mha_gui.engine.graph import Step
from mha_gui.learning.examples import Numbers, example_count
from mha_gui.learning.fitting.settings import Settings
from mha_gui.learning.loss import trainable

_FEW_INPUTS = 8


def unlocked(document: Document) -> tuple[str, ...]:
    """What may be trained. With examples, x only shows one of them."""
    fixed = {*document.locked, *(["x"] if example_count(document) else [])}
    return tuple(name for name in trainable(document) if name not in fixed)


def parameters(document: Document) -> tuple[str, ...]:
    """What is trained unless the user chooses: the layers, not their tokens."""
    return tuple(name for name in unlocked(document) if key_of(document.inputs[name].key).learned)


def checked_names(document: Document, trained: Sequence[str] | None) -> tuple[str, ...]:
    trained, free = parameters(document) if trained is None else trained, unlocked(document)
    if not trained:
        raise InputError("Choose at least one matrix to train." if free else "Every input is locked.")
    for name in trained:
        if name not in free:
            reason = "it is locked" if name in document.locked else f"this document can train {listed(free)}"
            raise InputError(f"Cannot train {quoted(name)}: {reason}.")
    return tuple(name for name in free if name in trained)


class Draws(NamedTuple):
    """What one seed draws, in this order."""

    studied: Numbers
    held_out: Numbers
    weights: dict[str, Array]
    random: np.random.Generator  # which goes on to shuffle each epoch


def split(
    count: int, settings: Settings, random: np.random.Generator | None = None
) -> tuple[Numbers, Numbers]:
    """The examples to learn from, and those that are held out."""
    if count and settings.held_out >= count:
        held = f"{settings.held_out:,} of {counted(count, 'example')}"
        raise InputError(f"Holding out {held} leaves none to learn from.", "training")
    order = (random or np.random.default_rng(settings.seed)).permutation(count)
    return order[: count - settings.held_out], order[count - settings.held_out :]


def draws(document: Document, settings: Settings) -> Draws:
    random = np.random.default_rng(settings.seed)
    studied, held_out = split(example_count(document), settings, random)
    weights = {name: fresh_values(document, document.inputs[name], random) for name in parameters(document)}
    return Draws(studied, held_out, weights, random)


def fresh_values(document: Document, step: Step, random: np.random.Generator) -> Array:
    """Biases are 0 and gains 1. Weights are normal, and smaller the more of them are summed (He, LeCun)."""
    if len(step.shape) == 1:
        return np.full(step.shape, float(key_of(step.key).blank))
    layer = document.layer_of(step.name)
    summed = {"embedding": 1, "convolution": step.size}.get(layer.type, step.shape[0])
    variance = (2 if layer.type == "dense" and layer.activation == "relu" else 1) / summed
    return random.normal(0, 1 if summed <= _FEW_INPUTS else variance**0.5, step.shape)


def afresh(document: Document, settings: Settings, trained: Sequence[str] | None = None) -> Document:
    """With the weights that the seed draws."""
    names, weights = checked_names(document, trained), draws(document, settings).weights
    return document.replace(**{name: weights[name] for name in names if name in weights})
