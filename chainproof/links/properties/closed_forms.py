"""C1 to C5 as formulas in M and the parameters. Each is guessed, and then checked both ways."""

import contextlib
import functools

import sympy as sp

from chainproof.expressions.printing import expression_of
from chainproof.expressions.terms import (
    INFINITY,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NOUGHT,
    ONE,
    POSITIVE,
    Condition,
    OutOfReachError,
    Signs,
    Term,
    number,
    substitute,
    tape,
)
from chainproof.expressions.translation import end_of
from chainproof.links.link import Link
from chainproof.links.properties import constant_rules as rules
from chainproof.links.properties.enclosures import NAMES
from chainproof.links.properties.guessed_forms import (
    RADIUS,
    RANGE,
    Summit,
    U,
    discrepancy,
    guess,
    is_rational,
)
from chainproof.links.properties.model import Compares, Y
from chainproof.links.properties.setting import SECONDS, attempted, noise_slope, setting_of
from chainproof.links.properties.short_forms import simplified, written_out
from chainproof.links.specification import LinkSpec, as_link
from chainproof.prover.checker import logic_rules, sign_rules
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.claims import (
    Exists,
    Holds,
    Reaches,
    Sign,
    Slope,
    TermClaim,
    substituted,
)
from chainproof.prover.checker.domain import between
from chainproof.prover.checker.proofs import Step, check, require
from chainproof.prover.checker.window_rules import piece_by_piece
from chainproof.prover.relations import require_seconds
from chainproof.prover.search import moves, slopes
from chainproof.prover.search.extrema import TIME
from chainproof.prover.search.goals import DEPTH, Strategy, apply, find, first_of, guessing
from chainproof.prover.search.roots import tests_in
from chainproof.prover.search.windows import cuts_of


def closed_forms(link: LinkSpec, seconds: float = SECONDS) -> dict[str, sp.Expr | None]:
    """A `link`'s constants C1 to C5, by name, in terms of `M` and the free parameters.

    One is None if no formula for it is proved within `seconds` of processor time.

    >>> closed_forms("bradley-terry")["C3"]
    1/4
    """
    require_seconds(seconds)
    link = as_link(link)
    return {name: closed_form(link, name, seconds) for name in NAMES}


def closed_form(link: Link, name: str, seconds: float = SECONDS) -> sp.Expr | None:
    formula = short_form(link, name, seconds)
    return None if formula is None else written_out(formula)


def short_form(link: Link, name: str, seconds: float = SECONDS) -> sp.Expr | None:
    """The closed form, with logistic, Phi and phi under their names."""
    return attempted(
        link, f"formula of {name}", lambda: _checked(link, name), seconds, on_disk=False
    )


def _checked(link: Link, name: str) -> sp.Expr:
    parameters, ranges, model = setting_of(link)
    where = ranges.given(Condition(RANGE, POSITIVE))
    box, there, back = moves.boxed(where)
    formula = guess(box, functools.reduce(substituted, there, model), name)[0]
    for change in back:
        formula = formula.xreplace(
            {expression_of(v): expression_of(value) for v, value in change.items()}
        )

    def confirmed(candidate: sp.Expr) -> sp.Expr:
        level = end_of(written_out(candidate))
        require(level.free <= {RANGE, *parameters})
        for side in (-1, 1):
            is_trivial = level is (INFINITY if side > 0 else NOUGHT) and name != "C1"
            if not is_trivial:
                claim = Compares(where, model, name, RANGE, side, level)
                check(claim, moves.on_a_box(claim, DEPTH, _proof))
        return candidate

    with contextlib.suppress(OutOfReachError):
        if (short := simplified(where, formula)) != formula:
            return confirmed(short)
    return confirmed(formula)


def _proof(claim: Compares, depth: int) -> Step:
    where, model = claim.where, claim.model
    if claim.name == "C1":
        return apply(
            claim, rules.discrepancy, None if model.kind == "finite" else discrepancy(where, model)
        )
    if claim.name == "C5" and claim.level is INFINITY:
        return first_of(
            functools.partial(apply, claim, rules.by_a_heavy_tail, NOUGHT, way) for way in (1, -1)
        )
    if claim.name == "C5":
        return apply(claim, rules.by_its_moment, ONE, noise_slope(where, model), number(2))
    if (claim.side > 0) == (claim.name == "C4"):
        return _attained(claim, guess(where, model, claim.name)[1], depth)
    ways = (1,) * len(model.densities) if claim.name == "C4" else ()
    leaders = {summit.curve.term for summit in guess(where, model, claim.name)[1]}
    each = functools.partial(_on_the_window, leader=leaders.pop() if len(leaders) == 1 else None)
    return apply(
        claim,
        rules.bounded_throughout,
        rules.window_of(claim.name, RANGE),
        ways,
        each=each,
        depth=depth - 1,
    )


def _on_the_window(claim: TermClaim, depth: int, leader: Term | None) -> Step:
    """Each curve lies below the leader, and that below the bound."""
    if not isinstance(claim, Slope):
        return find(claim, depth)
    wider = algebra(claim.where).normal(claim.high - RANGE)

    def on_a_piece(premise: TermClaim, depth: int) -> Step:
        if not isinstance(premise, Sign) or not {RANGE, Y} <= premise.term.free:
            return find(premise, depth)
        return moves.split(premise, Y, depth, each=on_a_half)

    def on_a_half(half: Sign, depth: int) -> Step:
        side = min(algebra(half.where).signs(Y))
        old, new = {RANGE: RADIUS - wider, Y: side * U}, {RADIUS: claim.high, U: side * Y}
        extra = [Condition(RADIUS, POSITIVE), *between(U, NOUGHT, RADIUS)]
        if side == 0:
            return moves.replace(
                half, old | {Y: NOUGHT}, {RADIUS: claim.high}, extra[:1], depth, _under_the_bound
            )
        return moves.replace(half, old, new, extra, depth, in_two_steps)

    def in_two_steps(changed: Sign, depth: int) -> Step:
        if leader is None:
            return _under_the_bound(changed, depth)
        top, bound = substitute(leader, {Y: U}), substitute(claim.bound, {RANGE: RADIUS - wider})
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
    if {RADIUS, U} <= term.free:
        with guessing():
            return slopes.by_monotony(claim, U, depth)
        if not is_rational(claim.where, term):
            raise OutOfReachError
    return find(claim, depth)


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
        ends = (NOUGHT, side * rules.window_of(claim.name, RANGE))[::side]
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
