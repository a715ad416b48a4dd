"""How the constants grow with M, and whether given p_n and M_n meet the theorems' conditions."""

import contextlib
import dataclasses
import functools
from typing import NamedTuple

import sympy as sp

from chainproof.errors import InputError
from chainproof.expressions.printing import expression_of
from chainproof.expressions.terms import (
    ONE,
    OutOfReachError,
    Term,
    number,
    substitute,
)
from chainproof.expressions.translation import primitive_term, term_of
from chainproof.links.link import Link
from chainproof.links.properties import constant_rules as rules
from chainproof.links.properties.checks import check
from chainproof.links.properties.closed_forms import closed_form
from chainproof.links.properties.coverage import Coverage, is_analytic
from chainproof.links.properties.enclosures import constants
from chainproof.links.properties.model import HasOrder, Model, Y
from chainproof.links.properties.setting import (
    SECONDS,
    M,
    derived,
    noise_slope,
    ranges_of,
    setting_of,
)
from chainproof.links.specification import LinkSpec, as_link
from chainproof.prover.asymptotics import leading_parts, leading_term, limit
from chainproof.prover.checker import limits, proofs
from chainproof.prover.checker.claims import substituted
from chainproof.prover.checker.domain import Domain
from chainproof.prover.checker.expansions import FAR
from chainproof.prover.checker.proofs import Step
from chainproof.prover.checker.statements import Ranges
from chainproof.prover.growth import tends_to
from chainproof.prover.relations import prove, undecided
from chainproof.prover.search import moves
from chainproof.prover.search.goals import DEPTH, apply, first_of
from chainproof.prover.search.windows import cuts_of
from chainproof.runtime.deadline import TimeLimitError, budget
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
        found = {}
        if check(link, "log-concave").status is Status.PROVED:
            for name in Orders._fields:
                with contextlib.suppress(OutOfReachError, RecursionError):
                    found[name] = _order(link, name)
        return Orders(**found)

    with contextlib.suppress(TimeLimitError):
        return derived(link, "orders", derive, seconds, on_disk=False)
    return Orders()


def rate_factor(link: LinkSpec) -> sp.Expr | None:
    """The order of a `link`'s C2 C3/C4^2 as `M` grows, or None if none is proved.

    C5 stands for C2 if that is infinite.

    >>> rate_factor("bradley-terry")
    exp(2*M)
    """
    link = as_link(link)
    found = orders(link)
    return found.factor("C5" if found.C2 is sp.oo else "C2")


def _order(link: Link, name: str) -> sp.Expr:
    if name == "log_C1":
        formula = closed_form(link, "C1")
        if formula is None or not (
            term := leading_term(sp.log(formula, evaluate=False), M, ranges_of(link))
        ):
            raise OutOfReachError
        return sp.powsimp(term.as_independent(M, as_Add=False)[1], combine="exp")
    with contextlib.suppress(OutOfReachError):
        return _from_the_tails(link, name)
    # A supremum grows with M and an infimum falls, so one that is oo or 0 at M = 1 stays so.
    extreme = sp.S.Zero if name == "C4" else sp.oo
    if closed_form(link, name) == extreme or (
        name != "C5" and not link.parameters and constants(link)[name] == (float(extreme),) * 2
    ):
        return extreme
    raise OutOfReachError


def _from_the_tails(link: Link, name: str) -> sp.Expr:
    _, where, model = setting_of(link)
    box, there, back = moves.boxed(where)
    order, leader = _guess(box, functools.reduce(substituted, there, model), name)
    formula = sp.powsimp(expression_of(functools.reduce(substitute, back, order)), combine="exp")

    def proof(claim: HasOrder, depth: int) -> Step:
        slope = noise_slope(claim.where, claim.model)
        if name == "C5":
            return apply(claim, rules.steady_norm, slope)
        how = "noise" if slope else "periodic" if leader is None else "plain"
        cuts = cuts_of(claim.each_outcome, claim.model.densities[0], Y)
        choices = (slope,) if slope else (ONE, number(1, 3))
        return first_of(
            functools.partial(apply, claim, rules.by_the_tails, how, c, leader or (0, 1), cuts)
            for c in choices
        )

    claim = HasOrder(where, model, name, term_of(M), primitive_term(formula))
    proofs.check(claim, moves.on_a_box(claim, DEPTH, proof))
    return formula


def _guess(where: Domain, model: Model, name: str) -> tuple[Term, tuple[int, int] | None]:
    """The order, and the curve and side whose tail sets it."""
    if name == "C5" or noise_slope(where, model) or "sum" in model.densities[0].kinds:
        return ONE, None
    best, leader = ONE, (0, 1)
    for index, curve in enumerate(rules.curves_of(model, name)):
        for side in (1, -1):
            tail = substitute(curve, {Y: side * (FAR + (rules.ORDERS[name] - 1))})
            if not limits.is_bounded(where, tail / best):
                best, leader = (
                    primitive_term(expression_of(leading_parts(where, tail, term_of(M))[1])),
                    (index, side),
                )
                best = substitute(best, {term_of(M): FAR})
    order = substitute(best, {FAR: term_of(M)})
    return 1 / order if name == "C4" else order, leader


