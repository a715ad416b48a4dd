"""C1 to C5 at a given M, enclosed by a point that reaches one level and a proof of another."""

import contextlib
import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

import sympy as sp
from flint import arb

from chainproof.errors import InputError, unknown_name
from chainproof.expressions.arithmetic import shown_sign
from chainproof.expressions.balls import float_bounds, precision
from chainproof.expressions.formula import as_formula
from chainproof.expressions.primitives import absolute
from chainproof.expressions.terms import (
    INFINITY,
    NONZERO,
    NOUGHT,
    Condition,
    OutOfReachError,
    Point,
    Term,
    float_term,
    number,
    substitute,
    variable,
)
from chainproof.expressions.translation import primitive_term
from chainproof.links.link import Link
from chainproof.links.properties import constant_rules as rules
from chainproof.links.properties import proving  # noqa: F401  (its strategies register themselves)
from chainproof.links.properties.model import Compares, Model, Y, log_derivative
from chainproof.links.properties.setting import SECONDS, derived, noise_slope, setting_of
from chainproof.links.specification import LinkSpec, as_link
from chainproof.prover.checker import logic_rules
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.answers import ANYTHING, Enclosure
from chainproof.prover.checker.claims import Reaches
from chainproof.prover.checker.domain import Domain, between, domain
from chainproof.prover.checker.proofs import Step
from chainproof.prover.checker.statements import exact_number
from chainproof.prover.relations import require_seconds, shown
from chainproof.prover.search.extrema import TOLERANCE, Peak, climb, highest, reach, squeeze
from chainproof.prover.search.goals import CounterexampleError, apply, find, guessing
from chainproof.prover.search.points import (
    completions,
    fraction_near,
    meets,
    samples,
    sign_at,
    value_at,
)
from chainproof.prover.search.roots import landmarks
from chainproof.prover.search.totals import value_of
from chainproof.prover.search.windows import cuts_of
from chainproof.runtime.deadline import TimeLimitError

NAMES = ("C1", "C2", "C3", "C4", "C5")
LARGEST_M = 10**6
_RATE = variable("s")
_NARROW = number(1, 10**9)
_NORM_SLACK, _NORM_ROUNDS = 4e-8, 8


@dataclass(frozen=True)
class Constants:
    """The constants of a link at one M. Each is computed when first asked for.

    One that cannot be pinned down, in `seconds` or at all, gets a wide enclosure.
    """

    link: Link
    M: sp.Expr
    seconds: float = SECONDS

    @property
    def C1(self) -> Enclosure:
        """The mass of f(.; M) on [0, oo)."""
        return self["C1"]

    @property
    def C2(self) -> Enclosure:
        """The supremum of |g| for |y| <= M."""
        return self["C2"]

    @property
    def C3(self) -> Enclosure:
        """The supremum of |g_2| for |y| <= M + 1."""
        return self["C3"]

    @property
    def C4(self) -> Enclosure:
        """The infimum of |g_2| for |y| <= M + 1."""
        return self["C4"]

    @property
    def C5(self) -> Enclosure:
        """The supremum of the sub-gaussian norm of g(X; y) for |y| <= M."""
        return self["C5"]

    def __getitem__(self, name: str) -> Enclosure:
        if name not in NAMES:
            raise unknown_name("constant", name, NAMES)
        found = ANYTHING if name == "C1" else Enclosure(0.0, math.inf)

        def derive() -> Enclosure:
            nonlocal found
            with contextlib.suppress(OutOfReachError, RecursionError):
                for claim, proof in _bounds(
                    setting_of(self.link).model, name, primitive_term(self.M)
                ):
                    found = found.narrowed(claim, proof)
            return found

        with contextlib.suppress(TimeLimitError):
            key = f"{name} at {sp.srepr(self.M)}"
            return Enclosure(*derived(self.link, key, derive, self.seconds, on_disk=True))
        return found


