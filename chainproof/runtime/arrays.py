"""The kinds of array that the parts pass to one another, and their dot product."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.int32]
Offsets = NDArray[np.int64]
Mask = NDArray[np.bool_]


def dot(left: Floats, right: Floats) -> float:
    """Without BLAS, whose threads spin against the kernels and change the rounding."""
    return float(np.einsum("i,i", left, right))
