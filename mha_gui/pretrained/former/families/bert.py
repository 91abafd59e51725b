"""BERT: every token sees every other, norms follow each block, and the prediction fills in a [MASK]."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from msgspec import field

from mha_gui.basics.arrays import Array
from mha_gui.pretrained.former.families.base import Count, Family, Positive, linear, projection
from mha_gui.pretrained.former.tensors import Singles, Tensors

_PROJECTIONS = {"q": "self.query", "k": "self.key", "v": "self.value", "o": "output.dense"}
_HEAD = "cls.predictions"


class Bert(Family, kw_only=True, frozen=True):
    norm_first = False
    predicts_next = False
    embedding = "embeddings.word_embeddings.weight"
    norms = ("encoder.layer.{}.attention.output.LayerNorm", "encoder.layer.{}.output.LayerNorm")
    fixed: ClassVar[Mapping[str, Any]] = {"position_embedding_type": "absolute", "is_decoder": False}

    vocab_size: Count = 30522
    hidden_size: Count = 768
    intermediate_size: Count = 3072
    num_hidden_layers: Count = 12
    num_attention_heads: Count = 12
    max_position_embeddings: Count = 512
    hidden_act: str = "gelu"
    epsilon: Positive = field(name="layer_norm_eps", default=1e-12)
    type_vocab_size: Count = 2

    def embed(self, tensors: Tensors, ids: Sequence[int]) -> Array:
        width = self.hidden_size
        positions = tensors.get("embeddings.position_embeddings.weight", self.max_position_embeddings, width)
        segments = tensors.get("embeddings.token_type_embeddings.weight", self.type_vocab_size, width)
        stream = super().embed(tensors, ids) + positions[: len(ids)] + segments[0]
        return self.norm(tensors, "embeddings.LayerNorm", stream)

    def attention(self, tensors: Tensors, layer: int) -> dict[str, Any]:
        keys: dict[str, Any] = {}
        for letter, part in _PROJECTIONS.items():
            name = f"encoder.layer.{layer}.attention.{part}"
            keys |= projection(tensors, letter, name, self.hidden_size, self.hidden_size)
        return keys

    def feed_forward(self, tensors: Tensors, layer: int, x: Singles) -> Singles:
        inner = linear(tensors, f"encoder.layer.{layer}.intermediate.dense", x, self.inner_size)
        return linear(tensors, f"encoder.layer.{layer}.output.dense", self.activate(inner), self.hidden_size)

    def predicted_row(self, tensors: Tensors, labels: Sequence[str]) -> int | None:
        return labels.index("[MASK]") if f"{_HEAD}.bias" in tensors and "[MASK]" in labels else None

    def logits(self, tensors: Tensors, row: Array) -> Singles:
        mixed = linear(tensors, f"{_HEAD}.transform.dense", row.astype(np.float32), self.hidden_size)
        normed = self.norm(tensors, f"{_HEAD}.transform.LayerNorm", self.activate(mixed).astype(np.float64))
        bias = f"{_HEAD}.decoder.bias" if f"{_HEAD}.decoder.bias" in tensors else f"{_HEAD}.bias"
        return self.unembed(tensors, f"{_HEAD}.decoder.weight", normed) + tensors.get(bias, self.vocab_size)
