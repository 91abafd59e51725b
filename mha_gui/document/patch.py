"""The difference between two documents, small enough to keep one for every edit."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mha_gui.basics.arrays import frozen
from mha_gui.document.document import Document
from mha_gui.layers.layer import GIVEN, parted

_PLAIN = (str, int, float, tuple)
_ALWAYS_THERE = ("x", "context", "q_heads", "k_heads", "heads", "output")  # whatever the options are
_Block = tuple[slice, ...]


class _Cells:
    """What `array` holds that another array does not: some of the cells that both have, and its margins."""

    def __init__(self, array: NDArray[Any], shared: _Block, indices: NDArray[np.intp]) -> None:
        self._shape, self._shared, self._indices = array.shape, shared, indices
        self._values = array[shared].flat[indices]
        blocks = [(*shared[:axis], slice(along.stop, None)) for axis, along in enumerate(shared)]
        self._margins = [(block, array[block].copy() if array[block].any() else 0) for block in blocks]
        self.nbytes = indices.nbytes + self._values.nbytes
        self.nbytes += sum(getattr(values, "nbytes", 0) for _, values in self._margins)

    def applied(self, other: NDArray[Any]) -> NDArray[Any]:
        result = np.empty_like(other, shape=self._shape)
        result[self._shared] = other[self._shared]
        result[self._shared].flat[self._indices] = self._values
        for block, values in self._margins:
            result[block] = values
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
            before: Any = old.values.get(name)
            after: Any = new.values.get(name)
            if before is after or (
                isinstance(before, _PLAIN) and isinstance(after, _PLAIN) and before == after
            ):
                continue
            if _are_comparable(before, after):
                shared = tuple(slice(min(sizes)) for sizes in zip(before.shape, after.shape, strict=True))
                bits = f"u{before.itemsize}"  # so that NaN, which marks a blank, equals itself
                differs = before[shared].view(bits) != after[shared].view(bits)
                if not (count := np.count_nonzero(differs)) and before.shape == after.shape:
                    continue
                if count * (8 + before.itemsize) <= differs.size * before.itemsize:  # else whole is smaller
                    indices = np.flatnonzero(differs)
                    before, after = _Cells(before, shared, indices), _Cells(after, shared, indices)
            self._forward[name] = _Change(after, new.peaks.get(name))
            self._backward[name] = _Change(before, old.peaks.get(name))

    def __bool__(self) -> bool:
        return bool(self._forward)

    @property
    def nbytes(self) -> int:
        changes = (*self._forward.values(), *self._backward.values())
        return sum(getattr(change.value, "nbytes", 0) for change in changes)

    @property
    def drops_given(self) -> bool:
        """Whether given values go as a side effect of another change."""
        before, after = (
            sum(GIVEN in name and change.value is not None for name, change in changes.items())
            for changes in (self._backward, self._forward)
        )
        return after < before and any(GIVEN not in name for name in self._forward)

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


def lines_up(old: Document, new: Document) -> bool:
    """Whether their results can be compared cell by cell: the sizes are the same, and no token has moved."""
    old_shapes, new_shapes = (
        {name: step.shape for name, step in each.graph.named.items() if parted(name)[1] in _ALWAYS_THERE}
        for each in (old, new)
    )
    before, after = ((*each.query_labels, *(each.context_tokens or ())) for each in (old, new))
    return old_shapes == new_shapes and (before == after or sorted(before) != sorted(after))


def _are_comparable(before: Any, after: Any) -> bool:
    are_arrays = isinstance(before, np.ndarray) and isinstance(after, np.ndarray)
    return are_arrays and (before.ndim, before.dtype) == (after.ndim, after.dtype)


def _changed(document: Document, changes: dict[str, _Change]) -> Document:
    values, peaks = dict(document.values), dict(document.peaks)
    for name, (value, peak) in changes.items():
        values[name] = value.applied(values[name]) if isinstance(value, _Cells) else value
        peaks.pop(name, None)
        peaks |= {} if peak is None else {name: peak}
    return Document(
        {name: value for name, value in values.items() if value is not None}, peaks, document.graph.dtype
    )
