"""Limits and orders of growth, by Gruntz's algorithm on exact expressions."""

import sympy as sp
from sympy.core.function import PoleError

from chainproof.verdicts import Status, Verdict


def tends_to(expression: sp.Expr, limit: sp.Expr | int, variable: sp.Symbol) -> Verdict:
    """The expression tends to `limit` as the variable grows."""
    found = limit_of(expression, variable)
    if found is None or sp.S(limit).is_infinite or found.is_infinite:
        holds = None if found is None else found == limit
    else:
        holds = sp.simplify(found - limit).is_zero
    return _verdict(holds, expression, variable, found, f"the claimed limit is {limit}")


def big_o(smaller: sp.Expr, larger: sp.Expr, variable: sp.Symbol) -> Verdict:
    """smaller = O(larger) as the variable grows."""
    found = limit_of(smaller / larger, variable)
    holds = None if found is None else found.is_finite
    return _verdict(holds, smaller / larger, variable, found, "it is claimed to stay bounded")


def same_order(first: sp.Expr, second: sp.Expr, variable: sp.Symbol) -> Verdict:
    """first = Θ(second) as the variable grows."""
    found = limit_of(first / second, variable)
    holds = None if found is None else found.is_nonzero
    claimed = "it is claimed to stay away from 0 and from infinity"
    return _verdict(holds, first / second, variable, found, claimed)


def limit_of(expression: sp.Expr, variable: sp.Symbol) -> sp.Expr | None:
    """The limit as the variable grows, or None where none is found."""
    try:
        found = sp.limit(expression, variable, sp.oo)
    except (NotImplementedError, PoleError, RecursionError, ValueError):
        return None
    if found.has(sp.Limit, sp.AccumBounds, sp.nan, sp.zoo):
        return None
    # Sympy writes a limit that depends on the sign of a parameter as oo * sign(...).
    return found if found in (sp.oo, -sp.oo) or not found.has(sp.oo, -sp.oo) else None


def _verdict(
    holds: bool | None, expression: sp.Expr, variable: sp.Symbol, found: sp.Expr, claimed: str
) -> Verdict:
    evidence = {"expression": str(expression), "as": f"{variable} -> oo", "limit": str(found)}
    if found is None:
        return Verdict(Status.UNDECIDED, f"No limit of {expression} was found.")
    fact = f"As {variable} grows, {expression} tends to {found}".replace("to oo", "to infinity")
    if holds is None:
        return Verdict(Status.UNDECIDED, f"{fact}, which does not settle it.", evidence=evidence)
    if holds:
        return Verdict(Status.PROVED, f"{fact}.", evidence=evidence)
    return Verdict(Status.REFUTED, f"{fact}, but {claimed}.", witness=evidence)
