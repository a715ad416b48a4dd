"""Run terms on arrays of floats, with a running bound on the error of each step."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from enum import IntEnum
from functools import partial
from typing import NamedTuple

import numpy as np
from flint import arb
from numpy.typing import NDArray

from chainproof.errors import InputError
from chainproof.expressions.primitives import FUNCTIONS, Function
from chainproof.expressions.terms import (
    MINUS_ONE,
    ONE,
    Term,
    add,
    factors,
    in_order,
    multiply,
    opened,
)
from chainproof.runtime.arrays import Floats
from chainproof.runtime.compiled import kernel

ROUNDING = 2.0**-53
# Stands for any underflow. It is kept far from the subnormal numbers, which are slow.
UNDERFLOW = 1e-290

_BLOCK = 4096
_STRIP = 256
# An argument is moved by this many times its error, to see how far the function moves.
_STRETCH = 16.0
MAX_REACH = 2**14
_RING_EDGES = (0, *np.geomspace(12, MAX_REACH, 26).round().astype(int).tolist())

# A value and a bound on its absolute error. The bound is NaN or infinite if there is none.
Estimate = tuple[Floats, Floats]
Operand = tuple[Floats | float, Floats | float]


# Encloses a term that has no variables.
Constants = Callable[[Term], arb | None]


class Op(IntEnum):
    ADD = 0
    SUBTRACT = 1
    MULTIPLY = 2
    DIVIDE = 3
    NEGATE = 4
    CHOOSE = 5
    CONSTANT = 6
    VARIABLE = 7
    CALL = 8
    SERIES = 9


class _Step(NamedTuple):
    op: Op
    inputs: tuple[Term, ...] = ()


def _step_of(term: Term) -> _Step:
    """A sum goes as a balanced tree, which keeps its rounding error short."""
    if not term.free:
        return _Step(Op.CONSTANT)
    half = len(term.args) // 2
    match term.op:
        case "variable":
            return _Step(Op.VARIABLE)
        case "add":
            first, second = add(*term.args[:half]), add(*term.args[half:])
            if factors(second)[0] is MINUS_ONE:
                return _Step(Op.SUBTRACT, (first, -second))
            return _Step(Op.ADD, (first, second))
        case "multiply" | "power":
            return _step_of_product(*factors(term))
        case "cases":
            return _Step(Op.CHOOSE, term.args)
        case "sum":
            return _Step(Op.SERIES, tuple(in_order(term.free)))
    return _Step(Op.CALL, term.args)


def _step_of_product(*parts: Term) -> _Step:
    """From left to right, so that a quotient of tiny numbers is formed before it is scaled."""
    *rest, last = parts
    if parts[0] is MINUS_ONE:
        return _Step(Op.NEGATE, (multiply(*parts[1:]),))
    if last.op == "power" and last.value < 0 and last.free:
        base = last.args[0]
        return _Step(
            Op.DIVIDE, (multiply(*rest, base ** (last.value + 1) if last.value < -1 else ONE), base)
        )
    if rest:
        return _Step(Op.MULTIPLY, (multiply(*rest), last))
    half = last.value // 2
    return _Step(Op.MULTIPLY, (last.args[0] ** half, last.args[0] ** (last.value - half)))


def steps_for(outputs: Sequence[Term], given: Sequence[Term] = ()) -> dict[Term, _Step]:
    """The steps on which the outputs depend, in order, short of those given."""
    steps: dict[Term, _Step] = {}

    def visit(term: Term) -> None:
        if term not in steps and term not in given:
            step = _step_of(term)
            for source in step.inputs:
                visit(source)
            steps[term] = step

    for output in outputs:
        visit(output)
    return steps


class FloatProgram:
    """Computes `outputs` from their variables, and from any parts that are `given`.

    `scalars` are the variables that are the same at every point.
    """

    def __init__(
        self,
        outputs: Sequence[Term],
        constants: Constants,
        given: Sequence[Term] = (),
        scalars: frozenset[Term] = frozenset(),
    ) -> None:
        steps = steps_for(outputs, given)
        slots = _assign_slots(steps, outputs, given)
        self._slot_count = max(slots.values()) + 1
        self._outputs = [slots[term] for term in outputs]
        loaded = [*given, *(term for term, step in steps.items() if step.op is Op.VARIABLE)]
        self._inputs = {term: slots[term] for term in loaded}
        self._stages: list[Callable[[Floats, Floats, int], None]] = []
        for in_kernel, group in itertools.groupby(steps, lambda t: steps[t].op <= Op.CONSTANT):
            placed = {term: [slots[t] for t in (term, *steps[term].inputs)] for term in group}
            if in_kernel:
                code = [(steps[term].op, *row, 0, 0, 0, 0)[:6] for term, row in placed.items()]
                numbers = [
                    (0.0, 0.0) if term.free else _rounded(constants(term)) for term in placed
                ]
                self._stages.append(
                    partial(_arithmetic, np.array(code, np.int64), np.array(numbers))
                )
                continue
            for term, (slot, *sources) in placed.items():
                if term.op == "call":
                    uniform = term.free <= scalars
                    self._stages.append(
                        partial(_call, FUNCTIONS[term.value], slot, sources, uniform)
                    )
                elif term.op == "sum":
                    self._stages.append(partial(_Series(term, constants).store, slot, sources))

    def __call__(self, size: int, operands: Mapping[Term, Operand]) -> Estimate:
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
    steps: Mapping[Term, _Step], outputs: Sequence[Term], given: Sequence[Term]
) -> dict[Term, int]:
    """Reuse the slot of a step after its last reader, so that the work stays in the cache."""
    last_reader = {source: term for term, step in steps.items() for source in step.inputs}
    loaded = [*given, *(term for term, step in steps.items() if step.op is Op.VARIABLE)]
    slots = {term: slot for slot, term in enumerate(loaded)}
    unused = itertools.count(len(slots))
    free: list[int] = []
    for term, step in steps.items():
        if term not in slots:
            slots[term] = free.pop() if free else next(unused)
        for source in dict.fromkeys(step.inputs):
            if last_reader[source] is term and source not in outputs:
                free.append(slots[source])
    return slots


def _rounded(exact: arb | None) -> tuple[float, float]:
    if exact is None:
        return math.nan, math.nan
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
            op, target, first, second, third, fourth = code[row]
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
                d, ed = values[fourth, start:stop], errors[fourth, start:stop]
                for i in range(len(v)):
                    v[i] = b[i] if a[i] < 0 else c[i] if a[i] == 0 else d[i]
                    error = eb[i] if a[i] < 0 else ec[i] if a[i] == 0 else ed[i]
                    e[i] = error if abs(a[i]) >= ea[i] else np.inf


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
    """An infinite sum, added up outward from 0 in rings until one changes nothing."""

    def __init__(self, series: Term, constants: Constants) -> None:
        body, self._index, *ends = opened(series)
        self._series, self._term = series, FloatProgram([body], constants)
        self._names = in_order(series.free)
        self._low, self._high = (
            end.value * math.inf if end.op == "infinity" else int(end.value) for end in ends
        )

    def _rings(self) -> Iterator[list[int]]:
        centre = int(min(max(0, self._low), self._high))
        for inner, outer in itertools.pairwise(_RING_EDGES):
            ring = {
                centre + side * distance for distance in range(inner, outer) for side in (-1, 1)
            }
            yield sorted(index for index in ring if self._low <= index <= self._high)
        raise InputError(
            f"{str(self._series)[:80]} does not settle within {MAX_REACH} terms: its terms fall "
            "too slowly, or y is too far out."
        )

    def store(
        self, slot: int, sources: Sequence[int], values: Floats, errors: Floats, count: int
    ) -> None:
        total, error, size = np.zeros((3, count))
        active = np.arange(count)
        for ring in self._rings():
            operands: dict[Term, Operand] = {
                name: (np.tile(values[s, active], len(ring)), np.tile(errors[s, active], len(ring)))
                for name, s in zip(self._names, sources, strict=True)
            }
            operands[self._index] = (np.repeat(ring, len(active)), 0.0)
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
