"""The deterministic steps of Section 7 in the words of graph theory, for every graph and link."""

import dataclasses

import sympy as sp

from chainproof import Verdict
from chainproof.claims import Textbook
from chainproof.symbolic import AnyGraph, VertexSet, prove
from chainproof_checks.chain_notation import C2, C3, C4, D, d, eps, h, q, z

G = AnyGraph()
# The subject whose score equation is read. No error e[j] is above `top`.
i = sp.Symbol("i", integer=True)
top = sp.Symbol("e_max", real=True)
M, score = sp.symbols("M G", nonnegative=True)
# g[i, j, y] is g(X_ij; y), of which nothing is known but what the premises say.
u, e, g = (sp.IndexedBase(name, real=True) for name in "ueg")
# 5 C2 sqrt(np log n), the bound of (7.24).
SCORE_BOUND = 5 * C2 * eps * D


def B(threshold: sp.Expr) -> VertexSet:
    return G.where(lambda j: top - e[j] <= threshold)


def _true(j: sp.Expr) -> sp.Expr:
    return u[i] - u[j]


def _fitted(j: sp.Expr) -> sp.Expr:
    return u[i] + e[i] - u[j] - e[j]


NEIGHBOURS, DEGREE = G.neighbours(i), G.degree(i)
INSIDE = (NEIGHBOURS & B(d + h)).size
_HIGHER = NEIGHBOURS & G.where(lambda j: e[j] > e[i])
HIGHER = _HIGHER.size
# The left side of (7.27), and the sum by which the higher neighbours' errors exceed that of i.
PULL = G.sum(lambda j: g[i, j, _true(j)] - g[i, j, _fitted(j)], over=NEIGHBOURS - _HIGHER)
EXCESS = G.sum(lambda j: e[j] - e[i], over=_HIGHER)

_IN_B = [G.every(lambda j: e[j] <= top), B(d).has(i)]
_ESTIMATES = {
    "(7.26)": HIGHER <= INSIDE,
    "(7.27)": score + C3 * EXCESS >= PULL,
    "(7.29)": d * HIGHER >= EXCESS,
    "(7.30)": C4 * h * (DEGREE - INSIDE) <= PULL,
}


def _for_each_i(goal: sp.Basic, given: list[sp.Basic], steps: dict[str, sp.Basic]) -> Verdict:
    """That i is a subject then goes without saying."""
    verdict = prove(goal, {i: (1, G.n)}, given, steps=steps)
    reason, *told = (
        s.replace("i >= 1 and i <= n and ", "") for s in (verdict.reason, *verdict.steps)
    )
    return dataclasses.replace(verdict, reason=reason, steps=tuple(told))


def about_a_member(goal: sp.Basic, step: str) -> Verdict:
    """For a subject i in B(d), whatever the link, by way of one of the estimates."""
    return _for_each_i(goal, _IN_B, {step: _ESTIMATES[step]})


def from_the_score(
    textbook: Textbook, goal: sp.Basic, steps: tuple[str, ...] = (), window: sp.Expr | int = 1
) -> Verdict:
    """For a subject i in B(d) whose score at u and at û differ by at most `score`.

    The link is log-concave, with |g_2| between C4 and C3 on |y| <= M + 1, and d and h are at most
    `window`. `steps` name the estimates to prove first.
    """

    def link(j: sp.Expr) -> sp.Basic:
        true, fitted = _true(j), _fitted(j)
        pairs = ((true, fitted), (fitted, true), (true, true + h), (true + h, fitted))
        drops = (
            textbook.mean_value(g[i, j, a] - g[i, j, b], a, b, (C4, C3), M + 1) for a, b in pairs
        )
        return sp.And(true >= -M, true <= M, *drops)

    before, after = (G.sum(lambda j, y=y: g[i, j, y(j)], NEIGHBOURS) for y in (_true, _fitted))
    given = [*_IN_B, d <= window, h <= window, C4 <= C3, G.every(link, NEIGHBOURS)]
    given.append(sp.Abs(before - after) <= score)
    return _for_each_i(goal, given, {name: _ESTIMATES[name] for name in steps})


# The arguments of `overlap`, as the paper has them.
PRINTED = (C3, C4, 6 * C2 * eps, sp.S.One / 6, 1)


def overlap(
    textbook: Textbook,
    most: sp.Expr,
    least: sp.Expr,
    noise: sp.Expr,
    largest_z: sp.Expr,
    window: sp.Expr | int,
) -> Verdict:
    """Lemma 2 on the events (7.15) and (7.24), with (7.6) multiplied out."""
    events = sp.And(z <= largest_z, (1 - z) * D <= DEGREE, score <= SCORE_BOUND)
    share = INSIDE * (most * d + least * h) >= (least * h - noise) * DEGREE
    return from_the_score(textbook, sp.Implies(events, share), tuple(_ESTIMATES), window)


def closed_share(itself: int) -> Verdict:
    """The first inequality of (7.25), multiplied out."""
    closed = NEIGHBOURS | G.where(lambda j: sp.Eq(j, i))
    within = (closed & B(d + h)).size
    steps = {
        "i is no neighbour of its own": sp.Eq(closed.size, DEGREE + 1),
        "i lies in B(d + h)": sp.Eq(within, INSIDE + 1),
        "a share is at most 1": INSIDE <= DEGREE,
    }
    goal = (within - 1 + itself) * DEGREE >= INSIDE * closed.size
    return _for_each_i(goal, _IN_B, steps)


# S lies in B_k, and NEXT is B_(k+1). Nothing else about them is used.
S, NEXT = G.subset("S"), G.subset("B")
S_SIZE, REACHED = S.size, G.neighbourhood(S).size
_SHARES = [S <= NEXT, G.every(lambda j: (G.neighbours(j) & NEXT).size >= q * G.degree(j), S)]
_LOST = G.sum(lambda j: (G.neighbours(j) - NEXT).size, over=S)
_COUNTING = {
    "(7.13)": NEXT.size >= REACHED - _LOST,
    "a neighbour is in B or outside it": G.every(
        lambda j: sp.Eq((G.neighbours(j) & NEXT).size + (G.neighbours(j) - NEXT).size, G.degree(j))
    ),
    "the shares bound the loss": (1 - q) * S.volume >= _LOST,
}


def counting(lost: sp.Expr) -> Verdict:
    """(7.14)."""
    return prove(NEXT.size >= REACHED - lost * S.volume, given=_SHARES, steps=_COUNTING)


def one_step(*bounds: tuple[sp.Expr, sp.Expr]) -> Verdict:
    """Lemma 4. Each pair is what |N(S, 1)| may exceed, and what |B_(k+1)| then does."""
    degrees = [q <= 1, S_SIZE >= 1, G.every(lambda j: G.degree(j) <= (1 + z) * D)]
    cases = (sp.Implies(known < REACHED, NEXT.size > new) for known, new in bounds)
    steps = _COUNTING | {"(7.15)": S.volume <= (1 + z) * D * S_SIZE}
    return prove(sp.And(*cases), given=[*_SHARES, *degrees], steps=steps)
