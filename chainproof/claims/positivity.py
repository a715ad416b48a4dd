"""Certificates that a polynomial is non-negative wherever some others are.

The certificate is Handelman's: the polynomial is written as a sum of products of the others, with
non-negative weights. A linear program suggests the weights, and exact arithmetic confirms them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import sympy as sp
from scipy.optimize import linprog
from scipy.sparse import coo_array
from sympy.polys.rings import PolyElement

_MAX_PRODUCTS = 20_000
_EXTRA_DEGREES = (0, 1, 2)


@dataclass(frozen=True)
class Positive:
    """The fact that `polynomial` > 0, or only >= 0 unless `strict`."""

    polynomial: PolyElement
    strict: bool


@dataclass(frozen=True)
class _Product(Positive):
    factors: tuple[Positive, ...] = ()


def certificate(goal: Positive, facts: Sequence[Positive]) -> sp.Expr | None:
    """The goal's polynomial as a visibly positive combination of the facts, if one is found."""
    facts = [fact for fact in facts if not fact.polynomial.is_ground]
    degrees = np.max([fact.polynomial.degrees() for fact in (goal, *facts)], axis=0)
    one = _Product(goal.polynomial.ring.one, strict=True)
    for extra in _EXTRA_DEGREES:
        products = list(islice(_products(one, facts, degrees + extra), _MAX_PRODUCTS + 1))
        if len(products) > _MAX_PRODUCTS:
            break
        if (found := _exact_combination(goal, *_suggested(goal, products))) is not None:
            return found
    return None


def _products(start: _Product, facts: Sequence[Positive], room: np.ndarray) -> Iterator[_Product]:
    """`start` times each product of facts whose degree in every variable fits in `room`."""
    yield start
    for index, fact in enumerate(facts):
        left = room - fact.polynomial.degrees()
        if (left >= 0).all():
            longer = _Product(
                start.polynomial * fact.polynomial,
                start.strict and fact.strict,
                (*start.factors, fact),
            )
            yield from _products(longer, facts[index:], left)


def _suggested(goal: Positive, products: Sequence[_Product]) -> tuple[list[_Product], list[float]]:
    """The few products that carry weight in a floating-point solution, and their weights."""
    rows: dict[tuple[int, ...], int] = {}
    entries = [
        (float(coefficient), rows.setdefault(monomial, len(rows)), column)
        for column, term in enumerate((*products, goal))
        for monomial, coefficient in term.polynomial.items()
    ]
    values, row, column = zip(*entries, strict=True)
    matrix = coo_array((values, (row, column)), shape=(len(rows), len(products) + 1)).tocsc()
    # A strict goal needs some weight on a strictly positive product.
    strict_weight = [[-float(product.strict) for product in products]]
    solution = linprog(
        [1 + len(product.factors) for product in products],
        A_eq=matrix[:, :-1],
        b_eq=matrix[:, [-1]].toarray().ravel(),
        A_ub=strict_weight,
        b_ub=[-1e-4 if goal.strict else 0],
        method="highs-ds",
    )
    used = np.flatnonzero(solution.x).tolist() if solution.success else []
    return [products[index] for index in used], [solution.x[index] for index in used]


def _exact_combination(
    goal: Positive, products: Sequence[_Product], guesses: Sequence[float]
) -> sp.Expr | None:
    """Solve for the weights in rational numbers, and check the identity and its signs."""
    weights = _exact_weights(goal, products, guesses)
    terms = [(weight, product) for weight, product in zip(weights, products, strict=True) if weight]
    total = sum((product.polynomial * weight for weight, product in terms), goal.polynomial.ring(0))
    if total != goal.polynomial or any(weight < 0 for weight, _ in terms):
        return None
    if goal.strict and not any(product.strict for _, product in terms):
        return None
    return sp.Add(*(_written(weight, product) for weight, product in terms), evaluate=False)


def _exact_weights(
    goal: Positive, products: Sequence[_Product], guesses: Sequence[float]
) -> list[sp.Rational]:
    """Weights that the identity leaves free keep their guesses, and the others are solved for."""
    columns = [term.polynomial for term in (*products, goal)]
    monomials = sorted({monomial for column in columns for monomial in column})
    entries = [column.get(monomial, 0) for monomial in monomials for column in columns]
    reduced, pivots = sp.Matrix(len(monomials), len(columns), entries).rref()
    weights = [sp.Rational(guess).limit_denominator(10**6) for guess in guesses]
    free = [index for index in range(len(products)) if index not in pivots]
    for row, pivot in enumerate(pivots):
        if pivot < len(products):
            weights[pivot] = reduced[row, -1] - sum(reduced[row, i] * weights[i] for i in free)
    return weights


def _written(weight: sp.Rational, product: _Product) -> sp.Expr:
    return sp.Mul(weight, *(fact.polynomial.as_expr() for fact in product.factors))
