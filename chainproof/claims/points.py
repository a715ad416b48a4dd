"""Decide a relation at one point, exactly or in ball arithmetic."""

from collections.abc import Mapping

import sympy as sp
from flint import arb

from chainproof.links.balls import Number, ball_function, precision
from chainproof.symbolic import is_zero
from chainproof.verdicts import Status, Verdict

_PRECISIONS = (128, 512, 4096)


def at_point(relation: sp.Rel, point: Mapping[sp.Symbol, Number]) -> Verdict:
    """Prove or refute a relation, such as `a <= b` or `Eq(a, b)`, where its symbols have values."""
    truth = truth_at(relation, point)
    values = {str(symbol): value for symbol, value in point.items()}
    where = ", ".join(f"{name} = {value}" for name, value in values.items())
    if relation.is_Relational:
        left, right = (_enclose(side, point, _PRECISIONS[1]) for side in relation.args)
        sides = {"left side": digits(left, 8), "right side": digits(right, 8)}
        reading = f" {relation.rel_op} ".replace("==", "=").join(sides.values())
    else:
        # Sympy settled it as it was written.
        sides, reading = {}, str(relation).lower()
    reason = f"At {where} it reads {reading}" if point else f"It reads {reading}"
    if truth is None:
        return Verdict(Status.UNDECIDED, f"{reason}, which ball arithmetic cannot decide.")
    if truth:
        return Verdict(Status.PROVED, f"{reason}.", evidence=values | sides)
    witness = values | sides or {"relation": reading}
    return Verdict(Status.REFUTED, f"{reason}, which is false.", witness=witness)


def digits(value: arb, count: int = 3) -> str:
    """The middle of a ball, which may lie outside the range of a float."""
    if 1e-300 < abs(value) < 1e300 or value.is_zero():
        return f"{float(value):.{count}g}"
    return str(value.str(count, radius=False))


def truth_at(condition: sp.Basic, point: Mapping[sp.Symbol, Number]) -> bool | None:
    """Whether relations, joined by &, | and ~, hold. None if a ball leaves that open."""
    condition = sp.to_nnf(condition, simplify=False)
    if isinstance(condition, sp.And | sp.Or):
        parts = {truth_at(part, point) for part in condition.args}
        decisive = isinstance(condition, sp.Or)
        return decisive if decisive in parts else None if None in parts else not decisive
    if not condition.is_Relational:
        return bool(condition)
    sign = _sign(condition.lhs - condition.rhs, point)
    return None if sign is None else bool(condition.func(sign, 0))


def _sign(expression: sp.Expr, point: Mapping[sp.Symbol, Number]) -> int | None:
    for bits in _PRECISIONS:
        value = _enclose(expression, point, bits)
        if value > 0 or value < 0:
            return 1 if value > 0 else -1
    if not value.is_finite():
        return None
    # No ball shows that 1/3 + 2/3 - 1 is zero.
    exact = {s: _exact(value) for s, value in point.items() if not isinstance(value, arb)}
    return 0 if value.is_zero() or is_zero(expression.xreplace(exact)) else None


def _enclose(expression: sp.Expr, point: Mapping[sp.Symbol, Number], bits: int) -> arb:
    with precision(bits):
        return ball_function(expression, tuple(point))(*point.values())


def _exact(value: Number) -> sp.Expr:
    return value if isinstance(value, sp.Basic) else sp.Rational(*value.as_integer_ratio())
