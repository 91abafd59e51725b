"""Letting a model write on."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from mha_gui.basics.errors import InputError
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
    embedding = [layer for layer in document.parts.values() if layer.type == "embedding"][-1]
    attention = [document.parts[block.path] for block in model.blocks if block.kind != "cross"]
    later = [layer for layer in attention if int(layer.path.partition(".")[0]) > int(embedding.path)]
    if any(
        not layer.causal
        or layer.query_offset
        or layer.given("weights") is not None
        or layer.given("scores") is not None
        for layer in later
    ):
        # A token may then see later ones, so each new one changes all the rows before it.
        for _ in range(count):
            yield np.asarray(model.continued(tokens).logits)
        return
    rows = Stepwise(document.graph, embedding.steps["ids"], logits_step(document))
    for _ in range(count):
        yield rows.advance(np.array(tokens[-1:] or embedding.ids[:-count]))[0]
