"""Put random statements and links to the prover, and hold each answer against mpmath.

PYTHONPATH=tests python -m prover.fuzzing CASES [FIRST_SEED]
"""

import contextlib
import itertools
import math
import os
import random
import sys
import tempfile
from collections import Counter
from unittest import mock

import sympy as sp
from prover.reference import NoValueError, UnsureError, holds, value
from sympy import Rational as R
from tqdm import tqdm

from chainproof import InputError, as_link, symbolic
from chainproof.expressions.printing import expression_of
from chainproof.links import y as link_y
from chainproof.prover import extrema
from chainproof.runtime.deadline import TimeLimitError, time_limit

SECONDS = 0.4
x, y = sp.symbols("x y", real=True)
a, k = sp.Symbol("a", positive=True), sp.Symbol("k", integer=True)

# A way to reach each function of the prover's table, and each way that sympy has of writing cases.
UNARY = {
    **{
        name: getattr(sp, name)
        for name in [
            "exp",
            "log",
            "sin",
            "cos",
            "tan",
            "atan",
            "asin",
            "acos",
            "sinh",
            "cosh",
            "tanh",
            "sech",
            "asinh",
            "acosh",
            "atanh",
            "erf",
            "erfc",
            "gamma",
            "loggamma",
            "floor",
            "Abs",
            "sign",
            "ceiling",
            "acot",
            "sec",
            "coth",
            "factorial",
        ]
    },
    "root": sp.sqrt,
    "real_power": lambda z: z ** R(2, 3),
    "log1p": lambda z: sp.log(1 + z),
    "coatan": lambda z: sp.pi / 2 - sp.atan(z),
    "erfcx": lambda z: sp.exp(z**2) * sp.erfc(z),
    "polygamma": lambda z: sp.polygamma(1, z),
    "bessel": lambda z: sp.besseli(1, z),
    "besseli": lambda z: sp.besseli(R(1, 2), z),
    "binomial": lambda z: sp.binomial(R(7, 2), z),
    "pi": lambda z: sp.pi * z,
    "EulerGamma": lambda z: z - sp.EulerGamma,
    "pole": lambda z: 1 / z,
    "square": lambda z: z**2,
    "step": lambda z: sp.Heaviside(z, 1),
    "bump": lambda z: sp.exp(-(z**2)),
    "hidden kink": lambda z: sp.sqrt(z**2 + z**4),
    "gap": lambda z: sp.sin(z) / z,
    "entropy": lambda z: z * sp.log(z),
}
BINARY = [
    *(sp.Add, sp.Add, sp.Mul, sp.Mul, sp.Max, sp.Min, sp.Pow),
    lambda u, v: u - v,
    lambda u, v: u / v,
    lambda u, v: sp.Piecewise((u, u < v), (v - 1, True)),
    lambda u, v: sp.Piecewise((v - 3, sp.Eq(u, 1)), (v, True)),
]
# Each pair is equal on a part of the line only, or but for a few points.
NEARLY_EQUAL = [
    lambda z: (sp.asin(sp.sin(z)), z),
    lambda z: (sp.atan(sp.tan(z)), z),
    lambda z: (sp.sqrt(sp.expand(z**2)), z),
    lambda z: (sp.log(sp.expand(z**2)), 2 * sp.log(z)),
    lambda z: (sp.atan(z) + sp.atan(1 / z), sp.pi / 2),
    lambda z: (sp.acot(z), sp.pi / 2 - sp.atan(z)),
    lambda z: (sp.sqrt(z) * sp.sqrt(z + 1), sp.sqrt(sp.expand(z * (z + 1)))),
    lambda z: (sp.gamma(z + 1), z * sp.gamma(z)),
    lambda z: (sp.floor(z) + sp.floor(-z), -1),
    lambda z: (sp.acosh(sp.cosh(z)), z),
    lambda z: (sp.sin(2 * z), 2 * sp.sin(z) * sp.sqrt(1 - sp.sin(z) ** 2)),
]
CONSTANTS = [R(1), R(2), R(1, 2), R(-1), R(1, 3), R(-3), R(22, 7), R(1, 1000), R(5000), R(-1234)]


class WrongError(AssertionError):
    pass


def expect(is_right, *details):
    if not is_right:
        raise WrongError(*details)


def formula(draw, symbols, depth):
    if depth == 0 or draw.random() < 0.1:
        line = draw.choice(symbols) * draw.choice([1, 1, 1, -1, 2, R(1, 2), R(1, 1000), 300])
        return line + draw.choice([0] * 12 + CONSTANTS)
    if draw.random() < 0.55:
        return draw.choice(list(UNARY.values()))(formula(draw, symbols, depth - 1))
    other = formula(draw, symbols, depth - 1) if draw.random() < 0.8 else draw.choice(CONSTANTS[:7])
    return draw.choice(BINARY)(*draw.sample([formula(draw, symbols, depth - 1), other], 2))


