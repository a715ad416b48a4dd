"""Run steps of a tape on arrays of floats, with a running bound on the error of each."""

import itertools
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial

import numpy as np
import sympy as sp
from numpy.typing import NDArray

from chainproof.links.ball_program import constant_ball
from chainproof.links.balls import precision
from chainproof.links.functions import FUNCTIONS, Function
from chainproof.links.series import rings
from chainproof.links.tape import Op, Step, Tape
from chainproof.runtime.arrays import Floats
from chainproof.runtime.compiled import kernel

ROUNDING = 2.0**-53
# Stands for any underflow. It is kept far from the subnormal numbers, which are slow.
UNDERFLOW = 1e-290

_BLOCK = 4096
_STRIP = 256
# An argument is moved by this many times its error, to see how far the function moves.
_STRETCH = 16.0

# A value and a bound on its absolute error. The bound is NaN or infinite if there is none.
Estimate = tuple[Floats, Floats]
Operand = tuple[Floats | float, Floats | float]


class FloatProgram:
    """Computes `outputs` from the variables of a tape, and from any steps that are `given`.

    `scalars` names the variables that are the same at every point.
    """

    def __init__(
        self,
        tape: Tape,
        outputs: Sequence[int],
        given: Sequence[int] = (),
        scalars: frozenset[str] = frozenset(),
    ) -> None:
        order = tape.needed_for(outputs, given)
        slots = _assign_slots(tape, order, outputs, given)
        self._slot_count = max(slots.values()) + 1
        self._outputs = [slots[position] for position in outputs]
        self._inputs: dict[str | int, int] = {position: slots[position] for position in given}
        self._stages: list[Callable[[Floats, Floats, int], None]] = []
        for in_kernel, positions in itertools.groupby(
            order, lambda position: tape.steps[position].op <= Op.CONSTANT
        ):
            # Each step, with slots in place of its inputs' positions.
            placed = [
                (slots[p], step._replace(inputs=tuple(slots[i] for i in step.inputs)), p)
                for p, step in ((p, tape.steps[p]) for p in positions)
            ]
            if in_kernel:
                self._stages.append(_arithmetic_stage([entry[:2] for entry in placed]))
                continue
            for slot, step, position in placed:
                self._add_stage(slot, step, uniform=tape.variables[position] <= scalars)

    def _add_stage(self, slot: int, step: Step, uniform: bool) -> None:
        if step.op is Op.VARIABLE:
            self._inputs[str(step.detail)] = slot
        elif step.op is Op.CALL:
            function = FUNCTIONS[str(step.detail)]
            self._stages.append(partial(_call, function, slot, step.inputs, uniform))
        else:
            self._stages.append(partial(_Series(step.detail).store, slot, step.inputs))

    def __call__(self, size: int, operands: Mapping[str | int, Operand]) -> Estimate:
        """One row for each output, from a number or `size` numbers for each input."""
        results, bounds = np.empty((2, len(self._outputs), size))
        values, errors = np.empty((2, self._slot_count, min(size, _BLOCK) + 8))
        with np.errstate(all="ignore"):
            for start in range(0, size, _BLOCK):
                block, count = slice(start, start + _BLOCK), min(size - start, _BLOCK)
                for name, slot in self._inputs.items():
                    for store, source in zip((values, errors), operands[name], strict=True):
                        store[slot, :count] = source if isinstance(source, float) else source[block]
                for stage in self._stages:
                    stage(values, errors, count)
                for row, slot in enumerate(self._outputs):
                    results[row, block] = values[slot, :count]
                    bounds[row, block] = errors[slot, :count]
        return results, bounds


def _assign_slots(
    tape: Tape, order: Sequence[int], outputs: Sequence[int], given: Sequence[int]
) -> dict[int, int]:
    """Reuse the slot of a step after its last reader, so that the work stays in the cache."""
    last_reader = {source: p for p in order for source in tape.steps[p].inputs}
    loaded = [*given, *(p for p in order if tape.steps[p].op is Op.VARIABLE)]
    slots = {position: slot for slot, position in enumerate(loaded)}
    fresh = itertools.count(len(slots))
    free: list[int] = []
    for position in order:
        if position not in slots:
            slots[position] = free.pop() if free else next(fresh)
        for source in set(tape.steps[position].inputs).difference(outputs):
            if last_reader[source] == position:
                free.append(slots[source])
    return slots


def _arithmetic_stage(placed: Sequence[tuple[int, Step]]) -> Callable[[Floats, Floats, int], None]:
    code = np.array([(step.op, slot, *step.inputs, 0, 0, 0)[:5] for slot, step in placed], np.int64)
    constants = [_rounded(s.detail) if s.op is Op.CONSTANT else (0.0, 0.0) for _, s in placed]
    return partial(_arithmetic, code, np.array(constants))


