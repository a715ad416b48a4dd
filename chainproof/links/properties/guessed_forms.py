"""Guess C1 to C5 as formulas, and where each is reached. Nothing here is trusted."""

import functools
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import sympy as sp

from chainproof.expressions.calculus import derivative
from chainproof.expressions.primitives import exp, in_primitives, log, root
from chainproof.expressions.printing import expression_of
from chainproof.expressions.terms import (
    INFINITY,
    NEGATIVE,
    NOUGHT,
    ONE,
    POSITIVE,
    ZERO,
    Condition,
    OutOfReachError,
    Term,
    call,
    is_call,
    substitute,
)
from chainproof.expressions.translation import term_of
from chainproof.links.properties import constant_rules as rules
from chainproof.links.properties.model import Model, Y, log_derivative
from chainproof.links.properties.setting import M, noise_slope
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.domain import Domain
from chainproof.prover.checker.expansions import approach
from chainproof.prover.checker.limits import limit
from chainproof.prover.search.extrema import TIME
from chainproof.prover.search.points import seen_signs
from chainproof.prover.search.roots import roots
from chainproof.prover.search.totals import value_of

# M as a term, a positive coordinate in place of y, and the radius of a constant's window.
RANGE, U, RADIUS = map(term_of, (M, sp.Dummy("u", positive=True), sp.Dummy("R", positive=True)))


class Curve(NamedTuple):
    """`way` times a derivative of the log of a density, at the outcome and at `side` times y."""

    term: Term
    density: int
    outcome: Term
    side: int
    way: int


class Summit(NamedTuple):
    """Where a curve may be highest: at `place`, or else where `crossing` is 0."""

    curve: Curve
    place: Term
    crossing: Term | None = None


def _tidy(where: Domain, term: Term) -> sp.Expr:
    if term.op == "infinity":
        return expression_of(term)
    forms = (term, algebra(where).normal(term), algebra(where).factored(term))
    return min(
        map(expression_of, (form for form in forms if "cases" not in form.kinds)),
        key=sp.count_ops,
        default=None,
    ) or expression_of(forms[-1])


@functools.lru_cache(maxsize=64)
def guess(where: Domain, model: Model, name: str) -> tuple[sp.Expr, tuple[Summit, ...]]:
    if name == "C1":
        return _tidy(where, discrepancy(where, model)), ()
    if name == "C5":
        variance = algebra(where).normal(-log_derivative(model.densities[0], 2))
        if (
            noise_slope(where, model)
            and variance.free.isdisjoint((model.x, Y))
            and variance is not NOUGHT
        ):
            return _tidy(where, root(8 * variance / 3)), ()
        if model.kind in ("real", "integers"):
            return sp.oo, ()
        raise OutOfReachError
    is_noise, sign = noise_slope(where, model) is not None, -1 if name == "C4" else 1
    reach, half = (
        INFINITY if is_noise else rules.window_of(name, RANGE),
        where.given(Condition(Y, POSITIVE)),
    )
    curves = list({curve.term: curve for curve in curves_of(half, model, name, is_noise)}.values())
    if endless := [curve for curve in curves if curve.term is INFINITY]:
        return sp.oo, (Summit(endless[0], ONE * RANGE / 2),)
    formulas, summits = [], []
    leaders = _leaders(half, curves)
    if len(leaders) > 1 and not all(is_rational(half, curve.term) for curve in leaders):
        raise OutOfReachError
    for curve in leaders:
        own, places = _highest(half, curve, reach, sign)
        formulas += own
        summits += places
    formulas = list(dict.fromkeys(formulas))
    if sp.oo in formulas and sign > 0:
        return sp.oo, tuple(summits)
    extreme = sp.Max if sign > 0 else sp.Min
    return formulas[0] if len(formulas) == 1 else extreme(*formulas, evaluate=False), tuple(summits)


def discrepancy(where: Domain, model: Model) -> Term:
    mass = algebra(where).resolved(model.mass(RANGE, 1))
    return mass if model.kind == "finite" else value_of(where, mass)


def curves_of(half: Domain, model: Model, name: str, is_noise: bool) -> Iterator[Curve]:
    """Functions of y > 0, each with the worst outcome put in."""
    exact = algebra(half.given(*model.outcome_range))
    ways = {"C2": (1, -1), "C3": (-1,), "C4": (1,)}[name]
    for (index, f), side, way in itertools.product(enumerate(model.densities), (1, -1), ways):
        point = {Y: side * Y} | ({model.x: NOUGHT} if is_noise else {})
        term = exact.factored(way * substitute(log_derivative(f, rules.ORDERS[name]), point))
        if "cases" in term.kinds or ("sum" in term.kinds and model.x not in term.free):
            raise OutOfReachError
        outcome = NOUGHT
        if model.x in term.free:
            slope = exact.normal(derivative(term, model.x))
            if len(trend := seen_signs(exact.where, slope) - ZERO) != 1:
                raise OutOfReachError
            end = model.reach if 1 in trend else -model.reach
            outcome = (
                end
                if model.closed
                else min(trend) * (TIME if end.op == "infinity" else model.reach - 1 / TIME)
            )
            term = (
                INFINITY
                if end.op == "infinity"
                else algebra(half).factored(substitute(term, {model.x: end}))
            )
        yield Curve(term, index, outcome, side, way)


