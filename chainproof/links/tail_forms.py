"""Rewrite log f so that it neither cancels nor overflows in one tail.

Each sum is put over one denominator and divided by its largest term, so that

    log(1 - 1/(1 + exp(-y)))  becomes  -y - log1p(exp(-y))  for large y.

A form equals log f wherever it is defined. One sample point steers the rewriting, and a poor
choice costs only speed.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import sympy as sp
from flint import arb

from chainproof.expressions.ball_rules import NAN
from chainproof.expressions.balls import enclose, precision
from chainproof.expressions.primitives import in_primitives
from chainproof.expressions.translation import UnsupportedError, term_of, verbatim
from chainproof.links.link import Link, x, y

acot, erfc, erfcx, log1p = map(verbatim, ("coatan", "erfc", "erfcx", "log1p"))
_AS_PIECEWISE: dict[type, Callable[..., sp.Expr]] = {
    sp.Abs: lambda z: sp.Piecewise((-z, z < 0), (z, True), evaluate=False),
    sp.sign: lambda z: sp.Piecewise((-1, z < 0), (1, z > 0), (0, True), evaluate=False),
    sp.Min: lambda a, *b: sp.Piecewise((a, a < sp.Min(*b)), (sp.Min(*b), True), evaluate=False),
    sp.Max: lambda a, *b: sp.Piecewise((a, a > sp.Max(*b)), (sp.Max(*b), True), evaluate=False),
}
_FAR = 30.25
_MAX_TERMS = 256
_MAX_EXPANDED_POWER = 6


class _Term(NamedTuple):
    """coefficient * exp(exponent) * rest, where only the coefficient is free of x and y."""

    coefficient: sp.Expr
    exponent: sp.Expr
    rest: sp.Expr

    def whole(self) -> sp.Expr:
        return self.coefficient * sp.exp(self.exponent) * self.rest

    def over(self, other: "_Term") -> "_Term":
        exponent = self.exponent - other.exponent
        return _Term(self.coefficient / other.coefficient, exponent, self.rest / other.rest)


class TailForms:
    """Rewrites formulas in a link's symbols for y far to the right (1) or left (-1)."""

    def __init__(self, link: Link, direction: int) -> None:
        point = {"x": min(1.0, float(link.outcomes.half_width or 2) / 2), "y": direction * _FAR}
        point |= link.typical_values()
        self._point = {name: arb(value) for name, value in point.items()}
        self._log_size = functools.cache(self._log_size_of)

    def log(self, density: sp.Expr) -> sp.Expr:
        """A form of log(density). It is NaN outside the branches that hold at the point."""
        branch, conditions = _single_branch(density, self._holds)
        sign, form = self._log_size(branch)
        if sign < 0:
            return sp.nan
        if conditions:
            return sp.Piecewise((form, sp.And(*conditions)), (sp.nan, True), evaluate=False)
        return form

    def _value(self, expression: sp.Expr) -> arb:
        try:
            term = in_primitives(term_of(expression), for_values=True)
        except UnsupportedError:
            return NAN
        with precision(128):
            (value,) = enclose([term], {v: self._point[v.value.text] for v in term.free})
        return NAN if value is None else value

    def _holds(self, condition: sp.Basic) -> bool:
        return self._value(sp.Piecewise((1, condition), (0, True), evaluate=False)) == 1

    def _sign(self, expression: sp.Expr) -> int:
        return -1 if self._value(expression) < 0 else 1

    def _log_size_of(self, node: sp.Expr) -> tuple[int, sp.Expr]:
        """A sign s and a form of log(s * node)."""
        if isinstance(node, sp.exp):
            return 1, node.exp
        if node.is_Mul:
            signs, logs = zip(*map(self._log_size, node.args), strict=True)
            return math.prod(signs), sp.Add(*logs)
        if node.is_Pow and not node.is_number:
            sign, log = self._log_size(node.base)
            if sign > 0 or node.exp.is_Integer:
                return (sign if node.exp.is_odd else 1), node.exp * log
        if isinstance(node, sp.gamma | sp.factorial):
            return 1, sp.loggamma(node.args[0] + int(isinstance(node, sp.factorial)))
        if node.has(y) and (opened := self._opened(node)) is not node:
            return self._log_size(opened)
        if node.func == erfc:
            return 1, sp.log(erfcx(*node.args)) - node.args[0] ** 2
        if node.is_Add and node.has(y) and (result := self._log_size_of_sum(node)):
            return result
        sign = self._sign(node)
        return sign, sp.log(sign * node)

    def _opened(self, node: sp.Expr) -> sp.Expr:
        """A saturating or hyperbolic function as its limit plus what is left, or exponentials."""
        if isinstance(node, sp.erf | sp.erfc | sp.atan | sp.tanh):
            sign = self._sign(node.args[0])
            z = sign * node.args[0]
            if isinstance(node, sp.atan):
                return sign * (sp.pi / 2 - acot(z)) if self._value(z) > 1 else node
            rising = 1 - 2 / (sp.exp(2 * z) + 1) if isinstance(node, sp.tanh) else 1 - erfc(z)
            return 1 - sign * rising if isinstance(node, sp.erfc) else sign * rising
        if isinstance(node, sp.sinh | sp.cosh):
            return node.rewrite(sp.exp, deep=False)
        return node

    def _log_size_of_sum(self, node: sp.Expr) -> tuple[int, sp.Expr] | None:
        products = _multiplied_out(node, self._opened)
        denominator = _common_denominator(products or ())
        if products and denominator != 1:
            top_sign, top = self._log_size(sp.Add(*(p * denominator for p in products)))
            bottom_sign, bottom = self._log_size(denominator)
            return top_sign * bottom_sign, top - bottom
        terms = _collected(products or ())
        if not terms:
            return None
        sizes = [abs(self._value(term.whole())).mid() for term in terms]
        largest = terms.pop(max(range(len(terms)), key=sizes.__getitem__))
        sign, log = self._log_size(largest.coefficient * largest.rest)
        others = sp.Add(*(term.over(largest).whole() for term in terms))
        return sign, log + largest.exponent + (log1p(others) if terms else 0)


