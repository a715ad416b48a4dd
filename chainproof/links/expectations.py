"""Means over a link's outcomes, in floats. Nothing is proved by these."""

import numpy as np
from scipy.integrate import quad_vec
from scipy.interpolate import CubicSpline

from chainproof.errors import ConvergenceError
from chainproof.links.link import Link
from chainproof.runtime.arrays import Floats

_WHOLE_OUTCOMES, _MOST_INTEGRALS = 1000, 2049
_MASS_ERROR = 1e-8


def score_moment(link: Link, differences: Floats, power: int) -> Floats:
    """The mean of g(X; y)^power at each y. The power 2 gives one comparison's Fisher information.

    Beyond 2,049 values of y, a sum or an integral over endless outcomes is interpolated.
    """
    if link.outcomes.kind == "finite":
        each = (_terms(link, float(x), differences, power)[1] for x in link.outcomes.values)
        return sum(each, np.zeros(len(differences)))
    places, back = np.unique(differences, return_inverse=True)
    if len(places) > _MOST_INTEGRALS:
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
    end = float(link.outcomes.half_width or np.inf)
    return quad_vec(
        lambda x: _terms(link, centre + x, places, power), -end, end, epsrel=1e-11, points=[0.0]
    )[0]


def _terms(link: Link, x: Floats | float, y: Floats, power: int) -> Floats:
    log_f, g = link.numerics.evaluate(x, y, [(), ("y",)])
    f = np.exp(log_f)
    return np.array([f, f * np.where(f > 0, g, 0) ** power])
