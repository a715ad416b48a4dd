"""Seeded random streams, and the compiled loops that consume them.

The generator is NumPy's SFC64, stepped inside each loop: a call for every draw would cost more
than the rest of the loop.
"""

import functools
import math
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from chainproof.errors import InputError
from chainproof.runtime.arrays import Floats, Indices
from chainproof.runtime.compiled import kernel

Seed = int | np.random.SeedSequence
State = tuple[np.uint64, np.uint64, np.uint64, np.uint64]

_STEP = 2.0**-53
_GUIDE_BITS = 12
_LONGEST_GAP = 2.0**62
# Marsaglia and Tsang's ziggurat: this tail boundary makes 256 layers close at the top.
_LAYERS, _TAIL = 256, 3.6541528853610088


def substream(seed: Seed, *key: int) -> np.random.SeedSequence:
    """An independent stream that depends on `seed` and `key` alone."""
    if isinstance(seed, np.random.SeedSequence):
        return np.random.SeedSequence(seed.entropy, spawn_key=(*seed.spawn_key, *key))
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"The seed must be a whole number, 0 or more, not {seed!r}.")
    return np.random.SeedSequence(int(seed), spawn_key=key)


def first_state(seed: np.random.SeedSequence) -> State:
    a, b, c, counter = np.random.SFC64(seed).state["state"]["state"]
    return a, b, c, counter


@kernel
def _next_bits(state: State) -> tuple[np.uint64, State]:
    a, b, c, counter = state
    bits = a + b + counter
    rotated = (c << np.uint64(24)) | (c >> np.uint64(40))
    return bits, (
        b ^ (b >> np.uint64(11)),
        c + (c << np.uint64(3)),
        rotated + bits,
        counter + np.uint64(1),
    )


@kernel
def _uniform(bits: np.uint64) -> float:
    """The top 53 bits as a number in [0, 1)."""
    return float(np.int64(bits >> np.uint64(11)) * _STEP)


@kernel
def _gap(uniform: float, log_miss: float) -> int:
    """The geometric number of misses before a hit."""
    return int(min(math.log(1 - uniform) / log_miss, _LONGEST_GAP))


@kernel
def draw_pairs(state: State, n: int, log_miss: float, T: int, a: Indices, b: Indices) -> int:
    """Offer each pair T slots, jump from one filled slot to the next, and count the rows."""
    # The top bits of a draw mostly settle the gap, which saves its logarithm.
    guide = np.full(2**_GUIDE_BITS, -1, np.int32)
    if len(a) > 8 * len(guide):
        for cell in range(len(guide)):
            gap = _gap(cell / len(guide), log_miss)
            if gap == _gap((cell + 1) / len(guide) - _STEP, log_miss):
                guide[cell] = gap
    rows, slot = 0, -1
    for first in range(n - 1):
        slots = (n - 1 - first) * T
        while slot < slots:
            if slot >= 0:
                if rows == len(a):
                    return rows + 1
                a[np.uint64(rows)] = first
                b[np.uint64(rows)] = first + 1 + (slot if T == 1 else slot // T)
                rows += 1
            bits, state = _next_bits(state)
            gap = guide[bits >> np.uint64(64 - _GUIDE_BITS)]
            slot += 1 + (gap if gap >= 0 else _gap(_uniform(bits), log_miss))
        slot -= slots
    return rows


@kernel
def draw_bracketed(
    state: State,
    a: Indices,
    b: Indices,
    positions: Floats,
    brackets: Floats,
    values: NDArray[np.int8] | Floats,
    outcome: NDArray[np.int8] | Floats,
) -> tuple[NDArray[np.int64], Floats]:
    """Invert a distribution function known only to lie within `brackets[cell of y, outcome]`.

    `positions` are the scores in units of cells. Returns the rows left open, with their draws.
    """
    open_rows, open_draws = np.empty(len(a), np.int64), np.empty(len(a))
    left_open, middle = 0, len(brackets) / 2
    for row in range(len(a)):
        bits, state = _next_bits(state)
        draw = _uniform(bits)
        cell = np.uint32(positions[np.uint32(a[row])] - positions[np.uint32(b[row])] + middle)
        at_most, at_least = 0, 0
        for cut in range(brackets.shape[1]):
            at_most += draw >= brackets[cell, cut, 0]
            at_least += draw >= brackets[cell, cut, 1]
        outcome[row] = values[np.uint64(at_least)]
        if at_least != at_most:
            open_rows[left_open], open_draws[left_open] = row, draw
            left_open += 1
    return open_rows[:left_open], open_draws[:left_open]


@functools.cache
def ziggurat() -> Floats:
    """The half-widths of layers of equal area under exp(-z²/2), from the base up to 0."""
    height = math.exp(-(_TAIL**2) / 2)
    area = _TAIL * height + math.sqrt(math.pi / 2) * math.erfc(_TAIL / math.sqrt(2))
    widths = [area / height, _TAIL]
    while len(widths) < _LAYERS:
        height += area / widths[-1]
        widths.append(math.sqrt(-2 * math.log(height)))
    return np.array([*widths, 0.0])


@kernel
def _normal_tail(state: State) -> tuple[float, State]:
    while True:
        first, state = _next_bits(state)
        second, state = _next_bits(state)
        excess = -math.log(1 - _uniform(first)) / _TAIL
        if -2 * math.log(1 - _uniform(second)) > excess**2:
            return _TAIL + excess, state


@kernel
def draw_normal(
    state: State,
    a: Indices,
    b: Indices,
    means: Floats,
    offset: float,
    deviation: float,
    widths: Floats,
    outcome: Floats,
) -> None:
    """Fill `outcome` with normal draws around `means[a] - means[b] + offset`."""
    heights = np.exp(-(widths**2) / 2)
    for row in range(len(a)):
        while True:
            bits, state = _next_bits(state)
            layer = np.int64(bits & np.uint64(_LAYERS - 1))
            z = (2 * _uniform(bits) - 1) * widths[layer]
            if abs(z) < widths[layer + 1]:
                break
            if layer == 0:
                far, state = _normal_tail(state)
                z = math.copysign(far, z)
                break
            bits, state = _next_bits(state)
            low, high = heights[layer], heights[layer + 1]
            if low + _uniform(bits) * (high - low) < math.exp(-z * z / 2):
                break
        mean = means[np.uint32(a[row])] - means[np.uint32(b[row])] + offset
        outcome[row] = mean + deviation * z
