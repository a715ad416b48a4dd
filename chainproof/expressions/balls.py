"""Run a tape of primitive functions in Arb: on balls, and on Taylor series of balls.

A ball holds the term's value at every point, of those given, at which it has one. A series also
shows that the term is analytic in the variable there. Where no bound is found the answer is None,
and never NaN, since Arb takes 0 times a series of NaN to be 0.
"""

import contextlib
import functools
import math
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias, TypeVar

from flint import arb, arb_series, ctx, fmpq

from chainproof.expressions.primitives import PRIMITIVES
from chainproof.expressions.terms import TOTALS, Term, multiply, tape
from chainproof.runtime.deadline import check_budget

T = TypeVar("T")
# A ball, a series or None.
# A plain ball, for a term that varies with the variable, says nothing about its derivatives.
Value: TypeAlias = Any

PRECISIONS = (128, 384, 1536, 6144, 32768)
_MOST_TERMS = 128
_flint_settings = threading.RLock()


class Summation(NamedTuple):
    """A total is within `error` of the weighted sum of `body` at the nodes.

    `body` is in `dummy` and `symbols`, which stand for the `parts` that are free of the dummy.
    """

    body: Term
    dummy: Term
    symbols: Sequence[Term]
    nodes: Sequence[tuple[arb, arb]]
    error: arb


class Analyst(Protocol):
    """What takes exact reasoning, and so is supplied from above."""

    def parts(self, node: Term) -> Sequence[Term]: ...

    def summation(self, node: Term, parts: Sequence[arb]) -> Summation | None: ...

    def common_zero(self, top: Term, bottom: Term, variable: Term, centre: fmpq) -> int: ...


@contextlib.contextmanager
def precision(bits: int) -> Iterator[None]:
    """Work at `bits` of precision. Flint's settings are global, so threads take turns."""
    with _flint_settings:
        before = ctx.prec, ctx.cap
        try:
            ctx.prec, ctx.cap = bits, _MOST_TERMS
            yield
        finally:
            ctx.prec, ctx.cap = before


def sharpened(
    compute: Callable[[], T], is_enough: Callable[[T], bool], most_bits: int = 6144
) -> tuple[T, int]:
    """Raise the precision until a result is good enough. Returns the last, and its precision."""
    for bits in PRECISIONS:
        with precision(bits):
            result = compute()
            if bits >= most_bits or is_enough(result):
                break
    return result, bits


def is_sharp(value: arb | None) -> bool:
    return value is not None and value.rel_accuracy_bits() > 60


def ball_sign(value: arb | None) -> int | None:
    if value is None:
        return None
    return 1 if value > 0 else -1 if value < 0 else 0 if value.is_zero() else None


def float_bounds(value: arb | None) -> tuple[float, float]:
    """The ends of a ball, rounded outward."""
    if value is None or value.is_nan():
        return -math.inf, math.inf
    low, high = float(value.lower()), float(value.upper())
    return (
        low if arb(low) <= value else math.nextafter(low, -math.inf),
        high if arb(high) >= value else math.nextafter(high, math.inf),
    )


def enclose(
    terms: Sequence[Term], point: Mapping[Term, arb], analyst: Analyst | None = None
) -> list[arb | None]:
    """The values of terms, at the current precision."""
    values = Run(dict(point), analyst).all_of(terms)
    return [values[term] for term in terms]


