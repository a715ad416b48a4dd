"""Formulas, decided by z3. An entry, a sum or a function is an unknown, of which little is said."""

import functools
from collections.abc import Hashable, Iterator, Sequence
from typing import Any, Literal

from chainproof.expressions import logic
from chainproof.expressions.primitives import PRIMITIVES
from chainproof.expressions.terms import (
    BINDERS,
    NEGATIVE,
    NONNEGATIVE,
    NONZERO,
    POSITIVE,
    ZERO,
    OutOfReachError,
    Term,
    call,
    fresh,
    is_call,
    is_whole,
    node_of,
    tape,
)
from chainproof.prover.checker.arithmetic import Method, ask, fraction_text, sign_text
from chainproof.prover.checker.domain import domain
from chainproof.runtime.deadline import check_budget

# z3 is told that equal arguments give equal unknowns, but not for "polynomials", which it can then
# decide. Only for "whole numbers" is it told which unknowns are whole.
Theory = Literal["products", "polynomials", "functions", "whole numbers"]
_METHODS: dict[Theory, Method] = {
    "products": "quick",
    "polynomials": "polynomial",
    "functions": "general",
    "whole numbers": "general",
}
_MOST_DEGREE = 64


def is_impossible(formulas: Sequence[Term], theory: Theory, work: int) -> bool:
    """Raises `OutOfReachError` if z3 cannot tell whether they can all hold."""
    return ask(_Script(formulas, theory).text, [], work, _METHODS[theory]) is None


def model_of(formulas: Sequence[Term], theory: Theory, work: int) -> dict[Term, Any] | None:
    """z3's values of the unknowns, which are only a hint."""
    script = _Script(formulas, theory)
    return ask(script.text, script.unknowns, work, _METHODS[theory])


class _Script:
    def __init__(self, formulas: Sequence[Term], theory: Theory) -> None:
        self.theory = theory
        self.lines: list[str] = []
        self.unknowns: list[Term] = []
        self._calls: list[Term] = []
        self._last = set(tape(formulas[-1]))
        self._names: dict[Hashable, str] = {}
        for formula in formulas:
            self.say(formula)
        self.text = "\n".join(self.lines)

    def say(self, formula: Term) -> None:
        self.lines.append(f"(assert {self._truth(formula)})")

    def _truth(self, formula: Term) -> str:
        if not logic.is_formula(formula):
            raise OutOfReachError
        if formula.op == "number":
            return "true" if formula is logic.TRUE else "false"
        return self._named(formula)

    def _value(self, term: Term) -> str:
        if term.op == "number":
            return fraction_text(term.value, real=True)
        return f"(ite {self._named(term)} 1.0 0.0)" if logic.is_formula(term) else self._named(term)

    def _named(self, term: Term) -> str:
        if term not in self._names:
            check_budget()
            if (form := self._written(term)) is None:
                self._names[term] = self._unknown(term)
                for fact in (*_facts(term), *self._orderings(term)):
                    self.say(fact)
            elif term not in self._names:
                # Unless a fact about one of its parts has named it meanwhile.
                name = self._names[term] = f"d{len(self._names)}"
                self.lines.append(f"(define-fun {name} () {_sort(term)} {form})")
        return self._names[term]

    def _written(self, term: Term) -> str | None:
        parts = term.args
        match term.op:
            case "test":
                value = self._value(parts[0])
                if is_whole(parts[0]):
                    self.lines.append(
                        f"(assert (or (>= {value} 1) (= {value} 0) (<= {value} (- 1))))"
                    )
                return sign_text(value, term.value)
            case "all":
                return f"(and true {' '.join(map(self._truth, parts))})"
            case "not":
                return f"(not {self._truth(parts[0])})"
            case "add":
                return f"(+ 0.0 {' '.join(map(self._value, parts))})"
            case "multiply":
                # A choice between a product and 0 is easier for z3 than one more factor.
                flags = " ".join(self._truth(p) for p in parts if logic.is_formula(p))
                product = " ".join(self._value(p) for p in parts if not logic.is_formula(p))
                return f"(ite (and true true {flags}) (* 1.0 1.0 {product}) 0.0)"
            case "power" if abs(term.value) > _MOST_DEGREE:
                raise OutOfReachError
            case "power" if term.value != -1:
                base = parts[0] if term.value > 0 else node_of("power", parts, -1)
                return f"(* 1.0 1.0{f' {self._value(base)}' * abs(term.value)})"
            case "cases":
                test, below, at, above = map(self._value, parts)
                if logic.is_formula(parts[0]):
                    return f"(ite {self._truth(parts[0])} {above} {at})"
                return f"(ite (< {test} 0) {below} (ite (> {test} 0) {above} {at}))"
            case "infinity" | "unknown" | "integral":
                raise OutOfReachError
        return None

    def _orderings(self, node: Term) -> Iterator[Term]:
        """A function that rises keeps the order of its arguments."""
        if node.op == "call" and node.value != "root" and (slope := PRIMITIVES[node.value].slope):
            alike = [
                other
                for other in self._calls
                if (other.value, other.args[1:]) == (node.value, node.args[1:])
            ]
            self._calls.append(node)
            # Comparing all pairs would swamp z3, so one of each pair is in the last formula.
            for other in (o for o in alike if o in self._last or node in self._last):
                both = logic.conjunction(logic.defined(node), logic.defined(other))
                same = _same_signs(node.args[0] - other.args[0], slope * (node - other))
                yield logic.implication(both, logic.conjunction(*same))

    def _unknown(self, term: Term) -> str:
        """A constant, which is the value of an unknown function at the term's arguments."""
        shape, arguments = (term.op, term.value), term.args
        if term.op in BINDERS:
            shape, arguments = _shape(term, frozenset({term.value}), is_top=True)
        values = " ".join(map(self._value, arguments))
        function = shape, len(arguments)
        if (function, values) in self._names:
            return self._names[function, values]
        name = f"a{len(self.unknowns)}"
        self.unknowns.append(term)
        is_int = self.theory == "whole numbers" and _sort(term) == "Real" and is_whole(term)
        self.lines.append(f"(declare-const {name} {'Int' if is_int else _sort(term)})")
        name = self._names[function, values] = f"(to_real {name})" if is_int else name
        if arguments and self.theory != "polynomials":
            if function not in self._names:
                new = self._names[function] = f"f{len(self._names)}"
                self.lines.append(f"(declare-fun {new} ({' Real' * len(arguments)}) {_sort(term)})")
            self.lines.append(f"(assert (= {name} ({self._names[function]} {values})))")
        return name


