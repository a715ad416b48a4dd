"""What the constants of a link are, as rules that bound them or give their order. This is trusted.

C2, C3 and C4 bound g and g_2 where these exist. An upper bound also rules out a jump in the
derivative before, inside the window, since the proof uses it in the mean value theorem.
"""

from collections.abc import Iterator

from chainproof.expressions.primitives import absolute, exp, log
from chainproof.expressions.terms import (
    INFINITY,
    NONNEGATIVE,
    NONZERO,
    NOUGHT,
    ONE,
    POSITIVE,
    ZERO,
    Condition,
    Term,
    add,
    cases,
    fresh,
    number,
    opened,
    rewritten,
    substitute,
    summands,
    total,
)
from chainproof.links.properties.check_rules import LINE, ONLY_Y, as_noise, is_noise, reference
from chainproof.links.properties.fault_rules import diverges
from chainproof.links.properties.model import (
    AboutLink,
    Compares,
    Drifts,
    Has,
    HasOrder,
    Model,
    Y,
    having_value,
    log_derivative,
)
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.claims import (
    Bounded,
    Continuous,
    Eventually,
    Holds,
    Reaches,
    Regular,
    Sign,
    Slope,
    TermClaim,
)
from chainproof.prover.checker.domain import Domain, between
from chainproof.prover.checker.expansions import FAR
from chainproof.prover.checker.proofs import require, rule
from chainproof.prover.checker.window_rules import Cuts, pieces

# The order of the derivative of log f in each.
ORDERS = {"C2": 1, "C3": 2, "C4": 2}
PERIOD = (number(-1, 64), number(65, 64))
_HARDY = {"number", "variable", "add", "multiply", "power", "exp", "log", "root", "pi"}


def window_of(name: str, M: Term) -> Term:
    return M + (ORDERS.get(name, 1) - 1)


def _covering(claim: Compares, radius: Term) -> Iterator[TermClaim]:
    """That an open window is as wide as the constant's. A derivative has no isolated values."""
    require(radius.free.isdisjoint(claim.own_variables))
    yield Holds(claim.where, radius, POSITIVE)
    yield Holds(claim.where, radius - window_of(claim.name, claim.M), NONNEGATIVE)


@rule
def discrepancy(claim: Compares, value: Term | None) -> Iterator[TermClaim]:
    require(claim.name == "C1")
    mass, premises = having_value(claim.where, claim.model.mass(claim.M, 1), value)
    if claim.model.kind != "finite":
        yield Regular(claim.each_outcome, claim.model.at(claim.model.x, claim.M))
    yield from premises
    yield Regular(claim.where, claim.level)
    yield Sign(claim.where, claim.side * (claim.level - mass), NONNEGATIVE)


@rule
def bounded_throughout(
    claim: Compares, radius: Term | None, ways: tuple[int, ...] = ()
) -> Iterator[TermClaim]:
    """An upper bound on C2 or C3; or a lower bound on C4, with the sign of each -g_2 in `ways`.

    With no radius, the link is periodic, and one period stands for all.
    """
    densities, is_least = claim.model.densities, claim.name == "C4"
    require(claim.name in ORDERS and claim.side == (-1 if is_least else 1))
    require(not is_least or (len(ways) == len(densities) and set(ways) <= {1, -1}))
    yield from is_periodic(claim) if radius is None else _covering(claim, radius)
    window = PERIOD if radius is None else (-radius, radius)
    for index, f in enumerate(densities):
        for way in (ways[index],) if is_least else (1, -1):
            bound = claim.side * claim.level
            yield Slope(claim.each_outcome, way * log(f), Y, *window, ORDERS[claim.name], bound)


@rule
def reached_somewhere(
    claim: Compares, index: int, part: tuple[Condition, ...], way: int
) -> Iterator[TermClaim]:
    """A lower bound on C2 or C3, or an upper bound on C4, on a part where log f is analytic."""
    model, is_least = claim.model, claim.name == "C4"
    require(claim.name in ORDERS and claim.side == (1 if is_least else -1) and way in (1, -1))
    f, reach = model.densities[index], window_of(claim.name, claim.M)
    slope = log_derivative(f, ORDERS[claim.name])
    yield Regular(claim.each_outcome.given(*part), log(f), ONLY_Y)
    conditions = (*model.outcome_range, *between(Y, -reach, reach, closed=True), *part)
    term, level = (-absolute(slope), -claim.level) if is_least else (way * slope, claim.level)
    yield Reaches(claim.where, (model.x, Y), conditions, term, level)


