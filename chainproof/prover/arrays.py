"""Prove or refute a statement about arrays and finite sums, or one that is given in steps."""

import contextlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import sympy as sp

from chainproof.expressions import logic
from chainproof.expressions.indexed import ForEvery, Indicator, truth_of, value_of
from chainproof.expressions.logic import conjunction, has_sign, spelt_out
from chainproof.expressions.printing import formula_text
from chainproof.expressions.terms import (
    INFINITY,
    NONNEGATIVE,
    POSITIVE,
    Condition,
    Term,
    UnsupportedError,
    fresh,
    in_order,
    is_whole,
    substitute,
)
from chainproof.expressions.translation import term_of
from chainproof.prover.checker import answers
from chainproof.prover.checker import sum_rules as rules
from chainproof.prover.checker.claims import Example, Follows
from chainproof.prover.checker.domain import as_line, domain
from chainproof.prover.checker.proofs import check
from chainproof.prover.checker.statements import (
    Ranges,
    assumed_of,
    in_range,
    is_allowed,
    of_free_symbols,
    setting_of,
)
from chainproof.prover.graph_words import Flags
from chainproof.prover.search.finite_sums.derivations import Derivation
from chainproof.prover.search.finite_sums.examples import Found, example_of
from chainproof.prover.search.goals import DEPTH, find, guessing
from chainproof.prover.witnesses import exactly, named, roughly, spoken
from chainproof.runtime.cache import remembered
from chainproof.runtime.deadline import TimeLimitError, budget, seconds_left
from chainproof.verdicts import Status, Verdict

# Counterexamples of the first sizes are sought briefly before a proof, and all others after.
_FIRST_SIZES, _ALL_SIZES, _TRIES_AT_RANDOM = range(4), range(9), 12
_SHARE_FOR_A_PROOF = 0.7
_ENDLESS = (
    " A premise was taken for endlessly many values of its index. If fewer are meant, give their "
    "range, as in {j: (1, n)}. For every vertex of a graph G, use G.every."
)


class Statement(NamedTuple):
    """`facts` are what a proof may use. A witness must also meet `strict`."""

    goal: sp.Basic
    facts: tuple[Term, ...]
    strict: tuple[Term, ...]


def has_arrays(*parts: sp.Basic) -> bool:
    return any(part.has(sp.Indexed, ForEvery, Indicator) for part in parts)


def has_sums_of_unknown_length(*parts: sp.Basic) -> bool:
    limits = (limit for part in parts for node in part.atoms(sp.Sum) for limit in node.limits)
    return any(end.free_symbols for _, *ends in limits for end in ends)


def indices_of(*parts: sp.Basic) -> set[sp.Basic]:
    """The symbols over which something is summed."""
    return {_symbol(v) for part in parts for node in part.atoms(sp.Sum) for v in node.variables}


def _symbol(index: sp.Basic) -> sp.Basic:
    return index.label if isinstance(index, sp.Idx) else index


def decided(
    goal: sp.Basic, ranges: Ranges | None, premises: Sequence[sp.Basic], steps: Mapping[str, Any]
) -> Verdict:
    _require_no_lifted_entry(goal, ranges)
    indices = Indices([goal, *premises], list(steps.values()), ranges)
    statement = indices.statement(goal, premises)
    claim = Follows(domain(), statement.facts, _finite(truth_of(goal).holds))
    stated = {name: indices.as_step(step) for name, step in steps.items()}
    reason = f"{'The premises give' if premises else 'It holds'} that {_in_words(goal)}."
    found: list[Verdict] = []

    def search() -> list[str] | None:
        found.append(_searched(statement, claim, stated, reason))
        return list(found[0].steps) if found[0].status is Status.PROVED else None

    # Only a proof is kept between runs, under all that it rests on.
    key = (
        f"{len(claim.facts)} {list(stated)} {spelt_out(*claim.facts, claim.goal, *stated.values())}"
    )
    proof = remembered(key, search, keep=lambda sentences: sentences is not None)
    return found[0] if found else answers.proved_earlier(reason, proof or ())


def _require_no_lifted_entry(goal: sp.Basic, ranges: Ranges | None) -> None:
    """Sympy may lift a Piecewise out of a Sum and then settle the sum, which leaves no trace of it
    but a free index."""
    tests = (test for cases in goal.atoms(sp.Piecewise) for _, test in cases.args)
    entries = (entry for test in tests for entry in test.atoms(sp.Indexed))
    indices = {symbol for entry in entries for i in entry.indices for symbol in i.free_symbols}
    for index in sorted(indices & goal.free_symbols - set(ranges or ()), key=str):
        raise UnsupportedError(
            f"a Piecewise in the free index {index}, which sympy may have moved out of its sum. "
            "Write it with Indicator, or give the index a range"
        )


