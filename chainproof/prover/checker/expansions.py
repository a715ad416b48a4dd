"""The limit engine: expansions as `FAR` goes to infinity, with a bound on each remainder.

For each value of the other variables, an expansion holds from some point on.
"""

import functools
from collections.abc import Iterable
from typing import NamedTuple

from flint import arb, arb_series, fmpq

from chainproof.expressions.ball_rules import NAN
from chainproof.expressions.balls import Run, Value, constant_of
from chainproof.expressions.calculus import derivative
from chainproof.expressions.primitives import (
    BOUNDED,
    PRIMITIVES,
    bessel_of_large_order,
    erf_by_tail,
    exp,
    log,
    requirements,
    root,
)
from chainproof.expressions.terms import (
    NOUGHT,
    ONE,
    TOTALS,
    OutOfReachError,
    Term,
    add,
    call,
    is_call,
    number,
    rebuilt,
    substitute,
    variable,
)
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.domain import Domain, domain
from chainproof.prover.checker.monomials import (
    CONSTANT,
    VARIABLE,
    Monomial,
    Scale,
    exponential,
    logarithm,
)
from chainproof.runtime.deadline import check_budget

FAR = variable("T", owner="limit")
_Z = variable("z", owner="limit")
Summand = tuple[Monomial, Term]
Bound = tuple[Monomial, arb]
_scale = functools.lru_cache(maxsize=256)(Scale)


class Expansion(NamedTuple):
    """The sum of the summands, largest first, and of something within `error`: bound * monomial.

    A bound that is not finite still gives the order of the error.
    """

    summands: tuple[Summand, ...] = ()
    error: Bound | None = None


def approach(term: Term, moving: Term, to: Term, side: int = 1) -> Term:
    """The term in `FAR`, as a variable goes to infinity, or to a point from above or below."""
    return substitute(term, {moving: to.value * FAR if to.op == "infinity" else to + side / FAR})


def _constant(value: Term) -> Expansion:
    return Expansion(((CONSTANT, value),) if value is not NOUGHT else ())


