"""Exact algebra on one domain: identities, normal forms and the signs that these make evident.

Every rewriting here has a value, and the same one, wherever the term that it replaces has one.
"""

import contextlib
import functools
from collections.abc import Iterable

from flint import fmpq, fmpq_mpoly

from chainproof.expressions.balls import ball_sign, enclose, sharpened
from chainproof.expressions.primitives import (
    MOST_DEGREE,
    PI,
    PRIMITIVES,
    exp,
    log,
    requirements,
    root,
)
from chainproof.expressions.terms import (
    ANY_SIGN,
    INFINITY,
    NEGATIVE,
    NONZERO,
    NOUGHT,
    ONE,
    POSITIVE,
    TOTALS,
    UNDEFINED,
    ZERO,
    OutOfReachError,
    Signs,
    Term,
    add,
    call,
    cases,
    is_call,
    is_whole,
    multiply,
    number,
    opened,
    rebuilt,
    rewritten,
    sign_of,
    substitute,
    tape,
    times,
    total,
)
from chainproof.prover.checker.domain import Domain, Span, domain
from chainproof.prover.checker.polynomials import (
    Field,
    Quotient,
    coefficient_signs,
    scale_and_shape,
)

_MOST_WRITTEN_OUT = 256
_MOST_ANGLES, _MOST_MULTIPLE = 3, 8
Powers = list[tuple[Term, int]]


