"""What the checker reads off an expansion: limits, bounds and signs in the end.

Each answer is about the points at which the term has a value.
"""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import TypeVar

from flint import arb

from chainproof.expressions.balls import precision
from chainproof.expressions.terms import (
    BINDERS,
    NONZERO,
    POSITIVE,
    ZERO,
    Condition,
    OutOfReachError,
    Term,
    cases,
    infinity,
    is_call,
    number,
    rebuilt,
    substitute,
    tape,
)
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.domain import Domain, as_line
from chainproof.prover.checker.expansions import Expander, Expansion, approach

T = TypeVar("T")
# The number of summands, and whether to cancel exactly first.
Effort = tuple[int, bool]
EFFORTS = ((1, False), (2, False), (2, True), (4, False), (5, True), (10, False), (10, True))
VERY_FAR = 2**80
# Once `from_start` is false it stays so, which is no loss where no one asks for it.
_shared = functools.lru_cache(maxsize=128)(Expander)


def read(
    where: Domain,
    term: Term,
    reader: Callable[[Expander, Expansion], T],
    start: int = VERY_FAR,
    efforts: Sequence[Effort] = EFFORTS,
) -> T:
    """Expand a term in `FAR` to more and more summands, until `reader` has enough."""
    for length, cancel in efforts:
        with precision(128), contextlib.suppress(OutOfReachError):
            expander = (_shared if start == VERY_FAR else Expander)(where, start, length)
            return reader(expander, expander.expand(expander.cancelled(term) if cancel else term))
    raise OutOfReachError


@functools.lru_cache(maxsize=4096)
def limit(where: Domain, term: Term) -> Term:
    """It may be infinite."""
    found = read(where, term, Expander.limit)
    return infinity(found) if isinstance(found, int) else found


def finite_limit(where: Domain, term: Term, variable: Term, to: Term, side: int) -> Term:
    if (
        variable in to.free
        or (found := limit(where, approach(term, variable, to, side))).op == "infinity"
    ):
        raise OutOfReachError
    return found


@functools.lru_cache(maxsize=4096)
def final_sign(where: Domain, term: Term) -> int:
    return read(where, term, Expander.sign)


@functools.lru_cache(maxsize=4096)
def is_bounded(where: Domain, term: Term) -> bool:
    """It is false only where the term is seen to grow."""

    def reader(expander: Expander, expansion: Expansion) -> bool:
        return expander.growth(expansion) <= 0 or not isinstance(expander.limit(expansion), int)

    return read(where, term, reader)


def sign_from(where: Domain, term: Term, start: int, effort: Effort) -> int:
    """The term's sign for every `FAR` from `start` on."""

    def reader(expander: Expander, expansion: Expansion) -> int:
        sign = expander.sign(expansion)
        if not expander.from_start:
            raise OutOfReachError
        return sign

    return read(where, term, reader, start, [effort])


def size_from(where: Domain, term: Term, start: int, effort: Effort) -> arb:
    """A bound on the term's size for every `FAR` from `start` on."""

    def reader(expander: Expander, expansion: Expansion) -> arb:
        if not ((size := expander.reach(expansion)).is_finite() and expander.from_start):
            raise OutOfReachError
        return size

    return read(where, term, reader, start, [effort])


def filled(where: Domain, term: Term, variable: Term, place: Term) -> Term:
    """The term, with its limit from within a domain at a place where it has no value.

    The domain is the statement's own. On a slice of it the term might have no value at all, and
    any limit would do.
    """
    if term.op == "cases" and term.args[1] is term.args[3] and variable not in term.args[0].free:
        # An earlier gap has been filled, and each part of the domain has its own formula.
        test, off, on, _ = term.args
        off, on = (
            filled(where.given(Condition(test, signs)), part, variable, place)
            for signs, part in ((NONZERO, off), (ZERO, on))
        )
        return cases(test, off, on, off)
    others = where.without(variable)
    if variable.value.whole or place.free:
        raise OutOfReachError
    # The gap is there for all values of the others, in an interval of the variable.
    if not algebra(others).has_no_value(substitute(term, {variable: place})):
        raise OutOfReachError
    if any(as_line(c.term, variable) is None for c in where.conditions):
        raise OutOfReachError
    sides = sorted(algebra(where).signs(variable - place) - {0})
    # On each side that is used, the interval must go on beyond the place.
    for end, facing, _ in where.bounds(variable):
        if -facing in sides and not algebra(others).signs(facing * (place - end)) <= POSITIVE:
            raise OutOfReachError

    for node in tape(term):
        if variable in node.free and not node.kinds.isdisjoint(("cases", "floor")):
            if node.op in BINDERS:
                raise OutOfReachError
            if node.op == "cases" or is_call(node, "floor"):
                for side in sides:
                    _require_no_jump(others, node, variable, place, side)
    values = [finite_limit(others, term, variable, place, side) for side in sides]
    if not values or not all(algebra(others).is_zero(values[0] - value) for value in values):
        raise OutOfReachError
    if term.free == {variable}:
        return cases(variable - place, term, values[0], term)
    # Where another gap crosses this one, the limit must keep that gap, as a point beside it does.
    ends = [end for end, facing, _ in where.bounds(variable) if facing == -sides[0]]
    if ends[1:]:
        raise OutOfReachError
    beside = place + number(5, 13) * (ends[0] - place if ends else sides[0])
    return cases(variable - place, term, values[0] + 0 * substitute(term, {variable: beside}), term)


def _require_no_jump(others: Domain, node: Term, variable: Term, place: Term, side: int) -> None:
    """A floor or a choice must tend to what its argument selects at the place itself."""
    argument = substitute(node.args[0], {variable: place})
    if algebra(others).has_no_value(argument):
        try:
            argument = finite_limit(others, node.args[0], variable, place, side)
        except OutOfReachError:
            return
    selected = rebuilt(node, (argument, *node.args[1:]))
    if not algebra(others).has_no_value(value := substitute(selected, {variable: place})):
        selected = value
    if not algebra(others).is_zero(finite_limit(others, node - selected, variable, place, side)):
        raise OutOfReachError