def _searched(statement: Statement, claim: Follows, steps: dict[str, Term], proved: str) -> Verdict:
    with guessing():
        absurd = claim.showing(logic.FALSE)
        check(absurd, Derivation(absurd).by_logic(with_all=True))
        return Verdict(Status.VACUOUS, "Nothing meets the ranges and the premises.")
    if (verdict := _refuted(statement, _FIRST_SIZES, 0)) is not None:
        return verdict
    start, reason = Derivation(claim), "Neither a proof nor a counterexample was found."
    with (
        guessing(),
        contextlib.suppress(TimeLimitError),
        budget(_SHARE_FOR_A_PROOF * seconds_left()),
    ):
        for name, step in steps.items():
            reason = f"No proof was found of {name}."
            start = start.then(rules.with_step, step, name, depth=DEPTH)
            reason = "Each step is proved, but no proof was found that they give the statement."
        proof = start.ending(find(start.claim))
        return answers.proved(proved, (claim, proof))
    with guessing(), contextlib.suppress(TimeLimitError), budget(0.9 * seconds_left()):
        if (verdict := _refuted(statement, _ALL_SIZES, _TRIES_AT_RANDOM)) is not None:
            return verdict
    return Verdict(Status.UNDECIDED, reason + _ENDLESS * any(map(_is_endless, statement.strict)))


def _in_words(goal: sp.Basic) -> str:
    """Without what only says that it has a value."""
    return formula_text(
        logic.conjuncts(truth_of(goal).holds)[-1]
        if goal.is_Relational and truth_of(goal).holds is not logic.TRUE
        else truth_of(goal).holds
    )


def _is_endless(fact: Term) -> bool:
    return "infinity" in fact.kinds


def _refuted(statement: Statement, sizes: range, tries: int) -> Verdict | None:
    goal, facts, strict = statement
    claim = Example(domain(), conjunction(_finite(truth_of(goal).fails), *facts, *strict))
    if (found := example_of(claim, sizes, tries)) is None or not _is_allowed(found):
        return None
    witness = _described(found)
    place = spoken(witness)
    if goal.is_Relational:
        for name, side in zip(("left", "right"), goal.args, strict=True):
            value = rules.written_out(value_of(side), dict(found.point), found.entries)
            witness[f"{name} side" if name in witness else name] = roughly(value, {})
    reason = f"It fails at {place}." if place else "It is false."
    owners = {node.value for node, _ in (*found.point, *found.entries)}
    for name, count in sorted(Counter(owner.text for owner in owners).items()):
        if count > 1 and name.isidentifier() and not name.startswith("_"):
            reason += f" Sympy has {count} things named {name}, told apart by their assumptions."
    return answers.refuted(reason, witness or {"relation": _in_words(goal)}, (claim, found.proof))


def _is_allowed(found: Found) -> bool:
    """Whether each value is of the kind that was declared, and each member of a set is a vertex."""
    point = dict(found.point)
    for node, value in found.entries:
        base, exact = node.value.owner, sp.Rational(int(value.value.p), int(value.value.q))
        if any(getattr(exact, f"is_{fact}") != holds for fact, holds in base.assumptions0.items()):
            return False
        if isinstance(base, Flags) and exact > 0 and node in found.needed:
            last = rules.written_out(value_of(base.shape[0]), point, found.entries)
            inside = (has_sign(gap, NONNEGATIVE) for i in node.args for gap in (i - 1, last - i))
            if logic.FALSE in inside or not all(map(is_whole, node.args)):
                return False
    return is_allowed(point)


def _described(found: Found) -> dict[str, Any]:
    """Graphs and sets by their members, and other arrays entry by entry."""
    tables: dict[Any, dict[tuple[Any, ...], Term]] = {}
    for node, value in found.needed.items():
        tables.setdefault(node.value.owner, {})[tuple(i.value for i in node.args)] = value
    witness: dict[str, Any] = named(dict(found.point))
    taken = set(witness)
    for base in sorted(tables, key=lambda base: (str(base).lstrip("_"), base.label.sort_key())):
        name, table = str(base), dict(sorted(tables[base].items()))
        rows: dict[str, Any] = {f"[{', '.join(map(str, at))}]": exactly(table[at]) for at in table}
        if isinstance(base, Flags):
            name, members = base.described([[*map(int, at)] for at in table if table[at].value > 0])
            rows = {"": members}
        while name in taken:
            name += "'"
        taken.add(name)
        witness |= {name + place: value for place, value in rows.items()}
    return witness


def _finite(formula: Term) -> Term:
    if not logic.is_finite_logic(formula):
        raise UnsupportedError(
            "arrays or steps beside an endless sum, a sum whose limits may not be whole numbers, "
            "or a function whose domain is known only in part"
        )
    return formula


