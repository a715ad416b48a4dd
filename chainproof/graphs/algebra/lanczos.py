"""Lanczos' iteration for a positive semi-definite operator, without reorthogonalisation."""

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from chainproof.runtime.arrays import Floats, dot
from chainproof.runtime.progress import progress

Operator = Callable[[Floats], Floats]
Ends = tuple[float, float]

LOWEST, HIGHEST = 0, -1
# The relative residual sought. An isolated eigenvalue is then good to about its square.
TOLERANCE = 1e-7
_NEGLIGIBLE = 1e-12
_STEPS_BETWEEN_CHECKS = 5


def unit(vector: Floats) -> Floats:
    return vector / np.sqrt(dot(vector, vector))


def extreme_vectors(
    apply: Operator, project: Operator, start: Floats, ends: Sequence[int], most_steps: int
) -> list[Floats]:
    """The Ritz vector at each of `ends`, on the range of `project`.

    Each is taken as soon as it converges, before lost orthogonality makes copies of it. One that
    has not converged by `most_steps` is returned as it is: the caller must measure residuals.
    """
    from scipy.linalg import eigh_tridiagonal

    basis: list[Floats] = []
    alphas: list[float] = []
    betas: list[float] = []
    found: dict[int, Floats] = {}

    def ritz(end: int) -> tuple[float, Floats]:
        index = end % len(alphas)
        values, vectors = eigh_tridiagonal(alphas, betas[:-1], select="i", select_range=[index] * 2)
        return values[0], vectors[:, 0]

    steps = itertools.islice(_recurrence(apply, project, start), most_steps)
    for vector, alpha, beta in progress(steps, "Eigenvalues", total=most_steps):
        basis.append(vector)
        alphas.append(alpha)
        betas.append(beta)
        if len(basis) % _STEPS_BETWEEN_CHECKS == 0:
            for end in set(ends) - set(found):
                value, coordinates = ritz(end)
                if beta * abs(coordinates[-1]) <= max(TOLERANCE * value, _NEGLIGIBLE * alpha):
                    found[end] = coordinates
            if len(found) == len(ends):
                break
    return [_combine(basis, found[end] if end in found else ritz(end)[1]) for end in ends]


def quadrature(
    apply: Operator, project: Operator, start: Floats, steps: int
) -> tuple[Floats, Floats]:
    """Gauss nodes and weights for the spectrum, as the vector `start` weighs it."""
    from scipy.linalg import eigh_tridiagonal

    taken = itertools.islice(_recurrence(apply, project, start), steps)
    alphas, betas = np.transpose([(alpha, beta) for _, alpha, beta in taken])
    nodes, vectors = eigh_tridiagonal(alphas, betas[:-1])
    return nodes, vectors[0] ** 2


def enclosures(
    apply: Operator, project: Operator, n: int, largest: float
) -> Iterator[tuple[Ends, Ends]]:
    """After each step, the extreme Ritz values and bounds on the spectrum, within [0, `largest`].

    A step's vector is p(A) times the start, over the product of the betas, where p has the Ritz
    values as roots. So |p| at an eigenvalue is at most that product over the start's component
    along the eigenvector. The start is random, and the chance that it has too small a component
    at either end, and so that any of the bounds fails, is below one in a million.
    """
    from scipy.linalg import eigvalsh_tridiagonal

    alphas: list[float] = []
    betas: list[float] = []
    log_limit, shares = np.log(2e6 * np.sqrt(n)), np.geomspace(1e-4, 1, 200)
    for _, alpha, beta in _recurrence(apply, project, np.random.default_rng(0).normal(size=n)):
        alphas.append(alpha)
        roots = eigvalsh_tridiagonal(alphas, betas)
        betas.append(beta)
        log_limit += np.log(max(beta, _NEGLIGIBLE))
        inner = roots[[0, -1]]
        # Points from each end outwards. The last is a bound in any case.
        points = inner[:, None] + ([0, largest] - inner)[:, None] * shares
        is_beyond = np.log(np.abs(points[..., None] - roots) + 1e-300).sum(axis=2) > log_limit
        is_beyond[:, -1] = True
        low, high = points[[0, 1], is_beyond.argmax(axis=1)]
        yield (inner[0], inner[1]), (low, high)


def _recurrence(
    apply: Operator, project: Operator, start: Floats
) -> Iterator[tuple[Floats, float, float]]:
    """Each basis vector with its two entries of the tridiagonal matrix."""
    vector = unit(project(start))
    previous, beta = vector, 0.0
    while True:
        image = apply(vector) - beta * previous
        alpha = dot(vector, image)
        image = project(image - alpha * vector)
        beta = np.sqrt(dot(image, image))
        yield vector, alpha, beta
        if beta <= _NEGLIGIBLE * alpha:
            return
        previous, vector = vector, image / beta


def _combine(basis: list[Floats], coordinates: Floats) -> Floats:
    total = np.zeros_like(basis[0])
    for vector, coordinate in zip(basis, coordinates, strict=False):
        total += coordinate * vector
    return unit(total)