class Run:
    """Values of terms, from those of their variables. `moving` are the variables with series."""

    def __init__(self, values: dict[Term, Value], analyst: Analyst | None = None) -> None:
        self.values, self.analyst = values, analyst
        self.moving = frozenset(v for v, value in values.items() if type(value) is arb_series)

    def all_of(self, terms: Sequence[Term]) -> dict[Term, Value]:
        check_budget()
        for node in tape(*terms):
            if node not in self.values:
                self.compute(node)
        return self.values

    def compute(self, node: Term) -> None:
        self.values[node] = (
            self.total(node, self.plan(node)) if node.op in TOTALS else self._of(node)
        )

    def _of(self, node: Term) -> Value:
        if node.op == "number":
            return arb(node.value)
        if node.op == "cases":
            return self._chosen(node)
        arguments = self.arguments(node.args)
        if arguments is None:
            return None
        match node.op:
            case "add":
                return sum(arguments[1:], arguments[0])
            case "multiply":
                return math.prod(arguments[1:], start=arguments[0])
            case "power":
                return raised(arguments[0], node.value)
            case "call":
                return _called(node.value, arguments)
        return None

    def arguments(self, terms: Sequence[Term]) -> list[arb | arb_series] | None:
        """Their values, as plain balls if one that varies has no series."""
        values, flat, known, moving = [], False, self.values, self.moving
        for term in terms:
            if (value := known[term]) is None:
                return None
            if moving and type(value) is arb and not moving.isdisjoint(term.free):
                flat = True
            values.append(value)
        return [constant_of(value) for value in values] if flat else values

    def _chosen(self, node: Term) -> Value:
        test, *branches = node.args
        if (tested := self.arguments([test])) is None:
            return None
        value, is_still = constant_of(tested[0]), self.moving.isdisjoint(test.free)
        if (sign := ball_sign(value)) is not None:
            chosen = self.values[branches[sign + 1]]
            if chosen is None or not (is_still or (sign and type(tested[0]) is arb_series)):
                return None if chosen is None else constant_of(chosen)
            return self._as_series(chosen, branches[sign + 1], node)
        possible = branches[value >= 0 : 3 - (value <= 0)]
        values = self.arguments(possible)
        return None if values is None else functools.reduce(arb.union, map(constant_of, values))

    def _as_series(self, value: arb | arb_series, source: Term, node: Term) -> arb | arb_series:
        """A constant, where it is the value of a node that varies, has the derivative 0."""
        if self.moving.isdisjoint(source.free) and not self.moving.isdisjoint(node.free):
            return arb_series([value], prec=self.values[next(iter(self.moving))].prec)
        return value

    def plan(self, node: Term) -> Summation | None:
        if self.analyst is None:
            return None
        parts = self.analyst.parts(node)
        self.all_of(parts)
        values = self.arguments(parts)
        return None if values is None else self.analyst.summation(node, [*map(constant_of, values)])

    def total(self, node: Term, plan: Summation | None) -> Value:
        """The error goes in as a constant, so a series is that of a function close to the total."""
        if plan is None or self.analyst is None:
            return None
        parts = self.analyst.parts(node)
        self.all_of(parts)
        if (values := self.arguments(parts)) is None:
            return None
        known, result = dict(zip(plan.symbols, values, strict=True)), plan.error
        run, nodes = Run(known), tape(plan.body)
        run.all_of([node for node in nodes if plan.dummy not in node.free])
        varying = [node for node in nodes if plan.dummy in node.free and node is not plan.dummy]
        for place, weight in plan.nodes:
            check_budget()
            known[plan.dummy] = place
            for part in varying:
                run.compute(part)
            if (value := known[plan.body]) is None or (run.moving and type(value) is arb):
                return None
            result = value * weight + result
        return result


def constant_of(value: arb | arb_series) -> arb:
    return value if type(value) is arb else value[0]


def raised(base: arb | arb_series, exponent: int) -> Value:
    if type(base) is arb and abs(exponent) < 2**32 and base.rel_accuracy_bits() > 20:
        return _if_finite(base**exponent)
    value = constant_of(base)
    if exponent < 0:
        if value.contains(0):
            return None
        base, exponent = 1 / base, -exponent
        value = constant_of(base)
    result = base
    for bit in bin(exponent)[3:]:
        result = result * result * base if bit == "1" else result * result
    if exponent == 1 or value.rel_accuracy_bits() > 20:
        return _if_finite(result)
    # Products of wide balls spread, whereas a power is monotone on each side of 0.
    ends = (
        (value.lower(), value.upper()) if exponent % 2 else (value.abs_lower(), value.abs_upper())
    )
    tight = (ends[0] ** exponent).union(ends[1] ** exponent)
    tight = tight if exponent % 2 else tight.nonnegative_part()
    is_series = type(result) is arb_series
    return _if_finite(
        arb_series([tight, *result.coeffs()[1:]], prec=result.prec) if is_series else tight
    )


