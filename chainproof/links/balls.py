"""Rigorous evaluation: a sympy expression as a function of Arb balls and Taylor series.

Every ball returned holds the true value. Where there is none, or no bound, the ball is NaN.
"""

import contextlib
import functools
import math
import threading
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TypeAlias

import sympy as sp
from flint import arb, arb_series, ctx, fmpq

from chainproof.links import ball_rules as rules
from chainproof.links.ball_rules import NAN, Rule, coefficients, from_coefficients
from chainproof.links.ball_sums import sum_rule

Number: TypeAlias = arb | sp.Expr | Fraction | float | int

MOST_TERMS = 128
_PRECISIONS = (128, 384, 1536, 8192, 40_000)
_UNDERFLOW = arb(2) ** -1080
# Cancelling a common zero uses up terms, so a series that comes out short is tried again longer.
_SPARE_TERMS = (0, 3, 10, 24)
_flint_settings = threading.RLock()


@contextlib.contextmanager
def precision(bits: int) -> Iterator[None]:
    """Work at `bits` of precision. Flint's settings are global, so threads take turns."""
    with _flint_settings:
        before = ctx.prec, ctx.cap
        try:
            ctx.prec, ctx.cap = bits, MOST_TERMS
            yield
        finally:
            ctx.prec, ctx.cap = before


def ball(number: Number) -> arb:
    """A float, or any exact real number, at the current precision."""
    if isinstance(number, Fraction):
        return arb(fmpq(number.numerator, number.denominator))
    if not isinstance(number, sp.Basic):
        return arb(number)
    return rules.number_ball(number) if number.is_Atom else ball_function(number, ())()


def float_bounds(value: arb) -> tuple[float, float]:
    """The ends of a ball, rounded outward."""
    if value.is_nan():
        return -math.inf, math.inf
    low, high = float(value.lower()), float(value.upper())
    return (
        low if arb(low) <= value else math.nextafter(low, -math.inf),
        high if arb(high) >= value else math.nextafter(high, math.inf),
    )


@functools.lru_cache(maxsize=2048)
def ball_function(expression: sp.Expr, symbols: tuple[sp.Symbol, ...]) -> "BallFunction":
    """Compile an expression, once."""
    return BallFunction(expression, symbols)


