"""What can be measured on one replicate."""

import functools
import hashlib
import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from inspect import ismethod
from numbers import Number
from types import CodeType, FunctionType, MethodType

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


def fingerprint(measurement: Measurement) -> str:
    """A text that changes when the function does, so that old and new values are never mixed."""
    for name, built_in in MEASUREMENTS.items():
        if measurement is built_in:
            return name
    return hashlib.sha256("\n".join(_ingredients(measurement, set())).encode()).hexdigest()[:16]


def _ingredients(value: object, seen: set[int]) -> Iterator[str]:
    """Code, constants, and the values and neighbouring functions that the code refers to."""
    if isinstance(value, Number | str | bytes | None):
        yield repr(value)
    elif isinstance(value, np.ndarray):
        yield repr(value.tolist())
    elif isinstance(value, set | frozenset):
        yield from sorted("\n".join(_ingredients(item, seen)) for item in value)
    elif id(value) not in seen:
        for part in _parts(value):
            yield from _ingredients(part, seen | {id(value)})


def _parts(value: object) -> Iterable[object]:
    match value:
        case tuple() | list():
            return value
        case dict():
            return value.items()
        case functools.partial():
            return value.func, value.args, value.keywords
        case CodeType():
            return value.co_code, value.co_consts, value.co_names
        case FunctionType():
            closure = [cell.cell_contents for cell in value.__closure__ or ()]
            used = [value.__globals__.get(name) for name in _names_in(value.__code__)]
            home = value.__module__
            near = [v for v in used if not callable(v) or getattr(v, "__module__", None) == home]
            return value.__code__, value.__defaults__, value.__kwdefaults__, closure, near
        case MethodType():
            return value.__func__, getattr(value.__self__, "__dict__", None)
    return (value.__call__,) if callable(value) and ismethod(value.__call__) else ()


def _names_in(code: CodeType) -> list[str]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return [*code.co_names, *(name for nested in inner for name in _names_in(nested))]
