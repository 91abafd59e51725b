"""Running the chain on a document, and keeping what each step gave."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from mha_gui.basics.arrays import Array, Mask, frozen, place
from mha_gui.basics.errors import InputError
from mha_gui.basics.progress import Progress, unwatched
from mha_gui.document import reuse
from mha_gui.document.document import Document
from mha_gui.document.steps import ATTENTION, Steps, merge_heads, position_angles, project

# Small heads run together to save calls; large ones run alone to stay in the processor's cache.
_WEIGHTS_PER_BATCH = 2**14
_ALL = slice(None)

HEAD_MAPS = ("raw_scores", "scores", "weights", "contribution")
STEP_NAMES = (
    *("x", "context", "x_positioned", "context_positioned", "q", "k", "v", "q_rotated", "k_rotated"),
    *(*HEAD_MAPS, "mean_weights", "entropy", "mean_entropy", "heads", "concat", "output"),
)


class Trace:
    """Every step of attention on one document. What the output does not need is made when first read.

    `compute` is the checked way to make one. `previous`, a trace made with the same steps, lends whatever
    the edits since then did not touch.
    """

    def __init__(
        self,
        document: Document,
        steps: Steps = ATTENTION,
        previous: "Trace | None" = None,
        progress: Progress = unwatched,
    ) -> None:
        self.document, self.steps = document, steps
        if previous is not None and not reuse.same_layout(previous.document, document):
            previous = None
        with np.errstate(all="ignore"):
            self._run(previous, progress)

    def _run(self, previous: "Trace | None", progress: Progress) -> None:
        document, steps = self.document, self.steps
        self.kv_of_head = steps.share_heads(document.num_heads, document.kv_heads)
        self.x_positioned: Array = self._positioned("x", previous)  # (n, width)
        self.context_positioned: Array = (
            self.x_positioned if document.context is None else self._positioned("context", previous)
        )
        self.q, q_touched = self._projected("q", previous, progress)  # (n, H * d_k)
        self.k, k_touched = self._projected("k", previous, progress)  # (m, G * d_k)
        self.v, v_touched = self._projected("v", previous, progress)  # (m, G * d_v)
        self.q_heads: Array = self._rotated(steps.split_heads(self.q, document.num_heads))  # (H, n, d_k)
        self.k_heads: Array = self._rotated(steps.split_heads(self.k, document.kv_heads))  # (G, m, d_k)
        self.v_heads: Array = steps.split_heads(self.v, document.kv_heads)  # (G, m, d_v)

        reweigh = q_touched | k_touched[self.kv_of_head]
        self.head_weights: tuple[Array, ...] = self._weighed(reweigh, previous, progress)  # H of (n, m)
        remix = reweigh | v_touched[self.kv_of_head]
        if previous is not None:
            remix[list(set(previous.document.disabled_heads) ^ set(document.disabled_heads))] = True
        self.heads: Array = self._mixed(remix, previous, progress)  # (H, n, d_v)
        progress(0.9, "Computing the output")
        self.concat: Array = frozen(steps.merge_heads(self.heads))  # (n, H * d_v)
        self._churn = 0.0
        self.output: Array = frozen(self._output(remix, previous))

    def _positioned(self, name: str, previous: "Trace | None") -> Array:
        tokens: Array = getattr(self.document, name)
        if self.document.positions != "sinusoidal":
            return tokens
        if previous is not None and getattr(previous.document, name) is tokens:
            return previous.step(f"{name}_positioned")
        return frozen(self.steps.add_positions(tokens))

    def _operands(self, name: str) -> reuse.Operands:
        tokens = self.x_positioned if name == "q" else self.context_positioned
        return tokens, getattr(self.document, f"w_{name}"), getattr(self.document, f"b_{name}")

    def _projected(self, name: str, previous: "Trace | None", progress: Progress) -> tuple[Array, Mask]:
        """Q, K or V, and which of its heads differ from `previous`."""
        progress("qkv".index(name) / 10, f"Computing {name.upper()}")
        count = self.document.num_heads if name == "q" else self.document.kv_heads
        if previous is None:
            return frozen(self.steps.project(*self._operands(name))), np.ones(count, dtype=bool)
        result, columns = reuse.reproject(
            self.steps.project, self._operands(name), previous._operands(name), previous.step(name)
        )
        return frozen(result), np.asarray(columns.reshape(count, -1).any(axis=1))

    def _rotated(self, heads: Array) -> Array:
        document = self.document
        if not document.uses_rope:
            return heads
        angles = position_angles(heads.shape[1], document.d_k, document.rope_theta)
        return frozen(self.steps.rotate(heads, angles, document.positions == "rope_interleaved"))

    def _batches(self, wanted: Mask) -> Iterator[slice]:
        size = max(1, _WEIGHTS_PER_BATCH // (self.document.num_queries * self.document.num_keys))
        for start in range(0, len(wanted), size):
            if wanted[start : start + size].any():
                yield slice(start, start + size)

    def _raw_scores(self, batch: slice, rows: slice = _ALL) -> Array:
        return self.steps.score(self.q_heads[batch, rows], self.k_heads[self.kv_of_head[batch]])

    def _scores(self, batch: slice, rows: slice = _ALL) -> Array:
        allowed = self.document.allowed
        scaled = self.steps.scale(self._raw_scores(batch, rows), self.document.scale_factor)
        return self.steps.mask(scaled, None if allowed is None else allowed[rows])

    def _weighed(self, wanted: Mask, previous: "Trace | None", progress: Progress) -> tuple[Array, ...]:
        weights = dict(enumerate(previous.head_weights)) if previous else {}
        batches = [range(len(wanted))[batch] for batch in self._batches(wanted)]
        # One block for all new weights: many smaller ones cost more in page faults than in arithmetic.
        free = np.empty((sum(map(len, batches)), self.document.num_queries, self.document.num_keys))
        for heads in batches:
            progress(0.3 + 0.4 * heads.start / len(wanted), "Computing the weights")
            block, free = free[: len(heads)], free[len(heads) :]
            block[:] = self.steps.softmax(self._scores(slice(heads.start, heads.stop)))
            weights.update(zip(heads, frozen(block), strict=True))
        return tuple(weights.values())

    def _mixed(self, wanted: Mask, previous: "Trace | None", progress: Progress) -> Array:
        """Each head's output, laid out by token so that merging the heads copies nothing."""
        document = self.document
        heads = np.empty((document.num_queries, document.num_heads, document.d_v)).swapaxes(0, 1)
        if previous is not None:
            heads[:] = previous.heads
        for batch in self._batches(wanted):
            progress(0.7 + 0.2 * batch.start / len(wanted), "Mixing the values")
            weights = self.head_weights[batch]
            stacked = weights[0][None] if len(weights) == 1 else np.array(weights)
            heads[batch] = self.steps.mix(stacked, self.v_heads[self.kv_of_head[batch]])
        heads[list(document.disabled_heads)] = 0
        return frozen(heads)

    def _output(self, remixed: Mask, previous: "Trace | None") -> Array:
        w_o, b_o = self.document.w_o, self.document.b_o
        if previous is not None and w_o is not None:
            if not remixed.any() and not previous._churn:
                old = (self.concat, previous.step("w_o"), previous.document.b_o)
                return reuse.reproject(self.steps.project, (self.concat, w_o, b_o), old, previous.output)[0]
            if 0 < remixed.mean() < 0.5 and w_o is previous.document.w_o and b_o is previous.document.b_o:
                columns = remixed.repeat(self.document.d_v)
                change = self.concat[:, columns] - previous.concat[:, columns]
                w_o_peak = self.document.peaks["w_o"]
                if shifted := reuse.shift_output(
                    previous.output, previous._churn, change, w_o[columns], w_o_peak
                ):
                    self._churn = shifted[1]
                    return shifted[0]
        return self.steps.project_output(self.concat, w_o, b_o)

    def step(self, name: str) -> Array:
        """A computed step or an input, by name."""
        if name in ("x", "context"):
            return self.document.x if name == "x" else self.document.source
        value: Array = getattr(self if name in STEP_NAMES else self.document, name)
        return value

    def head_map(self, name: str, head: int, rows: slice = _ALL) -> Array:
        """One head of a step in `HEAD_MAPS`, as (n, m) or some rows of it, without making the rest."""
        weights = self.head_weights[head]
        if name == "weights":
            return weights if rows is _ALL else weights[rows]
        with np.errstate(all="ignore"):
            if name == "contribution":
                return np.where(weights[rows] > 0, weights[rows] * self.written_lengths(head), 0)
            scores = self._raw_scores if name == "raw_scores" else self._scores
            return scores(slice(head, head + 1), rows).squeeze(0)

    def written(self, head: int, keys: slice = _ALL) -> Array:
        """What each key would add to an output row through this head, at weight 1: (m, output width)."""
        document = self.document
        values: Array = self.v_heads[self.kv_of_head[head], keys] * (head not in document.disabled_heads)
        if document.w_o is None:
            return values
        with np.errstate(all="ignore"):
            return project(values, document.w_o[head * document.d_v : (head + 1) * document.d_v], None)

    def written_lengths(self, head: int, keys: slice = _ALL) -> Array:
        written = self.written(head, keys)
        if self.document.may_overflow:  # squaring could overflow
            return np.asarray(np.hypot.reduce(np.abs(written), axis=1))
        return np.asarray(np.linalg.norm(written, axis=1))

    def head_entropy(self, head: int) -> Array:
        """Of each query's weights, in bits: 0 is one key, log2(m) is uniform."""
        weights = self.head_weights[head]
        return np.asarray(0.0 - np.einsum("ij,ij->i", weights, np.log2(np.maximum(weights, 1e-300))))

    def _all_heads(self, name: str) -> Array:
        maps = np.empty((self.document.num_heads, *self.head_weights[0].shape))
        for head in range(len(maps)):
            maps[head] = self.head_map(name, head)
        return frozen(maps)

    @cached_property
    def q_rotated(self) -> Array:
        return frozen(merge_heads(self.q_heads))

    @cached_property
    def k_rotated(self) -> Array:
        return frozen(merge_heads(self.k_heads))

    @cached_property
    def raw_scores(self) -> Array:
        """Q @ K.T: (H, n, m)."""
        return self._all_heads("raw_scores")

    @cached_property
    def scores(self) -> Array:
        """Scaled, and -inf where blocked: (H, n, m)."""
        return self._all_heads("scores")

    @cached_property
    def weights(self) -> Array:
        """(H, n, m)"""
        return self._all_heads("weights")

    @cached_property
    def contribution(self) -> Array:
        """Each weight times the length of what its key writes to the output: (H, n, m)."""
        return self._all_heads("contribution")

    @cached_property
    def mean_weights(self) -> Array:
        """(n, m)"""
        return frozen(np.asarray(sum(self.head_weights)) / self.document.num_heads)

    @cached_property
    def entropy(self) -> Array:
        """(H, n)"""
        return frozen(np.array([self.head_entropy(head) for head in range(self.document.num_heads)]))

    @property
    def mean_entropy(self) -> Array:
        """Over queries: (H,)."""
        return frozen(self.entropy.mean(axis=1))


def compute(document: Document, previous: Trace | None = None, progress: Progress = unwatched) -> Trace:
    """The trace of a document, or an `InputError` at the first value that overflows."""
    trace = Trace(document, ATTENTION, previous, progress)
    if document.may_overflow:
        _refuse_overflow(trace)
    return trace


def _refuse_overflow(trace: Trace) -> None:
    def check(name: str, values: Array, *head: int) -> None:
        if not (finite := np.isfinite(values)).all():
            where = place(name, [*head, *np.argwhere(~finite)[0]])
            largest = max(trace.document.peaks, key=trace.document.peaks.__getitem__)
            raise InputError(
                f"{where} overflows: it is past 1.8e308, the largest number there is in float64. "
                f"The largest input is {trace.document.peaks[largest]:.3g}, in {largest}.",
                largest,
            )

    for name in ("q", "k", "v", "q_rotated", "k_rotated"):
        check(name, trace.step(name))
    for head in range(trace.document.num_heads):
        with np.errstate(all="ignore"):
            check("scores", trace.head_map("raw_scores", head) * trace.document.scale_factor, head)
    check("output", trace.output)
