"""log f and its derivatives in floating point."""

import functools

import numpy as np
import sympy as sp

from chainproof.links.link import Link, x, y


class Numerics:
    def __init__(self, link: Link) -> None:
        self.link = link
        self.symbols = {s.name: s for s in (x, y, *(p.symbol for p in link.parameters))}
        self.function = functools.cache(self._function)

    def _function(self, formula, derivative):
        expression = sp.log(formula)
        for name in derivative:
            expression = expression.diff(self.symbols[name])
        return sp.lambdify(list(self.symbols.values()), expression, ["scipy", "numpy"])

    def evaluate(self, x, y, derivatives, parameters=None):
        x, y = np.broadcast_arrays(np.asarray(x, float), np.asarray(y, float))
        values = [parameters[p.name] for p in self.link.parameters]
        results = [np.full(x.shape, np.nan) for _ in derivatives]
        for index, formula in enumerate(self.link.formulas):
            listed = self.link.outcomes.values
            rows = x == float(listed[index]) if listed else np.ones(x.shape, bool)
            for result, derivative in zip(results, derivatives, strict=True):
                result[rows] = self.function(formula, tuple(derivative))(x[rows], y[rows], *values)
        return results

    def vanishes(self, x):
        x = np.asarray(x, float)
        if self.link.outcomes.kind != "finite":
            return np.ones(x.shape, bool), np.ones(x.shape, bool)
        return x > float(self.link.outcomes.values[0]), x < float(self.link.outcomes.values[-1])


numerics_of = functools.lru_cache(maxsize=64)(Numerics)
