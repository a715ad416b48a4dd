"""The facts that a proof may take as known. Each use shows under its claim's `assumes`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import sympy as sp

from chainproof.errors import ClaimError, unknown_name
from chainproof.prover.checker.statements import as_typed

FACTS: Mapping[str, str] = {
    "union-bound": "The chance of any of several events is at most the sum of their chances.",
    "bonferroni": "It is at least that sum less the chances of all pairs of the events.",
    "chernoff": (
        r"A binomial with mean $\mu$ falls $t \ge 0$ or more below it with chance at most "
        r"$e^{-t^2 / 2\mu}$, and rises so far above it with chance at most $e^{-t^2 / (2\mu + t)}$."
    ),
    "hoeffding": (
        r"A sum of at most $m$ independent terms, each with mean 0 and at most $c$ in size, "
        r"exceeds $t \ge 0$ in size with chance at most $2 e^{-t^2 / 2 m c^2}$."
    ),
    "chebyshev": "A count is 0 with chance at most its variance over the square of its mean.",
    "subsets": "Among $n$ things there are at most $n^s$ sets of $s$.",
    "isolated-vertices": (
        r"If each pair meets with chance $1 - q$, the number of isolated vertices has mean "
        r"$\mu = n q^{n - 1}$ and variance $\mu + \mu^2 (n - 1) / (n q) - \mu^2$."
    ),
    "monotone-graphs": "The chance that $G(n, p)$ is connected rises with $p$.",
    "borel-cantelli": "If the chances of some events have a finite sum, only finitely many occur.",
    "mean-value": (
        r"If $g' \le 0$ then $g(a) \ge g(b)$ for $a \le b$. If also $c \le -g' \le C$ "
        r"between them, then $c (b - a) \le g(a) - g(b) \le C (b - a)$."
    ),
    "fermat": "At a maximum, the derivative in each free coordinate is 0.",
    "extreme-value": "A continuous function attains its bounds on a closed, bounded interval.",
    "leibniz": (
        "A sum or an integral may be differentiated term by term if it is finite, if the "
        "derivatives have an integrable bound, or if it normalises an exponential family."
    ),
}


@dataclass(frozen=True, eq=False)
class Textbook:
    """`run.textbook`. Each method names one of `FACTS` and returns it as a premise for `prove`.

    That the fact applies, such as that a degree is binomial, is part of what the claim states.
    """

    used: set[str] = field(default_factory=set)

    def cite(self, *names: str) -> None:
        """For a fact that is no formula, or that a method such as `union_bound` applies."""
        for name in set(map(str, names)) - FACTS.keys():
            raise ClaimError(str(unknown_name("textbook fact", name, FACTS)))
        self.used.update(names)

    def union_bound(self, chance: sp.Expr, chances: Iterable[sp.Expr]) -> sp.Basic:
        self.cite("union-bound")
        return chance <= sp.Add(*chances)

    def chernoff_below(self, chance: sp.Expr, mean: sp.Expr, t: sp.Expr) -> sp.Basic:
        self.cite("chernoff")
        chance, mean, t = map(as_typed, (chance, mean, t))
        return sp.Implies((t >= 0) & (mean > 0), chance <= sp.exp(-(t**2) / (2 * mean)))

    def chernoff_above(self, chance: sp.Expr, mean: sp.Expr, t: sp.Expr) -> sp.Basic:
        self.cite("chernoff")
        chance, mean, t = map(as_typed, (chance, mean, t))
        return sp.Implies((t >= 0) & (mean > 0), chance <= sp.exp(-(t**2) / (2 * mean + t)))

    def hoeffding(self, chance: sp.Expr, m: sp.Expr, c: sp.Expr, t: sp.Expr) -> sp.Basic:
        self.cite("hoeffding")
        chance, m, c, t = map(as_typed, (chance, m, c, t))
        bound = 2 * sp.exp(-(t**2) / (2 * m * c**2))
        return sp.Implies(sp.And(t >= 0, m > 0, c > 0), chance <= bound)

    def chebyshev(self, chance: sp.Expr, mean: sp.Expr, variance: sp.Expr) -> sp.Basic:
        self.cite("chebyshev")
        chance, mean, variance = map(as_typed, (chance, mean, variance))
        return sp.Implies(mean > 0, chance <= variance / mean**2)

    def mean_value(
        self, drop: sp.Expr, a: sp.Expr, b: sp.Expr, slopes: tuple[sp.Expr, sp.Expr], reach: sp.Expr
    ) -> sp.Basic:
        """`drop` is g(a) - g(b). g always falls, at a rate within `slopes` on |y| <= `reach`."""
        self.cite("mean-value")
        between = (slopes[0] * (b - a) <= drop) & (drop <= slopes[1] * (b - a))
        return sp.Implies(a <= b, (drop >= 0) & sp.Implies((-reach <= a) & (b <= reach), between))
