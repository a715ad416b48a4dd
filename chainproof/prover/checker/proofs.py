"""A proof is a tree of steps. The checker replays it from the claim down.

A step holds no claims: it names a rule and gives that rule's choices. The rule tests its own side
conditions and says which premises remain, so a wrong step can only leave a premise unproved.
"""

import functools
import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

from flint import fmpq

from chainproof.expressions.logic import LOGIC, is_finite_logic
from chainproof.expressions.primitives import is_well_formed
from chainproof.expressions.terms import OutOfReachError, Term, tape
from chainproof.prover.checker.claims import AboutArrays, TermClaim
from chainproof.runtime.deadline import check_budget

Rule = TypeVar("Rule", bound=Callable[..., Iterable[TermClaim]])
RULES: dict[str, tuple[type[TermClaim], Callable[..., Iterable[TermClaim]]]] = {}


class RejectedError(OutOfReachError):
    """A step does not follow."""


@dataclass(frozen=True, eq=False)
class Step:
    rule: str
    choices: tuple[Any, ...] = ()
    premises: tuple["Step", ...] = ()


class Theorem(NamedTuple):
    """A claim with the proof that `check` has replayed. Nothing else makes one."""

    claim: TermClaim
    step: Step
    premises: tuple["Theorem", ...]


def rule(function: Rule) -> Rule:
    """Register a function from a claim, of the type that it names, to that claim's premises."""
    first, *_ = inspect.signature(function).parameters.values()
    if RULES.setdefault(function.__name__, (first.annotation, function))[1] is not function:
        raise ValueError(f"Two rules are named {function.__name__}.")
    return function


def require(condition: object) -> None:
    if not condition:
        raise RejectedError


@functools.lru_cache(maxsize=2**14)
def premises_of(claim: TermClaim, name: str, choices: tuple[Any, ...]) -> tuple[TermClaim, ...]:
    check_budget()
    require(name in RULES and isinstance(claim, RULES[name][0]))
    arrays = isinstance(claim, AboutArrays)
    require(arrays == issubclass(RULES[name][0], AboutArrays) and _is_plain(choices, arrays))
    require(claim.where.free.isdisjoint(claim.own_variables))
    return tuple(RULES[name][1](claim, *choices))


@functools.lru_cache(maxsize=2**14)
def check(claim: TermClaim, step: Step) -> Theorem:
    """Raises `OutOfReachError` unless the step proves the claim."""
    premises = premises_of(claim, step.rule, step.choices)
    require(len(premises) == len(step.premises))
    return Theorem(claim, step, tuple(map(check, premises, step.premises)))


def _is_plain(choice: object, arrays: bool) -> bool:
    """Whether it is exact, and free of the variables that the checker keeps for itself."""
    if isinstance(choice, Term):
        owners = (variable.value.owner for variable in choice.free)
        # `in_numbers` names each entry and each sum by a variable that it owns.
        kept = (str, tuple, Term) if arrays else (str, tuple)
        is_own = any(type(owner) in kept for owner in owners)
        stray = any(node.op == "infinity" for node in tape(choice)[:-1])
        in_language = is_finite_logic(choice) if arrays else choice.kinds.isdisjoint(LOGIC)
        return is_well_formed(choice) and in_language and not is_own and not stray
    if isinstance(choice, tuple | frozenset):
        return all(_is_plain(part, arrays) for part in choice)
    return choice is None or isinstance(choice, int | str | fmpq)
