"""What the certificates need of a link: its largest curvature, and how fast that can change."""

import dataclasses
import math

import numpy as np
import sympy as sp
from flint import fmpq

from chainproof.expressions.calculus import derivative
from chainproof.expressions.primitives import absolute, log
from chainproof.expressions.terms import Point, Term, float_term
from chainproof.links.link import Link
from chainproof.links.properties.check_rules import LINE
from chainproof.links.properties.constant_rules import drifting
from chainproof.links.properties.enclosures import best_peak, parts_of, peak_near
from chainproof.links.properties.model import Drifts, Y
from chainproof.links.properties.setting import SECONDS, attempted, ranges_of, setting_of
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.answers import Enclosure
from chainproof.prover.checker.claims import Slope
from chainproof.prover.checker.domain import between
from chainproof.prover.checker.proofs import check
from chainproof.prover.relations import prove
from chainproof.prover.search.extrema import Peak, squeeze
from chainproof.prover.search.goals import apply, find, guessing
from chainproof.prover.search.windows import cuts_of
from chainproof.runtime.arrays import Floats
from chainproof.verdicts import Status

_LOOSENESS = fmpq(1, 64)
# How far above the largest curvature seen a bound is sought.
_MARGINS = (1 + 2.0**-8, 1.25)


def largest_curvature(link: Link) -> float:
    """A proved κ for which log f + κ y²/2 is convex on the whole line, or else infinity."""

    def derive() -> float:
        _, where, model = setting_of(link)
        outcomes = np.array(link.outcomes.values or [0], float)[:, None]
        places = np.sinh(np.linspace(-8, 8, 1601))
        seen = -np.nanmin(link.numerics.evaluate(outcomes, places, [("y", "y")])[0])
        each = where.given(*model.outcome_range)
        for margin in _MARGINS if 0 < seen < math.inf else ():
            with guessing():
                bound = float(seen * margin)
                for f in model.densities:
                    claim = Slope(each, -log(f), *LINE, 2, float_term(bound))
                    check(claim, find(claim))
                return bound
        return math.inf

    return attempted(link, "largest curvature", derive, SECONDS, on_disk=True) or math.inf


def typical_curvature(link: Link) -> float:
    """The curvature between equals. Its inverse root is a natural unit for the scores."""
    outcomes = [float(value) for value in link.outcomes.values] or [0.0]
    typical = -float(link.numerics.evaluate(outcomes, 0.0, [("y", "y")])[0].mean())
    return typical if 0 < typical < math.inf else 1.0


def typical_drift(link: Link) -> float:
    """The drift within one natural unit of a draw, which depends on no outcome in any data."""
    unit = typical_curvature(link) ** -0.5
    return curvature_drift(link, unit, np.array([unit]))


def is_identity(link: Link, left: sp.Expr, right: sp.Expr) -> bool:
    """Whether two formulas are proved equal for all x and y, and all the link's parameters."""
    return prove(sp.Eq(left, right, evaluate=False), ranges_of(link)).status is Status.PROVED


def curvature_drift(link: Link, radius: float, observed: Floats) -> float:
    """A proved upper bound on |g_3 / g_2|, for |y| ≤ radius and outcomes no larger than observed.

    A kink or a zero of the curvature in that window gives infinity.
    """
    largest = 0.0 if link.outcomes.values else _rounded_up(float(np.abs(observed).max()))
    # The claim is about an open window.
    radius = _rounded_up(radius * 1.0001)

    name = f"drift within {radius} and {largest}"
    bound = attempted(
        link,
        name,
        lambda: _bound(link, float_term(radius), float_term(largest)),
        SECONDS,
        on_disk=True,
    )
    return math.inf if bound is None else bound


def _rounded_up(size: float) -> float:
    """To one of four values an octave, so that similar data sets share their bounds."""
    return max(size, 2 ** (math.ceil(4 * math.log2(size)) / 4)) if size else 2.0**-20


def _bound(link: Link, radius: Term, largest: Term) -> float:
    _, where, model = setting_of(link)
    if model.kind != "finite" and (
        model.reach.op == "infinity" or largest.value < model.reach.value
    ):
        model = dataclasses.replace(model, reach=largest, closed=True)
    parts = [
        part._replace(slope=algebra(part.where).factored(derivative(part.slope, Y) / part.slope))
        for part in parts_of(model, 2, between(Y, -radius, radius, closed=True))
    ]
    cuts = tuple(cuts_of(where.given(*model.outcome_range), f, Y) for f in model.densities)

    def higher(hint: Point) -> Peak | None:
        found = peak_near(parts, absolute, hint)
        return found and found[1]

    def claim(level: Term) -> Drifts:
        return Drifts(where, model, radius, level)

    peak = best_peak(parts, absolute)[1]
    for news in squeeze(
        peak, lambda level: apply(claim(level), drifting, cuts), higher, _LOOSENESS
    ):
        if not isinstance(news, Peak):
            return Enclosure(0.0, math.inf).narrowed(claim(news[0]), news[1]).upper
    return math.inf
