"""The attention weights that any other program computed, as a document with a layer for each."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from mha_gui.basics.arrays import Array, as_array, as_numpy
from mha_gui.basics.errors import InputError, counted, shape_text
from mha_gui.document.document import Document


def maps_document(
    maps: Iterable[Any] | None, tokens: Sequence[str] | None, context_tokens: Sequence[str] | None
) -> Document:
    layers = [_heads(f"maps[{place}]", each) for place, each in enumerate(() if maps is None else maps)]
    if not layers:
        raise InputError(
            "maps is empty. In transformers, load the model with attn_implementation='eager', "
            "and call it with output_attentions=True."
        )
    _, queries, keys = layers[0].shape
    for place, weights in enumerate(layers):
        if weights.shape[1:] != (queries, keys):
            sizes = f"{shape_text(weights.shape[1:])}, but those of maps[0] are {queries} x {keys}"
            raise InputError(f"The heads of maps[{place}] are {sizes}.")
    for name, labels, count in (("tokens", tokens, queries), ("context_tokens", context_tokens, keys)):
        if labels is not None and len(labels) != count:
            raise InputError(
                f"{name} has {counted(len(labels), 'label')}, but the maps are {queries} x {keys}."
            )
    is_cross = context_tokens is not None or keys != queries
    context = {"context": np.zeros((keys, 1)), "context_tokens": context_tokens} if is_cross else {}
    return Document.create(
        title="Attention maps",
        description="Another program's attention weights. The values that they mix are unknown, so V is 0.",
        tokens=tuple(f"t{place}" for place in range(queries)) if tokens is None else tokens,
        layers=[
            {
                "type": "attention",
                "num_heads": len(weights),
                "given": {"weights": weights, "v": np.zeros((keys, len(weights)))},
                **context,
            }
            for weights in layers
        ],
    )


def _heads(name: str, layer: Any) -> Array:
    if layer is None:
        raise InputError(f"{name} is None. In transformers, load the model with attn_implementation='eager'.")
    layer = as_numpy(layer)
    if getattr(layer, "ndim", 3) == 4:
        if len(layer) != 1:
            raise InputError(
                f"{name} is a batch of {len(layer)}. Pass one item: [layer[0] for layer in maps]."
            )
        layer = layer[0]
    weights = as_array(name, layer, 3)
    if not np.isfinite(weights).all():
        raise InputError(f"{name} holds a weight that is not a finite number.")
    return weights
