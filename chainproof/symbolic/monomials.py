"""The scale of growth as t goes to infinity: products like t^2 log(t) exp(-t^2/2).

A monomial is a set of (key, exponent) pairs. The key k stands for the k-th iterated logarithm of
t, raised to the exponent. A key that is itself a growing monomial m stands for exp(exponent m).
"""

import functools

import sympy as sp
from flint import arb

from chainproof.links.ball_rules import NAN
from chainproof.links.balls import ball
from chainproof.symbolic.algebra import OutOfReachError
from chainproof.symbolic.evident import evident_signs
from chainproof.symbolic.regions import Region

Monomial = frozenset[tuple["int | Monomial", sp.Expr]]
Key = int | Monomial

ONE: Monomial = frozenset()
VARIABLE: Monomial = frozenset({(0, sp.S.One)})


@functools.lru_cache(maxsize=2**16)
def combined(first: Monomial, second: Monomial, power: sp.Expr | int = 1) -> Monomial:
    """first * second^power."""
    exponents = dict(first)
    for key, exponent in second:
        total = exponents.get(key, 0) + exponent * power
        exponents[key] = total if total.is_Rational else sp.expand(total)
    return frozenset(pair for pair in exponents.items() if pair[1] != 0)


def logarithm(key: Key) -> Monomial:
    return frozenset({(key + 1, sp.S.One)}) if isinstance(key, int) else key


def exponential(monomial: Monomial, exponent: sp.Expr) -> Monomial:
    """exp(exponent * monomial), for a growing monomial."""
    (key, power), *others = monomial
    is_logarithm = not others and isinstance(key, int) and key > 0 and power == 1
    return frozenset({(key - 1 if is_logarithm else monomial, exponent)})  # type: ignore[operator]


def written(monomial: Monomial, variable: sp.Expr) -> sp.Expr:
    powers, exponent = sp.S.One, sp.S.Zero
    for key, power in monomial:
        if isinstance(key, int):
            powers *= (
                functools.reduce(lambda inner, _: sp.log(inner), range(key), variable) ** power
            )
        else:
            exponent += power * written(key, variable)
    return powers * sp.exp(exponent)


class Scale:
    """Compares monomials for all parameters in a region, and bounds them for t >= start."""

    def __init__(self, region: Region, start: int) -> None:
        self._region, self._start = region, start
        self.growth = functools.cache(self._growth)
        self.largest = functools.cache(self._largest)
        self.order = functools.cmp_to_key(lambda a, b: self.growth(combined(a, b, -1)))

    def sign(self, constant: sp.Expr) -> int:
        sign, *others = evident_signs(constant, self._region)
        if others or not sign:
            raise OutOfReachError
        return sign

    def _growth(self, monomial: Monomial) -> int:
        """1 if the monomial tends to infinity, -1 if to zero, 0 if it is 1."""
        return self.sign(dict(monomial)[self._dominant(monomial)]) if monomial else 0

    def _dominant(self, monomial: Monomial) -> Key:
        levels = [key for key, _ in monomial if isinstance(key, int)]
        others: list[Key] = [key for key, _ in monomial if not isinstance(key, int)]
        others += sorted(levels)[:1]
        return max(others, key=lambda key: self.order(logarithm(key)))

    def _largest(self, monomial: Monomial) -> arb:
        """A bound for t >= start on a monomial that does not grow. NaN if start is too small."""
        if not monomial:
            return arb(1)
        if not all(exponent.is_number for _, exponent in monomial):
            return NAN
        exponents = {key: ball(exponent) for key, exponent in monomial}
        levels = {key: power for key, power in exponents.items() if isinstance(key, int)}
        if len(levels) == len(exponents):
            return self._largest_of_logarithms(levels)
        lead = self._dominant(monomial)
        rate = exponents.pop(lead)
        for key, exponent in exponents.items():
            share = self.largest(combined(logarithm(key), logarithm(lead), -1))
            rate += share * exponent.max(0) if share.is_finite() else NAN
        least = 1 / self.largest(combined(ONE, logarithm(lead), -1))
        return (rate * least).exp().upper() if rate < 0 else NAN

    def _largest_of_logarithms(self, exponents: dict[int, arb]) -> arb:
        """Its value at the start, provided that it falls from there on."""
        level, value, slope, weight = arb(self._start), arb(1), arb(0), arb(1)
        for depth in range(max(exponents) + 1):
            if not level > 0:
                return NAN
            exponent = exponents.get(depth, arb(0))
            value, weight = value * level**exponent, weight / level
            slope += weight * (exponent if depth == min(exponents) else exponent.max(0))
            level = level.log()
        return value.upper() if slope < 0 else NAN