class Algebra:
    """Get one from `algebra`. A method raises `OutOfReachError` where a term is too large."""

    def __init__(self, where: Domain) -> None:
        self.where = where
        self.unfolded = functools.cache(self._unfolded)
        self.quotient = functools.cache(self._quotient)
        self.normal = functools.cache(self._normal)
        self.factors = functools.cache(self._factors)
        self.signs = functools.cache(self._signs)

    def field(self, terms: Iterable[Term]) -> Field:
        return Field(map(self.unfolded, terms), self.unfolded)

    def _quotient(self, term: Term) -> tuple[Field, Quotient]:
        return _as_quotient(*self._form(term))

    def _form(self, term: Term) -> tuple[Term, "Algebra"]:
        """Only the base of a root is unfolded further, so the rest is alike on every domain."""
        form = self.unfolded(term)
        has_roots = any(is_call(node, "root") and node.free for node in tape(form))
        return form, self if has_roots else algebra(domain())

    def is_zero(self, term: Term) -> bool:
        try:
            return term is NOUGHT or self.quotient(term)[1].top.is_zero()
        except OutOfReachError:
            return False

    def _normal(self, term: Term) -> Term:
        """Terms that this algebra sees to be equal mostly have one normal form."""
        if term.op == "number":
            return term
        field, value = self.quotient(term)
        if len(value.bottom) == 1:
            return add(*(scale * shape for scale, shape in field.summands(value)))
        return field.term(value.top) / field.term(value.bottom)

    def _factors(self, term: Term) -> tuple[fmpq, Powers]:
        _, scale, parts = _as_factors(*self._form(term))
        return scale, [(factor, power) for factor, _, power in parts]

    def factored(self, term: Term) -> Term:
        scale, powers = self.factors(term)
        return scale * _product(powers)

    def _signs(self, term: Term) -> Signs:
        """They include every sign that the term takes on the domain."""
        found = self.where.signs(term)
        with contextlib.suppress(OutOfReachError):
            if len(found) > 1 and term.op == "multiply":
                found &= times(*map(self.signs, term.args))
            if len(found) > 1:
                field, scale, parts = _as_factors(*self._form(term))
                each = (power_signs(self._of_factor(field, f, part), n) for f, part, n in parts)
                found &= times(*each, Signs({sign_of(scale)}))
        return found & _number_signs(term) if len(found) > 1 and not term.free else found

    def _of_factor(self, field: Field, term: Term, polynomial: fmpq_mpoly) -> Signs:
        found = self.where.signs(term) & self._given.get(term, ANY_SIGN)
        if len(found) > 1 and not term.free:
            return _number_signs(term)
        if len(found) > 1 and (gap := _gap_inside(term)) is not None:
            found &= self.signs(gap)
        if len(found) > 1:
            used = [index for index, degree in enumerate(polynomial.degrees()) if degree]
            found &= coefficient_signs(polynomial, {i: self.span(field.atoms[i]) for i in used})
        return found

    @functools.cached_property
    def _given(self) -> dict[Term, Signs]:
        """What the conditions say of single factors, however they are written."""
        found: dict[Term, Signs] = {}
        plain = algebra(domain())
        for term, signs in self.where.conditions:
            with contextlib.suppress(OutOfReachError):
                scale, powers = plain.factors(term)
                rest = [(f, n) for f, n in powers if plain.signs(f) != POSITIVE]
                if [n for _, n in rest] == [1] and scale != 0:
                    own = times(signs, Signs({sign_of(scale)}))
                    found[rest[0][0]] = own & found.get(rest[0][0], own)
        return found

    def resolved(self, term: Term) -> Term:
        """The term without the cases that cannot arise."""

        def resolve(node: Term) -> Term:
            if node.op != "cases":
                return node
            possible = {node.args[sign + 2] for sign in self.signs(node.args[0])}
            return possible.pop() if len(possible) == 1 else node

        return rewritten(term, resolve) if "cases" in term.kinds else term

    def has_no_value(self, term: Term) -> bool:
        """Whether it evidently has none, anywhere on the domain."""
        if term.op == "cases":
            branches = (term.args[sign + 2] for sign in self.signs(term.args[0]))
            return self.has_no_value(term.args[0]) or all(map(self.has_no_value, branches))
        if term.op in TOTALS or "unknown" in term.kinds:
            return False
        fails = (self.signs(part).isdisjoint(signs) for part, signs in requirements(term))
        return term is UNDEFINED or any(map(self.has_no_value, term.args)) or any(fails)

    def span(self, atom: Term) -> Span:
        if atom.op == "variable":
            return self.where.span(atom)
        return Span(*self.where.interval(atom).fractions())

    def _unfolded(self, node: Term) -> Term:
        """Arithmetic on atoms, whose arguments are in normal form."""
        match node.op:
            case "variable":
                span = self.where.span(node)
                return number(span.low) if span.is_point else node
            case "add" | "multiply" | "power":
                return rebuilt(node, map(self.unfolded, node.args))
            case "cases":
                return self._cases(*node.args)
            case "sum":
                return self._sum(*opened(node))
            case "call" if formula := PRIMITIVES[node.value].formula:
                return self.unfolded(formula(*node.args))
            case "call" if node.args:
                return self._call(node.value, *map(self.normal, node.args))
        return node

    def _cases(self, test: Term, *branches: Term) -> Term:
        if len(possible := {branches[sign + 1] for sign in self.signs(test)}) == 1:
            return self.unfolded(possible.pop())
        forms = list(branches)
        for index, branch in enumerate(branches):
            with contextlib.suppress(OutOfReachError):
                forms[index] = self.normal(branch)
        way = self._orientation(test)
        return cases(self.normal(way * test), *forms[::way])

    def _orientation(self, term: Term) -> int:
        """Of a term and its negative, just one gets -1."""
        top = self.quotient(term)[1].top
        return -1 if top and top.leading_coefficient() < 0 else 1

    def _summands(self, term: Term) -> list[tuple[fmpq, Term]]:
        field, value = self.quotient(term)
        return field.summands(value)

    def _call(self, name: str, z: Term, *orders: Term) -> Term:
        record = PRIMITIVES[name]
        if z.op == "number" and z.value in record.exact:
            return self.unfolded(record.exact[z.value])
        if record.parity and self._orientation(z) < 0:
            return record.parity * self.unfolded(call(name, -z))
        match name:
            case "exp":
                return multiply(*(self._exp(*summand) for summand in self._summands(z)))
            case "log":
                return self._log(z)
            case "root":
                return self._root(z, int(orders[0].value))
            case "sin" | "cos" if len(angles := self._summands(z)) <= _MOST_ANGLES:
                return _sine_and_cosine(angles)[name == "cos"]
            case "atan" if self.signs(z) in (POSITIVE, NEGATIVE) and self._is_inverted(z):
                return min(self.signs(z)) * PI / 2 - self.unfolded(call("atan", 1 / z))
            case "loggamma":
                return self._loggamma(z)
            case "floor":
                return self._floor(z)
        return call(name, z, *orders)

    def _is_inverted(self, term: Term) -> bool:
        """Of a term and its reciprocal, at most one is."""

        def size(term: Term) -> tuple[int, ...]:
            value = self.quotient(term)[1]
            height = int(value.top.leading_coefficient().q)
            return int(value.bottom.total_degree()), len(value.bottom), height

        return size(term) > size(1 / term)

    def _exp(self, scale: fmpq, shape: Term) -> Term:
        if is_call(shape, "log") and scale.q <= MOST_DEGREE and abs(scale) < _MOST_WRITTEN_OUT:
            base = shape.args[0] if scale.q == 1 else root(shape.args[0], int(scale.q))
            return self.unfolded(base) ** int(scale.p)
        return exp(scale * shape)

    def _positive_factors(self, term: Term, or_zero: bool) -> tuple[Powers, Term]:
        """Powers of factors that are evidently positive, and what is left of the term."""
        scale, powers = self.factors(term)
        if scale == 0:
            raise OutOfReachError
        found = [
            (number(prime), side * int(count))
            for part, side in ((abs(scale.p), 1), (scale.q, -1))
            for prime, count in part.factor_smooth(16)
        ]
        rest = ONE * sign_of(scale)
        for factor, power in powers:
            signs = self.signs(factor) - ZERO if or_zero else self.signs(factor)
            if signs in (POSITIVE, NEGATIVE):
                found.append((factor if 1 in signs else self.normal(-factor), power))
                rest *= min(signs) ** (power % 2)
            else:
                rest *= factor**power
        return found, self.normal(rest)

    def _log(self, z: Term) -> Term:
        def of_factor(factor: Term) -> Term:
            if is_call(factor, "root"):
                return self.unfolded(log(factor.args[0]) / factor.args[1])
            return self.unfolded(factor.args[0]) if is_call(factor, "exp") else log(factor)

        powers, rest = self._positive_factors(z, or_zero=False)
        return add(
            *(n * of_factor(factor) for factor, n in powers), NOUGHT if rest is ONE else log(rest)
        )

    def _root(self, z: Term, degree: int) -> Term:
        def of_power(factor: Term, power: int) -> Term:
            if is_call(factor, "exp"):
                return self.unfolded(exp(factor.args[0] * fmpq(power, degree)))
            if power % degree == 0:
                return self.unfolded(factor) ** (power // degree)
            if is_call(factor, "root"):
                return root(factor.args[0], degree * int(factor.args[1].value)) ** power
            return root(factor, degree) ** power

        # Where one factor is 0, what is left may be negative, and have no root.
        powers, rest = self._positive_factors(z, or_zero=True)
        if rest is not ONE:
            powers, rest = self._positive_factors(z, or_zero=False)
        return multiply(
            *(of_power(*power) for power in powers), ONE if rest is ONE else root(rest, degree)
        )

    def _loggamma(self, z: Term) -> Term:
        """Gamma(z) = (z - 1) Gamma(z - 1), for as long as z - 1 is evidently positive."""
        constant = sum((scale for scale, shape in self._summands(z) if shape is ONE), fmpq(0))
        if 1 <= constant < _MOST_WRITTEN_OUT // 2 and self.signs(z - 1) == POSITIVE:
            return self.unfolded(call("loggamma", z - 1) + log(z - 1))
        return call("loggamma", z)

    def _floor(self, z: Term) -> Term:
        if is_whole(z):
            return self.unfolded(z)
        low = z.value if z.op == "number" else self.span(z).low
        if low is not None and self.signs(z - low.floor() - 1) == NEGATIVE:
            return number(low.floor())
        return call("floor", z)

    def _sum(self, body: Term, index: Term, low: Term, high: Term) -> Term:
        low, high = (end if end.op == "infinity" else self.normal(end) for end in (low, high))
        if low.op == high.op == "number" and high.value - low.value < _MOST_WRITTEN_OUT:
            places = map(number, range(int(low.value), int(high.value) + 1))
            return add(*(self.unfolded(substitute(body, {index: place})) for place in places))

        def with_constants_outside(body: Term) -> tuple[Term, Term]:
            scale, powers = self.factors(body)
            still = [(f, n) for f, n in powers if index not in f.free and self.signs(f) <= NONZERO]
            moving = _product([power for power in powers if power not in still])
            inside = NOUGHT if scale == 0 else total(self.normal(moving), index, low, high)
            return scale * _product(still), inside

        ways = (1, -1) if (low, high) == (-INFINITY, INFINITY) else (1,)
        forms = (with_constants_outside(substitute(body, {index: way * index})) for way in ways)
        outside, inside = min(forms, key=lambda form: form[1].rank)
        return self.unfolded(outside) * inside


algebra = functools.lru_cache(maxsize=512)(Algebra)


@functools.lru_cache(maxsize=2**13)
def _as_quotient(form: Term, exact: Algebra) -> tuple[Field, Quotient]:
    field = Field([form], exact.unfolded)
    return field, field.quotient(form)


@functools.lru_cache(maxsize=2**12)
def _as_factors(
    form: Term, exact: Algebra
) -> tuple[Field, fmpq, list[tuple[Term, fmpq_mpoly, int]]]:
    field, value = _as_quotient(form, exact)
    scale, parts = field.factors(value)
    return field, scale, [(field.term(part), part, power) for part, power in parts]


def _product(powers: Powers) -> Term:
    return multiply(*(factor**power for factor, power in powers))


def _gap_inside(term: Term) -> Term | None:
    """If F rises, F(a) - F(b) has the sign of a - b; if it is odd, F(a) + F(b) that of a + b."""
    if term.op != "add" or len(term.args) != 2:
        return None
    (c, first), (d, second) = map(scale_and_shape, term.args)
    if abs(c) != abs(d) or first.op != "call" or not is_call(second, first.value):
        return None
    record = PRIMITIVES[first.value]
    if not record.slope or first.args[1:] != second.args[1:] or (c == d and record.parity != -1):
        return None
    return record.slope * (c * first.args[0] + d * second.args[0])


def power_signs(signs: Signs, power: int) -> Signs:
    return Signs(sign ** abs(power) for sign in signs if sign or power > 0)


@functools.lru_cache(maxsize=4096)
def _number_signs(term: Term) -> Signs:
    sign, _ = sharpened(lambda: ball_sign(enclose([term], {})[0]), lambda sign: sign is not None)
    return ANY_SIGN if sign is None else Signs({sign})


def _sine_and_cosine(angles: list[tuple[fmpq, Term]]) -> tuple[Term, Term]:
    """Of a sum of multiples of shapes, by the addition formulas."""
    (scale, shape), *others = angles
    if shape is PI and not others:
        quarters, scale = int((2 * scale).floor()), scale - fmpq((2 * scale).floor(), 2)
        sine, cosine = (
            (call(name, scale * PI) for name in ("sin", "cos")) if scale else (NOUGHT, ONE)
        )
        return [(sine, cosine), (cosine, -sine), (-sine, -cosine), (-cosine, sine)][quarters % 4]
    if not others and shape.free and scale.q == 1 and 1 < abs(scale) <= _MOST_MULTIPLE:
        scale, others = fmpq(sign_of(scale)), [(scale - sign_of(scale), shape)]
    if not others:
        return sign_of(scale) * call("sin", abs(scale) * shape), call("cos", abs(scale) * shape)
    (a, b), (c, d) = _sine_and_cosine([(scale, shape)]), _sine_and_cosine(others)
    return a * d + b * c, b * d - a * c
