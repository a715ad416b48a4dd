"""Sympy expressions in mpmath, as an opinion that shares no code with the prover."""

import functools
import operator
import random
from fractions import Fraction

import mpmath as mp
import sympy as sp

DIGITS = 120
_NOISE, _AGREEMENT, _LARGEST = mp.mpf(10) ** -100, mp.mpf(10) ** -25, mp.mpf(10) ** 70
_RENAMED = {"Abs": "fabs", "ceiling": "ceil", "polygamma": "psi"}
_RELATIONS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge", "==": "eq", "!=": "ne"}


class NoValueError(Exception):
    pass


class UnsureError(Exception):
    pass


def holds(relation, sign):
    return getattr(operator, _RELATIONS[relation.rel_op])(sign, 0)


def value(expression, point):
    """Fractions stay exact. Other steps are shaken, and a result counts only if it stays put."""
    results = []
    with mp.workdps(DIGITS):
        for seed in range(3):
            try:
                results.append(_Walk(point, random.Random(seed)).of(expression))
            except (NoValueError, ZeroDivisionError, ValueError):
                results.append(None)
            except (OverflowError, mp.libmp.NoConvergence):
                raise UnsureError from None
            if isinstance(results[0], Fraction) and not expression.has(sp.Function):
                break
        if results.count(None) == len(results):
            raise NoValueError
        if None in results:
            raise UnsureError
        first, *others = map(real, results)
        if any(abs(other - first) > _AGREEMENT * abs(first) for other in others):
            raise UnsureError
        return first


def real(number):
    return mp.mpf(number.numerator) / number.denominator if isinstance(number, Fraction) else number


class _Walk:
    def __init__(self, point, draw):
        self.point, self.draw = point, draw

    def shaken(self, number):
        if isinstance(number, mp.mpc) or not mp.isfinite(number):
            raise NoValueError
        return number * (1 + _NOISE * self.draw.uniform(-1, 1))

    def inexact(self, number):
        is_plain = not isinstance(number, Fraction) or number.denominator == 1
        return real(number) if is_plain else self.shaken(real(number))

    def truth(self, condition):
        if condition.is_Relational:
            return holds(condition, self.sign(self.combined(operator.sub, condition.args)))
        if isinstance(condition, sp.ITE):
            test, first, second = condition.args
            return self.truth(first if self.truth(test) else second)
        if not condition.args:
            return bool(condition)
        return bool(condition.func(*map(self.truth, condition.args)))

    def sign(self, number):
        if not isinstance(number, Fraction) and abs(number) < 1e-80:
            raise UnsureError
        return (number > 0) - (number < 0)

    def combined(self, join, parts):
        numbers = [self.of(part) for part in parts]
        if all(isinstance(number, Fraction) for number in numbers):
            return functools.reduce(join, numbers)
        return self.shaken(functools.reduce(join, map(self.inexact, numbers)))

    def of(self, node):
        if node.is_Rational:
            return Fraction(node.p, node.q)
        if node.is_Symbol:
            return self.of(self.point[node])
        if node.is_NumberSymbol:
            return self.shaken({sp.pi: +mp.pi, sp.E: +mp.e, sp.EulerGamma: +mp.euler}[node])
        if node.is_Add or node.is_Mul:
            return self.combined(operator.add if node.is_Add else operator.mul, node.args)
        if isinstance(node, sp.Piecewise):
            for branch, condition in node.args:
                if self.truth(condition):
                    return self.of(branch)
            raise NoValueError
        if node.is_Atom or isinstance(node, sp.Sum):
            raise UnsureError
        return self.called(type(node).__name__, [self.of(argument) for argument in node.args])

    def called(self, name, numbers):
        z = numbers[0]
        if name in ("Max", "Min"):
            return (max if name == "Max" else min)(numbers, key=real)
        if name in ("sign", "Heaviside"):
            steps = (-1, 0, 1) if name == "sign" else (0, numbers[1], 1)
            return Fraction(steps[self.sign(z) + 1])
        if name in ("floor", "ceiling", "Abs") and isinstance(z, Fraction):
            return Fraction({"floor": z.__floor__, "ceiling": z.__ceil__, "Abs": z.__abs__}[name]())
        if name == "Pow":
            exponent = numbers[1]
            is_whole = isinstance(exponent, Fraction) and exponent.denominator == 1
            if is_whole and isinstance(z, Fraction) and (abs(exponent) < 50 or abs(z) == 1):
                return z**exponent
            if not (is_whole and exponent > 0):
                self.sign(z)
            if z < 0 and not isinstance(exponent, Fraction):
                self.sign(exponent - mp.nint(exponent))
        if name in ("log", "loggamma"):
            self.sign(z)
        if name in ("asin", "acos", "atanh", "acosh"):
            self.sign(abs(z) - 1)
        if name == "binomial" and (gap := real(z) - real(numbers[1])) < 0:
            self.sign(gap - mp.nint(gap))
        # Far to the left, a pole is too narrow for any sample to see.
        if name in ("gamma", "factorial") and z < -20:
            raise UnsureError
        modest = name in ("besseli", "binomial", "polygamma", "gamma", "factorial")
        is_tame = name in ("log", "atan", "asinh", "acosh", "Abs", "Pow")
        limit = 1e4 if modest else _LARGEST
        if any(abs(real(number)) > limit for number in numbers[is_tame:]):
            raise UnsureError
        if (
            function := getattr(mp, _RENAMED.get(name, name.replace("Pow", "power")), None)
        ) is None:
            raise UnsureError
        result = function(*map(self.inexact, numbers))
        if name in ("floor", "ceiling"):
            self.sign(z - mp.nint(z))
            return Fraction(int(result))
        return self.shaken(result)
