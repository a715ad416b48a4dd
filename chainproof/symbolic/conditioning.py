"""Rewrite a formula so that ball arithmetic loses little on one side of the line."""

import sympy as sp

from chainproof.links.functions import erfcx
from chainproof.symbolic.algebra import REWRITES, in_erf_tails
from chainproof.symbolic.evident import ball_sign, value_at
from chainproof.symbolic.regions import Point, Range


def conditioned_halves(
    expression: sp.Expr, variable: sp.Symbol, span: Range
) -> list[tuple[Range, sp.Expr]]:
    """A bounded range cut at 0, with a form of the expression that suits each part."""
    halves = span.split(sp.S.Zero) if span.surrounds(0) else (span,)
    return [(h, conditioned(expression, {variable: max(h[:2], key=abs)})) for h in halves]


def _merged(term: sp.Expr) -> sp.Expr:
    """A product with its exponentials gathered into one, and any square in that completed."""
    powers, others = sp.sift(sp.Mul.make_args(term), lambda f: isinstance(f, sp.exp), binary=True)
    exponent = sp.Add(*(power.exp for power in powers))
    if len(exponent.free_symbols) == 1 and exponent.is_polynomial():
        (variable,) = exponent.free_symbols
        exponent = sp.expand(exponent)
        if sp.degree(exponent, variable) == 2:
            a, b, c = (exponent.coeff(variable, degree) for degree in (2, 1, 0))
            exponent = a * (variable + b / (2 * a)) ** 2 + c - b**2 / (4 * a)
    return sp.Mul(*others, sp.exp(exponent))


def conditioned(expression: sp.Expr, far: Point) -> sp.Expr:
    """The same function, in which nothing large cancels on the way from 0 to the point `far`."""

    def known(part: sp.Expr) -> bool:
        return bool(part.free_symbols) and part.free_symbols <= far.keys()

    def balanced(total: sp.Expr) -> sp.Expr:
        """Take the largest exponential out of a sum."""
        if not (total.is_Add and known(total)):
            return total
        largest = max(total.args, key=lambda term: abs(value_at(term, far, 128)).mid())
        scale = sp.Mul(
            *(f for f in sp.Mul.make_args(largest) if isinstance(f, sp.exp) and known(f))
        )
        return sp.Mul(scale, sp.Add(*(_merged(term / scale) for term in total.args)))

    def visit(node: sp.Expr) -> sp.Expr:
        if isinstance(node, sp.cosh | sp.sinh):
            return visit(REWRITES[node.func](*node.args))
        if node.is_Mul:
            return _merged(sp.Mul(*(balanced(visit(factor)) for factor in node.args)))
        if node.is_Pow and node.exp.is_Integer:
            return balanced(visit(node.base)) ** node.exp
        if node.is_Add or node.func in (sp.exp, sp.erf, erfcx, sp.atan, sp.tanh, sp.log):
            return _merged(node.func(*map(visit, node.args)))
        return node

    tails = in_erf_tails(expression, lambda z: ball_sign(value_at(z, far)) if known(z) else None)
    return balanced(visit(tails))
