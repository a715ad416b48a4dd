"""Derivatives of one log density as floats, accurate for any formula and far into the tails.

A point is tried in floats with each of several equal forms of log f, and a running error bound
says whether a try succeeded. The few points that are left go to Arb, at rising precision.
"""

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
import sympy as sp
from flint import arb

from chainproof.errors import InputError
from chainproof.expressions.balls import enclose, precision
from chainproof.expressions.calculus import derivative
from chainproof.expressions.floats import (
    ROUNDING,
    UNDERFLOW,
    Estimate,
    FloatProgram,
    Operand,
    steps_for,
)
from chainproof.expressions.primitives import in_primitives
from chainproof.expressions.printing import expression_of
from chainproof.expressions.terms import (
    UNDEFINED,
    Term,
    float_term,
    in_order,
    substitute,
    tape,
)
from chainproof.expressions.translation import UnsupportedError, term_of
from chainproof.links import link
from chainproof.prover.checker.quadrature import TotalsAnalyst
from chainproof.runtime.arrays import Floats, Mask

X, Y = term_of(link.x), term_of(link.y)

# Limits on the error bounds. The errors themselves are several times smaller.
RELATIVE_TOLERANCE = 1e-11
LOG_TOLERANCE = 1e-13
NEGLIGIBLE = 1e-280

_ROOT_RADIUS = 1 / 16
_REPEATS_WORTH_SHARING = 16
# Bits of precision, and what is moved just off the point in case the formula is 0/0 there.
_ATTEMPTS = ((128, ""), (128, "y"), (1280, "y"), (5000, "y"), (5000, "all"), (30_000, "y"))
_NUDGE = arb(2) ** -1100
_EXACT_BITS = 2200
_BELOW_ALL_FLOATS = arb(2) ** -1080

Derivatives = tuple[tuple[Term, ...], ...]
Parameters = Mapping[Term, float]


class Evaluator:
    """Some derivatives of the log of one density. Each of `rewritings` gives a form of that log."""

    def __init__(
        self,
        density: sp.Expr,
        rewritings: Sequence[Callable[[sp.Expr], sp.Expr]],
        derivatives: Derivatives,
    ) -> None:
        try:
            self._density, self._derivatives = term_of(density), derivatives
        except UnsupportedError as error:
            raise InputError(f"Cannot evaluate {error}.") from None
        for node in tape(self._density):
            if node.value == "besseli" and any(
                node.args[1].free.intersection(d) for d in derivatives
            ):
                raise InputError(
                    "The order of besseli cannot depend on y or on a parameter to estimate."
                )
        self._form_count = len(rewritings)
        self._form = functools.cache(lambda index: _Form(rewritings[index](density), derivatives))
        self._at_point = functools.lru_cache(maxsize=1024)(self._in_balls)

    def __call__(self, x: Floats, y: Floats, parameters: Parameters) -> Floats:
        """One row for each derivative, and one column for each point."""
        results, good = self._form(0).in_floats(x, y, parameters)
        left = np.flatnonzero(~good)
        attempts = self._further_attempts()
        while len(left) and (attempt := next(attempts, None)):
            results[:, left], good = attempt(x[left], y[left], parameters)
            left = left[~good]
        if not len(left):
            return results
        points, repeats = np.unique(x[left] + 1j * y[left], return_inverse=True)
        settings = tuple(parameters.items())
        exact = [self._at_point(point.real, point.imag, settings) for point in points.tolist()]
        results[:, left] = np.reshape(exact, (len(points), len(results))).T[:, repeats]
        return results

    def _further_attempts(self) -> Iterator[Callable[..., tuple[Floats, Mask]]]:
        yield from (self._form(index).in_floats for index in range(1, self._form_count))
        if X in self._density.free:
            yield from (self._form(index).sharing_y for index in range(self._form_count))

    def _in_balls(
        self, x: float, y: float, settings: tuple[tuple[Term, float], ...]
    ) -> list[float]:
        forms = [self._form(index).outputs for index in range(self._form_count)]
        return _settled(forms, {X: x, Y: y, **dict(settings)}, self._density, self._derivatives)


