"""Random comparison graphs, and whole trials of the model with known scores."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Literal

import numpy as np
from numpy.typing import ArrayLike

from chainproof.data.comparisons import Comparisons
from chainproof.data.draws import Seed, draw_pairs, first_state, substream
from chainproof.data.graph import ComparisonGraph
from chainproof.data.sequences import InTermsOfN, at_size
from chainproof.errors import InputError, unknown_name
from chainproof.runtime.arrays import Floats, Indices
from chainproof.runtime.memory import require_memory

if TYPE_CHECKING:
    from pathlib import Path

    from chainproof.links.link import Link

Repeats = Literal["binomial", "fixed"]

_GRAPH, _SCORES, _OUTCOMES = range(3)
_MOST_SUBJECTS = _MOST_REPEATS = 2**31 - 1
_BYTES_A_SUBJECT = 64


@dataclass(frozen=True, eq=False, repr=False)
class Trial:
    """Comparisons drawn from `link` at the true `scores`, which differ by at most `M`.

    Each pair met Bin(`T`, `p`) times. On any other schedule `p` is None.
    """

    comparisons: Comparisons
    scores: Floats
    link: "Link"
    M: float
    p: float | None = None
    T: int = 1

    def __repr__(self) -> str:
        size = f"{self.comparisons.n:,} subjects, {len(self.comparisons.a):,} comparisons"
        return f"<Trial of {self.link.label}: {size}, M = {self.M:g}>"


def random_graph(
    n: int, p: InTermsOfN, seed: Seed = 0, *, T: int = 1, repeats: Repeats = "binomial"
) -> ComparisonGraph:
    """Draw a `ComparisonGraph` in which each pair of subjects meets Bin(T, p) times.

    Parameters
    ----------
    n
        The subjects are 0, ..., n - 1.
    p, T
        p is a number or a formula in n. T = 1 gives G(n, p).
    seed
        A whole number or a NumPy `SeedSequence`.
    repeats
        With "fixed", a pair meets T times with chance p, and otherwise never.

    Examples
    --------
    >>> random_graph(5, p=1, T=2)
    <ComparisonGraph: 5 subjects, 20 comparisons>
    """
    expected = expected_comparisons(n, p, T, repeats)
    n, p, T = int(n), at_size(p, n, "p"), int(T)
    slots = T if repeats == "binomial" else 1
    mean = expected * slots / T
    _require_room(mean, n)
    state = first_state(substream(seed, _GRAPH))
    log_miss = math.log1p(-p) if p < 1 else -math.inf
    a = b = np.empty(0, np.int32)
    rows, room = int(p > 0), int(mean + 6 * math.sqrt(mean)) + 16
    while rows > len(a):
        a, b = np.empty(room, np.int32), np.empty(room, np.int32)
        rows, room = draw_pairs(state, n, log_miss, slots, a, b), 2 * room
    count = None if slots == T else np.full(rows, float(T))
    return ComparisonGraph(tuple(range(n)), a[:rows], b[:rows], count)


def simulate(
    link: "str | Path | Link",
    n: int | None = None,
    p: "InTermsOfN | None" = None,
    M: InTermsOfN = 1,
    seed: Seed = 0,
    *,
    graph: ComparisonGraph | None = None,
    scores: ArrayLike | None = None,
    T: int = 1,
    repeats: Repeats = "binomial",
) -> Trial:
    """Draw a graph, true scores, and an outcome for every comparison.

    Parameters
    ----------
    link
        A `Link`, or what `as_link` reads, with every parameter given.
    n, p, T, repeats
        Each pair of n subjects meets Bin(T, p) times, as in `data.random_graph`.
    M
        The scores are uniform on [-M/2, M/2]. M and p may be formulas in n, such as "log(n)^3/n".
    seed
        It settles every draw.
    graph
        A `ComparisonGraph` to use in place of the random one.
    scores
        True scores to use, in the order of the subjects. They set n and M.

    Returns
    -------
    A `Trial`, with the `comparisons` and the true `scores`.

    Examples
    --------
    >>> simulate("davidson:theta=1", n=10, p=1).comparisons
    <Comparisons: 10 subjects, 45 comparisons>
    """
    # A graph alone needs no sympy, which takes a second to import.
    from chainproof.data.outcomes import draw_outcomes, drawable_link

    link = drawable_link(link)
    true_scores = None if scores is None else _checked_scores(scores)
    if graph is None:
        n = len(true_scores) if n is None and true_scores is not None else n
        if n is None or p is None:
            raise InputError("To simulate, give n and p, or a graph.")
        _require_room(expected_comparisons(n, p, T, repeats), n)
        graph = random_graph(n, p, seed, T=T, repeats=repeats)
    elif not isinstance(graph, ComparisonGraph):
        raise InputError("graph must be a ComparisonGraph; chainproof.graphs.as_graph makes one.")
    elif p is not None or T != 1 or n not in (None, graph.n):
        raise InputError("A graph settles n, p and T: give either it or them.")
    if true_scores is None:
        M = at_size(M, graph.n, "M")
        rng = np.random.default_rng(substream(seed, _SCORES))
        true_scores = rng.uniform(-M / 2, M / 2, graph.n)
    elif len(true_scores) == graph.n:
        M = float(np.ptp(true_scores))
    else:
        raise InputError(f"There are {len(true_scores):,} scores for {graph.n:,} subjects.")
    a, b = _one_row_a_comparison(graph)
    outcome = draw_outcomes(link, a, b, true_scores, substream(seed, _OUTCOMES))
    chance = (
        at_size(p, graph.n, "p") if p is not None and (T == 1 or repeats == "binomial") else None
    )
    comparisons = Comparisons(graph.subjects, a, b, outcome)
    return Trial(comparisons, true_scores, link, float(M), chance, int(T))


def expected_comparisons(n: int, p: InTermsOfN, T: int = 1, repeats: Repeats = "binomial") -> float:
    """The mean size of a random graph. Refuses settings that describe none."""
    require_whole("n", n, 2, _MOST_SUBJECTS)
    require_whole("T", T, 1, _MOST_REPEATS)
    if repeats not in ("binomial", "fixed"):
        raise unknown_name("kind of repeats", str(repeats), ("binomial", "fixed"))
    return float(n) * (n - 1) / 2 * T * at_size(p, n, "p")


def require_whole(name: str, value: float, least: int, most: int) -> None:
    if not (isinstance(value, Real) and least <= value <= most and value == int(value)):
        raise InputError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")


def _require_room(comparisons: float, n: int) -> None:
    require_memory(
        16 * comparisons + _BYTES_A_SUBJECT * n,
        f"Drawing {comparisons:.3g} comparisons among {n:,.0f} subjects",
    )


def _checked_scores(scores: ArrayLike) -> Floats:
    try:
        checked = np.array(scores, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"The scores must be numbers: {error}") from error
    if checked.ndim != 1 or not checked.size or not np.isfinite(checked).all():
        raise InputError("The scores must be a list of finite numbers, one for each subject.")
    return checked


def _one_row_a_comparison(graph: ComparisonGraph) -> tuple[Indices, Indices]:
    if graph.count is None:
        return graph.a, graph.b
    if (graph.count % 1).any():
        raise InputError("To simulate on a graph, its counts of comparisons must be whole numbers.")
    _require_room(graph.total, graph.n)
    times = graph.count.astype(np.int64)
    return graph.a.repeat(times), graph.b.repeat(times)
