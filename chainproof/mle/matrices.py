"""The derivatives of the log-likelihood in the scores, at any scores, for a fixed link."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from chainproof.data.comparisons import Comparisons
from chainproof.errors import InputError
from chainproof.graphs.adjacency import laplacian_of
from chainproof.links.expectations import score_moment
from chainproof.links.specification import LinkSpec
from chainproof.mle.likelihoods.pairwise import PairLikelihood
from chainproof.mle.premises import link_for
from chainproof.runtime.arrays import Floats


def gradient(data: Comparisons, link: LinkSpec, scores: ArrayLike) -> Floats:
    """The derivative of the log-likelihood in each of the `scores`, as an array.

    `data` and `link` are as for `hessian`.

    >>> gradient(cp.Comparisons.from_arrays([0], [1], [1]), "bradley-terry", [0, 0])
    array([ 0.5, -0.5])
    """
    likelihood, point = _at(data, link, scores, "gradient")
    return likelihood.gradient(point)


def hessian(data: Comparisons, link: LinkSpec, scores: ArrayLike) -> sparse.csr_array:
    """The Hessian of minus the log-likelihood: a Laplacian that weighs a row by -g_2(x; y).

    Parameters
    ----------
    data
        Comparisons without covariates. Rows and columns follow its subjects.
    link
        A link with no free parameter.
    scores
        One for each subject.

    Returns
    -------
    A symmetric sparse array.

    Examples
    --------
    >>> data = cp.Comparisons.from_arrays([0, 1], [1, 2], [1, -1])
    >>> hessian(data, "bradley-terry", [0, 0, 0]).diagonal().round(9).tolist()
    [0.25, 0.5, 0.25]
    """
    likelihood, point = _at(data, link, scores, "Hessian")
    return laplacian_of(data.n, data.a, data.b, likelihood.expand(point).weights)


def fisher_information(data: Comparisons, link: LinkSpec, scores: ArrayLike) -> sparse.csr_array:
    """The variance of the gradient on this schedule, as a sparse array, if the `scores` are true.

    `data` and `link` are as for `hessian`. For a smooth link it is the mean of that over the
    outcomes.

    >>> data = cp.Comparisons.from_arrays([0], [1], [0.3])
    >>> round(float(fisher_information(data, "normal:sigma=2", [0, 1])[0, 0]), 9)
    0.25
    """
    likelihood, point = _at(data, link, scores, "Fisher information")
    each = score_moment(likelihood.link, point[data.a] - point[data.b], 2)
    return laplacian_of(data.n, data.a, data.b, each if data.count is None else each * data.count)


def _at(
    data: Comparisons, link: LinkSpec, scores: ArrayLike, what: str
) -> tuple[PairLikelihood, Floats]:
    if not isinstance(data, Comparisons):
        raise InputError(f"The {what} takes Comparisons, not {type(data).__name__}.")
    likelihood = PairLikelihood(data, link_for(data, link))
    point = np.ascontiguousarray(scores if np.ndim(scores) == 1 else [], dtype=float)
    if likelihood.shared_names:
        raise InputError(f"The {what} needs a value for {', '.join(likelihood.shared_names)}.")
    if point.shape != (data.n,) or not np.isfinite(point).all():
        raise InputError(f"The {what} needs {data.n:,} finite scores, one for each subject.")
    return likelihood, point
