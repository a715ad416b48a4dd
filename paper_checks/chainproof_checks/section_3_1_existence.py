"""Section 3.1: existence and uniqueness"""

import functools
import itertools
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import sympy as sp
from flint import arb

from chainproof import Comparisons, Link, Verdict, as_link, fit
from chainproof.claims import (
    Context,
    Finding,
    Undecidable,
    all_of,
    at_point,
    claim,
    definition,
    exhaust,
    for_large_n,
    implies,
    in_prose,
    least_n,
    proper_subsets,
    tends_to,
    union_bound,
)
from chainproof.links import y
from chainproof.mle import existence, gradient
from chainproof.symbolic import M, constants, prove
from chainproof_checks.link_facts import (
    DENSITY,
    MONOTONE_REPAIRED,
    REPAIRED_PREMISES,
    constant,
    require,
    require_values,
)
from chainproof_checks.reasons import explained, naming, with_evidence
from chainproof_checks.splits import uncrossed_splits

EXACT_SIZE = 2000
SUBJECTS = 4
_SPLITS = proper_subsets(SUBJECTS)

# Rows of (a, b, outcome).
Results = tuple[tuple[int, int, float], ...]

MLE = definition(
    "eq-3.1",
    "Equation (3.1)",
    r"The MLE $\hat u$ maximises the log-likelihood among the scores with $v_1 = 0$.",
    depends_on=["asm-2"],
)

LOG_CONCAVE = definition(
    "def-2",
    "Definition 2",
    r"""With $g = \partial_y \log f$ and $g_2 = \partial_y g$, a link is log-concave if
    $g_2 \le 0$ everywhere, and strictly so if $g_2 < 0$ everywhere.

    This is narrower than the usual meaning: it needs two derivatives, which Laplace noise lacks,
    and it counts $-(x - y)^4$ as not strictly concave.
    """,
)


@claim(
    "cond-1",
    "Condition 1",
    method="exhaustion",
    depends_on=["asm-3-repaired", "asm-4", "def-2", "eq-3.1"],
    links=["bradley-terry", "davidson:theta=1", "normal:sigma=1"],
)
def wins_across_every_split(run: Context, *, either_way: bool = False) -> Verdict:
    """If every set of subjects has a win over the rest, then the MLE exists and is unique.

    Each data set of four subjects, with at most one win, tie or loss a pair, that meets the
    condition is fitted, and the gradient must vanish there. The condition is not necessary, nor
    does the paper say so: the evidence counts the data sets whose MLE exists without it.
    """
    link = run.link
    require(link, *REPAIRED_PREMISES)
    require_values(link)

    def has_maximiser(results: Results) -> bool | None:
        return is_solved(alike[results]) if _every_split_is_crossed(results, either_way) else None

    @functools.cache
    def is_solved(results: Results) -> bool:
        data = _comparisons(results)
        found = fit(data, link)
        return found.exists and bool(np.abs(gradient(data, link, found.scores)).max() < 1e-5)

    alike = _up_to_names(_all_results(link))
    cases = ({"results": results} for results in alike)
    verdict = exhaust(has_maximiser, cases, "data sets of four subjects", complete=False)
    shapes = Counter(alike.values())
    with_mle = sum(n for shape, n in shapes.items() if existence(_comparisons(shape), link).exists)
    return with_evidence(verdict, {"with_an_mle": with_mle})


def _up_to_names(tables: Iterable[Results]) -> dict[Results, Results]:
    """For each data set, the first that differs from it only in the subjects' numbers."""
    alike: dict[Results, Results] = {}
    for results in tables:
        for new in itertools.permutations(range(SUBJECTS)) if results not in alike else ():
            rows = ((new[a], new[b], x) for a, b, x in results)
            alike[tuple(sorted((a, b, x) if a < b else (b, a, -x) for a, b, x in rows))] = results
    return alike


