"""The only place where a proof becomes a verdict, an enclosure or a limit."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from flint import arb

from chainproof.expressions.balls import float_bounds, precision
from chainproof.expressions.terms import Term
from chainproof.prover.checker.claims import TermClaim
from chainproof.prover.checker.proofs import Step, check, require
from chainproof.prover.prose import explained
from chainproof.verdicts import Status, Verdict


class Enclosure(NamedTuple):
    """Floats, rounded outward, between which a number is proved to lie."""

    lower: float
    upper: float

    def __neg__(self) -> "Enclosure":
        return Enclosure(0.0 - self.upper, 0.0 - self.lower)

    def is_tight(self, tolerance: float) -> bool:
        """Whether its relative width is within the tolerance."""
        width = self.upper - self.lower
        return self.lower == self.upper or width <= tolerance * min(map(abs, self)) < math.inf

    def narrowed(self, claim: Any, proof: Step) -> "Enclosure":
        """By a claim that the number is at most its `level`, or at least that if `side` is -1."""
        check(claim, proof)
        low, high = _rounded(claim.level)
        if claim.side > 0:
            return self._replace(upper=min(self.upper, high))
        return self._replace(lower=max(self.lower, low))


ANYTHING = Enclosure(-math.inf, math.inf)


def _rounded(level: Term) -> tuple[float, float]:
    if level.op == "infinity":
        return level.value * math.inf, level.value * math.inf
    require(level.op == "number")
    with precision(128):
        return float_bounds(arb(level.value))


def proved(
    reason: str, *proofs: tuple[TermClaim, Step], evidence: Mapping[str, Any] | None = None
) -> Verdict:
    require(proofs)
    steps = explained([check(claim, proof) for claim, proof in proofs])
    return Verdict(Status.PROVED, reason, steps, evidence or {})


def proved_earlier(reason: str, steps: Iterable[str]) -> Verdict:
    """From the cache, where `proved` left these steps for the same claim and the same code."""
    return Verdict(Status.PROVED, reason, tuple(steps))


def refuted(reason: str, witness: Mapping[str, Any], *proofs: tuple[TermClaim, Step]) -> Verdict:
    """`proofs` are of claims that contradict the statement, and `witness` reports them."""
    require([check(claim, proof) for claim, proof in proofs])
    return Verdict(Status.REFUTED, reason, witness=witness)