class BallFunction:
    """An expression as a list of steps, in which a repeated part is computed once."""

    def __init__(self, expression: sp.Expr, symbols: Sequence[sp.Symbol]) -> None:
        self.expression, self.symbols = rules.without_synonyms(sp.S(expression)), tuple(symbols)
        self._has_sums = self.expression.has(sp.Sum)
        self._steps: list[tuple[Rule, tuple[int, ...]]] = []
        self._quotients: dict[int, tuple[sp.Expr, sp.Expr]] = {}
        # Slot 0 holds the series 0, which tells constants how many terms to have.
        self._slots = {symbol: slot for slot, symbol in enumerate(self.symbols, start=1)}
        self._result = self._compile(self.expression)

    def __call__(self, *values: Number) -> arb:
        """The value at the current precision."""
        return self.taylor(values, None, 1)[0]

    def taylor(
        self,
        values: Sequence[Number],
        variable: sp.Symbol | None,
        terms: int,
        centre: arb | None = None,
    ) -> list[arb]:
        """Enclose the k-th derivative in `variable` over k!, for each k below `terms`.

        `centre`, an exact point in the variable's ball, makes the result tighter, and removes
        a singularity such as that of y/sinh(y) if it lies there.
        """
        return self.taylor_pair(values, variable, terms, centre)[1]

    def taylor_pair(
        self, values: Sequence[Number], variable: sp.Symbol | None, terms: int, centre: arb | None
    ) -> tuple[list[arb], list[arb]]:
        """The coefficients at the centre, and those over the balls."""
        if ctx.cap < MOST_TERMS:
            with precision(ctx.prec):
                return self.taylor_pair(values, variable, terms, centre)
        balls = [ball(value) for value in values]
        for spare in _SPARE_TERMS:
            pair = self._run_pair(balls, variable, terms + spare, centre)
            if pair is not None and min(series.prec for series in pair) >= terms:
                return coefficients(pair[0])[:terms], coefficients(pair[1])[:terms]
        return [NAN] * terms, [NAN] * terms

    def precisions(self, most_bits: int) -> list[int]:
        """Rising precisions to try. An infinite sum is too dear for the higher ones."""
        most_bits = min(most_bits, _PRECISIONS[1]) if self._has_sums else most_bits
        return [bits for bits in _PRECISIONS if bits <= most_bits]

    def apply(self, *arguments: arb_series) -> arb_series:
        """Compose with series, inside a `precision` block."""
        slots = self._run(arguments, min((a.prec for a in arguments), default=1))
        return rules.unknown(arguments[0]) if slots is None else slots[self._result]

    def at_point(
        self, values: Sequence[Number], variable: sp.Symbol | None = None, order: int = 0
    ) -> float:
        """The value, or a derivative in `variable`, to the last digit of a float; else NaN."""
        for bits in _PRECISIONS:
            with precision(bits):
                value = self._continued(values, variable, order)
                if value.is_finite() and value.rel_accuracy_bits() >= 56:
                    return float(value)
                if abs(value) < _UNDERFLOW:
                    return 0.0
        return math.nan

    def _continued(self, values: Sequence[Number], variable: sp.Symbol | None, order: int) -> arb:
        value = self.taylor(values, variable, order + 1)[order]
        for direction in (variable,) if order else self.symbols:
            if not value.is_finite():
                value = self._one_fraction.taylor(values, direction, order + 1)[order]
        return value * math.factorial(order)

    @functools.cached_property
    def _one_fraction(self) -> "BallFunction":
        """Poles that cancel in a sum become a common zero of a quotient."""
        return BallFunction(sp.together(self.expression, deep=True), self.symbols)

    def _run_pair(
        self, balls: list[arb], variable: sp.Symbol | None, terms: int, centre: arb | None
    ) -> tuple[arb_series, arb_series] | None:
        inputs = [
            arb_series([value, int(symbol == variable)], prec=terms)
            for symbol, value in zip(self.symbols, balls, strict=True)
        ]
        if centre is None:
            near = wide = self._run(inputs, terms, variable)
        else:
            position = self.symbols.index(variable)
            at_centre = inputs.copy()
            at_centre[position] = arb_series([centre, 1], prec=terms)
            near = self._run(at_centre, terms, variable)
            wide = near and self._run(inputs, terms, variable, near, balls[position] - centre)
        return (near[self._result], wide[self._result]) if near and wide else None

    def _run(
        self,
        inputs: Sequence[arb_series],
        terms: int,
        variable: sp.Symbol | None = None,
        near: list[arb_series] | None = None,
        offset: arb = NAN,
    ) -> list[arb_series] | None:
        """Fill every slot, or return None if the series are too short to cancel a zero."""
        slots = [arb_series([], prec=terms), *inputs]
        for rule, positions in self._steps:
            arguments = [slots[position] for position in positions]
            if rule is rules.divide and variable is not None:
                order = self._common_zero(near or slots, len(slots), variable)
                if order >= min(argument.prec for argument in arguments):
                    if terms <= _SPARE_TERMS[-1]:
                        return None
                elif order:
                    arguments = [from_coefficients(coefficients(a)[order:]) for a in arguments]
            result = rule(*arguments)
            if near and rule is rules.add:
                result = tightened(result, near[len(slots)], offset)
            slots.append(result)
        return slots

    def _common_zero(self, slots: list[arb_series], slot: int, variable: sp.Symbol) -> int:
        """How many leading coefficients are exactly zero in both parts of a quotient."""
        parts = [slots[position] for position in self._steps[slot - len(self.symbols) - 1][1]]
        at_origin = variable in self.symbols and slots[self._slots[variable]][0].is_zero()
        order, known = 0, min(part.prec for part in parts)
        while order < known and all(part[order].contains(0) for part in parts):
            # Rounding leaves 1/6 - 1/6 a ball, which only exact arithmetic can show to be 0.
            pairs = zip(parts, self._quotients[slot], strict=True)
            doubts = [formula for part, formula in pairs if not part[order].is_zero()]
            if not all(at_origin and _vanishes(f, variable, order) for f in doubts):
                break
            order += 1
        return order

    def _compile(self, node: sp.Basic) -> int:
        if node not in self._slots:
            self._slots[node] = self._translate(node)
        return self._slots[node]

    def _emit(self, rule: Rule, *positions: int) -> int:
        self._steps.append((rule, positions))
        return len(self.symbols) + len(self._steps)

    def _translate(self, node: sp.Basic) -> int:
        if node.is_Symbol:
            raise ValueError(f"No value is given for {node}.")
        if node.is_Atom:
            number = sp.S(int(bool(node))) if node in (sp.true, sp.false) else node
            return self._emit(lambda zero: _constant_series(number, zero.prec, ctx.prec), 0)
        if node.is_Mul or node.is_Pow:
            return self._translate_product(node)
        if isinstance(node, sp.Piecewise):
            slot = self._compile(sp.nan)
            for value, condition in reversed(node.args):
                slot = self._emit(rules.choose, *map(self._compile, (condition, value)), slot)
            return slot
        if isinstance(node, sp.Sum):
            rule, parts = sum_rule(node, lambda part, symbols: BallFunction(part, symbols).apply)
            return self._emit(rule, 0, *map(self._compile, parts))
        if node.func in rules.RULES:
            return self._emit(rules.RULES[node.func], *map(self._compile, node.args))
        return self._compile(sp.nan)

    def _translate_product(self, node: sp.Expr) -> int:
        factors = sp.Mul.make_args(node)
        below = [f for f in factors if f.is_Pow and f.exp.is_Rational and f.exp < 0]
        if below:
            top = sp.Mul(*(f for f in factors if f not in below), evaluate=False)
            bottom = sp.Mul(*(f.base**-f.exp for f in below), evaluate=False)
            slot = self._emit(rules.divide, self._compile(top), self._compile(bottom))
            self._quotients[slot] = top, bottom
            return slot
        if node.is_Pow and node.exp.is_Integer and 0 < node.exp < 2**64:
            rule = functools.partial(rules.whole_power, exponent=int(node.exp))
            return self._emit(rule, self._compile(node.base))
        return self._emit(rules.RULES[node.func], *map(self._compile, node.args))