def shown_beside(order: sp.Expr, term: sp.Expr) -> sp.Expr:
    """The term, with the edge probability renamed if the order has a parameter of that name."""
    name, taken = p.name, {symbol.name for symbol in order.free_symbols}
    while name in taken:
        name += "_n"
    if name == p.name:
        return term
    with sp.evaluate(False):
        return term.xreplace({p: sp.Symbol(name, positive=True)})


def existence_condition(found: Orders) -> sp.Expr | None:
    """Up to a constant, what must tend to 0 for the estimate to exist."""
    return shown_beside(found.log_C1, _NOISE) / found.log_C1 if found.log_C1 else None


def require_sequences(p_n: sp.Expr, M_n: sp.Expr) -> sp.Expr:
    """Refuse what cannot be a chance and a range for large n. Returns the limit of M_n."""
    lead, end = leading_term(p_n, n), limit(p_n, n)
    if (
        lead is None
        or end is None
        or not (_is_below(0, lead.as_independent(n, as_Add=False)[0]) and not _is_below(1, end))
    ):
        raise InputError(f"p = {p_n} is not shown to lie between 0 and 1 for large n.")
    if (reach := limit(M_n, n)) is None or _is_below(reach, 0):
        raise InputError(f"M = {M_n} is not shown to have a limit of at least 0 as n grows.")
    if _is_negative_in_the_end(1 - p_n) or _is_negative_in_the_end(M_n):
        raise InputError("For large n, p must be at most 1 and M at least 0.")
    return reach


def _is_negative_in_the_end(sequence: sp.Expr) -> bool | None:
    lead = leading_term(sequence, n)
    return None if lead is None else _is_below(lead.as_independent(n, as_Add=False)[0], 0)


def _is_below(first: sp.Expr | int, second: sp.Expr | int) -> bool:
    if not {first, second}.isdisjoint((sp.oo, -sp.oo)):
        return first != second and (first is -sp.oo or second is sp.oo)
    return prove(sp.Lt(first, second, evaluate=False)).status is Status.PROVED


def conditions_along(
    link: Link,
    coverage: Coverage,
    found: Orders,
    sequences: tuple[sp.Expr, sp.Expr],
    seconds: float,
) -> dict[str, Verdict]:
    """Whether the existence condition, and Delta_n under each reading, tend to 0."""
    names = ("existence", *READINGS)
    unproved = dict.fromkeys(names, undecided("No theorem on this is proved to apply to the link."))
    if not coverage.exists:
        return unproved
    try:
        with budget(seconds):
            verdicts = _conditions(link, coverage.score, found, *sequences)
        return verdicts if coverage.applies else unproved | {"existence": verdicts["existence"]}
    except TimeLimitError as error:
        return dict.fromkeys(names, undecided(str(error)))


def _conditions(
    link: Link, score: str, found: Orders, p_n: sp.Expr, M_n: sp.Expr
) -> dict[str, Verdict]:
    if (reach := limit(M_n, n)) is not sp.oo:
        # The theorem applies at the limit of M_n, but just beyond it C4 may jump to 0.
        is_steady = (
            found.factor(score) not in (None, sp.oo)
            or _is_negative_in_the_end(reach - M_n) is False
            or is_analytic(link)
        )
        found = Orders(*[sp.S.One] * len(found)) if is_steady else Orders(log_C1=sp.S.One)
    factor = found.factor(score)
    # The two parts are filled in apart, since a link may have a parameter named p.
    quantities = {"existence": (1 / found.log_C1 if found.log_C1 else None, _NOISE)}
    quantities |= {name: (factor, reading) for name, reading in READINGS.items()}
    if (degree := limit(n * p_n, n)) is not None and degree.is_finite:
        bounded = tends_to(n * p_n, sp.oo, n)
        return dict.fromkeys(
            quantities,
            dataclasses.replace(bounded, reason=f"The mean degree n p tends to {degree}."),
        )
    return {
        name: _tends_to_zero(
            None if order is None else order.xreplace({M: M_n}) * term.xreplace({p: p_n}),
            ranges_of(link),
        )
        for name, (order, term) in quantities.items()
    }


def _tends_to_zero(term: sp.Expr | None, where: Ranges) -> Verdict:
    if term is None or term.has(sp.oo):
        return undecided("No finite order of the constants as M grows was found.")
    verdict = tends_to(term, 0, n, where)
    if verdict.status is Status.UNDECIDED:
        return undecided(f"The limit of {term} was not found, or depends on the parameters.")
    ending = ", which tends to 0." if verdict.status is Status.PROVED else "."
    return dataclasses.replace(
        verdict, reason=f"It is of order {leading_term(term, n, where) or term}{ending}"
    )
