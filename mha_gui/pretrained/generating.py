"""Letting a model write on."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from mha_gui.basics.errors import InputError
from mha_gui.document.changes.continuing import can_cache, drawn, writing_layers
from mha_gui.engine.graph import Values
from mha_gui.engine.stepwise import Stepwise
from mha_gui.layers.checks import Real, Whole
from mha_gui.pretrained.circuits import logits_step

if TYPE_CHECKING:
    from mha_gui.pretrained.model import Model


def generate(
    model: "Model", count: int, temperature: float, seed: int | None, on_token: Callable[[int], None]
) -> list[int]:
    if not model.can_generate:
        raise InputError(f"{model.name} does not predict a next token, so it cannot generate.")
    if any(layer.type == "select" and layer.row != -1 for layer in model.document.parts.values()):
        raise InputError("The model can only write on from its last token. Set the row that predicts to -1.")
    count = Whole(0, model.checkpoint.most_tokens)("count", count)
    if temperature:
        Real(positive=True)("temperature", temperature)
    start = writing_layers(model.document)[0].steps["ids"].size
    tokens: list[int] = []
    for logits in _predictions(model, count, tokens):
        tokens.append(drawn(logits, temperature, seed, start + len(tokens)))
        on_token(tokens[-1])
        if tokens[-1] in model.checkpoint.config.end_ids:
            break
    return tokens


def _predictions(model: "Model", count: int, tokens: list[int]) -> Iterator[Values]:
    """The caller adds each choice to `tokens`."""
    document = model.continued([0] * count).document  # with room for the new tokens
    embedding = writing_layers(document)[0]
    if not can_cache(document):
        # Each new token then changes all the rows before it.
        yield from (np.asarray(model.continued(tokens).logits) for _ in range(count))
    elif count:
        yield np.asarray(model.logits)
        rows = Stepwise(model.run().run, document.graph, embedding.steps["ids"], logits_step(document))
        yield from (rows.advance(tokens[-1])[0] for _ in range(count - 1))
