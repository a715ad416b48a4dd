"""Cut a formula at its kinks and jumps into pieces that are smooth in one variable."""

import functools
import itertools
from typing import NamedTuple

import sympy as sp

from chainproof.symbolic.algebra import OutOfReachError, quotient
from chainproof.symbolic.evident import ABOVE, BELOW, ZERO, evident_signs
from chainproof.symbolic.regions import (
    POSITIVE,
    Point,
    Range,
    Region,
    independent,
    primed,
    range_of,
)

KINKS = (sp.Abs, sp.sign, sp.Max, sp.Min, sp.Piecewise)
_Z = sp.Dummy("z", real=True)


class Branch(NamedTuple):
    """A smooth formula between two ends, which may depend on other symbols."""

    span: Range
    formula: sp.Expr


def has_kinks(expression: sp.Expr, variable: sp.Symbol) -> bool:
    return bool(_switches(expression, variable))


def branches(expression: sp.Expr, variable: sp.Symbol, region: Region) -> list[Branch]:
    """The branches from left to right. Those that meet at a kink both leave it out."""
    return _cut(Branch(range_of(variable, region), expression), variable, region)


def inside(span: Range, variable: sp.Symbol, region: Region) -> tuple[Region, Point]:
    """The part of a region where `variable` is in `span`, after a change of variables."""
    if span.bounded and not span.closed_ends:
        scale, width = sp.expand(span.high - span.low).as_coeff_Mul()
        if width.is_Symbol and range_of(width, region) == POSITIVE:
            # The distances to the two ends are then independent, and exponentials of them too.
            changes = {width: (primed(variable) + primed(width)) / scale}
            return region, changes | {variable: span.low.xreplace(changes) + primed(variable)}
    part, changes = independent({variable: span})
    return {**region, **part}, changes


def _switches(expression: sp.Expr, variable: sp.Symbol) -> dict[sp.Basic, sp.Expr]:
    """Each node that switches, with the function at whose zeros it does."""
    found = {}
    for node in expression.atoms(sp.Abs, sp.sign, sp.Max, sp.Min, sp.Rel):
        first, *rest = node.args
        if isinstance(node, sp.Max | sp.Min):
            rest = [node.func(*rest)]
        if (gap := first - sum(rest)).has(variable):
            found[node] = gap
    return found


def _cut(branch: Branch, variable: sp.Symbol, region: Region) -> list[Branch]:
    switches = _switches(branch.formula, variable)
    innermost = [node for node, gap in switches.items() if not _switches(gap, variable)]
    if not innermost:
        return [branch]
    if branch.span.low == branch.span.high:
        # On a single point, the formula would lose its derivatives.
        raise OutOfReachError
    if branch.formula.has(sp.Sum) and any(
        gap.free_symbols - branch.formula.free_symbols for gap in switches.values()
    ):
        raise OutOfReachError
    node = min(innermost, key=sp.default_sort_key)
    cuts = zeros_within(switches[node], variable, branch.span, region)
    found = []
    for span in _between(branch.span, cuts):
        gap = sp.expand(switches[node].subs(variable, span.at(sp.S.One)))
        signs = evident_signs(gap, region)
        side = sp.S(min(signs)) if len(signs) == 1 else gap
        formula = branch.formula.xreplace({node: _resolved(node, side)})
        found += _cut(Branch(span, formula), variable, region)
    return found


def _between(span: Range, cuts: list[sp.Expr]) -> list[Range]:
    ends = itertools.pairwise([span.low, *cuts, span.high])
    return [Range(low, high, whole=span.whole) for low, high in ends]


def _resolved(node: sp.Basic, side: sp.Expr) -> sp.Basic:
    """A switch, where its function has the sign of `side`."""
    first, *rest = node.args
    if node.is_Relational:
        return node.func(side, 0)
    if isinstance(node, sp.Max | sp.Min):
        wins = side > 0 if isinstance(node, sp.Max) else side < 0
        return sp.Piecewise((first, wins), (node.func(*rest), True))
    return sp.sign(side) * (first if isinstance(node, sp.Abs) else 1)


def zeros_within(
    expression: sp.Expr, variable: sp.Symbol, span: Range, region: Region
) -> list[sp.Expr]:
    """In order, every point inside `span` where the expression has a zero or a pole."""

    def compare(first: sp.Expr, second: sp.Expr) -> int:
        if first.is_infinite or second.is_infinite:
            return int(sp.sign(first) if first.is_infinite else -sp.sign(second))
        signs = evident_signs(first - second, region)
        if signs not in (ABOVE, BELOW, ZERO):
            raise OutOfReachError
        return min(signs)

    factors = (factor for factor, _ in quotient(expression).factors if factor.has(variable))
    roots = (root for factor in factors for root in roots_of(factor, variable, region))
    within = (r for r in roots if compare(r, span.low) > 0 > compare(r, span.high))
    order = functools.cmp_to_key(compare)
    return [next(same) for _, same in itertools.groupby(sorted(within, key=order), key=order)]


def roots_of(factor: sp.Expr, variable: sp.Symbol, region: Region) -> list[sp.Expr]:
    """Every real zero of a polynomial in the variable, or in one exponential of it."""
    if evident_signs(factor, region) in (ABOVE, BELOW):
        return []
    atoms = [atom for atom in quotient(factor).atoms if atom.has(variable)]
    if len(atoms) != 1:
        raise OutOfReachError
    if atoms[0] == variable:
        return polynomial_roots(factor.as_poly(variable), region)
    rate = sp.log(atoms[0]).expand().diff(variable)
    if not isinstance(atoms[0], sp.exp) or rate.has(variable):
        raise OutOfReachError
    roots = polynomial_roots(
        sp.expand(factor.subs(variable, sp.log(_Z) / rate)).as_poly(_Z), region
    )
    signs = [evident_signs(root, region) for root in roots]
    if any(len(sign) > 1 for sign in signs):
        raise OutOfReachError
    return [sp.log(root) / rate for root, sign in zip(roots, signs, strict=True) if sign == ABOVE]


def polynomial_roots(polynomial: sp.Poly | None, region: Region) -> list[sp.Expr]:
    """Every real root, for a line, a parabola, or any polynomial that has none."""
    if polynomial is None or 0 in evident_signs(polynomial.LC(), region):
        raise OutOfReachError
    if polynomial.degree() == 1:
        return [-polynomial.TC() / polynomial.LC()]
    if polynomial.degree() == 2:
        signs = evident_signs(polynomial.discriminant(), region)
        a, b, _ = polynomial.all_coeffs()
        if signs in (ABOVE, BELOW):
            root = sp.sqrt(polynomial.discriminant())
            return [(way * root - b) / (2 * a) for way in (-1, 1) if signs == ABOVE]
    if polynomial.domain in (sp.ZZ, sp.QQ) and polynomial.count_roots() == 0:
        return []
    raise OutOfReachError
