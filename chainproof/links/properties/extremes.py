"""Why C2, C3 and C4 have their values or bounds, for a reader. The checker sees every sign.

A curve is |g| or |g_2| at one outcome, on one side of y = 0. The argument is that one curve lies
beyond the others, and that its derivative places its extremum.
"""

import functools
import re
from collections.abc import Iterator
from typing import NamedTuple

import sympy as sp

from chainproof.expressions.calculus import derivative
from chainproof.expressions.primitives import in_primitives
from chainproof.expressions.printing import expression_of
from chainproof.expressions.terms import (
    NONNEGATIVE,
    NOUGHT,
    POSITIVE,
    Condition,
    OutOfReachError,
    Term,
    substitute,
)
from chainproof.expressions.translation import primitive_term
from chainproof.links.link import Link
from chainproof.links.properties import guessed_forms as guessed
from chainproof.links.properties.constant_rules import ORDERS, window_of
from chainproof.links.properties.guessed_forms import RANGE, Curve, U
from chainproof.links.properties.model import Y, log_derivative
from chainproof.links.properties.sentences import methods_of
from chainproof.links.properties.setting import noise_slope, setting_of
from chainproof.links.properties.short_forms import simplified, written_out
from chainproof.prover.checker.algebra import algebra
from chainproof.prover.checker.claims import Holds, substituted
from chainproof.prover.checker.domain import Domain
from chainproof.prover.checker.proofs import check, require
from chainproof.prover.search import moves
from chainproof.prover.search.goals import find, guessing

_PLAINLY = "by the sign of each factor"


class Equation(NamedTuple):
    left: str
    right: sp.Expr
    ending: str = ","


Line = str | Equation


