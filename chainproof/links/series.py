"""The order in which an infinite sum is added up: outward in rings, until one changes nothing."""

import itertools
from collections.abc import Iterator

import numpy as np
import sympy as sp

from chainproof.errors import InputError

MAX_REACH = 2**14

_EDGES = (0, *np.geomspace(12, MAX_REACH, 26).round().astype(int).tolist())


def rings(series: sp.Sum) -> Iterator[list[int]]:
    """The values of the index, nearest to 0 first. A sum that needs more of them is refused."""
    ((_, first, last),) = series.limits
    centre, low, high = int(min(max(0, first), last)), float(first), float(last)
    for inner, outer in itertools.pairwise(_EDGES):
        ring = {centre + side * distance for distance in range(inner, outer) for side in (-1, 1)}
        yield sorted(index for index in ring if low <= index <= high)
    raise InputError(
        f"{str(series)[:80]} does not settle within {MAX_REACH} terms: its terms fall too "
        "slowly, or y is too far out."
    )