def _called(name: str, arguments: list[arb | arb_series]) -> Value:
    record = PRIMITIVES[name]
    if (
        arguments
        and type(arguments[0]) is arb_series
        and all(type(a) is arb for a in arguments[1:])
    ):
        # Arb refuses some series outright, such as the inverse of one that starts with 0.
        with contextlib.suppress(ValueError, ZeroDivisionError):
            is_inside = record.ball(arguments[0][0], *arguments[1:]).is_finite()
            if is_inside and (series := _if_finite(record.taylor(*arguments))) is not None:
                return series
    return _if_finite(record.ball(*map(constant_of, arguments)))


def _if_finite(value: arb | arb_series) -> Value:
    is_finite = value.is_finite() if type(value) is arb else all(map(arb.is_finite, value.coeffs()))
    return value if is_finite else None


def taylor_model(
    term: Term,
    box: Mapping[Term, arb],
    variable: Term,
    centre: fmpq,
    length: int,
    analyst: Analyst | None = None,
) -> tuple[Value, Value]:
    """The term's series in one variable: at the centre, and over a box that holds the centre.

    A zero at the centre that cancels in a quotient is divided out. The series are then those of
    the term's analytic extension.
    """
    near, wide = (
        Run({**box, variable: arb_series([start, 1], prec=length)}, analyst)
        for start in (arb(centre), box[variable])
    )
    offset, extended = box[variable] - centre, set[Term]()

    def visit(nodes: Sequence[Term]) -> None:
        for node in nodes:
            if node in wide.values:
                continue
            if node.op in TOTALS:
                visit(tape(*analyst.parts(node)) if analyst else ())
                plan = wide.plan(node)
                near.values[node], wide.values[node] = (r.total(node, plan) for r in (near, wide))
                continue
            near.compute(node)
            wide.compute(node)
            if node.op == "add":
                wide.values[node] = _tightened(wide.values[node], near.values[node], offset)
            elif analyst and node.op == "multiply" and near.values[node] is None:
                cancel(node, analyst)

    def cancel(node: Term, analyst: Analyst) -> None:
        below = [f for f in node.args if f.op == "power" and f.value < 0]
        top = multiply(*(f for f in node.args if f not in below))
        bottom = multiply(*(f.args[0] ** -f.value for f in below))
        visit(tape(top, bottom) if below else ())
        are_series = below and all(
            type(r.values[t]) is arb_series for r in (near, wide) for t in (top, bottom)
        )
        # The formula of a part that is itself an extension says nothing of its value at the centre.
        if are_series and extended.isdisjoint(tape(top, bottom)):
            order = analyst.common_zero(top, bottom, variable, centre)
            if not all(near.values[t][k].contains(0) for t in (top, bottom) for k in range(order)):
                return
            extended.add(node)
            for run in (near, wide):
                run.values[node] = _quotient(run.values[top], run.values[bottom], order)

    check_budget()
    visit(tape(term))
    return near.values[term], wide.values[term]


def _quotient(top: arb_series, bottom: arb_series, order: int) -> Value:
    """f/(v - a)^k has, over a ball around a, the coefficients of f from the k-th on."""
    length = min(top.prec, bottom.prec) - order
    if length < 2:
        return None
    top, bottom = (arb_series(part.coeffs()[order:], prec=length) for part in (top, bottom))
    inverse = raised(bottom, -1)
    return None if inverse is None else top * inverse


def _tightened(wide: Value, near: Value, offset: arb) -> Value:
    """Narrow the coefficients over a ball by the mean value theorem, from the highest down."""
    if type(wide) is not arb_series or type(near) is not arb_series:
        return wide
    values = [wide[k] for k in range(wide.prec)]
    for k in reversed(range(min(wide.prec - 1, near.prec))):
        values[k] = values[k].intersection(near[k] + (k + 1) * values[k + 1] * offset)
    return arb_series(values, prec=wide.prec)
