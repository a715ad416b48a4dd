"""Check on instances that one symmetric matrix is at least another."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from flint import arb, arb_mat
from scipy import linalg, sparse

from chainproof.errors import ClaimError
from chainproof.runtime.arrays import Floats
from chainproof.verdicts import Status, Verdict

_MOST_ROWS = 5000
# How far off an entry may be, relative to the largest, after the sums that produced it.
_ROUNDING = 2.0**-40


def in_matrix_order(pairs: Iterable[tuple[Any, Any]]) -> Verdict:
    """Check that A - B is positive semidefinite, for each pair (A, B) of symmetric matrices.

    Parameters
    ----------
    pairs
        Dense or sparse matrices of up to 5,000 rows, the larger of each pair first.

    Returns
    -------
    Verdict
        At best `supported`. Its evidence has the `least_margin`, the least eigenvalue of A - B
        away from the directions that both send to 0. Where B is positive definite there, it also
        has the `best_factor` c for which A >= c B. A witness is a vector v with v'Av < v'Bv, in
        ball arithmetic and by more than the entries' rounding.

    >>> path = np.array([[1, -1, 0], [-1, 2, -1], [0, -1, 1]])
    >>> round(in_matrix_order([(3 * path, path)]).evidence["best_factor"], 6)
    3.0
    """
    margins, factors = [], []
    for number, pair in enumerate(pairs):
        larger, smaller = _as_matrices(pair)
        rounding = _ROUNDING * max(abs(larger).max(), abs(smaller).max())
        values, vectors = linalg.eigh(larger - smaller)
        if values[0] < 0 and _is_below(larger, smaller, vectors[:, 0], rounding):
            return _refutation(number, larger, smaller, vectors[:, 0])
        # Directions that both send to 0, such as a shift of all scores, could not have failed.
        basis = linalg.orth(np.hstack([larger, smaller]), rcond=len(larger) * _ROUNDING)
        if basis.size:
            a, b = (basis.T @ matrix @ basis for matrix in (larger, smaller))
            margins.append(float(linalg.eigvalsh(a - b)[0]))
            if linalg.eigvalsh(b)[0] > len(b) * rounding:
                factors.append(float(linalg.eigvalsh(a, b)[0]))
    if not margins:
        return Verdict(Status.VACUOUS, "No pair of matrices could have failed.")
    evidence = {"informative": len(margins), "least_margin": min(margins)}
    reason = f"It holds for all {len(margins):,} pairs, with least margin {min(margins):.3g}"
    if factors:
        evidence["best_factor"] = min(factors)
        reason += f". The smaller side could be {min(factors):.3g} times as large"
    return Verdict(Status.SUPPORTED, f"{reason}.", evidence=evidence)


def _as_matrices(pair: Any) -> list[Floats]:
    if not (isinstance(pair, tuple | list) and len(pair) == 2):
        raise ClaimError("Give a list of pairs of matrices, as in [(larger, smaller)].")
    shapes = [np.shape(matrix) for matrix in pair]
    if shapes[0] != shapes[1] or len(shapes[0]) != 2 or not 0 < shapes[0][0] == shapes[0][1]:
        raise ClaimError(f"A pair is two square matrices of one size, not of shapes {shapes}.")
    if shapes[0][0] > _MOST_ROWS:
        raise ClaimError(f"A matrix has at most {_MOST_ROWS:,} rows.")
    matrices = [np.asarray(m.toarray() if sparse.issparse(m) else m, dtype=float) for m in pair]
    for matrix in matrices:
        if not abs(matrix - matrix.T).max() <= _ROUNDING * abs(matrix).max() < math.inf:
            raise ClaimError("A matrix is not symmetric, or has an entry that is not finite.")
    return matrices


def _is_below(larger: Floats, smaller: Floats, vector: Floats, rounding: float) -> bool:
    """Each entry that is not 0 may be off by `rounding`."""
    doubt = rounding * float(abs(vector) @ ((larger != 0) | (smaller != 0)) @ abs(vector))
    if vector @ (larger - smaller) @ vector > -2 * doubt:
        return False
    column = arb_mat([[value] for value in vector.tolist()])
    form = column.transpose() * (arb_mat(larger.tolist()) - arb_mat(smaller.tolist())) * column
    return bool(form[0, 0] + 2 * arb(doubt) < 0)


def _refutation(number: int, larger: Floats, smaller: Floats, vector: Floats) -> Verdict:
    left, right = (float(vector @ matrix @ vector) for matrix in (larger, smaller))
    reason = (
        f"For one vector, the two quadratic forms read {left:.6g} >= {right:.6g}, which is false."
    )
    witness = {"pair": number, "vector": vector.tolist(), "left side": left, "right side": right}
    return Verdict(Status.REFUTED, reason, witness=witness)
