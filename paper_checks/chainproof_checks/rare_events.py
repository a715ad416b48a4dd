"""The chances that the three events of Section 7 fail, from the textbook's bounds."""

import sympy as sp

from chainproof import Verdict
from chainproof.claims import Textbook
from chainproof.symbolic import ForEvery, prove
from chainproof_checks.chain_notation import C2, D, L, eps, p, z

n, j, last = sp.symbols("n j J", integer=True, positive=True)
chance, bad_degrees = sp.symbols("P P_0", real=True)
_NOTATION = [sp.Eq(sp.exp(L), n), sp.Eq(eps**2 * D, L), sp.Eq(D, n * p), p <= 1, n >= 3]
_SMALL_Z = 100 * eps <= 1


def _power_of_n(power: int) -> dict[str, sp.Basic]:
    return {"L is log n": sp.Eq(sp.exp(-power * L), 1 / n**power)}


def degrees_fail(textbook: Textbook, constant: int) -> Verdict:
    """(7.15). A degree is binomial with mean np - p, and `above` and `below` are its two tails."""
    above, below = sp.IndexedBase("U"), sp.IndexedBase("V")
    mean, spread = D - p, constant * eps * D
    known = [
        textbook.union_bound(chance, [sp.Sum(above[j] + below[j], (j, 1, n))]),
        textbook.chernoff_above(above[j], mean, spread + p),
        textbook.chernoff_below(below[j], mean, spread - p),
    ]
    steps = {
        "n is large": L >= 1,
        "the mean is near np": (p <= eps * D) & (mean > 0),
        "the upper exponent": (spread + p) ** 2 / (2 * mean + spread + p) >= 6 * L,
        "the lower exponent": (spread - p) ** 2 / (2 * mean) >= 6 * L,
        "each tail": (above[j] <= sp.exp(-6 * L)) & (below[j] <= sp.exp(-6 * L)),
        "all tails": chance <= 2 * n * sp.exp(-6 * L),
    }
    return prove(
        chance <= 1 / n**4, given=[*_NOTATION, _SMALL_Z, *known], steps=steps | _power_of_n(6)
    )


def scores_fail(textbook: Textbook, constant: sp.Expr | int) -> Verdict:
    """(7.24). `large[j]` is the chance that j has a large score and at most (1 + z) np games."""
    large, bound = sp.IndexedBase("Q"), constant * C2 * eps * D
    known = [
        textbook.union_bound(chance, [bad_degrees, sp.Sum(large[j], (j, 1, n))]),
        textbook.hoeffding(large[j], (1 + z) * D, C2, bound),
        bad_degrees <= 1 / n**4,
    ]
    steps = {
        "the exponent": bound**2 / (2 * (1 + z) * D * C2**2) >= 4 * L,
        "each subject": large[j] <= 2 * sp.exp(-4 * L),
        "all subjects": chance <= bad_degrees + 2 * n * sp.exp(-4 * L),
    }
    return prove(
        chance <= 3 / n**3, given=[*_NOTATION, z <= 1, *known], steps=steps | _power_of_n(4)
    )


# x[s] is sp, and miss[s] is (1 - p)^s, the chance that a vertex has no neighbour among s others.
x, miss, size = sp.IndexedBase("x"), sp.IndexedBase("m"), sp.Symbol("s", integer=True)


def _each_size(statement: sp.Basic) -> sp.Basic:
    """`last` is the ceiling of 1/p."""
    return ForEvery(statement, (size, 1, last))


_SIZES = [(last - 1) * p < 1, _each_size(sp.Eq(x[size], size * p))]
# This is (7.11).
_SIZES.append(_each_size(miss[size] <= sp.exp(-x[size])))
_CHORD = {
    "sp is at most 2": _each_size((x[size] >= 0) & (x[size] <= 2)),
    "a chord": _each_size(1 - sp.exp(-x[size]) >= 2 * x[size] / 5),
}


def expansion_fails(textbook: Textbook, constant: int) -> Verdict:
    """Lemma 3. A set's boundary is binomial, and `small[s]` is the chance that it falls short."""
    textbook.cite("subsets")
    small, mean = sp.IndexedBase("Q"), (1 - miss[size]) * (n - size)
    shortfall = constant * eps * mean
    sets = sp.exp(size * L)
    total = sp.Sum(sets * small[size], (size, 1, last))
    first, rest = sp.exp(-7 * L / 2), sp.exp(-7 * L)
    known = [
        textbook.union_bound(chance, [total]),
        _each_size(textbook.chernoff_below(small[size], mean, shortfall)),
    ]
    one_set, one_size = sp.exp(-9 * size * L / 2), sp.exp(-7 * size * L / 2)
    is_first = sp.KroneckerDelta(size, 1)
    firsts = sp.Sum(is_first, (size, 1, last))
    steps = {
        **_CHORD,
        "n is large": L >= 1,
        "the sets are small": 100 * last <= n,
        "the mean": _each_size(mean >= 9 * size * D / 25),
        "the exponent": _each_size(shortfall**2 / (2 * mean) >= 9 * size * L / 2),
        "one set": _each_size(small[size] <= one_set),
        "exponents add": _each_size(
            sp.Eq(sp.Mul(sets, one_set, evaluate=False), one_size, evaluate=False)
        ),
        "all sets of one size": _each_size(sets * small[size] <= one_size),
        "the first size counts most": _each_size(sets * small[size] <= rest + first * is_first),
        "all sizes": total <= last * rest + first * firsts,
        "there is one first size": sp.Eq(firsts, 1),
        "its chance": first <= 1 / (2 * n**3),
    } | _power_of_n(7)
    return prove(chance <= 1 / n**3, given=[*_NOTATION, *_SIZES, _SMALL_Z, *known], steps=steps)


def least_reach(z: sp.Expr, s: sp.Expr, n: sp.Expr) -> sp.Expr:
    """A bound on |N(S, 1)| that stays positive up to s = ceil(1/p)."""
    return (1 - z) * 2 * s * p * n / 5


def sets_reach_far(z: sp.Expr, most: sp.Expr) -> Verdict:
    """Lemma 3's bounds on `reached[s]`, the least |N(S, 1)|, where no boundary falls short."""
    reached = sp.IndexedBase("R")
    powers = [sp.Eq(miss[0], 1), _each_size(sp.Eq(miss[size], (1 - p) * miss[size - 1]))]
    event = _each_size(reached[size] - size > (1 - z) * (1 - miss[size]) * (n - size))
    share = size * p * (1 - (size - 1) * p)
    steps = {
        "by induction": ForEvery((miss[size] >= 0) & (1 - miss[size] >= share), (size, 0, last)),
        **_CHORD,
        "add S to its boundary": _each_size(reached[size] > (1 - z) * (1 - miss[size]) * n),
        "the largest size": miss[last] <= sp.exp(-1),
    }
    bounds = (reached[size] > (1 - z) * share * n) & (reached[size] > least_reach(z, size, n))
    given = [*_SIZES, *powers, event, last * p >= 1, p <= 1, _SMALL_Z]
    return prove(_each_size(bounds) & (reached[last] > most * n), given=given, steps=steps)