def _leaders(half: Domain, curves: list[Curve]) -> list[Curve]:
    """Those that no other is seen to lie above throughout."""
    kept: list[Curve] = []
    for curve in curves:
        if all(1 in seen_signs(half, curve.term - other.term, 40) for other in kept):
            kept = [
                other for other in kept if 1 in seen_signs(half, other.term - curve.term, 40)
            ] + [curve]
    return kept


def _highest(
    half: Domain, curve: Curve, reach: Term, sign: int
) -> tuple[list[sp.Expr], list[Summit]]:
    """Formulas, each times `sign`, whose largest is the supremum of a curve up to `reach`."""
    where = half.without(Y)

    def at(place: Term) -> sp.Expr:
        if place.op == "infinity" or algebra(where).has_no_value(
            substitute(curve.term, {Y: place})
        ):
            return _tidy(where, limit(where, approach(sign * curve.term, Y, place)))
        return _tidy(where, sign * substitute(curve.term, {Y: place}))

    ends = [Summit(curve, NOUGHT), Summit(curve, reach)]
    if len(trend := seen_signs(half, derivative(curve.term, Y), 40) - ZERO) < 2:
        return [at(ends[1 in trend].place)], [ends[1 in trend]]
    plain, coordinate, low, turn = one_turn(half, curve.term)
    beyond = where.given(Condition(U - low, POSITIVE))
    if seen_signs(beyond, derivative(plain, U) * (turn - U), 40) - ZERO == NEGATIVE:
        return [at(NOUGHT), at(reach)], ends
    branches = [(at(NOUGHT), _at_most(where, turn - low))]
    if reach is not INFINITY:
        high = expression_of(substitute(coordinate, {Y: reach}))
        late = sign * expression_of(plain).xreplace({expression_of(U): high})
        branches.append((late, sp.Le(high, _tidy(where, turn), evaluate=False)))
    branches.append((_tidy(where, sign * substitute(plain, {U: turn})), sp.true))
    return [sp.Piecewise(*branches)], [
        *ends,
        Summit(curve, NOUGHT, in_primitives(coordinate) - turn),
    ]


def one_turn(half: Domain, term: Term) -> tuple[Term, Term, Term, Term]:
    """The term in a plain coordinate u; u in y, and at y = 0; and the one u where it may turn."""
    where, (plain, coordinate) = half.without(Y), _in_plain_coordinate(half, term)
    low = NOUGHT if coordinate is Y else ONE
    places = roots(where.given(Condition(U - low, POSITIVE)), derivative(plain, U), U)
    turns = [turn for turn in places if 1 in seen_signs(where, turn - low, 40)]
    if len(turns) != 1:
        raise OutOfReachError
    return plain, coordinate, low, turns[0]


def _in_plain_coordinate(half: Domain, term: Term) -> tuple[Term, Term]:
    """The term as a rational function of y, exp(k y) or cosh(k y), and which of these that is."""
    if _moving_atoms(half, term) == [Y]:
        return substitute(term, {Y: U}), Y
    plain, rate = in_one_exponential(half, term)
    exact = algebra(half.without(Y).given(Condition(U - 1, POSITIVE)))
    even = exact.factored(substitute(term, {Y: log(U + root(U**2 - 1)) / rate}))
    if not any(U in atom.free - {atom} for atom in exact.quotient(even)[0].atoms):
        return even, call("cosh", rate * Y)
    return plain, exp(rate * Y)


def _moving_atoms(half: Domain, term: Term) -> list[Term]:
    field, (top, bottom) = algebra(half).quotient(term)
    degrees = zip(field.atoms, (top * bottom).degrees(), strict=False)
    return [atom for atom, degree in degrees if degree and Y in atom.free]


def in_one_exponential(half: Domain, term: Term) -> tuple[Term, Term]:
    """The term as a rational function of u = exp(k y), and that k."""
    atoms = _moving_atoms(half, term)
    if len(atoms) != 1 or not is_call(atoms[0], "exp"):
        raise OutOfReachError
    if Y in (rate := algebra(half).normal(atoms[0].args[0] / Y)).free:
        raise OutOfReachError
    exact = algebra(half.without(Y).given(Condition(U - 1, POSITIVE)))
    return exact.factored(substitute(term, {Y: log(U) / rate})), rate


def _at_most(where: Domain, gap: Term) -> sp.Basic:
    """gap <= 0; as a threshold, if it depends on one parameter and crosses once."""
    if seen_signs(where, gap, 40) == POSITIVE:
        return sp.false
    if len(gap.free) == 1:
        (parameter,) = gap.free
        for cut in roots(where, gap, parameter):
            below = seen_signs(where.given(Condition(parameter - cut, NEGATIVE)), gap)
            if below in (POSITIVE, NEGATIVE) and algebra(where).is_zero(
                substitute(gap, {parameter: cut})
            ):
                relation = sp.Le if below == NEGATIVE else sp.Ge
                return relation(expression_of(parameter), expression_of(cut), evaluate=False)
    return sp.Le(_tidy(where, gap), 0, evaluate=False)


def is_rational(where: Domain, term: Term) -> bool:
    atoms = algebra(where).quotient(term)[0].atoms
    return all(is_call(atom, "exp") or atom.free.isdisjoint((Y, U, RADIUS)) for atom in atoms)
