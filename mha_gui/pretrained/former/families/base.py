"""What a family of models supplies around the core's attention."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, ClassVar

import msgspec
import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.pretrained.former.families.functions import ACTIVATIONS, layer_norm
from mha_gui.pretrained.former.tensors import Singles, Tensors

Count = Annotated[int, msgspec.Meta(ge=1, le=2**31)]
Positive = Annotated[float, msgspec.Meta(gt=0)]

_ROWS_PER_BATCH = 8


class Family(msgspec.Struct, kw_only=True, frozen=True):
    """The settings of a config.json, under the names and with the defaults of transformers.

    The stream of tokens, its norms and attention are float64. Feed-forward blocks and the prediction head
    read only normalised values, and run in float32 as they do in transformers.
    """

    norm_first: ClassVar[bool] = True  # each block reads a normalised stream; otherwise the sum is normalised
    predicts_next: ClassVar[bool] = True
    embedding: ClassVar[str]
    norms: ClassVar[tuple[str, str]]  # of attention and of the feed-forward block, with {} for the layer
    fixed: ClassVar[Mapping[str, Any]] = {}  # settings that we implement only at these values

    vocab_size: Count
    hidden_size: Count
    intermediate_size: Count | None
    num_hidden_layers: Count
    num_attention_heads: Count
    max_position_embeddings: Count
    hidden_act: str
    epsilon: Positive
    tie_word_embeddings: bool = True
    architectures: list[str] | None = None

    @property
    def inner_size(self) -> int:
        return self.intermediate_size or 4 * self.hidden_size

    def embed(self, tensors: Tensors, ids: Sequence[int]) -> Array:
        """The stream that enters layer 0: (n, width)."""
        return tensors.rows(self.embedding, ids, self.vocab_size, self.hidden_size).astype(np.float64)

    def attention(self, tensors: Tensors, layer: int) -> dict[str, Any]:
        """The layer's weights, biases and options, as the keys of a document."""
        raise NotImplementedError

    def feed_forward(self, tensors: Tensors, layer: int, x: Singles) -> Singles:
        raise NotImplementedError

    def logits(self, tensors: Tensors, row: Array) -> Singles:
        """A score for every token of the vocabulary, from one row of the last layer's stream."""
        raise NotImplementedError

    def predicted_row(self, tensors: Tensors, labels: Sequence[str]) -> int | None:
        """The token at which the model predicts, if it is a language model."""
        has_head = self.tie_word_embeddings or "lm_head.weight" in tensors
        other_task = any("For" in name and "LM" not in name for name in self.architectures or ())
        return len(labels) - 1 if has_head and not other_task else None

    def norm(self, tensors: Tensors, name: str, stream: Array) -> Array:
        gain, bias = (tensors.get(f"{name}.{part}", self.hidden_size) for part in ("weight", "bias"))
        return layer_norm(stream, gain, bias, self.epsilon)

    def activate(self, x: Singles) -> Singles:
        """In place, and a few rows at a time to stay in the processor's cache."""
        for start in range(0, len(x), _ROWS_PER_BATCH):
            rows = slice(start, start + _ROWS_PER_BATCH)
            x[rows] = ACTIVATIONS[self.hidden_act](x[rows])
        return x

    def unembed(self, tensors: Tensors, name: str, row: Array | Singles) -> Singles:
        table = self.embedding if self.tie_word_embeddings and name not in tensors else name
        blocks = tensors.row_blocks(table, self.vocab_size, self.hidden_size)
        return np.concatenate([block @ row.astype(np.float32) for block in blocks])


def linear(tensors: Tensors, name: str, x: Singles, outputs: int, *, bias: bool = True) -> Singles:
    """A PyTorch Linear, whose weight is (out, in)."""
    result: Singles = x @ tensors.get(f"{name}.weight", outputs, x.shape[-1]).T
    if bias:
        result += tensors.get(f"{name}.bias", outputs)
    return result


def projection(
    tensors: Tensors, letter: str, name: str, inputs: int, outputs: int, *, bias: bool = True
) -> dict[str, Singles]:
    """A PyTorch Linear as a document's w_q and b_q, or those of another letter."""
    keys = {f"w_{letter}": tensors.get(f"{name}.weight", outputs, inputs).T}
    return keys | {f"b_{letter}": tensors.get(f"{name}.bias", outputs)} if bias else keys
