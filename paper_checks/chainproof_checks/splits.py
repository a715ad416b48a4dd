"""Bounds on the chance that the subjects fall apart: from above, and from below."""

from collections.abc import Iterator

import sympy as sp
from flint import arb


def uncrossed_splits(n: int, crossing: arb) -> Iterator[tuple[arb, arb]]:
    """For each s up to n/2: how many sets have s subjects, and the chance that none of the
    s (n - s) pairs leaving one is crossed, if each is crossed with chance `crossing`."""
    count, log_miss = arb(1), (-crossing).log1p()
    for s in range(1, n // 2 + 1):
        count = count * (n - s + 1) / s
        yield count, (s * (n - s) * log_miss).exp()


def some_isolated(n: sp.Symbol, p: sp.Expr) -> sp.Expr:
    """Bonferroni's lower bound on the chance that G(n, p) has an isolated vertex."""
    return n * (1 - p) ** (n - 1) - n * (n - 1) / 2 * (1 - p) ** (2 * n - 3)
