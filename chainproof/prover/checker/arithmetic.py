"""Polynomial arithmetic, by z3. Each atom is an unknown, of which a few true things are said."""

import contextlib
import functools
import itertools
import re
import threading
from collections.abc import Iterator, Sequence
from typing import Any, Literal

from flint import fmpq, fmpq_mpoly

from chainproof.expressions.primitives import PRIMITIVES
from chainproof.expressions.terms import (
    ANY_SIGN,
    NEGATIVE,
    NONNEGATIVE,
    POSITIVE,
    ZERO,
    Condition,
    OutOfReachError,
    Signs,
    Term,
    call,
    is_call,
)
from chainproof.prover.checker.algebra import Algebra, algebra
from chainproof.prover.checker.domain import Domain
from chainproof.prover.checker.polynomials import Field
from chainproof.runtime.deadline import check_budget, seconds_left

_MOST_ATOMS, _MOST_MONOMIALS = 24, 1200
# z3's own measure of work, which is the same on every machine. The clock is only a backstop.
WORK, _SECONDS_A_MILLION = 300_000, 4
# The quick one is linear arithmetic with a few rules for products, and soon gives up.
Method = Literal["quick", "polynomial", "general"]
_HIGH_DEGREE = re.compile(r"( a\d+){17}")
_z3_lock = threading.Lock()


def solve(where: Domain, extra: Sequence[Condition], work: int = WORK) -> dict[Term, Any] | None:
    """None if no point of the domain meets the extra conditions. Else z3's values of the atoms.

    Those values are only a hint, since z3 knows little of the atoms.
    """
    script, atoms = _script(where, tuple(extra))
    if _HIGH_DEGREE.search(script):
        # On these, z3's solver for whole numbers overruns every limit. Reals include them.
        script = script.replace(" Int)", " Real)")
    return ask(script, atoms, work, "general" if " Int)" in script else "polynomial")


def ask(script: str, atoms: list[Term], work: int, method: Method) -> dict[Term, Any] | None:
    """Put a script to z3. Its constants a0, a1 and so on stand for the atoms, if any are given."""
    model = _answer(script, work, method, bool(atoms))
    check_budget()
    if isinstance(model, str):
        raise OutOfReachError
    return None if model is None else {atoms[int(name[1:])]: value for name, value in model.items()}


@functools.lru_cache(maxsize=1024)
def _answer(script: str, work: int, method: Method, has_atoms: bool) -> dict[str, Any] | str | None:
    import z3

    with _z3_lock:
        solver = z3.Tactic("qfnra-nlsat").solver() if method == "polynomial" else z3.Solver()
        if method == "quick":
            solver = z3.SimpleSolver()
            solver.set("arith.solver", 2)
        seconds = min(_SECONDS_A_MILLION * work / 1e6, max(seconds_left(), 0) + 0.01)
        solver.set(rlimit=work, timeout=int(1000 * seconds) + 1)
        solver.from_string(script)
        if (answer := solver.check()) != z3.sat:
            check_budget()
            return None if answer == z3.unsat else "unknown"
        model = solver.model() if has_atoms else {}
        values: dict[str, Any] = {}
        for name in (name for name in model if re.fullmatch(r"a\d+", name.name())):
            if z3.is_algebraic_value(value := model[name]):
                values[name.name()] = (
                    fmpq(value.approx(40).as_string()),
                    [c.as_long() for c in value.poly()],
                )
            elif not z3.is_bool(value):
                values[name.name()] = fmpq(value.as_string()), None
        return values


