"""Rules for the exact value of a sum or an integral."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from chainproof.expressions.calculus import derivative
from chainproof.expressions.primitives import absolute, exp, log
from chainproof.expressions.terms import (
    INFINITY,
    NONNEGATIVE,
    NOUGHT,
    POSITIVE,
    ZERO,
    Term,
    call,
    is_whole,
    opened,
    substitute,
    total,
)
from chainproof.prover.checker.claims import Holds, Regular, TermClaim, Total
from chainproof.prover.checker.domain import Domain, between
from chainproof.prover.checker.limits import finite_limit
from chainproof.prover.checker.proofs import require, rule


class KnownTotal(NamedTuple):
    """It holds where every term of `positive` is positive."""

    body: Term
    low: Term
    value: Term
    positive: tuple[Term, ...]


def _euler_gamma(u: Term, s: Term, b: Term, p: Term) -> KnownTotal:
    """DLMF 5.2.1, with t = b u^p."""
    body = exp((s - 1) * log(u) - b * exp(p * log(u)))
    return KnownTotal(body, NOUGHT, exp(call("loggamma", s / p) - s / p * log(b)) / p, (s, b, p))


def _euler_beta(u: Term, s: Term, b: Term, p: Term, r: Term) -> KnownTotal:
    """DLMF 5.12.3, with t = b u^p."""
    body = exp((s - 1) * log(u) - r * log(1 + b * exp(p * log(u))))
    beta = call("loggamma", s / p) + call("loggamma", r - s / p) - call("loggamma", r)
    return KnownTotal(body, NOUGHT, exp(beta - s / p * log(b)) / p, (s, b, p, r - s / p))


def _bessel(k: Term, z: Term, t: Term) -> KnownTotal:
    """DLMF 10.35.1, the generating function of I_k."""
    body = call("bessel", z, absolute(k)) * exp(k * log(t))
    return KnownTotal(body, -INFINITY, exp(z * (t + 1 / t) / 2), (z, t))


# Each runs from its `low` to infinity.
KNOWN_TOTALS: dict[tuple[str, str], Callable[..., KnownTotal]] = {
    ("integral", "Euler's second integral"): _euler_gamma,
    ("integral", "Euler's beta integral"): _euler_beta,
    ("sum", "the generating function of the Bessel functions"): _bessel,
}


def _inside(where: Domain, index: Term, low: Term, high: Term) -> Domain:
    return where.given(*between(index, low, high, closed=index.value.whole))


def _ordered(where: Domain, low: Term, high: Term) -> Iterator[TermClaim]:
    """That the ends have values, and that the first is the lower."""
    require(low is not INFINITY and high is not -INFINITY)
    finite = [end for end in (low, high) if end.op != "infinity"]
    yield from (
        [Holds(where, high - low, POSITIVE)]
        if len(finite) == 2
        else (Regular(where, e) for e in finite)
    )


@rule
def by_algebra(claim: Total) -> Iterator[TermClaim]:
    yield Holds(claim.where, claim.node - claim.value, ZERO)


@rule
def in_two_parts(claim: Total, cut: Term, first: Term) -> Iterator[TermClaim]:
    body, index, low, high = opened(claim.node)
    require(cut.op != "infinity" and (is_whole(cut) or not index.value.whole))
    after = cut + 1 if index.value.whole else cut
    yield from _ordered(claim.where, low, cut)
    yield from _ordered(claim.where, after, high)
    yield Total(claim.where, total(body, index, low, cut), first)
    yield Total(claim.where, total(body, index, after, high), claim.value - first)


@rule
def shifting(claim: Total, origin: Term, way: int) -> Iterator[TermClaim]:
    """Put origin + way u for the variable."""
    body, index, *ends = opened(claim.node)
    require(way in (1, -1) and (is_whole(origin) or not index.value.whole))
    moved = [
        (end if way > 0 else -end) if end.op == "infinity" else way * (end - origin) for end in ends
    ]
    moved = [NOUGHT if end is origin else new for end, new in zip(ends, moved, strict=True)]
    yield Regular(claim.where, origin)
    body = substitute(body, {index: origin + way * index})
    yield Total(claim.where, total(body, index, *moved[::way]), claim.value)


@rule
def folding(claim: Total) -> Iterator[TermClaim]:
    """Add the two sides of 0. Both converge if their sum does, since neither is negative."""
    body, index, low, high = opened(claim.node)
    require(claim.node.op == "integral" and low is -high)
    yield from _ordered(claim.where, NOUGHT, high)
    yield Holds(_inside(claim.where, index, low, high), body, NONNEGATIVE)
    both = body + substitute(body, {index: -index})
    yield Total(claim.where, total(both, index, NOUGHT, high), claim.value)


@rule
def by_antiderivative(claim: Total, variable: Term, primitive: Term) -> Iterator[TermClaim]:
    """The fundamental theorem of calculus, or for a sum that goes on for ever, telescoping."""
    where, (body, index, low, high) = claim.where, opened(claim.node)
    require(variable.op == "variable")
    primitive, inside = substitute(primitive, {variable: index}), _inside(where, index, low, high)
    yield from _ordered(where, low, high)
    if claim.node.op == "integral":
        yield Regular(inside, primitive, frozenset({index}))
        yield Holds(inside, derivative(primitive, index) - body, ZERO)
        first = finite_limit(where, primitive, index, low, 1)
    else:
        require(high is INFINITY and is_whole(low))
        yield Holds(inside, substitute(primitive, {index: index + 1}) - primitive - body, ZERO)
        first = substitute(primitive, {index: low})
    yield Holds(where, finite_limit(where, primitive, index, high, -1) - first - claim.value, ZERO)


@rule
def from_table(
    claim: Total, name: str, scale: Term, settings: tuple[Term, ...]
) -> Iterator[TermClaim]:
    body, index, low, high = opened(claim.node)
    require((claim.node.op, name) in KNOWN_TOTALS)
    known = KNOWN_TOTALS[claim.node.op, name](index, *settings)
    require(low is known.low and high is INFINITY)
    yield from (Holds(claim.where, term, POSITIVE) for term in known.positive)
    yield Holds(_inside(claim.where, index, low, high), body - scale * known.body, ZERO)
    yield Holds(claim.where, claim.value - scale * known.value, ZERO)
