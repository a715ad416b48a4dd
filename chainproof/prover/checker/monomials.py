"""The scale of growth as t goes to infinity: products like t^2 log(t) exp(-t^2/2).

A monomial is a set of (key, exponent) pairs. The key k stands for the k-th iterated logarithm of
t, raised to the exponent. A key that is itself a growing monomial m stands for exp(exponent m).
"""

import functools

from flint import arb

from chainproof.expressions.ball_rules import NAN
from chainproof.expressions.primitives import exp, log
from chainproof.expressions.terms import NOUGHT, ONE, OutOfReachError, Term, call, multiply
from chainproof.prover.checker.algebra import Algebra

Monomial = frozenset[tuple["int | Monomial", Term]]
Key = int | Monomial
CONSTANT: Monomial = frozenset()
VARIABLE: Monomial = frozenset({(0, ONE)})


def logarithm(key: Key) -> Monomial:
    return frozenset({(key + 1, ONE)}) if isinstance(key, int) else key


def exponential(monomial: Monomial, exponent: Term) -> Monomial:
    """exp(exponent * monomial), for a growing monomial."""
    (key, power), *others = monomial
    if not others and isinstance(key, int) and key > 0 and power is ONE:
        return frozenset({(key - 1, exponent)})
    return frozenset({(monomial, exponent)})


def written(monomial: Monomial, variable: Term) -> Term:
    """In the functions of the table, of which `real_power` is not primitive."""
    parts = []
    for key, power in monomial:
        if isinstance(key, int):
            level = functools.reduce(lambda inner, _: log(inner), range(key), variable)
            parts.append(call("real_power", level, power))
        else:
            parts.append(exp(power * written(key, variable)))
    return multiply(*sorted(parts, key=lambda part: part.rank))


class Scale:
    """Compares monomials for all values of the other variables, and bounds them for t >= start."""

    def __init__(self, algebra: Algebra, start: int) -> None:
        self._algebra, self._start = algebra, start
        self.combined = functools.cache(self._combined)
        self.growth = functools.cache(self._growth)
        self.largest = functools.cache(self._largest)
        self.order = functools.cmp_to_key(lambda a, b: self.growth(self.combined(a, b, -ONE)))

    def _combined(self, first: Monomial, second: Monomial, power: Term = ONE) -> Monomial:
        """first * second^power."""
        exponents = dict(first)
        for key, exponent in second:
            exponents[key] = self._algebra.normal(exponents.get(key, NOUGHT) + exponent * power)
        return frozenset(pair for pair in exponents.items() if pair[1] is not NOUGHT)

    def inverse(self, monomial: Monomial) -> Monomial:
        return self.combined(CONSTANT, monomial, -ONE)

    def sign(self, constant: Term) -> int:
        signs = self._algebra.signs(constant)
        if len(signs) != 1 or 0 in signs:
            raise OutOfReachError
        return min(signs)

    def is_positive_from_start(self, monomial: Monomial) -> bool:
        """Whether every logarithm in it is."""
        return all(
            self._levels(key) is not None
            if isinstance(key, int)
            else self.is_positive_from_start(key)
            for key, _ in monomial
        )

    def _levels(self, deepest: int) -> list[arb] | None:
        """The start, its log, the log of that and so on, if all are positive."""
        levels = [arb(self._start)]
        while len(levels) <= deepest and levels[-1] > 0:
            levels.append(levels[-1].log())
        return levels if levels[-1] > 0 else None

    def _growth(self, monomial: Monomial) -> int:
        """1 if the monomial tends to infinity, -1 if to zero, 0 if it is 1."""
        return self.sign(dict(monomial)[self._dominant(monomial)]) if monomial else 0

    def _dominant(self, monomial: Monomial) -> Key:
        keys: list[Key] = [key for key, _ in monomial if not isinstance(key, int)]
        keys += sorted(key for key, _ in monomial if isinstance(key, int))[:1]
        lead = max(keys, key=lambda key: self.order(logarithm(key)))
        # An exponent may be written in two ways, and then two keys are equal and neither leads.
        gaps = (self.combined(logarithm(key), logarithm(lead), -ONE) for key in keys if key != lead)
        if not all(self.growth(gap) < 0 for gap in gaps):
            raise OutOfReachError
        return lead

    def _largest(self, monomial: Monomial) -> arb:
        """A bound for t >= start on a monomial that does not grow, or else NaN."""
        if not monomial:
            return arb(1)
        # Each key's logarithm is positive from the start on, so the highest exponent is the worst.
        highest = {key: self._algebra.where.interval(power).high for key, power in monomial}
        if not all(power.is_finite() for power in highest.values()):
            return NAN
        levels = {key: power for key, power in highest.items() if isinstance(key, int)}
        if len(levels) == len(highest):
            return self._largest_of_logarithms(levels)
        lead = self._dominant(monomial)
        rate = highest.pop(lead)
        for key, exponent in highest.items():
            share = self.largest(self.combined(logarithm(key), logarithm(lead), -ONE))
            rate += share * exponent.max(0) if share.is_finite() else NAN
        least = 1 / self.largest(self.inverse(logarithm(lead)))
        return (rate * least).exp().upper() if rate < 0 else NAN

    def _largest_of_logarithms(self, exponents: dict[int, arb]) -> arb:
        """Its value at the start, provided that it falls from there on."""
        if (levels := self._levels(max(exponents) + 1)) is None:
            return NAN
        value, slope, weight = arb(1), arb(0), arb(1)
        for depth, level in enumerate(levels[:-1]):
            exponent = exponents.get(depth, arb(0))
            value, weight = value * level**exponent, weight / level
            slope += weight * (exponent if depth == min(exponents) else exponent.max(0))
        return value.upper() if slope < 0 else NAN
