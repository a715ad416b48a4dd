"""Run the certificate's argument on one connected data set, with one link and one level."""

import math
from collections.abc import Iterator

import numpy as np

from chainproof.chaining.expansion.cuts import Cuts
from chainproof.chaining.expansion.heights import REACH, Modulus, bound_heights
from chainproof.chaining.expansion.noise import NoiseEvent
from chainproof.chaining.expansion.proof import Proof
from chainproof.chaining.obstacles import ObstacleError
from chainproof.chaining.overlap import degrees_of
from chainproof.data.comparisons import Comparisons
from chainproof.graphs.adjacency import as_adjacency
from chainproof.links.link import Link
from chainproof.links.properties.curvature import curvature_drift, typical_curvature
from chainproof.mle.likelihoods.row_derivatives import distinct_outcomes
from chainproof.runtime.arrays import Floats
from chainproof.runtime.progress import progress

_ROWS_AT_ONCE = 2**16
# Enough clips, each √2 times the last, to span twelve orders of magnitude.
_MOST_CLIPS = 80
# Past Λ * clip = 2 the modulus is within 2% of its ceiling, so a wider clip gains nothing.
_SATURATED = 2


def argue(data: Comparisons, link: Link, scores: Floats, level: float) -> Proof:
    """Bound the errors of `scores`, which need not be the exact MLE.

    The event is fixed by the schedule. All that follows is deterministic, so the best of several
    clips can be kept at no cost in level.
    """
    least_compared = float(degrees_of(data.graph).min())
    event = NoiseEvent(data.n, level, least_compared * typical_curvature(link))
    gradient, information, widest = _derivatives(data, link, scores)
    cuts = Cuts.of(as_adjacency(data, information))
    if cuts.lambda_2 == 0:
        raise ObstacleError("The comparisons join the subjects too weakly to tell λ_2 from 0.")
    residual = float(np.abs(gradient / cuts.degrees).max())
    proofs: list[Proof] = []
    for modulus in _moduli(data, link, widest, event.scale):
        heights = bound_heights(cuts, modulus, _level_noise(event, cuts, modulus, residual))
        proofs.append(Proof(event, heights))
        if 2 * modulus.clip >= min(proof.spread for proof in proofs):
            break
    if not proofs:
        raise ObstacleError(
            f"The curvature of {link.label} could not be bounded near the fitted scores."
        )
    return min(proofs, key=lambda proof: (proof.spread, proof.heights.first_bounded))


def _level_noise(event: NoiseEvent, cuts: Cuts, modulus: Modulus, residual: float) -> Floats:
    sizes, weights = cuts.most_subjects(cuts.smaller_side), cuts.largest_cut * cuts.volume
    residuals = residual * cuts.smaller_side * cuts.volume
    return event.cut_bounds(sizes, weights, residuals, modulus) / cuts.volume


def _moduli(data: Comparisons, link: Link, widest: float, scale: float) -> Iterator[Modulus]:
    """Ever wider clips. A wider one lets a step be longer, but lets the curvature drift more."""
    outcomes = distinct_outcomes(data)
    for rung in range(-2, _MOST_CLIPS):
        clip = scale * 2 ** (rung / 2)
        drift = curvature_drift(link, widest + REACH * clip, outcomes)
        if math.isinf(drift):
            return
        yield Modulus(drift, clip)
        if drift * clip > _SATURATED:
            return


def _derivatives(data: Comparisons, link: Link, scores: Floats) -> tuple[Floats, Floats, float]:
    """The gradient, each row's observed information, and the widest fitted difference."""
    slopes, information, widest = np.empty(len(data.a)), np.empty(len(data.a)), 0.0
    for start in progress(range(0, len(data.a), _ROWS_AT_ONCE), "Information"):
        rows = slice(start, start + _ROWS_AT_ONCE)
        differences = scores[data.a[rows]] - scores[data.b[rows]]
        g, g_2 = link.numerics.evaluate(data.outcome[rows], differences, [("y",), ("y", "y")])
        count = 1.0 if data.count is None else data.count[rows]
        slopes[rows], information[rows] = count * g, -count * g_2
        widest = max(widest, float(np.abs(differences).max()))
    if not (np.isfinite(information) & (information > 0)).all():
        raise ObstacleError(f"{link.label} has no curvature at some fitted comparisons.")
    gradient = np.bincount(data.a, slopes, data.n) - np.bincount(data.b, slopes, data.n)
    return gradient.astype(float), information, widest