class _Form:
    """The derivatives of one form of log f, compiled for floats and, when needed, for Arb."""

    def __init__(self, log_density: sp.Expr, derivatives: Derivatives) -> None:
        try:
            root = term_of(log_density)
        except UnsupportedError:
            # Such as the log of a density that is 0.
            root = UNDEFINED
        self.outputs = [functools.reduce(derivative, names, root) for names in derivatives]
        self._logs = [row for row, names in enumerate(derivatives) if not names]
        self._floats = FloatProgram(self.outputs, _constant, scalars=root.free - {X, Y})

    def in_floats(self, x: Floats, y: Floats, parameters: Parameters) -> tuple[Floats, Mask]:
        """The derivatives, and which points have them all to the tolerances."""
        values, errors = self._floats(len(y), _operands(x, y, parameters))
        good = self._within(errors, np.abs(values))
        if len(poor := np.flatnonzero(~good)):
            scale = np.fmax(np.abs(values[:, poor]), self._near_root(x[poor], y[poor], parameters))
            good[poor] = self._within(errors[:, poor], scale)
        return values, good

    def _within(self, errors: Floats, scale: Floats) -> Mask:
        good = np.logical_and.reduce(errors < RELATIVE_TOLERANCE * scale + NEGLIGIBLE)
        for row in self._logs:
            good &= errors[row] < LOG_TOLERANCE * np.maximum(scale[row], 1)
        return good

    def _near_root(self, x: Floats, y: Floats, parameters: Parameters) -> Floats:
        """Where a derivative changes sign nearby, its size on both sides; elsewhere 0.

        Next to a root, relative accuracy would be lost by rounding y itself.
        """
        sides = np.concatenate([y - _ROOT_RADIUS, y + _ROOT_RADIUS])
        values, errors = self._floats(len(sides), _operands(np.tile(x, 2), sides, parameters))
        with np.errstate(all="ignore"):
            before, after = np.hsplit(np.where(np.abs(values) > 2 * errors, values, 0), 2)
            return np.where(before * after < 0, np.minimum(np.abs(before), np.abs(after)), 0)

    def sharing_y(self, x: Floats, y: Floats, parameters: Parameters) -> tuple[Floats, Mask]:
        """Where many points have one y, take what depends on y alone from Arb, just once."""
        values, good = np.empty((len(self.outputs), len(y))), np.zeros(len(y), bool)
        distinct, counts = np.unique(y, return_counts=True)
        for shared in distinct[counts >= _REPEATS_WORTH_SHARING].tolist():
            rows = np.flatnonzero(y == shared)
            values[:, rows], errors = self._given_y(x[rows], shared, parameters)
            good[rows] = self._within(errors, np.abs(values[:, rows]))
        return values, good

    def _given_y(self, x: Floats, y: float, parameters: Parameters) -> Estimate:
        given, floats = self._split_at_y
        operands = _operands(x, y, parameters)
        for term, value in zip(given, _settled([given], {Y: y, **parameters}), strict=True):
            operands[term] = (value, 2 * ROUNDING * abs(value) + UNDERFLOW)
        return floats(len(x), operands)

    @functools.cached_property
    def _split_at_y(self) -> tuple[list[Term], FloatProgram]:
        mixed = [step for term, step in steps_for(self.outputs).items() if X in term.free]
        read = {*self.outputs, *(source for step in mixed for source in step.inputs)}
        given = in_order(term for term in read if term.free & {X, Y} == {Y})
        return given, FloatProgram(self.outputs, _constant, given)


@functools.lru_cache(maxsize=1024)
def _constant(term: Term) -> arb | None:
    """With sympy's estimate for a sum that converges too slowly to be enclosed."""
    with precision(256):
        (value,) = enclose([in_primitives(term, True)], {}, TotalsAnalyst(256))
        if "sum" in term.kinds and (value is None or value.rel_accuracy_bits() < 53):
            estimate = expression_of(in_primitives(term)).evalf(40)
            return arb(str(estimate)) if estimate.is_Float else None
        return value


def _operands(x: Floats, y: Floats | float, parameters: Parameters) -> dict[Term, Operand]:
    # With an error on y, however small, a point exactly at a kink is left to Arb.
    return {X: (x, 0.0), Y: (y, UNDERFLOW), **{k: (v, 0.0) for k, v in parameters.items()}}


def _settled(
    forms: Sequence[Sequence[Term]],
    point: Mapping[Term, float],
    density: Term | None = None,
    derivatives: Derivatives = (),
) -> list[float]:
    """Raise the precision until each output is known from one form or another; else NaN."""
    results = [math.nan] * len(forms[0])
    kinds = frozenset().union(*(term.kinds for form in forms for term in form))
    # Only fractions show that a test such as x/3 - 1 is exactly 0.
    exact = {v: float_term(value) for v, value in point.items() if v is not Y}

    def values(terms: Sequence[Term], moved: str, bits: int) -> list[arb | None]:
        if "cases" in kinds and moved != "all":
            terms = [substitute(term, exact) for term in terms]
        return enclose(
            [in_primitives(term, True) for term in terms],
            _nudged(point, moved),
            TotalsAnalyst(bits),
        )

    for bits, moved in _ATTEMPTS["cases" in kinds : 3 if "sum" in kinds else None]:
        with precision(bits):
            for form in forms:
                for row, ball in enumerate(values(form, moved, bits)):
                    if ball is not None and (
                        ball.rel_accuracy_bits() >= 56 or ball.rad() < _BELOW_ALL_FLOATS
                    ):
                        results[row] = float(ball)
                if not any(map(math.isnan, results)):
                    return results
            # Where f is certainly 0 or negative, no precision would give it a logarithm.
            if density and (f := values([density], moved, bits)[0]) is not None and f <= 0:
                return [
                    -math.inf if f.is_zero() and not names else math.nan for names in derivatives
                ]
    return results


def _nudged(point: Mapping[Term, float], moved: str) -> dict[Term, arb]:
    """The point, with each variable that is moved shifted by a different tiny amount."""
    with precision(_EXACT_BITS):
        return {
            variable: value + _NUDGE * (rank if moved in (variable.value.text, "all") else 0)
            for rank, (variable, value) in enumerate(point.items(), start=1)
        }
