"""Formulas as quotients of polynomials in atoms, with the steps that let Coq find the same ones.

The steps are those of `coq/LinkFacts.v`. Coq checks each, so nothing here is trusted.
"""

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly

from chainproof.expressions.primitives import DERIVED, exp, log, root
from chainproof.expressions.terms import (
    ONE,
    OutOfReachError,
    Term,
    add,
    call,
    factors,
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
# The top and bottom of a quotient, then their derivatives, and so on, for l'Hopital's rule.
Chain = Sequence[tuple[Term, Term]]

# A higher root is an atom with no relation to its base.
_MOST_ROOT_DEGREE, _MOST_DEGREE_WITH_Y = 360, 6
_MOST_POWER = 512
# Coq's parser and Python's printer both recurse on each level of nesting.
_FEWEST_NESTED, _MOST_NESTED = 4, 100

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
        self._steps: list[Callable[[], str | None]] = []
        # Every exponential of a multiple of a shape is a whole power of exp(unit * shape).
        self._units: dict[Term, fmpq] = {}
        self._bases: list[Term] = []
        self.unfolded = functools.cache(self._unfolded)
        self.factors = functools.cache(self._factors)
        self._relate = functools.cache(self._add_product)
        self._logarithm = functools.cache(self._add_logarithm)

    def record(self, step: str, *terms: Term) -> None:
        """Add a step, after those that Coq needs to read its terms."""
        text = " ".join([step, *map(self.readable, terms)])
        self._steps.append(lambda: text)

    def record_bisection(self, step: str, term: Term, chain: Chain = ()) -> None:
        """For terms that Coq can read already. They go in atoms, which are final only later."""

        def text() -> str:
            start = f"{step} {argument(self.in_atoms(term))}"
            return f"{start} {self.chain_text(chain)}" if chain else start

        self._steps.append(text)

    def chain_text(self, chain: Chain) -> str:
        """Only the last pair is in atoms, as Coq knows just the others' own parts at a gap."""
        pairs = [*chain[:-1], map(self.in_atoms, chain[-1])]
        return listed(f"({', '.join(map(coq_text, pair))})" for pair in pairs)

    def readable(self, term: Term) -> str:
        """The term for Coq, which the steps so far let it bring to a fraction."""
        self.unfolded(term)
        return argument(term)

    def steps(self) -> Iterator[str]:
        """The units are final only now."""
        return filter(None, (step() for step in self._steps))

    def in_atoms(self, term: Term) -> Term:
        """The term with few distinct exponentials, which are what Coq's intervals find slow."""

        def as_power(node: Term) -> Term:
            if is_call(node, "exp"):
                scale, shape = scale_and_shape(node.args[0])
                power = scale / self._units.get(shape, scale)
                if power.q == 1 and 1 < power <= _MOST_POWER:
                    return exp(self._units[shape] * shape) ** int(power)
            return _by_horner(node) if node.op == "add" else node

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
        powers: Counter[Term] = Counter()
        found = {}
        for part, power in parts:
            for polynomial in _without_content(_collected(field.atoms, part)):
                found[polynomial.term] = polynomial
                powers[polynomial.term] += power
        return scale, [(found[term], powers[term]) for term in in_order(found) if powers[term]]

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
        most = _MOST_DEGREE_WITH_Y if shape.free else _MOST_ROOT_DEGREE
        if not is_call(shape, "log") or scale.q > most:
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
            elif (other := self._conjugate_with_logarithm(factor)) is not None:
                norm = self._log_multiples(self._sign(factor) * factor * other)
                found += [(power * scale, shape) for scale, shape in norm]
                scale, shape = fmpq(-1), log(other)
            else:
                scale, shape = fmpq(1), self._logarithm(self._sign(factor) * factor)
            found.append((power * scale, shape))
        return tuple(found)

    def _conjugate_with_logarithm(self, factor: Term) -> Term | None:
        """The logarithms of a + b sqrt(z) and a - b sqrt(z) add up to one with no such root."""
        other = conjugate(factor)
        known = (b for b in self._bases if other is not factor and conjugate(b) is not b)
        return next((b for b in known if self.is_zero(b - other) or self.is_zero(b + other)), None)

    def _add_logarithm(self, positive: Term) -> Term:
        self._bases.append(positive)
        self.record("Logarithm", positive)
        return log(positive)

    def _add_product(self, multiples: Multiples) -> Multiples:
        for scale, shape in multiples:
            if shape not in self._units:
                if not is_call(shape, "log"):
                    self.unfolded(shape)
                self._steps.append(functools.partial(self._atom_step, shape))
                self._steps.append(functools.partial(self._inverse_step, shape))
            unit = self._units.get(shape, fmpq(1) if is_call(shape, "log") else scale)
            self._units[shape] = fmpq(unit.p.gcd(scale.p), unit.q.lcm(scale.q))
        self._steps.append(functools.partial(self._product_step, multiples))
        return multiples

    def _atom_step(self, shape: Term) -> str | None:
        if not is_call(shape, "log"):
            return f"Exponential {argument(self._units[shape] * shape)}"
        degree = self._units[shape].q
        return f"Root {argument(shape.args[0])} {degree}" if degree > 1 else None

    def _inverse_step(self, shape: Term) -> str | None:
        """Coq meets exp(-y) when it mirrors a term in atoms."""
        if is_call(shape, "log") or not shape.free:
            return None
        return self._product_step(((-self._units[shape], shape),))

    def _product_step(self, multiples: Multiples) -> str:
        units = ((scale, shape, self._units[shape]) for scale, shape in multiples)
        parts = (f"(({s / unit})%Z, {coq_text(unit * shape)})" for s, shape, unit in units)
        return f"Product {listed(parts)}"


def _by_horner(total: Term) -> Term:
    """A sum of many powers of one exponential or of its inverse, nested to need only products."""
    splits = [
        Counter({a if n > 0 else 1 / a: abs(n) for a, n in powers_in(term).items() if n})
        for term in total.args
    ]
    bases = (a for split in splits for a in split if a.free)
    atoms = Counter(a for a in bases if is_call(a.args[0] if a.op == "power" else a, "exp"))
    atom = max(atoms, key=atoms.__getitem__, default=ONE)
    groups: dict[int, list[Term]] = {}
    for split in splits:
        groups.setdefault(split.pop(atom, 0), []).append(product_of(split))
    if len(groups) < _FEWEST_NESTED:
        return total

    def nested(powers: list[int]) -> Term:
        found = add(*groups[powers[0]])
        for high, low in itertools.pairwise(powers):
            found = add(*groups[low], atom ** (high - low) * found)
        return product_of({atom: powers[-1]}) * found

    powers = sorted(groups, reverse=True)
    return add(*(nested(powers[i : i + _MOST_NESTED]) for i in range(0, len(powers), _MOST_NESTED)))


def powers_in(product: Term) -> Counter[Term]:
    found: Counter[Term] = Counter()
    for factor in factors(product):
        found.update({factor.args[0]: factor.value} if factor.op == "power" else {factor: 1})
    return found


def product_of(powers: Mapping[Term, int]) -> Term:
    return multiply(*(base**power for base, power in powers.items() if power))


def conjugate(polynomial: Term) -> Term:
    """With the other sign for its largest atom that is a square root and holds y, if any is."""
    atoms = _atoms_in(polynomial)
    roots = in_order(a for a in atoms if is_call(a, "root") and a.free and a.args[1] is number(2))

    def flipped(node: Term) -> Term:
        if node.op == "call":
            return -node if node is roots[-1] else node
        return rebuilt(node, map(flipped, node.args))

    return flipped(polynomial) if roots else polynomial


def _atoms_in(node: Term) -> set[Term]:
    return {node} if node.op == "call" else set().union(*map(_atoms_in, node.args))


def _collected(atoms: Sequence[Term], polynomial: fmpq_mpoly) -> Polynomial:
    """In a form that does not depend on which exponentials are the atoms."""
    groups: dict[Term, dict[Term, fmpq]] = {}
    for powers, scale in polynomial.terms():
        used = [(atom, int(n)) for atom, n in zip(atoms, powers, strict=False) if n]
        monomial = _monomial([(atom, n) for atom, n in used if atom.free])
        constant = _monomial([(atom, n) for atom, n in used if not atom.free], merged=False)
        group = groups.setdefault(monomial, {})
        group[constant] = group.get(constant, 0) + scale
    sums = {m: [s * c for c, s in group.items() if s] for m, group in groups.items()}
    return Polynomial({m: add(*in_order(terms)) for m, terms in sums.items() if terms})


def _monomial(powers: Sequence[tuple[Term, int]], merged: bool = True) -> Term:
    """If `merged`, exp(a u) exp(b u) is exp((a + b) u)."""
    rates: dict[Term, fmpq] = {}
    parts = []
    for atom, n in powers:
        if is_call(atom, "exp") and merged:
            scale, shape = scale_and_shape(atom.args[0])
            rates[shape] = rates.get(shape, 0) + n * scale
        else:
            parts.append(exp(n * atom.args[0]) if is_call(atom, "exp") else atom**n)
    parts += [exp(rate * shape) for shape, rate in rates.items() if rate]
    return multiply(*in_order(parts))


def _without_content(polynomial: Polynomial) -> list[Polynomial]:
    """Its factors, with any exponential taken out that divides all its terms."""
    monomials = list(polynomial.coefficients)
    rates = [
        dict(scale_and_shape(f.args[0])[::-1] for f in factors(m) if is_call(f, "exp"))
        for m in monomials
    ]
    shared = [shape for shape in rates[0] if all(shape in r for r in rates)] if rates[1:] else []
    common = [exp(min(r[shape] for r in rates) * shape) for shape in shared]
    if not common:
        return [polynomial]
    rest = {
        _monomial([*((f, 1) for f in factors(m)), *((f, -1) for f in common)]): c
        for m, c in polynomial.coefficients.items()
    }
    return [Polynomial(rest), *(Polynomial({f: ONE}) for f in common)]
