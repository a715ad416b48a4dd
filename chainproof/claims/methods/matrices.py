"""Check on instances that one symmetric matrix is at least another."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from flint import arb, arb_mat
from scipy import linalg, sparse

from chainproof.claims.methods.columns import require_real
from chainproof.errors import ClaimError
from chainproof.runtime.arrays import Floats
from chainproof.verdicts import Status, Verdict

_MOST_ROWS = 5000
# How far off an entry may be, relative to its size, after the sums that produced it.
_ROUNDING = 2.0**-40


def in_matrix_order(pairs: Iterable[tuple[Any, Any]]) -> Verdict:
    """Check that A - B is positive semidefinite, for each pair (A, B) of symmetric matrices.

    Parameters
    ----------
    pairs
        Dense or sparse matrices of up to 5,000 rows, the larger of each pair first. Give A and B
        themselves: in their difference, rounding could not be told from a violation.

    Returns
    -------
    Verdict
        At best `supported`. Each pair is first scaled to a diagonal of about 1, which keeps its
        order. If every A is positive definite, away from the directions that both send to 0, the
        evidence has the `best_factor` c for which A >= c B. A witness is a vector v with
        v'Av < v'Bv, in ball arithmetic and by more than the entries' rounding.

    Examples
    --------
    >>> path = np.array([[1, -1, 0], [-1, 2, -1], [0, -1, 1]])
    >>> round(in_matrix_order([(3 * path, path)]).evidence["best_factor"], 6)
    3.0
    """
    informative, factors = 0, []
    for number, pair in enumerate(pairs):
        given = _as_matrices(pair)
        # Powers of 2 scale without rounding, so that a large entry hides no small one.
        scale = np.ldexp(1.0, -(np.frexp(abs(np.diag(given[0])) + abs(np.diag(given[1])))[1] // 2))
        larger, smaller = (matrix * np.outer(scale, scale) for matrix in given)
        values, vectors = linalg.eigh(larger - smaller, subset_by_index=(0, 0))
        if values[0] < 0 and _is_below(given[0], given[1], witness := scale * vectors[:, 0]):
            return _refutation(number, given[0], given[1], witness)
        if values[0] < -(rounding := 8 * len(larger) * _ROUNDING):
            return Verdict(Status.UNDECIDED, f"Pair {number} fails, but rounding may be the cause.")
        # Directions that both send to 0, such as a shift of all scores, could not have failed.
        sizes, axes = linalg.eigh(larger, driver="evd")
        is_flat = abs(sizes) <= rounding
        shares_flat_axes = abs(smaller @ axes[:, is_flat]).max(initial=0) <= rounding
        informative += not (shares_flat_axes and is_flat.all())
        if shares_flat_axes and sizes[-1] > rounding >= -sizes[0]:
            basis = axes[:, ~is_flat] / np.sqrt(sizes[~is_flat])
            share = float(linalg.eigvalsh(basis.T @ smaller @ basis)[-1])
            factors.append(1 / share if share > 0 else math.inf)
    if not informative:
        return Verdict(Status.VACUOUS, "No pair of matrices could have failed.")
    evidence: dict[str, float] = {"informative": informative}
    reason = f"It holds for each pair ({informative:,} in all), up to rounding"
    if len(factors) == informative:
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
    dense = [require_real(m.toarray() if sparse.issparse(m) else m) for m in pair]
    if any(matrix.dtype.kind not in "biuf" for matrix in dense):
        raise ClaimError("The entries of a matrix are real numbers.")
    matrices = [matrix.astype(float) for matrix in dense]
    for matrix in matrices:
        sizes = abs(matrix).max(axis=1) + abs(matrix).max(axis=0)
        allowed = _ROUNDING * np.minimum.outer(sizes, sizes)
        if not (np.isfinite(matrix).all() and (abs(matrix - matrix.T) <= allowed).all()):
            raise ClaimError("A matrix is not symmetric, or has an entry that is not finite.")
    return matrices


def _is_below(larger: Floats, smaller: Floats, vector: Floats) -> bool:
    doubt = _ROUNDING * float(abs(vector) @ (abs(larger) + abs(smaller)) @ abs(vector))
    if vector @ (larger - smaller) @ vector > -2 * doubt:
        return False
    column = arb_mat([[value] for value in vector.tolist()])
    form = column.transpose() * (arb_mat(larger.tolist()) - arb_mat(smaller.tolist())) * column
    return bool(form[0, 0] + 2 * arb(doubt) < 0)


def _refutation(number: int, larger: Floats, smaller: Floats, vector: Floats) -> Verdict:
    left, right = (float(vector @ matrix @ vector) for matrix in (larger, smaller))
    reason = f"For one vector, the first quadratic form is {right - left:.3g} below the second."
    witness = {"pair": number, "vector": vector.tolist(), "left side": left, "right side": right}
    return Verdict(Status.REFUTED, reason, witness=witness)
