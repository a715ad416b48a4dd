"""C1 to C5 as formulas in M and the parameters. Each is guessed, and then checked both ways."""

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
    NONNEGATIVE,
    NONPOSITIVE,
    NOUGHT,
    ONE,
    POSITIVE,
    ZERO,
    Condition,
    OutOfReachError,
    Signs,
    Term,
    call,
    is_call,
    number,
    substitute,
    tape,
)
from chainproof.expressions.translation import end_of, term_of
from chainproof.links.link import Link
from chainproof.links.properties import constant_rules as rules
from chainproof.links.properties.enclosures import NAMES
from chainproof.links.properties.model import Compares, Model, Y, log_derivative
from chainproof.links.properties.setting import SECONDS, attempted, noise_slope, setting_of
from chainproof.prover.checker import logic_rules, sign_rules
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.claims import Claim, Exists, Holds, Reaches, Sign, Slope, substituted
from chainproof.prover.checker.domain import Domain, between
from chainproof.prover.checker.expansions import approach
from chainproof.prover.checker.limits import limit
from chainproof.prover.checker.proofs import Step, check
from chainproof.prover.checker.window_rules import piece_by_piece
from chainproof.prover.search import moves, slopes
from chainproof.prover.search.extrema import TIME
from chainproof.prover.search.goals import DEPTH, Strategy, apply, find, first_of, guessing
from chainproof.prover.search.points import seen_signs
from chainproof.prover.search.roots import roots, tests_in
from chainproof.prover.search.totals import value_of
from chainproof.prover.search.windows import cuts_of

M = sp.Symbol("M", positive=True)
_M, _U, _RADIUS = (
    term_of(M),
    term_of(sp.Dummy("u", positive=True)),
    term_of(sp.Dummy("R", positive=True)),
)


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


def closed_forms(link: Link, seconds: float = SECONDS) -> dict[str, sp.Expr | None]:
    """Each constant in terms of `M` and the free parameters, or None if no formula is proved.

    >>> from chainproof.links import as_link
    >>> closed_forms(as_link("bradley-terry"))["C3"]
    1/4
    """
    return {name: closed_form(link, name, seconds) for name in NAMES}


def closed_form(link: Link, name: str, seconds: float = SECONDS) -> sp.Expr | None:
    return attempted(
        link, f"formula of {name}", lambda: _checked(link, name), seconds, on_disk=False
    )


def _checked(link: Link, name: str) -> sp.Expr:
    _, ranges, model = setting_of(link)
    where = ranges.given(Condition(_M, POSITIVE))
    box, there, back = moves.boxed(where)
    formula = _guess(box, functools.reduce(substituted, there, model), name)[0]
    for change in back:
        formula = formula.xreplace(
            {expression_of(v): expression_of(value) for v, value in change.items()}
        )
    level = end_of(formula)
    for side in (-1, 1):
        is_trivial = level is (INFINITY if side > 0 else NOUGHT) and name != "C1"
        if not is_trivial:
            claim = Compares(where, model, name, _M, side, level)
            check(claim, moves.on_a_box(claim, DEPTH, _proof))
    return formula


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
def _guess(where: Domain, model: Model, name: str) -> tuple[sp.Expr, tuple[Summit, ...]]:
    if name == "C1":
        return _tidy(where, _discrepancy(where, model)), ()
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
        INFINITY if is_noise else rules.window_of(name, _M),
        where.given(Condition(Y, POSITIVE)),
    )
    curves = list({curve.term: curve for curve in _curves(half, model, name, is_noise)}.values())
    if endless := [curve for curve in curves if curve.term is INFINITY]:
        return sp.oo, (Summit(endless[0], ONE * _M / 2),)
    formulas, summits = [], []
    leaders = _leaders(half, curves)
    if len(leaders) > 1 and not all(_is_rational(half, curve.term) for curve in leaders):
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


def _discrepancy(where: Domain, model: Model) -> Term:
    mass = algebra(where).resolved(model.mass(_M, 1))
    return mass if model.kind == "finite" else value_of(where, mass)


