"""The search for steps which show Coq that a formula has one strict sign.

A formula is factored. A factor whose terms have one sign needs no more. Any other is settled on
y <= 0 and on its mirror image: far out by its limit or its largest term, and then by bisection.
One that is 0 at a gap, where the link has only a limit, is first divided by a power of y - gap.
"""

import contextlib
import functools
import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from flint import arb

from chainproof.expressions.balls import ball_sign, enclose, is_sharp, precision, sharpened
from chainproof.expressions.calculus import derivative
from chainproof.expressions.primitives import exp
from chainproof.expressions.terms import (
    NOUGHT,
    OutOfReachError,
    Signs,
    Term,
    add,
    factors,
    is_call,
    multiply,
    number,
    rewritten,
    sign_of,
    substitute,
    variable,
)
from chainproof.formal.identities import (
    Chain,
    Identities,
    Polynomial,
    conjugate,
    powers_in,
    product_of,
)
from chainproof.formal.syntax import argument
from chainproof.links.properties.model import Y
from chainproof.prover import search  # noqa: F401  (its strategies register themselves)
from chainproof.prover.checker.claims import Holds
from chainproof.prover.checker.domain import between, domain
from chainproof.prover.search.goals import find
from chainproof.prover.search.points import sign_at, value_at

# A span is y <= edge, or every y if the edge is None.
Edge = int | None
# Bisection is slow where terms cancel, so the nearest edge is tried first.
_TAIL_EDGES = (-1, -2, -3, -4, -6, -8, -12, *(-(4**k) for k in range(2, 8)))
_MOST_DERIVATIVES, _MOST_ORDER = 12, 16
# How far beyond an edge to look for the term that leads.
_FURTHER_OUT = 32
# Bits that cancel near a gap, for each order to which a divisor vanishes there.
_BITS_AN_ORDER = 10
_SHARE = variable("s")


