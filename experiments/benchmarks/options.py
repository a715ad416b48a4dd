"""The options of real analyses, against the plain fit and against the fastest peer for each."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import lsqr
from scipy.special import expit

import chainproof as cp
from chainproof.runtime.display import Heading, Table, print_blocks

from . import peers
from .fitting import at_its_best, largest_gap, ours
from .harness import measure, race
from .links import normal
from .peers import Games

SUBJECTS, ROWS, CLUSTERS = 5000, 10**6, 1000
BT, LOGISTIC = "bradley-terry", "noise = exp(-x)/(1 + exp(-x))**2"


def schedule(n: int, rng):
    """Random pairs, and the true difference of each."""
    a = rng.integers(n, size=ROWS)
    b, scores = (a + rng.integers(1, n, ROWS)) % n, rng.uniform(-0.5, 0.5, n)
    return a, b, scores[a] - scores[b]


def wins(y, rng):
    return np.where(rng.random(ROWS) < expit(y), 1, -1)


def with_errors(data):
    fit = cp.fit(data, BT)
    return np.array([fit.scores, fit.standard_errors]), fit.parameter_errors


def gap_with_errors(closeness: float, first, second) -> float:
    """At most 1e-6 if the scores agree to that, and the errors to a share `closeness`."""
    (scores, errors), (other_scores, other_errors) = first[0], second[0]
    share = largest_gap(other_errors / errors, 1)
    return max(largest_gap(scores, other_scores), 1e-6 * share / closeness)


def design(games: Games):
    identity = sparse.eye_array(games.n, format="csr")
    return identity[games.a] - identity[games.b]


def cholesky_of_information(games: Games, weights, covariates):
    """Of the information plus 1/n on the scores' block, which makes it invertible."""
    n, size = games.n, games.n + len(covariates)
    matrix = np.bincount(games.a * size + games.b, -weights, size**2).reshape(size, size)
    matrix += matrix.T
    np.fill_diagonal(matrix, -matrix.sum(axis=1))
    matrix[:n, :n] += 1 / n
    for line, z in zip(matrix[n:], weights * covariates, strict=True):
        line[:] = np.r_[np.bincount(games.a, z, n) - np.bincount(games.b, z, n), covariates @ z]
    return linalg.cholesky(matrix.T, overwrite_a=True, check_finite=False)


def dense_errors(games: Games, find_scores):
    scores = find_scores()
    chance = expit(scores[games.a] - scores[games.b])
    factor = cholesky_of_information(games, chance * (1 - chance), np.empty((0, ROWS)))
    root, _ = linalg.lapack.dtrtri(factor, overwrite_c=True)
    return np.array([scores, np.sqrt(np.einsum("ij,ij->i", root, root) - 1 / games.n)]), None


def regression(games: Games, covariates, tolerance: float):
    from sklearn.linear_model import LogisticRegression

    # Scaled so that a covariate's curvature is like a score's, which spares many steps.
    rows = sparse.hstack([design(games), covariates.T * np.sqrt(2 / games.n)], format="csr")
    model = LogisticRegression(C=np.inf, fit_intercept=False, tol=tolerance, max_iter=5000)
    return rows, model.fit(rows, games.outcome).coef_[0]


def dense_sandwich(games: Games, covariates, cluster, tolerance: float):
    """With the usual factors for the numbers of clusters and of unknowns, in place of CR2."""
    rows, point = regression(games, covariates, tolerance)
    chance, n = expit(rows @ point), games.n
    factor = cholesky_of_information(games, chance * (1 - chance), covariates * np.sqrt(2 / n))
    pulls = sparse.csr_array(((games.outcome > 0) - chance, (cluster, np.arange(ROWS)))) @ rows
    moves = linalg.cho_solve((factor, False), pulls.toarray().T, check_finite=False)[:n]
    inflation = CLUSTERS / (CLUSTERS - 1) * (ROWS - 1) / (ROWS - len(point))
    return np.array([peers.centred(point[:n]), np.sqrt(inflation * (moves**2).sum(axis=1))]), None


def least_squares(games: Games, tolerance: float):
    return lsqr(design(games), games.outcome, atol=tolerance, btol=tolerance)[0]


