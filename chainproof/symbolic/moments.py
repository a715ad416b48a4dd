"""C5: the least t for which E exp(g^2/t^2) <= 2 at every y in a window."""

import functools
import itertools
import math
from collections.abc import Callable, Iterator
from typing import Protocol

import sympy as sp
from flint import arb, arb_series

from chainproof.links.ball_rules import NAN, coefficients, from_coefficients
from chainproof.links.ball_sums import separate
from chainproof.links.balls import BallFunction, ball_function, float_bounds, precision
from chainproof.links.link import x, y
from chainproof.symbolic.branches import branches
from chainproof.symbolic.cells import (
    TERMS,
    Box,
    Cell,
    Side,
    Surface,
    bounds_from_model,
    halves,
    taylor_model,
)
from chainproof.symbolic.conditioning import conditioned_halves
from chainproof.symbolic.densities import Model, piecewise_score, without_false_poles
from chainproof.symbolic.extrema import Enclosure, maximise
from chainproof.symbolic.quadrature import integral
from chainproof.symbolic.regions import LINE, Range

# s stands for 1/t^2, in which the log of the moment is convex and starts from 0.
_S = sp.Symbol("s'", positive=True)
_K = sp.Symbol("k'", integer=True)
_SLACK = 1e-7
_ROUNDS = 8
_NODES = 6
_QUADRATURE_ERROR = 1e-10
_MOST_PANELS = 200


class _Moment(Protocol):
    def at(self, s: float, place: arb) -> arb: ...

    def cell(self, s: float, box: Box) -> Cell: ...


def subgaussian_norm(model: Model, window: Range) -> Enclosure:
    """Enclose C5 for a link with no free parameters."""
    tilted = [_tilted(model, f) for _, f in model.densities]
    if model.kind == "real":
        found = _norm_at_a_point(functools.partial(_on_the_line, tilted[0].subs(y, 0)))
        return found if model.slope is not None else found._replace(upper=math.inf)
    total = sp.Add(*tilted)
    if model.kind == "integers":
        total = sp.Sum(total.xreplace({x: _K}), (_K, -sp.oo, sp.oo))
    found = Enclosure(0.0, 0.0)
    for span, formula in branches(total, y, {y: window}):
        for half, form in conditioned_halves(formula, y, span):
            moment = _OverInterval(form, model.region[x]) if form.has(x) else _Explicit(form)
            found = _norm_over(moment, Side.of(half), found)
    return found


def _tilted(model: Model, f: sp.Expr) -> sp.Expr:
    score = piecewise_score(model, f)
    if model.kind == "finite":
        f, score = without_false_poles(f), without_false_poles(score)
    return f * sp.exp(_S * score**2)


def _on_the_line(integrand: sp.Expr, s: float) -> arb:
    return integral(integrand.subs(_S, sp.Rational(s)), x, LINE, _SLACK / 20)


def _norm_at_a_point(moment: Callable[[float], arb]) -> Enclosure:
    """Find where the moment is 2 in floating point, then certify a value on each side."""
    from scipy.optimize import brentq

    @functools.cache
    def excess(s: float) -> float:
        with precision(64):
            value = float((moment(s) / 2).log())
        return min(value, 10.0) if math.isfinite(value) else 10.0

    ratio = 4.0 if excess(1.0) < 0 else 0.25
    steps = itertools.pairwise(ratio**power for power in range(60))
    bracket = next(((a, b) for a, b in steps if excess(a) * excess(b) <= 0), None)
    if bracket is None:
        return Enclosure(0.0, math.inf)
    root = brentq(excess, *bracket, xtol=1e-300, rtol=_SLACK / 10)
    with precision(128):
        low, high = (root * (1 + way * _SLACK) for way in (-1, 1))
        return Enclosure(
            float_bounds(arb(high).rsqrt())[0] if moment(high) > 2 else 0.0,
            float_bounds(arb(low).rsqrt())[1] if moment(low) < 2 else math.inf,
        )


def _norm_over(moment: _Moment, side: Side, found: Enclosure) -> Enclosure:
    """Take the norm at the worst y known, then look for a y at which that does not suffice."""
    with precision(256):
        places = [*side, side.middle]
    for _ in range(_ROUNDS):
        for place in places:
            if not (0 < found.upper < math.inf and _is_enough(moment, found.upper, place)):
                here = _norm_at_a_point(functools.partial(moment.at, place=place))
                found = Enclosure(*map(max, found, here))
        if found.upper == math.inf:
            break
        cell_of = functools.partial(moment.cell, _rate(found.upper))
        highest, (worst,) = maximise(cell_of, (side,), _SLACK / 10, Enclosure(2.0, 3.0))
        if highest.upper <= 2:
            return found
        with precision(256):
            places = [worst.middle]
    return found._replace(upper=math.inf)


