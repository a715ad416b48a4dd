"""A link: the density f(x; y) of an outcome x, given the score difference y."""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from chainproof.errors import InputError, unknown_name
from chainproof.expressions.arithmetic import shown_sign, substitute
from chainproof.expressions.formula import as_formula
from chainproof.runtime.arrays import Mask

if TYPE_CHECKING:
    from chainproof.links.numerics import Numerics

# Every formula must use these very symbols, or its derivatives silently become 0.
x = sp.Symbol("x", real=True)
y = sp.Symbol("y", real=True)

MAX_OUTCOMES = 201

Formula: TypeAlias = str | float | sp.Expr


@dataclass(frozen=True)
class Outcomes:
    """The set A: a finite list (ascending), the integers, [-half_width, half_width] or the line."""

    kind: Literal["finite", "integers", "interval", "real"]
    values: tuple[sp.Rational, ...] = ()
    half_width: sp.Rational | None = None

    @classmethod
    def finite(cls, values: Iterable[Formula]) -> "Outcomes":
        """A list of rational outcomes, in any order."""
        listed = list(values)
        if not 2 <= len(listed) <= MAX_OUTCOMES:
            raise InputError(f"A link lists 2 to {MAX_OUTCOMES} outcomes, not {len(listed)}.")
        exact = sorted(map(rational, listed))
        if len(set(exact)) < len(exact):
            raise InputError("An outcome is listed twice.")
        for value in exact:
            if -value not in exact:
                raise InputError(
                    f"The outcomes hold {value} but not {-value}. An outcome is signed from the "
                    "first subject's side, so the set is symmetric: a win is 1 and a loss -1."
                )
        return cls("finite", tuple(exact))

    @classmethod
    def interval(cls, half_width: Formula) -> "Outcomes":
        """The interval [-half_width, half_width]."""
        exact = rational(half_width)
        if exact <= 0:
            raise InputError(f"The half-width of an interval is positive, not {exact}.")
        return cls("interval", half_width=exact)

    def allows(self, outcomes: ArrayLike) -> Mask:
        """Which of these numbers are in the set."""
        numbers = np.asarray(outcomes)
        if self.kind == "finite":
            return np.isin(numbers, [float(value) for value in self.values])
        if self.half_width is not None:
            return (numbers >= -float(self.half_width)) & (numbers <= float(self.half_width))
        finite = np.isfinite(numbers)
        return finite & (numbers == np.rint(numbers)) if self.kind == "integers" else finite

    def __str__(self) -> str:
        if self.kind == "finite":
            return "{" + ", ".join(map(str, self.values)) + "}"
        if self.half_width is not None:
            return f"[{-self.half_width}, {self.half_width}]"
        return "the integers" if self.kind == "integers" else "the real line"


def rational(number: Formula) -> sp.Rational:
    exact = as_formula(number)
    if not exact.is_Rational:
        raise InputError(f"An outcome is a whole number, a decimal or a fraction, not {exact}.")
    return exact


@dataclass(frozen=True)
class Parameter:
    """A free parameter in an open range. A bound may mention the parameters before it."""

    symbol: sp.Symbol
    above: sp.Expr = -sp.oo
    below: sp.Expr = sp.oo

    @classmethod
    def between(cls, name: str, above: sp.Expr = -sp.oo, below: sp.Expr = sp.oo) -> "Parameter":
        """A parameter whose symbol is known to be positive or negative if its range is."""
        if (below - above).is_extended_nonpositive:
            raise InputError(f"No value of {name} is above {above} and below {below}.")
        sign = (
            "positive" if above.is_nonnegative else "negative" if below.is_nonpositive else "real"
        )
        return cls(sp.Symbol(name, **{sign: True}), above, below)

    @property
    def name(self) -> str:
        return str(self.symbol.name)

    def bounds(self, earlier: Mapping[str, float]) -> tuple[float, float]:
        """The ends of the range, given the values of the parameters before this one."""
        above, below = (
            float(end.xreplace({s: sp.Float(earlier[s.name]) for s in end.free_symbols}))
            for end in (self.above, self.below)
        )
        return above, below