def _same_signs(first: Term, second: Term) -> Iterator[Term]:
    for signs in (POSITIVE, ZERO, NEGATIVE):
        yield logic.implication(logic.has_sign(first, signs), logic.has_sign(second, signs))


def _sort(term: Term) -> str:
    return "Bool" if logic.is_formula(term) else "Real"


@functools.lru_cache(maxsize=2**14)
def _shape(
    term: Term, bound: frozenset[Term], is_top: bool = False
) -> tuple[Any, tuple[Term, ...]]:
    """The term with a hole for each largest part that has no bound variable, and those parts."""
    if term.free.isdisjoint(bound) and not is_top and term.op != "infinity":
        return "hole", (term,)
    parts = [_shape(a, bound | {term.value} if term.op in BINDERS else bound) for a in term.args]
    if term.op in ("add", "multiply", "all"):
        parts.sort(key=lambda part: _outline(part[0]))
    shape = term.op, term.value, *(inner for inner, _ in parts)
    return shape, tuple(hole for _, holes in parts for hole in holes)


@functools.lru_cache(maxsize=2**14)
def _outline(shape: Any) -> str:
    return str(shape)


def _facts(node: Term) -> Iterator[Term]:
    """What is true of an unknown, whatever the values of its arguments."""
    has_sign, implication = logic.has_sign, logic.implication
    if node.op == "entry":
        yield has_sign(node, node.value.signs)
    elif node.op == "power":
        base = node.args[0]
        yield implication(has_sign(base, NONZERO), has_sign(base * node - 1, ZERO))
    elif node.op == "sum":
        count = logic.length(node)
        yield implication(has_sign(count, ZERO), has_sign(node, ZERO))
        if logic.is_formula(node.args[0]):
            bounds = has_sign(node, NONNEGATIVE), has_sign(count - node, NONNEGATIVE)
            yield implication(has_sign(count, NONNEGATIVE), logic.conjunction(*bounds))
    elif node.op == "call":
        yield implication(logic.defined(node), logic.conjunction(*_facts_of_call(node)))


def _facts_of_call(node: Term) -> Iterator[Term]:
    is_number = (not a.free and a.kinds.isdisjoint(("sum", *logic.LOGIC)) for a in node.args)
    anywhere = (a if kept else fresh("z") for a, kept in zip(node.args, is_number, strict=True))
    low, high, open_low, open_high = domain().interval(call(node.value, *anywhere)).fractions()
    for end, side, is_open in ((low, 1, open_low), (high, -1, open_high)):
        if end is not None:
            yield logic.has_sign(side * (node - end), POSITIVE if is_open else NONNEGATIVE)
    if (record := PRIMITIVES[node.value]).slope and len(node.args) == 1:
        for place, value in record.exact.items():
            yield from _same_signs(node.args[0] - place, record.slope * (node - value))
    if is_call(node, "root"):
        yield logic.has_sign(node ** int(node.args[1].value) - node.args[0], ZERO)
    if is_call(node, "floor"):
        yield logic.has_sign(node.args[0] - node, NONNEGATIVE)
        yield logic.has_sign(node + 1 - node.args[0], POSITIVE)
