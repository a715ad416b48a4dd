"""How a search runs: each kind of claim has a strategy, which tries rules on it."""

import contextlib
import contextvars
import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from chainproof.expressions.terms import OutOfReachError, Point
from chainproof.prover.checker.claims import TermClaim
from chainproof.prover.checker.proofs import Step, premises_of

# How many times a proof may rest on the sign of a derivative, or on another guess.
DEPTH = 3
Strategy = Callable[[Any, int], Step]
_STRATEGIES: dict[type, Strategy] = {}
_MOST_NESTING = 48
_open_claims: contextvars.ContextVar[tuple[TermClaim, ...]] = contextvars.ContextVar(
    "open", default=()
)


class CounterexampleError(OutOfReachError):
    """The claim seems to fail at a point of its domain, so no other method need be tried."""

    def __init__(self, point: Point) -> None:
        self.point = dict(point)


def strategy(kind: type[TermClaim]) -> Callable[[Strategy], Strategy]:
    return lambda function: _STRATEGIES.setdefault(kind, function)


def find(claim: TermClaim, depth: int = DEPTH) -> Step:
    """A proof, which the checker has yet to judge. Raises `OutOfReachError` if none is found."""
    if claim in (open_claims := _open_claims.get()) or len(open_claims) > _MOST_NESTING:
        raise OutOfReachError
    token = _open_claims.set((*open_claims, claim))
    try:
        found = _found(claim, depth)
    finally:
        _open_claims.reset(token)
    if isinstance(found, Step):
        return found
    raise OutOfReachError if found is None else CounterexampleError(found)


@functools.lru_cache(maxsize=2**14)
def _found(claim: TermClaim, depth: int) -> Step | Point | None:
    try:
        return _STRATEGIES[type(claim)](claim, depth)
    except CounterexampleError as error:
        return error.point
    except OutOfReachError:
        return None


def apply(
    claim: TermClaim,
    rule: Callable[..., Any],
    *choices: Any,
    depth: int = DEPTH,
    each: Strategy = find,
    last: Strategy | None = None,
) -> Step:
    """Use a rule, and prove its premises by `each`, or the last one by `last`.

    Where one is out of reach the others are still tried, in case one has a counterexample.
    """
    premises, steps = premises_of(claim, rule.__name__, choices), []
    for premise in premises:
        try:
            steps.append((last if last and premise is premises[-1] else each)(premise, depth))
        except CounterexampleError:
            raise
        except OutOfReachError:
            if depth < DEPTH or last:
                raise
    if len(steps) < len(premises):
        raise OutOfReachError
    return Step(rule.__name__, choices, tuple(steps))


@contextlib.contextmanager
def guessing() -> Iterator[None]:
    """Try something whose failure, even with a counterexample, says nothing of the claim."""
    with contextlib.suppress(OutOfReachError):
        yield


def first_of(moves: Iterable[Callable[[], Step]]) -> Step:
    """The first move that works. A counterexample to one is a counterexample to all."""
    for move in moves:
        try:
            return move()
        except CounterexampleError:
            raise
        except OutOfReachError:
            continue
    raise OutOfReachError
