"""A link as the checker sees it, and the claims that can be made about one. This is trusted."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

from chainproof.expressions.calculus import derivative
from chainproof.expressions.primitives import log
from chainproof.expressions.terms import (
    INFINITY,
    NOUGHT,
    ZERO,
    Condition,
    Point,
    Term,
    add,
    is_whole,
    substitute,
    total,
    variable,
)
from chainproof.expressions.translation import end_of, primitive_term, term_of
from chainproof.links.link import Link, x, y
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.claims import Holds, Regular, TermClaim, Total, substituted
from chainproof.prover.checker.domain import Domain, between, domain
from chainproof.prover.checker.limits import filled
from chainproof.prover.checker.proofs import require

Y = term_of(y)
_REAL_X, _WHOLE_X = term_of(x), variable("x", True, x)


@dataclass(frozen=True)
class Model:
    """A density for each listed outcome, or one in the variable `x`, which is the only outcome.

    The outcomes lie between -`reach` and `reach`, and include those ends if `closed`.
    """

    kind: str
    outcomes: tuple[Term, ...]
    densities: tuple[Term, ...]
    reach: Term = INFINITY
    closed: bool = False

    @property
    def x(self) -> Term:
        return _WHOLE_X if self.kind == "integers" else _REAL_X

    @property
    def is_discrete(self) -> bool:
        return self.kind in ("finite", "integers")

    @property
    def outcome_range(self) -> list[Condition]:
        return between(self.x, -self.reach, self.reach, self.closed)

    def at(self, outcome: Term, place: Term = Y) -> Term:
        """f(outcome; place). Unless outcomes are listed, `is_outcome` must be shown as well."""
        if self.kind != "finite":
            require(is_whole(outcome) or self.kind != "integers")
            return substitute(self.densities[0], {self.x: outcome, Y: place})
        require(outcome in self.outcomes)
        return substitute(self.densities[self.outcomes.index(outcome)], {Y: place})

    def is_outcome(self, where: Domain, outcome: Term) -> Iterator[TermClaim]:
        require(Y not in outcome.free)
        yield Regular(where, outcome)
        for term, signs in self.outcome_range:
            yield Holds(where, substitute(term, {self.x: outcome}), signs)

    def over_outcomes(self, terms: list[Term], sign: int = 0) -> Term:
        """The total of a term for each outcome: over all, the losses (-1) or the rest (1)."""
        if self.kind == "finite":
            chosen = (not sign or (o.value < 0) == (sign < 0) for o in self.outcomes)
            return add(*(term for term, is_in in zip(terms, chosen, strict=True) if is_in))
        low = NOUGHT if sign > 0 else -self.reach
        high = NOUGHT - int(self.is_discrete) if sign < 0 else self.reach
        return total(terms[0], self.x, low, high)

    def mass(self, place: Term, sign: int = 0) -> Term:
        return self.over_outcomes([self.at(outcome, place) for outcome in self.outcomes], sign)

    def with_parameters(self, values: Point) -> "Model":
        model = substituted(self, values)
        closed = self.closed and _ends_occur(domain(), model.densities[0], self.reach)
        return replace(model, closed=closed)


def _ends_occur(where: Domain, density: Term, reach: Term) -> bool:
    """The ends of an interval never occur if f is 0 at both for every y."""
    return reach is not INFINITY and not all(
        algebra(where).is_zero(substitute(density, {_REAL_X: end})) for end in (-reach, reach)
    )


def log_derivative(density: Term, order: int) -> Term:
    return derivative(log(density), Y, order)


def having_value(where: Domain, node: Term, value: Term | None) -> tuple[Term, list[TermClaim]]:
    """A total, or the closed form offered for it, and the premises for using that.

    The bounds on an integral come from ball arithmetic alone, which shows that it converges.
    """
    if value is not None:
        return value, [
            Total(where, node, value)
            if node.op in ("sum", "integral")
            else Holds(where, node - value, ZERO)
        ]
    return node, [] if node.op == "integral" else [Regular(where, node)]


def parameter_ranges(link: Link) -> tuple[tuple[Term, ...], Domain]:
    names = tuple(term_of(parameter.symbol) for parameter in link.parameters)
    ends = ((end_of(parameter.above), end_of(parameter.below)) for parameter in link.parameters)
    return names, domain(
        c for name, pair in zip(names, ends, strict=True) for c in between(name, *pair)
    )


@functools.lru_cache(maxsize=256)
def model_of(link: Link, gaps: tuple[tuple[int, Term], ...] = ()) -> Model:
    """`gaps` are densities, by index, with a y at which each has no value and takes its limit."""
    where, outcomes = parameter_ranges(link)[1], link.outcomes
    reach = INFINITY if outcomes.half_width is None else term_of(outcomes.half_width)
    blank = Model(outcomes.kind, (), (), reach)
    densities = [substitute(primitive_term(f), {_REAL_X: blank.x}) for f in link.formulas]
    closed = _ends_occur(where, densities[0], reach)
    within = where.given(*between(blank.x, -reach, reach, closed))
    for index, place in gaps:
        densities[index] = filled(within, densities[index], Y, place)
    listed = tuple(map(term_of, outcomes.values)) or (blank.x,)
    return Model(outcomes.kind, listed, tuple(densities), reach, closed)


@dataclass(frozen=True)
class AboutLink(TermClaim):
    """`where` ranges over the parameters."""

    model: Model

    @property
    def own_variables(self) -> frozenset[Term]:
        return frozenset({self.model.x, Y})

    @property
    def each_outcome(self) -> Domain:
        return self.where.given(*self.model.outcome_range)


@dataclass(frozen=True)
class Has(AboutLink):
    """It passes the named check."""

    name: str


@dataclass(frozen=True)
class Lacks(AboutLink):
    """It fails the named check."""

    name: str


@dataclass(frozen=True)
class MayLack(AboutLink):
    """It fails the named check at some values of the parameters that meet the conditions."""

    name: str
    parameters: tuple[Term, ...]
    conditions: tuple[Condition, ...]

    @property
    def own_variables(self) -> frozenset[Term]:
        return super().own_variables | frozenset(self.parameters)


@dataclass(frozen=True)
class Vanishes(AboutLink):
    """Whether, as y goes to infinity with the sign `way`, f(outcome; y) tends to 0."""

    outcome: Term
    way: int
    does: bool = True


@dataclass(frozen=True)
class Compares(AboutLink):
    """The named constant at `M` is at most `level` if `side` is 1, and at least that if -1."""

    name: str
    M: Term
    side: int
    level: Term


@dataclass(frozen=True)
class HasOrder(AboutLink):
    """As `M` grows, the named constant is between two positive multiples of `order`."""

    name: str
    M: Term
    order: Term

    @property
    def own_variables(self) -> frozenset[Term]:
        return super().own_variables | {self.M}


@dataclass(frozen=True)
class Drifts(AboutLink):
    """For |y| < `radius`, g_2 is continuous and never 0, and |g_3| is at most `level` |g_2|."""

    radius: Term
    level: Term
    side: ClassVar = 1
