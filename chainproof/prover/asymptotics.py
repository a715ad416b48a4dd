"""Limits, leading terms and orders of growth."""

import contextlib
from collections.abc import Callable
from typing import TypeVar

import sympy as sp

from chainproof.errors import InputError
from chainproof.expressions.printing import expression_of
from chainproof.expressions.terms import (
    NOUGHT,
    ONE,
    ZERO,
    OutOfReachError,
    Term,
    substitute,
)
from chainproof.expressions.translation import end_of, primitive_term, term_of
from chainproof.prover.checker import limits
from chainproof.prover.checker.claims import Eventually, Regular, TermClaim
from chainproof.prover.checker.domain import Domain
from chainproof.prover.checker.expansions import FAR, Expander, Expansion, approach
from chainproof.prover.checker.monomials import written
from chainproof.prover.checker.proofs import Step, check
from chainproof.prover.checker.statements import Ranges, exact_number, parity_of, setting_of
from chainproof.prover.extrema import as_expression
from chainproof.prover.relations import SECONDS, is_empty, require_seconds
from chainproof.prover.search.goals import find
from chainproof.runtime.deadline import TimeLimitError, budget

T = TypeVar("T")


def limit(
    expression: sp.Expr,
    variable: sp.Symbol,
    to: sp.Expr = sp.oo,
    where: Ranges | None = None,
    side: int = 1,
    *,
    seconds: float = SECONDS,
) -> sp.Expr | None:
    """The limit of an expression, while every other symbol stays fixed.

    Parameters
    ----------
    expression, variable, to
        The variable tends to `to`, which may be infinite.
    where
        Ranges of the other symbols, as for `prove`.
    side
        A finite point is approached from above, or from below if this is -1.
    seconds
        The processor time after which the answer is None.

    Returns
    -------
    sympy.Expr or None
        One formula that is the limit for every value of the other symbols, if one is proved.

    Examples
    --------
    >>> n = sp.Symbol("n", positive=True)
    >>> limit((1 + 1 / n) ** n, n)
    E
    """

    def compute() -> sp.Expr:
        domain, term = far_term(as_expression(expression), variable, to, where, side)
        value = expression_of(limits.limit(domain, term))
        for claim, proof in proofs_of(tending(domain, term, end_of(value))):
            check(claim, proof)
        return value

    return _or_none(compute, seconds)


def leading_term(
    expression: sp.Expr,
    variable: sp.Symbol,
    where: Ranges | None = None,
    *,
    seconds: float = SECONDS,
) -> sp.Expr | None:
    """The simplest function whose ratio to the `expression` tends to 1 as the `variable` grows.

    It is 0 if the expression is 0 in the end, and None if none is proved. `where` and `seconds` are
    as for `limit`.

    >>> t = sp.Symbol("t", positive=True)
    >>> leading_term(sp.sqrt(t**2 + 1) - t, t)
    1/(2*t)
    """

    def compute() -> sp.Expr:
        domain, term = far_term(as_expression(expression), variable, sp.oo, where)
        scale, shape = leading_parts(domain, term, term_of(variable))
        found = expression_of(scale) * expression_of(shape)
        ratio = term / substitute(primitive_term(found), {term_of(variable): FAR})
        is_zero: list[TermClaim] = [
            Eventually(domain, term, "is defined"),
            Eventually(domain, term, "has signs", ZERO),
        ]
        for claim, proof in proofs_of(is_zero if found == 0 else tending(domain, ratio, ONE)):
            check(claim, proof)
        return found

    return _or_none(compute, seconds)


def leading_parts(where: Domain, term: Term, variable: Term) -> tuple[Term, Term]:
    """A guess at the constant and the shape of the leading term of a term in `FAR`."""

    def reader(expander: Expander, expansion: Expansion) -> tuple[Term, Term]:
        if expansion == Expansion():
            return NOUGHT, ONE
        (monomial, lead), rest = expander.leading(expansion)
        if not expander.vanishes(rest):
            raise OutOfReachError
        return lead, written(monomial, variable)

    return limits.read(where, term, reader)


def _or_none(compute: Callable[[], T], seconds: float) -> T | None:
    require_seconds(seconds)
    with contextlib.suppress(TimeLimitError, OutOfReachError, RecursionError), budget(seconds):
        return compute()
    return None


def far_term(
    expression: sp.Expr,
    variable: sp.Symbol,
    to: sp.Expr = sp.oo,
    ranges: Ranges | None = None,
    side: int = 1,
    also: sp.Expr = sp.S.Zero,
) -> tuple[Domain, Term]:
    """The domain of the other symbols, those in `also` too, and the expression in `FAR`."""
    if not isinstance(variable, sp.Symbol) or side not in (1, -1):
        raise InputError("A limit is taken in a sympy symbol, from the side 1 or -1.")
    to, side = exact_number(to), int(side)
    if any(s.name == variable.name for s in expression.free_symbols) and not expression.has(
        variable
    ):
        raise InputError(
            f"Two different symbols are named {variable.name}. "
            "Sympy tells them apart by their assumptions."
        )
    v, end = term_of(variable), end_of(to)
    where = setting_of([expression, variable, to, also], ranges).where
    others = where.without(v)
    if v in end.free or (v.value.whole and end.op != "infinity") or is_empty(where):
        raise InputError(f"{variable} cannot tend to {to}.")
    # Sympy has simplified the expression on the strength of the variable's assumptions.
    for term, signs in where.conditions:
        if v in term.free and (term, signs) not in parity_of(v):
            far = approach(term, v, end, side)
            within = (
                Eventually(others, far, "has signs", signs),
                Eventually(others, far, "is defined"),
            )
            for claim, proof in proofs_of([*within]):
                check(claim, proof)
    return others, approach(primitive_term(expression), v, end, side)


def tending(where: Domain, term: Term, value: Term) -> list[TermClaim]:
    """That a term in `FAR` has a value in the end, and tends to a limit that has one."""
    claims: list[TermClaim] = [
        Eventually(where, term, "tends to", value),
        Eventually(where, term, "is defined"),
    ]
    return claims if value.op == "infinity" else [*claims, Regular(where, value)]


def proofs_of(claims: list[TermClaim]) -> list[tuple[TermClaim, Step]]:
    return [(claim, find(claim)) for claim in claims]