def _curves(half: Domain, model: Model, name: str, is_noise: bool) -> Iterator[Curve]:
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
    plain, coordinate = _in_plain_coordinate(half, curve.term)
    low = NOUGHT if coordinate is Y else ONE
    beyond = where.given(Condition(_U - low, POSITIVE))
    rise = derivative(plain, _U)
    turns = [turn for turn in roots(beyond, rise, _U) if 1 in seen_signs(where, turn - low, 40)]
    if len(turns) != 1:
        raise OutOfReachError
    if seen_signs(beyond, rise * (turns[0] - _U), 40) - ZERO == NEGATIVE:
        return [at(NOUGHT), at(reach)], ends
    branches = [(at(NOUGHT), _at_most(where, turns[0] - low))]
    if reach is not INFINITY:
        high = expression_of(substitute(coordinate, {Y: reach}))
        late = sign * expression_of(plain).xreplace({expression_of(_U): high})
        branches.append((late, sp.Le(high, _tidy(where, turns[0]), evaluate=False)))
    branches.append((_tidy(where, sign * substitute(plain, {_U: turns[0]})), sp.true))
    return [sp.Piecewise(*branches)], [
        *ends,
        Summit(curve, NOUGHT, in_primitives(coordinate) - turns[0]),
    ]


def _in_plain_coordinate(half: Domain, term: Term) -> tuple[Term, Term]:
    """The term as a rational function of y, exp(k y) or cosh(k y), and which of these that is."""
    field, (top, bottom) = algebra(half).quotient(term)
    degrees = (top * bottom).degrees()
    atom, *others = (
        a for a, degree in zip(field.atoms, degrees, strict=False) if degree and Y in a.free
    )
    if atom is Y and not others:
        return substitute(term, {Y: _U}), Y
    if (
        others
        or not is_call(atom, "exp")
        or Y in (rate := algebra(half).normal(atom.args[0] / Y)).free
    ):
        raise OutOfReachError
    exact = algebra(half.without(Y).given(Condition(_U - 1, POSITIVE)))
    even = exact.factored(substitute(term, {Y: log(_U + root(_U**2 - 1)) / rate}))
    if not any(_U in atom.free - {atom} for atom in exact.quotient(even)[0].atoms):
        return even, call("cosh", rate * Y)
    return exact.factored(substitute(term, {Y: log(_U) / rate})), exp(rate * Y)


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


def _proof(claim: Compares, depth: int) -> Step:
    where, model = claim.where, claim.model
    if claim.name == "C1":
        return apply(
            claim, rules.discrepancy, None if model.kind == "finite" else _discrepancy(where, model)
        )
    if claim.name == "C5" and claim.level is INFINITY:
        return first_of(
            functools.partial(apply, claim, rules.by_a_heavy_tail, NOUGHT, way) for way in (1, -1)
        )
    if claim.name == "C5":
        return apply(claim, rules.by_its_moment, ONE, noise_slope(where, model), number(2))
    if (claim.side > 0) == (claim.name == "C4"):
        return _attained(claim, _guess(where, model, claim.name)[1], depth)
    ways = (1,) * len(model.densities) if claim.name == "C4" else ()
    leaders = {summit.curve.term for summit in _guess(where, model, claim.name)[1]}
    each = functools.partial(_on_the_window, leader=leaders.pop() if len(leaders) == 1 else None)
    return apply(
        claim,
        rules.bounded_throughout,
        rules.window_of(claim.name, _M),
        ways,
        each=each,
        depth=depth - 1,
    )


def _on_the_window(claim: Claim, depth: int, leader: Term | None) -> Step:
    """Each curve lies below the leader, and that below the bound."""
    if not isinstance(claim, Slope):
        return find(claim, depth)
    wider = algebra(claim.where).normal(claim.high - _M)

    def on_a_piece(premise: Claim, depth: int) -> Step:
        if not isinstance(premise, Sign) or not {_M, Y} <= premise.term.free:
            return find(premise, depth)
        return moves.split(premise, Y, depth, each=on_a_half)

    def on_a_half(half: Sign, depth: int) -> Step:
        side = min(algebra(half.where).signs(Y))
        old, new = {_M: _RADIUS - wider, Y: side * _U}, {_RADIUS: claim.high, _U: side * Y}
        extra = [Condition(_RADIUS, POSITIVE), *between(_U, NOUGHT, _RADIUS)]
        if side == 0:
            return moves.replace(
                half, old | {Y: NOUGHT}, {_RADIUS: claim.high}, extra[:1], depth, _under_the_bound
            )
        return moves.replace(half, old, new, extra, depth, in_two_steps)

    def in_two_steps(changed: Sign, depth: int) -> Step:
        if leader is None:
            return _under_the_bound(changed, depth)
        top, bound = substitute(leader, {Y: _U}), substitute(claim.bound, {_M: _RADIUS - wider})
        below = algebra(changed.where).factored(changed.term + bound - top)
        parts = Condition(below, NONPOSITIVE), Condition(top - bound, NONPOSITIVE)
        last = functools.partial(_plainly, prove=_under_the_bound)
        return apply(changed, sign_rules.as_sum, parts, depth=depth, last=last)

    return apply(
        claim, piece_by_piece, cuts_of(claim.where, claim.term, Y), (), each=on_a_piece, depth=depth
    )


