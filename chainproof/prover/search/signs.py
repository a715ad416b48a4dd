"""Search for a proof of a term's sign, or that it has a value."""

import functools
import itertools
from collections.abc import Iterator

from chainproof.expressions.balls import ball_sign
from chainproof.expressions.calculus import derivative
from chainproof.expressions.primitives import requirements
from chainproof.expressions.terms import (
    ANY_SIGN,
    NEGATIVE,
    NONNEGATIVE,
    NONPOSITIVE,
    NONZERO,
    NOUGHT,
    POSITIVE,
    TOTALS,
    ZERO,
    Condition,
    OutOfReachError,
    Signs,
    Term,
    add,
    factors,
    in_order,
    is_call,
    number,
    sign_of,
    substitute,
    summands,
    tape,
    times,
    variable,
)
from chainproof.prover.checker import sign_rules as rules
from chainproof.prover.checker.algebra import algebra, power_signs
from chainproof.prover.checker.arithmetic import WORK
from chainproof.prover.checker.claims import Eventually, Holds, Regular, Sign
from chainproof.prover.checker.domain import Domain
from chainproof.prover.checker.polynomials import scale_and_shape
from chainproof.prover.checker.proofs import Step
from chainproof.prover.search import moves, scanning
from chainproof.prover.search.goals import (
    CounterexampleError,
    apply,
    find,
    first_of,
    guessing,
    strategy,
)
from chainproof.prover.search.moves import quietly, split
from chainproof.prover.search.points import (
    ACCURACY,
    in_tails,
    meets,
    samples,
    seen_signs,
    sign_at,
    solved,
    value_at,
)
from chainproof.prover.search.roots import landmarks, roots, tests_in, trouble_spots
from chainproof.prover.search.slopes import by_slope

_ALGEBRAIC = frozenset({"number", "variable", "add", "multiply", "power", "root", "floor"})
_MOST_FLOOR_STEPS = 12


@strategy(Sign)
def _sign(claim: Sign, depth: int) -> Step:
    where, term, signs = claim.where, claim.term, claim.signs
    if where.signs(term) <= signs:
        return apply(claim, rules.by_ranges_or_factors)
    if where.is_plainly_empty:
        return apply(claim, moves.rules.no_points)
    if len(kept := moves.connected(where, term.free)) < len(where.conditions):
        return moves.forget(claim, kept, depth)
    exact = algebra(where)
    if fixed := moves.pinned(where, where.free):
        if exact.signs(term) <= signs:
            return apply(claim, rules.by_ranges_or_factors)
        return moves.change(claim, dict([fixed]), {}, (), depth)
    if exact.resolved(term) is not term:
        return apply(claim, rules.resolving, depth=depth)
    if not term.free and exact.has_no_value(term):
        return apply(claim, rules.without_value)
    if signs != ZERO and term.free:
        _look_for_counterexample(claim, 6)
    is_numerical = len(term.free | where.free) == 1 and scanning.is_numerical(term)
    if not is_numerical and exact.signs(term) <= signs:
        return apply(claim, rules.by_ranges_or_factors)
    if not term.free:
        return _of_a_number(claim, depth)
    _look_for_counterexample(claim, 40 if term.kinds.isdisjoint(TOTALS) else 6)
    tests = (test for t in (term, *(c.term for c in where.conditions)) for test in tests_in(t))
    for test in sorted(tests, key=lambda test: _may_lack_a_value(where, test)):
        if len(exact.signs(test)) > 1:
            return _by_cases(claim, test, depth)
    if exact.has_no_value(term):
        return apply(claim, rules.without_value)
    ways = (
        (scanning.scan,)
        if is_numerical and signs != ZERO and len(signs & NONZERO) == 1
        else _moves(claim)
    )
    return first_of(functools.partial(move, claim, depth) for move in ways)


def _may_lack_a_value(where: Domain, term: Term) -> bool:
    needs = (need for node in tape(term) for need in requirements(node))
    return any(not where.signs(part) <= signs for part, signs in needs)


