"""A term as a combination of sums, and a summand as a combination of monomials."""

import contextlib
import functools
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from chainproof.expressions import logic
from chainproof.expressions.terms import (
    NOUGHT,
    ONE,
    OutOfReachError,
    Term,
    add,
    cases,
    fresh,
    in_order,
    multiply,
    rebuilt,
    substitute,
    tape,
)
from chainproof.prover.checker.polynomials import Field

_MOST_MONOMIALS = 40
Range = tuple[Term, ...]


class Combination(NamedTuple):
    """The factor of each sum, and what is left."""

    factors: dict[Term, Term]
    rest: Term

    def scaled(self, factor: Term) -> "Combination":
        rest = NOUGHT if self.rest is NOUGHT else factor * self.rest
        return Combination({node: factor * own for node, own in self.factors.items()}, rest)

    def at(self, index: Term) -> Term:
        """One index's share of the whole."""
        terms = (factor * logic.body_at(node, index) for node, factor in self.factors.items())
        return add(*terms, self.share)

    @property
    def share(self) -> Term:
        """One index's share of what is left."""
        return tidied(self.rest / logic.length(next(iter(self.factors))))


def sums_in(*terms: Term) -> list[Term]:
    """Those that stand inside no other."""
    return [node for node in tape(*terms) if node.op == "sum"]


def replaced(term: Term, parts: Mapping[Term, Term]) -> Term:
    """With other terms in place of some parts that stand inside no sum."""
    if term in parts or term.op in ("sum", "every"):
        return parts.get(term, term)
    return rebuilt(term, (replaced(part, parts) for part in term.args))


def tidied(term: Term) -> Term:
    """With common factors cancelled, and like terms gathered."""
    names = {node: fresh(f"f{k}") for k, node in enumerate(tape(term)) if node.op == "call"}
    with contextlib.suppress(OutOfReachError):
        field = Field([plain := replaced(term, names)], lambda same: same)
        top, bottom = map(field.term, field.quotient(plain))
        return substitute(top / bottom, {name: node for node, name in names.items()})
    return term


def as_combination(term: Term, ends: Range) -> Combination:
    """In the sums over one range. Of a product of sums, all but one go into the factor."""
    if term.op == "sum" and term.args[1:] == ends:
        return Combination({term: ONE}, NOUGHT)
    if term.op == "add":
        return _added(as_combination(part, ends) for part in term.args)
    if term.op == "cases":
        test, *branches = term.args
        found = [as_combination(branch, ends) for branch in branches]
        nodes = dict.fromkeys(node for each in found for node in each.factors)
        factors = {n: cases(test, *(each.factors.get(n, NOUGHT) for each in found)) for n in nodes}
        rests = [each.rest for each in found]
        return Combination(factors, cases(test, *rests) if set(rests) != {NOUGHT} else NOUGHT)
    parts = term.args if term.op == "multiply" else ()
    if term.op == "power" and term.value > 1:
        parts = term.args[0], term.args[0] ** (term.value - 1)
    for place, part in enumerate(parts):
        if (inner := as_combination(part, ends)).factors:
            return inner.scaled(multiply(*parts[:place], *parts[place + 1 :]))
    return Combination({}, term)


def _added(parts: Iterable[Combination]) -> Combination:
    factors: dict[Term, Term] = {}
    rests = []
    for part in parts:
        rests.append(part.rest)
        for node, factor in part.factors.items():
            factors[node] = factors[node] + factor if node in factors else factor
    return Combination(factors, add(*rests))


def combinations_of(term: Term) -> Iterator[Combination]:
    """One for each range over which it sums."""
    for ends in dict.fromkeys(node.args[1:] for node in sums_in(term)):
        if (found := as_combination(term, ends)).factors:
            yield found


def monomials(term: Term, index: Term) -> dict[Term, Term]:
    """Products of the parts that vary with the index, each with its factor, which does not."""
    if index not in term.free:
        return {ONE: term}
    if term.op == "add":
        return _gathered(pair for part in term.args for pair in monomials(part, index).items())
    if term.op == "multiply" or (term.op == "power" and 0 < term.value <= _MOST_MONOMIALS):
        parts = term.args if term.op == "multiply" else term.args * term.value
        return functools.reduce(_times, (monomials(part, index) for part in parts))
    if term.op == "cases" and logic.is_formula(term.args[0]):
        flag, _, no, yes = term.args
        return monomials(flag * yes if no is NOUGHT else flag * (yes - no) + no, index)
    return {term: ONE}


def _times(first: dict[Term, Term], second: dict[Term, Term]) -> dict[Term, Term]:
    pairs = itertools.product(first.items(), second.items())
    return _gathered((product(a, b), x * y) for (a, x), (b, y) in pairs)


def product(*parts: Term) -> Term:
    """Equal monomials are one term."""
    powers: Counter[Term] = Counter()
    for factor in (f for part in parts for f in (part.args if part.op == "multiply" else (part,))):
        base, power = (factor.args[0], factor.value) if factor.op == "power" else (factor, 1)
        powers[base] = 1 if logic.is_formula(base) else powers[base] + power
    return multiply(*(base ** powers[base] for base in in_order(powers) if powers[base]))


def _gathered(pairs: Iterable[tuple[Term, Term]]) -> dict[Term, Term]:
    found: dict[Term, Term] = {}
    for monomial, factor in pairs:
        found[monomial] = found[monomial] + factor if monomial in found else factor
    if len(found) > _MOST_MONOMIALS:
        raise OutOfReachError
    return found
