"""Sums and integrals as finitely many values, with a bound on what that leaves out."""

import contextlib
import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from flint import arb, arb_series, ctx, fmpq

from chainproof.expressions.balls import Run, Summation, precision
from chainproof.expressions.calculus import derivative
from chainproof.expressions.terms import (
    NONNEGATIVE,
    TOTALS,
    Condition,
    OutOfReachError,
    Term,
    add,
    fresh,
    multiply,
    number,
    opened,
    rebuilt,
    substitute,
)
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.domain import domain
from chainproof.prover.checker.expansions import FAR
from chainproof.prover.checker.limits import EFFORTS, Effort, size_from

_NODES = 12
_MOST_PANELS = 600
_MOST_TERMS = 2**14
_MOST_ORDER = 24
_STARTS = (4, 6, 8, 12, 16, 24, 32, *(2**k for k in (*range(6, 14), *range(16, 60, 6))))
Spans = tuple[tuple[fmpq, fmpq], ...]


class _Skeleton(NamedTuple):
    """A total's body, with a symbol for each largest part that is free of the index."""

    body: Term
    dummy: Term
    symbols: tuple[Term, ...]
    parts: tuple[Term, ...]


@dataclass(frozen=True)
class TotalsAnalyst:
    """Aims for an error of 2^-`accuracy` in each total. The error is bounded whatever it is."""

    accuracy: int

    def parts(self, node: Term) -> Sequence[Term]:
        return _skeleton(node).parts

    def summation(self, node: Term, parts: Sequence[arb]) -> Summation | None:
        if not all(abs(part) < 2**1000 for part in parts):
            return None
        # Over wide ranges of the parts it is they that need cutting, and not the integral.
        if node.op == "integral" and any(part.rad() > 1 for part in parts):
            return None
        spans = tuple((_coarse(part.lower(), -1), _coarse(part.upper(), 1)) for part in parts)
        return _summation(node, spans, self.accuracy, ctx.prec)

    def common_zero(self, top: Term, bottom: Term, variable: Term, centre: fmpq) -> int:
        return _common_zero(top, bottom, variable, number(centre))


@functools.lru_cache(maxsize=256)
def _common_zero(top: Term, bottom: Term, variable: Term, place: Term) -> int:
    """How many derivatives, from the 0th on, are 0 in two terms that are analytic at a place."""
    exact, order, pair = algebra(domain()), 0, [top, bottom]
    with contextlib.suppress(OutOfReachError):
        while (
            order < _MOST_ORDER and top.kinds.isdisjoint(TOTALS) and bottom.kinds.isdisjoint(TOTALS)
        ):
            there = [substitute(term, {variable: place}) for term in pair]
            # What has no value is 0 wherever it has one.
            if any(map(exact.has_no_value, there)) or not all(map(exact.is_zero, there)):
                break
            order += 1
            pair = [exact.normal(derivative(term, variable)) for term in pair]
    return order


@functools.lru_cache(maxsize=256)
def _skeleton(node: Term) -> _Skeleton:
    body, index, _, _ = opened(node)
    symbols: dict[Term, Term] = {}

    @functools.cache
    def visit(part: Term) -> Term:
        if index not in part.free:
            is_plain = not part.free and part.kinds.isdisjoint(TOTALS)
            return part if is_plain else symbols.setdefault(part, fresh("c"))
        if part.op in ("add", "multiply"):
            join = add if part.op == "add" else multiply
            still = join(*(argument for argument in part.args if index not in argument.free))
            return join(visit(still), *(visit(a) for a in part.args if index in a.free))
        return part if part.op in TOTALS else rebuilt(part, map(visit, part.args))

    return _Skeleton(visit(body), index, tuple(symbols.values()), tuple(symbols))


def _coarse(end: arb, outward: int) -> fmpq:
    """Rounded outward to four bits, so that nearby boxes share their work."""
    if abs(end) < 2.0**-1000:
        return fmpq(outward, 2**1000) if end * outward > 0 else fmpq(0)
    mantissa, exponent = end.man_exp()
    shift = max(int(mantissa).bit_length() - 4, 0)
    return -outward * (-outward * int(mantissa) >> shift) * fmpq(2) ** int(exponent + shift)