def logistic_noise(x, y):
    residual = x - y
    size = np.abs(residual)
    power = np.exp(-size)
    return -(size + 2 * np.log1p(power)).sum(), np.copysign((1 - power) / (1 + power), residual)


def run() -> Iterator[bool]:
    rng = np.random.default_rng(1)
    a, b, y = schedule(SUBJECTS, rng)
    covariates, cluster = rng.normal(size=(3, ROWS)), rng.integers(CLUSTERS, size=ROWS)
    plain, moved, margins, noisy = (
        Games(SUBJECTS, a, b, outcome)
        for outcome in (
            wins(y, rng),
            wins(y + [0.2, -0.1, 0] @ covariates, rng),
            y + rng.normal(0, 2, ROWS),
            y + rng.logistic(size=ROWS),
        )
    )
    few_a, few_b, few_y = schedule(200, rng)
    few = Games(200, few_a, few_b, wins(few_y, rng))

    def data(games: Games, **columns):
        return cp.Comparisons.from_arrays(games.a, games.b, games.outcome, **columns)

    def clustered(cluster=cluster):
        return data(moved, covariates=dict(zip("uvw", covariates, strict=True)), cluster=cluster)

    many = clustered(rng.integers(100_000, size=ROWS))
    work = {
        "plain": (partial(cp.fit, data(plain), BT), 1),
        "standard errors": (partial(with_errors, data(plain)), 15),
        "3 covariates, 1,000 clusters, errors": (partial(with_errors, clustered()), 150),
        "3 covariates, 100,000 clusters, errors": (partial(with_errors, many), 150),
        "Normal, sigma estimated": (partial(cp.fit, data(margins), "normal"), 5),
        "logistic noise, typed": (partial(cp.fit, data(noisy), LOGISTIC), 10),
        "plain, 200 subjects": (partial(cp.fit, data(few), BT), 1.5),
    }
    seconds = {name: measure(job).seconds for name, (job, _) in work.items()}
    rows = [(name, t, round(t / seconds["plain"], 1), work[name][1]) for name, t in seconds.items()]
    title = f"{ROWS:,} comparisons among {SUBJECTS:,} subjects, from Comparisons"
    print_blocks([Heading(title), Table(("", "seconds", "over plain", "at most"), rows), ""])
    yield from (ratio <= most for _, _, ratio, most in rows[1:])

    newman = at_its_best(partial(peers.newman, plain), ours(plain))
    yield race(
        "With standard errors, to 0.1%",
        lambda: with_errors(data(plain)),
        {"Newman in NumPy, LAPACK": partial(dense_errors, plain, newman)},
        must=1,
        difference=partial(gap_with_errors, 0.001),
    )

    def regression_scores(tolerance: float):
        return peers.centred(regression(moved, covariates, tolerance)[1][:SUBJECTS])

    (tolerance,) = at_its_best(regression_scores, cp.fit(clustered(), BT).scores, loosest=7).args
    yield race(
        "Three covariates, 1,000 clusters and standard errors, to 0.5%",
        lambda: with_errors(clustered()),
        {"scikit-learn, LAPACK": partial(dense_sandwich, moved, covariates, cluster, tolerance)},
        must=1,
        difference=partial(gap_with_errors, 0.005),
    )
    races = {
        "Normal with sigma estimated": (
            partial(ours, margins, "normal"),
            {
                "L-BFGS": partial(peers.lbfgs, margins, normal, 0),
                "LSQR": partial(least_squares, margins),
            },
        ),
        "Logistic noise, typed": (
            partial(ours, noisy, LOGISTIC),
            {"L-BFGS": partial(peers.lbfgs, noisy, logistic_noise, 0)},
        ),
        "Bradley-Terry, 200 subjects": (
            partial(ours, few),
            {
                "Newman in NumPy": partial(peers.newman, few),
                "choix": partial(peers.choix_scores, few, "ilsr_pairwise_dense"),
            },
        ),
    }
    for title, (own, rivals) in races.items():
        tuned = {name: at_its_best(peer, own()) for name, peer in rivals.items()}
        yield race(title, own, tuned, must=1, difference=largest_gap)
