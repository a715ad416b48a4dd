"""Everything that the prover can say about one link."""

import contextlib
import decimal
import functools
import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import sympy as sp

from chainproof.errors import ChainproofError, InputError
from chainproof.expressions.balls import float_bounds
from chainproof.expressions.formula import as_formula
from chainproof.expressions.printing import expression_of
from chainproof.expressions.terms import OutOfReachError
from chainproof.expressions.translation import primitive_term
from chainproof.links import Link, as_link
from chainproof.links.expectations import information
from chainproof.links.properties import closed_forms, rates
from chainproof.links.properties.bounds import BoundInM, bound_from_value, bound_in_M
from chainproof.links.properties.checks import CHECKS, check, with_null_set
from chainproof.links.properties.coverage import Coverage, coverage_of
from chainproof.links.properties.enclosures import NAMES, constants, exact_range
from chainproof.links.properties.guessed_forms import RANGE
from chainproof.links.properties.model import parameter_ranges
from chainproof.links.properties.short_forms import written_out
from chainproof.prover.checker.answers import Enclosure
from chainproof.prover.relations import require_seconds
from chainproof.prover.search.points import completions, value_at
from chainproof.runtime.display import FORMAT_VERSION, Block, Heading, Result, Table
from chainproof.runtime.memory import collecting_seldom
from chainproof.runtime.progress import notices, progress
from chainproof.verdicts import Status, Verdict

SECONDS = 30.0

# No one part may take more than this share of the time that is left.
_SHARE = 1 / 3
_FORMULA_SECONDS = 3.0
# A bound in M decides nothing, so it gets this small share of the whole time.
_SHARE_OF_A_BOUND = 1 / 12
_LETTERS = (
    "f(x; y) is the chance or density of the outcome X = x when the scores differ by y. g is the "
    "derivative of log f in y, and g_2 that of g. C2 is the supremum of |g|, and C5 that of the "
    "sub-gaussian norm of g(X; y), for |y| <= M."
)


class Constant(NamedTuple):
    """`confirmed` says that the closed form was evaluated and lies in a narrow enclosure.

    `short_form` is the closed form before logistic, Phi and phi are written out. `bound` stands
    in for a closed form that was not found.
    """

    enclosure: Enclosure | None
    closed_form: sp.Expr | None
    confirmed: bool
    short_form: sp.Expr | None = None
    bound: BoundInM | None = None

    @property
    def is_of_order_1(self) -> bool:
        """It is monotone in M, so for large M it lies between its value and a constant bound."""
        bound, (lower, upper) = self.bound, self.enclosure or (0, 0)
        is_steady = bound is not None and bound.end is sp.oo and bound.level.is_Rational
        return is_steady and 0 < lower <= upper < math.inf

    def to_dict(self) -> dict[str, Any]:
        lower, upper = self.enclosure or (None, None)
        formula = None if self.closed_form is None else str(self.closed_form)
        found = {"lower": lower, "upper": upper, "closed_form": formula}
        bound = {"bound": self.bound.to_dict()} if self.bound else {}
        return found | {"confirmed": self.confirmed} | bound

    def __str__(self) -> str:
        if self.enclosure is None:
            return "not enclosed"
        if self.enclosure.is_tight(1e-6):
            digits = 10 if self.enclosure.is_tight(1e-10) else 6
            return f"{self.enclosure.upper:.{digits}g}"
        lower = decimal.Context(6, decimal.ROUND_FLOOR).create_decimal(self.enclosure.lower)
        upper = decimal.Context(6, decimal.ROUND_CEILING).create_decimal(self.enclosure.upper)
        return f"between {float(lower):.6g} and {float(upper):.6g}"