def _plainly(claim: Holds, depth: int, prove: Strategy) -> Step:
    return apply(claim, sign_rules.plainly, depth=depth, last=prove)


@functools.lru_cache(maxsize=64)
def _under_the_bound(claim: Sign, depth: int) -> Step:
    term = algebra(claim.where).resolved(claim.term)
    for test in tests_in(term):
        return moves.split(claim, test, depth, _sides(term, test), _under_the_bound)
    if {_RADIUS, _U} <= term.free:
        with guessing():
            return slopes.by_monotony(claim, _U, depth)
        if not _is_rational(claim.where, term):
            raise OutOfReachError
    return find(claim, depth)


def _is_rational(where: Domain, term: Term) -> bool:
    atoms = algebra(where).quotient(term)[0].atoms
    return all(is_call(atom, "exp") or atom.free.isdisjoint((Y, _U, _RADIUS)) for atom in atoms)


def _sides(term: Term, test: Term) -> tuple[Signs, ...]:
    """Two cases are enough for a formula that is continuous."""
    node = next(node for node in tape(term) if node.op == "cases" and node.args[0] is test)
    return (
        (NONPOSITIVE, POSITIVE)
        if node.args[1] is node.args[2]
        else (NEGATIVE, NONNEGATIVE)
        if node.args[2] is node.args[3]
        else moves.THREE_WAYS
    )


def _attained(claim: Compares, summits: tuple[Summit, ...], depth: int) -> Step:
    exact = algebra(claim.where)
    for test in tests_in(exact.resolved(claim.level)):
        return moves.split(
            claim,
            test,
            depth,
            _sides(exact.resolved(claim.level), test),
            lambda case, depth: _attained(case, summits, depth),
        )
    for summit in summits:
        with guessing():
            return _at_summit(claim, summit)
    raise OutOfReachError


def _at_summit(claim: Compares, summit: Summit) -> Step:
    (_, index, outcome, side, way), place, crossing = summit
    x, model = claim.model.x, claim.model
    has_cuts = bool(cuts_of(claim.each_outcome, model.densities[index], Y))
    part = [Condition(side * Y, POSITIVE)] * has_cuts
    if (slope := noise_slope(claim.where, model)) and crossing is None:
        # Moving x does what moving y would, and stays inside the window.
        far = TIME if place is INFINITY else 1 / TIME if has_cuts else place
        outcome, place, part = (
            -slope * side * far,
            NOUGHT,
            [Condition(side * (Y - x / slope), POSITIVE)] * has_cuts,
        )
    elif place is NOUGHT and has_cuts and crossing is None:
        place = 1 / TIME

    def exists(premise: Exists, depth: int) -> Step:
        if crossing is None:
            return apply(
                premise, logic_rules.at_point, ((x, outcome), (Y, side * place)), depth=depth - 1
            )
        ends = (NOUGHT, side * rules.window_of(claim.name, _M))[::side]
        rising = side * substitute(crossing, {Y: side * Y})
        return apply(
            premise, logic_rules.at_crossing, ((x, outcome),), Y, *ends, rising, depth=depth - 1
        )

    def reaches(premise: Reaches, depth: int) -> Step:
        if crossing is not None or TIME not in outcome.free | place.free:
            return apply(premise, logic_rules.attained, last=exists)
        return apply(
            premise, logic_rules.along_path, TIME, ((x, outcome), (Y, side * place)), premise.level
        )

    return apply(claim, rules.reached_somewhere, index, tuple(part), way, last=reaches)
