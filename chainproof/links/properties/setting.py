"""A link made ready for the search, and a memory of what has been derived about it."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeVar

import sympy as sp

from chainproof.errors import InputError
from chainproof.expressions.calculus import derivative
from chainproof.expressions.terms import NOUGHT, ONE, OutOfReachError, Term, substitute, tape
from chainproof.links.link import Link
from chainproof.links.properties.model import Model, Y, model_of, parameter_ranges
from chainproof.prover import search  # noqa: F401  (its strategies register themselves)
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.domain import Domain
from chainproof.prover.checker.statements import Ranges
from chainproof.prover.relations import is_empty
from chainproof.prover.search.roots import trouble_spots
from chainproof.runtime.cache import remembered
from chainproof.runtime.deadline import TimeLimitError, budget

T = TypeVar("T")
SECONDS = 10.0
M = sp.Symbol("M", positive=True)


class LinkSetting(NamedTuple):
    parameters: tuple[Term, ...]
    where: Domain
    model: Model


@functools.lru_cache(maxsize=256)
def setting_of(link: Link) -> LinkSetting:
    """With every removable singularity that can be found filled in."""
    parameters, where = parameter_ranges(link)
    if is_empty(where):
        raise InputError(f"No values of the parameters of {link.label} meet all their ranges.")
    gaps: list[tuple[int, Term]] = []
    model = model_of(link)
    within = where.given(*model.outcome_range)
    for index, f in enumerate(model.densities):
        for place in trouble_spots(within, f, Y):
            if not place.free and algebra(within).has_no_value(substitute(f, {Y: place})):
                with contextlib.suppress(OutOfReachError):
                    model = model_of(link, (*gaps, (index, place)))
                    gaps.append((index, place))
    return LinkSetting(parameters, where, model)


@functools.lru_cache(maxsize=256)
def noise_slope(where: Domain, model: Model) -> Term | None:
    """A guess at the c for which f depends on x - c y alone."""
    f, exact = model.densities[0], algebra(where)

    def guesses() -> Iterator[Term]:
        yield ONE
        for node in tape(f):
            if node.op == "add" and {model.x, Y} <= node.free:
                with contextlib.suppress(OutOfReachError):
                    yield exact.normal(-derivative(node, Y) / derivative(node, model.x))
        with contextlib.suppress(OutOfReachError):
            yield exact.normal(-derivative(f, Y) / derivative(f, model.x))

    for slope in guesses() if model.kind == "real" and Y in f.free else ():
        if slope.free.isdisjoint((model.x, Y)) and exact.is_zero(
            f - model.at(model.x - slope * Y, NOUGHT)
        ):
            return slope
    return None


def ranges_of(link: Link) -> Ranges:
    return {q.symbol: sp.Interval.open(q.above, q.below) for q in link.parameters}


def derived(link: Link, name: str, derive: Callable[[], T], seconds: float, on_disk: bool) -> T:
    """The result of `derive`, or `TimeLimitError`, which is never remembered.

    A result kept on disk must be a JSON value.
    """

    def limited() -> T:
        with budget(seconds):
            return derive()

    known = _known_about(link)
    if name not in known:
        known[name] = remembered(f"{name} {_spelt_out(link)}", limited) if on_disk else limited()
    return known[name]


def attempted(
    link: Link, name: str, derive: Callable[[], T], seconds: float, on_disk: bool
) -> T | None:
    """As `derived`, but None for what is out of reach, which is remembered, or out of time."""

    def or_none() -> T | None:
        with contextlib.suppress(OutOfReachError, RecursionError):
            return derive()
        return None

    with contextlib.suppress(TimeLimitError):
        return derived(link, name, or_none, seconds, on_disk)
    return None


@functools.lru_cache(maxsize=256)
def _spelt_out(link: Link) -> str:
    """In full, since a parameter named E prints as exp(1) does."""
    ranges = [(p.symbol, p.above, p.below) for p in link.parameters]
    return f"{link.outcomes!r} {sp.srepr((link.formulas, ranges), order='none')}"


@functools.lru_cache(maxsize=256)
def _known_about(link: Link) -> dict[str, Any]:
    return {}
