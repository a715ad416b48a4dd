"""Predicted outcome probabilities, and how well they match what happened."""

import functools
import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from chainproof.data.comparisons import Comparisons
from chainproof.errors import InputError, unknown_name
from chainproof.graphs.adjacency import sums_by
from chainproof.mle.inference.intervals import Contrast, contrast
from chainproof.mle.inference.resampling import counts_of
from chainproof.mle.likelihoods.merging import fold_sides
from chainproof.mle.result import Fit
from chainproof.mle.standings import ELO_POINTS
from chainproof.runtime.arrays import Floats
from chainproof.runtime.display import Block, Result, Table, cell_text

# On unbounded whole-number outcomes, the sum widens through these until it holds all the mass.
_REACHES = (32, 256, 2048, 16384)
_LOG_OF_NOTHING = -1e4
_GROUNDS = {"neutral": 0.0, "a_at_home": 1.0, "b_at_home": -1.0}
_ON_THE_SCALE = ("estimate", "se", "lower", "upper")

Chances = dict[float, float]


@dataclass(frozen=True, repr=False)
class Prediction(Result):
    """`probabilities` are by outcome, from a's side; where outcomes are many, by their sign.

    They hold at the values in `covariates`. For a fit with a home advantage, `by_ground` gives
    them on each ground: "neutral", "a_at_home" and "b_at_home".
    """

    a: Hashable
    b: Hashable
    gap: Contrast
    probabilities: Chances
    covariates: dict[str, float]
    by_ground: dict[str, Chances]
    is_elo: bool
    decimals: int = 4

    def to_dict(self) -> dict[str, Any]:
        def named(chances: Chances) -> dict[str, float]:
            return {f"{outcome:g}": chance for outcome, chance in chances.items()}

        return {
            "a": self.a,
            "b": self.b,
            "scale": "elo" if self.is_elo else "link",
            "gap": self.gap,
            "covariates": self.covariates,
            "probabilities": named(self.probabilities),
            "by_ground": {ground: named(chances) for ground, chances in self.by_ground.items()},
        }

    def blocks(self) -> Iterable[Block]:
        unit, digits = ("Elo points" if self.is_elo else "scores"), self.decimals - 2 * self.is_elo
        gap, error, lower, upper = (cell_text(getattr(self.gap, k), digits) for k in _ON_THE_SCALE)
        doubt = "" if math.isnan(self.gap.se) else f", with standard error {error}"
        yield f"{self.a} against {self.b}: the gap in {unit} is {gap}{doubt}. " + (
            f"No interval: {self.gap.withheld}."
            if self.gap.withheld
            else f"Its interval is {lower} to {upper}."
        )
        if held := [f"{name} = {z:g}" for name, z in self.covariates.items() if name != "home"]:
            yield f"The probabilities are for {', '.join(held)}."
        headers, columns = ["probability"], [self.probabilities]
        if self.by_ground:
            headers = ["on neutral ground", f"{self.a} at home", f"{self.b} at home"]
            columns = list(self.by_ground.values())
        outcomes = sorted(self.probabilities, reverse=True)
        rows = [(x, *(chances[x] for chances in columns)) for x in outcomes]
        yield Table((f"outcome for {self.a}", *headers), rows)


def predict(
    fit: Fit,
    a: Hashable,
    b: Hashable,
    covariates: Mapping[str, float] | None = None,
    *,
    confidence: float = 0.95,
    elo: bool = False,
) -> Prediction:
    """The chance of each outcome between two subjects, if a `fit`'s estimates are true.

    Parameters
    ----------
    a, b
        Subjects of one group. Outcomes are from a's side.
    covariates
        Their values by name. Those left out are 0, so the ground is neutral.
    confidence, elo
        The confidence of the gap's interval, and whether to give the gap in Elo points.

    Returns
    -------
    A `Prediction`, with the `probabilities` by outcome and the `gap` between the scores.

    Examples
    --------
    >>> round(predict(fit("example:baseball"), "Milwaukee", "Baltimore").probabilities[1], 2)
    0.83
    """
    if a == b:
        raise InputError(f"{a!r} cannot be compared with itself.")
    first, second = fit.position(a), fit.position(b)
    if fit.groups[first] != fit.groups[second] and not np.isnan(fit.scores[[first, second]]).any():
        raise InputError(
            f"{a!r} and {b!r} are in different groups, which the results do not put on one scale. "
            "Chances can be given only within each group."
        )
    gap = contrast(fit, {a: 1, b: -1}, confidence)
    known = fit.data.covariates if isinstance(fit.data, Comparisons) else {}
    for name in (covariates or {}).keys() - known.keys():
        raise unknown_name("covariate", name, known)
    values = dict.fromkeys(known, 0.0) | dict(covariates or {})

    @functools.cache
    def chances_at(home: float) -> Chances:
        settings = values | {"home": home} if "home" in known else values
        y = gap.estimate + sum(fit.finite_parameters[name] * z for name, z in settings.items())
        outcomes, chances = _chances(fit, np.array([y]))
        return dict(zip(outcomes.tolist(), chances[:, 0].tolist(), strict=True))

    by_ground = {ground: chances_at(z) for ground, z in _GROUNDS.items() if "home" in known}
    unit = ELO_POINTS if elo else 1
    shown = replace(gap, **{key: unit * getattr(gap, key) for key in _ON_THE_SCALE})
    chances = chances_at(values.get("home", 0.0))
    return Prediction(a, b, shown, chances, values, by_ground, elo, fit.decimals)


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
    """Compare a `fit`'s predicted chances with the observed frequencies.

    For each outcome, the `Calibration` has both in up to `bins` bins of about equally many
    comparisons.

    >>> predicted, observed, sizes = calibration(fit("example:baseball"), bins=3).bins[1]
    >>> int(sizes.sum())
    273
    """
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
    return np.array([-1.0, 1.0]), np.array([_chance_of_sign(fit, sign, y) for sign in (-1, 1)])


def _chance_of_sign(fit: Fit, sign: int, y: Floats) -> Floats:
    """Each side is integrated by itself: one less the other would lose a small chance."""
    from scipy.integrate import tanhsinh

    def log_f(size: Floats, y: Floats) -> Floats:
        return np.maximum(log_density(fit, sign * size, y), _LOG_OF_NOTHING)

    # The density peaks near y, and the quadrature resolves a peak best at an end.
    half_width = fit.family.outcomes.half_width
    end = np.inf if half_width is None else float(half_width)
    peak = np.clip(sign * y, 0, end)
    near, far = (
        np.exp(tanhsinh(log_f, low, high, args=(y,), log=True, minlevel=5).integral.real)
        for low, high in ((0, peak), (peak, end))
    )
    return np.minimum(near + far, 1)
