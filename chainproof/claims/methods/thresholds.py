"""Find what "sufficiently large n" means, however large that is."""

import math
from collections.abc import Callable

import numpy as np
from flint import arb

from chainproof.claims.findings import Threshold
from chainproof.errors import ClaimError
from chainproof.expressions.balls import precision, sharpened

# Values of log log n: close together up to n = 10^1300, then ever further apart.
_GRID = np.concatenate([np.arange(0.1, 8, 0.02), np.geomspace(8, 50_000, 90)])
_LEAST_REACH = 50
_EXACT_BELOW = 10**15


def least_n(margin: Callable[[arb], arb], condition: str, regime: str = "") -> Threshold:
    """Find the n from which a margin is never negative.

    The search scans a grid for the last n at which the margin is not shown to be at least 0, and
    then bisects, so it can miss a failure between two grid points. The grid ends where Arb gives
    out, but never before n = 10^(10^21).

    Parameters
    ----------
    margin
        A function of n, which is an Arb ball, since it may have more digits than memory can hold.
    condition
        What a margin of at least 0 means, in words.
    regime
        How the other quantities grow, such as "$p = 1/2$". The report gives each a column.

    Returns
    -------
    A `Threshold`, for the `bites_from_n` or `holds_from_n` of a `Finding`.

    Examples
    --------
    >>> least_n(lambda n: n - n.log() ** 3, "(log n)^3 is at most n").n
    94
    """

    def as_ball(value: arb) -> arb:
        if value is None or isinstance(value, bool):
            raise ClaimError(f"A margin is a number, such as a - b for a >= b, and not {value}.")
        return arb(value)

    def margin_at(n: arb) -> arb:
        return sharpened(lambda: as_ball(margin(n)), lambda value: value >= 0 or value < 0)[0]

    def holds(n: arb) -> bool:
        return bool(margin_at(n) >= 0)

    with precision(200):
        first = None
        for last in reversed(range(len(_GRID))):
            value = margin_at(_size(_GRID[last]))
            if value >= 0:
                first = last
            elif value < 0 or first is not None or _GRID[last] <= _LEAST_REACH:
                break
        if first is None:
            return Threshold(condition, regime, math.inf)
        if first == 0:
            return Threshold(condition, regime, math.log(math.log(3)), 3)
        low, high = float(_GRID[last]), float(_GRID[first])
        if _size(high) < _EXACT_BELOW:
            n = _first_integer(holds, *(int(_size(end).unique_fmpz()) for end in (low, high)))
            return Threshold(condition, regime, math.log(math.log(n)), n)
        for _ in range(40):
            middle = (low + high) / 2
            low, high = (low, middle) if holds(_size(middle)) else (middle, high)
        return Threshold(condition, regime, high)


def _size(log_log_n: float) -> arb:
    """An exact whole number close to exp(exp(log_log_n))."""
    log_n = arb(float(log_log_n)).exp()
    if log_n < 1e30:
        return log_n.exp().mid().floor().mid()
    # Arb's exp gives up on such an argument, but a power of two needs no computing.
    mantissa, exponent = (log_n / arb.const_log2()).mid().man_exp()
    return arb((1, (int(mantissa) << max(int(exponent), 0)) >> max(-int(exponent), 0)))


def _first_integer(holds: Callable[[arb], bool], fails_at: int, holds_at: int) -> int:
    while holds_at - fails_at > 1:
        middle = (fails_at + holds_at) // 2
        fails_at, holds_at = (fails_at, middle) if holds(arb(middle)) else (middle, holds_at)
    return holds_at