def moment(where: Domain, model: Model, rate: Term) -> Term:
    """E exp(rate g^2), as a function of y."""

    def tidied(score: Term) -> Term:
        """With what is free of x as one quotient, in which poles that cancel do so exactly."""
        if score.op == "cases":
            return cases(score.args[0], *map(tidied, score.args[1:]))
        parts = [
            [s for s in summands(score) if (model.x in s.free) == moves] for moves in (True, False)
        ]
        return add(*(algebra(where).factored(add(*part)) for part in parts))

    return model.over_outcomes(
        [f * exp(rate * tidied(log_derivative(f, 1)) ** 2) for f in model.densities]
    )


@rule
def by_its_moment(
    claim: Compares, place: Term, slope: Term | None, value: Term | None
) -> Iterator[TermClaim]:
    """C5 is the least t at which the moment is at most 2, for all y in the window.

    `place` is the radius of an open window for an upper bound, and one y for a lower bound.
    With noise, whose `slope` is given, every y has the moment of 0.
    """
    require(claim.name == "C5" and place.free.isdisjoint(claim.own_variables))
    where, model = claim.where, claim.model
    yield Holds(where, claim.level, POSITIVE)
    node = moment(where, model if slope is None else as_noise(model, slope), 1 / claim.level**2)
    if slope is not None:
        yield from is_noise(claim, slope)
        yield Continuous(where, log(model.at(NOUGHT)), *LINE)
        node = substitute(node, {Y: NOUGHT})
    elif claim.side > 0:
        yield from _covering(claim, place)
        yield from (
            Continuous(claim.each_outcome, log(f), Y, -place, place) for f in model.densities
        )
        where = where.given(*between(Y, -place, place))
    else:
        yield Holds(where, claim.M - absolute(place), NONNEGATIVE)
        there = claim.each_outcome.given(Condition(Y - place, ZERO))
        yield from (Regular(there, log(f), ONLY_Y) for f in model.densities)
        node = substitute(node, {Y: place})
    # A finite sum has a value between the cuts, where every g has one.
    result, premises = (node, []) if model.kind == "finite" else having_value(where, node, value)
    yield from premises
    # With a mass of 2 and no score, the moment is 2 at every level.
    is_strict = claim.side < 0 and value is None
    yield from [Has(claim.where, model, "assumption-1")] * (claim.side < 0 and not is_strict)
    yield Sign(where, claim.side * (2 - result), POSITIVE if is_strict else NONNEGATIVE)


@rule
def by_a_heavy_tail(claim: Compares, place: Term, way: int) -> Iterator[TermClaim]:
    require(claim.name == "C5" and claim.side < 0)
    yield Holds(claim.where, claim.M - absolute(place), NONNEGATIVE)
    yield from diverges(claim, place, way)


@rule
def drifting(claim: Drifts, cuts: tuple[Cuts, ...]) -> Iterator[TermClaim]:
    for f, own in zip(claim.model.densities, cuts, strict=True):
        require(all(Y not in cut.free for cut in own))
        smooth = Continuous(claim.each_outcome, log(f), Y, -claim.radius, claim.radius, 2)
        yield smooth
        yield from (Regular(claim.each_outcome, cut) for cut in own)
        ratio = log_derivative(f, 3) / log_derivative(f, 2)
        for piece in pieces(smooth, own):
            yield Regular(piece, log(f), ONLY_Y)
            yield Sign(piece, log_derivative(f, 2), NONZERO)
            yield from (Sign(piece, way * ratio + claim.level, NONNEGATIVE) for way in (1, -1))


def is_periodic(claim: AboutLink) -> Iterator[TermClaim]:
    """That f(x + 1; y + 1) = f(x; y) on the integers."""

    def reindexed(node: Term) -> Term:
        if node.op != "sum" or node.args[1:] != (-INFINITY, INFINITY):
            return node
        body, index, low, high = opened(node)
        return total(substitute(body, {index: index + 1}), index, low, high)

    model = claim.model
    require(model.kind == "integers")
    yield Holds(
        claim.where, rewritten(model.at(model.x + 1, Y + 1), reindexed) - model.densities[0], ZERO
    )