def _moves(claim: Sign) -> Iterator:
    where, term = claim.where, claim.term
    kinds = term.kinds.union(*(c.term.kinds for c in where.conditions))
    is_algebraic, is_alone = kinds <= _ALGEBRAIC, len(term.free | where.free) == 1
    if is_algebraic or "floor" in kinds:
        yield functools.partial(_by_arithmetic, work=10 * WORK if is_algebraic else WORK)
    yield from (_on_its_own_ranges, _by_steps_of_floor, _with_fewer_atoms)
    if claim.signs == NONZERO:
        yield from (_by_one_sign, _by_arithmetic, _apart_from_roots)
        return
    if claim.signs == ZERO:
        yield from (_by_arithmetic, _straightened, _by_halves, by_slope, _by_logarithms)
        return
    yield from (_by_summands, _in_fewer_variables, functools.partial(_by_factors, if_shorter=True))
    if is_alone:
        yield from (scanning.scan, _by_arithmetic, _by_factors, _by_logarithms, by_slope)
        yield moves.by_contraposition
        return
    yield from (_by_arithmetic, _straightened)
    yield functools.partial(scanning.on_cells, most_cells=120)
    yield from (_by_logarithms, by_slope, _by_factors, scanning.on_cells, _by_halves)
    yield moves.by_contraposition


def _look_for_counterexample(claim: Sign, count: int) -> None:
    for point in samples(claim.where, claim.term.free, 40)[:count]:
        if sign_at(claim.term, point, 384 if count > 6 else 128) not in {*claim.signs, None}:
            raise CounterexampleError(point)
    for v in in_order(claim.term.free) if count > 6 else ():
        for place, point in itertools.product(
            landmarks(claim.term, v)[:12], samples(claim.where, claim.term.free, 2)
        ):
            point = {**point, v: number(place.value.floor()) if v.value.whole else place}
            if ball_sign(value_at(claim.term, point)) not in {*claim.signs, None} and meets(
                claim.where.conditions, point
            ):
                raise CounterexampleError(point)


def _of_a_number(claim: Sign, depth: int) -> Step:
    for accuracy in (40, 160) if not claim.term.kinds.isdisjoint(TOTALS) else ():
        if (sign := ball_sign(value_at(claim.term, {}, 128, accuracy))) in claim.signs:
            return apply(
                claim, rules.on_cells, sign or scanning.way_of(claim), None, accuracy, None
            )
    sign = sign_at(claim.term, {}, 6144)
    if sign is None:
        return _by_arithmetic(claim, depth)
    if sign not in claim.signs:
        raise CounterexampleError({})
    if (better := in_tails(claim.term)) is not claim.term:
        with guessing():
            return apply(claim, rules.rescaling, better, NOUGHT, depth=depth)
    return apply(claim, rules.on_cells, sign or scanning.way_of(claim), None, ACCURACY, None)


def _by_cases(claim: Sign, test: Term, depth: int) -> Step:
    """Cases of one variable give ranges, which are easier to work on than other conditions."""
    exact = algebra(claim.where)
    if len(test.free) == 1:
        (v,) = test.free
        for place in roots(claim.where, test, v):
            if len(exact.signs(v - place)) > 1:
                return split(claim, v - place, depth)
        if len(seen := seen_signs(claim.where, test)) == 1:
            with guessing():
                find(Holds(claim.where, test, seen), depth)
                return apply(claim, moves.rules.with_lemma, Condition(test, seen), depth=depth)
    return split(claim, test, depth)


def _by_arithmetic(claim: Sign, depth: int, work: int = WORK) -> Step:
    point = solved(
        claim.where, claim.term.free, [Condition(claim.term, ANY_SIGN - claim.signs)], work
    )
    if point is None:
        return apply(claim, rules.by_arithmetic, work)
    scanning.raise_if_inside(claim, point)
    raise OutOfReachError


def _on_its_own_ranges(claim: Sign, depth: int) -> Step:
    """Forget what ties the term's variables to others, if it seems to do without."""
    kept = [c for c in claim.where.conditions if c.term.free <= claim.term.free]
    if len(kept) < len(claim.where.conditions):
        with guessing():
            return moves.forget(claim, kept, depth)
    raise OutOfReachError


