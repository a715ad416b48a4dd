"""Binomial tails as logarithms, with no normal approximation and no underflow."""

import math

import numpy as np

from chainproof.errors import InputError

# Below this, the incomplete beta function is about to underflow.
_DEEP_TAIL = 1e-200
# So far from the mean, the continued fraction has settled long before this many terms.
_FRACTION_TERMS = 50


def log_binomial_at_least(k: float, trials: int, p: float) -> float:
    """log P(X ≥ k) for X ~ Bin(trials, p).

    >>> round(log_binomial_at_least(2000, 2000, 0.5), 2)
    -1386.29
    """
    return _log_tail(math.ceil(k), trials, p, of_failures=False)


def log_binomial_at_most(k: float, trials: int, p: float) -> float:
    """log P(X ≤ k) for X ~ Bin(trials, p).

    >>> round(log_binomial_at_most(0, 2000, 0.5), 2)
    -1386.29
    """
    return _log_tail(trials - math.floor(k), trials, p, of_failures=True)


def log_binomial_outside(low: float, high: float, trials: int, p: float) -> float:
    """log P(X < low or X > high) for X ~ Bin(trials, p).

    >>> round(log_binomial_outside(1, 1999, 2000, 0.5), 2)
    -1385.6
    """
    below = log_binomial_at_most(math.ceil(low) - 1, trials, p)
    above = log_binomial_at_least(math.floor(high) + 1, trials, p)
    return min(0.0, float(np.logaddexp(below, above)))


def _log_tail(k: int, trials: int, p: float, of_failures: bool) -> float:
    """The log chance of k or more successes, or failures. 1 - p would lose a tiny p's digits."""
    from scipy import special

    if trials < 0 or not 0 <= p <= 1:
        raise InputError(f"Bin({trials}, {p}) needs trials ≥ 0 and 0 ≤ p ≤ 1.")
    if k <= 0:
        return 0.0
    if k > trials or p == float(of_failures):
        return -math.inf
    a, b = float(k), float(trials - k + 1)
    tail = special.betaincc(b, a, p) if of_failures else special.betainc(a, b, p)
    if tail > _DEEP_TAIL:
        return math.log(tail)
    log_x, log_rest = math.log(p), math.log1p(-p)
    if of_failures:
        log_x, log_rest = log_rest, log_x
    leading = a * log_x + (b - 1) * log_rest - float(special.betaln(a, b))
    return leading - math.log(a * _beta_fraction(a, b, math.exp(log_x - log_rest)))


def _beta_fraction(a: float, b: float, odds: float) -> float:
    """Gauss's continued fraction F in I_x(a, b) = x^a (1 - x)^(b - 1) / (a B(a, b) F)."""
    fraction = 1.0
    for m in reversed(range(min(_FRACTION_TERMS, int(b) - 1))):
        even = odds * (m + 1) * (a + b + m) / ((a + 2 * m + 1) * (a + 2 * m + 2))
        odd = -odds * (a + m) * (b - 1 - m) / ((a + 2 * m) * (a + 2 * m + 1))
        fraction = 1 + odd / (1 + even / fraction)
    return fraction
