"""Search for the exact value of a sum or an integral. Sympy suggests some antiderivatives."""

import contextlib
import functools
from collections.abc import Iterator

import sympy as sp

from chainproof.expressions.calculus import derivative
from chainproof.expressions.primitives import PI, absolute, exp, log, root
from chainproof.expressions.printing import expression_of
from chainproof.expressions.terms import (
    INFINITY,
    NONZERO,
    NOUGHT,
    ONE,
    OutOfReachError,
    Term,
    add,
    call,
    factors,
    is_call,
    multiply,
    opened,
    substitute,
    summands,
    tape,
    total,
)
from chainproof.expressions.translation import primitive_term
from chainproof.prover.checker import total_rules as rules
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.claims import Total
from chainproof.prover.checker.domain import Domain, between
from chainproof.prover.checker.limits import finite_limit
from chainproof.prover.checker.proofs import Step
from chainproof.prover.search import moves
from chainproof.prover.search.goals import apply, guessing, strategy
from chainproof.prover.search.roots import tests_in, trouble_spots
from chainproof.runtime.deadline import check_budget, seconds_left, time_limit

_SYMPY_SECONDS = 2.0
_SYMBOLS = {False: sp.Dummy("u", real=True), True: sp.Dummy("k", integer=True)}
# A value, with the rule and the choices that should prove it.
Plan = tuple[Term, tuple]


@strategy(Total)
def _total(claim: Total, depth: int) -> Step:
    with guessing():
        rule, *choices = _plan(claim.where, claim.node)[1]
        return apply(claim, rule, *choices, depth=depth)
    for test in tests_in(claim.node):
        if len(algebra(claim.where).signs(test)) > 1:
            return moves.split(claim, test, depth)
    raise OutOfReachError


def value_of(where: Domain, node: Term) -> Term:
    """A guess at the value. Raises `OutOfReachError` if there is none."""
    return _plan(where, node)[0]


@functools.lru_cache(maxsize=256)
def _plan(where: Domain, node: Term) -> Plan:
    body, index, low, high = opened(node)
    u = primitive_term(_SYMBOLS[index.value.whole])
    inside = where.given(*between(u, low, high, closed=u.value.whole))
    body = algebra(inside).resolved(substitute(body, {index: u}))
    if any(u not in test.free for test in tests_in(body)):
        raise OutOfReachError
    ways = (_by_algebra, _from_table, _in_two_parts, _plainly, _folded, _from_an_end, _by_sympy)
    for way in ways:
        with guessing():
            return way(where, body, u, low, high)
    raise OutOfReachError


def _by_algebra(where: Domain, body: Term, u: Term, low: Term, high: Term) -> Plan:
    if "sum" in (value := algebra(where).normal(total(body, u, low, high))).kinds:
        raise OutOfReachError
    return value, (rules.by_algebra,)


def _in_two_parts(where: Domain, body: Term, u: Term, low: Term, high: Term) -> Plan:
    exact = algebra(where.given(*between(u, low, high)))
    cuts = trouble_spots(where, body, u) if "cases" in body.kinds else []
    for cut in cuts + [NOUGHT] * u.value.whole:
        if exact.signs(u - cut) >= NONZERO:
            after = cut + 1 if u.value.whole else cut
            first, second = (
                value_of(where, total(body, u, *ends)) for ends in ((low, cut), (after, high))
            )
            return first + second, (rules.in_two_parts, cut, first)
    raise OutOfReachError


def _folded(where: Domain, body: Term, u: Term, low: Term, high: Term) -> Plan:
    both = body + substitute(body, {u: -u})
    if u.value.whole or low is not -high or algebra(where).factored(both).rank[0] >= body.rank[0]:
        raise OutOfReachError
    return value_of(where, total(both, u, NOUGHT, high)), (rules.folding,)


def _from_an_end(where: Domain, body: Term, u: Term, low: Term, high: Term) -> Plan:
    """Move a half-line to the positive numbers, or cut the line at the centre of a power."""
    if (low, high) == (-INFINITY, INFINITY):
        bases = (n.args[0] for n in tape(body) if n.op == "power" and n.value > 1)
        slopes = ((base, algebra(where).normal(derivative(base, u))) for base in bases)
        centres = (-substitute(b, {u: NOUGHT}) / s for b, s in slopes if u in b.free - s.free)
        cut = algebra(where).normal(next(centres, NOUGHT))
        first, second = (
            value_of(where, total(body, u, *ends)) for ends in ((low, cut), (cut, high))
        )
        return first + second, (rules.in_two_parts, cut, first)
    origin, way = (low, 1) if high is INFINITY else (high, -1)
    if "infinity" not in (low.op, high.op) or (origin, way) == (NOUGHT, 1):
        raise OutOfReachError
    moved = total(substitute(body, {u: origin + way * u}), u, NOUGHT, INFINITY)
    return value_of(where, moved), (rules.shifting, origin, way)


def _from_table(where: Domain, body: Term, u: Term, low: Term, high: Term) -> Plan:
    exact = algebra(where.given(*between(u, low, high)))
    for (op, name), entry in rules.KNOWN_TOTALS.items():
        if (
            high is INFINITY
            and (op == "sum") == u.value.whole
            and low is (-INFINITY if op == "sum" else NOUGHT)
        ):
            for settings in _settings(exact.where, body, u, entry.__code__.co_argcount - 1):
                with guessing():
                    known = entry(u, *settings)
                    if u not in (scale := exact.normal(body / known.body)).free:
                        return scale * known.value, (rules.from_table, name, scale, settings)
    raise OutOfReachError