def _all_results(link: Link) -> Iterator[Results]:
    """The data sets in which every subject takes part."""
    allowed = link.outcomes
    win = float(allowed.values[-1] if allowed.values else (allowed.half_width or 2) / 2)
    choices = [None, win, -win, *([0.0] if allowed.allows(0) else [])]
    pairs = list(itertools.combinations(range(SUBJECTS), 2))
    for outcomes in itertools.product(choices, repeat=len(pairs)):
        results = tuple(
            (*pair, x) for pair, x in zip(pairs, outcomes, strict=True) if x is not None
        )
        if len({subject for row in results for subject in row[:2]}) == SUBJECTS:
            yield results


def _every_split_is_crossed(results: Results, either_way: bool) -> bool:
    beats = np.zeros((SUBJECTS, SUBJECTS), bool)
    for a, b, outcome in results:
        beats[a, b], beats[b, a] = outcome > 0, outcome < 0
    beaten = _SPLITS @ (beats | beats.T if either_way else beats)
    return bool((beaten & ~_SPLITS).any(axis=1).all())


def _comparisons(results: Results) -> Comparisons:
    a, b, outcome = map(np.array, zip(*results, strict=True))
    return Comparisons.from_arrays(a, b, outcome)


@claim("def-C1", "The constant C1", method="symbolic", depends_on=["asm-3"], per_link=True)
def largest_chance_of_a_win(run: Context) -> Verdict:
    r"""$C^{(1)}$, the largest chance that one subject defeats another, is the mass of
    $f(\cdot; M)$ on $[0, \infty)$.

    The integral and the chance of a win differ whenever a tie is possible. The integral is the
    quantity that the theorems need, so only its description is at fault.
    """
    link = run.link
    rises = require(link, *DENSITY, MONOTONE_REPAIRED)
    ties_have_mass = link.outcomes.kind in ("finite", "integers") and link.outcomes.allows(0)
    if not ties_have_mass:
        return all_of(rises, "The chance is that mass, and it is largest at y = M.")
    values = link.typical_values()
    point = {y: 1} | {parameter.symbol: values[parameter.name] for parameter in link.parameters}
    no_tie = at_point(sp.Eq(link.density(0), 0, evaluate=False), point)
    no_tie = naming(no_tie, left_side="chance of a tie", right_side="")
    return explained(
        all_of(rises | {"With M = y, the two differ by the chance of a tie": no_tie}),
        lambda at: (
            "The integral counts ties, and a defeat does not: at M = 1 it exceeds the chance of "
            f"a win by {float(at['chance of a tie']):.4g}."
        ),
    )


@claim("def-C1-repaired", "The constant C1", method="symbolic", depends_on=["asm-2"], per_link=True)
def largest_chance_of_no_loss(run: Context, *, ties_count: bool = True) -> Verdict:
    r"""If the chance of a loss falls with $y$, the mass of $f(\cdot; M)$ on $[0, \infty)$ is the
    largest chance that one subject does not lose to another whose score is within $M$ of its own.

    This is the quantity that bounds the chance that Condition 1 fails.
    """
    link, C1 = run.link, constant(run.link, "C1")
    require(link, *DENSITY, MONOTONE_REPAIRED)
    if link.outcomes.kind == "finite":
        counted = (x for x in link.outcomes.values if x > 0 or (ties_count and x == 0))
        at_least_as_good = sp.Add(*map(link.density, counted))
        at_worse = at_least_as_good.subs(y, -y)
    elif link.outcomes.kind == "integers":
        raise Undecidable("The chance of not losing has no closed form here for y < 0.")
    else:
        # With no ties, symmetry gives the chance at -y from that at y.
        at_least_as_good = C1.subs(M, y)
        at_worse = 1 - at_least_as_good
    ranges = {y: (0, M)} | {p.symbol: sp.Interval.open(p.above, p.below) for p in link.parameters}
    at_the_end = sp.Eq(at_least_as_good.subs(y, M), C1, evaluate=False)
    parts = {
        "For 0 <= y <= M": prove(at_least_as_good <= C1, ranges),
        "For -M <= y <= 0": prove(at_worse <= C1, ranges),
        "At y = M": prove(at_the_end, ranges),
    }
    return all_of(parts, f"The chance is at most {C1}, and is that at y = M.")


