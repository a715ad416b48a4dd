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
from sympy.polys.matrices import DomainMatrix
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
        if (found := _exact_combination(goal, _suggested(goal, products))) is not None:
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


def _suggested(goal: Positive, products: Sequence[_Product]) -> list[_Product]:
    """The few products that carry weight in a floating-point solution."""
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
    return [products[index] for index in np.flatnonzero(solution.x)] if solution.success else []


def _exact_combination(goal: Positive, products: Sequence[_Product]) -> sp.Expr | None:
    """Solve for the weights in rational numbers, and check the identity and its signs."""
    weights = _exact_weights(goal, products)
    terms = [(weight, product) for weight, product in zip(weights, products, strict=True) if weight]
    total = sum((product.polynomial * weight for weight, product in terms), goal.polynomial.ring(0))
    if total != goal.polynomial or any(weight < 0 for weight, _ in terms):
        return None
    if goal.strict and not any(product.strict for _, product in terms):
        return None
    return sp.Add(*(_written(weight, product) for weight, product in terms), evaluate=False)


def _exact_weights(goal: Positive, products: Sequence[_Product]) -> list[object]:
    field = goal.polynomial.ring.domain
    columns = [term.polynomial for term in (*products, goal)]
    monomials = {monomial for column in columns for monomial in column}
    rows = [[column.get(monomial, field.zero) for column in columns] for monomial in monomials]
    reduced, pivots = DomainMatrix(rows, (len(rows), len(columns)), field).rref()
    solved = {pivot: row[-1] for pivot, row in zip(pivots, reduced.to_list(), strict=False)}
    return [solved.get(index, field.zero) for index in range(len(products))]


def _written(weight: object, product: _Product) -> sp.Expr:
    number = product.polynomial.ring.domain.to_sympy(weight)
    return sp.Mul(number, *(fact.polynomial.as_expr() for fact in product.factors))
