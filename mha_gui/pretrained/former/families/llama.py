"""Llama: RoPE, grouped heads, RMS norms and a gated feed-forward block."""

from collections.abc import Mapping
from typing import Any, ClassVar

from msgspec import Struct, field

from mha_gui.basics.arrays import Array
from mha_gui.pretrained.former.families.base import Count, Family, Positive, linear, projection
from mha_gui.pretrained.former.families.functions import rms_norm
from mha_gui.pretrained.former.tensors import Singles, Tensors

_PLAIN_ROPE = {"rope_type": "default", "type": "default", "factor": 1, "partial_rotary_factor": 1}


class _Rope(Struct, frozen=True):
    rope_theta: Positive | None = None


class Llama(Family, kw_only=True, frozen=True):
    embedding = "embed_tokens.weight"
    norms = ("layers.{}.input_layernorm", "layers.{}.post_attention_layernorm")
    fixed: ClassVar[Mapping[str, Any]] = {
        **{f"rope_scaling.{key}": value for key, value in _PLAIN_ROPE.items()},
        **{f"rope_parameters.{key}": value for key, value in _PLAIN_ROPE.items()},
        "partial_rotary_factor": 1,
        "rope_interleaved": False,
        "sliding_window": None,
    }

    vocab_size: Count = 32000
    hidden_size: Count = 4096
    intermediate_size: Count = 11008
    num_hidden_layers: Count = 32
    num_attention_heads: Count = 32
    max_position_embeddings: Count = 2048
    hidden_act: str = "silu"
    epsilon: Positive = field(name="rms_norm_eps", default=1e-6)
    tie_word_embeddings: bool = False
    num_key_value_heads: Count | None = None
    head_dim: Count | None = None
    attention_bias: bool = False
    mlp_bias: bool = False
    rope_theta: Positive = 10000.0
    rope_scaling: _Rope | None = None
    rope_parameters: _Rope | None = None

    def attention(self, tensors: Tensors, layer: int) -> dict[str, Any]:
        width, heads = self.hidden_size, self.num_attention_heads
        kv_heads, d_k = self.num_key_value_heads or heads, self.head_dim or width // heads
        keys: dict[str, Any] = {
            "num_kv_heads": None if kv_heads == heads else kv_heads,
            "causal": True,
            "positions": "rope",
            "rope_theta": (self.rope_scaling or self.rope_parameters or _Rope()).rope_theta
            or self.rope_theta,
        }
        for letter, inputs, outputs in (
            ("q", width, heads * d_k),
            ("k", width, kv_heads * d_k),
            ("v", width, kv_heads * d_k),
            ("o", heads * d_k, width),
        ):
            name = f"layers.{layer}.self_attn.{letter}_proj"
            keys |= projection(tensors, letter, name, inputs, outputs, bias=self.attention_bias)
        return keys

    def feed_forward(self, tensors: Tensors, layer: int, x: Singles) -> Singles:
        def project(part: str, x: Singles, outputs: int) -> Singles:
            return linear(tensors, f"layers.{layer}.mlp.{part}_proj", x, outputs, bias=self.mlp_bias)

        inner = self.activate(project("gate", x, self.inner_size)) * project("up", x, self.inner_size)
        return project("down", inner, self.hidden_size)

    def logits(self, tensors: Tensors, row: Array) -> Singles:
        return self.unembed(tensors, "lm_head.weight", self.norm(tensors, "norm", row))

    def norm(self, tensors: Tensors, name: str, stream: Array) -> Array:
        return rms_norm(stream, tensors.get(f"{name}.weight", self.hidden_size), self.epsilon)
