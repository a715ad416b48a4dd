"""Search for the supremum of a term: a point that reaches a level, and a bound just above that."""

import contextlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

from flint import arb, fmpq

from chainproof.expressions.balls import precision
from chainproof.expressions.terms import (
    INFINITY,
    OutOfReachError,
    Point,
    Term,
    in_order,
    number,
    substitute,
    variable,
)
from chainproof.prover.checker import logic_rules as rules
from chainproof.prover.checker.claims import Exists, Reaches
from chainproof.prover.checker.domain import Domain, domain
from chainproof.prover.checker.expansions import FAR
from chainproof.prover.checker.limits import limit
from chainproof.prover.checker.proofs import Step
from chainproof.prover.search import moves
from chainproof.prover.search.goals import CounterexampleError, apply, guessing
from chainproof.prover.search.points import (
    ACCURACY,
    Places,
    completions,
    fraction_near,
    is_spanned,
    meets,
    samples,
    value_at,
)
from chainproof.prover.search.roots import trouble_spots

TOLERANCE = fmpq(1, 2 * 10**11)
TIME = variable("m", whole=True)
_ROUNDS, _CLIMBS = 12, 400


class Peak(NamedTuple):
    """A point, or a path in `TIME` with the term's limit along it. `level` is a little lower."""

    level: Term
    point: Places
    limit: Term | None = None

    @property
    def height(self) -> tuple[bool, fmpq]:
        return (True, fmpq(0)) if self.level is INFINITY else (False, self.level.value)


def reach(claim: Reaches, peak: Peak) -> Step:
    values = tuple((v, peak.point[v]) for v in claim.variables)
    if peak.limit is not None:
        return apply(claim, rules.along_path, TIME, values, peak.limit)

    def at_the_point(exists: Exists, depth: int) -> Step:
        return apply(exists, rules.at_point, values)

    return apply(claim, rules.attained, last=at_the_point)


def _level(value: arb) -> Term:
    """A fraction at most the value, and short if the value is exact."""
    with precision(128):
        if value.is_exact():
            return number(fraction_near(value))
        low = (value.lower() - abs(value) * arb(2) ** -70).lower()
    with precision(64):
        return number(fraction_near((+low).lower()))


def highest(where: Domain, term: Term) -> Peak | None:
    """The best of some plain points, of the climbs from them, and of the ways out of the domain."""
    points = samples(where, term.free, 24) or list(completions(where, term.free, {}))
    heights = [(v, point) for point in points if (v := value_at(term, point, 128)) is not None]
    if not heights:
        return None
    start = max(heights, key=lambda height: height[0].mid())[1]
    paths = list(_paths(where, term, [start, heights[-1][1]]))
    if endless := [path for path in paths if path.level is INFINITY]:
        return endless[0]
    peaks = [*paths, *filter(None, [climb(where, term, start)])]
    return max(peaks, key=lambda peak: peak.height, default=None)


def _paths(where: Domain, term: Term, starts: list[Places]) -> Iterator[Peak]:
    for v in in_order(term.free):
        for start in starts[: len(term.free)]:
            others = {other: place for other, place in start.items() if other is not v}
            section, line = substitute(term, others), where.substituted(others)
            ends = [(b.end, b.side) for b in moves.ends_of(line, v) if b.is_open]
            if not v.value.whole:
                ends += [
                    (spot, side) for spot in trouble_spots(line, section, v)[:4] for side in (1, -1)
                ]
            for end, side in ends:
                if end.op != "infinity" and v.value.whole:
                    continue
                path = end.value * TIME if end.op == "infinity" else end + side / TIME
                far = {v: substitute(path, {TIME: number(2**40)})}
                with guessing():
                    if meets(line.conditions, far):
                        found = limit(
                            domain(), substitute(section, {v: substitute(path, {TIME: FAR})})
                        )
                        if found is INFINITY or found.op == "number":
                            yield Peak(found, {**others, v: path}, found)
                        elif (value := value_at(found, {})) is not None:
                            yield Peak(_level(value), {**others, v: path}, found)


def climb(
    where: Domain, term: Term, start: Point, accuracy: int = ACCURACY, flat: float = 2.0**-46
) -> Peak | None:
    """Step along each variable for as long as that goes up, with ever shorter steps."""
    doubts = [c for c in where.conditions if not is_spanned(where, c)]

    def height(point: Point) -> arb | None:
        inside = all(_is_in_span(where, v, place) for v, place in point.items()) and meets(
            doubts, point
        )
        return value_at(term, point, 1536, accuracy) if inside else None

    point = dict(start)
    if (best := value_at(term, point, 1536, accuracy)) is None:
        return None
    steps = {
        v: max(abs(fraction_near(point[v])), fmpq(1)).floor() / fmpq(4) for v in in_order(term.free)
    }
    for _ in range(_CLIMBS):
        if not steps:
            break
        for v, step in list(steps.items()):
            step, span = fmpq(step.ceil()) if v.value.whole else step, where.span(v)
            here = point[v].value if point[v].op == "number" else fraction_near(point[v])
            level, moved = 0, False
            for way, end in ((1, span.high), (-1, span.low)):
                place = here + way * step
                if end is not None and way * (place - end) > 0:
                    place = end
                value = None if place == here else height({**point, v: number(place)})
                with precision(384):
                    level += place == here or (
                        value is not None and abs(value - best) <= abs(best) * flat
                    )
                if value is not None and value > best and not level:
                    point[v], best, moved = number(place), value, True
                    break
            steps[v] = 2 * step if moved else step / 4
            if not moved and (level == 2 or step <= (1 if v.value.whole else fmpq(1, 2**120))):
                del steps[v]
            elif moved:
                steps |= {other: step for other in term.free if other not in steps}
    with contextlib.suppress(OutOfReachError):
        return Peak(_level(best), point)
    return None


def _is_in_span(where: Domain, v: Term, place: Term) -> bool:
    low, high, open_low, open_high = where.span(v)
    return place.op != "number" or not (
        (open_low and place.value == low) or (open_high and place.value == high)
    )


def ceilings(level: fmpq, tolerance: fmpq) -> Iterator[fmpq]:
    """Bounds to try, ever further above a level that is reached."""
    if level == 0:
        yield from (fmpq(0), fmpq(1, 10**15), fmpq(1, 10**6), fmpq(1))
        return
    for share in (tolerance, max(tolerance, fmpq(1, 10**7)) * 2, fmpq(1, 20), fmpq(1)):
        with precision(53):
            yield (level + abs(level) * arb(share)).upper().fmpq()
    yield from [fmpq(0)] * (level < 0)


def squeeze(
    peak: Peak,
    bound_by: Callable[[Term], Step],
    higher: Callable[[Point], Peak | None],
    tolerance: fmpq = TOLERANCE,
) -> Iterator[Peak | tuple[Term, Step]]:
    """Yield ever higher peaks, and then a bound with its proof, if one is found.

    `higher` climbs from a counterexample to a bound.
    """
    for _ in range(_ROUNDS):
        yield peak
        if peak.level is INFINITY:
            return
        for ceiling in list(ceilings(peak.level.value, tolerance)):
            try:
                yield number(ceiling), bound_by(number(ceiling))
                return
            except CounterexampleError as error:
                found = higher(error.point)
                if found is not None and found.height > peak.height:
                    peak = found
                    break
            except OutOfReachError:
                continue
        else:
            return
