"""The normal distribution's cumulative function, for GELU. NumPy has no erf."""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

_REACH = 9  # beyond it the function is 0 or 1 within 1e-19
_POINTS_PER_UNIT = 512


def normal_density(x: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(np.exp(-0.5 * x * x) / math.sqrt(2 * math.pi))


def normal_cdf(x: NDArray[Any]) -> NDArray[Any]:
    """By a Taylor series about the nearest tabulated point, to the precision of x's type."""
    scaled = np.clip(x, -_REACH, _REACH) * _POINTS_PER_UNIT
    nearest = np.rint(scaled)
    offset = scaled - nearest
    with np.errstate(invalid="ignore"):
        places = nearest.astype(np.intp) + _REACH * _POINTS_PER_UNIT
    *lower, highest = _coefficients(x.dtype)
    result = highest.take(places, mode="clip")
    for coefficient in reversed(lower):
        result *= offset
        result += coefficient.take(places, mode="clip")
    return np.asarray(result)


@cache
def _coefficients(dtype: np.dtype[Any]) -> list[NDArray[Any]]:
    x = np.linspace(-_REACH, _REACH, 2 * _REACH * _POINTS_PER_UNIT + 1)
    density = normal_density(x)
    exact = np.array([math.erfc(-each / math.sqrt(2)) / 2 for each in x.tolist()])
    exact[0] = density[0] = 0  # so that a huge negative x times this stays 0
    terms = [exact, density, -x * density / 2, (x**2 - 1) * density / 6, (3 * x - x**3) * density / 24]
    needed = terms if dtype == np.float64 else terms[:2]
    return [(term / _POINTS_PER_UNIT**power).astype(dtype) for power, term in enumerate(needed)]