class Expander:
    """Use it inside a `precision` block. If `from_start` stays true, all holds for FAR >= start."""

    def __init__(self, where: Domain, start: int, length: int) -> None:
        if FAR in where.free or start < 1 or length < 1:
            raise OutOfReachError
        self._algebra, self._length = algebra(where), length
        self.scale = _scale(self._algebra, start)
        self.from_start = True
        self.expand = functools.cache(self._expand)
        self._resolved = functools.cache(self._resolve)

    def cancelled(self, term: Term) -> Term:
        """The term without parts that cancel exactly, which no length would get past."""
        return self._algebra.factored(self._resolved(term))

    def _resolve(self, node: Term) -> Term:
        if FAR not in node.free or node.op in TOTALS:
            return node
        if node.op == "cases":
            return self._resolved(self.branch(node))
        node = rebuilt(node, map(self._resolved, node.args))
        if is_call(node, "erf") and self.growth(z := self.expand(node.args[0])) > 0:
            return erf_by_tail(node.args[0], self.sign(z))
        return node

    def branch(self, node: Term) -> Term:
        """The branch that a node of cases takes in the end."""
        return node.args[2 + self.sign(self.expand(node.args[0]))]

    def sign(self, expansion: Expansion) -> int:
        """The sign from some point on."""
        if expansion == Expansion():
            return 0
        (_, lead), _ = self.leading(expansion)
        sign = self.scale.sign(lead)
        # Summands that have the sign of the first only help, so the last of them takes the rest.
        for first in range(len(expansion.summands)):
            if self._algebra.signs(expansion.summands[first][1]) != {sign}:
                break
            if (
                self.reach(self.leading(expansion._replace(summands=expansion.summands[first:]))[1])
                < 1
            ):
                return sign
        if not self.vanishes(self.leading(expansion)[1]):
            raise OutOfReachError
        self.from_start = False
        return sign

    def leading(self, expansion: Expansion) -> tuple[Summand, Expansion]:
        """The first summand, which is not 0, and the rest divided by it."""
        if not expansion.summands:
            raise OutOfReachError
        (monomial, lead), *rest = expansion.summands
        self.scale.sign(lead)
        inverse = Expansion(((self.scale.inverse(monomial), 1 / lead),))
        return (monomial, lead), self._multiply(Expansion(tuple(rest), expansion.error), inverse)

    def growth(self, expansion: Expansion) -> int:
        """-1 if it tends to 0, 0 if it is bounded, and 1 if it may grow."""
        magnitude = self._magnitude(expansion)
        return -1 if magnitude is None else self.scale.growth(magnitude[0])

    def vanishes(self, expansion: Expansion) -> bool:
        return self.growth(expansion) < 0

    def reach(self, expansion: Expansion) -> arb:
        """A bound on its size. That is not finite if it may grow."""
        if (magnitude := self._magnitude(expansion)) is None:
            return arb(0)
        return (magnitude[1] * self.scale.largest(magnitude[0])).upper()

    def split(self, expansion: Expansion) -> tuple[list[Summand], Term, Expansion]:
        """The growing summands, the constant, and a rest that is bounded."""
        if expansion.error and self.scale.growth(expansion.error[0]) > 0:
            raise OutOfReachError
        growing = [s for s in expansion.summands if self.scale.growth(s[0]) > 0]
        small = tuple(s for s in expansion.summands if self.scale.growth(s[0]) < 0)
        constant = dict(expansion.summands).get(CONSTANT, NOUGHT)
        return growing, constant, Expansion(small, expansion.error)

    def limit(self, expansion: Expansion) -> Term | int:
        """A term, or the sign of an infinite limit."""
        if self.growth(expansion) > 0:
            if not expansion.summands or self.scale.growth(expansion.summands[0][0]) <= 0:
                raise OutOfReachError
            if not self.reach(rest := self.leading(expansion)[1]) < 1 and not self.vanishes(rest):
                raise OutOfReachError
            return self.scale.sign(expansion.summands[0][1])
        _, constant, rest = self.split(expansion)
        if not self.vanishes(rest):
            raise OutOfReachError
        return constant

    def _expand(self, node: Term) -> Expansion:
        check_budget()
        if node is FAR:
            return Expansion(((VARIABLE, ONE),))
        if node is BOUNDED:
            return Expansion((), (CONSTANT, arb(1)))
        if node.free.isdisjoint((FAR, BOUNDED)):
            return _constant(self._algebra.normal(node))
        match node.op:
            case "add":
                return self._add(map(self.expand, node.args))
            case "multiply":
                return functools.reduce(self._multiply, map(self.expand, node.args))
            case "power":
                return self._power(self.expand(node.args[0]), node.value)
            case "cases":
                return self.expand(self.branch(node))
            case "call":
                return self._call(node, *node.args)
        raise OutOfReachError

    def _call(self, node: Term, z: Term, *orders: Term) -> Expansion:
        if any(FAR in order.free for order in orders):
            order = self.expand(orders[0])
            if FAR in z.free or self.scale.sign(z) < 0 or self.sign(order) <= 0:
                raise OutOfReachError
            return self.expand(bessel_of_large_order(z, orders[0]))
        argument, record = self.expand(z), PRIMITIVES[node.value]
        if record.formula:
            return self.expand(record.formula(z))
        match node.value:
            case "exp":
                return self._exp(argument)
            case "log":
                return self._log(argument)
            case "root":
                return self._root(argument, int(orders[0].value))
        if self.growth(argument) > 0:
            if record.tail is None:
                raise OutOfReachError
            side = 1 if node.value in ("sin", "cos", "floor") else self.sign(argument)
            return self.expand(record.tail(z, side or 1, self._length, *orders))
        _, centre, rest = self.split(argument)
        if node.value == "floor":
            return self._floor(z, centre)
        function = call(node.value, _Z, *orders)
        if record.edge and not self._is_analytic(function, centre):
            return self.expand(record.edge(z))
        return self._taylor(function, centre, rest)

    def _floor(self, z: Term, centre: Term) -> Expansion:
        whole = self._algebra.normal(call("floor", centre))
        if self.sign(self.expand(z - whole)) < 0:
            whole -= 1
        if self.sign(self.expand(z - whole)) < 0 or self.sign(self.expand(z - whole - 1)) >= 0:
            raise OutOfReachError
        return self.expand(whole)

    def _add(self, expansions: Iterable[Expansion]) -> Expansion:
        parts = list(expansions)
        errors = [part.error for part in parts if part.error]
        return self._collected((summand for part in parts for summand in part.summands), errors)

    def _multiply(self, first: Expansion, second: Expansion) -> Expansion:
        combined = self.scale.combined
        errors = [
            (combined(one.error[0], size[0]), one.error[1] * size[1])
            for one, other in ((first, second), (second, first))
            if one.error and (size := self._magnitude(other))
        ]
        products = ((combined(m, n), a * b) for m, a in first.summands for n, b in second.summands)
        return self._collected(products, errors)

    def _collected(self, summands: Iterable[Summand], errors: list[Bound]) -> Expansion:
        """Add like summands, keep the largest few, and move the others into the error."""
        alike: dict[Monomial, list[Term]] = {}
        for monomial, scale in summands:
            alike.setdefault(monomial, []).append(scale)
        order = self.scale.order
        floor = max((order(monomial) for monomial, _ in errors), default=None)
        kept: list[Summand] = []
        for monomial in sorted(alike, key=order, reverse=True):
            total = add(*alike[monomial])
            if len(kept) < self._length and (floor is None or order(monomial) >= floor):
                if (total := self._algebra.normal(total)) is not NOUGHT:
                    kept.append((monomial, total))
            elif total is not NOUGHT:
                errors.append((monomial, self._size(total)))
        return Expansion(tuple(kept), self._one_bound(errors))

    def _size(self, constant: Term) -> arb:
        return abs(self._ball(constant))

    def _ball(self, constant: Term) -> arb:
        if constant.op == "number":
            return arb(constant.value)
        ball = self._algebra.where.interval(constant).ball
        return ball if ball.is_finite() else NAN

    def _one_bound(self, bounds: list[Bound]) -> Bound | None:
        if not bounds:
            return None
        top = max((monomial for monomial, _ in bounds), key=self.scale.order)
        shares = (self.scale.largest(self.scale.combined(m, top, -ONE)) for m, _ in bounds)
        return top, sum(size * share for (_, size), share in zip(bounds, shares, strict=True))

    def _magnitude(self, expansion: Expansion) -> Bound | None:
        bounds = [(monomial, self._size(scale)) for monomial, scale in expansion.summands]
        return self._one_bound([*bounds, expansion.error] if expansion.error else bounds)

    def _power(self, base: Expansion, exponent: int) -> Expansion:
        if 0 < exponent <= 8:
            return functools.reduce(self._multiply, [base] * exponent)
        (monomial, lead), rest = self.leading(base)
        first = self.scale.combined(CONSTANT, monomial, number(exponent)), lead**exponent
        return self._multiply(Expansion((first,)), self._taylor(_Z**exponent, ONE, rest))

    def _root(self, base: Expansion, degree: int) -> Expansion:
        if base == Expansion():
            return base
        (monomial, lead), rest = self.leading(base)
        if self.scale.sign(lead) < 0:
            raise OutOfReachError
        first = self.scale.combined(CONSTANT, monomial, number(1, degree)), root(lead, degree)
        return self._multiply(Expansion((first,)), self._taylor(root(_Z, degree), ONE, rest))

    def _exp(self, exponent: Expansion) -> Expansion:
        growing, constant, rest = self.split(exponent)
        monomial = functools.reduce(
            self.scale.combined, (exponential(*s) for s in growing), CONSTANT
        )
        first = Expansion(((monomial, exp(constant)),))
        return self._multiply(first, self._taylor(exp(_Z), NOUGHT, rest))

    def _log(self, argument: Expansion) -> Expansion:
        (monomial, lead), rest = self.leading(argument)
        if self.scale.sign(lead) < 0:
            raise OutOfReachError
        summands = [(logarithm(key), exponent) for key, exponent in monomial]
        if not all(self.scale.is_positive_from_start(level) for level, _ in summands):
            self.from_start = False
        first = Expansion((*summands, (CONSTANT, log(lead))))
        return self._add([first, self._taylor(log(_Z), ONE, rest)])

    def _is_analytic(self, function: Term, centre: Term) -> bool:
        needs = requirements(function, smooth=True)
        return all(self._algebra.signs(substitute(t, {_Z: centre})) <= signs for t, signs in needs)

    def _taylor(self, function: Term, centre: Term, rest: Expansion) -> Expansion:
        """function(centre + rest), for a function of `_Z` and a rest that is bounded."""
        if not self._is_analytic(function, centre):
            raise OutOfReachError
        if (magnitude := self._magnitude(rest)) is None:
            return self.expand(substitute(function, {_Z: centre}))
        around = self._ball(centre) + arb(0, self.reach(rest))
        others = {v: self._ball(v) for v in function.free - {_Z}}
        series: Value = None
        if all(ball.is_finite() for ball in (around, *others.values())):
            line = arb_series([around, 1], prec=self._length + 1)
            series = Run({**others, _Z: line}).all_of([function])[function]
        # Past its precision, a series reads as exactly 0.
        is_bounded = type(series) is arb_series and series.prec > self._length
        if not self.vanishes(rest):
            if not is_bounded:
                raise OutOfReachError
            value = constant_of(series)
            middle = fmpq(*float(value).as_integer_ratio()) if abs(value) < 1e300 else fmpq(0)
            return Expansion(_constant(number(middle)).summands, (CONSTANT, abs(value - middle)))
        total = Expansion()
        for degree in reversed(range(self._length)):
            scale = substitute(_taylor_coefficient(function, degree), {_Z: centre})
            total = self._add([self._multiply(total, rest), _constant(scale)])
        size = (
            abs(series[self._length]) * magnitude[1].upper() ** self._length if is_bounded else NAN
        )
        order = self.scale.combined(CONSTANT, magnitude[0], number(self._length))
        return self._add([total, Expansion((), (order, size))])


@functools.lru_cache(maxsize=1024)
def _taylor_coefficient(function: Term, degree: int) -> Term:
    if degree == 0:
        return function
    return algebra(domain()).normal(
        derivative(_taylor_coefficient(function, degree - 1), _Z) / degree
    )
