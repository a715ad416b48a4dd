"""The union bound over all ways to split the subjects in two."""

from collections.abc import Iterator

from flint import arb


def uncrossed_splits(n: int, crossing: arb) -> Iterator[tuple[arb, arb]]:
    """For each s up to n/2: how many sets have s subjects, and the chance that none of the
    s (n - s) pairs leaving one is crossed, if each is crossed with chance `crossing`."""
    count, log_miss = arb(1), (-crossing).log1p()
    for s in range(1, n // 2 + 1):
        count = count * (n - s + 1) / s
        yield count, (s * (n - s) * log_miss).exp()
