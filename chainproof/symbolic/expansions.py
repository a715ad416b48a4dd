"""Asymptotic expansions with exact coefficients and an explicit bound on the remainder."""

import functools
from collections.abc import Iterable
from typing import NamedTuple

import sympy as sp
from flint import arb

from chainproof.links.ball_rules import NAN
from chainproof.links.balls import ball, ball_function
from chainproof.links.functions import erfcx
from chainproof.symbolic.algebra import (
    REWRITES,
    OutOfReachError,
    erf_by_tail,
    factored,
    in_erf_tails,
    is_zero,
)
from chainproof.symbolic.monomials import (
    ONE,
    VARIABLE,
    Monomial,
    Scale,
    combined,
    exponential,
    logarithm,
)
from chainproof.symbolic.regions import Region

Term = tuple[Monomial, sp.Expr]
Bound = tuple[Monomial, arb]

# Stands for some function with values in [-1, 1], another one at each use.
_BOUNDED = sp.Dummy("bounded", real=True)
_Z = sp.Dummy("z", real=True)
_ENTIRE = (sp.exp, sp.erf, sp.sin, sp.cos, sp.atan)
_AS_LOGARITHMS = {
    sp.asin: lambda z: 2 * sp.atan(z / (1 + sp.sqrt(1 - z**2))),
    sp.asinh: lambda z: sp.log(z + sp.sqrt(z**2 + 1)),
    sp.acosh: lambda z: sp.log(z + sp.sqrt(z**2 - 1)),
}


class Expansion(NamedTuple):
    """The sum of the terms, largest first, and of something within `error`: bound * monomial.

    A bound that is NaN still gives the order of the error.
    """

    terms: tuple[Term, ...] = ()
    error: Bound | None = None


def _constant(value: sp.Expr) -> Expansion:
    return Expansion(((ONE, value),) if value != 0 else ())


def _size(constant: sp.Expr) -> arb:
    return NAN if constant.free_symbols else abs(ball(constant))


