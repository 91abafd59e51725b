"""GPT-2: learned positions, norms before each block, and weights stored as (in, out)."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec import field

from mha_gui.basics.arrays import Array
from mha_gui.pretrained.former.families.base import Count, Family, Positive
from mha_gui.pretrained.former.tensors import Singles, Tensors


class Gpt2(Family, kw_only=True, frozen=True):
    embedding = "wte.weight"
    norms = ("h.{}.ln_1", "h.{}.ln_2")

    vocab_size: Count = 50257
    hidden_size: Count = field(name="n_embd", default=768)
    intermediate_size: Count | None = field(name="n_inner", default=None)
    num_hidden_layers: Count = field(name="n_layer", default=12)
    num_attention_heads: Count = field(name="n_head", default=12)
    max_position_embeddings: Count = field(name="n_positions", default=1024)
    hidden_act: str = field(name="activation_function", default="gelu_new")
    epsilon: Positive = field(name="layer_norm_epsilon", default=1e-5)
    scale_attn_weights: bool = True
    scale_attn_by_inverse_layer_idx: bool = False

    def embed(self, tensors: Tensors, ids: Sequence[int]) -> Array:
        positions = tensors.get("wpe.weight", self.max_position_embeddings, self.hidden_size)
        return super().embed(tensors, ids) + positions[: len(ids)]

    def attention(self, tensors: Tensors, layer: int) -> dict[str, Any]:
        width = self.hidden_size
        fused_w, fused_b = _weights(tensors, f"h.{layer}.attn.c_attn", width, 3 * width)
        w_o, b_o = _weights(tensors, f"h.{layer}.attn.c_proj", width, width)
        return {
            **dict(zip(("w_q", "w_k", "w_v", "w_o"), (*np.split(fused_w, 3, axis=1), w_o), strict=True)),
            **dict(zip(("b_q", "b_k", "b_v", "b_o"), (*np.split(fused_b, 3), b_o), strict=True)),
            "causal": True,
            "scale": self._scale(layer),
        }

    def feed_forward(self, tensors: Tensors, layer: int, x: Singles) -> Singles:
        inner = _project(tensors, f"h.{layer}.mlp.c_fc", x, self.inner_size)
        return _project(tensors, f"h.{layer}.mlp.c_proj", self.activate(inner), self.hidden_size)

    def logits(self, tensors: Tensors, row: Array) -> Singles:
        return self.unembed(tensors, "lm_head.weight", self.norm(tensors, "ln_f", row))

    def _scale(self, layer: int) -> float | None:
        if self.scale_attn_weights and not self.scale_attn_by_inverse_layer_idx:
            return None
        scale = math.sqrt(self.num_attention_heads / self.hidden_size) if self.scale_attn_weights else 1.0
        return scale / (layer + 1) if self.scale_attn_by_inverse_layer_idx else scale


def _project(tensors: Tensors, name: str, x: Singles, outputs: int) -> Singles:
    weight, bias = _weights(tensors, name, x.shape[-1], outputs)
    result: Singles = x @ weight
    result += bias
    return result


def _weights(tensors: Tensors, name: str, inputs: int, outputs: int) -> tuple[Singles, Singles]:
    return tensors.get(f"{name}.weight", inputs, outputs), tensors.get(f"{name}.bias", outputs)
