"""C1 to C5 at a given M, enclosed in ball arithmetic."""

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass

import sympy as sp

from chainproof.errors import InputError
from chainproof.links.link import Link, x, y
from chainproof.runtime.deadline import TimeLimitError
from chainproof.symbolic.algebra import FAILURES, OutOfReachError, is_zero
from chainproof.symbolic.densities import (
    Model,
    joins,
    log_derivative,
    model_of,
    without_false_poles,
)
from chainproof.symbolic.evident import ABOVE, BELOW, ZERO, ball_sign, evident_signs, value_at
from chainproof.symbolic.extrema import ANYTHING, Enclosure, largest, supremum
from chainproof.symbolic.mass import mass_between
from chainproof.symbolic.memory import SECONDS, derived
from chainproof.symbolic.moments import subgaussian_norm
from chainproof.symbolic.regions import LINE, Range, Region, restricted, sample_points
from chainproof.symbolic.signs import value_there
from chainproof.symbolic.subgaussian import heavy_tail
from chainproof.symbolic.witnesses import has_sign_at, sampled_witness

NAMES = ("C1", "C2", "C3", "C4", "C5")
LARGEST_M = 10**6

_NOTHING = Enclosure(0.0, 0.0)


@dataclass(frozen=True)
class Constants:
    """The constants of a link at one M. Each is computed when first asked for.

    One that cannot be pinned down, in `seconds` or at all, gets a wide enclosure.
    """

    link: Link
    M: sp.Expr
    seconds: float = SECONDS

    @property
    def C1(self) -> Enclosure:
        """The mass of f(.; M) on [0, oo)."""
        return self["C1"]

    @property
    def C2(self) -> Enclosure:
        """The supremum of |g| for |y| <= M."""
        return self["C2"]

    @property
    def C3(self) -> Enclosure:
        """The supremum of |g_2| for |y| <= M + 1."""
        return self["C3"]

    @property
    def C4(self) -> Enclosure:
        """The infimum of |g_2| for |y| <= M + 1."""
        return self["C4"]

    @property
    def C5(self) -> Enclosure:
        """The supremum of the sub-gaussian norm of g(X; y) for |y| <= M."""
        return self["C5"]

    def __getitem__(self, name: str) -> Enclosure:
        def derive() -> Enclosure:
            return _enclose(model_of(self.link), name, self.M)

        try:
            stored = derived(self.link, f"{name} at {self.M}", derive, self.seconds, on_disk=True)
            return Enclosure(*stored)
        except TimeLimitError:
            return _unknown(name)


def constants(link: Link, M: float | sp.Expr = 1, seconds: float = SECONDS) -> Constants:
    """Enclosures of C1 to C5 for a link whose parameters are all set.

    >>> from chainproof.links import as_link
    >>> round(constants(as_link("bradley-terry"), M=1).C3.upper, 9)
    0.25
    """
    if link.parameters:
        names = ", ".join(parameter.name for parameter in link.parameters)
        raise InputError(f"The constants of {link.label} need a value for {names}.")
    return Constants(link, exact_range(M), seconds)


def exact_range(M: float | sp.Expr) -> sp.Expr:
    """M as an exact number; a float stands for the decimal that it prints as."""
    if not 0 <= float(M) <= LARGEST_M:
        raise InputError(f"M is a number from 0 to {LARGEST_M:,}, not {float(M):g}.")
    return M if isinstance(M, sp.Expr) and not M.is_Float else sp.Rational(str(M))


def _enclose(model: Model, name: str, M: sp.Expr) -> Enclosure:
    try:
        if name == "C1":
            return Enclosure.of(mass_between(model, {y: M}, sp.S.Zero, sp.oo))
        if name == "C4":
            return _least_size(_derivatives(model, M + 1, 2))
        if name == "C5":
            return _subgaussian_norm(model, M)
        return _greatest_size(model, *((M, 1) if name == "C2" else (M + 1, 2)))
    except FAILURES:
        return _unknown(name)


def _unknown(name: str) -> Enclosure:
    return ANYTHING if name == "C1" else Enclosure(0.0, math.inf)


def _windows(model: Model, reach: sp.Expr) -> Iterator[tuple[sp.Expr, Region]]:
    """Each density with the region to search."""
    for _, f in model.densities:
        if model.is_noise:
            yield f.subs(x, 0), {y: LINE}
        else:
            yield f, {**model.region, y: model.window(reach)}


def _derivatives(model: Model, reach: sp.Expr, order: int) -> list[tuple[sp.Expr, Region]]:
    """g or g_2 on each smooth piece."""
    found = {}
    for f, region in _windows(model, reach):
        for span, formula, _, changes in model.pieces(f, region):
            part = {**region, y: Range.closed(span.low, span.high)}
            if changes or _seen_not_positive(formula, {**region, y: span}):
                raise OutOfReachError
            found[without_false_poles(log_derivative(formula, order)), span] = part
    return [(expression, part) for (expression, _), part in found.items()]


def _seen_not_positive(f: sp.Expr, region: Region) -> bool:
    return (
        evident_signs(f, region) != ABOVE and sampled_witness(f, region, BELOW | ZERO) is not None
    )


def may_jump(model: Model, reach: sp.Expr, order: int) -> bool:
    """Whether f, or for order 2 also g, may jump, so that no bound on its slope can hold."""
    for f, region in _windows(model, reach):
        for kink, left, right in joins(model.pieces(f, region)):
            gaps = [left - right, left.diff(y) - right.diff(y)][:order]
            if not all(is_zero(value_there(gap, y, kink, model.region)) for gap in gaps):
                return True
    return False


def _greatest_size(model: Model, reach: sp.Expr, order: int) -> Enclosure:
    parts = _derivatives(model, reach, order)
    samples = (value_at(e, p, 128) for e, r in parts for p in sample_points(restricted(r, e), 5))
    best = largest([_NOTHING, *(Enclosure(Enclosure.of(abs(v)).lower, 0.0) for v in samples)])
    for expression, region in parts:
        for side in (expression, -expression) if best.lower < math.inf else ():
            best = largest([best, supremum(side, region, Enclosure(best.lower, math.inf))])
    return Enclosure(best.lower, math.inf if may_jump(model, reach, order) else max(best))


def _least_size(parts: list[tuple[sp.Expr, Region]]) -> Enclosure:
    """The infimum of |g_2|, which is 0 if g_2 changes sign on a smooth piece."""
    best = Enclosure(math.inf, math.inf)
    for expression, region in parts:
        region = restricted(region, expression)
        start = next(sample_points(region, 1), {})
        side = -expression if ball_sign(value_at(expression, start)) == -1 else expression
        connected = ball_sign(value_at(side, start)) == 1 and not any(
            span.whole for span in region.values()
        )
        points = sample_points(region, 25)
        if any(has_sign_at(side, p, ZERO | BELOW if connected else ZERO, 384) for p in points):
            return _NOTHING
        lower, upper = -supremum(-side, region, Enclosure(-best.upper, -sys.float_info.min))
        if lower < 0 and not connected:
            upper = Enclosure.of(abs(value_at(side, start))).upper
        best = Enclosure(min(best.lower, max(lower, 0.0)), min(best.upper, max(upper, 0.0)))
    return best


def _subgaussian_norm(model: Model, M: sp.Expr) -> Enclosure:
    if model.kind in ("real", "integers") and heavy_tail(model, [sp.S.Zero, M]):
        return Enclosure(math.inf, math.inf)
    # This raises where f is seen not to be positive, so that g does not exist.
    _derivatives(model, M, 1)
    return subgaussian_norm(model, model.window(M))