def constants(
    link: LinkSpec, M: float | str | sp.Expr = 1, seconds: float = SECONDS, *, n: int | None = None
) -> Constants:
    """Enclosures of C1 to C5, as `Constants`, for a `link` whose parameters are all set.

    `M` is the largest difference between scores: a number, or a formula in n if `n` is given. Each
    constant is computed when first read, and stays wide if it needs more than `seconds` of
    processor time.

    >>> round(constants("bradley-terry", M=1).C3.upper, 9)
    0.25
    """
    require_seconds(seconds)
    link = as_link(link)
    if link.parameters:
        names = ", ".join(parameter.name for parameter in link.parameters)
        raise InputError(f"The constants of {link.label} need a value for {names}.")
    return Constants(link, range_at(M, n), seconds)


def range_at(M: float | str | sp.Expr, n: int | None) -> sp.Expr:
    """M exactly, from a number or from a formula in n."""
    if isinstance(M, str) or {*map(str, getattr(M, "free_symbols", ()))} == {"n"}:
        size = sp.Symbol("n", positive=True)
        if (M := as_formula(M, [size])).has(size) and not (isinstance(n, Integral) and n > 0):
            raise InputError(f"M = {shown(M)} is a formula in n, so give n too, as a whole number.")
        M = M.subs(size, n) if M.has(size) else M
    return exact_range(M)


def exact_range(M: float | sp.Expr) -> sp.Expr:
    """M as an exact number; a float stands for the decimal that it prints as."""
    if isinstance(M, sp.Expr) and M.has(sp.Float):
        M = M.xreplace({part: exact_number(part) for part in M.atoms(sp.Float)})
    exact = sp.oo if isinstance(M, float) and math.isnan(M) else exact_number(M)
    if not (exact.is_number and {shown_sign(exact), shown_sign(LARGEST_M - exact)} <= {0, 1}):
        raise InputError(f"M is a number from 0 to {LARGEST_M:,}, not {shown(sp.S(M))}.")
    return exact


Bounds = Iterator[tuple[Compares, Step]]


def _bounds(model: Model, name: str, M: Term) -> Bounds:
    def claim(side: int, level: Term) -> Compares:
        return Compares(domain(), model, name, M, side, level)

    return {"C1": _discrepancy, "C5": _norm}.get(name, _extremum)(model, name, M, claim)


def _radius(reach: Term) -> Term:
    """An open window cannot have the radius 0, and is easier to work on if that is a fraction."""
    if reach.op == "number" and reach is not NOUGHT:
        return reach
    return float_term(float(fraction_near(reach)) * (1 + 1e-15) + 1e-15)


def _discrepancy(model: Model, name: str, M: Term, claim: Callable[..., Compares]) -> Bounds:
    mass, closed = model.mass(M, 1), None
    with guessing():
        if model.kind != "finite" and value_at(mass, {}) is None:
            mass = closed = value_of(domain(), mass)
    for side, end in zip((-1, 1), float_bounds(value_at(mass, {}, 1536)), strict=True):
        if math.isfinite(end):
            for level in (end, math.nextafter(end, side * math.inf)):
                with guessing():
                    bound = claim(side, float_term(level))
                    yield bound, apply(bound, rules.discrepancy, closed)
                    break


class Part(NamedTuple):
    """A derivative of the log of one density, where that is analytic."""

    density: int
    conditions: tuple[Condition, ...]
    where: Domain
    slope: Term


def parts_of(model: Model, order: int, window: list[Condition]) -> Iterator[Part]:
    each = domain(model.outcome_range)
    for index, f in enumerate(model.densities):
        ends = (-INFINITY, *cuts_of(each, f, Y), INFINITY)
        for low, high in itertools.pairwise(ends):
            conditions = tuple(between(Y, low, high))
            where = each.given(*window, *conditions)
            if not where.is_plainly_empty:
                slope = algebra(where).resolved(log_derivative(f, order))
                with guessing():
                    slope = min(slope, algebra(where).factored(slope), key=lambda form: form.rank)
                yield Part(index, conditions, where, slope)


def best_peak(parts: list[Part], size: Callable[[Term], Term]) -> tuple[Part, Peak]:
    """Of the part that looks highest at a few plain points."""

    def height(part: Part) -> arb:
        values = (
            value_at(size(part.slope), p, 128) for p in samples(part.where, part.slope.free, 7)
        )
        return max((value.mid() for value in values if value is not None), default=arb("-inf"))

    ranked = sorted(parts, key=height, reverse=True)
    for part in ranked:
        if peak := highest(part.where, size(part.slope)):
            return part, peak
    raise OutOfReachError