@dataclass(frozen=True, repr=False)
class LinkAnalysis(Result):
    """The checks, constants and rate of a link. `conditions` is empty unless p_n was given."""

    link: Link
    M: sp.Expr
    checks: Mapping[str, Verdict]
    constants: Mapping[str, Constant]
    orders: rates.Orders
    coverage: Coverage
    conditions: Mapping[str, Verdict]

    @property
    def rate_factor(self) -> sp.Expr | None:
        """The order of C2 C3/C4^2 as M grows, with C5 for an infinite C2, if a theorem applies."""
        return self.orders.factor(self.coverage.score) if self.coverage.applies else None

    @property
    def existence(self) -> sp.Expr | None:
        """What must tend to 0 for the estimate to exist, if Theorem 3.1 applies."""
        return rates.existence_condition(self.orders) if self.coverage.exists else None

    @functools.cached_property
    def information(self) -> dict[float, float]:
        """One comparison's Fisher information E g(X; y)^2 at y = 0 and M, in floats: not proved.

        It is empty unless the link is a density with no free parameter, and the mean converges.
        """
        if self.link.parameters or self.checks["assumption-1"].status is not Status.PROVED:
            return {}
        with contextlib.suppress(ChainproofError, OutOfReachError):
            is_family = self.checks["lemma-1"].status is Status.PROVED
            places = sorted({0.0, float(self.M)})
            with np.errstate(all="ignore"):
                values = information(self.link, np.array(places), is_family).tolist()
            return {y: v for y, v in zip(places, values, strict=True) if math.isfinite(v)}
        return {}

    def is_below_score(self, name: str) -> bool:
        """Whether this is C5, and C2 is proved finite, which bounds it by C2/sqrt(log 2)."""
        proved = {check for check, v in self.checks.items() if v.status is Status.PROVED}
        is_bounded = self.link.outcomes.kind in ("finite", "interval") and "condition-2" in proved
        score = self.constants["C2"].closed_form
        is_bounded |= score is not None and not score.has(sp.oo)
        return name == "C5" and is_bounded and "assumption-1" in proved

    def in_terms_of_M(self, name: str) -> str:
        """A constant's closed form, or else what is proved of it for every M or for large M."""
        if (formula := self.constants[name].short_form) is not None:
            return str(formula)
        bounds = ["at most C2/sqrt(log(2))"] * self.is_below_score(name)
        bounds += [str(bound)] if (bound := self.constants[name].bound) and not bounds else []
        if order := getattr(self.orders, name, None):
            bounds.append(f"of order {order} as M grows")
        return "; ".join(["no closed form found", *(bounds or ["no bound in M found"])])

    @property
    def deltas(self) -> dict[str, sp.Expr]:
        """The order of Delta_n under each reading, if it is finite and known."""
        factor = self.rate_factor
        if factor is None or factor is sp.oo:
            return {}
        return {
            name: sp.Mul(factor, rates.shown_beside(factor, reading), evaluate=False)
            if factor != 1
            else reading
            for name, reading in rates.READINGS.items()
        }

    def to_dict(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "link": self.link.label,
            "M": float(self.M),
            "checks": {name: verdict.to_dict() for name, verdict in self.checks.items()},
            "constants": {name: constant.to_dict() for name, constant in self.constants.items()},
            "rate": {
                "factor": f"{self.coverage.score}*C3/C4**2",
                "order": _text(self.rate_factor),
                "orders": {name: _text(order) for name, order in self.orders._asdict().items()},
                "delta": {name: _text(self.deltas.get(name)) for name in rates.READINGS},
                "existence": _text(self.existence),
                "conditions": {name: found.to_dict() for name, found in self.conditions.items()},
            },
            "fisher_information": {
                "proved": False,
                "values": [{"y": y, "value": value} for y, value in self.information.items()],
            },
            "theorem_applies": self.coverage.applies,
            "theorem": {"name": self.coverage.title, "reason": self.coverage.reason},
        }

    def blocks(self) -> Iterable[Block]:
        yield Heading(f"{self.link.label}, with outcomes {self.link.outcomes}")
        yield self.coverage.reason
        yield Table(("check", "verdict", "because"), list(map(_row, self.checks.items())))
        yield Heading(f"Constants at M = {float(self.M):g}")
        free = ", ".join(parameter.name for parameter in self.link.parameters)
        values = [
            (name, f"needs {free}" if free else str(constant), self.in_terms_of_M(name))
            for name, constant in self.constants.items()
        ]
        yield Table(("", "value", "in terms of M"), values)
        yield Heading("Fisher information of one comparison (computed, not proved)")
        yield ", ".join(f"I({y:g}) = {value:.6g}" for y, value in self.information.items()) or (
            f"Give a value for {free} to compute it." if free else "It could not be computed."
        )
        yield Heading("Rate as M grows")
        rows = [(f"Delta_n, {name}", str(delta)) for name, delta in self.deltas.items()]
        if self.coverage.applies:
            factor = _text(self.rate_factor) or "not found"
            rows.insert(0, (f"{self.coverage.score} C3/C4^2", factor))
        else:
            yield "There is no rate, since no consistency theorem is proved to apply."
        if self.existence is not None:
            rows.append(("existence, if this tends to 0", str(self.existence)))
        if rows:
            yield Table(("", "order"), rows)
        if self.conditions:
            yield Heading("Along the given p and M")
            yield Table(
                ("tends to 0", "verdict", "because"), list(map(_row, self.conditions.items()))
            )

    def proofs(self) -> Iterable[Block]:
        """Each check's steps or witness."""
        yield _LETTERS
        for name, verdict in self.checks.items():
            yield Heading(name)
            yield from verdict.blocks()


def _text(expression: sp.Expr | None) -> str | None:
    return None if expression is None else str(expression)