def ranges(draw, symbols):
    """Open, closed, endless, empty and dependent ones."""
    found = {}
    for index, symbol in enumerate(symbols):
        low = draw.choice([0, 0, 0, 1, -1, R(1, 3), -5, 4000, -sp.oo, *symbols[:index] * 4])
        high = draw.choice([sp.oo, 1, *[low + w for w in (1, 1, 3, R(1, 10), 50) if low != -sp.oo]])
        found[symbol] = (sp.S(low), sp.S(high), draw.random() < 0.3, draw.random() < 0.3)
    return found


def as_given(spans):
    return {s: sp.Interval(*span) if any(span[2:]) else span[:2] for s, span in spans.items()}


def is_inside(point, spans):
    for symbol, (low, high, open_low, open_high) in spans.items():
        here = point[symbol]
        if (symbol.is_integer and not here.is_Integer) or (symbol.is_positive and here <= 0):
            return False
        gaps = (here - low.xreplace(point), open_low), (high.xreplace(point) - here, open_high)
        if any(gap < 0 or (is_open and gap == 0) for gap, is_open in gaps):
            return False
    return True


def points(draw, spans, count):
    for _ in range(count):
        point = {}
        for symbol, span in spans.items():
            low, high = (end.xreplace(point) for end in span[:2])
            step = R(draw.randint(1, 999), 1000) * R(10) ** draw.choice([0, 0, 0, 1, -3, 2, 4, -9])
            places = [0, 1, -1, step, -step, *(c + draw.choice([0, step]) for c in CONSTANTS[4:])]
            places += [
                end + way * d for end, way in ((low, 1), (high, -1)) for d in (0, step, step)
            ]
            places += [low + (high - low) * R(draw.randint(1, 996), 997) for _ in range(12)]
            place = draw.choice(
                [p for p in map(sp.S, places) if p.is_Rational and low <= p <= high] or [R(0)]
            )
            point[symbol] = sp.floor(place) if symbol.is_integer else place
        if is_inside(point, spans):
            yield point


def values(expression, places):
    found = []
    for point in places:
        with contextlib.suppress(NoValueError, UnsureError):
            found.append((value(expression, point), point))
    return found


def setting(draw):
    symbols = draw.choice([[x], [x], [x], [x], [k], [a], [x, y], [a, x], [k, x], [x, k]])
    return symbols, ranges(draw, symbols)


def relation_case(draw):
    symbols, spans = setting(draw)
    places = list(points(draw, spans, 30))
    left, kind = formula(draw, symbols, draw.choice([1, 2, 2, 3])), draw.random()
    if kind < 0.15:
        left, right = draw.choice(NEARLY_EQUAL)(formula(draw, symbols, draw.choice([0, 0, 1])))
    elif kind < 0.35:
        right = formula(draw, symbols, 1)
    else:
        # Near the least of a few values, so that it may fail by a little, or in few places.
        least = min((v for v, _ in values(left, places[:6]) if abs(v) < 1e30), default=0)
        right = R(str(round(float(least), 3))) - draw.choice([0, 0, R(1, 1000), R(1, 10), 1, 5])
    forms = [sp.Eq, sp.Ge, sp.Le] if kind < 0.15 else [sp.Ge, sp.Ge, sp.Gt, sp.Gt, sp.Ne]
    relation = draw.choice(forms)(left, right, evaluate=False)
    gap = sp.Add(left, sp.Mul(-1, right, evaluate=False), evaluate=False)
    yield relation, as_given(spans)
    verdict = symbolic.prove(relation, as_given(spans), seconds=SECONDS)
    if verdict.status == "vacuous":
        expect(not places, "vacuous", places[:1])
    elif verdict.status == "proved":
        for found, point in values(gap, places):
            expect(holds(relation, found), "proved", point)
        for point in places[:8]:
            nearby = [
                {
                    s: p + way * R(1, 10**13 + 7 * i) * int(not s.is_integer)
                    for i, (s, p) in enumerate(point.items())
                }
                for way in (1, -1)
            ]
            inside = [p for p in nearby if p != point and is_inside(p, spans)]
            expect(
                not inside or any(has_value(gap, p) for p in [point, *inside]),
                "no value",
                point,
            )
    elif verdict.status == "refuted":
        point = {symbol: exact(verdict.witness[symbol.name]) for symbol in symbols}
        expect(is_inside(point, spans) and has_value(gap, point), "witness outside", point)
        for found, _ in values(gap, [point]):
            expect(not holds(relation, found), "witness holds", point)
    yield verdict.status.value


def has_value(expression, point):
    try:
        value(expression, point)
    except NoValueError:
        return False
    except UnsureError:
        pass
    return True


