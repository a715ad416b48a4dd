"""How the constants grow with M, and whether given p_n and M_n meet the theorems' conditions."""

import contextlib
import functools
from collections.abc import Callable
from typing import NamedTuple

import sympy as sp

from chainproof.errors import InputError
from chainproof.links.link import Link, y
from chainproof.runtime.deadline import TimeLimitError, time_limit
from chainproof.symbolic.algebra import FAILURES, OutOfReachError
from chainproof.symbolic.asymptotics import leading_term, limit, stays_bounded
from chainproof.symbolic.checks import check
from chainproof.symbolic.coverage import Coverage
from chainproof.symbolic.densities import Model, model_of
from chainproof.symbolic.evident import ABOVE, BELOW, evident_signs
from chainproof.symbolic.exact_constants import closed_form
from chainproof.symbolic.memory import SECONDS, derived
from chainproof.symbolic.profiles import M, profiles
from chainproof.symbolic.reasoning import proved, refuted, undecided
from chainproof.symbolic.regions import Range, Region, restored
from chainproof.symbolic.witnesses import witness_of
from chainproof.verdicts import Status, Verdict

n = sp.Symbol("n", positive=True)
p = sp.Symbol("p", positive=True)

_NOISE, _DEPTH = sp.log(n) / (n * p), sp.log(n) / sp.log(n * p)
# Delta_n over its factor in M, with the square root over both fractions or over the first alone.
READINGS = {
    "as-printed": sp.sqrt(sp.Mul(_NOISE, _DEPTH, evaluate=False), evaluate=False),
    "as-proved": sp.Mul(sp.sqrt(_NOISE, evaluate=False), _DEPTH, evaluate=False),
}


class Orders(NamedTuple):
    """Orders of growth as M tends to infinity, up to constants. None is an order not found."""

    C2: sp.Expr | None = None
    C3: sp.Expr | None = None
    C4: sp.Expr | None = None
    C5: sp.Expr | None = None
    log_C1: sp.Expr | None = None

    def factor(self, score: str) -> sp.Expr | None:
        """The order of C2 C3/C4^2, or with `score` "C5" of C5 C3/C4^2."""
        first = getattr(self, score)
        if first is None or self.C3 is None or self.C4 is None:
            return None
        if self.C4 == 0 or sp.oo in (first, self.C3):
            return sp.oo
        return sp.powsimp(first * self.C3 / self.C4**2, combine="exp")


def orders(link: Link, seconds: float = SECONDS) -> Orders:
    """The orders of a log-concave link's constants, for fixed parameters."""

    def derive() -> Orders:
        model, found = model_of(link), {}
        if check(link, "log-concave").status is Status.PROVED:
            for name, order_of in _ORDERS.items():
                with contextlib.suppress(*FAILURES):
                    found[name] = restored(order_of(model), model.changes)
        return Orders(**found)

    with contextlib.suppress(TimeLimitError):
        return derived(link, "orders", derive, seconds, on_disk=False)
    return Orders()


def rate_factor(link: Link) -> sp.Expr | None:
    """The order of C2 C3/C4^2 as `M` grows, with C5 for C2 if C2 is infinite.

    >>> from chainproof.links import as_link
    >>> rate_factor(as_link("bradley-terry"))
    exp(2*M)
    """
    found = orders(link)
    return found.factor("C5" if found.C2 is sp.oo else "C2")


def _order_of(expression: sp.Expr, region: Region) -> sp.Expr:
    if (term := leading_term(expression, M, region)) is None:
        raise OutOfReachError
    scale, shape = term.as_independent(M, as_Add=False)
    if term != 0 and evident_signs(scale, region) not in (ABOVE, BELOW):
        raise OutOfReachError
    return shape if term != 0 else term


def _extreme(terms: list[sp.Expr], region: Region, greatest: bool) -> sp.Expr:
    def better(first: sp.Expr, second: sp.Expr) -> sp.Expr:
        if (ratio := limit(first / second, M, sp.oo, region)) is None:
            raise OutOfReachError
        return first if (ratio != 0) == greatest else second

    return functools.reduce(better, terms, sp.S.One)


def _is_steady(model: Model) -> bool:
    """Whether the constants are the same for all large M."""
    return model.is_noise or model.window(sp.oo).bounded


def _order_of_supremum(model: Model, order: int) -> sp.Expr:
    """That of the fastest growing tail; a supremum of bounded functions is of order 1."""
    curves = profiles(model, order, (1, -1), tails_only=True)
    if sp.oo in curves:
        return sp.oo
    if model.window(sp.oo).bounded:
        return sp.S.One
    growing = [curve for curve in curves if not stays_bounded(curve, y, sp.oo, model.region)]
    terms = [_order_of(curve.subs(y, M + order - 1), model.region) for curve in growing]
    greatest = _extreme(terms, model.region, greatest=True)
    return sp.oo if model.is_noise and greatest != 1 else greatest


