"""What one attention layer costs, worked out from its sizes alone."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from mha_gui.basics.errors import InputError
from mha_gui.document.document import Document
from mha_gui.document.keys import BIASES


class StepCost(NamedTuple):
    name: str
    shape: tuple[int, ...]
    weights: int
    multiply_adds: int


@dataclass(frozen=True, kw_only=True)
class Sizes:
    queries: int
    keys: int
    width: int
    source_width: int
    heads: int
    kv_heads: int
    d_k: int
    d_v: int
    output_width: int | None  # None without w_o
    biases: int = 0

    @classmethod
    def of(cls, document: Document) -> Self:
        return cls(
            queries=document.num_queries,
            keys=document.num_keys,
            width=document.width,
            source_width=document.source.shape[1],
            heads=document.num_heads,
            kv_heads=document.kv_heads,
            d_k=document.d_k,
            d_v=document.d_v,
            output_width=None if document.w_o is None else document.output_width,
            biases=sum(len(bias) for name in BIASES if (bias := getattr(document, name)) is not None),
        )

    @classmethod
    def typed(cls, tokens: int, width: int, heads: int, kv_heads: int) -> Self:
        """The usual layer: self-attention whose heads divide the width, with w_o and no biases."""
        if width % heads:
            raise InputError(f"{heads:,} heads do not divide a width of {width:,}.", "num_heads")
        if heads % kv_heads:
            raise InputError(
                f"{kv_heads:,} key-value heads cannot be shared equally among {heads:,} heads.",
                "num_kv_heads",
            )
        return cls(
            queries=tokens,
            keys=tokens,
            width=width,
            source_width=width,
            heads=heads,
            kv_heads=kv_heads,
            d_k=width // heads,
            d_v=width // heads,
            output_width=width,
        )

    @property
    def steps(self) -> list[StepCost]:
        """Only matrix products count as multiply-adds, and a mask saves none."""
        n, m, heads = self.queries, self.keys, self.heads
        maps, concat = (heads, n, m), heads * self.d_v
        steps = [
            _projection("Q", n, self.width, heads * self.d_k),
            _projection("K", m, self.source_width, self.kv_heads * self.d_k),
            _projection("V", m, self.source_width, self.kv_heads * self.d_v),
            StepCost("scores", maps, 0, math.prod(maps) * self.d_k),
            StepCost("softmax", maps, 0, 0),
            StepCost("heads", (heads, n, self.d_v), 0, math.prod(maps) * self.d_v),
            StepCost("concatenation", (n, concat), 0, 0),
        ]
        if self.output_width is not None:
            steps.append(_projection("output", n, concat, self.output_width))
        return steps

    @property
    def weights(self) -> int:
        return sum(step.weights for step in self.steps)

    @property
    def multiply_adds(self) -> int:
        return sum(step.multiply_adds for step in self.steps)

    def attention_bytes(self, bits: int) -> int:
        """Of one head's matrix."""
        return self.queries * self.keys * bits // 8

    def cache_bytes(self, bits: int) -> int:
        """Of the keys and values that are kept while generating."""
        return self.keys * self.kv_heads * (self.d_k + self.d_v) * bits // 8

    def sharing(self, kv_heads: int) -> Self:
        return replace(self, kv_heads=kv_heads)


def _projection(name: str, rows: int, inner: int, columns: int) -> StepCost:
    return StepCost(name, (rows, columns), inner * columns, rows * inner * columns)
