"""A domain: the points at which some conditions all hold. It bounds terms by intervals."""

import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from flint import arb, fmpq

from chainproof.expressions import terms
from chainproof.expressions.balls import precision
from chainproof.expressions.primitives import PRIMITIVES
from chainproof.expressions.terms import (
    NONNEGATIVE,
    NONZERO,
    NOUGHT,
    ONE,
    POSITIVE,
    Condition,
    Point,
    Signs,
    Term,
    opened,
    substitute,
    times,
)
from chainproof.prover.checker import intervals
from chainproof.prover.checker.intervals import LINE, Interval


class Bound(NamedTuple):
    """A variable is above `end` if `side` is 1, and below it if -1; or at it, unless `is_open`."""

    end: Term
    side: int
    is_open: bool


class Span(NamedTuple):
    """Fractions between which a variable lies. None is an infinite end."""

    low: fmpq | None = None
    high: fmpq | None = None
    open_low: bool = True
    open_high: bool = True

    @property
    def is_point(self) -> bool:
        return self.low is not None and self.low == self.high

    @property
    def is_empty(self) -> bool:
        if self.low is None or self.high is None:
            return False
        return self.low > self.high or (self.is_point and (self.open_low or self.open_high))

    def narrowed(self, end: fmpq, side: int, is_open: bool, whole: bool) -> "Span":
        if whole:
            inward = (side * end).floor() + 1 if is_open else (side * end).ceil()
            end, is_open = fmpq(side * inward), False
        if side > 0 and (self.low is None or (end, is_open) > (self.low, self.open_low)):
            return self._replace(low=end, open_low=is_open)
        if side < 0 and (self.high is None or (-end, is_open) > (-self.high, self.open_high)):
            return self._replace(high=end, open_high=is_open)
        return self


class Domain:
    """Build one with `domain`, so that equal domains share what is worked out about them."""

    def __init__(self, conditions: tuple[Condition, ...]) -> None:
        self.conditions, self._hash = conditions, hash(conditions)
        self.free = frozenset[Term]().union(*(term.free for term, _ in conditions))
        self._signs = {term: signs for term, signs in conditions if _is_known(term)}
        self._spans: dict[Term, Span] = {}
        self._intervals: dict[Term, Interval] = {}
        bounds = [(v, bound) for v in terms.in_order(self.free) for bound in self.bounds(v)]
        # An end may depend on other variables, whose spans the earlier rounds narrow.
        for _ in range(3 if any(bound.end.free for _, bound in bounds) else 1):
            for variable, bound in bounds:
                self._narrow(variable, bound)
            self._intervals.clear()

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Domain) and self.conditions == other.conditions)

    def __hash__(self) -> int:
        return self._hash

    def _narrow(self, variable: Term, bound: Bound) -> None:
        end, is_open = bound.end.value, False
        if bound.end.op != "number":
            low, high, open_low, open_high = self.interval(bound.end).fractions()
            end, is_open = (low, open_low) if bound.side > 0 else (high, open_high)
        if end is not None:
            is_open, whole = is_open or bound.is_open, variable.value.whole
            self._spans[variable] = self.span(variable).narrowed(end, bound.side, is_open, whole)

    def given(self, *conditions: Condition) -> "Domain":
        return domain([*self.conditions, *conditions])

    def without(self, *variables: Term) -> "Domain":
        """A larger domain, which says nothing of these variables."""
        return domain(c for c in self.conditions if c.term.free.isdisjoint(variables))

    def substituted(self, point: Point) -> "Domain":
        return domain(Condition(substitute(term, point), signs) for term, signs in self.conditions)

    def span(self, variable: Term) -> Span:
        return self._spans.get(variable, Span())

    def bounds(self, variable: Term) -> Iterator[Bound]:
        """What the conditions that are linear in the variable say of it."""
        for term, signs in self.conditions:
            line = as_line(term, variable)
            if line is not None and line[0] != 0:
                for side in (1, -1):
                    if -side * terms.sign_of(line[0]) not in signs:
                        yield Bound(line[1] * (-1 / line[0]), side, 0 not in signs)

    @functools.cached_property
    def is_plainly_empty(self) -> bool:
        no_sign = any(not self.signs(term) for term, _ in self.conditions)
        return no_sign or any(span.is_empty for span in self._spans.values())

    def signs(self, term: Term) -> Signs:
        """They include every sign that the term takes on the domain."""
        if term.op == "number":
            found = Signs({terms.sign_of(term.value)})
        elif term.op == "multiply":
            found = times(*map(self.signs, term.args))
        else:
            found = self.interval(term).signs
        return found & self._signs.get(term, found)

    def interval(self, term: Term) -> Interval:
        """It holds every value that the term takes on the domain."""
        if (known := self._intervals.get(term)) is not None:
            return known
        with precision(128):
            return self._interval(term)

    def _interval(self, term: Term) -> Interval:
        if (found := self._intervals.get(term)) is None:
            found = self._by_form(term)
            if term in self._signs:
                found = found.meet(Interval.with_signs(self._signs[term]))
            # Ends that have crossed belong to a term with no value, of which anything is true.
            self._intervals[term] = found = found if found.low <= found.high else LINE
        return found

    def _by_form(self, term: Term) -> Interval:
        match term.op:
            case "number":
                return Interval.around(arb(term.value))
            case "variable":
                low, high, *opens = self.span(term)
                ends = (
                    LINE.low if low is None else arb(low).lower(),
                    LINE.high if high is None else arb(high).upper(),
                )
                return Interval(*ends, *opens)
            case "add":
                return intervals.add(*map(self._interval, term.args))
            case "multiply":
                return intervals.multiply(*map(self._interval, term.args))
            case "power":
                found = intervals.power(self._interval(term.args[0]), term.value)
                is_positive = term.value % 2 == 0 and self.signs(term.args[0]) <= NONZERO
                return found.meet(Interval.with_signs(POSITIVE)) if is_positive else found
            case "cases":
                return self._of_cases(*term.args)
            case "call":
                found = intervals.call(term.value, [self._interval(a) for a in term.args])
                needs = PRIMITIVES[term.value].positive
                if needs and all(self.signs(t) <= signs for t, signs in needs(*term.args)):
                    return found.meet(Interval.with_signs(POSITIVE))
                return found
            case "sum":
                return self._of_sum(*opened(term))
        return LINE

    def _of_cases(self, test: Term, below: Term, at: Term, above: Term) -> Interval:
        found = []
        for sign in self.signs(test):
            branch = (below, at, above)[sign + 1]
            if branch in (test, -test) and _is_known(test):
                part = self._interval(test).meet(Interval.with_signs(Signs({sign})))
                found.append(
                    intervals.multiply(part, self._interval(ONE if branch is test else -ONE))
                )
            else:
                found.append(self._interval(branch))
        return intervals.join(*found) if found else LINE

    def _of_sum(self, body: Term, index: Term, low: Term, high: Term) -> Interval:
        # Building a domain with a condition on a sum would come back here without end.
        plain = (condition for condition in self.conditions if "sum" not in condition.term.kinds)
        signs = domain([*plain, *between(index, low, high, closed=True)]).signs(body)
        has_terms = "infinity" in (low.op, high.op) or self.signs(high - low) <= NONNEGATIVE
        return Interval.with_signs(signs if has_terms else signs | {0})


