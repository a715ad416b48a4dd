"""Check by simulation that a statistic is at most a constant times a rate."""

import contextlib
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import sympy as sp
from scipy import stats

from chainproof.claims.methods.chances import require_level
from chainproof.errors import ClaimError
from chainproof.prover.checker.statements import as_typed
from chainproof.runtime.arrays import Floats
from chainproof.verdicts import Status, Verdict

# Slopes of log(statistic / rate) against log n. A ratio that is still settling has a small one.
_SETTLING, _RULED_OUT, _GROWING = 0.05, 0.1, 0.125
_LOOKS = (8, 16, 32, 64, 128, 256)


class _Slope(NamedTuple):
    estimate: float
    low: float
    high: float


def grows_at_most(
    statistic: Callable[[int, np.random.Generator], float],
    rate: sp.Expr,
    sizes: Iterable[int],
    *,
    rng: np.random.Generator,
    level: float,
) -> Verdict:
    """Check that the mean size of a statistic is at most a constant times a rate, over some sizes.

    Parameters
    ----------
    statistic
        `statistic(n, rng)` draws one number. It is called 8 to 256 times for each size.
    rate
        A positive expression in one symbol, which stands for n.
    sizes
        At least three. The wider their range, the fewer draws are needed.
    rng, level
        The random numbers, and the chance that an interval may miss the slope.

    Returns
    -------
    Verdict
        Its evidence has the implied `constant`, and the `slope` of log(mean / rate) against log n
        with its `slope_interval`. It is `supported` if that interval lies below 0.1 and starts
        below 0.05. It is `refuted` if it lies above 1/8, and also does for the larger half of the
        sizes. Either speaks of these sizes only, and misses a mean that rare draws carry. A
        statistic that is 0 but for rounding is taken at face value.

    Examples
    --------
    >>> n, rng = sp.Symbol("n"), np.random.default_rng(0)
    >>> length = lambda n, rng: np.linalg.norm(rng.normal(size=n))
    >>> grows_at_most(length, sp.sqrt(n), [10, 100, 1000], rng=rng, level=0.001).status.value
    'supported'
    """
    require_level(level)
    ns, rng = sorted(set(sizes)), np.random.default_rng(rng)
    rates, ns = _rates(rate, ns), list(map(int, ns))
    ratios = np.empty((len(ns), 0))
    for count in _LOOKS:
        new = [[_draw(statistic, n, rng) for _ in range(count - ratios.shape[1])] for n in ns]
        ratios = np.hstack([ratios, np.array(new) / rates[:, None]])
        if not ratios.any(axis=1).all():
            continue
        # Each look, and each of its two intervals, has a share of the level.
        whole, late = (
            _slope(ns[first:], ratios[first:], level / (2 * len(_LOOKS)), _roughness(ns, ratios))
            for first in (0, (len(ns) - 1) // 2)
        )
        if (status := _status(whole, late)) is not Status.UNDECIDED:
            break
    means = ratios.mean(axis=1)
    evidence = {"constant": float(means.max()), "sizes": ns, "ratios": means.tolist()}
    evidence |= {"draws": ratios.shape[1], "level": level}
    if not means.all():
        reason = f"The statistic was 0 on every draw at n = {ns[int(means.argmin())]:,}."
        return Verdict(Status.UNDECIDED, reason, evidence=evidence)
    evidence |= {"slope": whole.estimate, "slope_interval": [whole.low, whole.high]}
    seen = (
        f"From n = {ns[0]:,} to {ns[-1]:,} the mean size is at most {means.max():.3g} times the "
        f"rate, and that ratio goes as n to the power {whole.estimate:.3f}, within "
        f"[{whole.low:.3f}, {whole.high:.3f}]"
    )
    meaning = {Status.SUPPORTED: "", Status.REFUTED: ", so it grows"}
    unsettled = (
        f", and within [{late.low:.3f}, {late.high:.3f}] over the larger sizes. After "
        f"{ratios.shape[1]} draws that does not settle whether it is bounded; widen the sizes"
    )
    reason = f"{seen}{meaning.get(status, unsettled)}."
    if _are_repeats(ratios):
        reason += " Each size gave one value every time: if the statistic is random, draw from rng."
    return Verdict(
        status, reason, evidence=evidence, witness=evidence if status is Status.REFUTED else None
    )


def _status(whole: _Slope, late: _Slope) -> Status:
    if min(whole.low, late.low) > _GROWING:
        return Status.REFUTED
    is_flat = whole.high < _RULED_OUT and max(whole.low, late.low) < _SETTLING
    # An early fall must not hide a late rise.
    return Status.SUPPORTED if is_flat and late.estimate < _GROWING else Status.UNDECIDED


def _rates(rate: sp.Expr, sizes: list[int]) -> Floats:
    if len(sizes) < 3 or not all(isinstance(n, int | np.integer) and n > 0 for n in sizes):
        raise ClaimError(f"Give at least three different whole sizes above 0, not {sizes}.")
    formula = rate if isinstance(rate, sp.Basic) else as_typed(rate)
    if len(symbols := sorted(formula.free_symbols, key=str)) > 1:
        raise ClaimError(
            f"A rate has one symbol, for n, and this has {', '.join(map(str, symbols))}."
        )
    values = [formula.subs(dict.fromkeys(symbols, int(n))).evalf() for n in sizes]
    for n, value in zip(sizes, values, strict=True):
        if not (value.is_positive and 0 < float(value) < math.inf):
            raise ClaimError(f"The rate is {value} at n = {n}, and must be above 0.")
    return np.array(values, dtype=float)


def _draw(statistic: Callable[..., float], n: int, rng: np.random.Generator) -> float:
    value = statistic(n, rng)
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, str) and math.isfinite(size := abs(float(np.ravel(value).item()))):
            return size
    raise ClaimError(f"At n = {n} the statistic gave {str(value)[:40]}, and not one finite number.")


def _are_repeats(ratios: Floats) -> bool:
    return bool((np.ptp(ratios, axis=1) <= 1e-9 * ratios.max(axis=1)).all())


def _roughness(sizes: list[int], ratios: Floats) -> float:
    """How far the logs may be off, if every size has only one value. That may be a fixed seed's
    one draw, whose noise shows only as scatter about the line."""
    if not _are_repeats(ratios):
        return 0.0
    logs, values = np.log(np.array(sizes, float)), np.log(ratios[:, 0])
    misses, freedom = values - np.polyval(np.polyfit(logs, values, 1), logs), len(sizes) - 2
    return float(stats.t.isf(0.005, freedom) * np.sqrt(misses @ misses / freedom))


def _slope(sizes: list[int], ratios: Floats, level: float, roughness: float) -> _Slope:
    """Least squares through the logs of the means, with Student's interval by the delta method."""
    logs = np.log(np.array(sizes, float))
    centred = logs - logs.mean()
    weights, means, count = centred / (centred @ centred), ratios.mean(axis=1), ratios.shape[1]
    # Draws that take only a value or two may agree by chance, and show too little of their spread.
    unseen = (
        np.array([len(np.unique(draws.round(9))) <= 2 for draws in ratios / means[:, None]])
        * 4
        / count
    )
    variance = weights**2 @ ((ratios / means[:, None]).var(axis=1, ddof=1) + unseen) / count
    estimate = float(weights @ np.log(means))
    reach = float(stats.t.isf(level / 2, count - 1) * np.sqrt(variance))
    reach += roughness * float(np.linalg.norm(weights))
    return _Slope(estimate, estimate - reach, estimate + reach)
