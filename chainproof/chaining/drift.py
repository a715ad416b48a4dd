"""Λ, the fastest relative change of a link's curvature: all that the certificate needs of it."""

import dataclasses
import math

import numpy as np
from flint import fmpq

from chainproof.expressions.calculus import derivative
from chainproof.expressions.primitives import absolute
from chainproof.expressions.terms import Point, Term, float_term
from chainproof.links.link import Link
from chainproof.links.properties.constant_rules import drifting
from chainproof.links.properties.enclosures import best_peak, parts_of, peak_near
from chainproof.links.properties.model import Drifts, Y
from chainproof.links.properties.setting import SECONDS, attempted, setting_of
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.answers import Enclosure
from chainproof.prover.checker.domain import between
from chainproof.prover.search.extrema import Peak, squeeze
from chainproof.prover.search.goals import apply
from chainproof.prover.search.windows import cuts_of
from chainproof.runtime.arrays import Floats

_LOOSENESS = fmpq(1, 64)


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
