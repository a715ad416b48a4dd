"""A link as the prover sees it: formulas over a region, smooth pieces, and derivatives of logs."""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import sympy as sp
from flint import arb

from chainproof.links.link import Link, x, y
from chainproof.symbolic.algebra import OutOfReachError, factored, is_zero, quotient, shortest
from chainproof.symbolic.branches import branches, inside
from chainproof.symbolic.evident import ABOVE, value_at
from chainproof.symbolic.regions import (
    LINE,
    Point,
    Range,
    Region,
    independent,
    plain_point,
    range_of,
)
from chainproof.symbolic.signs import argue, domain_edges, is_defined
from chainproof.symbolic.witnesses import Witness, witness_of


class Density(NamedTuple):
    """f(outcome; y), where the outcome is a number or the symbol x."""

    outcome: sp.Expr
    formula: sp.Expr

    def __str__(self) -> str:
        return f"f({self.outcome}; y)"


class Piece(NamedTuple):
    """A formula that is smooth for y in `span`; `changes` lead to `region`, which is that part."""

    span: Range
    formula: sp.Expr
    region: Region
    changes: Point

    @property
    def is_smooth(self) -> bool:
        """Whether no kink is left hidden under a root, as in sqrt(y^2 + y^4)."""
        edges = (edge.xreplace(self.changes) for edge in domain_edges(self.formula) if edge.has(y))
        defined = is_defined(self.formula.xreplace(self.changes), self.region)
        return defined and all(argue(edge, self.region).shows(ABOVE) for edge in edges)


@dataclass(frozen=True, eq=False)
class Model:
    """A link whose parameters have been changed, where need be, to ones with numeric ranges."""

    link: Link
    densities: tuple[Density, ...]
    region: Region
    changes: Point

    @property
    def kind(self) -> str:
        return self.link.outcomes.kind

    @property
    def is_discrete(self) -> bool:
        return self.kind in ("finite", "integers")

    @property
    def formula(self) -> sp.Expr:
        """f(x; y), when the outcomes are not a finite list."""
        return self.densities[0].formula

    @functools.cached_property
    def slope(self) -> sp.Expr | None:
        """The constant c, if the outcome is real and f depends on x - c y alone."""
        if self.kind != "real":
            return None
        lines = (a for node in self.formula.atoms(sp.Function, sp.Pow) for a in node.args)
        ratios = [-a.diff(y) / a.diff(x) for a in lines if a.is_Add and a.has(x) and a.has(y)]
        for c in [sp.S.One, *map(sp.cancel, ratios)]:
            shifted = self.formula.subs(x, x + c * y)
            if not c.has(x, y, sp.nan, sp.zoo) and is_zero(shifted - self.formula.subs(y, 0)):
                return c
        return None

    @property
    def is_noise(self) -> bool:
        """Whether X is a multiple of y plus noise, so that moving x is like moving y."""
        return self.slope is not None and self.slope != 0

    def window(self, reach: sp.Expr) -> Range:
        """|y| <= reach; or one period of it, if f(x + 1; y + 1) = f(x; y) on the integers."""
        if (
            self.kind == "integers"
            and 2 * reach >= 1
            and is_zero(_shifted(self.formula) - self.formula)
        ):
            return Range.closed(0, 1)
        return Range.closed(-reach, reach)

    def witness(self, outcome: sp.Expr | None, point: Point, **values: sp.Expr | arb) -> Witness:
        """A point in the link's own symbols, and the values of expressions there."""
        point = self.completed(point)
        place = {} if outcome is None else {x: outcome.xreplace(point)}
        for symbol in (y, *(parameter.symbol for parameter in self.link.parameters)):
            place[symbol] = self.changes.get(symbol, symbol).xreplace(point)
        there = {
            name: value if isinstance(value, arb) or value.is_number else value_at(value, point)
            for name, value in values.items()
        }
        return witness_of(place, **there)

    def completed(self, point: Point) -> Point:
        """The point, with plain values for the symbols that do not matter."""
        return plain_point(self.region) | point

    def pieces(self, formula: sp.Expr, region: Region | None = None) -> list[Piece]:
        region = region or self.region
        cut = branches(formula, y, region)
        return [Piece(span, part, *inside(span, y, region)) for span, part in cut]


