"""The letters of Section 7, and the formulas that several of its steps share."""

import dataclasses
from collections.abc import Callable
from typing import TypeVar

import sympy as sp
from flint import arb

from chainproof import Status, Verdict
from chainproof.claims import Vacuous, all_of, tends_to
from chainproof.symbolic import leading_term
from chainproof_checks.reasons import explained, naming

Quantity = TypeVar("Quantity", sp.Expr, arb, float)

# Theorem 3.2 asks for a bounded score, which the Normal model lacks.
BOUNDED_LINKS = ("bradley-terry", "thurstone-mosteller", "rao-kupper:theta=2", "davidson:theta=1")

# D = np, L = log n, eps = sqrt(L / D), r = L / log D and kappa = C3 / C4.
n, p, D, L, eps, r, kappa = sp.symbols("n p D L eps r kappa", positive=True)
C2, C3, C4 = sp.symbols("C2 C3 C4", positive=True)
# A step from B(d) to B(d + h), at a subject with n_i neighbours or from a set of s subjects.
d, q, z = sp.symbols("d q z", nonnegative=True)
h, n_i, s = sp.symbols("h n_i s", positive=True)
K = sp.Symbol("K", integer=True, positive=True)
k = sp.Symbol("k", integer=True, nonnegative=True)

# The paper leaves the constant in z open. This one serves every step.
Z_CONSTANT = 5
PRINTED_Q = 1 / (4 * kappa * r)
# The first side condition of the repaired proof, with what holds by definition.
DENSE_ENOUGH = (kappa >= 1, r >= 1, 100 * kappa * r * eps <= 1)

PRINTED_RATE = C2 * C3 / C4**2 * eps * sp.sqrt(r)
REPAIRED_RATE = C2 * C3 / C4**2 * eps * r
# With this np, the first rate tends to 0 and the second does not.
BETWEEN_THE_RATES = L ** sp.Rational(5, 2)


def threshold(k: Quantity, C2: Quantity, C4: Quantity, eps: Quantity) -> Quantity:
    """Lemma 5's d_k, for k < K."""
    return k * 12 * C2 / C4 * eps


def last_threshold(
    K: Quantity, C2: Quantity, C3: Quantity, C4: Quantity, eps: Quantity
) -> Quantity:
    """Lemma 5's d_K."""
    return 40 * C3 / C4 * threshold(K, C2, C4, eps)


def along(degree: sp.Expr, expression: sp.Expr) -> sp.Expr:
    """The expression in L alone, where np = degree(L) and the constants stay fixed."""
    in_degree = expression.subs({eps: sp.sqrt(L / D), r: L / sp.log(D), p: D / n})
    return in_degree.subs(D, degree).subs(n, sp.exp(L))


def spoken(expression: sp.Expr) -> str:
    """A formula for a sentence, in n and not in L."""
    return str(expression.subs(L, sp.log(n))).replace("**", "^")


def order_of(expression: sp.Expr, variable: sp.Symbol = L) -> str:
    """How the expression grows, without its constant factor."""
    term = leading_term(expression, variable) or expression
    return spoken(term.as_independent(variable, as_Add=False)[1])


def under_printed_rate(
    degree: sp.Expr, what: str, conclusion: Verdict, failure: Callable[[str], str]
) -> Verdict:
    """A conclusion about the sequence np = degree(L), which must meet (3.3) as it is printed.

    `failure` words a refutation, given the name of the sequence.
    """
    sequence = f"np = {spoken(degree)}"
    premise = tends_to(along(degree, PRINTED_RATE), 0, L)
    if premise.status is not Status.PROVED:
        raise Vacuous(f"{sequence} does not meet (3.3).")
    verdict = all_of(
        {f"{sequence} meets (3.3)": premise, what: naming(conclusion, what[0].lower() + what[1:])}
    )
    witness = verdict.witness and {"np": spoken(degree), "L": "log(n)", **verdict.witness}
    return explained(dataclasses.replace(verdict, witness=witness), lambda _: failure(sequence))
