"""How often the certificate fails, and how tight it is on the paper's settings.

python experiments/certificate_coverage.py coverage
python experiments/certificate_coverage.py tightness --n 2000 4000
"""

import argparse
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import exprel, hyp1f1
from tqdm import tqdm

import chainproof as cp
from chainproof.chaining import Proof, certify
from chainproof.graphs import family_graph

LINKS = ("bradley-terry", "davidson:theta=1", "normal:sigma=1")
# Family, n, p, and games a pair: enough for a finite bound, since an infinite one cannot fail.
GRAPHS = (
    ("erdos-renyi", 2, 1, 100),
    ("erdos-renyi", 150, 0.5, 2),
    ("regular", 100, 0.3, 6),
    ("stochastic-block", 40, 0.9, 50),
    ("preferential-attachment", 80, 0.4, 8),
    ("grid", 9, 0, 600),
    ("ring", 8, 0, 800),
    ("star", 30, 0, 200),
    ("barbell", 8, 0, 600),
)
ROUNDING = 1e-7


@dataclass(frozen=True)
class Replicate:
    spread: float
    bound: float
    failed_steps: list[str]


class Ranking:
    """The comparisons, each turned so that its first subject has the larger error."""

    def __init__(self, trial: cp.Trial, scores: NDArray, side: int) -> None:
        data, self.link = trial.comparisons, trial.link
        self.errors = side * (scores - trial.scores)
        self.order = np.argsort(-self.errors)
        rank = np.argsort(self.order)
        self.upper, self.lower = np.sort([rank[data.a], rank[data.b]], axis=0)
        turn = side * np.sign(rank[data.b] - rank[data.a])
        self.outcome = turn * data.outcome
        self.fitted = turn * (scores[data.a] - scores[data.b])
        self.gap = np.abs(self.errors[data.a] - self.errors[data.b])
        self.information = -self.log_f(self.fitted, "yy")

    def log_f(self, y: NDArray, derivative: str = "") -> NDArray:
        return self.link.numerics.evaluate(self.outcome, y, [tuple(derivative)])[0]

    def over_cuts(self, terms: NDArray) -> NDArray:
        """Entry s - 1 adds up the terms of the comparisons that leave the top s subjects."""
        n = len(self.errors)
        change = np.bincount(self.upper, terms, n) - np.bincount(self.lower, terms, n)
        return change.cumsum()[:-1]

    def between_ends(self) -> NDArray:
        """Entry (s, t), for s < t: the information between ranks up to s and ranks from t on."""
        weights = np.zeros((len(self.errors),) * 2)
        np.add.at(weights, (self.upper, self.lower), self.information)
        return weights.cumsum(axis=0)[:, ::-1].cumsum(axis=1)[:, ::-1]


def steps(ranking: Ranking, proof: Proof) -> Iterator[tuple[str, NDArray, NDArray]]:
    """Each deterministic step, as a name, a smaller side and a larger side."""
    heights, cuts, w = proof.heights, proof.heights.cuts, proof.heights.modulus
    truth, g = ranking.fitted - ranking.gap, ranking.log_f(ranking.fitted, "y")
    falls = ranking.information * w(np.minimum(ranking.gap, w.reach))
    yield "modulus", falls, ranking.log_f(truth, "y") - g

    flow, cut = ranking.over_cuts(falls), ranking.over_cuts(ranking.information)
    for shift in (w.reach / 8, w.reach):
        ratio = ranking.over_cuts(ranking.log_f(truth + shift) - ranking.log_f(truth) - shift * g)
        toll = shift**2 / 2 * hyp1f1(1, 3, w.drift * shift)
        yield "likelihood ratio", shift * exprel(w.drift * shift) * flow - toll * cut, ratio

    places, observed = heights.of(ranking.errors)
    level, n = np.searchsorted(cuts.marks, places) - 1, len(places)
    own, sizes = level[:-1], np.minimum(np.arange(1, n), np.arange(n - 1, 0, -1))
    yield "largest cut", cut, cuts.largest_cut[own] * cuts.volume
    yield "least cut", cuts.least_cut(sizes), cut
    s, t = np.nonzero(own[:, None] < level)
    promised = cuts.escapes[own[s], level[t]] * cuts.marks[own[s]] * cuts.volume
    first_of_level = np.searchsorted(level, level[t])
    yield "expansion", promised, ranking.between_ends()[s, first_of_level]

    if (flow <= heights.noise[own] * cuts.volume).all():
        clipped = np.clip(observed, -w.clip, w.clip)
        variance = np.average(clipped**2, weights=cuts.degrees[ranking.order])
        yield "deviation", np.sqrt(variance), np.array(heights.deviation)
        yield "heights", observed, heights.bounds[level]