class Expander:
    """Expands functions of `variable` at infinity. Use it inside a `precision` block.

    The bounds hold for variable >= start if `holds_from_start` is still true afterwards.
    """

    def __init__(self, variable: sp.Symbol, region: Region, start: int, length: int) -> None:
        self._variable, self._length = variable, length
        self.scale = Scale(region, start)
        self.holds_from_start = True
        self.expand = functools.cache(self._expand)

    def cancelled(self, expression: sp.Expr) -> sp.Expr:
        """The expression without terms that cancel exactly, which no length would get past."""

        def side_of(z: sp.Expr) -> int | None:
            return self.sign(self.expand(z)) if self.growth(self.expand(z)) > 0 else None

        return factored(in_erf_tails(factored(expression), side_of))

    def sign(self, expansion: Expansion) -> int:
        """The sign from some point on."""
        if expansion == Expansion():
            return 0
        (_, lead), rest = self.relative(expansion)
        if not self.reach(rest) < 1:
            self.holds_from_start = False
            if not self.vanishes(rest):
                raise OutOfReachError
        return self.scale.sign(lead)

    def relative(self, expansion: Expansion) -> tuple[Term, Expansion]:
        """The leading term, and the rest divided by it."""
        if not expansion.terms:
            raise OutOfReachError
        (monomial, lead), *rest = expansion.terms
        self.scale.sign(lead)
        inverse = Expansion(((combined(ONE, monomial, -1), 1 / lead),))
        return (monomial, lead), self._multiply(Expansion(tuple(rest), expansion.error), inverse)

    def growth(self, expansion: Expansion) -> int:
        magnitude = self._magnitude(expansion)
        return -1 if magnitude is None else self.scale.growth(magnitude[0])

    def vanishes(self, expansion: Expansion) -> bool:
        return self.growth(expansion) < 0

    def reach(self, expansion: Expansion) -> arb:
        """A bound on the size of an expansion that does not grow."""
        if (magnitude := self._magnitude(expansion)) is None:
            return arb(0)
        return (magnitude[1] * self.scale.largest(magnitude[0])).upper()

    def split(self, expansion: Expansion) -> tuple[list[Term], sp.Expr, Expansion]:
        """The growing terms, the constant, and a rest that is bounded."""
        if expansion.error and self.scale.growth(expansion.error[0]) > 0:
            raise OutOfReachError
        growing = [term for term in expansion.terms if self.scale.growth(term[0]) > 0]
        small = tuple(term for term in expansion.terms if self.scale.growth(term[0]) < 0)
        return growing, dict(expansion.terms).get(ONE, sp.S.Zero), Expansion(small, expansion.error)

    def _expand(self, node: sp.Expr) -> Expansion:
        if node == self._variable:
            return Expansion(((VARIABLE, sp.S.One),))
        if node == _BOUNDED:
            return Expansion((), (ONE, arb(1)))
        if not node.has(self._variable, _BOUNDED):
            if node.is_infinite or node.has(sp.nan, sp.zoo, sp.I):
                raise OutOfReachError
            return _constant(node)
        if node.is_Add:
            return self._add(map(self.expand, node.args))
        if node.is_Mul:
            return functools.reduce(self._multiply, map(self.expand, node.args))
        if node.is_Pow and not node.exp.has(self._variable):
            return self._power(self.expand(node.base), node.exp)
        if node.is_Pow:
            return self._exp(
                self._multiply(self.expand(node.exp), self._log(self.expand(node.base)))
            )
        if isinstance(node, sp.exp | sp.log):
            return (self._exp if node.func is sp.exp else self._log)(self.expand(node.args[0]))
        if (simpler := self._rewritten(node)) is not None:
            return self.expand(simpler)
        if not isinstance(node, sp.Function) or any(a.has(self._variable) for a in node.args[:-1]):
            raise OutOfReachError
        growing, constant, rest = self.split(self.expand(node.args[-1]))
        if growing or (constant.free_symbols and node.func not in _ENTIRE):
            raise OutOfReachError
        return self._analytic(node.func(*node.args[:-1], _Z), constant, rest)

    def _rewritten(self, node: sp.Expr) -> sp.Expr | None:
        """A function in simpler terms, which may hold only far out."""
        if rewrite := REWRITES.get(node.func) or _AS_LOGARITHMS.get(node.func):
            return rewrite(*node.args)
        if isinstance(node, sp.Piecewise):
            return next((value for value, condition in node.args if self._holds(condition)), sp.nan)
        if isinstance(node, sp.Max | sp.Min):
            first, rest = node.args[0], node.func(*node.args[1:])
            above = self.sign(self.expand(first - rest)) > 0
            return first if above == isinstance(node, sp.Max) else rest
        z = node.args[0]
        if isinstance(node, sp.Abs | sp.sign):
            return self.sign(self.expand(z)) * (z if isinstance(node, sp.Abs) else sp.S.One)
        if isinstance(node, sp.floor):
            return z + (_BOUNDED - 1) / 2
        if isinstance(node, sp.Function) and self.growth(self.expand(z)) > 0:
            return self._far_form(node, z)
        return sp.exp(z**2) * (1 - sp.erf(z)) if isinstance(node, erfcx) else None

    def _far_form(self, node: sp.Expr, z: sp.Expr) -> sp.Expr | None:
        """A function of a growing argument, by formulas that hold for every z > 0."""
        if isinstance(node, sp.sin | sp.cos):
            return _BOUNDED
        side = self.sign(self.expand(z))
        if isinstance(node, sp.atan):
            return side * sp.pi / 2 - sp.atan(1 / z, evaluate=False)
        if isinstance(node, sp.erf):
            return erf_by_tail(z, side)
        if isinstance(node, erfcx) and side < 0:
            return 2 * sp.exp(z**2) - erfcx(-z)
        if isinstance(node, erfcx):
            *known, last = (
                sp.factorial2(2 * k - 1) / (-2 * z**2) ** k for k in range(self._length // 2 + 1)
            )
            return (sum(known) + _BOUNDED * last) / (z * sp.sqrt(sp.pi))
        stirling = (z - sp.S.Half) * sp.log(z) - z + sp.log(2 * sp.pi) / 2
        stirling += 1 / (12 * z) + _BOUNDED / (360 * z**3)
        if side > 0 and isinstance(node, sp.gamma | sp.loggamma):
            return stirling if isinstance(node, sp.loggamma) else sp.exp(stirling)
        if side > 0 and isinstance(node, sp.besseli) and not node.args[1].has(self._variable):
            half = node.args[1] / 2
            return half**z / z * sp.exp(_BOUNDED * half**2 / z - stirling)
        return None

    def _holds(self, condition: sp.Basic) -> bool:
        if condition.is_Relational:
            return bool(condition.func(self.sign(self.expand(condition.lhs - condition.rhs)), 0))
        return bool(
            condition.func(*map(self._holds, condition.args)) if condition.args else condition
        )

    def _add(self, expansions: Iterable[Expansion]) -> Expansion:
        parts = list(expansions)
        errors = [part.error for part in parts if part.error]
        return self._collected((term for part in parts for term in part.terms), errors)

    def _multiply(self, first: Expansion, second: Expansion) -> Expansion:
        errors = [
            (combined(one.error[0], size[0]), one.error[1] * size[1])
            for one, other in ((first, second), (second, first))
            if one.error and (size := self._magnitude(other))
        ]
        terms = ((combined(m, n), a * b) for m, a in first.terms for n, b in second.terms)
        return self._collected(terms, errors)

    def _collected(self, terms: Iterable[Term], errors: list[Bound]) -> Expansion:
        """Add like terms, keep the largest few, and move the others into the error."""
        alike: dict[Monomial, list[sp.Expr]] = {}
        for monomial, scale in terms:
            alike.setdefault(monomial, []).append(scale)
        floor = max((self.scale.order(monomial) for monomial, _ in errors), default=None)
        kept: list[Term] = []
        for monomial in sorted(alike, key=self.scale.order, reverse=True):
            total = sp.Add(*alike[monomial])
            if len(kept) < self._length and (floor is None or self.scale.order(monomial) >= floor):
                total = total if total.is_Rational else sp.expand_mul(total)
                if total != 0 and (kept or not total.is_Add or not is_zero(total)):
                    kept.append((monomial, total))
            elif total != 0:
                errors.append((monomial, _size(total)))
        return Expansion(tuple(kept), self._one_bound(errors))

    def _one_bound(self, bounds: list[Bound]) -> Bound | None:
        if not bounds:
            return None
        top = max((monomial for monomial, _ in bounds), key=self.scale.order)
        return top, sum(size * self.scale.largest(combined(m, top, -1)) for m, size in bounds)

    def _magnitude(self, expansion: Expansion) -> Bound | None:
        bounds = [(monomial, _size(scale)) for monomial, scale in expansion.terms]
        return self._one_bound([*bounds, expansion.error] if expansion.error else bounds)

    def _power(self, base: Expansion, exponent: sp.Expr) -> Expansion:
        if exponent.is_Integer and 0 < exponent <= 8:
            return functools.reduce(self._multiply, [base] * int(exponent))
        (monomial, lead), rest = self.relative(base)
        if not exponent.is_Integer and self.scale.sign(lead) < 0:
            raise OutOfReachError
        first = Expansion(((combined(ONE, monomial, exponent), lead**exponent),))
        return self._multiply(first, self._analytic(_Z**exponent, sp.S.One, rest))

    def _exp(self, exponent: Expansion) -> Expansion:
        growing, constant, rest = self.split(exponent)
        monomial = functools.reduce(combined, (exponential(*term) for term in growing), ONE)
        first = Expansion(((monomial, sp.exp(constant)),))
        return self._multiply(first, self._analytic(sp.exp(_Z), sp.S.Zero, rest))

    def _log(self, argument: Expansion) -> Expansion:
        (monomial, lead), rest = self.relative(argument)
        if self.scale.sign(lead) < 0:
            raise OutOfReachError
        terms = [(logarithm(key), exponent) for key, exponent in monomial]
        first = Expansion((*terms, (ONE, sp.expand_log(sp.log(lead)))))
        return self._add([first, self._analytic(sp.log(_Z), sp.S.One, rest)])

    def _analytic(self, function: sp.Expr, centre: sp.Expr, rest: Expansion) -> Expansion:
        """function(centre + rest) by Taylor's theorem, for a function of _Z."""
        if (magnitude := self._magnitude(rest)) is None:
            return self.expand(function.subs(_Z, centre))
        remainder, value = NAN, NAN
        if not (function.free_symbols - {_Z} or centre.free_symbols):
            compiled, around = ball_function(function, (_Z,)), arb(0, self.reach(rest))
            if not compiled.taylor([centre], _Z, 2)[1].is_finite():
                raise OutOfReachError
            value, *_, remainder = compiled.taylor([ball(centre) + around], _Z, self._length + 1)
        if not self.vanishes(rest):
            if not (value.is_finite() and self.holds_from_start):
                raise OutOfReachError
            middle = sp.Rational(float(value))
            return Expansion(_constant(middle).terms, (ONE, abs(value - ball(middle))))
        total = Expansion()
        for scale in reversed(_taylor_coefficients(function, centre, self._length)):
            total = self._add([self._multiply(total, rest), _constant(scale)])
        size = abs(remainder) * magnitude[1].upper() ** self._length
        return self._add([total, Expansion((), (combined(ONE, magnitude[0], self._length), size))])


@functools.lru_cache(maxsize=256)
def _taylor_coefficients(function: sp.Expr, centre: sp.Expr, count: int) -> list[sp.Expr]:
    found = []
    for degree in range(1, count + 1):
        found.append(function.subs(_Z, centre))
        function = function.diff(_Z) / degree
    return found
