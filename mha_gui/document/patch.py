"""The difference between two documents, small enough to keep one for every edit."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mha_gui.basics.arrays import frozen, resized
from mha_gui.document.document import Document

_PLAIN = (str, int, float, tuple)


@dataclass(frozen=True)
class _Cells:
    """The new shape, and the cells that differ from the old array resized to it."""

    shape: tuple[int, ...]
    indices: NDArray[np.intp]
    values: NDArray[Any]

    @property
    def nbytes(self) -> int:
        return self.indices.nbytes + self.values.nbytes

    def applied(self, base: NDArray[Any]) -> NDArray[Any]:
        result = resized(base, *self.shape).astype(self.values.dtype)
        result.put(self.indices, self.values)
        return frozen(result)


class _Change(NamedTuple):
    value: Any  # None takes the key out
    peak: float | None


class Patch:
    """What turns `old` into `new`, and back. It is false if they hold the same."""

    def __init__(self, old: Document, new: Document) -> None:
        self._forward: dict[str, _Change] = {}
        self._backward: dict[str, _Change] = {}
        for name in {**old.values, **new.values}:
            before, after = old.values.get(name), new.values.get(name)
            if before is after or (
                isinstance(before, _PLAIN) and isinstance(after, _PLAIN) and before == after
            ):
                continue
            if isinstance(before, np.ndarray) and isinstance(after, np.ndarray) and before.ndim == after.ndim:
                changed = _changed_cells(before, after)
                if before.shape == after.shape and not len(changed):
                    continue
                restored = changed if before.shape == after.shape else _changed_cells(after, before)
                before, after = _smaller_form(before, restored), _smaller_form(after, changed)
            self._forward[name] = _Change(after, new.peaks.get(name))
            self._backward[name] = _Change(before, old.peaks.get(name))

    def __bool__(self) -> bool:
        return bool(self._forward)

    @property
    def nbytes(self) -> int:
        changes = (*self._forward.values(), *self._backward.values())
        return sum(getattr(change.value, "nbytes", 0) for change in changes)

    def applied(self, old: Document) -> Document:
        return _changed(old, self._forward)

    def reverted(self, new: Document) -> Document:
        return _changed(new, self._backward)


def has_same_form(old: Document, new: Document) -> bool:
    """Whether they differ at most in the numbers within their arrays. A mask is part of the form."""

    def is_alike(before: Any, after: Any) -> bool:
        return isinstance(before, np.ndarray) and before.dtype != bool and before.shape == np.shape(after)

    return old.values.keys() == new.values.keys() and all(
        before is new.values[name] or is_alike(before, new.values[name])
        for name, before in old.values.items()
    )


def _changed_cells(before: NDArray[Any], after: NDArray[Any]) -> NDArray[np.intp]:
    """Those of `after` that differ from `before` resized, which is not made since it may be large."""
    shared = tuple(slice(min(sizes)) for sizes in zip(before.shape, after.shape, strict=True))
    differs = np.empty(after.shape, dtype=bool) if before.shape == after.shape else after != 0
    np.not_equal(before[shared], after[shared], out=differs[shared])
    if np.count_nonzero(differs) > 1 or np.isnan(after[differs]).any():  # NaN marks a blank
        differs[shared] &= ~(np.isnan(before[shared]) & np.isnan(after[shared]))
    return np.flatnonzero(differs)


def _smaller_form(array: NDArray[Any], changed: NDArray[np.intp]) -> _Cells | NDArray[Any]:
    return array if 16 * len(changed) > array.nbytes else _Cells(array.shape, changed, array.flat[changed])


def _changed(document: Document, changes: dict[str, _Change]) -> Document:
    values, peaks = dict(document.values), dict(document.peaks)
    for name, (value, peak) in changes.items():
        values[name] = value.applied(values[name]) if isinstance(value, _Cells) else value
        peaks.pop(name, None)
        peaks |= {} if peak is None else {name: peak}
    return Document(
        {name: value for name, value in values.items() if value is not None}, peaks, document.graph.dtype
    )
