"""Smooth functions of y as piecewise polynomials, so that one compiled loop serves every link."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from chainproof.runtime.arrays import Floats
from chainproof.runtime.compiled import kernel

TERMS = 6
_MOST_CELLS = 2**13
_NODES = (1 - np.cos(np.pi * (np.arange(TERMS) + 0.5) / TERMS)) / 2
# Interpolation at Chebyshev nodes errs most at the ends and the middle of a cell.
_CHECKS = np.array([1e-3, 0.5, 1 - 1e-3])


@dataclass(frozen=True, eq=False)
class PolynomialTable:
    """Several functions on (-radius, radius), cut into equal cells.

    Function f is the polynomial `coefficients[f * cells + cell]`, lowest power first, in the
    position t in [0, 1) within the cell: `cell + t = (y + radius) * scale`.
    """

    coefficients: Floats
    radius: float
    cells: int

    @property
    def scale(self) -> float:
        return self.cells / (2 * self.radius)


def tabulate(
    functions: Callable[[Floats], Floats],
    radius: float,
    tolerance: float = 1e-12,
) -> PolynomialTable | None:
    """Tabulate `functions`, which maps m points to an array of shape (..., m).

    Cells are halved until each error is below `tolerance` times max(1, |value|). The answer is
    None where that takes too many, as it does at a kink.
    """
    cells = int(np.clip(32 * radius, 16, 256))
    while cells <= _MOST_CELLS:
        positions = np.arange(cells)[:, None] + np.concatenate([_NODES, _CHECKS])
        values = np.asarray(functions((positions * (2 * radius / cells) - radius).ravel()))
        if not np.isfinite(values).all():
            return None
        at_nodes, at_checks = np.hsplit(values.reshape(-1, positions.shape[1]), [TERMS])
        coefficients = np.linalg.solve(np.vander(_NODES, increasing=True), at_nodes.T).T
        error = coefficients @ np.vander(_CHECKS, TERMS, increasing=True).T - at_checks
        if (np.abs(error) <= tolerance * np.maximum(1, np.abs(at_checks))).all():
            return PolynomialTable(np.ascontiguousarray(coefficients), radius, cells)
        cells *= 2
    return None


def covering_radius(largest: float) -> float:
    """A power of two safely above `largest`, so that nearby ranges share one table."""
    return float(2 ** np.ceil(np.log2(max(4.0, 1.001 * largest))))


@kernel
def locate(y: float, radius: float, scale: float) -> tuple[np.uint64, float]:
    """The cell of y and its position there. The caller makes sure that |y| < radius."""
    position = y * scale + radius * scale
    start = np.floor(position)
    return np.uint64(np.int64(start)), position - start


@kernel
def value_at(coefficients: Floats, piece: np.uint64, t: float) -> float:
    c = coefficients
    high = c[piece, 3] + t * (c[piece, 4] + t * c[piece, 5])
    return c[piece, 0] + t * (c[piece, 1] + t * (c[piece, 2] + t * high))


@kernel
def slope_at(coefficients: Floats, piece: np.uint64, t: float) -> float:
    """The derivative in t; times `scale`, that in y."""
    c = coefficients
    high = 3 * c[piece, 3] + t * (4 * c[piece, 4] + t * 5 * c[piece, 5])
    return c[piece, 1] + t * (2 * c[piece, 2] + t * high)
