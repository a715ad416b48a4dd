"""Check statements about probabilities, by exact tails or by counting."""

from collections.abc import Iterable
from fractions import Fraction

from flint import arb, fmpq
from scipy.stats import beta

from chainproof.errors import InputError
from chainproof.prover.points import digits
from chainproof.verdicts import Status, Verdict


def union_bound(
    events: Iterable[tuple[int | arb, arb]], at_most: arb | Fraction, *, exact: bool
) -> Verdict:
    """Show that the chance of any of the events is `at_most` a bound.

    Each pair is a number of events and the chance of one of them. A sum above the bound refutes
    nothing. A single event above it does, if its chance is `exact` and no mere upper bound.
    """
    bound = at_most if isinstance(at_most, arb) else arb(fmpq(*at_most.as_integer_ratio()))
    events = list(events)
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


def monte_carlo(
    successes: int, trials: int, *, level: float, at_least: float = 0, at_most: float = 1
) -> Verdict:
    """Test that a chance lies in a range. A true statement is refuted with chance below `level`."""
    if not 0 <= successes <= trials:
        raise InputError(f"{successes} successes in {trials} trials are impossible.")
    low, high = confidence_interval(successes, trials, level)
    evidence = {
        "successes": int(successes),
        "trials": int(trials),
        "confidence_interval": [low, high],
        "level": level,
    }
    seen = f"{successes:,} of {trials:,} draws put the chance in [{low:.3g}, {high:.3g}]"
    claimed = f"the claimed range [{at_least:.6g}, {at_most:.6g}]"
    if high < at_least or low > at_most:
        reason = f"{seen}, outside {claimed}."
        return Verdict(Status.REFUTED, reason, evidence=evidence, witness=evidence)
    if (
        confidence_interval(0, trials, level)[1] >= at_least
        and confidence_interval(trials, trials, level)[0] <= at_most
    ):
        reason = f"No result of {trials:,} draws could have contradicted {claimed}."
        return Verdict(Status.VACUOUS, reason, evidence=evidence)
    return Verdict(Status.SUPPORTED, f"{seen}, which meets {claimed}.", evidence=evidence)


def confidence_interval(successes: int, trials: int, level: float) -> tuple[float, float]:
    """Clopper and Pearson's exact interval, which misses the chance with probability <= `level`."""
    failures = trials - successes
    low = beta.ppf(level / 2, successes, failures + 1) if successes else 0
    high = beta.isf(level / 2, successes + 1, failures) if failures else 1
    return float(low), float(high)
