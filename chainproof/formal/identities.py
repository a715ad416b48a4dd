"""Formulas as quotients of polynomials in atoms, with the steps that let Coq find the same ones.

The steps are those of `coq/LinkFacts.v`. Coq checks each, so nothing here is trusted.
"""

import functools
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly

from chainproof.expressions.primitives import DERIVED, exp, log, root
from chainproof.expressions.terms import (
    OutOfReachError,
    Term,
    add,
    call,
    in_order,
    is_call,
    multiply,
    number,
    rebuilt,
    rewritten,
)
from chainproof.formal.syntax import argument, coq_text, listed
from chainproof.prover.checker.polynomials import Field, Quotient, scale_and_shape

# The sum of each fraction times its shape.
Multiples = tuple[tuple[fmpq, Term], ...]

# A higher root is an atom with no relation to its base.
_MOST_ROOT_DEGREE = 360
_MOST_POWER = 512

# Coq's definitions of these functions, whose parts it must know.
_DEFINITIONS: dict[str, Callable[..., Term]] = {
    "root": lambda base, degree: exp(log(base) / degree),
    "real_power": lambda base, exponent: exp(exponent * log(base)),
    "tanh": lambda z: call("sinh", z) / call("cosh", z),
    **{name: DERIVED[name].definition for name in ("sinh", "cosh")},
}


class Polynomial(NamedTuple):
    """A sum of constants times monomials, which are products of the atoms that hold y."""

    coefficients: dict[Term, Term]

    @property
    def term(self) -> Term:
        return add(*(self.coefficients[m] * m for m in in_order(self.coefficients)))


