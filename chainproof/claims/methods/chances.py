"""Check statements about probabilities, by exact tails or by counting."""

import math
from collections.abc import Iterable
from fractions import Fraction
from numbers import Rational, Real

import numpy as np
from flint import arb, fmpq, fmpz
from scipy.stats import beta

from chainproof.errors import ClaimError
from chainproof.prover.witnesses import digits
from chainproof.verdicts import Status, Verdict


def union_bound(
    events: Iterable[tuple[int | arb, arb]], at_most: arb | Fraction, *, exact: bool
) -> Verdict:
    """The `Verdict` on whether the chance of any of the `events` is `at_most` a bound.

    Each pair is a number of events and the chance of one of them, as an Arb ball or a fraction. A
    sum above the bound refutes nothing. A single event above it does, if its chance is `exact` and
    no mere upper bound.

    >>> from flint import arb
    >>> union_bound([(100, arb(-10).exp())], arb("0.01"), exact=True).status.value
    'proved'
    """
    bound = _as_ball(
        Fraction(at_most) if isinstance(at_most, float) and at_most > 1e-300 else at_most
    )
    events = [(_as_ball(count), _as_ball(chance)) for count, chance in events]
    if any(count < 0 or chance < 0 for count, chance in events):
        raise ClaimError("A count or a chance is negative. From its logarithm, take arb(x).exp().")
    if not events:
        return Verdict(Status.VACUOUS, "There are no events.")
    total = sum((count * chance for count, chance in events), arb(0))
    evidence = {"union_bound": digits(total), "claimed": digits(bound)}
    if bound >= 1:
        return Verdict(Status.VACUOUS, "The claimed chance is at least 1.", evidence=evidence)
    if total <= bound:
        reason = f"The union bound is {digits(total)}, within the claimed {digits(bound)}."
        return Verdict(Status.PROVED, reason, evidence=evidence)
    for count, chance in events:
        if exact and count >= 1 and chance > bound:
            reason = f"One event alone has chance {digits(chance)}, above {digits(bound)}."
            witness = {"chance": str(chance), "claimed": str(bound)}
            return Verdict(Status.REFUTED, reason, evidence=evidence, witness=witness)
    reason = f"The union bound, {digits(total)}, does not reach the claimed {digits(bound)}."
    return Verdict(Status.UNDECIDED, reason, evidence=evidence)


def _as_ball(number: object) -> arb:
    if isinstance(number, Rational):
        return arb(fmpq(int(number.numerator), int(number.denominator)))
    if isinstance(number, float) and number.is_integer() and number > 1:
        return arb(number)
    if not isinstance(number, arb | fmpz | fmpq):
        raise ClaimError(
            f"Give a chance as an Arb ball or a fraction, not {type(number).__name__}: a float may "
            "have been rounded to 0."
        )
    return arb(number)


def monte_carlo(
    successes: int,
    trials: int,
    *,
    level: float,
    at_least: float = 0,
    at_most: float = 1,
    support_level: float | None = None,
) -> Verdict:
    """Test that a chance lies in a range, by an exact confidence interval.

    Parameters
    ----------
    successes, trials
        How often the event happened, in how many independent draws.
    level
        The chance that the interval misses, such as `run.level`.
    at_least, at_most
        The range that is claimed.
    support_level
        Gives support an interval of its own, where the draws are too few for a small `level`.

    Returns
    -------
    A `Verdict`: `supported` if the interval lies within the range, and `refuted` if it lies
    outside. In between it is `undecided`, and it is `vacuous` if the draws could not have refuted
    it.

    Examples
    --------
    >>> monte_carlo(7, 10, level=0.001, at_least=0.95).status.value
    'undecided'
    >>> monte_carlo(500, 500, level=0.001, at_least=0.95).status.value
    'supported'
    """
    for each in (level, support_level or level):
        require_level(each)
    is_count = not (np.ndim(successes) or isinstance(successes, bool | np.bool_))
    if not (is_count and 0 <= successes <= trials and successes % 1 == trials % 1 == 0):
        raise ClaimError(f"{str(successes)[:40]} successes in {trials} trials are impossible.")
    successes, trials, at_least, at_most = (
        int(successes),
        int(trials),
        float(at_least),
        float(at_most),
    )
    if not max(at_least, 0) <= min(at_most, 1):
        raise ClaimError(f"No chance is at least {at_least:g} and at most {at_most:g}.")
    low, high = confidence_interval(successes, trials, level)
    is_refuted = high < at_least or low > at_most
    could_not_fail = (
        confidence_interval(0, trials, level)[1] >= at_least
        and confidence_interval(trials, trials, level)[0] <= at_most
    )
    if support_level and not is_refuted:
        inner = confidence_interval(successes, trials, support_level)
        if support_level < level or (at_least <= inner[0] and inner[1] <= at_most):
            level, (low, high) = support_level, inner
    evidence = {
        "successes": successes,
        "trials": trials,
        "confidence_interval": [low, high],
        "level": level,
    }
    seen = f"{successes:,} of {trials:,} draws put the chance in [{low:.4g}, {high:.4g}]"
    seen += f" (level {level:.2g})" * bool(support_level)
    claimed = f"the claimed range [{at_least:.12g}, {at_most:.12g}]"
    if is_refuted:
        reason = f"{seen}, outside {claimed}."
        return Verdict(Status.REFUTED, reason, evidence=evidence, witness=evidence)
    if at_least <= low and high <= at_most and (at_least > 0 or at_most < 1):
        return Verdict(Status.SUPPORTED, f"{seen}, within {claimed}.", evidence=evidence)
    if could_not_fail:
        reason = f"No result of {trials:,} draws could have contradicted {claimed}."
        return Verdict(Status.VACUOUS, reason, evidence=evidence)
    reach = ""
    # With no exception among the draws, only their number stands in the way.
    gap = 1 - at_least if successes == trials and at_most >= 1 else at_most * (not successes)
    if trials and 0 < gap < 1 and (at_least <= 0 or successes):
        needed = math.log((support_level or level) / 2) / math.log1p(-gap)
        count = f"{math.ceil(needed):,}" if needed < 1e15 else "over 10^15"
        reach = f" They reach no further; that would take {count} draws with no exception."
    reason = f"{seen}, which neither lies within {claimed} nor misses it.{reach}"
    return Verdict(Status.UNDECIDED, reason, evidence=evidence)


def require_level(level: float) -> None:
    if not (isinstance(level, Real) and 0 < level < 1 / 2):
        raise ClaimError(
            f"The level is a chance of error between 0 and 1/2, such as run.level, not {level}."
        )


def confidence_interval(successes: int, trials: int, level: float) -> tuple[float, float]:
    """Clopper and Pearson's exact interval, which misses the chance with probability <= `level`."""
    failures = trials - successes
    low = beta.ppf(level / 2, successes, failures + 1) if successes else 0
    high = beta.isf(level / 2, successes + 1, failures) if failures else 1
    return float(low), float(high)
