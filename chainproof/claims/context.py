"""What a check is given: its link, sizes, random numbers and the work that claims share."""

import functools
import hashlib
import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from chainproof.claims.textbook import Textbook
from chainproof.data.sequences import InTermsOfN, at_size
from chainproof.errors import ClaimError

if TYPE_CHECKING:
    from chainproof.data import Trial
    from chainproof.links import Link
    from chainproof.mle import Fit

T = TypeVar("T")

# The chance of any false statistical refutation in one run.
RUN_LEVEL = 0.001
DEFAULT_SIZE = 2000


@dataclass(frozen=True, eq=False)
class Context:
    """The `run` argument of a check. Nothing in it depends on which other claims are run."""

    claim_id: str
    n: int = DEFAULT_SIZE
    seed: int = 0
    thorough: bool = False
    formal: bool = False
    links: "tuple[Link, ...]" = ()
    given_link: "Link | None" = None
    given_level: float | None = None
    textbook: Textbook = field(default_factory=Textbook, repr=False)
    shared_results: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    # The premises of every claim whose check has been called.
    premises_used: set[str] = field(default_factory=set, repr=False)

    @property
    def link(self) -> "Link":
        """The link under test, whose parameters may be free."""
        if self.given_link is None:
            raise ClaimError(f"{self.claim_id} uses run.link, so it needs per_link=True.")
        return self.given_link

    @property
    def level(self) -> float:
        """This check's share of the chance of a false refutation. Split it among its tests."""
        if self.given_level is None:
            raise ClaimError(f"{self.claim_id} uses run.level, so it needs method='monte-carlo'.")
        return self.given_level

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        """Random numbers that depend on the seed and the claim's id alone."""
        return np.random.default_rng(self.seed_for(self.claim_id))

    def seed_for(self, *purpose: object) -> int:
        """A seed that depends on the run's seed and on `purpose` alone, for shared work."""
        digest = hashlib.sha256(" ".join(map(str, (self.seed, *purpose))).encode()).digest()
        return int.from_bytes(digest[:7])

    def pick(self, quick: T, thorough: T) -> T:
        """The amount of work that suits the profile."""
        return thorough if self.thorough else quick

    def shared(self, compute: Callable[..., T], *arguments: Hashable) -> T:
        """`compute(*arguments)`, which is kept for the other claims of this run."""
        key = (compute, *arguments)
        if key not in self.shared_results:
            self.shared_results[key] = compute(*arguments)
        return self.shared_results[key]

    def proof(self, derive: Callable[..., T], *arguments: Hashable) -> T:
        """As `shared`, for `derive(textbook, *arguments)`. The facts that it uses are cited."""
        found, used = self.shared(_with_a_textbook, derive, *arguments)
        self.textbook.cite(*used)
        return found

    def fitted_trials(
        self,
        count: int,
        link: "Link | str | None" = None,
        *,
        n: int | None = None,
        p: "InTermsOfN | None" = None,
        M: InTermsOfN = 1,
    ) -> "list[tuple[Trial, Fit]]":
        """Simulated data with their fits, shared among claims.

        `p` and `M` are numbers or formulas in n. By default p = (log n)^3 / n.
        """
        from chainproof.links import as_link

        link = as_link(link or self.link)
        if link.parameters:
            raise Undecidable(
                f"Simulation needs a value for {link.parameters[0].name}, which is free."
            )
        n = n or self.n
        p = at_size(min(1, math.log(n) ** 3 / n) if p is None else p, n, "p")
        M = at_size(M, n, "M")
        seeds = [self.seed_for("trial", n, p, M, draw) for draw in range(count)]
        return [self.shared(_fitted_trial, link, n, p, M, seed) for seed in seeds]


class Undecidable(Exception):
    """Raise this anywhere in a check to make its verdict `undecided`, with the reason given."""


class Vacuous(Exception):
    """Raise this anywhere in a check whose premise is not met, with the reason."""


def _with_a_textbook(derive: Callable[..., T], *arguments: Hashable) -> tuple[T, set[str]]:
    textbook = Textbook()
    return derive(textbook, *arguments), textbook.used


def _fitted_trial(link: "Link", n: int, p: float, M: float, seed: int) -> "tuple[Trial, Fit]":
    from chainproof.data import simulate
    from chainproof.mle import fit

    trial = simulate(link, n=n, p=p, M=M, seed=seed)
    return trial, fit(trial.comparisons, link)
