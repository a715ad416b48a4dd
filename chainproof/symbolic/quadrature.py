"""Rigorous integrals of a function of one variable."""

import heapq
import itertools
from collections.abc import Iterator

import sympy as sp
from flint import arb

from chainproof.links.ball_rules import NAN
from chainproof.links.balls import BallFunction, ball, ball_function, float_bounds, precision
from chainproof.symbolic.algebra import OutOfReachError
from chainproof.symbolic.asymptotics import STARTS, stays_below
from chainproof.symbolic.branches import branches
from chainproof.symbolic.cells import Side, halves, narrower, taylor_model
from chainproof.symbolic.conditioning import conditioned
from chainproof.symbolic.regions import Range

_MOST_PANELS = 1500
_FAR = sp.Dummy("t", positive=True)


def integral(expression: sp.Expr, variable: sp.Symbol, span: Range, tolerance: float) -> arb:
    """A ball that holds the integral, aiming for a radius of `tolerance`. NaN if none is found."""
    try:
        pieces = branches(expression, variable, {variable: span})
    except OutOfReachError:
        return NAN
    with precision(128):
        parts = (
            _over_half(formula, variable, half, tolerance)
            for whole, formula in pieces
            for half in (whole.split(sp.S.Zero) if whole.surrounds(0) else [whole])
        )
        return sum(parts, arb(0))


def _over_half(expression: sp.Expr, variable: sp.Symbol, span: Range, tolerance: float) -> arb:
    if span.bounded:
        return _over_panels(ball_function(expression, (variable,)), [Side.of(span)], tolerance)
    end, way = (span.low, 1) if span.high is sp.oo else (span.high, -1)
    outward = expression.subs(variable, end + way * variable)
    for start in STARTS:
        # Below c/t^2 from the start on, the tail is at most c/start.
        aim = arb(tolerance) * start
        if all(stays_below(side * outward * variable**2, variable, start, aim) for side in (1, -1)):
            cuts = [0, *(2**power for power in range(start.bit_length()))]
            panels = [Side(ball(low), ball(high)) for low, high in itertools.pairwise(cuts)]
            form = conditioned(outward, {variable: sp.S(start)})
            near = _over_panels(ball_function(form, (variable,)), panels, tolerance)
            return near + arb(0, tolerance)
    return NAN


def _over_panels(function: BallFunction, panels: list[Side], tolerance: float) -> arb:
    """Halve the panel with the widest ball until the sum is narrow."""
    order = itertools.count()
    heap: list[tuple[float, int, Side, arb]] = []
    for _ in range(_MOST_PANELS):
        for side in panels:
            value = _over_panel(function, side)
            heapq.heappush(heap, (-float_bounds(value.rad())[1], next(order), side, value))
        if -heap[0][0] * len(heap) <= tolerance:
            break
        panels = [half for (half,) in halves((heapq.heappop(heap)[2],), 0)]
    else:
        return NAN
    return sum((value for *_, value in heap), arb(0))


def _over_panel(function: BallFunction, side: Side) -> arb:
    near, wide, centre = taylor_model(function, [], side)
    best = NAN
    for estimate in _taylor_integrals(near, wide, side.low - centre, side.high - centre):
        best = narrower(best, estimate)
    return best


def _taylor_integrals(near: list[arb], wide: list[arb], left: arb, right: arb) -> Iterator[arb]:
    """The integral of the Taylor polynomial and its remainder, for each order."""
    partial, below, above = arb(0), left, right
    for degree, (at_centre, over_side) in enumerate(zip(near, wide, strict=True), start=1):
        yield partial + (over_side * above - over_side * below) / degree
        partial += at_centre * (above - below) / degree
        below, above = below * left, above * right
