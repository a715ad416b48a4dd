"""Lemma 5's induction, for every sequence of sizes that grows as the repaired Lemma 4 says."""

import sympy as sp

from chainproof import Verdict
from chainproof.symbolic import ForEvery, prove
from chainproof_checks.chain_notation import (
    DENSE_ENOUGH,
    PRINTED_Q,
    Z_CONSTANT,
    K,
    eps,
    n,
    p,
    q,
    r,
    z,
)

k = sp.Symbol("k", integer=True)
root_D, log_root = sp.symbols("sqrt_D log_sqrt_D", positive=True)
# b[k] is |B_k|. Step k starts from s[k] of its members, the ceiling of t[k].
b, s = (sp.IndexedBase(name, integer=True) for name in "bs")
t = sp.IndexedBase("t", positive=True)
LAST_Q = sp.Rational(39, 40)
# The share of all vertices that a large set reaches.
MOST = sp.Rational(3, 5)


def _up_to(last: sp.Expr, statement: sp.Basic) -> sp.Basic:
    return ForEvery(statement, (k, 0, last))


def _power(exponent: sp.Expr) -> sp.Expr:
    """Of sqrt(np)."""
    return sp.exp(exponent * log_root)


EARLY = _up_to(K - 2, b[k] >= _power(k))
NEXT_TO_LAST = b[K - 1] * p >= 1
LAST = b[K] > n / 2

# As n = (np)^r, p is sqrt(np) to the power 2 - 2r. Also eps sqrt(np) = sqrt(log n).
_NOTATION = [sp.Eq(root_D, _power(1)), sp.Eq(p, _power(2 - 2 * r)), eps * root_D >= 1, p <= 1]
_SCHEDULE = [2 * r - 1 < K, 2 * r >= K, sp.Eq(q, PRINTED_Q), sp.Eq(z, Z_CONSTANT * eps)]
_SUBSETS = [
    _up_to(K - 1, (t[k] <= s[k]) & (s[k] < t[k] + 1)),
    _up_to(K - 3, sp.Eq(t[k], _power(k))),
    sp.Eq(t[K - 2] * p * root_D, 1),
    sp.Eq(t[K - 1] * p, 1),
]
_GROWTH = (q - 2 * z - (s[k] - 1) * p) * s[k] * root_D**2
_MAY_START = (s[k] >= 1) & (s[k] <= b[k]) & ((s[k] - 1) * p < 1)
_LEMMA_4 = [
    b[0] >= 1,
    _up_to(K - 2, sp.Implies(_MAY_START, b[k + 1] > _GROWTH)),
    sp.Implies(
        _MAY_START & (s[k] * p >= 1), b[k + 1] > MOST * n - (1 - LAST_Q) * (1 + z) * s[k] * n * p
    ).subs(k, K - 1),
]


def sizes_grow(conclusion: sp.Basic) -> Verdict:
    next_power = sp.Mul(_power(k), _power(1), evaluate=False)
    steps = {
        "z is small": (20 * z <= 1) & (K >= 2) & (root_D >= 1),
        "q is well above z": (q - 2 * z) * root_D >= 2,
        "(7.19)": _up_to(K - 3, _power(k) * p * root_D <= 1),
        "each t is small": _up_to(K - 2, t[k] * p * root_D <= 1),
        "(7.20)": _up_to(K - 2, (t[k] * root_D <= _GROWTH) & ((s[k] - 1) * p < 1)),
        "one step": _up_to(K - 2, sp.Implies(b[k] >= t[k], b[k + 1] >= t[k] * root_D)),
        "exponents add": _up_to(K - 3, sp.Eq(next_power, _power(k + 1), evaluate=False)),
        "(7.16), by induction": EARLY,
        "(7.16) passes the last t": _power(K - 2) * p * root_D >= 1,
        "(7.16) at its end": b[K - 2] >= t[K - 2],
        "one more step": b[K - 1] >= t[K - 2] * root_D,
        "(7.17)": NEXT_TO_LAST,
        "the last subset": _MAY_START.subs(k, K - 1) & (s[K - 1] * p >= 1) & (s[K - 1] * p <= 2),
    }
    given = [*DENSE_ENOUGH, *_NOTATION, *_SCHEDULE, *_SUBSETS, *_LEMMA_4]
    return prove(conclusion, given=given, steps=steps)