def _single_branch(
    expression: sp.Expr, holds: Callable[[sp.Basic], bool]
) -> tuple[sp.Expr, list[sp.Basic]]:
    """Resolve every case distinction in y as `holds` says, and list the conditions assumed."""
    assumed: list[sp.Basic] = []

    @functools.cache
    def resolve(node: sp.Basic) -> sp.Basic:
        if node.is_Atom or isinstance(node, sp.Sum) or not node.has(y):
            return node
        plain = _AS_PIECEWISE[type(node)](*node.args) if type(node) in _AS_PIECEWISE else node
        if not (isinstance(plain, sp.Piecewise) and any(c.has(y) for _, c in plain.args)):
            return node.func(*map(resolve, node.args))
        for value, condition in plain.args:
            condition = resolve(condition)
            if holds(condition):
                assumed.append(condition)
                return resolve(value)
            assumed.append(~condition)
        return sp.nan

    return resolve(expression), assumed


def _multiplied_out(
    node: sp.Expr, opened: Callable[[sp.Expr], sp.Expr] = lambda node: node
) -> list[sp.Expr] | None:
    """The products whose sum is `node`, or None if they are too many."""
    if node.has(y):
        node = opened(node)
    power = node.is_Pow and node.exp.is_Integer and 0 < node.exp <= _MAX_EXPANDED_POWER
    if not (node.is_Add or node.is_Mul or power):
        return [node]
    arguments = [node.base] * int(node.exp) if power else node.args
    parts = [_multiplied_out(part, opened) or [part] for part in arguments]
    if (sum if node.is_Add else math.prod)(map(len, parts)) > _MAX_TERMS:
        return None
    if node.is_Add:
        return list(itertools.chain(*parts))
    return [sp.Mul(*choice) for choice in itertools.product(*parts)]


def _common_denominator(products: Iterable[sp.Expr]) -> sp.Expr:
    powers: dict[sp.Expr, sp.Expr] = {}
    for factor in itertools.chain(*map(sp.Mul.make_args, products)):
        if factor.is_Pow and factor.base.is_Add and factor.base.has(y) and factor.exp.is_Integer:
            powers[factor.base] = max(-factor.exp, powers.get(factor.base, 0))
    return sp.Mul(*itertools.starmap(sp.Pow, powers.items()))


def _collected(products: Iterable[sp.Expr]) -> list[_Term]:
    """Join the products that differ by a factor free of x and y, so that they cancel exactly."""
    coefficients: dict[tuple[sp.Expr, sp.Expr], sp.Expr] = {}
    for product in products:
        factors = sp.Mul.make_args(product)
        exponent = sp.Add(*(_linearised(f.exp) for f in factors if isinstance(f, sp.exp)))
        shift, exponent = exponent.as_independent(x, y, as_Add=True)
        others = sp.Mul(*(f for f in factors if not isinstance(f, sp.exp)))
        scale, rest = others.as_independent(x, y, as_Add=False)
        coefficients[exponent, rest] = coefficients.get((exponent, rest), 0) + scale * sp.exp(shift)
    return [_Term(total, *shape) for shape, total in coefficients.items() if total != 0]


def _linearised(exponent: sp.Expr) -> sp.Expr:
    """(y - a)/s as y/s - a/s. Anything but a line is left whole: (y - a)^2 would cancel."""
    factor, rest = exponent.as_independent(y, as_Add=False)
    return sp.Add(*(factor * term for term in sp.Add.make_args(rest)))
