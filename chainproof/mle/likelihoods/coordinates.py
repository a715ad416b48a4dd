"""Unconstrained coordinates for a link's parameters, so that a step cannot leave their range."""

import functools
import math
from collections.abc import Callable

import numpy as np
import sympy as sp

from chainproof.links.link import Link
from chainproof.runtime.arrays import Floats

# Central differences with this step give the Jacobian to about 1e-9.
_STEP = 1e-4


class Coordinates:
    """A coordinate is a logarithm beside one bound, a logit between two, else the value itself."""

    def __init__(self, link: Link) -> None:
        self.names = tuple(parameter.name for parameter in link.parameters)
        self.is_bounded = np.array(
            [p.above != -sp.oo or p.below != sp.oo for p in link.parameters], dtype=bool
        )
        self._link, self._bounds = link, _bound_functions(link)

    def __reduce__(self) -> tuple[type, tuple[Link]]:
        # Generated functions cannot be pickled.
        return Coordinates, (self._link,)

    def values(self, coordinates: Floats) -> Floats:
        """The parameters. An infinite coordinate gives the end of the range."""
        values: list[float] = []
        for bounds, coordinate in zip(self._bounds, coordinates.tolist(), strict=True):
            above, below = bounds(values)
            if math.isfinite(above) and math.isfinite(below):
                values.append(above + (below - above) * (1 + math.tanh(coordinate / 2)) / 2)
            elif math.isfinite(above):
                values.append(above + math.exp(coordinate))
            elif math.isfinite(below):
                values.append(below - math.exp(-coordinate))
            else:
                values.append(coordinate if above < below else above)
        return np.array(values)

    def settings(self, coordinates: Floats) -> tuple[tuple[str, float], ...]:
        """The parameters with their names."""
        return tuple(zip(self.names, self.values(coordinates).tolist(), strict=True))

    def jacobian(self, coordinates: Floats) -> Floats:
        """Entry (i, j) is the derivative of parameter i in coordinate j."""
        return _differences(self.values, coordinates)

    def curvature(self, coordinates: Floats, gradient: Floats) -> Floats:
        """The Hessian that the change of coordinates adds, given the gradient in the parameters."""
        return _differences(lambda point: gradient @ self.jacobian(point), coordinates)


def _differences(function: Callable[[Floats], Floats], point: Floats) -> Floats:
    shifts = _STEP * np.eye(len(point))
    columns = [function(point + shift) - function(point - shift) for shift in shifts]
    return np.array(columns).reshape(len(point), len(point)).T / (2 * _STEP)


@functools.lru_cache(maxsize=32)
def _bound_functions(link: Link) -> list[Callable[[list[float]], tuple[float, float]]]:
    symbols = [parameter.symbol for parameter in link.parameters]
    return [
        sp.lambdify([symbols[:position]], (p.above, p.below), "math", dummify=True)
        for position, p in enumerate(link.parameters)
    ]
