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

from chainproof.links import link
from chainproof.links.ball_program import BallProgram
from chainproof.links.balls import precision
from chainproof.links.float_program import ROUNDING, UNDERFLOW, Estimate, FloatProgram, Operand
from chainproof.links.tape import Tape
from chainproof.runtime.arrays import Floats, Mask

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

Derivatives = tuple[tuple[str, ...], ...]
Parameters = Mapping[str, float]


class Evaluator:
    """Some derivatives of the log of one density. Each of `rewritings` gives a form of that log."""

    def __init__(
        self,
        density: sp.Expr,
        rewritings: Sequence[Callable[[sp.Expr], sp.Expr]],
        derivatives: Derivatives,
    ) -> None:
        self._density, self._derivatives = density, derivatives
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
        if self._density.has(link.x):
            yield from (self._form(index).sharing_y for index in range(self._form_count))

    def _in_balls(self, x: float, y: float, settings: tuple[tuple[str, float], ...]) -> list[float]:
        point = {"x": x, "y": y, **dict(settings)}
        programs = [self._form(index).balls for index in range(self._form_count)]
        return _settled(programs, point, self._without_logarithm)

    def _without_logarithm(self, point: Mapping[str, arb]) -> list[float] | None:
        """The answer where f is certainly 0 or negative, which no precision would change."""
        (density,) = self._plain_density(point)
        if not density <= 0:
            return None
        log = -math.inf if density.is_zero() else math.nan
        return [math.nan if derivative else log for derivative in self._derivatives]

    @functools.cached_property
    def _plain_density(self) -> BallProgram:
        tape = Tape()
        return BallProgram(tape, [tape.record(self._density)])


class _Form:
    """The derivatives of one form of log f, compiled for floats and, when needed, for Arb."""

    def __init__(self, log_density: sp.Expr, derivatives: Derivatives) -> None:
        self._tape = tape = Tape()
        root = tape.record(log_density)
        self._outputs = [functools.reduce(tape.derivative, names, root) for names in derivatives]
        self._logs = [row for row, names in enumerate(derivatives) if not names]
        self._floats = FloatProgram(tape, self._outputs, scalars=tape.variables[root] - {"x", "y"})

    @functools.cached_property
    def balls(self) -> BallProgram:
        return BallProgram(self._tape, self._outputs)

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
        values, good = np.empty((len(self._outputs), len(y))), np.zeros(len(y), bool)
        distinct, counts = np.unique(y, return_counts=True)
        for shared in distinct[counts >= _REPEATS_WORTH_SHARING].tolist():
            rows = np.flatnonzero(y == shared)
            values[:, rows], errors = self._given_y(x[rows], shared, parameters)
            good[rows] = self._within(errors, np.abs(values[:, rows]))
        return values, good

    def _given_y(self, x: Floats, y: float, parameters: Parameters) -> Estimate:
        given, balls, floats = self._split_at_y
        operands = _operands(x, y, parameters)
        for position, value in zip(given, _settled([balls], {"y": y, **parameters}), strict=True):
            operands[position] = (value, 2 * ROUNDING * abs(value) + UNDERFLOW)
        return floats(len(x), operands)

    @functools.cached_property
    def _split_at_y(self) -> tuple[list[int], BallProgram, FloatProgram]:
        tape = self._tape
        mixed = [p for p in tape.needed_for(self._outputs) if "x" in tape.variables[p]]
        read = {*self._outputs, *(source for p in mixed for source in tape.steps[p].inputs)}
        given = sorted(p for p in read if tape.variables[p] & {"x", "y"} == {"y"})
        return given, BallProgram(tape, given), FloatProgram(tape, self._outputs, given)


def _operands(x: Floats, y: Floats | float, parameters: Parameters) -> dict[str | int, Operand]:
    # With an error on y, however small, a point exactly at a kink is left to Arb.
    return {"x": (x, 0.0), "y": (y, UNDERFLOW), **{k: (v, 0.0) for k, v in parameters.items()}}


def _settled(
    programs: Sequence[BallProgram],
    point: Mapping[str, float],
    hopeless: Callable[[Mapping[str, arb]], list[float] | None] = lambda _: None,
) -> list[float]:
    """Raise the precision until each output is known from one program or another; else NaN."""
    results = [math.nan] * programs[0].output_count
    for bits, moved in _ATTEMPTS:
        balls = _nudged(point, moved)
        with precision(bits):
            for program in programs:
                for row, ball in enumerate(program(balls)):
                    if ball.is_finite() and (
                        ball.rel_accuracy_bits() >= 56 or ball.rad() < _BELOW_ALL_FLOATS
                    ):
                        results[row] = float(ball)
                if not any(map(math.isnan, results)):
                    return results
            if (answer := hopeless(balls)) is not None:
                return answer
    return results


def _nudged(point: Mapping[str, float], moved: str) -> dict[str, arb]:
    """The point, with each variable that is moved shifted by a different tiny amount."""
    with precision(_EXACT_BITS):
        return {
            name: value + _NUDGE * (rank if moved in (name, "all") else 0)
            for rank, (name, value) in enumerate(point.items(), start=1)
        }
