"""Prove or refute a relation, for all values of its symbols that meet some premises."""

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import sympy as sp

from chainproof.errors import InputError
from chainproof.expressions.terms import (
    ANY_SIGN,
    NOUGHT,
    POSITIVE,
    Condition,
    OutOfReachError,
    Point,
    UnsupportedError,
)
from chainproof.expressions.translation import condition_of, primitive_term
from chainproof.prover import (
    arrays,
    search,  # noqa: F401  (its strategies register themselves)
)
from chainproof.prover.checker import answers, logic_rules
from chainproof.prover.checker.claims import Exists, Holds, Regular, Sign
from chainproof.prover.checker.domain import Domain, domain
from chainproof.prover.checker.proofs import check
from chainproof.prover.checker.statements import (
    Ranges,
    Setting,
    as_condition,
    is_allowed,
    setting_of,
)
from chainproof.prover.search.goals import CounterexampleError, apply, find, guessing
from chainproof.prover.search.moves import if_empty
from chainproof.prover.search.points import samples, sign_at
from chainproof.prover.witnesses import named, roughly, spoken, tidied
from chainproof.runtime.deadline import TimeLimitError, budget, seconds_left
from chainproof.verdicts import Status, Verdict

SECONDS = 30.0
_SETTLED = (
    "sympy had already turned {} into {}, by rules that are not checked here. "
    "Build it with evaluate=False, as in sympy.Le(a, b, evaluate=False)."
)


def undecided(reason: str) -> Verdict:
    return Verdict(Status.UNDECIDED, reason)


def within(seconds: float, decide: Callable[[], Verdict]) -> Verdict:
    """What is out of time, or out of reach, is undecided."""
    require_seconds(seconds)
    try:
        with budget(seconds):
            return decide()
    except TimeLimitError as error:
        return undecided(str(error))
    except UnsupportedError as error:
        return undecided(f"The prover has no rules for {error}.")
    except (OutOfReachError, RecursionError):
        return undecided("Neither a proof nor a counterexample was found.")


def require_seconds(seconds: float) -> None:
    if not (isinstance(seconds, int | float) and 0 < seconds <= sys.float_info.max):
        raise InputError(f"The time limit is a positive number of seconds, not {seconds}.")


def shown(expression: sp.Basic) -> str:
    """An expression as text, unless no reader would check it by eye."""
    if sum(1 for _ in zip(sp.preorder_traversal(expression), range(400), strict=False)) == 400:
        return "(a long expression)"
    # Sorting a sum's terms would have sympy evaluate them, which may never end.
    with contextlib.suppress(ValueError):
        text = sp.sstr(expression, order="none")
        if len(text) <= 200:
            return text
    return "(a long expression)"


def prove(
    relation: sp.Basic,
    where: Ranges | None = None,
    given: Iterable[sp.Basic] = (),
    *,
    steps: Iterable[sp.Basic] | Mapping[str, sp.Basic] = (),
    seconds: float = SECONDS,
) -> Verdict:
    """Decide a relation for all values of its symbols that meet their ranges and the premises.

    Parameters
    ----------
    relation
        An equation or an inequality, or several joined by `&`, `|` and `~`. It may hold finite
        sums, entries of an `IndexedBase`, `ForEvery`, and the words of `AnyGraph`.
    where
        Ranges, as closed `(low, high)` pairs or sympy intervals, whose ends may mention other
        symbols. A symbol's assumptions hold as well, and one with none is real.
    given
        Premises, in the same form as the relation. One in which the index of a sum is free holds
        for each value of that index.
    steps
        Statements that lead to the relation, perhaps under names. Each is proved from the
        premises and those before it.
    seconds
        The processor time after which the verdict is `undecided`.

    Returns
    -------
    Verdict
        `proved` with its steps, `refuted` with a witness, `vacuous` if no point meets the ranges
        and the premises, or `undecided`.

    Examples
    --------
    >>> x, y = sp.symbols("x y", real=True)
    >>> prove(1 - sp.exp(-x) >= x / 2, {x: (0, 1)}).status.value
    'proved'
    >>> prove(x * y <= y, given=[x <= 1, y >= 0]).status.value
    'proved'
    >>> e, (j, n) = sp.IndexedBase("e"), sp.symbols("j n", integer=True, positive=True)
    >>> prove(sp.Sum(e[j], (j, 1, n)) <= n * x, given=[e[j] <= x]).status.value
    'proved'
    """
    goal = as_condition(relation)
    premises = list(map(as_condition, _listed(given)))
    if not isinstance(steps, Mapping):
        steps = {f"step {number}": step for number, step in enumerate(_listed(steps), start=1)}
    named_steps = {str(name): as_condition(step) for name, step in steps.items()}
    return within(seconds, lambda: _by_its_kind(goal, where, premises, named_steps))


