"""The normaliser of an exponential family on an interval or the line."""

import contextlib
import itertools

import sympy as sp

from chainproof.errors import ChainproofError, InputError
from chainproof.expressions.formula import as_formula
from chainproof.expressions.terms import OutOfReachError, Term, number
from chainproof.links.link import Link, Outcomes, x
from chainproof.links.properties.model import model_of, parameter_ranges
from chainproof.prover.search.points import completions, value_at
from chainproof.runtime.deadline import time_limit

_SECONDS = 10
_PLACES = (number(-7, 3), number(-2, 7), number(3, 5), number(13, 7))
_NOT_FOUND = (
    "Found no closed form for this family's normaliser that holds for every y. "
    "Give its density instead."
)


def closed_integral(mass: sp.Expr, outcomes: Outcomes) -> sp.Expr:
    """The integral of `mass` over the outcomes, as a formula that could have been typed."""
    reach = outcomes.half_width or sp.oo
    try:
        with time_limit(_SECONDS):
            total = sp.integrate(mass, (x, -reach, reach))
            # 0/0 at y = 0 is understood everywhere, and simpler than a special case.
            generic = total.replace(sp.Piecewise, _generic_branch)
            return as_formula(sp.simplify(generic.rewrite(sp.erf)), mass.free_symbols - {x})
    except (ChainproofError, NotImplementedError, sp.PolynomialError):
        raise InputError(_NOT_FOUND) from None


def require_unit_mass(link: Link) -> None:
    """Hold sympy's integral, which can be wrong, against quadrature on both sides of y = 0."""
    with contextlib.suppress(ChainproofError, OutOfReachError), time_limit(_SECONDS):
        names, where = parameter_ranges(link)
        points = list(itertools.islice(completions(where, frozenset(names), {}), 3))

        def is_one(place: Term) -> bool:
            masses = (value_at(model_of(link).mass(place), point, accuracy=30) for point in points)
            narrow = [mass for mass in masses if mass is not None and mass.rad() < 1e-4]
            return bool(narrow) and all(mass.contains(1) for mass in narrow)

        if all(map(is_one, _PLACES)):
            return
    raise InputError(_NOT_FOUND)


def _generic_branch(*branches: tuple[sp.Expr, sp.Basic]) -> sp.Expr:
    for value, condition in branches:
        if condition.replace(sp.Ne, lambda *_: sp.true) is sp.true:
            return value
    return sp.Piecewise(*branches)
