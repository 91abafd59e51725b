"""The difference between two documents, small enough to keep one for every edit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mha_gui.basics.arrays import frozen
from mha_gui.document.document import KEYS, Document
from mha_gui.document.resizing import resized

_PLAIN = (str, int, float, tuple)


@dataclass(frozen=True)
class _Cells:
    """An array, told as another one resized and with these cells set."""

    shape: tuple[int, ...]
    indices: NDArray[np.intp]
    values: NDArray[Any]

    @property
    def nbytes(self) -> int:
        return self.indices.nbytes + self.values.nbytes

    def applied(self, base: NDArray[Any]) -> NDArray[Any]:
        result = resized(base, *self.shape).copy()
        result.put(self.indices, self.values)
        return frozen(result)


class Patch:
    """What turns `old` into `new`, and back. It is false if they hold the same."""

    def __init__(self, old: Document, new: Document) -> None:
        self._forward: dict[str, Any] = {}
        self._backward: dict[str, Any] = {}
        for name in KEYS:
            before, after = getattr(old, name), getattr(new, name)
            if before is after:
                continue
            if isinstance(before, np.ndarray) and isinstance(after, np.ndarray):
                changed = _changed_cells(before, after, name)
                if before.shape != after.shape:
                    self._forward[name] = _told(after, changed)
                    self._backward[name] = _told(before, _changed_cells(after, before, name))
                elif len(changed):
                    self._forward[name], self._backward[name] = _told(after, changed), _told(before, changed)
            elif not isinstance(before, _PLAIN) or not isinstance(after, _PLAIN) or before != after:
                self._forward[name], self._backward[name] = after, before

    def __bool__(self) -> bool:
        return bool(self._forward)

    @property
    def nbytes(self) -> int:
        return sum(getattr(each, "nbytes", 0) for each in (*self._forward.values(), *self._backward.values()))

    def applied(self, old: Document) -> Document:
        return _changed(old, self._forward)

    def reverted(self, new: Document) -> Document:
        return _changed(new, self._backward)


def _changed_cells(before: NDArray[Any], after: NDArray[Any], name: str) -> NDArray[np.intp]:
    """Those of `after` that differ from `before` resized, which is not made since it may be large."""
    shared = tuple(slice(min(sizes)) for sizes in zip(before.shape, after.shape, strict=True))
    differs = np.empty(after.shape, dtype=bool) if before.shape == after.shape else after != 0
    np.not_equal(before[shared], after[shared], out=differs[shared])
    if name.startswith("expected_"):
        differs[shared] &= ~(np.isnan(before[shared]) & np.isnan(after[shared]))
    return np.flatnonzero(differs)


def _told(array: NDArray[Any], changed: NDArray[np.intp]) -> _Cells | NDArray[Any]:
    """In whichever way is smaller."""
    return array if 16 * len(changed) > array.nbytes else _Cells(array.shape, changed, array.take(changed))


def _changed(document: Document, changes: dict[str, Any]) -> Document:
    return document.replace(
        **{
            name: change.applied(getattr(document, name)) if isinstance(change, _Cells) else change
            for name, change in changes.items()
        }
    )
