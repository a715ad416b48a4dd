"""The functions of y >= 0 whose suprema, over all outcomes and both signs of y, give C2 to C4."""

import sympy as sp

from chainproof.links.link import x, y
from chainproof.symbolic.algebra import OutOfReachError
from chainproof.symbolic.densities import Model, log_derivative, without_false_poles
from chainproof.symbolic.extrema import highest_end
from chainproof.symbolic.regions import POSITIVE, Region

M = sp.Symbol("M", positive=True)


def half_line(model: Model) -> Region:
    return {**model.region, y: POSITIVE}


def profiles(model: Model, order: int, signs: tuple[int, ...], tails_only: bool) -> list[sp.Expr]:
    """Each sign times g or g_2, at y and at -y, with the worst x put in.

    Unless only the tails matter, each must be one formula on the whole half-line.
    """
    found = []
    for _, f in model.densities:
        for way in (1, -1):
            mirrored = (f.subs(x, 0) if model.is_noise else f).subs(y, way * y)
            *inner, last = model.pieces(mirrored, half_line(model))
            if inner and not tails_only:
                raise OutOfReachError
            derivative = without_false_poles(way**order * log_derivative(last.formula, order))
            found += [_at_worst_outcome(sign * derivative, model) for sign in signs]
    return list(dict.fromkeys(found))


def _at_worst_outcome(expression: sp.Expr, model: Model) -> sp.Expr:
    return highest_end(expression, x, half_line(model)) if expression.has(x) else expression
