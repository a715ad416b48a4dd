"""Sums in ball arithmetic: the first terms one by one, then a geometric bound on the rest."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import sympy as sp
from flint import arb, arb_poly, arb_series, ctx

from chainproof.links.ball_rules import NAN, Rule, coefficients, from_coefficients, unknown

Compiler = Callable[[sp.Expr, Sequence[sp.Symbol]], Rule]

_MOST_TERMS = 20_000
# Cauchy's estimate on a disc of this radius bounds the Taylor coefficients of the tail.
_DISC = 2**-4


def separate(expression: sp.Expr, variable: sp.Symbol) -> tuple[sp.Expr, dict[sp.Expr, sp.Dummy]]:
    """Put a new symbol for each largest part that varies, but not with `variable`."""
    parts: dict[sp.Expr, sp.Dummy] = {}

    def visit(node: sp.Basic) -> sp.Basic:
        if not node.free_symbols or node == variable:
            return node
        if variable not in node.free_symbols and isinstance(node, sp.Expr):
            return parts.setdefault(node, sp.Dummy(real=True))
        if node.is_Add or node.is_Mul:
            moving = [a for a in node.args if variable in a.free_symbols]
            still = node.func(*(a for a in node.args if a not in moving))
            return node.func(visit(still), *map(visit, moving))
        if isinstance(node, sp.Sum):
            outer = node.free_symbols - {variable}
            return node.xreplace({symbol: visit(symbol) for symbol in outer})
        return node.func(*map(visit, node.args))

    return visit(expression), parts


def sum_rule(node: sp.Sum, compile_: Compiler) -> tuple[Rule, list[sp.Expr]]:
    """The rule for a sum, and the parts of its term whose series the rule takes."""
    *inner, (index, first, last) = node.limits
    term, parts = separate(sp.Sum(node.function, *inner) if inner else node.function, index)
    if first.is_Integer and last.is_Integer and -1 <= last - first < _MOST_TERMS:
        each, span = compile_(term, (index, *parts.values())), range(first, last + 1)
        return lambda zero, *rest: sum((each(zero + i, *rest) for i in span), zero), list(parts)
    k = sp.Dummy("k", positive=True)
    symbols = (k, *parts.values())
    if (first, last) == (-sp.oo, sp.oo):
        indices = [k - 1, -k]
    elif first.is_Integer and last == sp.oo:
        indices = [first + k - 1]
    elif first == -sp.oo and last.is_Integer:
        indices = [last - k + 1]
    else:
        return unknown, []
    halves = [_EndlessSum(term.xreplace({index: i}), symbols, compile_) for i in indices]
    return lambda zero, *rest: sum((half(zero, *rest) for half in halves), zero), list(parts)


class _EndlessSum:
    """The sum over k = 1, 2, ... of a term whose first symbol is k."""

    def __init__(self, term: sp.Expr, symbols: Sequence[sp.Symbol], compile_: Compiler) -> None:
        k = symbols[0]
        self._term = compile_(term, symbols)
        # Beyond its kink, |k - a| is k - a.
        rising = {
            kink: kink.args[0] * sp.sign(kink.args[0].diff(k))
            for kink in term.atoms(sp.Abs)
            if kink.has(k) and kink.args[0].diff(k).is_number
        }
        self._past_kinks = [compile_(line, symbols) for line in rising.values()]
        summands = sp.Add.make_args(sp.expand(term.xreplace(rising), power_exp=False, log=False))
        self._tails = [_Tail.of(summand, symbols, compile_) for summand in summands]

    def __call__(self, zero: arb_series, *parts: arb_series) -> arb_series:
        tails = [tail for tail in self._tails if tail]
        reach = 200 + 4 * sum(abs(part[0]) for part in parts)
        if len(tails) < len(self._tails) or not reach < _MOST_TERMS:
            return unknown(zero)
        total, done = zero, 0
        while done < _MOST_TERMS and total[0].is_finite():
            stop = done + max(4, done // 4)
            terms = [self._term(zero + k, *parts) for k in range(done + 1, stop + 1)]
            total, done, arguments = sum(terms, total), stop, (zero + (stop + 1), *parts)
            rounding = (abs(total[0]) * arb(2) ** -ctx.prec).upper()
            worth_bounding = done > reach or abs(terms[-1][0]) <= max(total[0].rad(), rounding)
            if worth_bounding and all(line(*arguments)[0] > 0 for line in self._past_kinks):
                rest = sum((tail.bound(arguments) for tail in tails), zero)
                top = min(rest.prec, total.prec) - 1
                if not rest[top].rad() > max(total[top].rad(), rounding) and rest[0].is_finite():
                    return total + rest
                if not rest[0].is_finite() and done > reach:
                    break
        return unknown(zero)


@dataclass(frozen=True)
class _Tail:
    """A term scale * weight(k) * exp(polynomial(k)), where only constants are in the weight."""

    scale: Rule
    weight: Rule
    weight_ratio: Rule
    exponent: list[Rule]

    @staticmethod
    def of(term: sp.Expr, symbols: Sequence[sp.Symbol], compile_: Compiler) -> "_Tail | None":
        k = symbols[0]
        scale, moving = term.as_independent(k, as_Add=False)
        weight, ratio, exponent = sp.S.One, sp.S.One, sp.S.Zero
        for factor in sp.Mul.make_args(moving):
            base, power = factor.as_base_exp()
            if not base.has(k):
                exponent += power * sp.log(base)
            elif factor.free_symbols == {k} and power.is_Rational:
                weight, ratio = weight * factor, ratio * _ratio_bound(base, power, k)
            else:
                return None
        polynomial = exponent.as_poly(k)
        if polynomial is None or ratio.has(sp.nan):
            return None
        parts = (scale, weight, ratio, *reversed(polynomial.all_coeffs()))
        of_scale, of_weight, of_ratio, *of_exponent = (compile_(part, symbols) for part in parts)
        return _Tail(of_scale, of_weight, of_ratio, of_exponent)

    def bound(self, arguments: Sequence[arb_series]) -> arb_series:
        """A series that holds the sum of the terms from k = arguments[0] on."""
        start = arguments[0]
        majorant = arb_poly([_largest_on_disc(rule(*arguments)) for rule in self.exponent])
        shifted = [*majorant(arb_poly([start[0], 1])).coeffs(), arb(0), arb(0)]
        ratio = self.weight_ratio(*arguments)[0] * shifted[1].exp()
        if not (0 < ratio < 1 and all(higher <= 0 for higher in shifted[2:])):
            return unknown(start)
        size = abs(self.weight(*arguments)[0]) * shifted[0].exp() / (1 - ratio)
        balls = [arb(0, (size / arb(_DISC) ** degree).upper()) for degree in range(start.prec)]
        return self.scale(*arguments) * from_coefficients(balls)


def _largest_on_disc(series: arb_series) -> arb:
    value, *rest = coefficients(series)
    total = value + sum(abs(c) * arb(_DISC) ** degree for degree, c in enumerate(rest, start=1))
    return total.upper() if total.is_finite() else NAN


def _ratio_bound(base: sp.Expr, power: sp.Rational, k: sp.Symbol) -> sp.Expr:
    """A bound on (base(j + 1) / base(j))^power for every j >= k. It is NaN until it holds."""
    special = isinstance(base, sp.gamma | sp.besseli)
    line = base.args[0] if special else base
    slope = line.diff(k)
    if not slope.is_Rational or (special and slope != 1):
        return sp.nan
    position = sp.exp(sp.log(line / slope), evaluate=False)
    if isinstance(base, sp.gamma):
        return position**power if power < 0 else sp.nan
    if isinstance(base, sp.besseli):
        argument = base.args[1]
        return (
            (argument / (2 * position)) ** power if power > 0 and argument.is_positive else sp.nan
        )
    return (1 + 1 / position) ** abs(power)
