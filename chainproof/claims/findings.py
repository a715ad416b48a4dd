"""What a check can report beside its verdict: thresholds of n, slack, and data to plot."""

import decimal
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from numpy.typing import ArrayLike

from chainproof.errors import ClaimError
from chainproof.verdicts import Verdict


@dataclass(frozen=True)
class Threshold:
    """The n from which `condition` holds. It is kept as log log n, which is infinite for never.

    `n` is the integer itself, where that has at most 15 digits. `regime` says how the other
    quantities grow with n.
    """

    condition: str
    regime: str
    log_log_n: float
    n: int | None = None

    @property
    def words(self) -> str:
        return f"{self.condition} at {self.regime}" if self.regime else self.condition

    @property
    def value(self) -> int | float | str:
        """n as a number where a float can hold it, and as text beyond that."""
        if self.n is not None:
            return self.n
        try:
            return math.exp(math.exp(self.log_log_n))
        except OverflowError:
            return str(self)

    def __str__(self) -> str:
        if self.n is not None and self.n < 10**7:
            return f"{self.n:,}"
        if math.isinf(self.log_log_n):
            return "none found"
        log_digits = (self.log_log_n - math.log(math.log(10))) / math.log(10)
        # Each form is rounded up, so that the condition holds at the n shown.
        if log_digits > 6:
            return f"10^(10^{math.ceil(10 * log_digits) / 10:.1f})"
        if 10**log_digits > 300:
            return f"10^{math.ceil(10**log_digits)}"
        # A power of ten comes back from log log n a little off.
        n = decimal.Decimal(self.n or f"{self.value:.12g}")
        return f"{float(decimal.Context(3, decimal.ROUND_CEILING).plus(n)):.3g}"


@dataclass(frozen=True)
class Slack:
    """What one step of a proof allows, against what was observed."""

    step: str
    bound: float
    observed: float

    @property
    def ratio(self) -> float:
        return self.bound / self.observed if self.observed else math.inf


@dataclass(frozen=True)
class Series:
    """One curve. By convention a bound is dashed and observations are points."""

    label: str
    x: ArrayLike
    y: ArrayLike
    style: Literal["line", "dashed", "points", "steps"] = "line"


@dataclass(frozen=True)
class Plot:
    """A picture as plain data. Labels may hold mathematics between dollar signs."""

    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    log_x: bool = False
    log_y: bool = False


@dataclass(frozen=True)
class Finding:
    """A verdict, and what else its check measured.

    From `bites_from_n` on, the statement says something that could be false. From each of
    `holds_from_n` on, one side condition of its proof is met.
    """

    verdict: Verdict
    bites_from_n: Threshold | None = None
    holds_from_n: Sequence[Threshold] = ()
    slack: Sequence[Slack] = ()
    plots: Sequence[Plot] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.verdict, Verdict):
            raise ClaimError(f"A Finding starts with a Verdict, not {type(self.verdict).__name__}.")
        if not isinstance(self.bites_from_n, Threshold | None):
            raise ClaimError("bites_from_n is a Threshold, such as least_n gives.")
        for name, kind in (("holds_from_n", Threshold), ("slack", Slack), ("plots", Plot)):
            given = getattr(self, name)
            listed = tuple(given) if isinstance(given, Iterable) else (None,)
            if not all(isinstance(each, kind) for each in listed):
                raise ClaimError(f"{name} is a list, and each of its entries a {kind.__name__}.")
            object.__setattr__(self, name, listed)
