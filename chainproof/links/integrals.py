"""The normaliser of an exponential family on an interval or the line."""

import sympy as sp

from chainproof.errors import ChainproofError, InputError
from chainproof.expressions.formula import as_formula
from chainproof.links.link import Outcomes, x
from chainproof.runtime.deadline import time_limit

_SECONDS = 10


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
        raise InputError(
            "Found no closed form for this family's normaliser that holds for every y. "
            "Give its density instead."
        ) from None


def _generic_branch(*branches: tuple[sp.Expr, sp.Basic]) -> sp.Expr:
    for value, condition in branches:
        if condition.replace(sp.Ne, lambda *_: sp.true) is sp.true:
            return value
    return sp.Piecewise(*branches)
