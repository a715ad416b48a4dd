"""Search for a proof that a link passes a check."""

import functools
from collections.abc import Callable, Iterator

from chainproof.expressions.primitives import log
from chainproof.expressions.terms import INFINITY, NOUGHT, ONE, OutOfReachError, Term, substitute
from chainproof.links.properties import check_rules as rules
from chainproof.links.properties.model import Has, Vanishes, Y, log_derivative
from chainproof.links.properties.setting import noise_slope
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.expansions import approach
from chainproof.prover.checker.limits import limit
from chainproof.prover.checker.proofs import Step
from chainproof.prover.search import moves
from chainproof.prover.search.goals import apply, first_of, guessing, strategy
from chainproof.prover.search.totals import value_of


@strategy(Has)
def _has(claim: Has, depth: int) -> Step:
    if len(kept := moves.connected(claim.where, _parameters(claim))) < len(claim.where.conditions):
        return moves.forget(claim, kept, depth)
    for way in moves.straightenings(claim.where):
        return moves.straighten(claim, *way, depth)
    return first_of(_ways(claim))


def _parameters(claim: Has) -> frozenset[Term]:
    return frozenset().union(*(f.free for f in claim.model.densities)) - claim.own_variables


def _ways(claim: Has) -> Iterator[Callable[[], Step]]:
    def by(rule: Callable, *choices: object) -> Callable[[], Step]:
        return functools.partial(apply, claim, rule, *choices)

    def unless_false(move: Callable[[], Step]) -> Callable[[], Step]:
        """For a sufficient condition, a counterexample to which does not settle the check."""

        def attempt() -> Step:
            with guessing():
                return move()
            raise OutOfReachError

        return attempt

    model = claim.model
    has_sums = any("sum" in f.kinds for f in model.densities)
    match claim.name:
        case "assumption-1":
            yield by(rules.unit_mass)
        case "assumption-2":
            yield by(rules.symmetric)
        case "assumption-3":
            yield by(rules.each_loss_fades)
        case "assumption-3-repaired" if model.kind == "finite":
            yield by(rules.losing_fades, "formula", None)
        case "assumption-3-repaired":
            yield unless_false(by(rules.losing_fades, "noise", noise_slope(claim.where, model)))
            yield unless_false(by(rules.losing_fades, "family", None))
            yield unless_false(by(rules.following, "assumption-3"))
            yield lambda: by(
                rules.losing_fades, "formula", value_of(claim.where, model.mass(Y, -1))
            )()
        case "assumption-4":
            yield unless_false(by(rules.chances_are_bounded))
            yield by(rules.densities_are_bounded)
        case "log-concave" | "strictly-log-concave":
            by_lemma = unless_false(by(rules.following, "lemma-1"))
            yield from [by_lemma] * has_sums
            yield by(rules.concave)
            yield by_lemma
        case "lemma-1":
            for other in (-rules.reference(model), *model.outcomes[1:3]):
                yield by(rules.exponential_family, NOUGHT if other.free else other)
        case "analytic":
            yield by(rules.analytic)
        case "condition-2":
            yield from map(unless_false, (by(rules.analytic), by(rules.bounded_score)))
            slope = noise_slope(claim.where, model)
            yield unless_false(lambda: by(rules.light_tails, slope, _rate(claim, slope))())
            yield lambda: by(rules.light_tails, slope, _rate(claim, slope), False)()


def _rate(claim: Has, slope: Term | None) -> Term:
    """Half of the s at which f exp(s g^2) stops falling."""
    where, model = claim.where, claim.model
    if model.kind not in ("real", "integers"):
        raise OutOfReachError
    f = model.densities[0]
    score = rules.statistic(where, model, model.x) if slope is None else log_derivative(f, 1)
    ratio = substitute(-log(f) / score**2, {Y: ONE if slope is None else NOUGHT})
    ends = [limit(where, approach(ratio, model.x, end)) for end in (INFINITY, -INFINITY)]
    return algebra(where).normal(
        1 / (1 + 2 * sum(1 / end for end in ends if end.op != "infinity") + NOUGHT)
    )


@strategy(Vanishes)
def _vanishes(claim: Vanishes, depth: int) -> Step:
    f = claim.model.at(claim.outcome)
    if "sum" in f.kinds and claim.does:
        return apply(claim, rules.against_another, claim.outcome + claim.way)
    if claim.does:
        return apply(claim, rules.by_its_limit, NOUGHT)
    with guessing():
        return apply(claim, rules.by_its_size)
    end = INFINITY if claim.way > 0 else -INFINITY
    return apply(claim, rules.by_its_limit, limit(claim.where, approach(f, Y, end)))