@dataclass(frozen=True)
class Link:
    """One formula in y for each finite outcome, or a single formula in x and y.

    `parameters` are those still free. `fixed` records the values already put into `formulas`.
    `source` is what a user types for this link before fixing any, if that is not its name.
    Build one with `as_link`, `from_density` or a shorthand such as `from_cdf`.
    """

    name: str
    outcomes: Outcomes
    formulas: tuple[sp.Expr, ...]
    parameters: tuple[Parameter, ...] = ()
    fixed: tuple[tuple[str, sp.Expr], ...] = ()
    source: str = ""

    def __post_init__(self) -> None:
        finite = self.outcomes.kind == "finite"
        if len(self.formulas) != (len(self.outcomes.values) if finite else 1):
            raise InputError("A link has one formula for each listed outcome, or else just one.")
        known = {y, *(p.symbol for p in self.parameters), *(() if finite else (x,))}
        for formula in self.formulas:
            if strangers := sorted(map(str, formula.free_symbols - known)):
                raise InputError(
                    f"The symbol {strangers[0]} is not one of this link's. "
                    "`from_density` matches symbols by name."
                )

    def density(self, outcome: sp.Expr | int = x) -> sp.Expr:
        """f(outcome; y)."""
        if self.outcomes.kind != "finite":
            return self.formulas[0].subs(x, outcome)
        exact = outcome if isinstance(outcome, sp.Expr | int) else rational(outcome)
        if exact not in self.outcomes.values:
            raise InputError(f"The outcomes of {self.name} are {self.outcomes}, not {outcome}.")
        return self.formulas[self.outcomes.values.index(exact)]

    def g(self, outcome: sp.Expr | int = x) -> sp.Expr:
        """The score function: the derivative of log f in y."""
        density = self.density(outcome)
        return density.diff(y) / density

    def g_2(self, outcome: sp.Expr | int = x) -> sp.Expr:
        """The derivative of g in y."""
        return self.g(outcome).diff(y)

    def with_parameters(self, values: Mapping[str, Formula]) -> "Link":
        """The link with some parameters fixed at exact values inside their ranges."""
        if not values:
            return self
        symbols = {p.name: p.symbol for p in self.parameters}
        for name in values.keys() - symbols.keys():
            raise unknown_name(f"parameter of {self.name}", name, symbols)
        swap = {symbol: as_formula(values[n]) for n, symbol in symbols.items() if n in values}
        return dataclasses.replace(
            self,
            parameters=_still_free(self.parameters, swap),
            formulas=tuple(self._substituted(formula, swap) for formula in self.formulas),
            fixed=(*self.fixed, *((symbol.name, value) for symbol, value in swap.items())),
        )

    def typical_values(self) -> dict[str, float]:
        """For each free parameter, a plain value inside its range."""
        values: dict[str, float] = {}
        for parameter in self.parameters:
            above, below = parameter.bounds(values)
            inside = min(above + 1, (above + below) / 2) if above > -np.inf else min(1, below - 1)
            values[parameter.name] = float(inside)
        return values

    def _substituted(self, formula: sp.Expr, swap: Mapping[sp.Symbol, sp.Expr]) -> sp.Expr:
        try:
            return substitute(formula, swap)
        except InputError as error:
            raise InputError(f"Cannot put these values into {self.name}: {error}.") from None

    @property
    def label(self) -> str:
        """The link as a user would type it, such as `davidson:theta=1`."""
        typed = self.source or self.name
        settings = ",".join(f"{name}={value}" for name, value in self.fixed)
        joint = "," if typed.startswith(f"{self.name}:") else ":"
        return typed + joint + settings if settings else typed

    @cached_property
    def numerics(self) -> "Numerics":
        """log f and its derivatives in floating point, and the existence rule."""
        from chainproof.links.numerics import numerics_of

        return numerics_of(self)

    def __getstate__(self) -> dict[str, object]:
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}


def _still_free(
    parameters: Sequence[Parameter], swap: Mapping[sp.Symbol, sp.Expr]
) -> tuple[Parameter, ...]:
    """Check each value against its range, and hand its bounds on to the parameters left free."""
    free: dict[sp.Symbol, Parameter] = {}
    for parameter in parameters:
        above, below = substitute(parameter.above, swap), substitute(parameter.below, swap)
        if parameter.symbol not in swap:
            free[parameter.symbol] = Parameter(parameter.symbol, above, below)
            continue
        value = swap[parameter.symbol]
        for side, bound, gap in (("above", above, value - above), ("below", below, below - value)):
            if not _keep_positive(gap, free):
                raise InputError(f"{parameter.name} must be {side} {bound}; {value} is not.")
    return tuple(free.values())


def _keep_positive(gap: sp.Expr, free: dict[sp.Symbol, Parameter]) -> bool:
    """Narrow the ranges in `free` so that gap > 0. False if nothing is left of them."""
    if gap.is_number:
        if (sign := shown_sign(gap)) is None:
            raise InputError(
                f"Cannot tell whether {str(gap)[:60]} is above 0, as a parameter's range requires."
            )
        return sign > 0
    last = next(symbol for symbol in reversed(free) if gap.has(symbol))
    slope = gap.diff(last)
    if not (gap.is_polynomial(last) and slope.is_number and slope != 0):
        raise InputError(f"Set {last} as well: the range of a later parameter depends on it.")
    root, old = -gap.subs(last, 0) / slope, free[last]
    if slope > 0:
        free[last] = Parameter(last, sp.Max(old.above, root), old.below)
    else:
        free[last] = Parameter(last, old.above, sp.Min(old.below, root))
    return _keep_positive(old.below - root if slope > 0 else root - old.above, free)
