"""Reach a maximum that lies on a corner of log f, as it does with Laplace noise.

Newton's method cannot settle there. So the corners are rounded off, less and less, and each
maximum starts the search for the next.
"""

import dataclasses
import functools

import numpy as np
import sympy as sp

from chainproof.links.link import Link, y
from chainproof.mle.likelihoods.objective import Objective, Solution
from chainproof.mle.likelihoods.pairwise import PairLikelihood
from chainproof.mle.solvers.newton import maximise


@functools.lru_cache(maxsize=64)
def has_corners(link: Link) -> bool:
    return any(_with_abs(formula).find(_is_corner) for formula in link.formulas)


def _is_corner(part: sp.Basic) -> bool:
    return isinstance(part, sp.Abs | sp.Min | sp.Max) and part.has(y)


def maximise_rounded(
    objective: Objective, exact: PairLikelihood, tolerance: float, max_steps: int
) -> Solution:
    """The log-likelihood ends within about `tolerance` / 10 a comparison of its maximum."""
    point = np.zeros(exact.n + len(exact.shared_names))
    solution = Solution(point, np.inf, 0, point)
    for digits in range(int(-np.log10(tolerance)) + 2):
        width = sp.Rational(1, 10**digits)
        likelihood = PairLikelihood(exact.data, _rounded(exact.link, width))
        rounded = dataclasses.replace(objective, likelihood=likelihood, strict=False)
        start = dataclasses.replace(solution, steps=0)
        solution = maximise(rounded, start, max(tolerance, float(width) / 100), max_steps)
    return dataclasses.replace(solution, on_corner=True)


@functools.lru_cache(maxsize=64)
def _rounded(link: Link, width: sp.Rational) -> Link:
    def size(z: sp.Expr) -> sp.Expr:
        return sp.sqrt(z**2 + width**2)

    def smooth(part: sp.Expr) -> sp.Expr:
        if isinstance(part, sp.Abs):
            return size(part.args[0])
        sign = 1 if isinstance(part, sp.Max) else -1
        return functools.reduce(lambda a, b: (a + b + sign * size(a - b)) / 2, part.args)

    formulas = tuple(_with_abs(formula).replace(_is_corner, smooth) for formula in link.formulas)
    return dataclasses.replace(link, formulas=formulas)


def _with_abs(formula: sp.Expr) -> sp.Expr:
    """Write two pieces that mirror each other, h(z) for z > 0 and h(-z) otherwise, as h(|z|)."""

    def folded(*pieces: sp.Tuple) -> sp.Expr:
        (first, condition), (second, otherwise), *_ = pieces
        if otherwise == sp.true and hasattr(condition, "gts"):
            z = sp.Dummy(real=True)
            inside = condition.gts - condition.lts
            if (slope := inside.diff(y)).is_number and slope != 0:
                at_z = {y: (z - inside.subs(y, 0)) / slope}
                if sp.expand(first.subs(at_z) - second.subs(at_z).subs(z, -z)) == 0:
                    return first.subs(at_z).subs(z, abs(inside))
        return sp.Piecewise(*pieces)

    return formula.replace(sp.Piecewise, folded)