def exact(entry):
    return sp.sympify(entry) if isinstance(entry, str) else R(entry)


def supremum_case(draw):
    symbols, spans = setting(draw)
    expression, places = (
        formula(draw, symbols, draw.choice([1, 2, 2, 3])),
        list(points(draw, spans, 40)),
    )
    yield expression, as_given(spans)
    with mock.patch.object(extrema, "reach", wraps=extrema.reach) as reach:
        try:
            lower, upper = symbolic.supremum(expression, as_given(spans), seconds=SECONDS)
        except InputError:
            expect(not places, "called empty", places[:1])
            raise
    expect(lower <= upper, lower, upper)
    for found, point in values(expression, places):
        expect(found <= upper + abs(found) * 1e-20, "above the bound", upper, point)
    # The lower end comes from the last peak that was claimed, if that was a point.
    peak = reach.call_args.args[1] if reach.called else None
    if (
        peak
        and peak.limit is None
        and math.isclose(
            lower, peak.level.value if abs(peak.level.value) < 10**300 else 0, rel_tol=1e-15
        )
    ):
        point = {v.value.owner: expression_of(place) for v, place in peak.point.items()}
        expect(is_inside(point, spans) and has_value(expression, point), "peak outside", point)
        for found, _ in values(expression, [point]):
            expect(lower <= found + abs(found) * 1e-20, "not reached", lower, point)
    yield (
        "tight" if upper - lower <= 1e-6 * (1 + abs(lower)) < math.inf or lower == upper else "wide"
    )


def limit_case(draw):
    expression = formula(
        draw, draw.choice([[x], [x], [x], [x, x, a], [x, x, y]]), draw.choice([1, 2, 3, 3])
    )
    to, side = sp.S(draw.choice([sp.oo, sp.oo, -sp.oo, 0, 0, 1, -1, R(1, 3)])), draw.choice([1, -1])
    yield expression, to, side
    found = symbolic.limit(expression, x, to, side=side, seconds=SECONDS)
    for others in ({a: R(1), y: R(0)}, {a: R(2, 7), y: R(-5, 3)}) if found is not None else ():
        steps = [R(10**power + 7, 3) for power in (20, 30, 45)]
        path = [{**others, x: sp.sign(to) * t if to.is_infinite else to + side / t} for t in steps]
        expect(has_value(expression, path[-1]), "no value", found, others)
        if len(near := [v for v, _ in values(expression, path)]) == 3:
            settled = abs(near[0] - near[2]) + abs(near[1] - near[2]) < 1e-12 * (1 + abs(near[2]))
            if found in (sp.oo, -sp.oo):
                expect(not settled or abs(near[2]) < 1e-6, "settles", found, others)
            elif settled:
                for claimed, _ in values(found, [others]):
                    expect(
                        abs(claimed - near[2]) < 1e-6 * (1 + abs(claimed)), "differs", found, others
                    )
    yield "none" if found is None else "found"


WARPS = [
    *("y", "y^3", "sin(y)", "tanh(3*y)", "atan(y)", "y*exp(-y^2)", "sign(y)", "y*abs(y)", "y^2"),
    *("Max(-1, Min(1, y))", "asinh(y)", "atan(1/y)", "sqrt(y^2 + y^4)", "(1 - cos(y))/y", "1"),
    *(
        "exp(-100*(y - 7)^2)",
        "Piecewise((1, y == 7/3), (0, True))",
        "erf(y)",
        "sinh(y)",
        "abs(y - 40)",
    ),
]
SHAPES = [
    *("cdf = logistic({})", "cdf = logistic({})", "cdf = Phi({})", "cdf = 1/2 + atan({})/pi"),
    *("cdf = logistic({}); thresholds = [1/2]", "cdf = 1/50 + 24*logistic({})/25"),
    "f(1) = logistic({}); f(-1) = logistic(-y)",
    "f(1) = exp({0})/(exp({0}) + 2 + exp(-y)); f(0) = 2/(exp({0}) + 2 + exp(-y)); "
    "f(-1) = exp(-y)/(exp({0}) + 2 + exp(-y))",
]
GRID = [R(n, 7) for n in range(-28, 29, 3)] + [R(0), R(1), R(-1), R(7), R(7, 3), R(-7, 3), R(40)]


def breaches(link, name, places, step):
    """Where high precision shows that a check fails."""
    densities = dict(zip(link.outcomes.values, link.formulas, strict=True))

    def moved(f, by):
        return f.xreplace({link_y: link_y + by})

    losses = [f for outcome, f in densities.items() if outcome < 0]
    excesses = {
        "assumption-1": [*(-f for f in link.formulas), (sum(link.formulas) - 1) ** 2],
        "assumption-2": [
            (f - densities[-o].xreplace({link_y: -link_y})) ** 2 for o, f in densities.items()
        ],
        "assumption-3": [moved(f, step) - f for f in losses],
        "assumption-3-repaired": [moved(sum(losses), step) - sum(losses)],
        "log-concave": [moved(f, step) * moved(f, -step) - f**2 for f in link.formulas],
    }[name.removeprefix("strictly-")]
    return [
        p
        for e in excesses
        for found, p in values(e, [{link_y: place} for place in places])
        if found > 0
    ]


