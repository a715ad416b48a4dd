"""Random statements about sums and graphs, held against plain evaluation in fractions.

Each part is built twice: for the prover, and as a Python function of a world and the open indices.
Run more cases with `python -m prover.sum_fuzzing <cases> <first seed>`.
"""

import itertools
import operator
import random
import sys
from collections import Counter, defaultdict
from fractions import Fraction

import sympy as sp

from chainproof.symbolic import AnyGraph, ForEvery, Indicator, prove

G = AnyGraph()
S = G.subset("S")
SYMBOLS = {"n": G.n, "x": sp.Symbol("x", real=True)}
SYMBOLS |= {name: sp.Symbol(name, integer=True) for name in "ij"}
ARRAYS = {"e": sp.IndexedBase("e", real=True), "p": sp.IndexedBase("p", positive=True)}
RELATIONS = [(sp.Le, operator.le)] * 4 + [(sp.Lt, operator.lt), (sp.Eq, operator.eq)]
VALUES = [Fraction(top, 2) for top in (-4, -2, -1, 0, 0, 1, 2, 2, 6)]
WORLDS = 150


class World(dict):
    """Whatever it does not list is drawn when it is first asked for."""

    def __init__(self, rng):
        n = rng.choice([1, 2, 2, 3, 3, 4])
        pairs = itertools.combinations(range(1, n + 1), 2)
        super().__init__(n=n, edges=[list(pair) for pair in pairs if rng.random() < 0.5])
        self["S"] = [i for i in range(1, n + 1) if rng.random() < 0.5]
        self.rng, self.values = rng, rng.sample(VALUES, rng.choice([1, 2, 9]))

    def __missing__(self, name):
        value = self.rng.choice(self.values)
        return self.setdefault(name, (abs(value) or 1) if name[0] == "p" else value)


def truth(statement, world, indices):
    """None where it has no value."""
    try:
        return statement(world, indices)
    except ZeroDivisionError:
        return None


def all_hold(truths):
    truths = list(truths)
    return False not in truths and (None not in truths or 1 / 0)


