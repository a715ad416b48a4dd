"""How often the certificate fails, and how tight it is on the paper's settings.

python experiments/certificate_coverage.py coverage
python experiments/certificate_coverage.py tightness --n 2000 4000
"""

import argparse
import itertools
import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata
from tqdm import tqdm

import chainproof as cp
from chainproof.chaining import a_priori_bound, certify
from chainproof.data.outcomes import draw_outcomes
from chainproof.graphs import family_graph

LINKS = ("bradley-terry", "davidson:theta=1", "normal:sigma=1")
HOME = 0.4


class Design(NamedTuple):
    """With `uneven`, a pair's games vary tenfold and more. `fitted` leaves parameters free."""

    family: str
    n: int
    games: int
    link: str
    M: float = 2
    p: float = 1
    uneven: bool = False
    home: bool = False
    fitted: str | None = None

    @property
    def words(self) -> str:
        extras = {"uneven": self.uneven, "home": self.home, "estimated": self.fitted}
        return ", ".join([self.family, *(name for name, there in extras.items() if there)])


DESIGNS = (
    Design("path", 2, 400, "bradley-terry"),
    Design("path", 2, 8, "bradley-terry"),
    Design("path", 2, 3, "normal:sigma=2", fitted="normal"),
    Design("path", 6, 3000, "thurstone-mosteller"),
    Design("ring", 8, 2000, "davidson:theta=2", fitted="davidson"),
    Design("star", 30, 4000, "bradley-terry", M=4, uneven=True),
    Design("star", 12, 30, "rao-kupper:theta=2", M=3),
    Design("barbell", 10, 3000, "cumulative-logit:tau_1=0.5,tau_2=1.5", home=True),
    Design("barbell", 40, 1, "normal:sigma=1", home=True, fitted="normal"),
    Design("grid", 16, 5, "normal:sigma=1", uneven=True),
    Design("erdos-renyi", 7, 12, "bradley-terry", home=True),
    Design("preferential-attachment", 40, 2000, "davidson:theta=1", p=0.2, uneven=True),
    Design("erdos-renyi", 250, 1, "davidson:theta=1", M=1, p=0.8),
)


def draw(design: Design, seed: int) -> tuple[cp.Comparisons, np.ndarray]:
    """Comparisons, and their true scores with mean zero. The first side is the one at home."""
    rng, graph = np.random.default_rng(seed), family_graph(design.family, design.n, design.p, seed)
    games = np.ceil(design.games * rng.lognormal(0, float(design.uneven), len(graph.a)))
    a, b = (side.repeat(games.astype(int)) for side in (graph.a, graph.b))
    if design.home:
        a, b = np.where(rng.random(len(a)) < 0.7, (a, b), (b, a))
    scores = rng.uniform(0, design.M, graph.n)
    at_home_then_away = np.concatenate([scores + HOME * design.home, scores])
    stream, link = np.random.SeedSequence(seed + 1), cp.as_link(design.link)
    outcome = draw_outcomes(link, a, b + graph.n, at_home_then_away, stream)
    data = cp.Comparisons(graph.subjects, a, b, outcome)
    if design.home:
        data = replace(data, covariates={"home": np.ones(len(a))})
    return data, scores - scores.mean()


def usage(design: Design, seed: int, level: float) -> float:
    """The largest share of any bound that the truth takes up. Above 1, the certificate failed."""
    data, scores = draw(design, seed)
    fitted = cp.fit(data, design.fitted or design.link)
    certificate = certify(fitted, level)
    if certificate.obstacle:
        return math.nan
    lower, upper = np.array(
        [(i.lower, i.upper) for i in (*certificate.intervals, *certificate.effects)]
    ).T
    off = np.abs(2 * np.append(scores, [HOME] * design.home) - lower - upper) / (upper - lower)
    ranks = zip(certificate.intervals, rankdata(-scores), strict=True)
    misranked = not all(i.best_rank <= rank <= i.worst_rank for i, rank in ranks)
    return max(off.max(), np.ptp(fitted.scores - scores) / certificate.bound, 2 * misranked)


def coverage(replicates: int, level: float) -> None:
    print("| Schedule | n | Games a pair | Link | Finite | Failed | If halved |")
    print("|---|---|---|---|---|---|---|")
    for design in DESIGNS:
        used = np.array(
            [usage(design, seed, level) for seed in tqdm(range(replicates), leave=False)]
        )
        shares = " | ".join(
            f"{hit.mean():.0%}" for hit in (np.isfinite(used), used > 1, used > 0.5)
        )
        name = design.link.partition(":")[0]
        print(f"| {design.words} | {design.n} | {design.games:,} | {name} | {shares} |", flush=True)


def tightness(sizes: list[int], seeds: int, level: float) -> None:
    print(f"| n | p | {' | '.join(LINKS)} |\n|---|---|---|---|---|")
    for n, p in itertools.product(sizes, ("log(n)^3/n", "sqrt(log(n)^3/n)", "1/2")):
        cells = []
        for link in LINKS:
            ratios = [_ratio(cp.simulate(link, n, p, seed=seed), level) for seed in range(seeds)]
            cells.append(f"{np.median(ratios):.1f}; {a_priori_bound(link, n, p, level=level):.2f}")
        print(f"| {n:,} | {p} | {' | '.join(cells)} |", flush=True)


def _ratio(trial: cp.Trial, level: float) -> float:
    fitted = cp.fit(trial.comparisons, trial.link)
    return certify(fitted, level).bound / np.ptp(fitted.scores - trial.scores)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=("coverage", "tightness"))
    parser.add_argument("--replicates", type=int, default=200, help="for each design")
    parser.add_argument("--seeds", type=int, default=3, help="for each setting and link")
    parser.add_argument("--n", type=int, nargs="+", default=[2000, 6000, 12000])
    parser.add_argument("--level", type=float, help="0.5 for coverage, 0.05 for tightness")
    options = parser.parse_args()
    if options.table == "coverage":
        coverage(options.replicates, options.level or 0.5)
    else:
        tightness(options.n, options.seeds, options.level or 0.05)