def _by_steps_of_floor(claim: Sign, depth: int) -> Step:
    exact = algebra(claim.where)
    for node in tape(claim.term):
        if is_call(node, "floor") and exact.normal(node).free:
            low, high, *_ = exact.span(node)
            if low is not None and high is not None and 0 < high - low <= _MOST_FLOOR_STEPS:
                test = node.args[0] - ((low + high) / 2).ceil()
                if len(exact.signs(test) - ZERO) > 1 or exact.signs(test) == NONPOSITIVE:
                    return split(claim, test, depth, (NEGATIVE, NONNEGATIVE))
    raise OutOfReachError


def _with_fewer_atoms(claim: Sign, depth: int) -> Step:
    """Cancel, if that gets rid of a variable or a step function."""
    simpler = algebra(claim.where).factored(claim.term)
    if simpler.free < claim.term.free or ("floor" in claim.term.kinds - simpler.kinds):
        return apply(claim, rules.cancelling, depth=depth)
    raise OutOfReachError


def _by_one_sign(claim: Sign, depth: int) -> Step:
    if (seen := seen_signs(claim.where, claim.term)) in (POSITIVE, NEGATIVE):
        with guessing():
            return apply(claim, rules.weakening, seen, depth=depth)
    return _by_factors(claim, depth)


def _apart_from_roots(claim: Sign, depth: int) -> Step:
    exact = algebra(claim.where)
    for v in in_order(claim.term.free):
        for place in roots(claim.where, claim.term, v):
            if len(exact.signs(v - place)) > 1:
                return split(claim, v - place, depth)
    raise OutOfReachError


def _by_summands(claim: Sign, depth: int) -> Step:
    exact = algebra(claim.where)
    parts = [Condition(part, exact.signs(part)) for part in summands(claim.term)]
    if (
        len(parts) > 1
        and functools.reduce(rules.signs_of_sum, (p.signs for p in parts)) <= claim.signs
    ):
        return apply(claim, rules.as_sum, tuple(parts), depth=depth, each=quietly)
    raise OutOfReachError


def _by_factors(claim: Sign, depth: int, if_shorter: bool = False) -> Step:
    where, exact = claim.where, algebra(claim.where)
    scale, powers = exact.factors(claim.term)
    size = sum(f.rank[0] for f, _ in powers if len(exact.signs(f)) > 1)
    if [power for f, power in powers if f.free] == [1] and 5 * size > 4 * claim.term.rank[0]:
        raise OutOfReachError
    if scanning.is_a_bound(claim.term) or (if_shorter and size >= claim.term.rank[0]):
        raise OutOfReachError
    wanted, product = [], Signs({sign_of(scale)})
    for factor, power in powers:
        signs = exact.signs(factor)
        needs_nonzero = 0 not in claim.signs and power > 0
        if claim.signs == NONZERO or power % 2 == 0:
            signs = signs - ZERO if needs_nonzero else signs
        elif signs >= NONZERO or (needs_nonzero and 0 in signs):
            seen = seen_signs(where, factor) - ZERO
            if len(seen) > 1 and depth > 0:
                return _apart_from_roots(Sign(where, claim.term, claim.signs), depth)
            if len(seen) != 1:
                raise OutOfReachError
            signs = seen if needs_nonzero else seen | ZERO
        wanted.append(signs)
        product = times(product, power_signs(signs, power))
    hard = [f for (f, _), signs in zip(powers, wanted, strict=True) if not exact.signs(f) <= signs]
    if claim.term in hard or not product <= claim.signs:
        raise OutOfReachError
    try:
        return apply(claim, rules.by_factors, tuple(wanted), depth=depth)
    except CounterexampleError as error:
        scanning.raise_if_inside(claim, error.point)
    raise OutOfReachError


def _straightened(claim: Sign, depth: int) -> Step:
    ways = itertools.islice(moves.straightenings(claim.where), 2)
    return first_of(functools.partial(moves.straighten, claim, *way, depth) for way in ways)


def _by_halves(claim: Sign, depth: int) -> Step:
    """Factors that change sign together, such as y and sinh(y), tend to do so at 0."""
    if depth < 1:
        raise OutOfReachError
    return moves.by_parts_of_ranges(claim, claim.term.free, depth - 1)