class Builder:
    """Two builders with one seed give the same parts, but for those that `rate` has them vary."""

    def __init__(self, seed, on_graphs, rate=0.0):
        self.rng, self.other = random.Random(seed), random.Random(seed + 1)
        self.on_graphs, self.rate = on_graphs, rate

    def pick(self, options):
        usual = options[int(self.rng.random() * len(options))]
        return self.other.choice(options) if self.other.random() < self.rate else usual

    def index(self, scope):
        name = self.pick([*scope * 4, "n", 1])
        shift = 0 if self.on_graphs else self.pick([0, 0, 0, 0, 1])
        return SYMBOLS.get(name, name) + shift, lambda w, at: at.get(name, name) + shift

    def span(self, scope):
        """None runs backwards, but some are empty."""
        spans = [(1, "n", 0)] * 5
        if not self.on_graphs:
            spans += [(2, "n", 0), (1, "n", -1), (1, 2, 0)]
        low, end, shift = self.pick(spans + [(1, name, 0) for name in scope])
        name = self.rng.choice("ij")
        limits = SYMBOLS[name], low, SYMBOLS.get(end, end) + shift

        def places(at):
            return [at | {name: k} for k in range(low, at.get(end, end) + shift + 1)]

        return name, limits, places

    def leaf(self, scope):
        kind, (i, f) = self.pick("eeepp" + "x1i" + "ddd" * self.on_graphs), self.index(scope)
        if kind in ARRAYS:
            return ARRAYS[kind][i], lambda w, at: Fraction(w[f"{kind}[{f(w, at)}]"])
        if kind == "d":
            return G.degree(i), lambda w, at: sum(f(w, at) in edge for edge in w["edges"])
        if kind == "x":
            return SYMBOLS["x"], lambda w, at: Fraction(w["x"])
        return (sp.S(i), f) if kind == "i" else (sp.S.One, lambda w, at: 1)

    def total(self, scope, depth):
        name, limits, places = self.span(scope)
        a, f = self.term([*scope, name], depth - 1)
        if self.on_graphs and self.rng.random() < 0.5:
            c, holds = self.statement([*scope, name], 0)
            return sp.Sum(Indicator(c, a), limits), lambda w, at: sum(
                f(w, k) for k in places(at) if holds(w, k)
            )
        return sp.Sum(a, limits), lambda w, at: sum(f(w, k) for k in places(at))

    def term(self, scope, depth):
        kind = self.rng.choice("ls+*2a1/") if depth > 0 else "l"
        if kind in "ls":
            return self.leaf(scope) if kind == "l" else self.total(scope, depth)
        if kind == "1":
            c, holds = self.statement(scope, 0)
            return Indicator(c), lambda w, at: int(holds(w, at))
        (a, f), (b, g) = self.term(scope, depth - 1), self.term(scope, depth - 1)
        if kind == "/":
            # A second array keeps sympy from cancelling the divisor.
            i, h = self.index(scope)
            return a / sp.IndexedBase("v", real=True)[
                i
            ], lambda w, at: f(w, at) / Fraction(w[f"v[{h(w, at)}]"])
        if kind == "+":
            sign = self.pick([1, -1])
            return a + sign * b, lambda w, at: f(w, at) + sign * g(w, at)
        if kind == "*":
            return a * b, lambda w, at: f(w, at) * g(w, at)
        change = self.pick([abs, operator.pos]) if kind == "a" else lambda z: z**2
        return change(a), lambda w, at: change(f(w, at))

    def statement(self, scope, depth):
        if depth > 0:
            name, limits, places = self.span(scope)
            c, holds = self.statement([*scope, name], depth - 1)
            return ForEvery(c, limits), lambda w, at: all_hold(
                truth(holds, w, k) for k in places(at)
            )
        (i, f), (j, g) = self.index(scope), self.index(scope)
        kind = self.rng.choice("r" + "sa" * self.on_graphs)
        if kind == "s":
            return S.has(i), lambda w, at: f(w, at) in w["S"]
        if kind == "a":
            return G.adjacent(i, j), lambda w, at: sorted([f(w, at), g(w, at)]) in w["edges"]
        return self.relation(self.leaf(scope), self.leaf(scope))

    def relation(self, left, right):
        build, compare = self.pick(RELATIONS)
        stated = build(left[0], right[0], evaluate=False)
        return stated, lambda w, at: compare(left[1](w, at), right[1](w, at))


def case(seed):
    """A goal that compares two terms which are nearly alike, and premises."""
    rng, on_graphs = random.Random(seed), seed % 3 == 0
    builder, twin = Builder(seed, on_graphs), Builder(seed, on_graphs, rate=0.3)
    depth = rng.choice([1, 2, 2, 3])
    goal = builder.relation(builder.total([], depth), twin.total([], depth))
    premises = [builder.statement([], rng.choice([1, 1, 2])) for _ in range(rng.choice([0, 1, 2]))]
    if rng.random() < 0.3:
        premises.append(builder.relation(builder.total([], 2), builder.leaf([])))
    return goal, premises


def judged(seed, seconds=1.0):
    """The verdict's status. It raises if the verdict is wrong."""
    (goal, holds), premises = case(seed)
    verdict = prove(goal, given=[stated for stated, _ in premises], seconds=seconds)
    report = seed, goal, [stated for stated, _ in premises], verdict.reason

    def outcome(world):
        met = all(truth(premise, world, {"n": world["n"]}) for _, premise in premises)
        return truth(holds, world, {"n": world["n"]}) if met else "excluded"

    if verdict.status == "refuted":
        # What a witness leaves out must not matter.
        world = defaultdict(lambda: 1, {"edges": [], "S": [], **verdict.witness})
        assert outcome(world) is False, report
        assert all(Fraction(world[name]) > 0 for name in world if name[0] == "p"), report
    elif verdict.status != "undecided":
        rng = random.Random(seed)
        allowed = {"excluded", True} if verdict.status == "proved" else {"excluded"}
        assert {outcome(World(rng)) for _ in range(WORLDS)} <= allowed, report
    return verdict.status.value


if __name__ == "__main__":
    count, first = map(int, sys.argv[1:])
    tally = Counter()
    for seed in range(first, first + count):
        try:
            tally[judged(seed)] += 1
        except AssertionError as error:
            tally["wrong"] += 1
            print(error)
    print(dict(tally))
