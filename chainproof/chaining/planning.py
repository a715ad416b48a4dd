"""How many comparisons each subject needs for a wanted accuracy: an estimate, and a guarantee."""

import math
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy import linalg, optimize, special

from chainproof.chaining.a_priori import MOST_SUBJECTS, climb, known_link
from chainproof.chaining.certificate import LINK_PREMISES
from chainproof.chaining.falls import least_falls
from chainproof.chaining.obstacles import ObstacleError
from chainproof.data.sequences import InTermsOfN, at_size
from chainproof.data.simulation import require_whole
from chainproof.errors import InputError
from chainproof.links.expectations import score_moment
from chainproof.links.link import Link
from chainproof.links.properties.checks import check
from chainproof.links.specification import LinkSpec
from chainproof.runtime.display import FORMAT_VERSION, Block, Result, Table
from chainproof.verdicts import Status

_PLACES = 128
_NODES, _WEIGHTS = special.roots_hermitenorm(30)
_MOST_COMPARISONS = 1e12
# The guarantee is within this factor of the least that the argument allows.
_CLOSE_ENOUGH = 1.005


@dataclass(frozen=True, repr=False)
class Plan(Result):
    """The mean number of comparisons a subject, on a random schedule, for a wanted accuracy.

    `estimate` is for scores spread evenly over a range `M`. `guaranteed` is for any scores within
    that range; where it is infinite, `obstacle` says why.
    """

    link: str
    n: int
    M: float
    error: float
    confidence: float
    estimate: float
    guaranteed: float
    obstacle: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return {"format_version": FORMAT_VERSION, **asdict(self)}

    def blocks(self) -> Iterable[Block]:
        yield (
            f"{self.link} on {self.n:,} subjects whose scores span at most {self.M:g}. For every "
            f"centred score to be off by at most {self.error:g}, with chance {self.confidence}:"
        )
        rows = [self._row("estimated", self.estimate), self._row("guaranteed", self.guaranteed)]
        yield Table(("", "comparisons a subject", "in all", "p", "T"), rows)
        yield "Each pair is compared Bin(T, p) times, independently."
        yield (
            "The estimate takes the errors to be normal, with the Fisher information of scores "
            "spread evenly over their range. The guarantee holds at this n for any scores in that "
            "range, and counts the chance that no MLE exists."
        )
        if self.obstacle:
            yield f"No guarantee. {self.obstacle}"

    def _row(self, name: str, each: float) -> tuple[object, ...]:
        if math.isinf(each):
            return name, None, None, None, None
        return name, int(each), math.ceil(each * self.n / 2), *_schedule(self.n, each)


def plan(
    link: LinkSpec, n: int, M: InTermsOfN = 1, *, error: InTermsOfN, confidence: float = 0.95
) -> Plan:
    """The comparisons that each subject needs, on average, when pairs are drawn at random.

    Parameters
    ----------
    link
        With every parameter given.
    n
        The number of subjects.
    M
        The largest difference between true scores: a number, or a formula in n.
    error, confidence
        With this chance, no score is to be off by more than `error`, once both the estimates and
        the true scores have mean zero.

    Returns
    -------
    A `Plan`, with an `estimate` to plan with, and a larger number that is `guaranteed`.

    Examples
    --------
    >>> needs = plan("bradley-terry", n=1000, M=1, error=0.3)
    >>> 700 < needs.estimate < 800 < needs.guaranteed
    True
    """
    require_whole("n", n, 2, MOST_SUBJECTS)
    known, n, M, error = known_link(link), int(n), at_size(M, n, "M"), at_size(error, n, "error")
    if not error > 0:
        raise InputError(f"The error must be above 0, not {error:g}.")
    if not 1e-15 <= confidence < 1:
        raise InputError(f"The confidence is a chance from 1e-15 to below 1, not {confidence}.")
    for name in LINK_PREMISES:
        if (verdict := check(known, name)).status is Status.REFUTED:
            raise InputError(f"A plan needs a valid, log-concave link. {verdict.reason}")
    estimate = _estimate(known, n, M, error, confidence)
    guaranteed: float
    try:
        guaranteed, obstacle = _guarantee(known, n, M, error, 1 - confidence, estimate), None
    except ObstacleError as blocked:
        guaranteed, obstacle = math.inf, str(blocked)
    return Plan(known.label, n, M, error, confidence, estimate, guaranteed, obstacle)


def _schedule(n: int, each: float) -> tuple[float, int]:
    """The p, and the least T, for which a subject has `each` comparisons on average."""
    T = math.ceil(each / (n - 1))
    return each / (T * (n - 1)), T


def _estimate(link: Link, n: int, M: float, error: float, confidence: float) -> int:
    """Šidák's rule, for normal errors with the variances that the Fisher information gives."""
    places = min(n, _PLACES)
    gaps = np.arange(places) * M / (places - 1 if n == places else places)
    between = linalg.toeplitz(score_moment(link, gaps, 2)) / (n - 1)
    # Subjects at one place are alike, so the Laplacian splits: within places, and between them.
    alike = n / places
    degrees = alike * between.sum(axis=1)
    sizes, axes = np.linalg.eigh(alike * (np.diag(degrees) - alike * between) + degrees.mean())
    of_places = (axes**2 / np.maximum(sizes, 1e-100)).sum(axis=1) - 1 / (degrees.mean() * places**2)
    variances = (1 - 1 / alike) / degrees + of_places
    # The two errors of a single pair are one number.
    independent = n if n > 2 else 1

    def surplus(log_each: float) -> float:
        each = math.exp(log_each)
        # A subject's own number of comparisons is binomial, and the unlucky ones err most.
        own = np.maximum(each + _NODES[:, None] * math.sqrt(each * max(1 - each / (n - 1), 0)), 0)
        beyond = _WEIGHTS @ special.erfc(error * np.sqrt(own / variances / 2)) / _WEIGHTS.sum()
        with np.errstate(divide="ignore"):
            log_chance = np.log1p(-np.minimum(beyond, 1)).mean() * independent
        return float(max(log_chance, -1e300) - math.log(confidence))

    if not surplus(math.log(_MOST_COMPARISONS)) > 0:
        raise InputError(
            f"An error of {error:g} takes over {_MOST_COMPARISONS:g} comparisons each."
        )
    if surplus(0) >= 0:
        return 1
    return math.ceil(math.exp(optimize.brentq(surplus, 0, math.log(_MOST_COMPARISONS))))


def _guarantee(link: Link, n: int, M: float, error: float, level: float, start: int) -> int:
    """Double, and then bisect. The number returned is one at which the bound was computed."""
    least_falls(link, M)

    def suffices(each: int) -> bool:
        p, T = _schedule(n, each)
        try:
            return climb(link, n, p, M, T, level).centred_error <= error
        except ObstacleError:
            return False

    too_few, enough = start - 1, start
    while not suffices(enough):
        if enough > _MOST_COMPARISONS:
            raise ObstacleError(f"It would take over {_MOST_COMPARISONS:g} comparisons a subject.")
        too_few, enough = enough, 4 * enough
    while enough > _CLOSE_ENOUGH * too_few + 1:
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if suffices(middle) else (middle, enough)
    return enough
