"""Decide whether some inequalities between rational functions imply another."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction

import numpy as np
import sympy as sp
from sympy.core.relational import Relational
from sympy.polys.rings import PolyRing

from chainproof.claims.positivity import Positive, certificate
from chainproof.errors import InputError
from chainproof.verdicts import Status, Verdict

_POINTS_A_ROUND = 20_000
# The rounds widen, so that a counterexample has small, round numbers if it can.
_DECADES = (0, 1, 2, 4, 8)

Point = dict[sp.Symbol, sp.Rational]


def implies(premises: Iterable[Relational], conclusion: Relational) -> Verdict:
    """Whether the conclusion holds for all real values of the symbols that meet the premises.

    Symbols may be positive, nonnegative or integer. Give a root or a logarithm a symbol of its
    own. A proof is an exact identity, and a counterexample is a rational point.

    >>> a, b = sp.symbols("a b", positive=True)
    >>> implies([a <= b], (a + 1) / (b + 1) >= a / b).status.value
    'proved'
    """
    given = tuple(sp.sympify(premise, strict=True) for premise in premises)
    goal = sp.sympify(conclusion, strict=True)
    _require_rational(given, goal)
    return _decide(given, goal)


# A step of a proof is asked for again by each claim that builds on it.
@functools.lru_cache(maxsize=256)
def _decide(given: tuple[Relational, ...], goal: Relational) -> Verdict:
    symbols = sorted(sp.Tuple(goal, *given).free_symbols, key=str)
    wording = f"{goal}" + (f" whenever {' and '.join(map(str, given))}" if given else "")
    if (point := next(_points([*given, ~goal], symbols), None)) is not None:
        values = {str(name): str(value) for name, value in point.items()}
        where = ", ".join(map(" = ".join, values.items())) or "every point"
        reason = f"At {where} the premises hold, and {goal} does not."
        witness = {**values, "premises": list(map(str, given)), "fails": str(goal)}
        return Verdict(Status.REFUTED, reason, witness=witness)
    if next(_points(given, symbols), None) is None:
        return Verdict(Status.VACUOUS, f"No values were found that meet the premises of {wording}.")
    if (identity := _proof(given, goal, symbols)) is None:
        return Verdict(Status.UNDECIDED, f"No certificate and no counterexample for {wording}.")
    return Verdict(Status.PROVED, f"Exactly, {wording}.", steps=(identity,))


def _require_rational(premises: Sequence[sp.Basic], conclusion: sp.Basic) -> None:
    for relation in (*premises, conclusion):
        if relation in (sp.true, sp.false):
            continue
        allowed = ("<", "<=", ">", ">=", *(["=="] if relation is conclusion else []))
        if getattr(relation, "rel_op", None) not in allowed:
            raise InputError(f"Expected an inequality in some symbols, not {relation}.")
        difference = relation.lhs - relation.rhs
        numbers = difference.atoms(sp.Number, sp.NumberSymbol)
        powers = difference.atoms(sp.Pow)
        if (
            difference.atoms(sp.Function)
            or not all(number.is_Rational for number in numbers)
            or not all(power.exp.is_Integer for power in powers)
        ):
            raise InputError(
                f"{relation} is not rational: use sympy.Rational for a decimal, "
                "and a symbol for a root or a function."
            )


def _points(relations: Sequence[Relational], symbols: Sequence[sp.Symbol]) -> Iterator[Point]:
    """Rational points at which every relation holds exactly. Floats only choose the candidates."""
    rng = np.random.default_rng(0)
    holds = sp.lambdify(symbols, list(relations), docstring_limit=0)
    for decades in _DECADES:
        columns = [rng.choice(_values(symbol, decades), _POINTS_A_ROUND) for symbol in symbols]
        likely = np.ones(_POINTS_A_ROUND, dtype=bool)
        with np.errstate(all="ignore"):
            for truth in holds(*columns):
                likely &= truth
        for row in np.flatnonzero(likely)[:10]:
            exact = [sp.Rational(Fraction(str(column[row]))) for column in columns]
            point = dict(zip(symbols, exact, strict=True))
            if all(_holds_exactly(relation, point) for relation in relations):
                yield point


def _values(symbol: sp.Symbol, decades: int) -> list[float]:
    """Short decimals, near 0, near 1 and large, that the symbol's assumptions allow."""
    sizes = [float(f"{digit}e{e}") for digit in range(1, 10) for e in range(-decades, decades + 1)]
    near_one = [round(1 + sign * size, decades) for size in sizes if size < 1 for sign in (1, -1)]
    values = np.array([0, *sizes, *near_one, *(-size for size in sizes)])
    if symbol.is_integer:
        values = values[values == values.round()]
    if symbol.is_nonnegative:
        values = values[values > 0 if symbol.is_positive else values >= 0]
    if symbol.is_nonpositive:
        values = values[values < 0 if symbol.is_negative else values <= 0]
    return values.tolist()


def _holds_exactly(relation: Relational, point: Point) -> bool:
    if not relation.is_Relational:
        return bool(relation)
    difference = (relation.lhs - relation.rhs).xreplace(point)
    return bool(difference.is_Rational and relation.func(difference, 0))


def _proof(
    premises: Sequence[Relational], goal: Relational, symbols: Sequence[sp.Symbol]
) -> str | None:
    if goal is sp.true:
        return "The signs of the symbols settle it."
    if isinstance(goal, sp.Eq):
        return "Both sides expand alike." if sp.cancel(goal.lhs - goal.rhs) == 0 else None
    ring = PolyRing(symbols, sp.QQ)
    facts = [Positive(ring(s), bool(s.is_positive)) for s in symbols if s.is_nonnegative]
    for premise in premises:
        if premise.is_Relational and (fact := _cleared(premise, facts, ring)):
            facts.append(fact)
    cleared = _cleared(goal, facts, ring)
    if cleared is None or (found := certificate(cleared, facts)) is None:
        return None
    return f"Up to a positive factor the margin is {found}, and no factor is negative."


def _cleared(relation: Relational, facts: Sequence[Positive], ring: PolyRing) -> Positive | None:
    """The relation as the sign of one polynomial, if the facts fix its denominator's sign."""
    numerator, denominator = sp.together(relation.gts - relation.lts).as_numer_denom()
    # Positive symbols that divide every term only raise the degree of a certificate.
    factors = sp.Mul.make_args(sp.factor_terms(sp.expand(numerator)))
    top = ring(sp.Mul(*(factor for factor in factors if factor.is_Add or not factor.is_positive)))
    bottom = ring(denominator)
    for sign in (1, -1):
        if certificate(Positive(sign * bottom, strict=True), facts) is not None:
            return Positive(sign * top, strict=relation.rel_op in ("<", ">"))
    return None
