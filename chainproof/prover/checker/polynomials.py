"""Quotients of polynomials in atoms, such as theta, exp(y/2) and erf(y).

Atoms are treated as independent, apart from root(b, q)^q = b and cos^2 = 1 - sin^2. So a numerator
that is 0 proves an identity, and one that is not proves nothing. A denominator in lowest terms
divides a product of those in the term, and so is not 0 wherever the term has a value.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx

from chainproof.expressions.primitives import exp, root
from chainproof.expressions.terms import (
    ANY_SIGN,
    ONE,
    OutOfReachError,
    Signs,
    Term,
    add,
    call,
    factors,
    in_order,
    is_call,
    multiply,
    sign_of,
)
from chainproof.prover.checker.domain import Span
from chainproof.runtime.deadline import check_budget

# Flint cannot be interrupted, so it is only given work that ends soon.
_MOST_PRODUCTS = 400_000
_MOST_DEGREE = 2000
_MOST_MAPPED = 20_000
_MOST_FRACTIONS = 5
_MOST_FACTORED_TERMS, _MOST_FACTORED_DEGREE = 1500, 150
# exp(a y) and exp(b y) are powers of one atom if a/b is a fraction this simple.
_MOST_STEPS = 256


class Quotient(NamedTuple):
    top: fmpq_mpoly
    bottom: fmpq_mpoly


def scale_and_shape(term: Term) -> tuple[fmpq, Term]:
    first, *rest = factors(term)
    return (first.value, multiply(*rest)) if first.op == "number" else (fmpq(1), term)


class Field:
    """The atoms of some terms, which `unfold` has already reduced to arithmetic on atoms."""

    def __init__(self, terms: Iterable[Term], unfold: Callable[[Term], Term]) -> None:
        self._unfold = unfold
        self._seen: set[Term] = set()
        self._leaves: list[Term] = []
        for term in terms:
            self._collect(term)
        self._powers = _as_powers(self._leaves)
        self.atoms = in_order({atom for atom, _ in self._powers.values()})
        self._ring = fmpq_mpoly_ctx.get(("a", max(len(self.atoms), 1)), "lex")
        self._one = self._ring.constant(1)
        self._value = functools.cache(self._evaluate)

    def _collect(self, node: Term) -> None:
        if node.op in ("infinity", "undefined", "integral") or "unknown" in node.kinds:
            raise OutOfReachError
        if node.op == "number" or node in self._seen:
            return
        self._seen.add(node)
        if node.op in ("add", "multiply", "power"):
            for argument in node.args:
                self._collect(argument)
            return
        self._leaves.append(node)
        if relation := self.relation(node):
            self._collect(relation[1])

    def relation(self, atom: Term) -> tuple[int, Term] | None:
        """A power of the atom, and what that equals."""
        if is_call(atom, "root"):
            return int(atom.args[1].value), self._unfold(atom.args[0])
        return (2, 1 - call("sin", *atom.args) ** 2) if is_call(atom, "cos") else None

    def _evaluate(self, node: Term) -> Quotient:
        if node.op == "number":
            return Quotient(self._one * node.value, self._one)
        if node.op == "power":
            return _power(self._value(node.args[0]), node.value)
        if node.op in ("add", "multiply"):
            return functools.reduce(
                _sum if node.op == "add" else _product, map(self._value, node.args)
            )
        atom, exponent = self._powers[node]
        return _power(Quotient(self._ring.gen(self.atoms.index(atom)), self._one), exponent)

    def quotient(self, term: Term) -> Quotient:
        """In lowest terms, with a denominator whose leading coefficient is 1."""
        value = self._value(term)
        for index, atom in reversed(list(enumerate(self.atoms))):
            if relation := self.relation(atom):
                value = self._lowered(value, index, relation[0], self._value(relation[1]))
        lead = value.bottom.leading_coefficient()
        return Quotient(value.top / lead, value.bottom / lead)

    def _lowered(self, value: Quotient, index: int, order: int, equals: Quotient) -> Quotient:
        """Use atom^order = equals, and clear the atom from a denominator that it divides."""
        atom = self._ring.gen(index)
        spare = atom ** (-min(by_power(value.bottom, index)) % order)
        if spare.is_one() and max(part.degrees()[index] for part in value) < order:
            return value

        def lowered(polynomial: fmpq_mpoly) -> Quotient:
            parts = (
                _product(
                    Quotient(scale * atom ** (n % order), self._one), _power(equals, n // order)
                )
                for n, scale in by_power(polynomial * spare, index).items()
            )
            return functools.reduce(_sum, parts, Quotient(0 * self._one, self._one))

        return _product(lowered(value.top), _power(lowered(value.bottom), -1))

    def term(self, polynomial: fmpq_mpoly) -> Term:
        return add(*(scale * self.monomial(powers) for powers, scale in _terms(polynomial)))

    def monomial(self, powers: Sequence[int]) -> Term:
        """A product of powers of the atoms, with its exponentials gathered into one."""
        used = [(atom, n) for atom, n in zip(self.atoms, powers, strict=False) if n]
        exponents = [atom.args[0] * n for atom, n in used if is_call(atom, "exp")]
        plain = (atom**n for atom, n in used if not is_call(atom, "exp"))
        return multiply(*plain, exp(add(*exponents)) if exponents else ONE)

    def summands(self, value: Quotient) -> list[tuple[fmpq, Term]]:
        """Fractions and shapes, whose products add up to the quotient."""
        content = value.bottom.term_content()
        ((shift, _),), bottom = _terms(content), value.bottom / content
        whole, rest = divmod(value.top, bottom)
        if len(rest) > _MOST_FRACTIONS:
            lead = rest.leading_coefficient()
            return [
                *self.summands(Quotient(whole, content)),
                (lead, self.term(rest / lead) / self.term(value.bottom)),
            ]
        return [
            (scale, self.monomial([n - k for n, k in zip(powers, shift, strict=True)]) * weight)
            for part, weight in ((whole, ONE), (rest, 1 / self.term(bottom)))
            for powers, scale in _terms(part)
        ]

    def factors(self, value: Quotient) -> tuple[fmpq, list[tuple[fmpq_mpoly, int]]]:
        """A fraction and powers of polynomials, whose product is the quotient."""
        scale, found = fmpq(1), []
        for polynomial, side in zip(value, (1, -1), strict=True):
            content = polynomial.term_content() if polynomial else self._one
            rest = polynomial / content
            if len(rest) <= _MOST_FACTORED_TERMS and rest.total_degree() <= _MOST_FACTORED_DEGREE:
                constant, parts = rest.factor()
            else:
                constant, parts = fmpq(1), [(rest, 1)]
            parts += [
                (a, n) for a, n in zip(self._ring.gens(), content.degrees(), strict=True) if n
            ]
            scale *= constant**side
            found += [(part, side * int(n)) for part, n in parts]
        return scale, found


def _as_powers(leaves: list[Term]) -> dict[Term, tuple[Term, int]]:
    """Each leaf as a whole power of an atom."""
    found = {leaf: (leaf, 1) for leaf in leaves}
    families: dict[tuple[str, Term], list[tuple[fmpq, Term]]] = {}
    for leaf in leaves:
        if is_call(leaf, "exp"):
            scale, shape = scale_and_shape(leaf.args[0])
            families.setdefault(("exp", shape), []).append((scale, leaf))
        elif is_call(leaf, "root"):
            families.setdefault(("root", leaf.args[0]), []).append((1 / leaf.args[1].value, leaf))
    for (name, shape), members in families.items():
        groups: list[tuple[fmpq, list[tuple[fmpq, Term]]]] = []
        for scale, leaf in sorted(members, key=lambda member: abs(member[0])):
            if groups and abs(scale) <= _MOST_STEPS * (unit := _common_unit(groups[-1][0], scale)):
                groups[-1] = unit, [*groups[-1][1], (scale, leaf)]
            else:
                groups.append((abs(scale), [(scale, leaf)]))
        for unit, group in groups:
            atom = exp(unit * shape) if name == "exp" else root(shape, int(unit.q))
            found |= {leaf: (atom, int(scale / unit)) for scale, leaf in group}
    return found


def _common_unit(a: fmpq, b: fmpq) -> fmpq:
    return fmpq(a.p.gcd(b.p), a.q.lcm(b.q))


def _terms(polynomial: fmpq_mpoly) -> list[tuple[list[int], fmpq]]:
    return [([*map(int, powers)], scale) for powers, scale in polynomial.terms()]


def by_power(polynomial: fmpq_mpoly, index: int) -> dict[int, fmpq_mpoly]:
    """The coefficient of each power of one atom."""
    groups: dict[int, dict[tuple[int, ...], fmpq]] = {}
    for powers, scale in polynomial.terms():
        groups.setdefault(int(powers[index]), {})[*powers[:index], 0, *powers[index + 1 :]] = scale
    return {power: polynomial.context().from_dict(terms) for power, terms in groups.items()}


def _times(first: fmpq_mpoly, second: fmpq_mpoly) -> fmpq_mpoly:
    if first.is_one() or second.is_one():
        return second if first.is_one() else first
    check_budget()
    degree = first.total_degree() + second.total_degree()
    if len(first) * len(second) > _MOST_PRODUCTS or degree > _MOST_DEGREE:
        raise OutOfReachError
    return first * second


def _raised(polynomial: fmpq_mpoly, power: int) -> fmpq_mpoly:
    if power > _MOST_DEGREE:
        raise OutOfReachError
    if len(polynomial) <= 1 or power <= 1:
        return polynomial**power
    return functools.reduce(_times, [polynomial] * power)


def _lowest_terms(top: fmpq_mpoly, bottom: fmpq_mpoly) -> Quotient:
    if bottom.is_one():
        return Quotient(top, bottom)
    if len(top) * len(bottom) > 10 * _MOST_PRODUCTS:
        raise OutOfReachError
    common = top.gcd(bottom)
    return Quotient(top, bottom) if common.is_one() else Quotient(top / common, bottom / common)


def _sum(first: Quotient, second: Quotient) -> Quotient:
    if first.bottom == second.bottom:
        return _lowest_terms(first.top + second.top, first.bottom)
    left, right = _lowest_terms(first.bottom, second.bottom)
    top = _times(first.top, right) + _times(second.top, left)
    return _lowest_terms(top, _times(first.bottom, right))


def _product(first: Quotient, second: Quotient) -> Quotient:
    return _lowest_terms(_times(first.top, second.top), _times(first.bottom, second.bottom))


def _power(value: Quotient, power: int) -> Quotient:
    top, bottom = value if power >= 0 else value[::-1]
    if bottom.is_zero():
        raise OutOfReachError
    return Quotient(_raised(top, abs(power)), _raised(bottom, abs(power)))


def coefficient_signs(polynomial: fmpq_mpoly, spans: Mapping[int, Span]) -> Signs:
    """Map each atom's span onto (0, oo). Coefficients of one sign then give the polynomial's."""
    mapped = polynomial
    for index, (low, high, *_) in spans.items():
        if (low is None and high is None) or polynomial.degrees()[index] * len(
            mapped
        ) > _MOST_MAPPED:
            return ANY_SIGN
        u = polynomial.context().gen(index)
        top = high - u if low is None else low + (u if high is None else high * u)
        bottom = u**0 if low is None or high is None else 1 + u
        if top != u or not bottom.is_one():
            parts = by_power(mapped, index)
            degree = max(parts, default=0)
            images = (
                _times(c, _raised(top, n) * _raised(bottom, degree - n)) for n, c in parts.items()
            )
            mapped = sum(images, 0 * u)
    signs = Signs(map(sign_of, mapped.coeffs()))
    if len(signs) != 1:
        return ANY_SIGN
    # Such a polynomial is 0 at a point only if it is 0 at a corner that the spans reach.
    ends = {i: [end for end, is_open in (s[::2], s[1::2]) if not is_open] for i, s in spans.items()}
    ends = {index: reached for index, reached in ends.items() if reached}
    if math.prod(map(len, ends.values())) > 256:
        return signs | {0}
    corners = (dict(zip(ends, corner, strict=True)) for corner in itertools.product(*ends.values()))
    return signs | {0} if any(polynomial.subs(at).is_zero() for at in corners) else signs
