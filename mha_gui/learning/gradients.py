"""Backpropagation: the chain of `steps`, run backward. `d_a` is the gradient with respect to `a`."""

from collections.abc import Callable, Collection

import numpy as np

from mha_gui.basics.arrays import Array
from mha_gui.basics.progress import Progress, unwatched
from mha_gui.document import steps
from mha_gui.document.keys import INPUTS
from mha_gui.document.trace import Trace

ByHead = Callable[[int], Array]
"""Gives one head's (n, m) matrix, so that all heads need never be held at once."""


def softmax_backward(weights: Array, d_weights: Array) -> Array:
    """The gradient of the scores. A blocked key weighs 0, so it gets none."""
    return np.asarray(weights * (d_weights - (weights * d_weights).sum(axis=-1, keepdims=True)))


def backpropagate(
    trace: Trace,
    d_output: Array,
    d_weights: ByHead | None = None,
    wanted: Collection[str] = INPUTS,
    progress: Progress = unwatched,
) -> dict[str, Array]:
    """From a loss's gradient at the output and at the attention weights to each wanted input."""
    document = trace.document
    gradients: dict[str, Array] = {}

    def through_projection(letter: str, name: str, tokens: Array, d_result: Array) -> None:
        """result = tokens @ w + b. Tokens that feed several projections add up their gradients."""
        if f"w_{letter}" in wanted:
            gradients[f"w_{letter}"] = tokens.T @ d_result
        if f"b_{letter}" in wanted and getattr(document, f"b_{letter}") is not None:
            gradients[f"b_{letter}"] = d_result.sum(axis=0)
        if name in wanted or name == "concat":
            gradients[name] = gradients.get(name, 0) + d_result @ trace.step(f"w_{letter}").T

    with np.errstate(all="ignore"):
        if document.w_o is not None:
            through_projection("o", "concat", trace.concat, d_output)
        d_heads = steps.split_heads(gradients.pop("concat", d_output), document.num_heads)
        d_q, d_k, d_v = _through_heads(trace, d_heads, d_weights, progress)
        # Sinusoidal positions only add a constant, which passes the gradient on unchanged.
        source = "x" if document.context is None else "context"
        through_projection("q", "x", trace.x_positioned, d_q)
        progress(0.8, "Backpropagating")
        through_projection("k", source, trace.context_positioned, d_k)
        progress(0.9, "Backpropagating")
        through_projection("v", source, trace.context_positioned, d_v)
    return {name: gradients[name] for name in INPUTS if name in gradients}


def _through_heads(
    trace: Trace, d_heads: Array, d_weights_of: ByHead | None, progress: Progress
) -> tuple[Array, Array, Array]:
    """The gradients of Q, K and V. Heads that share keys and values add up theirs."""
    document = trace.document
    d_q, d_k, d_v = (np.zeros_like(heads) for heads in (trace.q_heads, trace.k_heads, trace.v_heads))
    for head, (shared, weights) in enumerate(zip(trace.kv_of_head, trace.head_weights, strict=True)):
        progress(0.7 * head / document.num_heads, "Backpropagating")
        d_weights = np.zeros_like(weights) if d_weights_of is None else d_weights_of(head)
        if head not in document.disabled_heads:  # head = weights @ V
            d_weights = d_weights + d_heads[head] @ trace.v_heads[shared].T
            d_v[shared] += weights.T @ d_heads[head]
        d_scores = softmax_backward(weights, d_weights) * document.scale_factor
        d_q[head] = d_scores @ trace.k_heads[shared]  # scores = Q @ K.T
        d_k[shared] += d_scores.T @ trace.q_heads[head]
    return (
        steps.merge_heads(_turned_back(trace, d_q)),
        steps.merge_heads(_turned_back(trace, d_k)),
        steps.merge_heads(d_v),
    )


def _turned_back(trace: Trace, d_rotated: Array) -> Array:
    """A rotation's transpose is the rotation by the opposite angle."""
    document = trace.document
    if not document.uses_rope:
        return d_rotated
    angles = steps.position_angles(d_rotated.shape[1], document.d_k, document.rope_theta)
    return steps.rotate(d_rotated, -angles, document.positions == "rope_interleaved")
