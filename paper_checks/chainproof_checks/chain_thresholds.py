"""What "sufficiently large n" means in Section 7, for the densities that the paper simulates."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from flint import arb

from chainproof import Link
from chainproof.claims import Threshold, least_n
from chainproof_checks.chain_instances import M, link_constants
from chainproof_checks.chain_notation import Z_CONSTANT, last_threshold, threshold

# np as a function of n. The first is the densest, where every condition is met soonest.
DEGREES: Mapping[str, Callable[[arb], arb]] = {
    "$p = 1$": lambda n: n,
    "$p = 1/2$": lambda n: n / 2,
    r"$p^2 = (\log n)^3 / n$": lambda n: (n * n.log() ** 3).sqrt().min(n),
    r"$p = (\log n)^3 / n$": lambda n: (n.log() ** 3).min(n),
}


@dataclass(frozen=True)
class Size:
    """The letters of the proof at one n, which may be too large for a float."""

    n: arb
    D: arb

    @property
    def eps(self) -> arb:
        return (self.n.log() / self.D).sqrt()

    @property
    def r(self) -> arb:
        return self.n.log() / self.D.log()

    @property
    def K(self) -> arb:
        # At p = 1 the ball around 2r = 2 would otherwise straddle a step of the floor.
        return (2 * self.r + 1e-30).floor()


@dataclass(frozen=True)
class Condition:
    """A side condition, which holds where its margin is not negative."""

    words: str
    margin: Callable[[Size], arb]

    def earliest(self) -> Threshold:
        return _least_n(self, next(iter(DEGREES)))


@functools.lru_cache(maxsize=256)
def _least_n(condition: Condition, density: str) -> Threshold:
    degree = DEGREES[density]
    regime = f"{density}, $M = {M}$"
    return least_n(lambda n: condition.margin(Size(n, degree(n))), condition.words, regime)


def from_which_n(*conditions: Condition) -> list[Threshold]:
    return [_least_n(condition, density) for condition in conditions for density in DEGREES]


@functools.cache
def z_at_most(one_in: int) -> Condition:
    return Condition(rf"$z \le 1/{one_in}$", lambda size: 1 - one_in * Z_CONSTANT * size.eps)


@functools.lru_cache(maxsize=32)
def first_step_in_window(link: Link) -> Condition:
    C2, _, C4 = map(arb, link_constants(link))
    return Condition(r"$d_1 \le 1$", lambda size: 1 - threshold(arb(1), C2, C4, size.eps))


@functools.lru_cache(maxsize=32)
def chain_in_window(link: Link, noise_squared: int = 1) -> Condition:
    """C3 and C4 bound the curvature only within 1 of the true differences.

    `noise_squared` is the square of a factor on C2.
    """
    C2, C3, C4 = map(arb, link_constants(link))
    C2 *= arb(noise_squared).sqrt()
    return Condition(r"$d_K \le 1$", lambda size: 1 - last_threshold(size.K, C2, C3, C4, size.eps))


@functools.lru_cache(maxsize=32)
def dense_enough(link: Link) -> Condition:
    _, C3, C4 = map(arb, link_constants(link))
    words = r"$100 \kappa r \varepsilon \le 1$"
    return Condition(words, lambda size: 1 - 100 * C3 / C4 * size.r * size.eps)
