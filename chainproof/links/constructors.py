"""Links from a density, a distribution function, a noise density or an exponential family."""

import itertools
import keyword
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np
import sympy as sp

from chainproof.errors import InputError, unknown_name
from chainproof.expressions.arithmetic import substitute
from chainproof.expressions.formula import as_formula, parse_formula, summed
from chainproof.links.link import Formula, Link, Outcomes, Parameter, rational, x, y

__all__ = ["from_cdf", "from_density", "from_exponential_family", "from_noise", "parse_formula"]

MAX_PARAMETERS = 100

# These already mean something in a formula, a result or a link's settings.
_RESERVED = ("x", "y", "M", "n", "pi", "oo", "home", "levels")
_NO_BOUND = {"above": ("-inf", "-oo"), "below": ("inf", "+inf", "oo")}

OutcomeSet: TypeAlias = Outcomes | str | Sequence[Formula] | Mapping[str, Formula]
Ranges: TypeAlias = Mapping[str, Mapping[str, Formula]]


def from_density(
    density: Formula | Mapping[Formula, Formula],
    outcomes: OutcomeSet | None = None,
    *,
    parameters: Ranges | None = None,
    name: str = "custom",
) -> Link:
    """The `Link` with the density f(x; y). It is `analyze_link` that checks its validity.

    Parameters
    ----------
    density
        One formula in x and y, or a mapping from each outcome to a formula in y. A formula is text
        or a sympy expression.
    outcomes
        A list, "real", "integers", or `{"interval": 1}` for [-1, 1]. A mapping needs none.
    parameters
        Each one's open range, as in `{"theta": {"above": 0}}`.
    name
        What the output calls the link.

    Examples
    --------
    >>> from_density({1: "logistic(y)", -1: "logistic(-y)"}).density(1).subs(y, 0)
    1/2
    """
    declared = _declared(parameters)
    symbols = [x, y, *(p.symbol for p in declared)]
    if not isinstance(density, Mapping):
        return _link(name, _outcome_set(outcomes), as_formula(density, symbols), declared)
    listed = Outcomes.finite(density)
    if outcomes is not None and (wanted := _outcome_set(outcomes)) != listed:
        raise InputError(f"The outcomes are {wanted}, but the density is given for {listed}.")
    by_outcome = {rational(key): as_formula(text, symbols) for key, text in density.items()}
    formulas = tuple(_at(by_outcome[value], value) for value in listed.values)
    return Link(name, listed, formulas, declared)


def from_cdf(
    cdf: Formula,
    thresholds: Sequence[Formula] = (0,),
    outcomes: OutcomeSet | None = None,
    *,
    parameters: Ranges | None = None,
    name: str = "custom",
) -> Link:
    """The `Link` with P(X >= k) = F(y - tau_k), for a distribution function F.

    Parameters
    ----------
    cdf
        F, written in y.
    thresholds
        The ascending tau_1, ..., tau_K; losses use their mirror images. With tau_1 = 0 there is no
        tie, so the default gives f(1; y) = F(y) and f(-1; y) = 1 - F(y).
    outcomes
        Values for the levels, in place of -K, ..., K.
    parameters, name
        As for `from_density`.

    Examples
    --------
    >>> from_cdf("logistic(y)", thresholds=["log(3)"]).density(1).subs(y, 0)
    1/4
    """
    declared = _declared(parameters)
    symbols = [p.symbol for p in declared]
    function = _in_one_variable(cdf, y, symbols)
    if isinstance(thresholds, str) or not isinstance(thresholds, Sequence) or not thresholds:
        raise InputError("The thresholds are a list, such as [0.5, 1.5].")
    levels = ordinal_scale(2 * len(thresholds) + (as_formula(thresholds[0], symbols) != 0))
    taus = [as_formula(threshold, symbols) for threshold in thresholds]
    cuts = [*(-tau for tau in reversed(taus)), *(taus[1:] if taus[0] == 0 else taus)]
    if any((upper - lower).is_nonpositive for lower, upper in itertools.pairwise(cuts)):
        raise InputError("The thresholds must ascend, from 0 or above.")
    scale = levels if outcomes is None else _outcome_set(outcomes)
    if len(scale.values) != len(levels.values):
        raise InputError(f"These thresholds make {len(levels.values)} outcomes, not {scale}.")
    at_least = [1, *(substitute(function, {y: y - cut}) for cut in cuts), 0]
    formulas = tuple(this - higher for this, higher in itertools.pairwise(at_least))
    return Link(name, scale, formulas, declared)


def from_noise(noise: Formula, *, parameters: Ranges | None = None, name: str = "custom") -> Link:
    """The `Link` of X = y + noise.

    `noise` is its density, written in x. `parameters` and `name` are as for `from_density`.

    >>> from_noise("exp(-abs(x))/2").density(x)
    exp(-Abs(x - y))/2
    """
    declared = _declared(parameters)
    density = _in_one_variable(noise, x, [p.symbol for p in declared])
    return Link(name, Outcomes("real"), (substitute(density, {x: x - y}),), declared)