@lru_cache(maxsize=1024)
def _rounded(constant: sp.Expr) -> tuple[float, float]:
    with precision(256):
        exact = constant_ball(constant)
        value = float(exact)
        return value, 0.0 if exact == value else float(abs(exact - value).upper()) + UNDERFLOW


@kernel
def _arithmetic(
    code: NDArray[np.int64], constants: Floats, values: Floats, errors: Floats, count: int
) -> None:
    """Each row of `code` is an operation, the slot that it writes and those that it reads."""
    for start in range(0, count, _STRIP):
        stop = min(start + _STRIP, count)
        for row in range(len(code)):
            op, target, first, second, third = code[row]
            v, e = values[target, start:stop], errors[target, start:stop]
            a, ea = values[first, start:stop], errors[first, start:stop]
            b, eb = values[second, start:stop], errors[second, start:stop]
            if op == Op.ADD or op == Op.SUBTRACT:
                sign = 1.0 if op == Op.ADD else -1.0
                for i in range(len(v)):
                    v[i] = a[i] + sign * b[i]
                    e[i] = ea[i] + eb[i] + ROUNDING * abs(v[i])
            elif op == Op.MULTIPLY:
                for i in range(len(v)):
                    v[i] = a[i] * b[i]
                    inherited = abs(a[i]) * eb[i] + (abs(b[i]) + eb[i]) * ea[i]
                    e[i] = inherited + ROUNDING * abs(v[i]) + UNDERFLOW
            elif op == Op.DIVIDE:
                for i in range(len(v)):
                    v[i] = a[i] / b[i]
                    inherited = (ea[i] + abs(v[i]) * eb[i]) / max(abs(b[i]) - eb[i], 0.0)
                    e[i] = inherited + ROUNDING * abs(v[i]) + UNDERFLOW
            elif op == Op.NEGATE:
                for i in range(len(v)):
                    v[i], e[i] = -a[i], ea[i]
            elif op == Op.CONSTANT:
                v[:], e[:] = constants[row]
            else:
                c, ec = values[third, start:stop], errors[third, start:stop]
                for i in range(len(v)):
                    holds = a[i] < 0 if op == Op.IF_NEGATIVE else a[i] == 0
                    v[i] = b[i] if holds else c[i]
                    e[i] = (eb[i] if holds else ec[i]) if abs(a[i]) >= ea[i] else np.inf


def _call(
    function: Function,
    slot: int,
    sources: Sequence[int],
    uniform: bool,
    values: Floats,
    errors: Floats,
    count: int,
) -> None:
    width = 1 if uniform else count
    arguments = [values[source, :width] for source in sources]
    value = function.floats(*arguments)
    error = np.abs(value) * (function.roundings * ROUNDING) + UNDERFLOW
    for index, source in enumerate(sources):
        argument, uncertainty = arguments[index], _if_small(values[source], errors[source], width)
        if function.growth is not None:
            error += np.abs(value) * uncertainty * function.growth(argument)
        elif uncertainty.any():
            moved = [*arguments[:index], argument + _STRETCH * uncertainty, *arguments[index + 1 :]]
            error += np.abs(function.floats(*moved) - value) * (1 / _STRETCH)
    values[slot, :count], errors[slot, :count] = value, error


@kernel
def _if_small(argument: Floats, error: Floats, count: int) -> Floats:
    """The error of each argument; NaN where it is too large for a slope to say much."""
    small = np.empty(count)
    for i in range(count):
        small[i] = error[i] if error[i] <= 1e-6 * max(1.0, abs(argument[i])) else np.nan
    return small


class _Series:
    """An infinite sum. Its step reads the symbols of the sum in the order of their names."""

    def __init__(self, series: sp.Sum) -> None:
        tape = Tape()
        self._series, self._term = series, FloatProgram(tape, [tape.record(series.function)])
        self._names = sorted(map(str, series.free_symbols))

    def store(
        self, slot: int, sources: Sequence[int], values: Floats, errors: Floats, count: int
    ) -> None:
        total, error, size = np.zeros((3, count))
        active = np.arange(count)
        for ring in rings(self._series):
            operands: dict[str | int, Operand] = {
                name: (np.tile(values[s, active], len(ring)), np.tile(errors[s, active], len(ring)))
                for name, s in zip(self._names, sources, strict=True)
            }
            operands[self._series.variables[0].name] = (np.repeat(ring, len(active)), 0.0)
            estimate = self._term(len(ring) * len(active), operands)
            terms, bounds = np.reshape(estimate, (2, len(ring), -1))
            added = np.abs(terms).sum(axis=0)
            total[active] += terms.sum(axis=0)
            size[active] += added
            error[active] += bounds.sum(axis=0) + 8 * ROUNDING * added
            active = active[(added > ROUNDING * size[active]) & (added < np.inf)]
            if not len(active):
                break
        # Where every term has underflowed, the bulk of the sum may lie further out.
        values[slot, :count], errors[slot, :count] = total, np.where(size > 0, error, np.inf)
