"""A link: the density f(x; y) of an outcome x, given the score difference y."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import sympy as sp

# Every formula must use these very symbols, or its derivatives silently become 0.
x = sp.Symbol("x", real=True)
y = sp.Symbol("y", real=True)


@dataclass(frozen=True)
class Outcomes:
    """The set A: a finite list (ascending), the integers, [-half_width, half_width] or the line."""

    kind: Literal["finite", "integers", "interval", "real"]
    values: tuple[sp.Rational, ...] = ()
    half_width: sp.Rational | None = None


@dataclass(frozen=True)
class Parameter:
    """A free parameter in an open range. A bound may mention the parameters before it."""

    symbol: sp.Symbol
    above: sp.Expr = -sp.oo
    below: sp.Expr = sp.oo

    @property
    def name(self) -> str:
        return str(self.symbol.name)


@dataclass(frozen=True)
class Link:
    """One formula in y for each finite outcome, or a single formula in x and y.

    `parameters` are those still free. `fixed` records the values already put into `formulas`.
    """

    name: str
    outcomes: Outcomes
    formulas: tuple[sp.Expr, ...]
    parameters: tuple[Parameter, ...] = ()
    fixed: tuple[tuple[str, sp.Expr], ...] = ()

    def density(self, outcome: sp.Expr | int = x) -> sp.Expr:
        """f(outcome; y)."""
        if self.outcomes.kind == "finite":
            return self.formulas[self.outcomes.values.index(outcome)]
        return self.formulas[0].subs(x, outcome)

    def g(self, outcome: sp.Expr | int = x) -> sp.Expr:
        """The score function: the derivative of log f in y."""
        density = self.density(outcome)
        return density.diff(y) / density

    def g_2(self, outcome: sp.Expr | int = x) -> sp.Expr:
        """The derivative of g in y."""
        return self.g(outcome).diff(y)

    def with_parameters(self, values: Mapping[str, sp.Expr | float]) -> "Link":
        """The link with some parameters fixed at exact values."""
        exact = {name: sp.nsimplify(value, rational=True) for name, value in values.items()}
        swap = {p.symbol: exact[p.name] for p in self.parameters if p.name in exact}
        free = tuple(
            Parameter(p.symbol, p.above.subs(swap), p.below.subs(swap))
            for p in self.parameters
            if p.name not in exact
        )
        formulas = tuple(formula.subs(swap) for formula in self.formulas)
        return Link(self.name, self.outcomes, formulas, free, (*self.fixed, *exact.items()))

    @property
    def label(self) -> str:
        """The link as a user would type it, such as `davidson:theta=1`."""
        settings = ",".join(f"{name}={value}" for name, value in self.fixed)
        return f"{self.name}:{settings}" if settings else self.name