def from_exponential_family(
    weight: Formula,
    outcomes: OutcomeSet,
    statistic: Formula = "x",
    *,
    parameters: Ranges | None = None,
    name: str = "custom",
) -> Link:
    """The `Link` with f(x; y) proportional to weight(x) exp(statistic(x) y), normalised.

    `weight` and `statistic` are formulas in x. `outcomes`, `parameters` and `name` are as for
    `from_density`.

    >>> from_exponential_family("binomial(2, x + 1)", [-1, 0, 1]).density(0).subs(y, 0)
    1/2
    """
    declared = _declared(parameters)
    symbols = [x, *(p.symbol for p in declared)]
    tilted = as_formula(weight, symbols) * sp.exp(as_formula(statistic, symbols) * y)
    support = _outcome_set(outcomes)
    if tilted == 0 or (total := _total(tilted, support)) == 0:
        raise InputError("The weights add up to 0, so they cannot be normalised.")
    link = _link(name, support, tilted / total, declared)
    if support.kind in ("interval", "real"):
        from chainproof.links.integrals import require_unit_mass

        require_unit_mass(link)
    return link


def ordinal_scale(levels: int) -> Outcomes:
    """The outcomes -K, ..., K, without 0 if the number of levels is even."""
    reach = levels // 2
    return Outcomes.finite(k for k in range(-reach, reach + 1) if k or levels % 2)


def _total(mass: sp.Expr, outcomes: Outcomes) -> sp.Expr:
    if outcomes.kind == "finite":
        return sp.Add(*(_at(mass, value) for value in outcomes.values))
    if outcomes.kind == "integers":
        taken = {symbol.name for symbol in mass.atoms(sp.Symbol)}
        name = next("k" * length for length in itertools.count(1) if "k" * length not in taken)
        index = sp.Symbol(name, integer=True)
        return summed(substitute(mass, {x: index}), index, -sp.oo, sp.oo)
    from chainproof.links.integrals import closed_integral

    return closed_integral(mass, outcomes)


def _link(name: str, outcomes: Outcomes, f: sp.Expr, parameters: tuple[Parameter, ...]) -> Link:
    formulas = tuple(_at(f, value) for value in outcomes.values) or (f,)
    return Link(name, outcomes, formulas, parameters)


def _at(formula: sp.Expr, outcome: sp.Rational) -> sp.Expr:
    try:
        return substitute(formula, {x: outcome})
    except InputError as error:
        raise InputError(f"The formula fails at the outcome {outcome}: {error}.") from None


def _in_one_variable(formula: Formula, variable: sp.Symbol, symbols: list[sp.Symbol]) -> sp.Expr:
    """Read a function of one variable, which the user may call x or y."""
    function = as_formula(formula, [x, y, *symbols])
    if function.has(x) == function.has(y):
        raise InputError(f"Write this function in one variable, {variable}: {str(formula)[:60]}")
    return function.xreplace({x: variable, y: variable})


def _outcome_set(outcomes: OutcomeSet | None) -> Outcomes:
    match outcomes:
        case Outcomes():
            return outcomes
        case "real":
            return Outcomes("real")
        case "integers":
            return Outcomes("integers")
        case {"interval": half_width, **others} if not others:
            return Outcomes.interval(half_width)
        case list() | tuple() | range() | set() | np.ndarray():
            return Outcomes.finite(outcomes)
    raise InputError(
        'Give the outcomes as a list such as [-1, 0, 1], "real", "integers" or { interval = 1 }.'
    )


def _declared(ranges: Ranges | None) -> tuple[Parameter, ...]:
    ranges = {} if ranges is None else ranges
    if not isinstance(ranges, Mapping) or not all(isinstance(r, Mapping) for r in ranges.values()):
        raise InputError("Give each parameter a range, as in theta = { above = 0 }, or {} for any.")
    if len(ranges) > MAX_PARAMETERS:
        raise InputError(f"A link has at most {MAX_PARAMETERS} parameters.")
    declared: list[Parameter] = []
    for name, bounds in ranges.items():
        taken = name in _RESERVED or (keyword.iskeyword(name) and name != "lambda")
        if taken or not name.isidentifier():
            raise InputError(f"{name[:40]!r} cannot be the name of a parameter.")
        for key in bounds.keys() - _NO_BOUND.keys():
            raise unknown_name("bound", key, _NO_BOUND)
        earlier = [p.symbol for p in declared]
        finite = {side: end for side, end in bounds.items() if str(end) not in _NO_BOUND[side]}
        ends = {side: as_formula(end, earlier) for side, end in finite.items()}
        declared.append(Parameter.between(name, **ends))
    return tuple(declared)