_domain = functools.lru_cache(maxsize=1024)(Domain)


def _is_known(term: Term) -> bool:
    """Two unknown values look alike, so what holds of one says nothing of the other."""
    return "unknown" not in term.kinds


def domain(conditions: Iterable[Condition] = ()) -> Domain:
    merged: dict[Term, Signs] = {}
    apart = []
    for term, signs in conditions:
        if not _is_known(term):
            apart.append(Condition(term, signs))
        elif term.op != "number" or terms.sign_of(term.value) not in signs:
            merged[term] = signs & merged.get(term, signs)
    known = (Condition(term, merged[term]) for term in terms.in_order(merged))
    return _domain((*known, *dict.fromkeys(apart)))


def between(variable: Term, low: Term, high: Term, closed: bool = False) -> list[Condition]:
    """That the variable is between two ends. `low` may be -oo, and `high` may be oo."""
    signs = NONNEGATIVE if closed else POSITIVE
    gaps = ((low, variable - low), (-high, high - variable))
    return [Condition(gap, signs) for end, gap in gaps if end is not -terms.INFINITY]


def as_line(term: Term, variable: Term) -> tuple[fmpq, Term] | None:
    """The fraction a and the term b, if the term's form is a * variable + b."""
    if variable not in term.free:
        return fmpq(0), term
    if term is variable:
        return fmpq(1), NOUGHT
    if term.op == "add":
        lines = [line for part in term.args if (line := as_line(part, variable))]
        if len(lines) == len(term.args):
            return sum(slope for slope, _ in lines), terms.add(*(rest for _, rest in lines))
    is_multiple = term.op == "multiply" and len(term.args) == 2 and term.args[0].op == "number"
    if is_multiple and (line := as_line(term.args[1], variable)):
        return line[0] * term.args[0].value, line[1] * term.args[0]
    return None
