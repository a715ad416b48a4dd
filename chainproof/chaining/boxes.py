"""Intervals for many errors at once."""

from typing import NamedTuple

import numpy as np

from chainproof.runtime.arrays import Floats

# Covers the rounding in sums, in inverses and in the link's floating-point derivatives.
ROUNDING = 1 + 1e-6


class Box(NamedTuple):
    low: Floats
    high: Floats

    @classmethod
    def of_radius(cls, radius: Floats) -> "Box":
        return cls(-radius, radius)

    @property
    def width(self) -> Floats:
        return self.high - self.low

    def widened(self, radius: Floats) -> "Box":
        return Box(self.low - ROUNDING * radius, self.high + ROUNDING * radius)

    def within(self, other: "Box") -> "Box":
        return Box(np.fmax(self.low, other.low), np.fmin(self.high, other.high))


class ErrorBoxes(NamedTuple):
    """Where the estimates less the truth lie: for the unknowns, and for the edges' differences."""

    unknowns: Box
    edges: Box

    def widened(self, on_unknowns: Floats, on_edges: Floats) -> "ErrorBoxes":
        return ErrorBoxes(self.unknowns.widened(on_unknowns), self.edges.widened(on_edges))

    def within(self, other: "ErrorBoxes") -> "ErrorBoxes":
        return ErrorBoxes(self.unknowns.within(other.unknowns), self.edges.within(other.edges))
