"""The keys that say how a document is trained, and on what."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from mha_gui.basics import limits
from mha_gui.basics.errors import InputError, quoted
from mha_gui.layers.checks import Labels, Numbers, OneOf, Real, Text, Whole, refusal
from mha_gui.layers.declaration import Key, by_name

LOSSES = {"squared": "Squared error", "cross_entropy": "Cross-entropy"}
OPTIMIZERS = {"lbfgs": "L-BFGS", "adam": "Adam", "gd": "Gradient descent"}
MAX_EXAMPLES = limits.MAX_WIDTH

SETTINGS = by_name(
    Key("loss", OneOf(LOSSES), "What training lowers"),
    Key("optimizer", OneOf(OPTIMIZERS), "How it goes downhill"),
    Key("learning_rate", Real(positive=True), "The length of a step; left out, it is automatic"),
    Key("steps", Whole(1, 10**9), "Take this many steps, whether or not the target is met"),
    Key("batch", Whole(1, MAX_EXAMPLES), "How many examples each step learns from"),
    Key("held_out", Whole(0, MAX_EXAMPLES), "How many examples are kept back, to test on"),
    Key("seed", Whole(0, 2**31 - 1), "Draws the held-out examples, a fresh start and the batches"),
    Key("expected_loss", Real(), "The documented loss after the last step, to four decimals"),
    Key("expected_accuracy", Real(), "The documented accuracy, from 0 to 1, which the run should reach"),
)
"""What `training` may hold."""


def _settings(name: str, value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise refusal(name, value, 'an object of settings, such as {"learning_rate": 0.1}')
    if unknown := [key for key in value if key not in SETTINGS]:
        raise InputError(f"{name} holds {quoted(unknown[0])}. Its keys are {', '.join(SETTINGS)}.", name)
    held = [key for key in SETTINGS if value.get(key) is not None]
    return MappingProxyType({key: SETTINGS[key].check(f"{name}.{key}", value[key]) for key in held})


def _sequences(name: str, value: Any) -> tuple[str, ...]:
    sequences = Labels()(name, value)
    if len(sequences) > MAX_EXAMPLES:
        raise InputError(f"There are {len(sequences):,} {name}; the limit is {MAX_EXAMPLES:,}.", name)
    return sequences


LESSON_KEYS = by_name(
    Key("explanation", Text(), "Why an exercise's solution works", ""),
    Key("locked", Labels(), "Inputs that neither edits nor training may change", ()),
    Key("training", _settings, default=MappingProxyType({})),
    Key("image_width", Whole(1, limits.MAX_WIDTH), "Each row of x is an image, this many pixels wide"),
    Key("chosen", Whole(0, MAX_EXAMPLES - 1), "The example or sequence that was last copied to the input"),
    Key("examples", Numbers((2, 3)), "A row of x each, or a whole x each"),
    Key("answers", Numbers((1, 2, 3)), "For each example, the number of its class or its whole output"),
    Key("sequences", _sequences, "Words between spaces. Each is to be predicted, except before a |", ()),
)
