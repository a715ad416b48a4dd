"""Statements about limits and orders of growth, as one variable grows and the others stay fixed."""

from collections.abc import Callable

import sympy as sp

from chainproof.expressions.printing import expression_of
from chainproof.expressions.terms import NONZERO, NOUGHT, OutOfReachError, Term, in_order
from chainproof.expressions.translation import end_of, term_of
from chainproof.prover.asymptotics import far_term, leading_parts, proofs_of, tending
from chainproof.prover.checker import answers, limits
from chainproof.prover.checker.claims import Eventually, Exists, Holds, TermClaim
from chainproof.prover.checker.domain import Domain, domain
from chainproof.prover.checker.logic_rules import at_point
from chainproof.prover.checker.proofs import Step
from chainproof.prover.checker.statements import Ranges, is_allowed
from chainproof.prover.extrema import as_expression
from chainproof.prover.relations import SECONDS, shown, undecided, within
from chainproof.prover.search.goals import apply, guessing
from chainproof.prover.search.points import samples
from chainproof.verdicts import Verdict

# From the domain and the term: what proves a statement. From the limit too: what else refutes it.
Proving = Callable[[Domain, Term], list[TermClaim]]
Refuting = Callable[[Domain, Term], list[TermClaim] | None]


def tends_to(
    expression: sp.Expr, value: sp.Expr | int, variable: sp.Symbol, where: Ranges | None = None
) -> Verdict:
    """The `Verdict` on whether the `expression` tends to `value` as the `variable` grows.

    `where` gives the ranges of the other symbols, as for `prove`.

    >>> n = sp.Symbol("n", positive=True)
    >>> tends_to(sp.log(n) / n, 0, n).status.value
    'proved'
    """
    expression, value = as_expression(expression), as_expression(value)

    def differs(where: Domain, found: Term) -> list[TermClaim] | None:
        if "infinity" in (found.op, end_of(value).op):
            return None if found is end_of(value) else []
        return [Holds(where, found - end_of(value), NONZERO)]

    def reaches(where: Domain, term: Term) -> list[TermClaim]:
        if value.has(variable):
            raise OutOfReachError
        return tending(where, term, end_of(value))

    claimed = f"it should tend to {_spoken(value)}"
    return _verdict(
        expression,
        variable,
        reaches,
        None if value.has(variable) else differs,
        claimed,
        value,
        where,
    )


def big_o(smaller: sp.Expr, larger: sp.Expr, variable: sp.Symbol) -> Verdict:
    """The `Verdict` on `smaller` = O(`larger`) as the `variable` grows.

    >>> n = sp.Symbol("n", positive=True)
    >>> big_o(sp.log(n), n, n).status.value
    'proved'
    """

    def grows(where: Domain, found: Term) -> list[TermClaim] | None:
        return [] if found.op == "infinity" else None

    return _verdict(_ratio(smaller, larger), variable, _bounded, grows, "it should stay bounded")


def same_order(first: sp.Expr, second: sp.Expr, variable: sp.Symbol) -> Verdict:
    """The `Verdict` on `first` = Θ(`second`) as the `variable` grows.

    >>> n = sp.Symbol("n", positive=True)
    >>> same_order(sp.log(n), n, n).status.value
    'refuted'
    """

    def both_ways(where: Domain, term: Term) -> list[TermClaim]:
        return _bounded(where, term) + _bounded(where, 1 / term)

    def escapes(where: Domain, found: Term) -> list[TermClaim] | None:
        return [] if found.op == "infinity" or found is NOUGHT else None

    claimed = "it should stay away from 0 and from infinity"
    return _verdict(_ratio(first, second), variable, both_ways, escapes, claimed)


def _ratio(top: sp.Expr, bottom: sp.Expr) -> sp.Expr:
    """Unevaluated, since sympy would cancel a part that may be 0 or have no value."""
    return sp.Mul(
        as_expression(top), sp.Pow(as_expression(bottom), -1, evaluate=False), evaluate=False
    )


def _bounded(where: Domain, term: Term) -> list[TermClaim]:
    return [Eventually(where, term, "is bounded"), Eventually(where, term, "is defined")]


def _verdict(
    expression: sp.Expr,
    variable: sp.Symbol,
    proving: Proving,
    refuting: Refuting | None,
    claimed: str,
    also: sp.Expr = sp.S.Zero,
    ranges: Ranges | None = None,
) -> Verdict:
    def decide() -> Verdict:
        where, term = far_term(expression, variable, ranges=ranges, also=also)
        others = sorted(map(str, expression.free_symbols - {variable}))
        fixed = f", with {', '.join(others)} fixed," if others else ""
        evidence, found = (
            {
                "expression": shown(
                    expression
                    if expression.has(sp.Sum, sp.Integral)
                    else expression.doit(deep=False)
                ),
                "variable": str(variable),
            },
            None,
        )
        fact = f"As {variable} grows{fixed} no limit was found"
        with guessing():
            found = limits.limit(where, term)
            evidence["limit"] = shown(expression_of(found))
            fact = f"As {variable} grows{fixed} it {_behaviour(where, term, variable, found)}"
        with guessing():
            proofs = proofs_of(proving(where, term))
            reason = (
                f"{fact}." if found else f"As {variable} grows{fixed} it has the order claimed."
            )
            return answers.proved(reason, *proofs, evidence=evidence)
        with guessing():
            if found and refuting and (claims := refuting(where, found)) is not None:
                proofs = proofs_of(tending(where, term, found) + claims) + _some_point(where)
                return answers.refuted(f"{fact}, but {claimed}.", evidence, *proofs)
        return undecided(f"{fact}, which does not settle it.")

    return within(SECONDS, decide)


def _some_point(where: Domain) -> list[tuple[TermClaim, Step]]:
    """What fails at every point is refuted only if there is one."""
    claim = Exists(domain(), tuple(in_order(where.free)), where.conditions)
    for point in filter(is_allowed, samples(where, where.free, 12)):
        return [(claim, apply(claim, at_point, tuple(point.items())))]
    raise OutOfReachError


def _behaviour(where: Domain, term: Term, variable: sp.Symbol, found: Term) -> str:
    behaviour = f"tends to {_spoken(expression_of(found))}"
    with guessing():
        if found.op == "infinity" or found is NOUGHT:
            scale, shape = map(expression_of, leading_parts(where, term, term_of(variable)))
            return (
                f"behaves like {_spoken(scale * shape)} and {behaviour}"
                if scale != 0
                else behaviour
            )
    return behaviour


def _spoken(value: sp.Expr) -> str:
    return {sp.oo: "infinity", -sp.oo: "-infinity"}.get(value, shown(value).replace("**", "^"))