def _settings(where: Domain, body: Term, u: Term, count: int) -> Iterator[tuple[Term, ...]]:
    """Values for the letters of a known total, read off the body."""
    exact, at_one = algebra(where), functools.partial(substitute, point={u: ONE})
    if count == 2:
        for node in (node for node in tape(body) if is_call(node, "bessel")):
            rest = body / call("bessel", node.args[0], absolute(u))
            yield node.args[0], exact.normal(at_one(rest) / substitute(rest, {u: NOUGHT}))
        return
    with guessing():
        # u f'/f is s - 1 - b p u^p for gamma, and s - 1 - r p b u^p/(1 + b u^p) for beta.
        elasticity = exact.normal(u * derivative(log(body), u))
        start = finite_limit(where.without(u), elasticity, u, NOUGHT, 1)
        rest = start - elasticity
        if count == 4:
            fall = finite_limit(where.without(u), rest, u, INFINITY, -1)
            rest = rest / (fall - rest)
        p = exact.normal(u * derivative(rest, u) / rest)
        if u not in p.free:
            b = exact.normal(at_one(rest))
            yield (start + 1, b, p, exact.normal(fall / p)) if count == 4 else (start + 1, b / p, p)


def _evaluated(where: Domain, primitive: Term, body: Term, u: Term, low: Term, high: Term) -> Plan:
    slope = (
        substitute(primitive, {u: u + 1}) - primitive if u.value.whole else derivative(primitive, u)
    )
    if not algebra(where.given(*between(u, low, high, closed=u.value.whole))).is_zero(slope - body):
        raise OutOfReachError
    first = (
        substitute(primitive, {u: low})
        if u.value.whole
        else finite_limit(where, primitive, u, low, 1)
    )
    value = finite_limit(where, primitive, u, high, -1) - first
    return algebra(where).normal(value), (rules.by_antiderivative, u, primitive)


def _plainly(where: Domain, body: Term, u: Term, low: Term, high: Term) -> Plan:
    exact = algebra(where.given(*between(u, low, high)))
    if u.value.whole:
        ratio = exact.normal(substitute(body, {u: u + 1}) / body)
        if high is not INFINITY or low is -INFINITY:
            raise OutOfReachError
        return _evaluated(where, body / (ratio - 1), body, u, low, high)
    scale, powers = exact.factors(body)
    still = scale * multiply(*(f**n for f, n in powers if u not in f.free))
    moving = exact.normal(multiply(*(f**n for f, n in powers if u in f.free)))
    primitive = still * add(*(_antiderivative(exact.where, part, u) for part in summands(moving)))
    return _evaluated(where, primitive, body, u, low, high)


def _antiderivative(where: Domain, term: Term, u: Term) -> Term:
    """Of a power of u times the exponential of a line or a parabola."""
    exact = algebra(where)
    if u not in term.free:
        return term * u
    exponent = add(*(f.args[0] for f in factors(term) if is_call(f, "exp")))
    plain = multiply(*(f for f in factors(term) if not is_call(f, "exp")))
    degree = exact.normal(u * derivative(plain, u) / plain)
    a = exact.normal(derivative(exponent, u, 2) / 2)
    b = exact.normal(derivative(exponent, u) - 2 * a * u)
    if (
        degree.op != "number"
        or degree.value.q != 1
        or not 0 <= degree.value <= 8
        or u in a.free | b.free
    ):
        raise OutOfReachError
    if a is NOUGHT and b is NOUGHT:
        return term * u / (degree + 1)

    def lower(power: int) -> Term:
        return _antiderivative(where, exact.normal(term / u**power), u)

    if a is NOUGHT:
        return (term - (NOUGHT if degree is NOUGHT else degree * lower(1))) / b
    if degree is NOUGHT:
        height = plain * exp(substitute(exponent, {u: NOUGHT}) - b**2 / (4 * a)) * root(-PI / a) / 2
        return height * call("erf", root(-a) * (u + b / (2 * a)))
    rest = NOUGHT if degree is ONE else (degree - 1) * lower(2)
    return (exact.normal(term / u) - b * lower(1) - rest) / (2 * a)


def _by_sympy(where: Domain, body: Term, u: Term, low: Term, high: Term) -> Plan:
    if u.value.whole:
        raise OutOfReachError
    exact = algebra(where.given(*between(u, low, high)))
    scale, powers = exact.factors(body)
    still = scale * multiply(*(f**n for f, n in powers if u not in f.free))
    moving = multiply(*(f**n for f, n in powers if u in f.free))
    atoms = [atom for atom in exact.quotient(moving)[0].atoms if u in atom.free]
    back = u
    if len(atoms) == 1 and is_call(atoms[0], "exp"):
        # In t = exp(rate u) the integrand is a rational function.
        rate, back = exact.normal(derivative(atoms[0].args[0], u)), atoms[0]
        positive = algebra(where.given(*between(u, NOUGHT, INFINITY)))
        moving = positive.factored(substitute(moving, {u: log(u) / rate}) / (rate * u))
    primitive = still * substitute(_suggested(moving, u), {u: back})
    return _evaluated(where, primitive, body, u, low, high)


@functools.lru_cache(maxsize=64)
def _suggested(term: Term, u: Term) -> Term:
    symbols = {v: sp.Dummy(v.value.text, real=True) for v in term.free}
    inward = {v: primitive_term(symbol) for v, symbol in symbols.items()}
    # sympy gives up with errors of many kinds, if it gives up at all.
    with contextlib.suppress(Exception):
        with time_limit(max(min(_SYMPY_SECONDS, seconds_left()), 0)):
            found = sp.integrate(expression_of(substitute(term, inward)), symbols[u], conds="none")
        generic = found.replace(sp.Piecewise, lambda *branches: branches[0][0])
        return substitute(primitive_term(generic), {new: old for old, new in inward.items()})
    check_budget()
    raise OutOfReachError
