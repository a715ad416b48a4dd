"""Section 7: the proof of Lemma 2."""

from collections.abc import Callable

import numpy as np
import sympy as sp

from chainproof import Verdict
from chainproof.chaining import overlap_bound
from chainproof.claims import (
    Context,
    all_of,
    beside,
    claim,
    implies,
)
from chainproof.links import y
from chainproof_checks import any_graph
from chainproof_checks.any_graph import DEGREE, EXCESS, HIGHER, INSIDE, PULL, SCORE_BOUND
from chainproof_checks.chain_instances import (
    Cases,
    Instance,
    instances,
    on_fits,
)
from chainproof_checks.chain_notation import (
    C2,
    C3,
    C4,
    D,
    d,
    eps,
    h,
    k,
    kappa,
    n_i,
    q,
    threshold,
    z,
)
from chainproof_checks.reasons import (
    Witness,
    explained,
    for_all,
    naming,
)
from chainproof_checks.section_7_3_lemma_2 import (
    overlap_inside_spread,
    score,
    share,
    steps_inside_spread,
)

# Of a subject's neighbours, `higher` have larger errors, by `excess` in all. `pull` is the sum of
# g(u) - g(û) over the others, the left side of (7.27).
higher, excess, pull, depth = sp.symbols("higher excess pull depth", nonnegative=True)
_SHARE_IS_LOW = q * DEGREE > INSIDE


@claim(
    "eq-7.25",
    "Equation (7.25)",
    method="proof-and-instances",
    depends_on=["eq-7.22"],
    per_link=True,
)
def open_share_suffices(run: Context, *, itself: int = 1) -> Verdict:
    r"""Let $d_K \le 1$, and let the events (7.15) and (7.24) hold with $z \le 1/6$. For
    $i \in B_k$, the share of $B_{k+1}$ in $N(\{i\}, 1)$ is at least its share among the neighbours
    of $i$, which is at least $q_k$.
    """
    trial = overlap_inside_spread(run)
    parts = {
        "The first inequality": run.shared(any_graph.closed_share, itself),
        "The second": run.proof(any_graph.overlap, *any_graph.PRINTED),
    }
    return beside(for_all(all_of(parts)), trial)


@claim("eq-7.26", "Equation (7.26)", method="proof-and-instances", per_link=True)
def few_higher_neighbours(run: Context, *, fewer_than: sp.Expr = q) -> Verdict:
    r"""If $i \in B_k$ has a share below $q_k$ in $B_{k+1}$, then fewer than $q_k n_i$ of its
    neighbours have a larger error than it has.

    On fits it is tried in the sharpest case, where $q_k$ falls to the share observed.
    """
    informative = (higher > 0) & (share < 1)
    trial = on_fits(
        instances(run), higher <= share * n_i, _steps_with_sums(run), informative=informative
    )
    goal = sp.Implies(_SHARE_IS_LOW, fewer_than * DEGREE > HIGHER)
    return beside(for_all(run.shared(any_graph.about_a_member, goal, "(7.26)")), trial)


@claim(
    "eq-7.27",
    "Equation (7.27)",
    method="proof-and-instances",
    depends_on=["eq-7.22", "eq-7.28"],
    per_link=True,
)
def split_score(run: Context, *, curvature: sp.Expr = C3) -> Verdict:
    r"""For $i \in B_k$ and $d_K \le 1$, the sum of
    $g(X_{ij}; u_i - u_j) - g(X_{ij}; \hat u_i - \hat u_j)$ over the neighbours with no larger error
    is at most $|\partial_i l(u)| + C_3 \sum (e_j - e_i)$, where this sum is over the others.

    The printed terms have the unknown $|g_2(X_{ij}; \xi_{ij})|$, which the paper's next step
    replaces by $C_3$.
    """

    def cases(draw: Instance) -> Cases:
        own = {"i": np.arange(draw.n), "G": draw.score, "depth": draw.errors.depth}
        return [own | run.shared(_neighbour_sums, draw)]

    relation = pull <= score + C3 * excess
    trial = on_fits(instances(run), relation, cases, given=depth <= 1, informative=pull > score)
    proof = run.proof(any_graph.from_the_score, score + curvature * EXCESS >= PULL)
    return beside(for_all(proof), trial)


