"""What can be measured on one replicate."""

import dataclasses
import functools
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from chainproof import graphs
from chainproof.data import Trial
from chainproof.data.sequences import at_size, whole_at_size
from chainproof.errors import InputError, unknown_name
from chainproof.expressions.settings import read_settings
from chainproof.graphs.connectivity import win_components
from chainproof.mle import Fit
from chainproof.runtime.arrays import Floats

_MOST_STEPS = 1000


@dataclass(frozen=True, eq=False)
class Replicate:
    """A trial, its fit, and the seed that drew it."""

    trial: Trial
    fit: Fit
    seed: int

    @functools.cached_property
    def errors(self) -> Floats:
        """û - u, with the first subject's score fixed at 0 in both. NaN if there is no MLE."""
        errors = self.fit.scores - self.trial.scores
        return errors - (errors[0] if self.fit.exists else math.nan)


@dataclass(frozen=True)
class SetSizes:
    """How many errors lie within k × `step` of the largest (B_k) or the least (C_k), k = 0, 1, ...

    `step` and `steps` are formulas in n; `step` may use p, the drawn graph's mean degree over n.
    """

    chain: str
    step: str = "sqrt(log(n)/(n*p))/2"
    steps: str = "12"

    def thresholds(self, n: int, p: float) -> list[float]:
        if (step := at_size(self.step, n, "step", p=p)) <= 0:
            raise InputError(f"step must be above 0, but is {step:.4g} at n = {n:,}.")
        return [k * step for k in range(whole_at_size(self.steps, n, "steps", 1, _MOST_STEPS) + 1)]

    def __call__(self, replicate: Replicate) -> ArrayLike:
        graph = replicate.trial.comparisons.graph
        d = self.thresholds(graph.n, 2 * max(graph.total, 1) / graph.n**2)
        if not replicate.fit.exists:
            return np.full(len(d), math.nan)
        errors = replicate.errors if self.chain == "B" else -replicate.errors
        return np.searchsorted(np.sort(errors.max() - errors), d, "right")


Measurement = Callable[[Replicate], ArrayLike]

MEASUREMENTS: Mapping[str, Measurement] = {
    "sup_error": lambda r: np.abs(r.errors).max(),
    "centred_sup_error": lambda r: np.abs(r.errors - r.errors.mean()).max(),
    "spread": lambda r: np.ptp(r.errors),
    "rms_error": lambda r: r.errors.std(),
    "exists": lambda r: r.fit.exists,
    "condition_1": lambda r: win_components(r.trial.comparisons).max() == 0,
    "comparisons": lambda r: len(r.trial.comparisons.a),
    "least_degree": lambda r: graphs.as_adjacency(r.trial.comparisons).degrees.min(),
    "lambda_2": lambda r: graphs.extreme_eigenvalues(r.trial.comparisons).lambda_2.value,
    "B_sizes": SetSizes("B"),
    "C_sizes": SetSizes("C"),
}


def named_measurements(
    given: Iterable[str | Measurement] | Mapping[str, str | Measurement],
    own: Mapping[str, Measurement] | None = None,
) -> dict[str, Measurement]:
    """Look names up among the built-in measurements and `own`; a function brings its own name."""
    known = {**MEASUREMENTS, **(own or {})}
    pairs = (
        given.items()
        if isinstance(given, Mapping)
        else ((getattr(item, "__name__", item), item) for item in given)
    )
    named: dict[str, Measurement] = {}
    for name, item in pairs:
        measurement = item if callable(item) else _looked_up(str(item), known)
        if not isinstance(name, str) or name in named:
            raise InputError("Give each measurement a name of its own: measure={'name': function}.")
        named[name] = measurement
    return named


def _looked_up(spec: str, known: Mapping[str, Measurement]) -> Measurement:
    name, _, text = (part.strip() for part in spec.partition(":"))
    if name not in known:
        raise unknown_name("measurement", name, known)
    if isinstance(found := known[name], SetSizes) and text:
        return dataclasses.replace(found, **read_settings(text, name, ("step", "steps")))
    read_settings(text, name, ())
    return found