def _rate(norm: float) -> float:
    with precision(128):
        return float_bounds(arb(norm) ** -2)[1]


def _is_enough(moment: _Moment, norm: float, place: arb) -> bool:
    with precision(128):
        return bool(moment.at(_rate(norm), place) < 2 - _SLACK / 10)


class _Explicit:
    """A moment that is a formula in y, perhaps with an infinite sum in it."""

    def __init__(self, formula: sp.Expr) -> None:
        self._surface = Surface(formula, (_S, y))

    def at(self, s: float, place: arb) -> arb:
        return self._surface.sample([arb(s), place])[0]

    def cell(self, s: float, box: Box) -> Cell:
        fixed = arb(s)
        cell = self._surface.cell((Side(fixed, fixed), *box))
        return cell._replace(slopes=cell.slopes[1:])


class _OverInterval:
    """A moment that is an integral over a bounded interval: Gauss's rule, and its error."""

    def __init__(self, integrand: sp.Expr, outcomes: Range) -> None:
        skeleton, parts = separate(integrand, x)
        self._parts = [ball_function(without_false_poles(part), (_S, y)) for part in parts]
        self._pieces = [
            (Side.of(span), ball_function(formula, (*parts.values(), x)))
            for span, formula in branches(skeleton, x, {x: outcomes})
        ]

    def at(self, s: float, place: arb) -> arb:
        with precision(128):
            values = [part.taylor([s, place], y, 1) for part in self._parts]
            (total,), error = self._integrate(
                [value for (value,) in values], _QUADRATURE_ERROR, values
            )
        return total[0] + error

    def cell(self, s: float, box: Box) -> Cell:
        with precision(128):
            (side,) = box
            sample = self.at(s, side.middle)
            models = [taylor_model(part, [arb(s)], side) for part in self._parts]
            centre = next((c for *_, c in models if not c.overlaps(side.middle)), side.middle)
            pairs = [part.taylor_pair([s, side.hull], y, TERMS, centre) for part in self._parts]
            ranges = [bounds_from_model(*pair, side.hull - centre)[0] for pair in pairs]
            allowed = max(_QUADRATURE_ERROR, float(2 - sample) / 200)
            (near, wide), error = self._integrate(ranges, allowed, *zip(*pairs, strict=True))
            values, _ = bounds_from_model(
                coefficients(near), coefficients(wide), side.hull - centre
            )
        # The slope of the error is not bounded, so no slope is claimed.
        return Cell(sample, values + error, [NAN])

    def _integrate(
        self, ranges: list[arb], allowed: float, *inputs: list[list[arb]]
    ) -> tuple[list[arb_series], arb]:
        """Gauss's rule on each list of the parts' series, and its error over the parts' ranges."""
        arguments = [list(map(from_coefficients, series)) for series in inputs]
        totals, error = [0 * series[0] for series in arguments], arb(0)
        for function, panel, bound in self._panels(ranges, allowed):
            radius, error = (panel.high - panel.low) / 2, error + bound
            for node, weight in _gauss_rule():
                outcome = panel.low + radius * (1 + node)
                for index, series in enumerate(arguments):
                    value = function.apply(*series, 0 * series[0] + outcome)
                    totals[index] += value * (weight * radius)
        return totals, error

    def _panels(
        self, ranges: list[arb], allowed: float
    ) -> Iterator[tuple[BallFunction, Side, arb]]:
        scale = arb.fac_ui(_NODES) ** 4 / ((2 * _NODES + 1) * arb.fac_ui(2 * _NODES) ** 2)
        waiting = self._pieces.copy()
        # Over wide ranges of the parts, it is they that need cutting, not the panels.
        at_ends = (f(*ranges, end) for panel, f in waiting for end in panel)
        most = _MOST_PANELS if all(value.rad() < 1 for value in at_ends) else 0
        for count, (panel, function) in enumerate(waiting):
            top = function.taylor([*ranges, panel.hull], x, 2 * _NODES + 1)[-1]
            bound = top * scale * (panel.high - panel.low) ** (2 * _NODES + 1)
            if abs(bound) < allowed or count >= most:
                yield function, panel, bound
            else:
                waiting += [(half, function) for (half,) in halves((panel,), 0)]


@functools.cache
def _gauss_rule() -> list[tuple[arb, arb]]:
    with precision(128):
        return [arb.legendre_p_root(_NODES, index, weight=True) for index in range(_NODES)]