@functools.lru_cache(maxsize=4096)
def _constant_series(number: sp.Expr, terms: int, bits: int) -> arb_series:
    """`bits` is the current precision, which is part of what the result depends on."""
    return arb_series([rules.number_ball(number)], prec=terms)


@functools.lru_cache(maxsize=1024)
def _vanishes(formula: sp.Expr, variable: sp.Symbol, order: int) -> bool:
    """Whether a polynomial in the variable and its exponentials has a derivative of 0 at 0."""
    calls = formula.atoms(sp.Function, sp.Sum)
    entire = all(call.func in (sp.exp, sp.sinh, sp.cosh) for call in calls) and all(
        power.exp.is_Integer and power.exp > 0 for power in formula.atoms(sp.Pow)
    )
    return entire and _derivative(formula, variable, order).subs(variable, 0) == 0


@functools.lru_cache(maxsize=1024)
def _derivative(formula: sp.Expr, variable: sp.Symbol, order: int) -> sp.Expr:
    return sp.expand(_derivative(formula, variable, order - 1).diff(variable) if order else formula)


def tightened(wide: arb_series, near: arb_series, offset: arb) -> arb_series:
    """Narrow coefficients over a ball by the mean value theorem, from the highest down."""
    values = coefficients(wide)
    for degree in reversed(range(min(len(values) - 1, near.prec))):
        bound = near[degree] + (degree + 1) * values[degree + 1] * offset
        if bound.is_finite() and values[degree].is_finite():
            values[degree] = values[degree].intersection(bound)
    return from_coefficients(values)
