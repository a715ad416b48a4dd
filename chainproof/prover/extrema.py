"""Enclose a supremum or an infimum."""

import contextlib

import sympy as sp

from chainproof.errors import InputError
from chainproof.expressions.terms import NOUGHT, OutOfReachError, Point, Term
from chainproof.expressions.translation import primitive_term
from chainproof.prover.checker.answers import ANYTHING, Enclosure
from chainproof.prover.checker.claims import AtMost, Reaches
from chainproof.prover.checker.domain import domain
from chainproof.prover.checker.proofs import Step
from chainproof.prover.checker.sign_rules import by_difference
from chainproof.prover.checker.statements import Ranges, as_typed, is_allowed, setting_of
from chainproof.prover.relations import SECONDS, is_empty, require_seconds
from chainproof.prover.search.extrema import Peak, climb, highest, reach, squeeze
from chainproof.prover.search.goals import apply, guessing
from chainproof.prover.search.points import completions
from chainproof.runtime.deadline import TimeLimitError, budget


def supremum(
    expression: sp.Expr, where: Ranges | None = None, *, seconds: float = SECONDS
) -> Enclosure:
    """Enclose the supremum of an expression, over the points at which it has a value.

    Parameters
    ----------
    expression
        A sympy expression.
    where
        Ranges of its symbols, as for `prove`.
    seconds
        The processor time after which the enclosure is returned as it stands.

    Returns
    -------
    Enclosure
        Floats `lower` and `upper`. An end that is not proved is infinite.

    Examples
    --------
    >>> x = sp.Symbol("x", real=True)
    >>> round(supremum(x * sp.exp(-x), {x: (0, sp.oo)}).upper, 9)
    0.367879441
    """
    return _supremum(as_expression(expression), 1, where, seconds)


def infimum(
    expression: sp.Expr, where: Ranges | None = None, *, seconds: float = SECONDS
) -> Enclosure:
    """An `Enclosure` of the infimum. `expression`, `where` and `seconds` are as for `supremum`.

    >>> x = sp.Symbol("x", positive=True)
    >>> round(infimum(x + 1 / x).lower, 9)
    2.0
    """
    return -_supremum(as_expression(expression), -1, where, seconds)


def as_expression(given: object) -> sp.Expr:
    if not isinstance(expression := as_typed(given), sp.Expr):
        raise InputError(f"Expected an expression, not {str(given)[:60]}.")
    return expression


def _supremum(expression: sp.Expr, way: int, ranges: Ranges | None, seconds: float) -> Enclosure:
    require_seconds(seconds)
    found = ANYTHING
    with contextlib.suppress(TimeLimitError, OutOfReachError, RecursionError), budget(seconds):
        term, (variables, where) = (
            way * primitive_term(expression),
            setting_of([expression], ranges),
        )
        if is_empty(where):
            raise InputError("No point meets the ranges, so there is no supremum or infimum.")

        def bounded_by(level: Term) -> Step:
            return apply(AtMost(where, term, level), by_difference)

        def higher(point: Point) -> Peak | None:
            start = next(completions(where, term.free, point), None)
            return None if start is None else climb(where, term, start)

        if (peak := highest(where, term)) is None:
            raise OutOfReachError
        for news in squeeze(peak, bounded_by, higher):
            if not isinstance(news, Peak):
                return found.narrowed(AtMost(where, term, news[0]), news[1])
            with guessing():
                reached = Reaches(domain(), variables, where.conditions, term, news.level)
                peak = news._replace(point=dict.fromkeys(variables, NOUGHT) | news.point)
                if is_allowed(peak.point):
                    found = found.narrowed(reached, reach(reached, peak))
    return found