class SignProofs:
    """Each method returns a sign, 1 or -1, or raises `OutOfReachError`."""

    def __init__(self, gaps: Sequence[Term], dead_ends: Iterable[tuple[Term, Edge]] = ()) -> None:
        self.gaps = gaps
        self.algebra = Identities(self.sign, self.sign_apart)
        self._across_gaps = functools.cache(self._of_vanishing_factor)
        self._signs_apart: dict[Term, int] = {}
        # The most bits that cancelled in any value, which Coq's intervals must make up for.
        self.lost_bits = 0
        self._found: dict[tuple[Term, Edge], int | None] = dict.fromkeys(dead_ends)
        self._derivatives = 0
        for gap in gaps:
            self.algebra.record("Distance your_gaps", gap)

    def afresh(self) -> "SignProofs":
        """A search that skips what failed in this one, and so leaves Coq fewer steps to check."""
        return SignProofs(self.gaps, (goal for goal, sign in self._found.items() if sign is None))

    def sign(self, term: Term, edge: Edge = None) -> int:
        form = self.algebra.factored(term)
        require(form is not NOUGHT)
        if (form, edge) not in self._found:
            self._found[form, edge] = None
            sign, powers = self.algebra.factors(term)
            if len(powers) == 1 and powers[0][1] == sign == 1:
                sign = self._of_factor(powers[0][0], edge)
            else:
                sign *= math.prod(self.sign(part.term, edge) ** abs(n) for part, n in powers)
                self.algebra.record(f"Plain {_span(edge)}", form)
            self._found[form, edge] = sign_of(sign)
        if not (found := self._found[form, edge]):
            raise OutOfReachError
        return found

    def sign_apart(self, term: Term) -> int:
        """The sign away from the gaps, or 0 if it changes at one. The square is then positive."""
        scale, powers = self.algebra.factors(term)
        orders = {part.term: self._orders(part.term) for part, _ in powers}
        if not any(map(any, orders.values())):
            return self.sign(term)
        if (form := self.algebra.factored(term)) in self._signs_apart:
            return self._signs_apart[form]
        totals = [sum(n * orders[p.term][i] for p, n in powers) for i in range(len(self.gaps))]
        power = 2 if any(total % 2 for total in totals) else 1
        sign, parts = sign_of(scale), [(number(scale), power)]
        for part, n in powers:
            flat = part.term / self._distances(orders[part.term])
            found = self.sign(flat) if flat is part.term else self._across_gaps(part.term)
            sign *= found ** abs(n)
            parts.append((flat, n * power))
        parts += [((Y - a) ** 2, k * power // 2) for a, k in zip(self.gaps, totals, strict=True)]
        # As text, since a product of terms would lose the brackets round each part.
        product = "".join(f" {'*/'[n < 0]} {argument(part)} ^ {abs(n)}" for part, n in parts if n)
        self.algebra.record(f"Evident (Except your_gaps) {argument(form**power)} (1{product})")
        return self._signs_apart.setdefault(form, sign * (power == 1))

    def flattened(self, term: Term) -> Term:
        """A form for bisection on y <= 0, in which steep exponentials cancel between factors."""
        constant, powers = self.algebra.factors(term)
        parts = [(*self._flat(part, number(-_FURTHER_OUT)), n) for part, n in powers]
        scale = self.algebra.factored(multiply(*(scale**n for _, scale, n in parts)))
        form = constant * scale * multiply(*(flat**n for flat, _, n in parts))
        self.algebra.unfolded(form)
        return form

    def quotients(self, term: Term) -> Chain:
        """The term's top and bottom and their derivatives, until no gap leaves both at 0."""
        scale, powers = self.algebra.factors(term)
        top = scale * multiply(*(part.term**n for part, n in powers if n > 0))
        return self._chain(top, multiply(*(part.term**-n for part, n in powers if n < 0)))

    def _chain(self, top: Term, bottom: Term) -> Chain:
        pairs, gaps = [(top, bottom)], self.gaps
        while gaps := [gap for gap in gaps if self._vanishes(bottom, gap)]:
            require(len(pairs) <= _MOST_ORDER and all(self._vanishes(top, gap) for gap in gaps))
            top, bottom = (self.algebra.factored(derivative(part, Y)) for part in (top, bottom))
            pairs.append((top, bottom))
        self.lost_bits = max(self.lost_bits, _BITS_AN_ORDER * (len(pairs) - 1))
        for part in pairs[0]:
            self.algebra.unfolded(part)
        return pairs

    def _vanishes(self, term: Term, gap: Term) -> bool:
        if ball_sign(value_at(term, {Y: gap})):
            self.value(term, gap)
            return False
        require(self.algebra.is_zero(substitute(term, {Y: gap})))
        return True

    def _orders(self, term: Term) -> list[int]:
        """That to which it vanishes at each gap."""

        def order(term: Term, gap: Term) -> int:
            for count in range(_MOST_ORDER):
                if not self._vanishes(term, gap):
                    return count
                term = self.algebra.factored(derivative(term, Y))
            raise OutOfReachError

        return [order(term, gap) for gap in self.gaps]

    def _distances(self, orders: Sequence[int]) -> Term:
        return multiply(*((Y - a) ** k for a, k in zip(self.gaps, orders, strict=True) if k))

    def _of_vanishing_factor(self, term: Term) -> int:
        """The sign of the factor over its distances from the gaps."""
        divisor = self._distances(self._orders(term))
        halves = (term, substitute(term, {Y: -Y}))
        for edge in (edge for edge in _TAIL_EDGES if sign_at(self.gaps[0] - edge, {}) == 1):
            sign = self._of_number(term / divisor, number(edge))
            for start, end in itertools.pairwise([number(edge), *self.gaps, number(-edge)]):
                side = sign * self._of_number(divisor, (start + end) / 2)
                find(Holds(domain(between(Y, start, end)), term, Signs({side})))
            with contextlib.suppress(OutOfReachError):
                for half in halves:
                    self.sign(half, edge)
                step, chain = f"AcrossGaps your_gaps ({edge})", self._chain(term, divisor)
                self.algebra.record_bisection(step, term / divisor, chain)
                return sign
        raise OutOfReachError

    def value(self, term: Term, place: Term = NOUGHT) -> arb:
        there = substitute(term, {Y: place})
        found, bits = sharpened(lambda: enclose([there], {})[0], is_sharp, 1536)
        if found is None or not ball_sign(found):
            raise OutOfReachError
        self.lost_bits = max(self.lost_bits, bits - min(found.rel_accuracy_bits(), bits))
        return found

    def _of_factor(self, polynomial: Polynomial, edge: Edge) -> int:
        with contextlib.suppress(OutOfReachError):
            if len(signs := set(self._of_terms(polynomial, edge).values())) == 1:
                self.algebra.record(f"Plain {_span(edge)}", polynomial.term)
                return signs.pop()
        term = polynomial.term
        if edge is None:
            sign = self.sign(term, 0)
            require(sign == self.sign(substitute(term, {Y: -Y}), 0))
            self.algebra.record("BothHalves", term)
            return sign
        return self._in_tail(polynomial, edge) if edge else self._up_to_zero(polynomial)

    def _of_terms(self, polynomial: Polynomial, edge: Edge) -> dict[Term, int]:
        """The sign of each term, by its monomial."""

        def of_atom(atom: Term) -> int:
            if atom.op == "power":
                return of_atom(atom.args[0]) ** atom.value
            if is_call(atom, "log"):
                return self.sign(atom.args[0] - 1, edge)
            require(atom is not Y or bool(edge))
            return -1 if atom is Y else 1

        return {
            monomial: math.prod(map(of_atom, factors(monomial)), start=self._of_number(constant))
            for monomial, constant in polynomial.coefficients.items()
        }

    def _of_number(self, term: Term, place: Term = NOUGHT) -> int:
        return 1 if self.value(term, place) > 0 else -1

    def _up_to_zero(self, polynomial: Polynomial) -> int:
        term = polynomial.term
        sign = self._of_number(term)
        for edge in _TAIL_EDGES:
            require_sign(term, number(edge), sign)
            with contextlib.suppress(OutOfReachError):
                self.sign(term, edge)
                flat, scale = self._flat(polynomial, number(edge) / 2)
                self.algebra.record(f"Evident {_span(edge)}", flat, term / scale)
                self.algebra.record_bisection(f"UpToZero ({edge})", flat)
                self.algebra.record(f"Evident {_span(0)}", term, flat * scale)
                return sign
        raise OutOfReachError

    def _flat(self, polynomial: Polynomial, place: Term) -> tuple[Term, Term]:
        """Over the exponentials that lead at the place, it varies less. They are returned too."""
        terms = polynomial.coefficients.items()
        first, _ = max(terms, key=lambda pair: _size(multiply(*pair), place))
        scale = multiply(*(part for part in factors(first) if is_call(part, "exp")))
        return add(*(c * self.algebra.factored(m / scale) for m, c in terms)), scale

    def _in_tail(self, polynomial: Polynomial, edge: int) -> int:
        with contextlib.suppress(OutOfReachError):
            return self._by_limit(polynomial, edge)
        with contextlib.suppress(OutOfReachError):
            return self._by_one_monomial(polynomial, edge)
        with contextlib.suppress(OutOfReachError):
            return self._by_largest_term(polynomial, edge)
        return self._by_conjugate(polynomial, edge)

    def _by_limit(self, polynomial: Polynomial, edge: int) -> int:
        """Over its slowest exponential, it is near a limit that is not 0, or runs to 0."""
        rates = {m: add(*map(_rate, factors(m))) for m in polynomial.coefficients}
        least = min(rates.values(), key=lambda rate: (value_at(rate, {}) or arb(0)).mid())

        def divided(monomial: Term) -> Term:
            rest = multiply(*(part for part in factors(monomial) if _rate(part) is NOUGHT))
            rate = self.algebra.factored(rates[monomial] - least)
            return rest if rate is NOUGHT else rest * exp(rate * Y)

        term = add(*(c * divided(m) for m, c in polynomial.coefficients.items()))
        spread = _with_dying_parts(term, lambda part: _SHARE * substitute(part, {Y: number(edge)}))
        require(Y not in spread.free)
        with precision(128):
            sign = ball_sign(enclose([spread], {_SHARE: arb(0).union(1)})[0])
        if not sign:
            require(self.algebra.is_zero(_with_dying_parts(term, lambda _: NOUGHT)))
            sign = self._of_derivative(term, edge)
            self.algebra.record(f"FromLimit ({edge})", term)
        self.algebra.record(f"Evident {_span(edge)}", polynomial.term, term * exp(least * Y))
        return sign

    def _by_one_monomial(self, polynomial: Polynomial, edge: int) -> int:
        """The term that leads far out outweighs each of the other sign, more and more.

        Each comparison is in lowest terms, which keeps its derivative short.
        """
        signs, place = self._of_terms(polynomial, edge), number(edge)
        terms = {monomial: c * monomial for monomial, c in polynomial.coefficients.items()}
        first = max(terms, key=lambda monomial: _size(terms[monomial], place - _FURTHER_OUT))
        rivals = [monomial for monomial in terms if signs[monomial] != signs[first]]
        parts = [term for m, term in terms.items() if m is not first and m not in rivals]
        ratios = {}
        for rival in rivals:
            scale, above, below = _in_lowest_terms(first, rival)
            share = polynomial.coefficients[first] / len(rivals)
            ratio = share * above + polynomial.coefficients[rival] * below
            ratios[ratio] = self._of_number(ratio, place)
            require(ratios[ratio] * self._of_number(scale, place) == signs[first])
            parts.append(ratio * scale)
        for ratio, sign in ratios.items():
            require(self._of_derivative(ratio, edge) == -sign)
            self.algebra.record(f"FromEdge ({edge})", ratio)
        self.algebra.record(f"Evident {_span(edge)}", polynomial.term, add(*parts))
        return signs[first]

    def _by_largest_term(self, polynomial: Polynomial, edge: int) -> int:
        """Each term of the other sign is outweighed by a share of the largest, more and more."""
        signs, place = self._of_terms(polynomial, edge), number(edge)
        terms = {monomial: c * monomial for monomial, c in polynomial.coefficients.items()}
        first = max(terms, key=lambda monomial: abs(self.value(terms[monomial], place)).mid())
        # Terms with the same fast exponentials may cancel, so they count as one.
        alike = [monomial for monomial in terms if _fast_parts(monomial) == _fast_parts(first)]
        largest = add(*map(terms.pop, alike if len(alike) < len(terms) else [first]))
        sign, parts = self.sign(largest, edge), []
        rivals = [monomial for monomial in terms if signs[monomial] != sign]
        for monomial in rivals:
            scale = multiply(*(part for part in factors(monomial) if is_call(part, "exp")))
            ratio = largest / len(rivals) / scale + terms.pop(monomial) / scale
            require(self._of_number(ratio, place) == sign)
            require(self._of_derivative(ratio, edge) == -sign)
            self.algebra.record(f"FromEdge ({edge})", ratio)
            parts.append(ratio * scale)
        form = add(*terms.values(), *(parts or [largest]))  # Coq looks up no start of a sum.
        self.algebra.record(f"Evident {_span(edge)}", polynomial.term, form)
        return sign

    def _by_conjugate(self, polynomial: Polynomial, edge: int) -> int:
        """Where a and b sqrt(z) cancel, their sum is (a^2 - b^2 z) / (a - b sqrt(z))."""
        term = polynomial.term
        other, far = conjugate(term), number(edge - _FURTHER_OUT)
        require(_size(other, far) > _FURTHER_OUT * _size(term, far))
        halves = (term + other, term - other)
        first, second = (self.sign(half, edge) for half in halves)
        require(first != second)
        sign = self.sign(product := self.algebra.factored(term * other), edge) * first
        top, plain, rooted = map(self.algebra.readable, (product, *halves))
        bottom = f"(1 * {plain} - {rooted})"
        self.algebra.record(f"Plain {_span(edge)} {bottom}")
        self.algebra.record(f"Evident {_span(edge)} {argument(term)} (2 * {top} / {bottom})")
        return sign

    def _of_derivative(self, term: Term, edge: int) -> int:
        require(self._derivatives < _MOST_DERIVATIVES)
        self._derivatives += 1
        try:
            return self.sign(self.algebra.factored(derivative(term, Y)), edge)
        finally:
            self._derivatives -= 1


def require_sign(term: Term, start: Term, sign: int) -> None:
    """Ask the prover for the sign on [start, 0], so that Coq's bisection is sure to end."""
    find(Holds(domain(between(Y, start, NOUGHT, closed=True)), term, Signs({sign})))


def _size(term: Term, place: Term) -> arb:
    return abs(value_at(term, {Y: place}) or arb(0)).mid()


def _in_lowest_terms(first: Term, second: Term) -> tuple[Term, Term, Term]:
    """A scale, and each monomial over it. Only exponentials and roots, never 0, are divided by."""
    above, below = powers_in(first), powers_in(second)
    scale = above & below
    scale |= Counter({a: n for a, n in below.items() if is_call(a, "exp") or is_call(a, "root")})
    above.subtract(scale)
    below.subtract(scale)
    return product_of(scale), product_of(above), product_of(below)


def _rate(node: Term) -> Term:
    """The c of exp(c y + d), and 0 for anything else."""
    slope = derivative(node.args[0], Y) if is_call(node, "exp") else NOUGHT
    return NOUGHT if slope.free else slope


def _with_dying_parts(term: Term, change: Callable[[Term], Term]) -> Term:
    """Replace each exp(c y + d) with c > 0."""
    return rewritten(term, lambda node: change(node) if sign_at(_rate(node), {}) == 1 else node)


def _fast_parts(monomial: Term) -> list[Term]:
    """Factors such as exp(exp(-y)) and exp(y^3)."""
    others = (part for part in factors(monomial) if is_call(part, "exp") and _rate(part) is NOUGHT)
    return [part for part in others if Y in _with_dying_parts(part, lambda _: NOUGHT).free]


def _span(edge: Edge) -> str:
    return "Everywhere" if edge is None else f"(UpTo ({edge}))"


def require(condition: bool) -> None:
    if not condition:
        raise OutOfReachError
