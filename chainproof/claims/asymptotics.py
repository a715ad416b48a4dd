"""Statements about limits and orders of growth."""

import sympy as sp

from chainproof.symbolic import is_zero, leading_term, limit
from chainproof.verdicts import Status, Verdict


def tends_to(expression: sp.Expr, value: sp.Expr | int, variable: sp.Symbol) -> Verdict:
    """The expression tends to `value` as the variable grows."""
    found = limit(expression, variable)
    if found is None or found.is_infinite or sp.S(value).is_infinite:
        holds = None if found is None else found == value
    else:
        holds = is_zero(found - value) or (found - value).is_zero
    return _verdict(holds, expression, variable, found, f"it should tend to {_spoken(value)}")


def big_o(smaller: sp.Expr, larger: sp.Expr, variable: sp.Symbol) -> Verdict:
    """smaller = O(larger) as the variable grows."""
    found = limit(smaller / larger, variable)
    holds = None if found is None else found.is_finite
    return _verdict(holds, smaller / larger, variable, found, "it should stay bounded")


def same_order(first: sp.Expr, second: sp.Expr, variable: sp.Symbol) -> Verdict:
    """first = Θ(second) as the variable grows."""
    found = limit(first / second, variable)
    holds = None if found is None else found.is_nonzero
    claimed = "it should stay away from 0 and from infinity"
    return _verdict(holds, first / second, variable, found, claimed)


def _verdict(
    holds: bool | None, expression: sp.Expr, variable: sp.Symbol, found: sp.Expr, claimed: str
) -> Verdict:
    evidence = {"expression": str(expression), "variable": str(variable)}
    if found is None:
        return Verdict(Status.UNDECIDED, f"No limit was found in {variable}.", evidence=evidence)
    evidence["limit"] = str(found)
    behaviour = f"tends to {_spoken(found)}"
    if (found.is_infinite or found.is_zero) and (term := leading_term(expression, variable)):
        behaviour = f"behaves like {_spoken(term)} and {behaviour}"
    fact = f"As {variable} grows it {behaviour}"
    if holds is None:
        return Verdict(Status.UNDECIDED, f"{fact}, which does not settle it.", evidence=evidence)
    if holds:
        return Verdict(Status.PROVED, f"{fact}.", evidence=evidence)
    return Verdict(Status.REFUTED, f"{fact}, but {claimed}.", witness=evidence)


def _spoken(value: sp.Expr | int) -> str:
    return {sp.oo: "infinity", -sp.oo: "-infinity"}.get(value, str(value).replace("**", "^"))
