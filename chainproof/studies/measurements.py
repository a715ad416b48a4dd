"""What can be measured on one replicate."""

import functools
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from chainproof import graphs
from chainproof.data import Trial
from chainproof.errors import InputError, unknown_name
from chainproof.mle import Fit
from chainproof.runtime.arrays import Floats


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


Measurement = Callable[[Replicate], float]

MEASUREMENTS: Mapping[str, Measurement] = {
    "sup_error": lambda r: np.abs(r.errors).max(),
    "centred_sup_error": lambda r: np.abs(r.errors - r.errors.mean()).max(),
    "spread": lambda r: np.ptp(r.errors),
    "rms_error": lambda r: r.errors.std(),
    "exists": lambda r: r.fit.exists,
    "condition_1": lambda r: graphs.win_components(r.trial.comparisons).max() == 0,
    "comparisons": lambda r: len(r.trial.comparisons.a),
    "least_degree": lambda r: graphs.as_adjacency(r.trial.comparisons).degrees.min(),
    "lambda_2": lambda r: graphs.extreme_eigenvalues(r.trial.comparisons).lambda_2.value,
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
        if not callable(item) and str(item) not in known:
            raise unknown_name("measurement", str(item), known)
        if not isinstance(name, str) or name in named:
            raise InputError("Give each measurement a name of its own: measure={'name': function}.")
        named[name] = item if callable(item) else known[item]
    return named