def _row(item: tuple[str, Verdict]) -> tuple[str, str, str]:
    name, verdict = item
    return name, verdict.status.value, verdict.reason


@collecting_seldom()
def analyze_link(
    link: str | Path | Link,
    M: float | str | sp.Expr = 1,
    p: float | str | sp.Expr | None = None,
    seconds: float = SECONDS,
) -> LinkAnalysis:
    """Decide whether the theorems cover a link, and find its constants and its rate.

    Parameters
    ----------
    link
        A `Link`, or what `as_link` reads. Free parameters stay symbolic.
    M
        The largest difference between scores. With `p`, it may be a formula in n.
    p
        A number or a formula in n. Also decide whether the theorems' conditions hold as n grows.
    seconds
        About how much processor time to allow in all. What is left over is undecided.

    Returns
    -------
    A `LinkAnalysis`, with `checks` and `constants` by name, and the `rate_factor`.

    Examples
    --------
    >>> analyze_link("bradley-terry").rate_factor
    exp(2*M)
    """
    require_seconds(seconds)
    link, (p_n, M_n, at) = as_link(link), _sequences(p, M)
    start = time.thread_time()

    def share() -> float:
        return float(f"{max(seconds - (time.thread_time() - start), seconds / 20) * _SHARE:.3g}")

    checks = {name: check(link, name, share()) for name in progress(CHECKS, "Checking")}
    checks = {name: with_null_set(link, name, v, share()) for name, v in checks.items()}
    found = {name: _constant(link, name, at, share) for name in progress(NAMES, "Constants")}
    coverage = coverage_of(link, checks, {name: c[:2] for name, c in found.items()})
    orders, conditions = rates.orders(link, share()), {}
    # C1 grows with M only if the chance of a loss falls.
    premises = {checks[name].status for name in ("assumption-1", "assumption-3-repaired")}
    for name, constant in found.items():
        if constant.closed_form is None and (name != "C1" or premises == {Status.PROVED}):
            bound = constant.enclosure and bound_from_value(name, at, constant.enclosure)
            if not bound or bound.level != 0:
                limit = min(share(), seconds * _SHARE_OF_A_BOUND)
                bound = bound_in_M(link, name, getattr(orders, name, None), limit) or bound
            found[name] = constant._replace(bound=bound)
            if coverage.applies and found[name].is_of_order_1:
                orders = orders._replace(**{name: sp.S.One})
    if p_n is not None:
        conditions = rates.conditions_along(link, coverage, orders, (p_n, M_n), share())
    return LinkAnalysis(link, at, checks, found, orders, coverage, conditions)


def _sequences(
    p: float | str | sp.Expr | None, M: float | str | sp.Expr
) -> tuple[sp.Expr | None, sp.Expr, sp.Expr]:
    """p_n, M_n, and the M at which to give the constants: the limit of M_n if finite, else 1."""
    M_n = exact_range(M) if isinstance(M, int | float) else as_formula(M, [rates.n])
    if p is None and not M_n.is_number:
        raise InputError("M is a formula in n, so give p as well.")
    p_n = None if p is None else as_formula(p, [rates.n])
    reach = M_n if p_n is None else rates.require_sequences(p_n, M_n)
    return p_n, M_n, sp.S.One if reach is sp.oo else exact_range(reach)


def _constant(link: Link, name: str, M: sp.Expr, share: Callable[[], float]) -> Constant:
    """Enclose a constant and derive it, and check the one against the other."""
    short = closed_forms.short_form(link, name, min(share(), _FORMULA_SECONDS))
    formula = None if short is None else written_out(short)
    if link.parameters and formula is None:
        return Constant(None, None, False)
    names, where = parameter_ranges(link)
    if (point := next(completions(where, frozenset(names), {}), None)) is None:
        return Constant(None, formula, False, short)
    try:
        instance = link.with_parameters(
            {v.value.text: expression_of(at) for v, at in point.items()}
        )
    except InputError:
        # These values may exceed the limits on a formula, which the link itself does not.
        return Constant(None, formula, False, short)
    enclosure = constants(instance, M, share())[name]
    confirmed = False
    if formula is not None:
        point[RANGE] = primitive_term(M)
        ends = (
            (math.inf,) * 2
            if formula is sp.oo
            else float_bounds(value_at(primitive_term(formula), point, 6144))
        )
        value = Enclosure(*ends)
        if value.upper < enclosure.lower or enclosure.upper < value.lower:
            notices.warning(
                "The formula and the enclosure of %s disagree; both are withheld.", name
            )
            return Constant(None, None, False)
        confirmed = enclosure.is_tight(1e-6) and value.lower > -math.inf
    return Constant(None if link.parameters else enclosure, formula, confirmed, short)
