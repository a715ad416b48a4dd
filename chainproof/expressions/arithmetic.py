"""Build sympy expressions within size limits.

sympy computes exact numbers eagerly, so 9^9^9 or factorial(10^9) must be refused beforehand.
"""

import functools
import itertools
import math
from collections.abc import Callable, Mapping

import sympy as sp
from flint import arb

from chainproof.errors import InputError
from chainproof.expressions.balls import ball_sign, enclose, sharpened
from chainproof.expressions.primitives import in_primitives
from chainproof.expressions.translation import UnsupportedError, term_of

MAX_DIGITS = 1000
MAX_EXPONENT = 1000
MAX_ARGUMENT = 400
MAX_PARTS = 20_000

_FAST_GROWING = (sp.factorial, sp.gamma, sp.loggamma, sp.binomial, sp.besseli)
_COMPARING = (sp.Min, sp.Max, sp.Lt, sp.Le, sp.Gt, sp.Ge, sp.Eq, sp.Ne)
_NOT_REAL = "a part of it is undefined or not real"


def build(function: Callable[..., sp.Expr], *arguments: sp.Basic) -> sp.Expr:
    """`function(*arguments)`, refused if it is too large, undefined or not real."""
    if function in _FAST_GROWING and any(a.is_number and abs(a) > MAX_ARGUMENT for a in arguments):
        raise InputError(f"{function.__name__} takes numbers up to {MAX_ARGUMENT}")
    if function in _COMPARING:
        for first, second in itertools.combinations(arguments, 2):
            _require_known_sign(first - second)
    guarded: dict[object, Callable[..., sp.Expr]] = {sp.Pow: _power, sp.exp: _exponential}
    try:
        result = guarded.get(function, function)(*arguments)
    except InputError:
        raise
    except (ArithmeticError, TypeError, ValueError, NotImplementedError):
        raise InputError(_NOT_REAL) from None
    _require_small(result)
    if isinstance(result, sp.Expr):
        _require_known_sign(result)
    return result


def substitute(expression: sp.Basic, values: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
    """Put values in for symbols, under the same limits as if they had been typed."""
    if not expression.has(*values):
        return expression
    if expression.is_Symbol:
        return values[expression]
    if isinstance(expression, sp.Piecewise):
        # A branch that is ruled out may be undefined at these values.
        branches = []
        for branch, condition in expression.args:
            applies = substitute(condition, values)
            if applies is not sp.false:
                branches.append((substitute(branch, values), applies))
            if applies is sp.true:
                break
        return build(sp.Piecewise, *branches)
    return build(expression.func, *(substitute(part, values) for part in expression.args))


def _power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    if base is sp.E or isinstance(base, sp.exp):
        return _exponential(base.as_base_exp()[1] * exponent)
    if not exponent.is_number:
        return base**exponent
    if abs(exponent) > MAX_EXPONENT:
        raise InputError(f"an exponent is larger than {MAX_EXPONENT}")
    coefficient, rest = base.as_coeff_Mul(rational=True)
    if _digits(coefficient) * abs(exponent) > MAX_DIGITS:
        raise InputError(f"a number has more than {MAX_DIGITS} digits")
    if exponent.is_Rational and exponent.q > MAX_EXPONENT and coefficient != 0:
        # Given 12^(p/q), sympy forms 2^(2p) 3^p. One prime at a time, it forms nothing large.
        if _digits(coefficient) > 24 or any(f.is_number and f != 1 for f in sp.Mul.make_args(rest)):
            return sp.Pow(base, exponent, evaluate=False)
        primes = sp.factorrat(abs(coefficient))
        powers = (sp.Integer(prime) ** (count * exponent) for prime, count in primes.items())
        return sp.Mul(*powers, (sp.sign(coefficient) * rest) ** exponent)
    return base**exponent


def _exponential(argument: sp.Expr) -> sp.Expr:
    """sympy turns exp(c log b) into the power b^c, so that part goes through the same limits."""
    powers, others = [], []
    for term in sp.Add.make_args(argument):
        coefficient, rest = term.as_coeff_Mul()
        if isinstance(rest, sp.log):
            powers.append(_power(rest.args[0], coefficient))
        elif term.is_number and term.has(sp.log) and abs(coefficient) > MAX_EXPONENT:
            raise InputError(f"an exponent is larger than {MAX_EXPONENT}")
        else:
            others.append(term)
    return sp.Mul(*powers, sp.exp(sp.Add(*others)))


def _digits(number: sp.Rational) -> float:
    return math.log10(max(abs(number.p), number.q))


def _require_small(expression: sp.Basic) -> None:
    for count, part in enumerate(sp.preorder_traversal(expression)):
        if count > MAX_PARTS:
            raise InputError(f"written out, it has more than {MAX_PARTS} parts")
        if part.is_Rational and _digits(part) > MAX_DIGITS:
            raise InputError(f"a number has more than {MAX_DIGITS} digits")
        if part.is_Pow and part.exp.is_Rational and abs(part.exp) > MAX_EXPONENT:
            raise InputError(f"an exponent is larger than {MAX_EXPONENT}")
        if part in (sp.nan, sp.zoo, sp.I):
            raise InputError(_NOT_REAL)


def _require_known_sign(expression: sp.Expr) -> None:
    """sympy rewrites Abs, Max and more by its own estimates of constants, which can be wrong."""
    constants = (
        expression.as_independent(*expression.free_symbols, as_Add=way)[0] for way in (True, False)
    )
    for constant in {expression} if expression.is_number else {*constants}:
        if constant.is_number and not constant.is_Rational and not constant.has(sp.Sum):
            _require_real(constant)


def shown_sign(constant: sp.Expr) -> int | None:
    """The sign of a number, or None if ball arithmetic does not show it."""
    return {sp.oo: 1, -sp.oo: -1}.get(constant) or ball_sign(_ball(constant))


def _ball(constant: sp.Expr) -> arb | None:
    try:
        term = in_primitives(term_of(constant), for_values=True)
    except UnsupportedError:
        return None
    return sharpened(lambda: enclose([term], {})[0], lambda ball: ball_sign(ball) is not None)[0]


@functools.lru_cache(maxsize=1024)
def _require_real(constant: sp.Expr) -> None:
    if (value := _ball(constant)) is None:
        raise InputError(_NOT_REAL)
    if (sign := ball_sign(value)) and not arb(10) ** -MAX_DIGITS < abs(value) < arb(
        10
    ) ** MAX_DIGITS:
        raise InputError(f"a number has more than {MAX_DIGITS} digits")
    opinions = {-1: constant.is_negative, 0: constant.is_zero, 1: constant.is_positive}
    if sign is not None and any(holds not in (None, s == sign) for s, holds in opinions.items()):
        raise InputError(f"sympy misjudges the sign of {str(constant)[:40]}; write it another way")
