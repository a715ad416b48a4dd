"""Predicted outcome probabilities, and how well they match what happened."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chainproof.data.comparisons import Comparisons
from chainproof.errors import InputError, unknown_name
from chainproof.graphs.adjacency import sums_by
from chainproof.mle.intervals import Contrast, contrast
from chainproof.mle.merging import fold_sides
from chainproof.mle.resampling import counts_of
from chainproof.mle.result import Fit
from chainproof.runtime.arrays import Floats
from chainproof.runtime.display import Block, Result, Table

# On unbounded whole-number outcomes, the sum widens through these until it holds all the mass.
_REACHES = (32, 256, 2048, 16384)


@dataclass(frozen=True, repr=False)
class Prediction(Result):
    """`probabilities` are by outcome, from a's side; where outcomes are many, by their sign."""

    a: Hashable
    b: Hashable
    gap: Contrast
    probabilities: dict[float, float]

    def to_dict(self) -> dict[str, Any]:
        chances = {f"{outcome:g}": chance for outcome, chance in self.probabilities.items()}
        return {"a": self.a, "b": self.b, "gap": self.gap, "probabilities": chances}

    def blocks(self) -> Iterable[Block]:
        yield (
            f"{self.a} against {self.b}: the gap in scores is {self.gap.estimate:.4f}, "
            f"with standard error {self.gap.se:.4f}."
        )
        rows = sorted(self.probabilities.items(), reverse=True)
        yield Table((f"outcome for {self.a}", "probability"), rows)


def predict(
    fit: Fit, a: Hashable, b: Hashable, covariates: Mapping[str, float] | None = None
) -> Prediction:
    """The chances of a against b. Covariates left out are 0, so the ground is neutral."""
    if a == b:
        raise InputError(f"{a!r} cannot be compared with itself.")
    gap = contrast(fit, {a: 1, b: -1})
    y = gap.estimate
    known = fit.data.covariates if isinstance(fit.data, Comparisons) else {}
    for name, value in (covariates or {}).items():
        if name not in known:
            raise unknown_name("covariate", name, known)
        y += fit.finite_parameters[name] * value
    outcomes, chances = _chances(fit, np.array([y]))
    return Prediction(a, b, gap, dict(zip(outcomes.tolist(), chances[:, 0].tolist(), strict=True)))


@dataclass(frozen=True, eq=False, repr=False)
class Calibration(Result):
    """For each outcome, bins of comparisons: mean predicted chance, observed share and size."""

    bins: dict[float, tuple[Floats, Floats, Floats]]

    def to_dict(self) -> dict[str, Any]:
        keys = ("predicted", "observed", "comparisons")
        return {f"{x:g}": dict(zip(keys, lines, strict=True)) for x, lines in self.bins.items()}

    def blocks(self) -> Iterable[Block]:
        rows = [(x, *row) for x, lines in self.bins.items() for row in zip(*lines, strict=True)]
        yield Table(("outcome", "predicted", "observed", "comparisons"), rows)


def calibration(fit: Fit, bins: int = 10) -> Calibration:
    """Compare predicted with observed frequencies, in bins that hold equally many comparisons."""
    if not isinstance(fit.data, Comparisons) or bins < 1:
        raise InputError("Calibration needs pairwise comparisons and at least one bin.")
    # The order of the sides must not give the outcome away, as it does in a list of winners.
    data = fold_sides(fit.existence.restrict(fit.data), fit.family)
    y, count = fit.differences(data), counts_of(data)
    grid = np.unique(np.quantile(y, np.linspace(0, 1, 400)))
    outcomes, chances = _chances(fit, grid)
    seen = data.outcome if fit.family.outcomes.values else np.sign(data.outcome)
    found = {}
    for outcome, on_grid in zip(outcomes.tolist(), chances, strict=True):
        predicted = np.interp(y, grid, on_grid)
        cuts = np.quantile(
            predicted, np.arange(1, bins) / bins, weights=count, method="inverted_cdf"
        )
        label = np.searchsorted(cuts, predicted)
        size, expected, hits = (
            sums_by(label, count * values, bins)
            for values in (1, predicted, np.isclose(seen, outcome))
        )
        used = size > 0
        found[outcome] = (expected[used] / size[used], hits[used] / size[used], size[used])
    return Calibration(found)


def log_density(fit: Fit, outcomes: ArrayLike, y: Floats) -> Floats:
    """log f at the fitted parameters."""
    values = {p.name: fit.finite_parameters[p.name] for p in fit.family.parameters}
    return fit.family.numerics.evaluate(outcomes, y, [()], values)[0]


def _chances(fit: Fit, y: Floats) -> tuple[Floats, Floats]:
    """The outcomes, or else their signs, and a line of probabilities for each."""
    allowed = fit.family.outcomes
    if allowed.kind == "finite":
        outcomes = np.array(allowed.values, dtype=float)
        return outcomes, np.exp(log_density(fit, outcomes[:, None], y))
    if allowed.kind == "integers":
        for reach in _REACHES:
            masses = np.exp(log_density(fit, np.arange(-reach, reach + 1.0)[:, None], y))
            if masses.sum(axis=0).min() > 1 - 1e-7:
                return np.array([-1.0, 0.0, 1.0]), np.add.reduceat(masses, [0, reach, reach + 1])
        raise InputError(f"Cannot add up the chances of margins beyond {_REACHES[-1]:,}.")
    if fit.unbounded and fit.log_likelihood == np.inf:
        # The density has shrunk to a point.
        return np.array([-1.0, 1.0]), np.array([1 - np.sign(y), 1 + np.sign(y)]) / 2
    from scipy.integrate import tanhsinh

    # The density peaks near y, and the quadrature resolves a peak best at an end.
    end = np.inf if allowed.half_width is None else float(allowed.half_width)
    peak = np.clip(y, 0, end)
    wins = sum(
        tanhsinh(lambda x, y: np.exp(log_density(fit, x, y)), low, high, args=(y,)).integral
        for low, high in ((0, peak), (peak, end))
    )
    return np.array([-1.0, 1.0]), np.array([1 - wins, wins])
