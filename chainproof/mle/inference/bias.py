"""How far the estimates lie from the truth on average.

With few comparisons a subject, maximum likelihood spreads the scores too far and inflates a link's
thresholds, which then stretch even the scores of subjects that played often.
"""

import numpy as np

from chainproof.links.link import Link
from chainproof.mle.inference.covariance import Covariance
from chainproof.mle.likelihoods.pairwise import PairLikelihood, add_antisymmetric
from chainproof.runtime.arrays import Floats, dot

_GRID = 400


def first_order_bias(model: Covariance, link: Link, parameters: dict[str, float]) -> Floats:
    """Cox and Snell's (1968) bias of the scores and then of the shared unknowns.

    It is -V/2 times the sum over rows of Var(y) E[s (g_2 + g^2)], where s is a row's gradient.
    Only a link that lists its outcomes is covered: symmetric noise leaves the scores unbiased.
    """
    likelihood, point = model.objective.likelihood, model.point
    pull = np.zeros(len(point))
    if not link.outcomes.values:
        return pull
    a, b, n = likelihood.a, likelihood.b, likelihood.n
    pairs = likelihood if isinstance(likelihood, PairLikelihood) else None
    y = pairs.differences(point, slice(None)) if pairs else point[a] - point[b]
    grid = np.linspace(y.min(), y.max(), _GRID)
    information, *skews = (np.interp(y, grid, line) for line in _moments(link, parameters, grid))
    # A pair within rankings counts as the comparisons that would carry its information.
    counts = pairs.data.graph.counts if pairs else model.weights / np.maximum(information, 1e-300)
    share = -counts * (model.local_variances[a] + model.local_variances[b]) / 2
    covariates = pairs.data.covariates.values() if pairs else ()
    add_antisymmetric(pull[:n], a, b, share * skews[0])
    pull[n:] = [dot(share, skew) for skew in (*(z * skews[0] for z in covariates), *skews[1:])]
    return model.times(pull[:, None])[:, 0]


def _moments(link: Link, parameters: dict[str, float], y: Floats) -> list[Floats]:
    """E[g^2], then E[s (g_2 + g^2)] with s the derivative of log f in y and in each parameter."""
    own = {parameter.name: parameters[parameter.name] for parameter in link.parameters}
    outcomes = np.array(link.outcomes.values, dtype=float)[:, None]
    derivatives = [(), ("y", "y"), ("y",), *((name,) for name in own)]
    log_f, g_2, g, *slopes = link.numerics.evaluate(outcomes, y, derivatives, own)
    with np.errstate(all="ignore"):
        terms = [g**2, *(s * (g_2 + g**2) for s in (g, *slopes))]
        # An outcome that cannot happen has no derivatives, and adds nothing.
        return [np.nansum(np.exp(log_f) * term, axis=0) for term in terms]