def replicate(
    link: str, setting: tuple[str, int, float, int], seed: int, level: float
) -> Replicate:
    family, n, p, games = setting
    graph = family_graph(family, n, p, seed)
    graph = replace(graph, count=np.full(len(graph.a), float(games)))
    trial = cp.simulate(link, graph=graph, M=1 + seed % 2, seed=seed)
    fitted = cp.fit(trial.comparisons, link)
    certificate = certify(fitted, level)
    failed = [
        name
        for side in ((1, -1) if certificate.proof else ())
        for name, smaller, larger in steps(Ranking(trial, fitted.scores, side), certificate.proof)
        if not np.all(smaller <= larger + ROUNDING)
    ]
    return Replicate(float(np.ptp(fitted.scores - trial.scores)), certificate.bound, failed)


def coverage(replicates: int, level: float) -> None:
    print("| Graph | n | Replicates | Finite | Exceeded | Failed steps | Least | Median |")
    print("|---|---|---|---|---|---|---|---|")
    for setting in GRAPHS:
        draws = list(enumerate(LINKS * replicates))
        runs = [replicate(link, setting, seed, level) for seed, link in tqdm(draws, leave=False)]
        ratios = [run.bound / run.spread for run in runs if math.isfinite(run.bound)]
        print(
            f"| {setting[0]} | {setting[1]} | {len(runs)} | {len(ratios)} "
            f"| {sum(ratio < 1 for ratio in ratios)} | {sum(len(r.failed_steps) for r in runs)} "
            f"| {min(ratios):.1f} | {np.median(ratios):.1f} |"
        )


def tightness(sizes: list[int], seeds: int, level: float) -> None:
    print(f"| n | p | {' | '.join(LINKS)} |\n|---|---|---|---|---|")
    for n, power in itertools.product(sizes, (1, 1 / 2, None)):
        p = (math.log(n) ** 3 / n) ** power if power else 1 / 2
        cells = []
        for link in LINKS:
            trials = (cp.simulate(link, n, p, seed=seed) for seed in range(seeds))
            ratios = [_ratio(trial, level) for trial in trials]
            cells.append(f"{np.median(ratios):.1f} ({max(ratios):.1f})")
        print(f"| {n:,} | {p:.3f} | {' | '.join(cells)} |", flush=True)


def _ratio(trial: cp.Trial, level: float) -> float:
    fitted = cp.fit(trial.comparisons, trial.link)
    return certify(fitted, level).bound / np.ptp(fitted.scores - trial.scores)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=("coverage", "tightness"))
    parser.add_argument("--replicates", type=int, default=80, help="for each graph and link")
    parser.add_argument("--seeds", type=int, default=3, help="for each setting and link")
    parser.add_argument("--n", type=int, nargs="+", default=list(range(2000, 12001, 2000)))
    parser.add_argument("--level", type=float, default=0.05)
    options = parser.parse_args()
    if options.table == "coverage":
        coverage(options.replicates, options.level)
    else:
        tightness(options.n, options.seeds, options.level)