def curves_of(model: Model, name: str) -> list[Term]:
    """Functions of y, the supremum of whose sizes is C2, C3 or 1/C4, or has its order."""
    outcomes = model.outcomes if model.kind == "finite" else (reference(model),)
    found = [log_derivative(model.at(outcome), ORDERS[name]) for outcome in outcomes]
    return [1 / curve for curve in found] if name == "C4" else found


def _not_flat(claim: HasOrder, place: Term) -> Iterator[TermClaim]:
    """That the curvature is not 0 at one y, so that no constant is 0 for large M."""
    require(not place.free)
    f, there = claim.model.at(reference(claim.model)), claim.where.given(Condition(Y - place, ZERO))
    yield Regular(claim.where, place)
    yield Regular(there, log(f), ONLY_Y)
    yield Sign(there, log_derivative(f, 2), NONZERO)


@rule
def by_the_tails(
    claim: HasOrder, how: str, choice: Term, leader: tuple[int, int], cuts: Cuts
) -> Iterator[TermClaim]:
    """A supremum over a growing window has the order of the tail that grows fastest, or else of 1.

    With `noise` of slope `choice` it is over the line. If `periodic` it is over one period.
    For order 1, `choice` is otherwise a y of nonzero curvature. `leader` is a curve and a side.
    """
    require(claim.name in ORDERS and how in ("noise", "periodic", "plain"))
    where, model, order = claim.where, claim.model, ORDERS[claim.name]
    curves = curves_of(model, claim.name)
    size = substitute(
        1 / claim.order if claim.name == "C4" else claim.order, {claim.M: FAR - (order - 1)}
    )
    for f in model.densities:
        yield Continuous(claim.each_outcome, log(f), *LINE, order - 1)
    if how == "noise":
        yield from is_noise(claim, choice)
    elif model.kind != "finite":
        # The other outcomes add a bounded function of x to g, and nothing to g_2.
        gap = log_derivative(model.densities[0], order) - log_derivative(
            model.at(reference(model)), order
        )
        offset = algebra(where).normal(substitute(gap, {Y: ONE})) if order == 1 else NOUGHT
        require(all(Y not in cut.free for cut in cuts))
        yield from (Regular(claim.each_outcome, cut) for cut in cuts)
        line = Continuous(claim.each_outcome, gap, *LINE)
        yield from (Sign(piece, gap - offset, ZERO) for piece in pieces(line, cuts))
        real = fresh("x")
        yield Regular(claim.each_outcome, offset)
        yield Bounded(where, substitute(offset, {model.x: real}), real, -model.reach, model.reach)
    if how == "periodic":
        yield from is_periodic(claim)
        require(order == 2)
        yield Bounded(where, curves[0], Y, *PERIOD)
    else:
        yield from (Bounded(where, curve, *LINE, locally=True) for curve in curves)
        for curve in curves:
            yield from (
                Eventually(where, substitute(curve, {Y: way * FAR}) / size, "is bounded")
                for way in (1, -1)
            )
    if claim.order is ONE:
        yield from _not_flat(claim, ONE if how == "noise" else choice)
        return
    require(how not in ("noise", "periodic") and leader[1] in (1, -1))
    tail = substitute(curves[leader[0]], {Y: leader[1] * FAR})
    yield Eventually(where, size, "tends to", INFINITY)
    # Built from exp and log, a function is monotone in the end (Hardy).
    require(
        algebra(where.given(Condition(claim.M, POSITIVE))).resolved(claim.order).kinds <= _HARDY
    )
    yield from (Eventually(where, size / tail, does) for does in ("is bounded", "is defined"))


@rule
def steady_norm(claim: HasOrder, slope: Term | None) -> Iterator[TermClaim]:
    require(claim.name == "C5" and claim.order is ONE)
    yield from is_periodic(claim) if slope is None else is_noise(claim, slope)
    yield Has(claim.where, claim.model, "condition-2")
    yield from _not_flat(claim, ONE)