def peak_near(
    parts: list[Part], size: Callable[[Term], Term], hint: Point
) -> tuple[Part, Peak] | None:
    found = []
    for part in parts:
        for start in list(completions(part.where, part.slope.free, hint))[:1]:
            if (value := value_at(size(part.slope), start)) is not None:
                found.append((value.mid(), part, start))
    if not found:
        return None
    _, part, start = max(found, key=lambda entry: entry[0])
    peaks = filter(
        None, (climb(part.where, size(part.slope), start), highest(part.where, size(part.slope)))
    )
    return next(
        ((part, peak) for peak in sorted(peaks, key=lambda peak: peak.height, reverse=True)), None
    )


def _extremum(model: Model, name: str, M: Term, claim: Callable[..., Compares]) -> Bounds:
    """C4 is the negative of the supremum of -|g_2|."""
    window, way = rules.window_of(name, M), -1 if name == "C4" else 1
    parts = list(parts_of(model, rules.ORDERS[name], between(Y, -window, window, closed=True)))
    if not parts:
        # The window is one point, where f is not analytic. A wider one still bounds it from above.
        window = _NARROW
        parts = list(parts_of(model, rules.ORDERS[name], between(Y, -window, window, closed=True)))

    def size(slope: Term) -> Term:
        return way * absolute(slope)

    for part in parts if way < 0 and "sum" not in model.densities[0].kinds else ():
        with guessing():
            yield claim(1, NOUGHT), _crossing(claim(1, NOUGHT), part)
            return
    radius: Term | None = _radius(window)
    with guessing():
        find(next(rules.is_periodic(claim(1, NOUGHT))))
        radius = None
    part, first = best_peak(parts, size)
    owners = {id(first): part}

    def higher(hint: Point) -> Peak | None:
        if (found := peak_near(parts, size, hint)) is None:
            return None
        owners[id(found[1])] = found[0]
        return found[1]

    def bound_by(level: Term) -> Step:
        if way > 0:
            return apply(claim(1, level), rules.bounded_throughout, radius)
        if level.value >= 0:
            raise OutOfReachError
        signs = {
            p.density: sign_at(p.slope, point)
            for p in parts
            for point in samples(p.where, p.slope.free, 1)
        }
        ways = tuple(-(signs.get(index) or -1) for index in range(len(model.densities)))
        return apply(claim(-1, -level), rules.bounded_throughout, radius, ways)

    for news in squeeze(first, bound_by, higher, TOLERANCE):
        if not isinstance(news, Peak):
            yield claim(way, way * news[0]), news[1]
            return
        with guessing():
            reached = claim(-way, news.level if way > 0 else -news.level)
            yield reached, reached_at(reached, owners[id(news)], news)


def reached_at(claim: Compares, part: Part, peak: Peak) -> Step:
    point = {claim.model.x: NOUGHT, Y: NOUGHT, **peak.point}
    far = {
        v: substitute(place, dict.fromkeys(place.free, number(2**20))) for v, place in point.items()
    }
    way = -1 if claim.name != "C4" and sign_at(part.slope, far) == -1 else 1

    def prove(reaches: Reaches, depth: int) -> Step:
        return reach(reaches, peak._replace(point=point))

    return apply(claim, rules.reached_somewhere, part.density, part.conditions, way, last=prove)


def _crossing(claim: Compares, part: Part) -> Step:
    """g_2 is 0 between two points at which it has opposite signs."""
    model, (outcome, low, high, sign) = claim.model, _change_of_sign(claim.model.x, part)
    f = model.at(model.outcomes[part.density] if model.kind == "finite" else outcome)
    choices = ((model.x, outcome),), Y, low, high, sign * log_derivative(f, 2)

    def attained(premise: Reaches, depth: int) -> Step:
        return apply(
            premise,
            logic_rules.attained,
            last=lambda exists, _: apply(exists, logic_rules.at_crossing, *choices),
        )

    return apply(claim, rules.reached_somewhere, part.density, part.conditions, 1, last=attained)


