"""Limits, leading terms and the behaviour of tails, read off rigorous expansions."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import sympy as sp
from flint import arb

from chainproof.links.balls import ball, precision
from chainproof.symbolic.algebra import OutOfReachError
from chainproof.symbolic.expansions import Expander, Expansion
from chainproof.symbolic.monomials import written
from chainproof.symbolic.regions import Bounds, Region, independent, restored

T = TypeVar("T")

_FAR = sp.Dummy("t", positive=True)
# The number of terms, and whether to cancel exactly first, from the cheapest up.
_ATTEMPTS = ((2, False), (4, False), (2, True), (5, True), (10, False), (10, True))
_VERY_FAR = 2**80
STARTS = (4, 8, 16, 64, 256, 2048, 2**15, 2**20, 2**40)


class Tail(NamedTuple):
    """What an expression does from `start` on."""

    start: int
    sign: int


def limit(
    expression: sp.Expr,
    variable: sp.Symbol,
    to: sp.Expr = sp.oo,
    where: Bounds | None = None,
    side: int = 1,
) -> sp.Expr | None:
    """The limit for every value of the other symbols, or None if it is not proved.

    A finite point is approached from above, or from below if `side` is -1.

    >>> n = sp.Symbol("n", positive=True)
    >>> limit((1 + 1 / n) ** n, n)
    E
    """

    def read(expander: Expander, expansion: Expansion) -> sp.Expr:
        if expander.growth(expansion) > 0:
            return expander.sign(expansion) * sp.oo
        _, constant, rest = expander.split(expansion)
        if not expander.vanishes(rest):
            raise OutOfReachError
        return constant

    region, changes = independent(where or {})
    value = _read(_towards(sp.S(expression), variable, to, side).xreplace(changes), region, read)
    return None if value is None else restored(value, changes)


def leading_term(
    expression: sp.Expr, variable: sp.Symbol, where: Bounds | None = None
) -> sp.Expr | None:
    """The simplest function whose ratio to the expression tends to 1 at infinity, or None."""

    def read(expander: Expander, expansion: Expansion) -> sp.Expr:
        if expansion == Expansion():
            return sp.S.Zero
        (monomial, lead), rest = expander.relative(expansion)
        if not expander.vanishes(rest):
            raise OutOfReachError
        return lead * written(monomial, variable)

    region, changes = independent(where or {})
    term = _read(_towards(sp.S(expression), variable).xreplace(changes), region, read)
    return None if term is None else restored(term, changes)


def stays_bounded(
    expression: sp.Expr, variable: sp.Symbol, to: sp.Expr, region: Region, side: int = 1
) -> bool:
    """Whether the expression is proved to stay bounded on the way to a point or to infinity."""

    def read(expander: Expander, expansion: Expansion) -> bool:
        return not expander.split(expansion)[0]

    return bool(_read(_towards(expression, variable, to, side), region, read))


@functools.lru_cache(maxsize=512)
def signed_tail(expression: sp.Expr, variable: sp.Symbol) -> Tail | None:
    """A point beyond which a function of one variable keeps the sign of its leading term."""

    def read(expander: Expander, expansion: Expansion) -> int:
        return expander.sign(expansion) * expander.holds_from_start

    far = _towards(expression, variable)
    for attempt in _ATTEMPTS:
        for start in STARTS if _read(far, {}, read, attempts=[attempt]) else ():
            if sign := _read(far, {}, read, start, [attempt]):
                return Tail(start, sign)
    return None


def stays_below(expression: sp.Expr, variable: sp.Symbol, start: int, aim: arb) -> bool:
    """Whether a function of one variable is proved to be at most `aim` from `start` on."""

    def read(expander: Expander, expansion: Expansion) -> bool:
        growing, constant, rest = expander.split(expansion)
        if growing:
            (monomial, lead), rest = expander.relative(expansion)
            least = expander.scale.largest(frozenset((key, -power) for key, power in monomial))
            share = 1 - expander.reach(rest)
            bound = ball(lead) * share / least if share > 0 and lead < 0 else arb("nan")
        elif rest.terms and rest.terms[0][1] < 0 and expander.reach(expander.relative(rest)[1]) < 1:
            bound = ball(constant)
        else:
            bound = ball(constant) + expander.reach(rest)
        if not (bound <= aim and expander.holds_from_start):
            raise OutOfReachError
        return True

    return bool(_read(_towards(expression, variable), {}, read, start, _ATTEMPTS[:2]))


def _towards(
    expression: sp.Expr, variable: sp.Symbol, to: sp.Expr = sp.oo, side: int = 1
) -> sp.Expr:
    to = sp.S(to)
    return expression.xreplace(
        {variable: sp.sign(to) * _FAR if to.is_infinite else to + side / _FAR}
    )


def _read(
    expression: sp.Expr,
    region: Region,
    read: Callable[[Expander, Expansion], T],
    start: int = _VERY_FAR,
    attempts: Sequence[tuple[int, bool]] = _ATTEMPTS,
) -> T | None:
    """Expand to more and more terms until `read` has enough."""
    for length, cancel in attempts:
        with precision(128), contextlib.suppress(OutOfReachError):
            expander = Expander(_FAR, region, start, length)
            form = expander.cancelled(expression) if cancel else expression
            return read(expander, expander.expand(form))
    return None
