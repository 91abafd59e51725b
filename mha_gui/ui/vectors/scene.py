"""One query of one head, flattened onto two planes: one for its keys and one for their values."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from mha_gui.basics.arrays import Array, Mask
from mha_gui.document.trace import Trace
from mha_gui.explaining.naming import token_name
from mha_gui.ui.drawing.scales import round_top

_TRIAL_DIRECTIONS = 8


class Arrow(NamedTuple):
    step: Literal["q", "k", "v"]
    row: int


class Plane(NamedTuple):
    basis: Array  # (head width, 2), orthonormal; a head of width 1 has a second column of 0
    bounds: Array  # the least and the greatest x and y to show, around the origin and every tip
    kept: float  # the part of the arrows' squared lengths that lies in the plane


@dataclass(frozen=True, eq=False)
class Scene:
    trace: Trace
    head: int
    query: int
    key_plane: Plane
    value_plane: Plane
    tips: dict[str, Array]  # of q, k and v: (rows, 2)
    unturned: dict[str, Array]  # the same before RoPE, if there is any
    output: Array  # (2,)
    scores: Array  # (m,), before scaling
    weights: Array
    allowed: Mask

    def plane_of(self, arrow: Arrow) -> Plane:
        return self.value_plane if arrow.step == "v" else self.key_plane

    def tip(self, arrow: Arrow) -> Array:
        return np.asarray(self.tips[arrow.step][arrow.row])

    def label(self, arrow: Arrow) -> str:
        document = self.trace.document
        return token_name(document.query_labels if arrow.step == "q" else document.key_labels, arrow.row)

    def columns(self, step: str) -> slice:
        """This head's part of Q, K or V, and of the weights that make it."""
        group = self.head if step == "q" else int(self.trace.kv_of_head[self.head])
        width = self.trace.document.d_v if step == "v" else self.trace.document.d_k
        return slice(group * width, (group + 1) * width)


def scene_of(trace: Trace, head: int, query: int, last: Scene | None = None, *, held: bool = False) -> Scene:
    """The planes face the way that those of `last` did, and with `held` they are exactly those."""
    document, group = trace.document, trace.kv_of_head[head]
    q, k, v = trace.q_heads[head], trace.k_heads[group], trace.v_heads[group]
    output, weights = trace.heads[head, query], trace.head_weights[head][query]
    before = {}
    if document.uses_rope and trace.has("q_normed") and trace.has("k_normed"):
        before = {"q": np.hsplit(trace.q_normed, document.num_heads)[head]}
        before["k"] = np.hsplit(trace.k_normed, document.kv_heads)[group]
    if last and held:
        keys, values = last.key_plane, last.value_plane
    else:
        others = [before["q"][query][None], before["k"]] if before else []
        keys = _best_plane(k, [q[query][None], *others], last.key_plane if last else None, q[query])
        values = _best_plane(v, [output[None]], last.value_plane if last else None)
    return Scene(
        trace,
        head,
        query,
        keys,
        values,
        tips={"q": q @ keys.basis, "k": k @ keys.basis, "v": v @ values.basis},
        unturned={step: rows @ keys.basis for step, rows in before.items()},
        output=output @ values.basis,
        scores=trace.head_map("raw_scores", head, slice(query, query + 1))[0],
        weights=weights,
        allowed=(trace.head_map("scores", head, slice(query, query + 1))[0] > -np.inf) | (weights != 0),
    )


def _best_plane(rows: Array, others: list[Array], last: Plane | None, through: Array | None = None) -> Plane:
    """The plane that keeps the most of `rows`. If it goes `through` the query, every score is kept whole."""
    width, unit = rows.shape[1], _unit(rows)
    basis = np.eye(width, 2)
    if width > 2:
        if through is not None and through.any():
            first = _unit(through)
            found = np.column_stack([first, _main_directions(unit - np.outer(unit @ first, first))])
        else:
            found = _main_directions(unit)
        plane = np.linalg.qr(found)[0][:, :2]
        # Any turn within the plane is as good, so take the one nearest to the last picture.
        left, _, right = np.linalg.svd(plane.T @ (last.basis if last and len(last.basis) == width else basis))
        basis = plane @ left @ right
    tips = np.vstack([[0, 0], *(each @ basis for each in (rows, *others))])
    # In whole steps, the picture holds still under small edits.
    step = round_top(float(np.abs(tips).max()) / 5)
    bounds = (
        np.array([(tips.min(axis=0) / step).round() - 1.2, (tips.max(axis=0) / step).round() + 1.2]) * step
    )
    kept = float(np.square(unit @ basis).sum()) if unit.any() else 1.0
    return Plane(basis, bounds, kept)


def _unit(values: Array) -> Array:
    """With squares that sum to 1, unless all are 0. Dividing by the peak first avoids overflow."""
    if not values.any():
        return values
    values = values / np.abs(values).max()
    return np.asarray(values / np.linalg.norm(values))


def _main_directions(rows: Array) -> Array:
    """The leading right singular vectors, by subspace iteration: a wide head's whole SVD is slow."""
    if rows.shape[1] <= _TRIAL_DIRECTIONS:
        return np.linalg.eigh(rows.T @ rows)[1][:, ::-1]
    span = np.random.default_rng(0).normal(size=(rows.shape[1], _TRIAL_DIRECTIONS))
    for _ in range(8):
        span = np.linalg.qr(rows.T @ (rows @ span))[0]
    narrowed = rows @ span
    return np.asarray(span @ np.linalg.eigh(narrowed.T @ narrowed)[1][:, ::-1])