@claim("eq-3.2", "Condition (3.2)", method="ball-arithmetic", depends_on=["def-C1-repaired"])
def enough_upsets(run: Context, *, factor: int = 2) -> Verdict:
    r"""The hypothesis $\log n / (np\,|\log C^{(1)}|) \to 0$ says the same as
    $np\,(1 - C^{(1)}) / \log n \to \infty$.

    By symmetry $C^{(1)} \ge 1/2$, and there $|\log C^{(1)}|$ is within a factor 2 of $1 - C^{(1)}$.
    """
    C1 = sp.Symbol("C1", positive=True)
    domain = {C1: (sp.S.Half, 1)}
    parts = {
        "Lower bound": prove(-sp.log(C1) >= 1 - C1, domain),
        "Upper bound": prove(-sp.log(C1) <= factor * (1 - C1), domain),
    }
    return all_of(parts, f"On [1/2, 1], 1 - C1 <= |log C1| <= {factor} (1 - C1).")


@claim("thm-3.1", "Theorem 3.1", method="exact-tails", depends_on=["cond-1", "eq-3.2", "def-2"])
def unique_existence(run: Context, *, margin: int = 6) -> Finding:
    r"""For a strictly log-concave link under (3.2), the MLE exists and is unique for all but
    finitely many $n$, almost surely.

    The text has no proof, so the pieces of one are checked here. A given subject beats another with
    chance at least $q = p (1 - C^{(1)})$, and by (3.2) $q \ge 6 \log n / n$ from some $n$ on. A
    union bound over the splits then makes Condition 1 fail with chance at most $4/n^2$, which is
    summable.
    """
    run.textbook.cite("union-bound", "borel-cantelli")
    n, s, q, ratio = sp.symbols("n s q t", positive=True)
    log_term = s * sp.log(n) - margin * sp.log(n) / n * s * n / 2
    size = arb(EXACT_SIZE)
    crossing = margin * size.log() / size
    both_ways = ((2 * count, chance) for count, chance in uncrossed_splits(EXACT_SIZE, crossing))
    parts = {
        "A split has many pairs": implies([s <= n / 2], s * (n - s) >= s * n / 2),
        "1 - q <= exp(-q)": prove(1 - q <= sp.exp(-q), {q: (0, 1)}),
        "The splits of size s add at most 2 n^(-2s)": implies(
            [], sp.Le(sp.expand(log_term / sp.log(n)), -2 * s, evaluate=False)
        ),
        "Their sum is geometric": implies(
            [ratio <= sp.S.Half], 2 * ratio / (1 - ratio) <= 4 * ratio
        ),
        f"The exact sum at n = {EXACT_SIZE}": for_large_n(
            union_bound(both_ways, 4 / size**2, exact=False)
        ),
    }
    upset = 1 - constants(as_link("bradley-terry"), 1).C1.upper
    start = least_n(
        lambda n: n.log() ** 2 * upset - margin,
        r"$q \ge 6 \log n / n$, for Bradley-Terry with $M = 1$ and $np = (\log n)^3$",
    )
    joins = (
        "the sum over the splits bounds the chance that Condition 1 fails by 4/n^2, so by "
        "Borel-Cantelli it fails only finitely often; and where it holds, the MLE exists."
    )
    return Finding(in_prose(parts, joins), holds_from_n=[start])


@claim("rem-3", "Remark 3", method="asymptotic", depends_on=["asm-3-repaired"], per_link=True)
def discrepancy_rises_to_one(run: Context, *, limit: sp.Expr = sp.S.One) -> Verdict:
    r"""For this link, $C^{(1)}$ increases with $M$, and tends to 1.

    The increase is the repaired Assumption 3. The limit is taken from the link's own $C^{(1)}$,
    since that assumption does not give it: for $0.7 N(y, 1) + 0.3 N(-y, 1)$ it is 0.7.
    """
    rises = require(run.link, *DENSITY, MONOTONE_REPAIRED)
    C1 = constant(run.link, "C1")
    return all_of(rises | {"The limit": tends_to(C1, limit, M)}, f"C1 = {C1} rises to {limit}.")