class Indices:
    """A premise holds for each value of a symbol over which something is summed.

    Another symbol that occurs only as an index in premises may be meant so too, or as fixed.
    So may an index that is free in the goal, where a premise without entries speaks of it.
    A proof takes these as fixed, and a witness must hold for each value.
    Steps have no part in what the statement means.
    """

    def __init__(
        self, stated: Sequence[sp.Basic], steps: Sequence[sp.Basic], ranges: Ranges | None
    ) -> None:
        parts = [*stated, *steps]
        arrays = sorted({base for part in parts for base in part.atoms(Flags)}, key=str)
        self._axioms = [axiom for base in arrays for axiom in base.axioms]
        self._summed = frozenset(map(term_of, indices_of(*stated)))
        self._in_steps = frozenset(map(term_of, indices_of(*steps))) - _free_in(*stated)
        used = _free_in(*parts, *self._axioms)
        if isinstance(ranges, Mapping):
            ranges = {_symbol(symbol): span for symbol, span in ranges.items()}
        ranges = of_free_symbols(ranges, parts)
        variables = setting_of([sp.Tuple(*{v.value.owner for v in used})], ranges).variables
        self._ranges = {v: assumed_of(v) for v in variables}
        for symbol, span in ranges.items():
            self._ranges[term_of(symbol)] += in_range(symbol, span)

    def statement(self, goal: sp.Basic, premises: Sequence[sp.Basic]) -> Statement:
        premises = [part for p in (*premises, *self._axioms) for part in sp.And.make_args(p)]
        in_goal = _free_in(goal)
        bare = _free_in(*(p for p in premises if not p.has(sp.Indexed)))
        # Such as j >= 1, which is meant as a range, and would be false if taken for every j.
        for index in in_order((bare & self._summed) - in_goal):
            raise UnsupportedError(
                f"a premise on the index {index} alone. Give its range as {{{index}: (1, n)}}, "
                "or use Implies or ForEvery"
            )
        for index in in_order(self._summed & in_goal & _free_in(*premises)):
            if not index.value.whole:
                raise UnsupportedError(
                    f"{index} as both the index of a sum and a real number. Use two letters"
                )
        fixed = [v for v in self._ranges if v in in_goal or v not in self._summed]
        for variable in fixed:
            fixed += [
                v for t, _ in self._ranges[variable] for v in in_order(t.free) if v not in fixed
            ]
        for index in in_order(self._summed.difference(fixed)):
            ends = {v for term, _ in self._ranges.get(index, ()) for v in term.free}
            for end in in_order(self._summed.intersection(ends, fixed)):
                raise UnsupportedError(
                    f"{end} as both the index of a sum and an end of {index}. Use two letters"
                )
        numbers = (_as_formula(condition) for v in fixed for condition in self._ranges[v])
        whole = [v for v in in_goal if v.value.whole]
        known = (self.for_each(p, but=() if p.has(sp.Indexed) else whole) for p in premises)
        facts = logic.conjuncts(conjunction(*numbers, *known))
        places = {i for p in premises for node in p.atoms(sp.Indexed) for i in node.indices}
        perhaps = {v for i in places for v in value_of(i).free if _may_be_an_index(v)} - in_goal
        strict = (self.for_each(premise, perhaps & self._ranges.keys()) for premise in premises)
        return Statement(goal, tuple(map(_finite, facts)), tuple(strict))

    def as_step(self, step: sp.Basic) -> Term:
        return self.for_each(step, self._in_steps)

    def for_each(
        self, statement: sp.Basic, also: Iterable[Term] = (), but: Iterable[Term] = ()
    ) -> Term:
        formula, done = truth_of(statement).holds, set[Term]()
        while own := in_order(formula.free & self._summed.union(also).difference(but)):
            # An index on which another's range depends must stand outside that one.
            outer = {v for u in own for term, _ in self._ranges[u] for v in term.free - {u}}
            if (inner := next((v for v in own if v not in outer | done), None)) is None:
                raise UnsupportedError("indices whose ranges depend on each other")
            formula = _over_its_range(formula, inner, self._ranges[inner])
            done.add(inner)
        return _finite(formula)


def _free_in(*statements: sp.Basic) -> frozenset[Term]:
    return frozenset[Term]().union(*(f.free for part in statements for f in truth_of(part)))


def _may_be_an_index(variable: Term) -> bool:
    return variable.value.whole or not variable.value.owner.is_real


def _as_formula(condition: Condition) -> Term:
    return conjunction(logic.defined(condition.term), has_sign(*condition))


def _over_its_range(formula: Term, variable: Term, conditions: Iterable[Condition]) -> Term:
    stated = variable.value.owner.assumptions0
    expressed = {fact: stated.get(fact) for fact in ("negative", "zero", "positive")}
    expressed |= {fact: True for fact in ("even", "odd") if stated.get(fact)}
    if not stated.items() <= sp.Dummy(integer=True, **expressed).assumptions0.items():
        raise UnsupportedError(
            f"the index {variable}, of which more is assumed than sign and parity"
        )
    ends, others = {1: -INFINITY, -1: INFINITY}, []
    for term, signs in reversed(list(conditions)):
        slope, rest = as_line(term, variable) or (0, term)
        is_end = abs(slope) == 1 and signs in (POSITIVE, NONNEGATIVE) and is_whole(rest)
        if is_end and ends[int(slope)].op == "infinity" and logic.defined(rest) is logic.TRUE:
            ends[int(slope)] = logic.shifted(-slope * rest, int(slope) * (signs == POSITIVE))
        else:
            others.append(_as_formula(Condition(term, signs)))
    index = fresh(variable.value.text, whole=True)
    body = substitute(logic.implication(conjunction(*others), formula), {variable: index})
    return logic.every(body, index, ends[1], ends[-1])