@functools.lru_cache(maxsize=1024)
def _summation(node: Term, spans: Spans, accuracy: int, bits: int) -> Summation | None:
    skeleton, tolerance = _skeleton(node), arb(2) ** -accuracy
    if not skeleton.body.kinds.isdisjoint(TOTALS):
        return None
    ends, error = [], arb(0)
    for end, other, side in ((node.args[1], node.args[2], -1), (node.args[2], node.args[1], 1)):
        if end.op == "number":
            ends.append(end.value)
            continue
        least = side * other.value if other.op == "number" else fmpq(0)
        if end.op != "infinity" or end.value != side:
            return None
        rough = tuple((fmpq(low.floor()), fmpq(high.ceil())) for low, high in spans)
        tails = (_tail(skeleton, ranges, side, least, accuracy) for ranges in (rough, spans))
        if (tail := next(filter(None, tails), None)) is None:
            return None
        ends.append(fmpq(side * tail[0]))
        error += arb(0, tail[1])
    low, high = ends
    if node.op == "integral":
        return _panels(skeleton, spans, low, high, error, tolerance) if low <= high else None
    if not (low.q == high.q == 1 and 0 <= high - low <= 2 * _MOST_TERMS):
        return None
    nodes = [(arb(k), arb(1)) for k in range(int(low), int(high) + 1)]
    return Summation(*skeleton[:3], nodes, error)


@functools.lru_cache(maxsize=1024)
def _tail(
    skeleton: _Skeleton, spans: Spans, side: int, least: fmpq, accuracy: int
) -> tuple[int, arb] | None:
    """A start, and a bound on all beyond it: under c/t^2, that is at most c/start."""
    where = domain(
        Condition(gap, NONNEGATIVE)
        for symbol, (low, high) in zip(skeleton.symbols, spans, strict=True)
        for gap in (symbol - low, number(high) - symbol)
    )
    scaled, found = FAR**2 * substitute(skeleton.body, {skeleton.dummy: side * FAR}), None

    def bound(start: int, effort: Effort) -> arb | None:
        with contextlib.suppress(OutOfReachError):
            return (size_from(where, scaled, start, effort) / start).upper()
        return None

    effort = next((e for e in EFFORTS[1:6] if bound(_STARTS[-1], e) is not None), None)
    most = _MOST_TERMS if skeleton.dummy.value.whole else _STARTS[-1]
    for start in (start for start in _STARTS if least < start <= most):
        if effort and (size := bound(start, effort)) is not None:
            found = start, size
            if size <= arb(2) ** -accuracy:
                break
    return found


def _panels(
    skeleton: _Skeleton, spans: Spans, low: fmpq, high: fmpq, error: arb, tolerance: arb
) -> Summation | None:
    """Gauss's rule where the body is analytic, and its range times the width elsewhere."""
    known = {s: arb(a).union(arb(b)) for s, (a, b) in zip(skeleton.symbols, spans, strict=True)}
    scale = arb.fac_ui(_NODES) ** 4 / ((2 * _NODES + 1) * arb.fac_ui(2 * _NODES) ** 2)
    powers = (fmpq(way * 2**k) for k in range(1, 64) for way in (-1, 1))
    cuts = sorted({low, high, *(cut for cut in (fmpq(0), *powers) if low < cut < high)})
    waiting, nodes = list(itertools.pairwise(cuts)), []
    for count, (left, right) in enumerate(waiting):
        line = arb_series([arb(left).union(arb(right)), 1], prec=2 * _NODES + 1)
        values = Run({**known, skeleton.dummy: line}).all_of([skeleton.body])[skeleton.body]
        width, is_smooth = arb(right - left), type(values) is arb_series
        crude = None if values is None else width * (values[0] if is_smooth else values)
        fine = values[2 * _NODES] * scale * width ** (2 * _NODES + 1) if is_smooth else None
        is_last = count > _MOST_PANELS
        if crude is not None and (crude.rad() < tolerance or (is_last and fine is None)):
            error += crude
        elif fine is not None and (fine.rad() < tolerance or is_last):
            error += fine
            nodes += [(left + width * (1 + at) / 2, weight * width / 2) for at, weight in _gauss()]
        elif is_last:
            return None
        else:
            waiting += [(left, (left + right) / 2), ((left + right) / 2, right)]
    return Summation(*skeleton[:3], nodes, error)


@functools.cache
def _gauss() -> list[tuple[arb, arb]]:
    with precision(384):
        return [arb.legendre_p_root(_NODES, index, weight=True) for index in range(_NODES)]