class Identities:
    """`sign` must show Coq the sign that a term has for every y, or raise `OutOfReachError`.

    Likewise `nonzero`, that a term is not 0 away from the link's gaps.
    """

    def __init__(self, sign: Callable[[Term], int], nonzero: Callable[[Term], object]) -> None:
        self._sign, self._nonzero = sign, nonzero
        self._steps: list[str | Term | Multiples] = []
        # Every exponential of a multiple of a shape is a whole power of exp(unit * shape).
        self._units: dict[Term, fmpq] = {}
        self.unfolded = functools.cache(self._unfolded)
        self.factors = functools.cache(self._factors)
        self._relate = functools.cache(self._add_product)
        self._logarithm = functools.cache(self._add_logarithm)

    def record(self, step: str, *terms: Term) -> None:
        """Add a step, after those that Coq needs to read its terms."""
        self._steps.append(" ".join([step, *map(self.readable, terms)]))

    def readable(self, term: Term) -> str:
        """The term for Coq, which the steps so far let it bring to a fraction."""
        self.unfolded(term)
        return argument(term)

    def steps(self) -> Iterator[str]:
        """The units are final only now."""
        for step in self._steps:
            if isinstance(step, str):
                yield step
            elif isinstance(step, tuple):
                units = ((scale, shape, self._units[shape]) for scale, shape in step)
                parts = (f"(({s / unit})%Z, {coq_text(unit * shape)})" for s, shape, unit in units)
                yield f"Product {listed(parts)}"
            elif not is_call(step, "log"):
                yield f"Exponential {argument(self._units[step] * step)}"
            elif self._units[step] != 1:
                yield f"Root {argument(step.args[0])} {self._units[step].q}"

    def in_atoms(self, term: Term) -> Term:
        """The term with few distinct exponentials, which are what Coq's intervals find slow."""

        def as_power(node: Term) -> Term:
            if is_call(node, "exp"):
                scale, shape = scale_and_shape(node.args[0])
                power = scale / self._units.get(shape, scale)
                if power.q == 1 and 1 < power <= _MOST_POWER:
                    return exp(self._units[shape] * shape) ** int(power)
            return node

        return rewritten(term, as_power)

    def is_zero(self, term: Term) -> bool:
        field, value = self._quotient(term)
        return not _collected(field.atoms, value.top).coefficients

    def factored(self, term: Term) -> Term:
        scale, powers = self.factors(term)
        form = scale * multiply(*(polynomial.term**power for polynomial, power in powers))
        self.unfolded(form)
        return form

    def _quotient(self, term: Term) -> tuple[Field, Quotient]:
        field = Field([self.unfolded(term)], self.unfolded)
        return field, field.quotient(self.unfolded(term))

    def _factors(self, term: Term) -> tuple[fmpq, list[tuple[Polynomial, int]]]:
        field, value = self._quotient(term)
        scale, parts = field.factors(value)
        powers = [(_collected(field.atoms, part), power) for part, power in parts]
        return scale, sorted(powers, key=lambda entry: entry[0].term.rank)

    def _unfolded(self, node: Term) -> Term:
        """Arithmetic on atoms."""
        if node.op == "power" and node.value < 0:
            self._nonzero(node.args[0])
        if node.op != "call" or not node.args:
            return rebuilt(node, map(self.unfolded, node.args))
        if node.value in _DEFINITIONS:
            return self.unfolded(_DEFINITIONS[node.value](*node.args))
        if node.value == "log":
            multiples = self._relate(self._log_multiples(node.args[0]))
            return add(*(scale * shape for scale, shape in multiples))
        field, value = self._quotient(node.args[0])
        if not value.bottom.is_one():
            self._sign(field.term(value.bottom))  # An atom has no gaps.
        return multiply(*(self._exp(*part) for part in self._relate(tuple(field.summands(value)))))

    def _exp(self, scale: fmpq, shape: Term) -> Term:
        if not is_call(shape, "log") or scale.q > _MOST_ROOT_DEGREE:
            return exp(scale * shape)
        base = self.unfolded(shape.args[0]) if scale.q == 1 else root(shape.args[0], int(scale.q))
        return base ** int(scale.p)

    def _log_multiples(self, z: Term) -> Multiples:
        if self._sign(z) < 0:
            raise OutOfReachError
        scale, powers = self.factors(z)
        found = [
            (fmpq(side * count), self._logarithm(number(prime)))
            for part, side in ((abs(scale.p), 1), (scale.q, -1))
            for prime, count in part.factor_smooth(16)
        ]
        for polynomial, power in powers:
            if is_call(factor := polynomial.term, "exp"):
                scale, shape = scale_and_shape(factor.args[0])
            elif is_call(factor, "root"):
                scale, shape = 1 / factor.args[1].value, self._logarithm(factor.args[0])
            else:
                scale, shape = fmpq(1), self._logarithm(self._sign(factor) * factor)
            found.append((power * scale, shape))
        return tuple(found)

    def _add_logarithm(self, positive: Term) -> Term:
        self.record("Logarithm", positive)
        return log(positive)

    def _add_product(self, multiples: Multiples) -> Multiples:
        for scale, shape in multiples:
            if shape not in self._units:
                if not is_call(shape, "log"):
                    self.unfolded(shape)
                self._steps.append(shape)
            unit = self._units.get(shape, fmpq(1) if is_call(shape, "log") else scale)
            self._units[shape] = fmpq(unit.p.gcd(scale.p), unit.q.lcm(scale.q))
        self._steps.append(multiples)
        return multiples


def _collected(atoms: Sequence[Term], polynomial: fmpq_mpoly) -> Polynomial:
    """In a form that does not depend on which power of an exponential is the atom."""
    groups: dict[Term, list[Term]] = {}
    for powers, scale in polynomial.terms():
        used = ((atom, int(n)) for atom, n in zip(atoms, powers, strict=False) if n)
        parts = in_order(exp(n * a.args[0]) if is_call(a, "exp") else a**n for a, n in used)
        monomial = multiply(*(part for part in parts if part.free))
        constant = scale * multiply(*(part for part in parts if not part.free))
        groups.setdefault(monomial, []).append(constant)
    return Polynomial({monomial: add(*in_order(terms)) for monomial, terms in groups.items()})
