"""Letting a model write on."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from mha_gui.basics.errors import InputError
from mha_gui.engine.graph import Values
from mha_gui.engine.stepwise import Stepwise
from mha_gui.layers.checks import Real, Whole
from mha_gui.layers.layer import Layer
from mha_gui.pretrained.circuits import logits_step

if TYPE_CHECKING:
    from mha_gui.pretrained.model import Model


def generate(
    model: "Model", count: int, temperature: float, seed: int | None, on_token: Callable[[int], None]
) -> list[int]:
    if not model.can_generate:
        raise InputError(f"{model.name} does not predict a next token, so it cannot generate.")
    count = Whole(0, model.checkpoint.most_tokens)("count", count)
    if temperature:
        Real(positive=True)("temperature", temperature)
    ends, random = np.ravel(np.array(model.checkpoint.config.eos_token_id)), np.random.default_rng(seed)
    tokens: list[int] = []
    for logits in _predictions(model, count, tokens):
        if not np.isfinite(logits).all():
            raise InputError("The predictions overflow: an edit is too large, or a weight is damaged.")
        # The largest of the logits plus Gumbel noise is a draw from their softmax.
        scores = logits + temperature * random.gumbel(size=len(logits)) if temperature else logits
        tokens.append(int(scores.argmax()))
        on_token(tokens[-1])
        if tokens[-1] in ends:
            break
    return tokens


def _predictions(model: "Model", count: int, tokens: list[int]) -> Iterator[Values]:
    """The caller adds each choice to `tokens`."""
    document = model.continued([0] * count).document  # with room for the new tokens
    layers = list(document.parts.values())
    embedding = [layer for layer in layers if layer.type == "embedding"][-1]
    if any(map(_may_look_ahead, layers[layers.index(embedding) :])):
        # Each new token then changes all the rows before it.
        yield from (np.asarray(model.continued(tokens).logits) for _ in range(count))
    elif count:
        yield np.asarray(model.logits)
        rows = Stepwise(model.run().run, document.graph, embedding.steps["ids"], logits_step(document))
        yield from (rows.advance(tokens[-1])[0] for _ in range(count - 1))


def _may_look_ahead(layer: Layer) -> bool:
    if layer.type != "attention" or layer.context_from or layer.context is not None:
        return False
    is_given = any(layer.given(step) is not None for step in ("scores", "weights"))
    return not layer.causal or bool(layer.query_offset) or is_given