@functools.lru_cache(maxsize=64)
def model_of(link: Link) -> Model:
    region, changes = independent({p.symbol: Range(p.above, p.below) for p in link.parameters})
    outcomes = link.outcomes
    if outcomes.kind != "finite":
        region[x] = _outcome_range(link)
    formulas = (formula.xreplace(changes) for formula in link.formulas)
    densities = tuple(map(Density, outcomes.values or (x,), formulas))
    return Model(link, densities, region | {y: LINE}, changes)


def _outcome_range(link: Link) -> Range:
    """The ends of an interval are left out if f is 0 at both for every y: they never occur."""
    reach = link.outcomes.half_width or sp.oo
    span = Range.closed(-reach, reach)._replace(whole=link.outcomes.kind == "integers")
    if all(is_zero(link.formulas[0].subs(x, end)) for end in span.closed_ends):
        return span._replace(open_low=True, open_high=True)
    return span


def _shifted(formula: sp.Expr) -> sp.Expr:
    """f(x + 1; y + 1), with each sum over all integers as a multiple of itself if it is one."""
    changes = {x: x + 1, y: y + 1}
    for total in formula.atoms(sp.Sum):
        k, *ends = total.limits[0]
        ratio = factored(total.function.xreplace({k: k + 1, y: y + 1}) / total.function)
        if ends == [-sp.oo, sp.oo] and not ratio.has(k):
            changes[total] = ratio * total
    return formula.xreplace(changes)


def original_point(piece: Piece, point: Point) -> Point:
    """A point of a piece's region, in the symbols from before its change of variables."""
    for change in piece.changes.values():
        point = {s: range_of(s, piece.region).samples()[0] for s in change.free_symbols} | point
    if y not in piece.changes:
        point = {y: piece.region[y].samples()[0]} | point
    return point | {symbol: change.xreplace(point) for symbol, change in piece.changes.items()}


def joins(pieces: list[Piece]) -> Iterator[tuple[sp.Expr, sp.Expr, sp.Expr]]:
    """Each kink, with the formulas to its left and right."""
    for left, right in itertools.pairwise(pieces):
        yield left.span.high, left.formula, right.formula


def moving_factors(formula: sp.Expr, variable: sp.Symbol = y) -> list[tuple[sp.Expr, sp.Expr]]:
    """The factors that depend on the variable, each with a power that does not."""
    found = []
    for factor in sp.Mul.make_args(formula):
        if factor.is_Pow and not factor.exp.has(variable):
            base, power = factor.args
        else:
            base, power = factor, sp.S.One
        if base.is_Add and base.has(variable):
            found += [(part, power * n) for part, n in _factors(base) if part.has(variable)]
        elif base.has(variable):
            found.append((base, power))
    return found


def _factors(total: sp.Expr) -> list[tuple[sp.Expr, int]]:
    try:
        return quotient(total).factors
    except OutOfReachError:
        return [(total, 1)]


def piecewise_score(model: Model, formula: sp.Expr) -> sp.Expr:
    """g as one expression; at a kink, the value to its right."""
    *inner, last = model.pieces(formula)
    cases = [(log_derivative(piece.formula), y < piece.span.high) for piece in inner]
    return sp.Piecewise(*cases, (log_derivative(last.formula), True))


def without_false_poles(expression: sp.Expr) -> sp.Expr:
    """Ball arithmetic removes a singularity of y/sinh(y) at 0, but not of 1/y - coth(y)."""
    return (
        factored(expression)
        if expression.xreplace({y: sp.S.Zero}).has(sp.nan, sp.zoo)
        else expression
    )


@functools.lru_cache(maxsize=1024)
def log_derivative(formula: sp.Expr, order: int = 1, variable: sp.Symbol = y) -> sp.Expr:
    """A derivative of log |formula|, taken factor by factor."""
    terms = moving_factors(formula, variable)
    return sp.Add(*(power * of_factor(base, order, variable) for base, power in terms))


@functools.lru_cache(maxsize=1024)
def of_factor(factor: sp.Expr, order: int, variable: sp.Symbol = y) -> sp.Expr:
    """A derivative of the log of one factor."""
    if isinstance(factor, sp.exp):
        return factor.exp.diff(variable, order)
    ratio = factor.diff(variable) / factor
    if order == 2:
        ratio = factor.diff(variable).diff(variable) / factor - ratio**2
    if factor.has(sp.Sum):
        return ratio
    elementary = all(isinstance(node, sp.exp) for node in factor.atoms(sp.Function, sp.Sum))
    return factored(ratio) if elementary else shortest(ratio, factored(ratio))