def _listed(statements: Any) -> list[Any]:
    if isinstance(statements, Iterable) and not isinstance(statements, str):
        return list(statements)
    return [] if statements is None else [statements]


def _by_its_kind(
    goal: sp.Basic, ranges: Ranges | None, premises: list[sp.Basic], steps: dict[str, sp.Basic]
) -> Verdict:
    if goal in (sp.true, sp.false):
        return undecided(_SETTLED.format("the relation", goal))
    stated = [premise for premise in premises if premise not in (sp.true, sp.false)]
    indices = arrays.indices_of(goal, *stated)
    for_each = any(indices & premise.free_symbols for premise in stated)
    if steps or for_each or arrays.has_arrays(goal, *stated):
        verdict = arrays.decided(goal, ranges, stated, steps)
    elif arrays.has_sums_of_unknown_length(goal, *stated):
        verdict = _either_way(goal, ranges, stated)
    else:
        verdict = _decided(goal, ranges, stated)
    if verdict.status is Status.REFUTED and len(stated) < len(premises):
        settled = _SETTLED.format("a premise", "True or False")
        return undecided(f"Without one premise, {verdict.reason} But {settled}")
    return verdict


def _either_way(goal: sp.Basic, ranges: Ranges | None, premises: list[sp.Basic]) -> Verdict:
    with guessing(), contextlib.suppress(TimeLimitError), budget(seconds_left() / 2):
        if (verdict := arrays.decided(goal, ranges, premises, {})).status is not Status.UNDECIDED:
            return verdict
    return _decided(goal, ranges, premises)


def implies(
    premises: Iterable[sp.Basic], conclusion: sp.Basic, *, seconds: float = SECONDS
) -> Verdict:
    """The `Verdict` on whether the `conclusion` holds wherever the `premises` do.

    It is `prove(conclusion, given=premises, seconds=seconds)`.

    >>> a, b = sp.symbols("a b", positive=True)
    >>> implies([a <= b], (a + 1) / (b + 1) >= a / b).status.value
    'proved'
    """
    return prove(conclusion, given=premises, seconds=seconds)


def is_empty(where: Domain) -> bool:
    """Whether it is proved to have no point."""
    absurd = Holds(where, NOUGHT, POSITIVE)
    return (proof := if_empty(absurd)) is not None and bool(check(absurd, proof))


def _decided(goal: sp.Basic, ranges: Ranges | None, stated: list[sp.Basic]) -> Verdict:
    setting = setting_of([goal], ranges, stated)
    claim = Holds(setting.where, *condition_of(goal), gaps=setting.where)
    if is_empty(setting.where):
        return Verdict(Status.VACUOUS, "No point meets the ranges and the premises.")
    hint: Point | None = None
    try:
        find(Sign(claim.where, claim.term, claim.signs))
    except CounterexampleError as error:
        hint = error.point
    except OutOfReachError:
        pass
    else:
        with guessing():
            whenever = f" whenever {' and '.join(map(shown, stated))}" if stated else " throughout"
            return answers.proved(f"{shown(goal)} holds{whenever}.", (claim, find(claim)))
        return undecided(_without_a_value(claim, goal))
    for point in _suspects(setting, claim, hint):
        with guessing():
            return _refuted_at(goal, setting, claim, point)
    raise OutOfReachError


def _without_a_value(claim: Holds, goal: sp.Basic) -> str:
    place = "somewhere"
    try:
        find(Regular(claim.where, claim.term))
    except CounterexampleError as error:
        place = "at " + (", ".join(f"{k} = {v}" for k, v in named(error.point).items()) or "all")
    except OutOfReachError:
        pass
    return f"{shown(goal)} seems to hold where it has a value, but it may have none {place}."


def _suspects(setting: Setting, claim: Holds, hint: Point | None) -> Iterator[Point]:
    variables = frozenset(setting.variables)
    if hint is not None:
        yield from tidied(setting.where, variables, hint)
    for point in samples(setting.where, variables, 300, far=True):
        if sign_at(claim.term, point, 1536) not in {*claim.signs, None}:
            yield point


def _refuted_at(goal: sp.Basic, setting: Setting, claim: Holds, point: Point) -> Verdict:
    fails = Condition(claim.term, ANY_SIGN - claim.signs)
    counterexample = Exists(domain(), setting.variables, (*setting.where.conditions, fails))
    proof = apply(counterexample, logic_rules.at_point, tuple(point.items()))
    if not is_allowed(point):
        raise OutOfReachError
    witness = named(point)
    place = spoken(witness)
    if goal.is_Relational:
        for name, side in zip(("left", "right"), goal.args, strict=True):
            witness[f"{name} side" if name in witness else name] = roughly(
                primitive_term(side), point
            )
    reason = f"{shown(goal)} fails at {place}." if place else f"{shown(goal)} is false."
    return answers.refuted(reason, witness or {"relation": shown(goal)}, (counterexample, proof))
