"""Everything that the prover can say about one link."""

import math
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import sympy as sp

from chainproof.errors import InputError
from chainproof.expressions.balls import float_bounds
from chainproof.expressions.formula import as_formula
from chainproof.expressions.printing import expression_of
from chainproof.expressions.translation import primitive_term
from chainproof.links import Link, as_link
from chainproof.links.properties import closed_forms, rates
from chainproof.links.properties.checks import CHECKS, check
from chainproof.links.properties.coverage import Coverage, coverage_of
from chainproof.links.properties.enclosures import NAMES, constants, exact_range
from chainproof.links.properties.guessed_forms import RANGE
from chainproof.links.properties.model import parameter_ranges
from chainproof.prover.checker.answers import Enclosure
from chainproof.prover.relations import require_seconds
from chainproof.prover.search.points import completions, value_at
from chainproof.runtime.display import FORMAT_VERSION, Block, Heading, Result, Table
from chainproof.runtime.memory import collecting_seldom
from chainproof.runtime.progress import notices, progress
from chainproof.verdicts import Verdict

SECONDS = 30.0

# No one part may take more than this share of the time that is left.
_SHARE = 1 / 3
_FORMULA_SECONDS = 3.0


class Constant(NamedTuple):
    """`confirmed` says that the closed form was evaluated and lies in a narrow enclosure."""

    enclosure: Enclosure | None
    closed_form: sp.Expr | None
    confirmed: bool

    def to_dict(self) -> dict[str, Any]:
        lower, upper = self.enclosure or (None, None)
        formula = None if self.closed_form is None else str(self.closed_form)
        return {"lower": lower, "upper": upper, "closed_form": formula, "confirmed": self.confirmed}

    def __str__(self) -> str:
        if self.enclosure is None:
            return "-"
        if self.enclosure.is_tight(1e-6):
            digits = 10 if self.enclosure.is_tight(1e-10) else 6
            return f"{self.enclosure.upper:.{digits}g}"
        return f"between {self.enclosure.lower:.6g} and {self.enclosure.upper:.6g}"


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
        """The order of C2 C3/C4^2 as M grows, with C5 for C2 where C2 is infinite."""
        return self.orders.factor(self.coverage.score)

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
                "existence": _text(rates.existence_condition(self.orders)),
                "conditions": {name: found.to_dict() for name, found in self.conditions.items()},
            },
            "theorem_applies": self.coverage.applies,
            "theorem": {"name": self.coverage.title, "reason": self.coverage.reason},
        }

    def blocks(self) -> Iterable[Block]:
        yield Heading(f"{self.link.label}, with outcomes {self.link.outcomes}")
        yield self.coverage.reason
        yield Table(("check", "verdict", "because"), list(map(_row, self.checks.items())))
        yield Heading(f"Constants at M = {float(self.M):g}")
        values = [(name, str(c), _text(c.closed_form)) for name, c in self.constants.items()]
        yield Table(("", "value", "closed form"), values)
        yield Heading("Rate as M grows")
        rows = [(f"{self.coverage.score} C3/C4^2", _text(self.rate_factor) or "not found")]
        rows += [(f"Delta_n, {name}", str(delta)) for name, delta in self.deltas.items()]
        if (existence := rates.existence_condition(self.orders)) is not None:
            rows.append(("existence, if this tends to 0", str(existence)))
        yield Table(("", "order"), rows)
        if self.conditions:
            yield Heading("Along the given p and M")
            yield Table(
                ("tends to 0", "verdict", "because"), list(map(_row, self.conditions.items()))
            )

    def proofs(self) -> Iterable[Block]:
        """Each check's steps or witness."""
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

    With `p`, a number or a formula in n, also decide whether the theorems' conditions hold as n
    grows; `M` may then be a formula in n too. What is not settled in about `seconds` of processor
    time, all told, is left undecided.

    >>> analyze_link("davidson").rate_factor
    exp(M)
    """
    require_seconds(seconds)
    link, (p_n, M_n, at) = as_link(link), _sequences(p, M)
    start = time.thread_time()

    def share() -> float:
        return float(f"{max(seconds - (time.thread_time() - start), seconds / 20) * _SHARE:.3g}")

    checks = {name: check(link, name, share()) for name in progress(CHECKS, "Checking")}
    found = {name: _constant(link, name, at, share) for name in progress(NAMES, "Constants")}
    coverage = coverage_of(link, checks, {name: c[:2] for name, c in found.items()})
    orders, conditions = rates.orders(link, share()), {}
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
    formula = closed_forms.closed_form(link, name, min(share(), _FORMULA_SECONDS))
    if link.parameters and formula is None:
        return Constant(None, None, False)
    names, where = parameter_ranges(link)
    if (point := next(completions(where, frozenset(names), {}), None)) is None:
        return Constant(None, formula, False)
    try:
        instance = link.with_parameters(
            {v.value.text: expression_of(at) for v, at in point.items()}
        )
    except InputError:
        # These values may exceed the limits on a formula, which the link itself does not.
        return Constant(None, formula, False)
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
    return Constant(None if link.parameters else enclosure, formula, confirmed)
