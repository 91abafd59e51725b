"""The difference between two documents, small enough to keep one for every edit."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mha_gui.core.arrays import frozen
from mha_gui.core.document import KEYS, Document
from mha_gui.core.reshape import resized


@dataclass(frozen=True)
class _Cells:
    """An array, told as another one resized and with these cells set."""

    shape: tuple[int, ...]
    indices: NDArray[np.intp]
    values: NDArray[Any]

    def applied(self, base: NDArray[Any]) -> NDArray[Any]:
        result = resized(base, *self.shape).copy()
        result.put(self.indices, self.values)
        return frozen(result)


class Patch:
    """What turns `old` into `new`. It is false if they hold the same."""

    def __init__(self, old: Document, new: Document) -> None:
        self._changes: dict[str, Any] = {}
        self.nbytes = 0
        for name in KEYS:
            before, after = getattr(old, name), getattr(new, name)
            if before is after:
                continue
            if isinstance(before, np.ndarray) and isinstance(after, np.ndarray):
                self._add_array(name, before, after)
            elif isinstance(before, np.ndarray) or isinstance(after, np.ndarray) or name == "solution":
                self._changes[name] = after
                self.nbytes += getattr(after, "nbytes", 0)
            elif before != after:
                self._changes[name] = after

    def _add_array(self, name: str, before: NDArray[Any], after: NDArray[Any]) -> None:
        base = resized(before, *after.shape)
        differs = base != after
        if name.startswith("expected_"):
            differs &= ~(np.isnan(base) & np.isnan(after))
        count = int(np.count_nonzero(differs))
        if count > after.size // 2:
            self._changes[name] = after
            self.nbytes += after.nbytes
        elif count or before.shape != after.shape:
            indices = np.flatnonzero(differs)
            self._changes[name] = _Cells(after.shape, indices, after.take(indices))
            self.nbytes += 16 * count

    def __bool__(self) -> bool:
        return bool(self._changes)

    def applied(self, old: Document) -> Document:
        return old.replace(
            **{
                name: change.applied(getattr(old, name)) if isinstance(change, _Cells) else change
                for name, change in self._changes.items()
            }
        )
