"""Finding the part of an earlier trace that an edit left valid."""

from collections.abc import Callable

import numpy as np

from mha_gui.basics.arrays import Array, Mask, peak
from mha_gui.document.document import Document
from mha_gui.document.keys import INPUTS

Operands = tuple[Array, Array, Array | None]  # x, w and b of x @ w + b

# Times float64's 1e-16, these bound the error: as a share of the largest output, and absolutely.
_MOST_CHURN = 256
_MOST_CHURN_EVER = 4096
_SETTINGS = ("num_heads", "kv_heads", "scale", "causal", "positions", "rope_theta")


def same_layout(old: Document, new: Document) -> bool:
    """Whether only the numbers in the inputs, or which heads are off, can differ."""
    return (
        old.mask is new.mask
        and all(getattr(old, name) == getattr(new, name) for name in _SETTINGS)
        and all(np.shape(getattr(old, name)) == np.shape(getattr(new, name)) for name in INPUTS)
    )


def reproject(
    project: Callable[[Array, Array, Array | None], Array], new: Operands, old: Operands, result: Array
) -> tuple[Array, Mask]:
    """Bring `result` from the old operands to the new, and tell which of its columns that touched."""
    x, w, b = new
    rows = _differing(x, old[0], axis=1)
    columns = _differing(w, old[1], axis=0)
    if b is not None:
        columns |= b != old[2]
    touched = columns | rows.any()
    if not touched.any():
        return result, touched
    if rows.mean() + columns.mean() > 0.5:
        return project(x, w, b), touched
    result = result.copy()
    if rows.any():
        result[rows] = project(x[rows], w, b)
    if columns.any():
        result[:, columns] = project(x, w[:, columns], None if b is None else b[columns])
    return result, touched


def shift_output(
    old: Array, churn: float, change: Array, w_o_rows: Array, w_o_peak: float
) -> tuple[Array, float] | None:
    """The output after some columns of the concatenation moved by `change`, and the new churn.

    Churn adds up the magnitudes that have passed through the output since it was last computed whole, and
    so bounds its rounding error. None means that the bound is spent.
    """
    output = change @ w_o_rows
    output += old
    size = peak(output)
    churn += size + peak(change) * w_o_peak * len(w_o_rows)
    return (output, churn) if churn <= min(_MOST_CHURN * size, _MOST_CHURN_EVER) else None


def _differing(new: Array, old: Array, axis: int) -> Mask:
    if new is old:
        return np.zeros(new.shape[1 - axis], dtype=bool)
    return np.asarray((new != old).any(axis=axis))