class Curves:
    """A link's curves, with the ranges of its parameters straightened as the search has them."""

    def __init__(self, link: Link) -> None:
        _, self.ranges, model = setting_of(link)
        self.where, self.there, self.back = moves.boxed(
            self.ranges.given(Condition(RANGE, POSITIVE))
        )
        self.model = functools.reduce(substituted, self.there, model)
        self.half = self.where.given(Condition(Y, POSITIVE), *model.outcome_range)
        self.is_noise = noise_slope(self.where, self.model) is not None
        self.has_cuts = any("cases" in f.kinds for f in model.densities)
        self.turning: set[Term] = set()
        taken = {parameter.name for parameter in link.parameters}
        self.h, self.u = (next((c for c in pool if c not in taken), "z") for pool in ("hHG", "uvt"))

    def shown(self, term: Term, where: Domain | None = None) -> sp.Expr:
        """Shortened, in the link's own parameters."""
        plain = functools.reduce(substitute, self.back, algebra(where or self.half).factored(term))
        require(plain.kinds.isdisjoint(("cases", "sum")))
        short = simplified(self.ranges, expression_of(plain))
        is_same = algebra(self.ranges).is_zero(primitive_term(written_out(short)) - plain)
        formula = short if is_same else expression_of(plain)
        return formula.xreplace({expression_of(U): sp.Symbol(self.u)})

    def terms(self, index: int, order: int, side: int = 1) -> list[Term]:
        """A derivative of log f, as one term for each factor of f."""
        exact = algebra(self.half)
        powers = exact.factors(substitute(self.model.densities[index], {Y: side * Y}))[1]
        parts = (side**order * n * log_derivative(factor, order) for factor, n in powers)
        return [part for part in parts if not exact.is_zero(part)]

    def derivatives(self, is_symmetric: bool) -> Iterator[Equation]:
        """g and g_2 at each outcome, or at x >= 0. Where f has cases, they are for y > 0."""
        sides = (1, -1) if self.has_cuts else (1,)
        where = self.half if self.has_cuts else self.half.without(Y)
        for order, letter in ((1, "g"), (2, "g_2")):
            for index, outcome in enumerate(self.model.outcomes):
                for side in sides if outcome.free or outcome.value >= 0 or not is_symmetric else ():
                    f, terms = self.model.densities[index], self.terms(index, order, side)
                    whole = substitute(log_derivative(f, order), {Y: side * Y})
                    forms = [self.shown(whole, where)]
                    if algebra(where).is_zero(sum(terms, NOUGHT) - whole):
                        forms.append(sp.Add(*(self.shown(term, where) for term in terms)))
                    yield Equation(f"{letter}({outcome}; {side * Y})", min(forms, key=sp.count_ops))

    def of_value(self, name: str) -> Iterator[Line]:
        """For a log-concave link whose constant has a finite closed form."""
        way, curves = -1 if name == "C4" else 1, self._curves(name)
        leaders = dict.fromkeys(
            s.curve.term for s in guessed.guess(self.where, self.model, name)[1]
        )
        require(curves.keys() >= leaders.keys())
        letters = {t: self.h + f"_{k}" * (len(leaders) > 1) for k, t in enumerate(leaders, 1)}
        yield f"{self._reduction(name)} Let"
        for term, h in letters.items():
            yield Equation(
                f"{h}(y) = {self._label(name, curves.pop(term))}", self.shown(way * term)
            )

        def said_of(h: str, clause: Line) -> str:
            """After several definitions, a clause must say which it is about."""
            named = re.sub("^whose derivative", f"The derivative of {h}", str(clause))
            return re.sub("^which", f"Here {h}", named) if len(letters) > 1 else str(clause)

        values = []
        for term, h in letters.items():
            twin = algebra(self.half).factored(substitute(term, {Y: -Y}))
            is_smooth_pair = name != "C2" and twin in curves and not self.has_cuts
            if is_smooth_pair and (lines := self._trend(h, way * term, way, self.half.without(Y))):
                yield from (said_of(h, lines[0]), *lines[1:])
                yield f"So {h}(-y) {'<=' if way > 0 else '>='} {h}(y) for y > 0."
                del curves[twin]
                values.append(self._at_end(name, h, term, far=True))
            else:
                (opening, *lines), value = self._extremum(name, h, term)
                yield from (said_of(h, opening), *lines)
                values.append(value)
        yield from self._comparisons(name, curves, {t: f"{h}(y)" for t, h in letters.items()})
        among = f"the {'largest' if way > 0 else 'least'} of: " * (len(values) > 1)
        yield f"So {name} is {among}{'; '.join(values)}."

    def of_bound(self, name: str, level: sp.Expr) -> Iterator[Line]:
        """For a log-concave link, and a bound above that is free of M."""
        bound = functools.reduce(substitute, self.there, primitive_term(level))
        require(name != "C4" and RANGE not in bound.free)
        yield self._reduction(name)
        yield from self._comparisons(name, self._curves(name), {bound: str(level)})

    def _curves(self, name: str) -> dict[Term, Curve]:
        found = guessed.curves_of(self.half.without(self.model.x), self.model, name, self.is_noise)
        # As g never rises, the others are largest at y = 0.
        return {curve.term: curve for curve in found if name != "C2" or curve.way != curve.side}

    def _reduction(self, name: str) -> str:
        model, extreme = self.model, "infimum" if name == "C4" else "supremum"
        size = "g(x; -y) and -g(x; y)" if name == "C2" else "-g_2(x; y) and -g_2(x; -y)"
        opening = f"As g never rises with y, this is the {extreme} of {size} over"
        if self.is_noise:
            return f"{opening} y > 0 at x = 0, since X is a multiple of y plus noise."
        opening += f" x and 0 < y <= {window_of(name, RANGE)}."
        slope = derivative(log_derivative(model.densities[0], ORDERS[name]), model.x)
        if algebra(self.half).is_zero(slope):
            return opening
        require(model.closed and name == "C2")
        self._not_negative(self.half, slope)
        return f"{opening} As g rises with x, take x at an end."

    def _label(self, name: str, curve: Curve) -> str:
        is_chosen = self.is_noise or curve.outcome is not NOUGHT
        outcome = curve.outcome if is_chosen else self.model.outcomes[curve.density]
        letter = "-g_2" if name != "C2" else "g" if curve.way > 0 else "-g"
        return f"{letter}({outcome}; {curve.side * Y})"

    def _not_negative(self, where: Domain, term: Term) -> str:
        """How the checker shows that. Raises `OutOfReachError` if it does not."""
        claim = Holds(where, algebra(where).factored(term), NONNEGATIVE)
        return f"as the checker shows by {methods_of(check(claim, find(claim)))}"

    def _why_shown(self, where: Domain, term: Term, shown: sp.Expr) -> str:
        """As `_not_negative`, unless a reader can see the sign in the formula that is `shown`."""
        how, exact = self._not_negative(where, term), algebra(where)
        is_plain = exact.signs(exact.factored(term)) <= NONNEGATIVE and _is_evident(shown)
        return _PLAINLY if is_plain else how

    def _trend(self, h: str, term: Term, way: int, where: Domain) -> list[Line]:
        """That h rises (`way` 1) or falls (-1). Nothing, if that is not shown."""
        with guessing():
            slope = self.shown(derivative(term, Y), where)
            how = self._why_shown(where, way * derivative(term, Y), slope)
            place = "for y > 0" if where is self.half else "on the whole line"
            return [
                "whose derivative is",
                Equation(f"{h}'(y)", slope, "."),
                f"So {h} never {'falls' if way > 0 else 'rises'} {place}, {how}.",
            ]
        return []

    def _at_end(self, name: str, h: str, term: Term, far: bool) -> str:
        is_gap = self.has_cuts or algebra(self.where).has_no_value(substitute(term, {Y: NOUGHT}))
        if self.is_noise if far else is_gap:
            return f"the limit of {h} as y tends to {'oo' if far else 0}"
        return f"{h}({window_of(name, RANGE) if far else 0})"

    def _extremum(self, name: str, h: str, term: Term) -> tuple[list[Line], str]:
        """The argument and the value. `term` is h, or -h for C4, so its supremum is wanted."""
        way, u = -1 if name == "C4" else 1, self.u
        if Y not in term.free:
            return ["which is free of y."], str(self.shown(way * term))
        if name == "C2":
            return ["which never falls."], self._at_end(name, h, term, far=True)
        for trend in (1, -1):
            if lines := self._trend(h, way * term, trend, self.half):
                return lines, self._at_end(name, h, term, far=trend == way)
        if way < 0 and -term in self.turning:
            lines = ["which rises and then falls, or only falls, as shown above."]
        else:
            lines = self._turning(h, way * term)
        if way < 0:
            return lines, f"the lesser of {h}(0) and {h}(M + 1)"
        return lines, (
            f"{h}(0) if {u}_0 is below the range of {u}, it is {h}(M + 1) if {u}_0 is above that "
            f"range, and otherwise it is the value at {u} = {u}_0"
        )

    def _turning(self, h: str, term: Term) -> list[Line]:
        """That h rises up to one place, and falls from there."""
        plain, coordinate, low, turn = guessed.one_turn(self.half, term)
        inner, beyond = in_primitives(coordinate), self.where.given(Condition(U - low, POSITIVE))
        require(not self.is_noise and not self.has_cuts)
        require(algebra(self.half).is_zero(substitute(plain, {U: inner}) - term))
        self._not_negative(self.half, derivative(inner, Y))
        slope, u = self.shown(derivative(plain, U), beyond), self.u
        how = self._why_shown(beyond, derivative(plain, U) * (turn - U), slope)
        self.turning.add(term)
        return [
            f"and {u} = {functools.reduce(substitute, self.back, coordinate)}, which rises with y "
            f"from {low}. Then",
            Equation(h, self.shown(plain, beyond)),
            Equation(f"d {h}/d {u}", slope, "."),
            f"So {h} rises while {u} < {u}_0 and falls after, {how}, where",
            Equation(f"{u}_0", self.shown(turn, self.where), "."),
        ]

    def _comparisons(
        self, name: str, curves: dict[Term, Curve], bounds: dict[Term, str]
    ) -> Iterator[Line]:
        """That each curve is within one of the bounds, which are given with their names."""
        by_method: dict[str, list[Equation]] = {}
        for curve in curves.values():
            for bound, written in bounds.items():
                with guessing():
                    how, gap = self._gap(name, curve, bound)
                    label = self._label(name, curve)
                    left = f"{label} - {written}" if name == "C4" else f"{written} - {label}"
                    by_method.setdefault(how, []).append(Equation(left.replace("- -", "+ "), gap))
                    break
            else:
                raise OutOfReachError
        for how, gaps in by_method.items():
            yield f"No difference below is negative for y > 0, {how}:"
            yield from (*gaps[:-1], gaps[-1]._replace(ending="."))

    def _gap(self, name: str, curve: Curve, bound: Term) -> tuple[str, sp.Expr]:
        """Why a bound less a curve is not negative, and its shortest form that shows why."""
        exact, gap = algebra(self.half), bound - curve.term
        how = self._not_negative(self.half, gap)
        terms = [-curve.way * t for t in self.terms(curve.density, ORDERS[name], curve.side)]
        # The bound stands alone, joins one term, or is shared among all.
        splits = [[gap], [bound, *terms], [bound / len(terms) + t for t in terms]]
        splits += [[bound + t, *terms[:k], *terms[k + 1 :]] for k, t in enumerate(terms)]
        forms = (
            [*map(self.shown, parts)]
            for parts in splits
            if all(exact.signs(exact.factored(part)) <= NONNEGATIVE for part in parts)
            and exact.is_zero(sum(parts, NOUGHT) - gap)
        )
        plain = [sp.Add(*parts) for parts in forms if all(map(_is_evident, parts))]
        return _PLAINLY if plain else how, min(plain or [self.shown(gap)], key=sp.count_ops)


def _is_evident(formula: sp.Expr) -> bool:
    """Whether each sum in it has terms of one sign, or is the difference of two."""
    signs = ([term.could_extract_minus_sign() for term in part.args] for part in _sums_in(formula))
    return all(len(own) == 2 or len(set(own)) == 1 for own in signs)


def _sums_in(formula: sp.Basic) -> Iterator[sp.Add]:
    """But for those in an exponent or an argument."""
    if isinstance(formula, sp.Add):
        yield formula
    for part in formula.args[:1] if formula.is_Pow else () if formula.is_Function else formula.args:
        yield from _sums_in(part)
