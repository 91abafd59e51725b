"""What families are declared with: each method gives a layer of a document, from the names of its tensors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mha_gui.basics.arrays import Array, frozen
from mha_gui.basics.errors import InputError, quoted
from mha_gui.pretrained.files.tensors import Singles, TensorFiles
from mha_gui.trained.buckets import BucketBias
from mha_gui.trained.config import Config
from mha_gui.trained.linear import Tensors

LayerKeys = dict[str, Any]

_ACTIVATIONS = {
    **{name: name for name in ("gelu", "relu", "silu", "sigmoid", "tanh")},
    **dict.fromkeys(("gelu_new", "gelu_fast", "gelu_pytorch_tanh"), "gelu_tanh"),
    "swish": "silu",
}


@dataclass(frozen=True, eq=False)
class Prompt:
    """What a model reads."""

    ids: tuple[int, ...] = ()
    target_ids: tuple[int, ...] = ()  # of a decoder that follows an encoder
    patches: Array | None = None


def activation_of(config: Config) -> str:
    if (name := _ACTIVATIONS.get(config.hidden_act)) is None:
        raise InputError(
            f"config.json has the activation {quoted(config.hidden_act)}, which is not implemented. "
            f"These are: {', '.join(_ACTIVATIONS)}."
        )
    return name


def residual(*layers: LayerKeys, parallel: bool = False) -> LayerKeys:
    return {"type": "residual", "layers": layers, "parallel": parallel}


class Parts:
    """Arrays are made once, so that documents for different texts share them."""

    def __init__(self, config: Config, tensors: TensorFiles, words: tuple[str, ...], special: dict[str, int]):
        self.config, self.tensors, self.special, self._words = config, tensors, special, words
        self.width, self.inner = config.hidden_size, config.intermediate_size or 4 * config.hidden_size
        self.blocks, self.activation = range(config.num_hidden_layers), activation_of(config)
        self._layers = Tensors(tensors.names, tensors.get, config)
        self._made: dict[str, Any] = {}

    def forget(self) -> None:
        """Let go of the weights read so far."""
        self._made.clear()
        self.tensors.held.clear()

    def has(self, name: str) -> bool:
        return name in self.tensors.names

    def embedding(self, name: str, ids: Sequence[int], positions: str = "", **keys: Any) -> LayerKeys:
        table = self.tensors.get(f"{name}.weight", self.config.vocab_size, self.width)
        if positions:
            keys["position_table"] = self.table(positions, self.config.max_position_embeddings)
        return {"type": "embedding", "vocabulary": self._words, "ids": tuple(ids), "table": table, **keys}

    def table(self, name: str, rows: int) -> Singles:
        return self.tensors.get(f"{name}.weight", rows, self.width)

    def layer_norm(self, name: str, epsilon: float | None = None) -> LayerKeys:
        gain, bias = (self.tensors.get(f"{name}.{part}", self.width) for part in ("weight", "bias"))
        return {"type": "norm", "gain": gain, "bias": bias, "epsilon": epsilon or self.config.epsilon}

    def rms_norm(self, name: str, times: float = 1) -> LayerKeys:
        if name not in self._made:
            stored = self.tensors.get(f"{name}.weight", self.width)
            self._made[name] = frozen((stored + self.config.gain_offset) * times)
        return {"type": "norm", "kind": "rms", "gain": self._made[name], "epsilon": self.config.epsilon}

    def attention(self, name: str, tokens: int = 0, **keys: Any) -> LayerKeys:
        """`tokens` sizes a position bias."""
        if name not in self._made:
            if name not in self._layers.names():
                raise InputError(f"The weights lack {name}, which config.json implies.")
            self._made[name] = {
                key: frozen(value) if isinstance(value, np.ndarray) else value
                for key, value in self._layers.fields(name).items()
                if key != "unrecorded"
            }
        layer = {"type": "attention", **self._made[name], **keys}
        if isinstance(bias := layer.get("score_bias"), BucketBias):
            stack = name.partition(".")[0]  # whose blocks share one bias
            if stack not in self._made or self._made[stack].shape[1] != tokens:
                self._made[stack] = frozen(bias.scores(tokens, tokens))
            layer["score_bias"] = self._made[stack]
        return layer

    def dense(self, name: str, inputs: int, outputs: int, activation: str = "none") -> LayerKeys:
        """Most store their weight as (out, in), as PyTorch does. GPT-2 stores (in, out)."""
        is_turned = self.config.model_type != "gpt2" or name.startswith(("wte", "lm_head"))
        if name not in self._made:
            weight = self.tensors.get(
                f"{name}.weight", *((outputs, inputs) if is_turned else (inputs, outputs))
            )
            self._made[name] = weight.T if is_turned else weight
        bias = self.tensors.get(f"{name}.bias", outputs) if self.has(f"{name}.bias") else None
        return {"type": "dense", "w": self._made[name], "b": bias, "activation": activation}

    def feed_forward(self, up: str, down: str, gate: str = "") -> tuple[LayerKeys, LayerKeys]:
        if self.has(f"{up}.bias") and not self.config.mlp_bias:
            raise InputError(f"The weights hold {up}.bias, but mlp_bias in config.json says there is none.")
        first = self.dense(up, self.width, self.inner, self.activation)
        if gate:
            opening = self.dense(gate, self.width, self.inner)
            first |= {"w_gate": opening["w"], "b_gate": opening["b"]}
        return first, self.dense(down, self.inner, self.width)

    def prediction(self, name: str, tied_to: str, *biases: str) -> LayerKeys:
        """A probability for each token. Of `biases`, the first that the model has is used."""
        is_tied = self.config.tie_word_embeddings and not self.has(f"{name}.weight")
        layer = self.dense(tied_to if is_tied else name, self.width, self.config.vocab_size, "softmax")
        if bias := next(filter(self.has, biases), None):
            layer["b"] = self.tensors.get(bias, self.config.vocab_size)
        return layer

    def next_token(self, norm: LayerKeys, name: str, tied_to: str) -> list[LayerKeys]:
        """How a decoder ends. One that was trained for another task predicts no token."""
        has_head = self.config.tie_word_embeddings or self.has(f"{name}.weight")
        tasks = self.config.architectures or ()
        if not has_head or any(
            "For" in task and "LM" not in task and "Generation" not in task for task in tasks
        ):
            return [norm]
        return [{"type": "select"}, norm, self.prediction(name, tied_to)]

    def masked_token(self, ids: Sequence[int], *head: LayerKeys) -> list[LayerKeys]:
        """How an encoder ends, if the text has a mask token to fill in."""
        mask = self.special.get("mask", -1)
        return [{"type": "select", "row": ids.index(mask)}, *head] if mask in ids else []
