"""Means over a link's outcomes, in floats. Nothing is proved by these."""

import contextlib

import numpy as np

from chainproof.errors import ConvergenceError
from chainproof.expressions.calculus import derivative
from chainproof.expressions.primitives import log
from chainproof.expressions.terms import OutOfReachError, float_term
from chainproof.expressions.translation import UnsupportedError, primitive_term, term_of
from chainproof.links.link import Link, x, y
from chainproof.links.specification import LinkSpec, as_link
from chainproof.prover.search.points import value_at
from chainproof.runtime.arrays import Floats

_WHOLE_OUTCOMES, _MOST_INTEGRALS, _MOST_IN_BALLS = 1000, 2049, 2
_MASS_ERROR = 1e-8


def information(link: Link, differences: Floats, is_family: bool) -> Floats:
    """One comparison's Fisher information. In an exponential family it is -g_2 at any outcome."""
    if is_family and link.outcomes.kind != "finite":
        return -_log_derivatives(link, 0.0, differences, (2,))[0]
    return score_moment(link, differences, 2)


def score_moment(link: LinkSpec, differences: Floats, power: int) -> Floats:
    """The mean of g(X; y)^`power` at each y in the array `differences`.

    The `link` has no free parameter. The power 2 gives one comparison's Fisher information. Beyond
    2,049 values of y, a sum or an integral over endless outcomes is interpolated.

    >>> score_moment("bradley-terry", np.zeros(1), 2)
    array([0.25])
    """
    link = as_link(link)
    if link.outcomes.kind == "finite":
        each = (_terms(link, float(v), differences, power)[1] for v in link.outcomes.values)
        return sum(each, np.zeros(len(differences)))
    places, back = np.unique(differences, return_inverse=True)
    if len(places) > _MOST_INTEGRALS:
        from scipy.interpolate import CubicSpline

        grid = np.linspace(places[0], places[-1], _MOST_INTEGRALS)
        return CubicSpline(grid, score_moment(link, grid, power))(differences)
    # A total mass of 1 shows that the rule has found the whole density.
    for centre in (0 * places,) if link.outcomes.half_width else (places, 0 * places):
        mass, moment = _around(link, centre, places, power)
        if abs(mass - 1).max() < _MASS_ERROR:
            return moment[back]
    raise ConvergenceError(f"A mean over the outcomes of {link.label} could not be computed.")


def _around(link: Link, centre: Floats, places: Floats, power: int) -> Floats:
    if link.outcomes.kind == "integers":
        steps = range(-_WHOLE_OUTCOMES, _WHOLE_OUTCOMES + 1)
        return np.sum([_terms(link, centre.round() + k, places, power) for k in steps], axis=0)
    from scipy.integrate import quad_vec

    end = float(link.outcomes.half_width or np.inf)
    # A density is about as wide as it is low, which gives the rule its unit.
    height = float(_terms(link, 0.0, np.zeros(1), 0)[0, 0])
    unit = 1 / height if np.isinf(end) and 0 < height < np.inf else 1.0

    def terms(t: float) -> Floats:
        return unit * _terms(link, centre + unit * t, places, power)

    return quad_vec(terms, -end, end, epsrel=1e-11, limit=400, points=[0.0])[0]


def _terms(link: Link, outcome: Floats | float, places: Floats, power: int) -> Floats:
    log_f, g = _log_derivatives(link, outcome, places, (0, 1))
    f = np.exp(log_f)
    return np.array([f, f * np.where(f > 0, g, 0) ** power])


def _log_derivatives(
    link: Link, outcome: Floats | float, places: Floats, orders: tuple[int, ...]
) -> list[Floats]:
    """In balls at a point or two, which are not worth the half second that the kernels load in."""
    is_few = len(places) <= _MOST_IN_BALLS and np.isfinite(places).all()
    if isinstance(outcome, float) and is_few and not link.parameters:
        levels = [float(value) for value in link.outcomes.values] or [outcome]
        points = [{term_of(x): float_term(outcome), term_of(y): float_term(at)} for at in places]
        with contextlib.suppress(OutOfReachError, UnsupportedError):
            log_f = log(primitive_term(link.formulas[levels.index(outcome)]))
            if "cases" not in log_f.kinds:
                slopes = (derivative(log_f, term_of(y), order) for order in orders)
                balls = [[value_at(slope, point) for point in points] for slope in slopes]
                rows = [
                    [float(b) for b in row if b is not None and b.rad() < 1e-14] for row in balls
                ]
                if all(len(row) == len(places) for row in rows):
                    return list(np.array(rows))
    return link.numerics.evaluate(outcome, places, [("y",) * order for order in orders])
