"""The immutable document: every input of one attention layer, and the notes that go with it."""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from mha_gui.basics import limits
from mha_gui.basics.arrays import Array, Mask, frozen, peak, refuse_where
from mha_gui.basics.errors import InputError, counted, shape_text
from mha_gui.document import keys


@dataclass(frozen=True, eq=False, kw_only=True)
class Document:
    """Make one with `create` and change it with `replace`: both check everything."""

    title: str = ""
    description: str = ""
    tokens: tuple[str, ...] | None = None
    context_tokens: tuple[str, ...] | None = None
    num_heads: int
    num_kv_heads: int | None = None
    scale: float | None = None
    causal: bool = False
    positions: str | None = None
    rope_theta: float = 10000.0
    disabled_heads: tuple[int, ...] = ()
    x: Array
    context: Array | None = None
    w_q: Array
    w_k: Array
    w_v: Array
    w_o: Array | None = None
    b_q: Array | None = None
    b_k: Array | None = None
    b_v: Array | None = None
    b_o: Array | None = None
    mask: Mask | None = None
    expected_output: Array | None = None  # NaN means any value
    expected_weights: Array | None = None
    decimals: int = 4
    hint: str = ""
    solution: Mapping[str, Any] | None = None
    peaks: Mapping[str, float] = field(default_factory=dict, repr=False)  # each input's largest magnitude

    @classmethod
    def create(cls, /, **values: Any) -> Self:
        for name in values:
            keys.check_key(name)
        if missing := [name for name in keys.REQUIRED if values.get(name) is None]:
            raise InputError(
                f"{', '.join(missing)} {'is' if len(missing) == 1 else 'are'} missing.", missing[0]
            )
        return cls(**_converted(values, {}))._checked()

    def replace(self, /, **changes: Any) -> Self:
        """A changed copy that shares the untouched arrays. None puts a key back to its default."""
        return dataclasses.replace(self, **_converted(changes, self.peaks))._checked()

    def as_dict(self) -> dict[str, Any]:
        """The keys that are not at their default, such that `create` gives this document again."""
        values = {name: getattr(self, name) for name in KEYS}
        return {
            name: value
            for name, value in values.items()
            if isinstance(value, np.ndarray) or name not in _DEFAULTS or value != _DEFAULTS[name]
        }

    @property
    def num_queries(self) -> int:
        return len(self.x)

    @property
    def num_keys(self) -> int:
        return len(self.source)

    @property
    def source(self) -> Array:
        """The tokens that keys and values are made from."""
        return self.x if self.context is None else self.context

    @property
    def width(self) -> int:
        return int(self.x.shape[1])

    @property
    def kv_heads(self) -> int:
        return self.num_kv_heads or self.num_heads

    @property
    def d_k(self) -> int:
        return int(self.w_q.shape[1]) // self.num_heads

    @property
    def d_v(self) -> int:
        return int(self.w_v.shape[1]) // self.kv_heads

    @property
    def output_width(self) -> int:
        return self.num_heads * self.d_v if self.w_o is None else int(self.w_o.shape[1])

    @property
    def scale_factor(self) -> float:
        return 1 / math.sqrt(self.d_k) if self.scale is None else self.scale

    @property
    def uses_rope(self) -> bool:
        return self.positions in ("rope", "rope_interleaved")

    @cached_property
    def may_overflow(self) -> bool:
        """False when the inputs' sizes alone prove that every step stays finite."""

        def projected(size: float, letter: str) -> float:
            weight, bias = self.peaks.get(f"w_{letter}", 1), self.peaks.get(f"b_{letter}", 0)
            return limits.MAX_WIDTH * size * weight + bias + 1

        tokens = max(self.peaks["x"], self.peaks.get("context", 0)) + 1
        q, k, v = (projected(tokens, letter) for letter in "qkv")
        scores = limits.MAX_WIDTH * q * k * (abs(self.scale_factor) + 1)
        written = max(v, projected(v, "o"))
        return not all(bound < 1e300 for bound in (scores, written * written, 1 / self.rope_theta))

    @property
    def multiply_adds(self) -> int:
        """Roughly the work of computing everything, to tell instant from slow."""
        weights = sum(matrix.size for name in keys.WEIGHTS if (matrix := getattr(self, name)) is not None)
        cells = self.num_heads * self.num_queries * self.num_keys
        return int(max(self.num_queries, self.num_keys) * weights + cells * (self.d_k + self.d_v + 100))

    @cached_property
    def query_labels(self) -> tuple[str, ...]:
        return self.tokens or tuple(f"t{i}" for i in range(self.num_queries))

    @cached_property
    def key_labels(self) -> tuple[str, ...]:
        if self.context is None:
            return self.query_labels
        return self.context_tokens or tuple(f"c{i}" for i in range(self.num_keys))

    @cached_property
    def allowed(self) -> Mask | None:
        """Which query may attend to which key under `causal` and `mask` together; None if all may."""
        if not self.causal:
            return self.mask
        earlier = np.tri(self.num_queries, self.num_keys, dtype=bool)
        return frozen(earlier if self.mask is None else earlier & self.mask)

    def _checked(self) -> Self:
        self._check_heads()
        limits.check_weight_count(self.num_heads, self.num_queries, self.num_keys)
        limits.check_width(self.num_heads * self.d_v, "w_v")
        self._check_shapes()
        return self

    def _check_heads(self) -> None:
        heads, columns = self.num_heads, self.w_q.shape[1]
        if columns % heads:
            divisors = ", ".join(str(count) for count in range(1, columns + 1) if columns % count == 0)
            raise InputError(
                f"num_heads cannot be {heads}: that does not divide the {counted(columns, 'column')} of w_q "
                f"into equal heads. These do: {divisors}.",
                "num_heads",
            )
        if heads % self.kv_heads:
            raise InputError(
                f"num_kv_heads is {self.kv_heads}; it should divide num_heads, which is {heads}.",
                "num_kv_heads",
            )
        if self.w_v.shape[1] % self.kv_heads:
            raise InputError(
                f"w_v has {counted(self.w_v.shape[1], 'column')}, which do not divide into "
                f"{self.kv_heads} equal heads.",
                "w_v",
            )
        if self.uses_rope and self.d_k % 2:
            raise InputError(
                f"RoPE positions rotate columns in pairs, so the head width should be even, not {self.d_k}.",
                "positions",
            )
        if self.disabled_heads and self.disabled_heads[-1] >= heads:
            raise InputError(
                f"disabled_heads holds {self.disabled_heads[-1]}, but heads are numbered 0 to {heads - 1}.",
                "disabled_heads",
            )

    def _check_shapes(self) -> None:
        if self.b_o is not None and self.w_o is None:
            raise InputError("b_o is given without w_o. Give w_o too, or leave b_o out.", "b_o")
        if self.context_tokens is not None and self.context is None:
            raise InputError("context_tokens is given without context.", "context_tokens")
        source = "x" if self.context is None else "context"
        source_rows = (self.source.shape[1], f"one per column of {source}")
        key_heads = f"{counted(self.kv_heads, 'head')} of width {self.d_k}, to match w_q"
        for name, axis, noun, (wanted, reason) in (
            ("w_q", 0, "row", (self.width, "one per column of x")),
            ("w_k", 0, "row", source_rows),
            ("w_k", 1, "column", (self.kv_heads * self.d_k, key_heads)),
            ("w_v", 0, "row", source_rows),
            ("w_o", 0, "row", (self.num_heads * self.d_v, "one per column of the concatenated heads")),
            ("b_q", 0, "value", (self.w_q.shape[1], "one per column of w_q")),
            ("b_k", 0, "value", (self.w_k.shape[1], "one per column of w_k")),
            ("b_v", 0, "value", (self.w_v.shape[1], "one per column of w_v")),
            ("b_o", 0, "value", (self.output_width, "one per column of w_o")),
            ("mask", 0, "row", (self.num_queries, "one per row of x")),
            ("mask", 1, "column", (self.num_keys, f"one per row of {source}")),
            ("tokens", 0, "label", (self.num_queries, "one per row of x")),
            ("context_tokens", 0, "label", (self.num_keys, "one per row of context")),
        ):
            if (value := getattr(self, name)) is None:
                continue
            shape = (len(value),) if isinstance(value, tuple) else value.shape
            if shape[axis] != wanted:
                size = f" ({shape_text(shape)})" if len(shape) == 2 else ""
                raise InputError(
                    f"{name}{size} has {counted(shape[axis], noun)}; it should have {wanted}: {reason}.", name
                )


KEYS = tuple(entry.name for entry in dataclasses.fields(Document) if entry.name != "peaks")
_DEFAULTS = {
    entry.name: entry.default for entry in dataclasses.fields(Document) if entry.name not in keys.REQUIRED
}


def _converted(values: Mapping[str, Any], old_peaks: Mapping[str, float]) -> dict[str, Any]:
    converted: dict[str, Any] = {}
    peaks = {name: size for name, size in old_peaks.items() if name not in values}
    for name, value in values.items():
        if value is None and name in _DEFAULTS:
            converted[name] = _DEFAULTS[name]
            continue
        held = converted[name] = keys.convert(name, value)
        if name in keys.INPUTS:
            peaks[name] = peak(held)
            if not math.isfinite(peaks[name]):
                refuse_where(~np.isfinite(held), name, held, "it should be a finite number")
    return {**converted, "peaks": peaks}