@claim("eq-7.28", "Equation (7.28)", method="symbolic")
def points_in_window(run: Context, *, largest_step: int = 1) -> Verdict:
    r"""Once $d_k \le 1$, a point $\xi$ within $d_k$ of a true difference has $|\xi| \le M + 1$."""
    xi, width = sp.Symbol("xi", real=True), sp.Symbol("M", nonnegative=True)
    premises = [-width <= y, y <= width, y - d <= xi, xi <= y + d, d <= largest_step]
    ends = {"Above": xi <= width + 1, "Below": xi >= -width - 1}
    parts = {name: implies(premises, end) for name, end in ends.items()}
    return all_of(parts, "The point lies within M + 1 of 0, on both sides.")


@claim("eq-7.29", "Equation (7.29)", method="symbolic", depends_on=["eq-7.26", "eq-7.27"])
def upper_estimate(run: Context, *, sign: type[sp.Rel] = sp.Ge) -> Verdict:
    r"""If fewer than $q_k n_i$ neighbours have a larger error, then $C_3 d_k$ times their number is
    at least $C_3 d_k q_k n_i$.

    The last sign of (7.29) is reversed, perhaps in transcription. The argument goes on with the
    right one.
    """
    count, degree = sp.symbols("m n_i", integer=True, positive=True)
    in_context = [d > 0, d <= 1, q < 1, count < q * degree]
    last_step = implies(in_context, sign(C3 * d * count, C3 * d * q * degree))
    return explained(
        naming(last_step, left="C3*d*m", right="C3*d*q*n_i"),
        lambda at: (
            "The last >= should be <=, probably a misprint: by (7.26) the count m is below q n_i, "
            f"as {at['m']} is below {at['q']} of {at['n_i']}."
        ),
    )


@claim(
    "eq-7.29-repaired",
    "Equation (7.29)",
    method="symbolic",
    depends_on=["eq-7.26", "eq-7.27"],
)
def upper_estimate_repaired(run: Context, *, curvature: sp.Expr = C3) -> Verdict:
    r"""If $d_K \le 1$ and $i \in B_k$ has a share below $q_k$ in $B_{k+1}$, then on the event
    (7.24) the left side of (7.27) is at most $5 C_2 \sqrt{np \log n} + C_3 d_k q_k n_i$."""
    given = _SHARE_IS_LOW & (score <= SCORE_BOUND)
    goal = sp.Implies(given, SCORE_BOUND + curvature * d * q * DEGREE >= PULL)
    return for_all(run.proof(any_graph.from_the_score, goal, ("(7.26)", "(7.27)", "(7.29)")))


@claim(
    "eq-7.30", "Equation (7.30)", method="proof-and-instances", depends_on=["def-2"], per_link=True
)
def lower_estimate(run: Context, *, curvature: sp.Expr = C4) -> Verdict:
    r"""If $d_K \le 1$ and $i \in B_k$ has a share below $q_k$ in $B_{k+1}$, then the left side of
    (7.27) exceeds $C_4 h (1 - q_k) n_i$, where $h = d_{k+1} - d_k$.

    The last step rests on the failure of (7.25), where the paper cites (7.26).
    """
    relation = pull >= C4 * h * (1 - share) * n_i
    trial = on_fits(instances(run), relation, _steps_with_sums(run), informative=share < 1)
    goal = sp.Implies(_SHARE_IS_LOW, curvature * h * (1 - q) * DEGREE < PULL)
    return beside(for_all(run.proof(any_graph.from_the_score, goal, ("(7.30)",))), trial)


def _steps_with_sums(run: Context) -> Callable[[Instance], Cases]:
    return lambda draw: steps_inside_spread(draw, draw.errors, **run.shared(_neighbour_sums, draw))


def _neighbour_sums(draw: Instance) -> dict[str, np.ndarray]:
    data = draw.trial.comparisons
    gap = draw.errors.values[data.a] - draw.errors.values[data.b]
    top, bottom = np.where(gap > 0, data.a, data.b), np.where(gap > 0, data.b, data.a)
    change = draw.derivative(1, draw.trial.scores) - draw.derivative(1, draw.fit.scores)
    return {
        "higher": np.bincount(bottom, gap != 0, draw.n),
        "excess": np.bincount(bottom, abs(gap), draw.n),
        "pull": np.bincount(top, np.sign(gap) * change, draw.n),
    }


