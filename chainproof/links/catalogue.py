"""The links that have names: the paper's five, and ordinal families of any size."""

import functools
import re
from collections.abc import Callable, Collection, Sequence

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from chainproof.errors import InputError, unknown_name
from chainproof.links.constructors import from_cdf, from_density, ordinal_scale
from chainproof.links.link import MAX_OUTCOMES, Link, Outcomes, Parameter, y

# With more whole-number levels than this, outcomes are more likely margins than ratings.
_MOST_NATURAL_LEVELS = 11


def _logit(name: str) -> Link:
    return from_density({1: "exp(y)/(1 + exp(y))", -1: "1/(1 + exp(y))"}, name=name)


def _probit(name: str) -> Link:
    return from_cdf("Phi(y)", name=name)


def _rao_kupper(name: str) -> Link:
    density = {
        1: "exp(y)/(exp(y) + theta)",
        0: "(theta^2 - 1)*exp(y)/((exp(y) + theta)*(theta*exp(y) + 1))",
        -1: "1/(theta*exp(y) + 1)",
    }
    return from_density(density, parameters={"theta": {"above": 1}}, name=name)


def _davidson(name: str) -> Link:
    total = "(exp(y) + theta*exp(y/2) + 1)"
    density = {1: f"exp(y)/{total}", 0: f"theta*exp(y/2)/{total}", -1: f"1/{total}"}
    return from_density(density, parameters={"theta": {"above": 0}}, name=name)


def _normal(name: str) -> Link:
    density = "exp(-(x - y)^2/(2*sigma^2))/(sqrt(2*pi)*sigma)"
    return from_density(density, "real", parameters={"sigma": {"above": 0}}, name=name)


def _cumulative(cdf: str, name: str, scale: Outcomes) -> Link:
    """P(X >= k) = F(y - tau_k). Without a tie, tau_1 is 0."""
    first = 1 if 0 in scale.values else 2
    taus = [f"tau_{k}" for k in range(first, len(scale.values) // 2 + 1)]
    ranges = {tau: {"above": lower} for lower, tau in zip(["0", *taus], taus, strict=False)}
    thresholds = taus if first == 1 else ["0", *taus]
    return from_cdf(cdf, thresholds, scale, parameters=ranges, name=name)


def _adjacent_categories(name: str, scale: Outcomes) -> Link:
    """f(k) is proportional to w_|k| exp(k y / 2), with weight 1 on the outermost level."""
    *inner, outermost = (value for value in scale.values if value >= 0)
    ranks = enumerate(inner, start=0 if 0 in scale.values else 1)
    free = {value: Parameter.between(f"w_{rank}", sp.S.Zero) for rank, value in ranks}
    weights = {outermost: 1} | {value: parameter.symbol for value, parameter in free.items()}
    masses = [weights[abs(value)] * sp.exp(value * y / 2) for value in scale.values]
    total = sp.Add(*masses)
    return Link(name, scale, tuple(mass / total for mass in masses), tuple(free.values()))


_MODELS: dict[str, Callable[[str], Link]] = {
    "bradley-terry": _logit,
    "thurstone-mosteller": _probit,
    "rao-kupper": _rao_kupper,
    "davidson": _davidson,
    "normal": _normal,
    # On pairs, the Plackett-Luce model of rankings is Bradley-Terry.
    "plackett-luce": _logit,
}
_ORDINAL_FAMILIES: dict[str, Callable[[str, Outcomes], Link]] = {
    "cumulative-logit": functools.partial(_cumulative, "logistic(y)"),
    "cumulative-probit": functools.partial(_cumulative, "Phi(y)"),
    "adjacent-categories": _adjacent_categories,
}
NAMES = (*_MODELS, *_ORDINAL_FAMILIES)


def named_link(name: str, settings: dict[str, str], observed: Sequence[float] | None) -> Link:
    """The catalogue's link. An ordinal family is sized by its settings or else by the data."""
    if name in _MODELS:
        return _model(name).with_parameters(settings)
    if name not in _ORDINAL_FAMILIES:
        raise unknown_name("link", name, NAMES)
    values = {key: value for key, value in settings.items() if key != "levels"}
    levels = _read_levels(settings["levels"]) if "levels" in settings else None
    seen = None if observed is None else _observed_scale(observed)
    if seen is not None and levels in (None, len(seen.values)):
        link = _ordinal(name, seen)
        if values.keys() <= {parameter.name for parameter in link.parameters}:
            return link.with_parameters(values)
    return _ordinal(name, ordinal_scale(levels or _implied_levels(values))).with_parameters(values)


def is_ordinal_family(name: str) -> bool:
    return name in _ORDINAL_FAMILIES


@functools.cache
def _model(name: str) -> Link:
    return _MODELS[name](name)


@functools.lru_cache(maxsize=64)
def _ordinal(name: str, scale: Outcomes) -> Link:
    link = _ORDINAL_FAMILIES[name](name, scale)
    source = f"{name}:levels={len(scale.values)}"
    return Link(name, scale, link.formulas, link.parameters, source=source)


def _read_levels(text: str) -> int:
    if not (re.fullmatch(r"[0-9]{1,3}", text) and 2 <= int(text) <= MAX_OUTCOMES):
        raise InputError(f"levels is a whole number from 2 to {MAX_OUTCOMES}, not {text[:40]!r}.")
    return int(text)


def _implied_levels(names: Collection[str]) -> int:
    """The fewest levels, a tie among them, that have all the parameters named."""
    matches = filter(None, (re.fullmatch(r"(tau|w)_([0-9]{1,2})", name) for name in names))
    return 2 * max([1, *(int(match[2]) + (match[1] == "w") for match in matches)]) + 1


def _observed_scale(observed: ArrayLike) -> Outcomes | None:
    """The outcomes seen and their mirror images, if they can be the levels of a scale."""
    numbers = np.asarray(observed, dtype=float)
    levels = np.union1d(numbers, -numbers)
    if not (2 <= len(levels) <= MAX_OUTCOMES and np.isfinite(levels).all()):
        return None
    return Outcomes.finite(levels.tolist())


def links_allowing(outcomes: ArrayLike) -> list[str]:
    """The names of the catalogue's links that give every one of these `outcomes` a density.

    >>> links_allowing([-1, 0, 1])[:2]
    ['rao-kupper', 'davidson']
    """
    names = [name for name in _MODELS if _model(name).outcomes.allows(outcomes).all()]
    return names if _observed_scale(outcomes) is None else [*names, *_ORDINAL_FAMILIES]


def natural_link(outcomes: ArrayLike) -> Link:
    """The usual link for the distinct outcomes of a data set.

    Bradley-Terry for wins and losses, Davidson with ties, cumulative logit for a few
    whole-number levels with none skipped, and otherwise Normal.

    >>> natural_link([-1, 0, 1]).name
    'davidson'
    """
    for name in ("bradley-terry", "davidson"):
        if _model(name).outcomes.allows(outcomes).all():
            return _model(name)
    scale = _observed_scale(outcomes)
    levels = 0 if scale is None else len(scale.values)
    if 0 < levels <= _MOST_NATURAL_LEVELS and scale == ordinal_scale(levels):
        return _ordinal("cumulative-logit", scale)
    return _model("normal")