def _change_of_sign(x: Term, part: Part) -> tuple[Term, Term, Term, int]:
    """An outcome, a lower and a higher y, and the sign at the higher."""
    points = samples(part.where, part.slope.free | {Y}, 16)
    marks = [{**points[0], Y: place} for place in landmarks(part.slope, Y)[:12]] if points else []
    seen: dict[tuple[Term, int], Term] = {}
    for point in [*points, *(mark for mark in marks if meets(part.where.conditions, mark))]:
        if sign := sign_at(part.slope, point, 128):
            outcome, place = point.get(x, NOUGHT), point[Y]
            if (other := seen.get((outcome, -sign))) is not None:
                return (
                    (outcome, other, place, sign)
                    if other.value < place.value
                    else (outcome, place, other, -sign)
                )
            seen[outcome, sign] = place
    raise OutOfReachError


def _norm(model: Model, name: str, M: Term, claim: Callable[..., Compares]) -> Bounds:
    """Take the norm at the worst y known, then look for a y at which that does not suffice."""
    for place, way in (
        ((p, w) for p in (NOUGHT, M) for w in (1, -1))
        if model.reach is INFINITY and model.kind != "finite"
        else ()
    ):
        with guessing():
            yield claim(-1, INFINITY), apply(claim(-1, INFINITY), rules.by_a_heavy_tail, place, way)
            return
    slope, moment = noise_slope(domain(), model), rules.moment(domain(), model, _RATE)
    cuts = cuts_of(domain(model.outcome_range), model.densities[0], Y) if slope is None else ()
    window = domain(
        [*between(Y, -M, M, closed=True), *(Condition(Y - c, NONZERO) for c in cuts if not c.free)]
    )
    place = NOUGHT if slope else next(iter(samples(window, frozenset({Y}), 3)[1:] or [{Y: M}]))[Y]
    norm = _norm_at(substitute(moment, {Y: place}))
    for attempt in range(_NORM_ROUNDS):
        if slope is None and Y in moment.free:
            at_this_rate = substitute(moment, {_RATE: float_term(norm**-2)})
            starts = samples(window, frozenset({Y}), 5) if attempt == 0 else [{Y: place}]
            heights = [
                (value.mid(), start)
                for start in starts
                if (value := value_at(at_this_rate, start, 128, 40)) is not None
            ]
            start = max(heights, key=lambda height: height[0], default=(0, {Y: place}))[1]
            if peak := climb(window, at_this_rate, start, accuracy=40, flat=2.0**-30):
                place, before = peak.point[Y], norm
                norm = _norm_at(substitute(moment, {Y: place}), norm**-2)
                if norm > before * 1.001:
                    continue
        with guessing():
            lower = claim(-1, float_term(norm * (1 - _NORM_SLACK)))
            yield lower, apply(lower, rules.by_its_moment, place, slope, None)
        if model.kind == "real" and slope is None:
            return
        upper = claim(1, float_term(norm * (1 + _NORM_SLACK)))
        try:
            yield upper, apply(upper, rules.by_its_moment, _radius(M), slope, None)
            return
        except CounterexampleError as error:
            if Y not in error.point:
                raise
            place = error.point[Y]


def _norm_at(moment: Term, rate: float = 1.0) -> float:
    """Where the moment is 2, in floats. Its log is convex in the rate, and 0 at 0."""

    def excess(rate: float) -> float:
        value = value_at(moment, {_RATE: float_term(rate)}, 128, 40)
        with precision(64):
            return (
                math.inf
                if value is None or not value.rad() < value / 1000
                else float((value / 2).log())
            )

    low, high, previous = 0.0, math.inf, (0.0, -math.log(2))
    for _ in range(60):
        if abs(here := excess(rate)) < 1e-10:
            return rate**-0.5
        low, high = (rate, high) if here < 0 else (low, rate)
        rise = (here - previous[1]) / (rate - previous[0])
        guess = rate - here / rise if 0 < rise < math.inf else math.nan
        previous = (rate, here) if here < math.inf else previous
        rate = guess if low < guess < high else (low + high) / 2 if high < math.inf else 4 * low
        if rate in (previous[0], low, high):
            break
    raise OutOfReachError