def slope(f, place, order):
    """A derivative of log f, by differences."""
    h, log = R(1, 10**20), sp.log(f, evaluate=False)
    weights = ((1, 1), (-1, -1)) if order == 1 else ((1, 1), (0, -2), (-1, 1))
    parts = (weight * log.xreplace({link_y: link_y + way * h}) for way, weight in weights)
    return [
        v for v, _ in values(sp.Add(*parts) / (2 * h if order == 1 else h**2), [{link_y: place}])
    ]


def link_case(draw):
    weights = [
        R(draw.choice([1, 1, 2, -1, 5]), draw.choice([1, 3, 20, 1000, 10**9])) for _ in range(2)
    ]
    bends = [f"({w})*{draw.choice(WARPS)}" for w in weights[: draw.choice([1, 1, 2])]]
    spec = draw.choice(SHAPES).format(" + ".join(["y", *bends]))
    names = [*symbolic.CHECKS[:4], *symbolic.CHECKS[5:7], "C2", "C3", "C4"]
    link, name = as_link(spec), draw.choice(names)
    yield spec, name
    if name.startswith("C"):
        lower, upper = symbolic.constants(link, 1, 2 * SECONDS)[name]
        order = 1 if name == "C2" else 2
        sizes = [
            abs(s)
            for f in link.formulas
            for n in range(-12, 13)
            for s in slope(f, R(n * order * 1000 + 1, 12002), order)
        ]
        margin = 1e-12 * max(sizes, default=0)
        expect(
            not sizes
            or (lower - margin <= min(sizes) if name == "C4" else max(sizes) <= upper + margin),
            lower,
            upper,
        )
        yield "tight" if upper - lower <= 1e-6 * upper < math.inf else "wide"
        return
    verdict = symbolic.check(link, name, 2 * SECONDS)
    at = {
        key: exact(entry)
        for key, entry in (verdict.witness or {}).items()
        if key in ("x", "y", "y1", "y2")
    }
    if verdict.status == "proved":
        for step in (R(1, 3), R(1, 10**6)):
            expect(not (found := breaches(link, name, GRID, step)), "proved", found[:1])
    elif "y1" in at:
        f = (
            link.density(at["x"])
            if "x" in at
            else sum(link.density(o) for o in link.outcomes.values if o < 0)
        )
        for rise, _ in values(
            f.xreplace({link_y: at["y2"]}) - f.xreplace({link_y: at["y1"]}), [{}]
        ):
            expect(rise > 0, "no rise", at)
    elif "g_2" in (verdict.witness or {}):
        expect(all(s > -1e-15 for s in slope(link.density(at["x"]), at["y"], 2)), "concave", at)
    elif "total_mass" in (verdict.witness or {}) and abs(float(verdict.witness["excess"])) > 1e-40:
        expect(
            breaches(link, name, [at["y"]], 0)
            or not has_value(sum(link.formulas), {link_y: at["y"]}),
            "mass 1",
            at,
        )
    yield verdict.status.value


KINDS = [*[relation_case] * 9, *[supremum_case] * 4, *[limit_case] * 5, *[link_case] * 2]


def run_case(seed):
    """The kind of the case and its answer, or None if sympy could not build it."""
    draw, kind = random.Random(seed), KINDS[seed % len(KINDS)]
    case = kind(draw)
    try:
        with time_limit(2):
            subject = next(case)
    except Exception:
        return None
    if any(
        isinstance(part, sp.Basic) and part.has(sp.nan, sp.zoo, sp.I, sp.AccumBounds)
        for part in subject
    ):
        return None
    try:
        with time_limit(20):
            return kind.__name__, next(case)
    except InputError:
        return kind.__name__, "refused"
    except (Exception, TimeLimitError) as error:
        raise AssertionError(f"seed {seed}: {subject}: {error!r}") from error


def main(count, first=0):
    tally, faults = Counter(), 0
    with tqdm(total=count, disable=None) as bar:
        for seed in itertools.count(first):
            try:
                answer = run_case(seed)
            except AssertionError as error:
                answer, faults = ("fault", ""), faults + 1
                print(str(error)[:600], flush=True)
            tally.update([answer] if answer else [])
            bar.update(answer is not None)
            if tally.total() == count:
                break
    print(*sorted(tally.items()), sep="\n")
    return bool(faults)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as cache:
        os.environ["CHAINPROOF_CACHE"] = cache
        sys.exit(main(*map(int, sys.argv[1:])))