@functools.lru_cache(maxsize=256)
def _script(where: Domain, extra: tuple[Condition, ...]) -> tuple[str, list[Term]]:
    exact = algebra(where)
    given = [condition for condition in where.conditions if _is_polynomial(exact, condition.term)]
    stated = [*given, *extra]
    atoms = exact.field(term for term, _ in stated).atoms
    if len(atoms) > _MOST_ATOMS:
        raise OutOfReachError
    stated += [fact for atom in atoms for fact in _facts(atom) if _is_polynomial(exact, fact.term)]
    pairs = [
        pair for pair in _orderings(exact, atoms) if all(_is_polynomial(exact, t) for t in pair)
    ]
    field = exact.field([*(term for term, _ in stated), *itertools.chain(*pairs)])

    def holds(term: Term, signs: Signs) -> str:
        top, bottom = field.quotient(exact.unfolded(term))
        known = exact.signs(field.term(bottom))
        if known in (POSITIVE, NEGATIVE):
            return sign_text(_polynomial(top * min(known)), signs)
        product = f"(* {_polynomial(top)} {_polynomial(bottom)})"
        return f"(and (distinct {_polynomial(bottom)} 0) {sign_text(product, signs)})"

    formulas = [*itertools.starmap(holds, stated), *_about_atoms(exact, field)]
    for values, arguments in pairs:
        formulas += [f"(= {holds(values, s)} {holds(arguments, s)})" for s in (POSITIVE, ZERO)]
    lines = [
        f"(declare-const a{index} {'Int' if _is_whole(atom) else 'Real'})"
        for index, atom in enumerate(field.atoms)
    ]
    return "\n".join([*lines, *(f"(assert {formula})" for formula in formulas)]), field.atoms


def _is_whole(atom: Term) -> bool:
    return is_call(atom, "floor") or (atom.op == "variable" and atom.value.whole)


def _is_polynomial(exact: Algebra, term: Term) -> bool:
    with contextlib.suppress(OutOfReachError):
        return sum(map(len, exact.quotient(term)[1])) <= _MOST_MONOMIALS
    return False


def _facts(atom: Term) -> Iterator[Condition]:
    if is_call(atom, "floor"):
        yield Condition(atom.args[0] - atom, NONNEGATIVE)
        yield Condition(atom + 1 - atom.args[0], POSITIVE)


def _orderings(exact: Algebra, atoms: list[Term]) -> Iterator[tuple[Term, Term]]:
    """Pairs of terms of equal sign: f(a) - f(b) and a - b, where f rises."""
    monotone = [
        a for a in atoms if a.op == "call" and PRIMITIVES[a.value].slope and a.value != "root"
    ]
    for index, atom in enumerate(monotone):
        record = PRIMITIVES[atom.value]
        alike = [other for other in monotone[:index] if other.value == atom.value and other.free]
        for other in [*alike, call(atom.value, min(record.exact))] if atom.free else ():
            gap = atom.args[0] - other.args[0]
            if not other.free or len(alike) <= 2 or exact.signs(gap) != ANY_SIGN:
                yield record.slope * (atom - other), gap


def _about_atoms(exact: Algebra, field: Field) -> Iterator[str]:
    """Each atom's range, and its relation. It has a value, as it comes from a term that has."""
    for index, atom in enumerate(field.atoms):
        low, high, open_low, open_high = exact.span(atom)
        if low is not None:
            yield f"({'>' if open_low else '>='} a{index} {fraction_text(low)})"
        if high is not None:
            yield f"({'<' if open_high else '<='} a{index} {fraction_text(high)})"
        if relation := field.relation(atom):
            top, bottom = map(_polynomial, field.quotient(relation[1]))
            yield f"(= (* {bottom}{f' a{index}' * relation[0]}) {top})"


def sign_text(value: str, signs: Signs) -> str:
    ways = (f"({'=><'[sign]} {value} 0)" for sign in sorted(signs))
    return f"(or false {' '.join(ways)})"


def fraction_text(value: fmpq, real: bool = False) -> str:
    if value.height_bits() > 8000:
        raise OutOfReachError
    point = ".0" * real
    size = f"{abs(value.p)}{point}" if value.q == 1 else f"(/ {abs(value.p)}{point} {value.q})"
    return size if value >= 0 else f"(- {size})"


def _polynomial(polynomial: fmpq_mpoly) -> str:
    if len(polynomial) > _MOST_MONOMIALS or polynomial.total_degree() > 64:
        raise OutOfReachError
    monomials = (
        f"(* 1 {fraction_text(scale)}{''.join(f' a{i}' * int(n) for i, n in enumerate(powers))})"
        for powers, scale in polynomial.terms()
    )
    return f"(+ 0 0 {' '.join(monomials)})"