def _order_of_least_curvature(model: Model) -> sp.Expr:
    verdict = check(model.link, "strictly-log-concave")
    if verdict.status is Status.REFUTED and not model.link.parameters:
        return sp.S.Zero
    if verdict.status is not Status.PROVED:
        raise OutOfReachError
    curves = profiles(model, 2, (1,), tails_only=True)
    if model.window(sp.oo).bounded and not any(curve.is_number for curve in curves):
        return sp.S.One
    terms = [_order_of(curve.subs(y, M + 1), model.region) for curve in curves]
    least = sp.S.Zero if 0 in terms else _extreme(terms, model.region, greatest=False)
    return sp.S.Zero if model.is_noise and least != 1 else least


def _order_of_norm(model: Model) -> sp.Expr:
    if _is_steady(model) and check(model.link, "condition-2").status is Status.PROVED:
        return sp.S.One
    if closed_form(model.link, "C5") is sp.oo:
        return sp.oo
    raise OutOfReachError


def _order_of_log_discrepancy(model: Model) -> sp.Expr:
    if (discrepancy := closed_form(model.link, "C1")) is None:
        raise OutOfReachError
    return _order_of(sp.log(discrepancy.xreplace(model.changes)), model.region)


_ORDERS: dict[str, Callable[[Model], sp.Expr]] = {
    "C2": functools.partial(_order_of_supremum, order=1),
    "C3": functools.partial(_order_of_supremum, order=2),
    "C4": _order_of_least_curvature,
    "C5": _order_of_norm,
    "log_C1": _order_of_log_discrepancy,
}


def existence_condition(found: Orders) -> sp.Expr | None:
    """Up to a constant, what must tend to 0 for the estimate to exist."""
    return _NOISE / found.log_C1 if found.log_C1 else None


def require_sequences(p_n: sp.Expr, M_n: sp.Expr) -> sp.Expr:
    """Refuse what cannot be a chance and a range for large n. Returns the limit of M_n."""
    lead, end = leading_term(p_n, n), limit(p_n, n)
    if lead is None or end is None or not lead.as_independent(n, as_Add=False)[0] > 0 or end > 1:
        raise InputError(f"p = {p_n} is not shown to lie between 0 and 1 for large n.")
    reach = limit(M_n, n)
    if reach is None or reach < 0:
        raise InputError(f"M = {M_n} is not shown to have a limit of at least 0 as n grows.")
    return reach


def conditions_along(
    link: Link,
    coverage: Coverage,
    found: Orders,
    sequences: tuple[sp.Expr, sp.Expr],
    seconds: float,
) -> dict[str, Verdict]:
    """Whether the existence condition, and Delta_n under each reading, tend to 0."""
    names = ("existence", *READINGS)
    if not coverage.applies:
        return dict.fromkeys(names, undecided("No theorem is proved to apply to this link."))
    try:
        with time_limit(seconds):
            return _conditions(link, coverage.score, found, *sequences)
    except TimeLimitError as error:
        return dict.fromkeys(names, undecided(str(error)))


def _conditions(
    link: Link, score: str, found: Orders, p_n: sp.Expr, M_n: sp.Expr
) -> dict[str, Verdict]:
    if limit(M_n, n) is not sp.oo:
        # The constants then tend to their values at the limit of M_n.
        found = Orders(*[sp.S.One] * len(found))
    factor = found.factor(score)
    quantities = {"existence": existence_condition(found)}
    quantities |= {name: factor and factor * reading for name, reading in READINGS.items()}
    where = {q.symbol: Range(q.above, q.below) for q in link.parameters}
    if (degree := limit(n * p_n, n)) is not None and degree.is_finite:
        verdict = refuted(
            "The mean degree n p stays bounded.", witness_of({n: sp.oo}, degree=degree)
        )
        return dict.fromkeys(quantities, verdict)
    return {
        name: _tends_to_zero(None if term is None else term.xreplace({M: M_n, p: p_n}), where)
        for name, term in quantities.items()
    }


def _tends_to_zero(term: sp.Expr | None, where: Region) -> Verdict:
    if term is None:
        return undecided("The order of the constants as M grows was not found.")
    end = sp.oo if term.has(sp.oo) else limit(term, n, sp.oo, where)
    if end is None or end.free_symbols:
        return undecided(f"The limit of {term} was not found, or depends on the parameters.")
    order = leading_term(term, n, where) or term
    if end == 0:
        return proved(f"It is of order {order}, which tends to 0.", [])
    return refuted(f"It is of order {order}.", witness_of({n: sp.oo}, limit_of_its_order=end))
