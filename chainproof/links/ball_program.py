"""Run steps of a tape at one point in Arb, at the current precision."""

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial

import sympy as sp
from flint import arb, ctx

from chainproof.links.balls import ball
from chainproof.links.functions import FUNCTIONS
from chainproof.links.series import rings
from chainproof.links.tape import Op, Step, Tape

_ARITHMETIC: dict[Op, Callable[..., arb]] = {
    Op.ADD: operator.add,
    Op.SUBTRACT: operator.sub,
    Op.MULTIPLY: operator.mul,
    Op.DIVIDE: operator.truediv,
    Op.NEGATE: operator.neg,
}


class BallProgram:
    """Computes `outputs`. A ball is NaN where a step is undefined, or exactly at a kink in y."""

    def __init__(self, tape: Tape, outputs: Sequence[int]) -> None:
        self._outputs, self.output_count = outputs, len(outputs)
        self._variables: dict[int, str] = {}
        self._rules: list[tuple[int, Callable[..., arb], tuple[int, ...]]] = []
        for position in tape.needed_for(outputs):
            step = tape.steps[position]
            if step.op is Op.VARIABLE:
                self._variables[position] = str(step.detail)
            else:
                self._rules.append((position, _rule(tape, step), step.inputs))

    def __call__(self, point: Mapping[str, arb]) -> list[arb]:
        balls = {position: point[name] for position, name in self._variables.items()}
        for position, rule, inputs in self._rules:
            balls[position] = rule(*map(balls.__getitem__, inputs))
        return [balls[position] for position in self._outputs]


def _rule(tape: Tape, step: Step) -> Callable[..., arb]:
    if step.op in _ARITHMETIC:
        return _ARITHMETIC[step.op]
    if step.op is Op.CALL:
        return FUNCTIONS[str(step.detail)].balls
    if step.op is Op.CONSTANT:
        at_precision = cache(lambda bits: constant_ball(step.detail))
        return lambda: at_precision(ctx.prec)
    if isinstance(step.detail, sp.Sum):
        return _series_rule(step.detail)
    return partial(_choose, step.op, "y" in tape.variables[step.inputs[0]])


def constant_ball(constant: sp.Expr) -> arb:
    """A number, with sympy's estimate for a sum that converges too slowly to be enclosed."""
    enclosure = ball(constant)
    if enclosure.is_finite() or not constant.has(sp.Sum):
        return enclosure
    return arb(str(constant.evalf(40)))


def _series_rule(series: sp.Sum) -> Callable[..., arb]:
    """Unlike `ball_function`, this takes any term, because it does not bound the remainder."""
    tape = Tape()
    term = BallProgram(tape, [tape.record(series.function)])
    names = [series.variables[0].name, *sorted(map(str, series.free_symbols))]

    def add_up(*values: arb) -> arb:
        total = size = arb(0)
        for ring in rings(series):
            terms = [term(dict(zip(names, (arb(k), *values), strict=True)))[0] for k in ring]
            added = sum(map(abs, terms), arb(0)).mid()
            total, size = sum(terms, total), size + added
            if not (total.is_finite() and added > size * arb(2) ** -ctx.prec):
                break
        return total

    return add_up


def _choose(op: Op, moves_with_y: bool, test: arb, yes: arb, no: arb) -> arb:
    if test < 0 or test > 0:
        return yes if op is Op.IF_NEGATIVE and test < 0 else no
    # Arb never shows that x/3 - 1 is exactly 0, so a ball this narrow is taken to be.
    if not moves_with_y and test.rad() < arb(2) ** (-ctx.prec // 2):
        return yes if op is Op.IF_ZERO else no
    return arb(math.nan)