def _in_fewer_variables(claim: Sign, depth: int) -> Step:
    """Name an inner part, such as x - y or y/sigma, on which all depends."""
    where, term, exact = claim.where, claim.term, algebra(claim.where)
    inner = (n.args[0] for n in tape(term) if n.op in ("call", "power") and n.args)
    shapes = dict.fromkeys(scale_and_shape(part)[1] for part in inner if len(part.free) > 1)
    for part in in_order(shapes)[:4]:
        part = add(*(s for s in summands(part) if s.free))
        for v in in_order(part.free):
            slope = exact.normal(derivative(part, v))
            if v in slope.free or v.value.whole or 0 in exact.signs(slope) or "cases" in part.kinds:
                continue
            z = variable("z", owner=part)
            value = (z - substitute(part, {v: NOUGHT})) / slope
            low, high, open_low, open_high = exact.span(part)
            ends = ((low, 1, open_low), (high, -1, open_high))
            extra = [
                Condition(side * (z - end), POSITIVE if is_open else NONNEGATIVE)
                for end, side, is_open in ends
                if end is not None
            ]
            after = algebra(where.without(v).given(*extra))
            hard = [
                f
                for f, _ in after.factors(substitute(term, {v: value}))[1]
                if len(after.signs(f)) > 1
            ]
            if len(frozenset().union(*(f.free for f in hard))) < len(term.free):
                return moves.replace(claim, {v: value}, {z: part}, extra, depth, _factored)
    raise OutOfReachError


def _factored(claim: Sign, depth: int) -> Step:
    return first_of(
        functools.partial(move, claim, depth) for move in (_with_fewer_atoms, _by_factors)
    )


def _by_logarithms(claim: Sign, depth: int) -> Step:
    """Compare the logarithms of what is added and what is taken away."""
    exact = algebra(claim.where)
    for part in summands(claim.term) if depth > 0 else ():
        if any(is_call(f, "exp") and f.args[0].rank[0] > 3 for f in factors(part)):
            rest = exact.normal(part - claim.term)
            for way in (1, -1):
                left, right = (part, rest) if way > 0 else (-rest, -part)
                if (
                    exact.signs(way * part) == POSITIVE
                    and seen_signs(claim.where, way * rest) == POSITIVE
                ):
                    with guessing():
                        return apply(
                            claim,
                            rules.applying,
                            "log",
                            left,
                            right,
                            depth=depth,
                            last=_in_normal_form,
                        )
    raise OutOfReachError


def _in_normal_form(claim: Holds, depth: int) -> Step:
    def prove(sign: Sign, depth: int) -> Step:
        return apply(sign, rules.cancelling, depth=depth)

    return apply(claim, rules.plainly, depth=depth, last=prove)


@strategy(Regular)
def _regular(claim: Regular, depth: int) -> Step:
    try:
        return apply(claim, rules.by_form, depth=depth)
    except OutOfReachError:
        if empty := moves.if_empty(claim):
            return empty
        raise


@strategy(Holds)
def _holds(claim: Holds, depth: int) -> Step:
    try:
        if claim.gaps is not None:
            find(Regular(claim.where, claim.term), depth)
    except OutOfReachError:
        return _across_a_gap(claim, depth)
    return apply(claim, rules.plainly, depth=depth)


def _across_a_gap(claim: Holds, depth: int) -> Step:
    exact = algebra(claim.where)
    term = exact.resolved(claim.term)
    for v in in_order(term.free):
        for place in trouble_spots(claim.where, term, v):
            if not place.free and len(signs := exact.signs(v - place)) > 1 and 0 in signs:
                with guessing():
                    last = functools.partial(_either_side, test=v - place)
                    return apply(claim, rules.filling, v, place, depth=depth, last=last)
    raise OutOfReachError


def _either_side(claim: Holds, depth: int, test: Term) -> Step:
    return split(claim, test, depth)


@strategy(Eventually)
def _eventually(claim: Eventually, depth: int) -> Step:
    with guessing():
        return apply(claim, rules.by_expansion, depth=depth)
    parameters = claim.term.free - {rules.FAR}
    for way in moves.straightenings(claim.where):
        return moves.straighten(claim, *way, depth)
    return moves.if_empty(claim) or moves.by_parts_of_ranges(claim, parameters, depth)
