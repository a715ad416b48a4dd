"""What the fitter and the samplers need of a link, all derived from its formulas."""

import functools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from chainproof.errors import InputError, unknown_name
from chainproof.expressions.terms import Term
from chainproof.expressions.translation import term_of
from chainproof.links.evaluation import Evaluator
from chainproof.links.link import Link, y
from chainproof.links.tail_forms import TailForms
from chainproof.runtime.arrays import Floats, Mask


class Numerics:
    """log f and its derivatives in floating point, and the existence rule."""

    def __init__(self, link: Link) -> None:
        self._link = link
        self._variables = {
            parameter.name: term_of(parameter.symbol) for parameter in link.parameters
        }
        self._levels = [float(value) for value in link.outcomes.values]
        self._left, self._right = TailForms(link, -1), TailForms(link, 1)
        self._evaluator = functools.cache(self._new_evaluator)

    def evaluate(
        self,
        x: ArrayLike,
        y: ArrayLike,
        derivatives: Sequence[Sequence[str]],
        parameters: Mapping[str, float] | None = None,
    ) -> list[Floats]:
        """Partial derivatives of log f: `[(), ("y",), ("y", "y")]` asks for log f, g and g_2.

        x and y broadcast, and `parameters` gives each free parameter a value. At a kink or a
        removable singularity, the result is the limit from larger y. log f is -inf where f is 0,
        and NaN where x is not an outcome, y is not finite, or f is negative or undefined.
        """
        wanted = tuple(map(tuple, derivatives))
        values = self._parameter_values(parameters or {})
        outcomes, differences = np.broadcast_arrays(np.asarray(x, float), np.asarray(y, float))
        shape, outcomes, differences = outcomes.shape, outcomes.ravel(), differences.ravel()
        results = [np.full(len(outcomes), np.nan) for _ in wanted]
        usable = np.isfinite(differences) & np.isfinite(list(values.values())).all()
        for index, covered in enumerate(self._covered(outcomes)):
            if wanted and len(rows := np.flatnonzero(covered & usable)):
                found = self._evaluator(index, wanted)(outcomes[rows], differences[rows], values)
                for result, row in zip(results, found, strict=True):
                    result[rows] = row
        return [result.reshape(shape) for result in results]

    def vanishes(self, x: ArrayLike) -> tuple[Mask, Mask]:
        """For each outcome, whether f(x; y) -> 0 as y -> -inf, and whether it does as y -> +inf.

        With free parameters, the answer is for values inside their ranges.
        """
        from chainproof.links.vanishing import vanishing

        outcomes = np.asarray(x, float)
        return vanishing(self._link, outcomes, -1), vanishing(self._link, outcomes, 1)

    def _covered(self, outcomes: Floats) -> Iterator[Mask]:
        """For each formula, the points that it is for."""
        if not self._levels:
            yield self._link.outcomes.allows(outcomes)
        for level in self._levels:
            yield outcomes == level

    def _parameter_values(self, given: Mapping[str, float]) -> dict[Term, float]:
        if missing := [name for name in self._variables if name not in given]:
            raise InputError(f"{self._link.name} needs a value for {', '.join(missing)}.")
        return {variable: float(given[name]) for name, variable in self._variables.items()}

    def _new_evaluator(self, index: int, derivatives: tuple[tuple[str, ...], ...]) -> Evaluator:
        known = {"y": term_of(y), **self._variables}
        for name in {name for names in derivatives for name in names}.difference(known):
            raise unknown_name("variable", name, known)
        as_typed = functools.partial(sp.log, evaluate=False)
        density = self._link.formulas[index]
        wanted = tuple(tuple(known[name] for name in names) for names in derivatives)
        return Evaluator(density, (self._right.log, self._left.log, as_typed), wanted)


# Equal links, such as those unpickled by a worker, share what has been derived.
numerics_of = functools.lru_cache(maxsize=64)(Numerics)