_BOTH_ESTIMATES = C4 * h * (1 - q) * n_i < SCORE_BOUND + C3 * d * q * n_i
_root = sp.Symbol("sqrt_n_i", positive=True)


@claim(
    "eq-7.30-combine",
    "The end of Lemma 2's proof",
    method="symbolic",
    depends_on=["eq-7.29", "eq-7.30"],
)
def combined(run: Context, *, noise: sp.Expr = 5 * C2 * eps / _root) -> Verdict:
    r"""(7.29) and (7.30) give $q_k > (C_4 h - 5 C_2 \sqrt{\log n / np / n_i}) / (C_3 d_k + C_4 h)$.

    The noise term is garbled, perhaps in transcription. It is too small by a factor $\sqrt{n_i}$.
    The step is checked with Lemma 5's thresholds, at a subject with $n_i = np \ge 400$.
    """
    step = threshold(sp.S.One, C2, C4, eps)
    setting = {n_i: _root**2, D: _root**2, d: k * step, h: step, C3: kappa * C4}
    slack = (_BOTH_ESTIMATES.gts - _BOTH_ESTIMATES.lts).subs(setting) / (C2 * eps * _root**2)
    bound = sp.cancel(sp.S(overlap_bound(d, d + h, C3, C4, noise)).subs(setting))
    premises = [_root >= 20, kappa >= 1, k >= 1, q < 1, sp.cancel(slack) > 0]

    def failure(at: Witness) -> str:
        printed = bound.subs(
            {symbol: sp.Rational(at[symbol.name]) for symbol in bound.free_symbols}
        )
        return (
            "The noise term should be 5 C2 sqrt(np log n)/n_i, and is too small as printed, "
            f"probably by a misprint: at k = {at['k']}, C3/C4 = {at['kappa']} and "
            f"n_i = {sp.Rational(at[_root.name]) ** 2}, q = {at['q']} "
            f"meets (7.29) and (7.30) but is below the printed bound, {float(printed):.3g}."
        )

    verdict = explained(implies(premises, q > bound), failure)
    return naming(verdict, sqrt_n_i="sqrt(n_i)", left="", right="printed bound")


@claim(
    "eq-7.30-combine-repaired",
    "The end of Lemma 2's proof",
    method="symbolic",
    depends_on=["eq-7.15-repaired", "eq-7.29-repaired", "eq-7.30"],
)
def combined_repaired(run: Context, *, largest_z: sp.Expr = sp.S.One / 6) -> Verdict:
    r"""(7.29) and (7.30) give $q_k > (C_4 h - 5 C_2 \sqrt{np \log n} / n_i) / (C_3 d_k + C_4 h)$,
    which contradicts (7.6) once $z \le 1/6$.
    """
    noise = SCORE_BOUND / n_i
    return all_of(
        {
            "Solve for q": implies([_BOTH_ESTIMATES], q > overlap_bound(d, d + h, C3, C4, noise)),
            "From 5 to 6": implies([z <= largest_z, n_i >= (1 - z) * D], noise <= 6 * C2 * eps),
        },
        "The two estimates give the bound on q, and z <= 1/6 turns its 5 into 6.",
    )


@claim(
    "lem-2-repaired",
    "Lemma 2",
    method="proof-and-instances",
    depends_on=["eq-7.26", "eq-7.27", "eq-7.30-combine-repaired"],
    per_link=True,
)
def local_overlap_repaired(
    run: Context,
    *,
    most: sp.Expr = C3,
    least: sp.Expr = C4,
    noise: sp.Expr = 6 * C2 * eps,
    largest_z: sp.Expr = sp.S.One / 6,
    window: sp.Expr | int = 1,
) -> Verdict:
    r"""Let the estimate exist, let (7.15) and (7.24) hold with $z \le 1/6$, and let $d \ge 0$ and
    $h > 0$ be at most 1. Then each $i \in B(d)$ has a share of at least
    $(C_4 h - 6 C_2 \varepsilon) / (C_3 d + C_4 h)$ of its neighbours in $B(d + h)$.

    Lemma 4 needs the case $k = 0$, and the neighbours without $i$ itself. The printed proof gives
    both. One event serves all thresholds, and the sets $C$ as well.
    """
    trial = overlap_inside_spread(run)
    proof = run.proof(any_graph.overlap, most, least, noise, largest_z, window)
    return beside(for_all(proof), trial)
