"""Shrinking a map to the pixels it gets. Each pixel keeps its strongest cell, so thin lines survive."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def pooled(values: NDArray[Any], height: int, width: int, *, signed: bool = False) -> NDArray[Any]:
    if values.shape[0] <= height and values.shape[1] <= width:
        return values
    if not signed:
        return _largest(_largest(values, height, 0), width, 1)
    finite = np.where(np.isfinite(values), values, 0)
    above, below = pooled(finite, height, width), pooled(-finite, height, width)
    return np.where(above >= below, above, -below)


def _largest(values: NDArray[Any], size: int, axis: int) -> NDArray[Any]:
    count = values.shape[axis]
    if count <= size:
        return values
    edges = np.arange(size + 1) * count // size
    result: NDArray[Any] = values.take(edges[:-1], axis)
    for offset in range(1, -(-count // size)):
        np.maximum(result, values.take(np.minimum(edges[:-1] + offset, edges[1:] - 1), axis), out=result)
    return result
