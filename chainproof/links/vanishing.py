"""The existence rule: for which outcomes f(x; y) -> 0 as y goes to infinity."""

import numpy as np

from chainproof.errors import InputError
from chainproof.expressions.terms import POSITIVE, Condition, Term, variable
from chainproof.expressions.translation import term_of
from chainproof.links.link import Link, rational
from chainproof.links.properties import proving  # noqa: F401  (its strategies register themselves)
from chainproof.links.properties.model import Vanishes
from chainproof.links.properties.setting import SECONDS, attempted, setting_of
from chainproof.prover.checker.domain import between
from chainproof.prover.checker.proofs import check
from chainproof.prover.search.goals import find, guessing
from chainproof.runtime.arrays import Floats, Mask

# Where no proof covers a whole range of outcomes, at most this many are decided one by one.
MAX_SINGLE_OUTCOMES = 200


def vanishing(link: Link, outcomes: Floats, way: int) -> Mask:
    """As y goes to infinity with the sign `way`, for every value of the free parameters."""
    result, reach = np.zeros(outcomes.shape, bool), float(link.outcomes.half_width or np.inf)
    left = result if link.outcomes.values else link.outcomes.allows(outcomes)
    for side in () if link.outcomes.values else (1, -1):
        members = left & (side * outcomes > 0) & (side * outcomes < reach)
        if members.any() and (answer := _decided(link, None, side, way)) is not None:
            # Assigning through a mask takes twenty times as long.
            result, left = result | members if answer else result, left & ~members
    exact = {float(value): value for value in link.outcomes.values}
    distinct = list(exact) or np.unique(outcomes[left]).tolist()
    for value in distinct:
        if (members := outcomes == value).any():
            outcome = term_of(exact.get(value) or rational(value))
            is_few = bool(exact) or len(distinct) <= MAX_SINGLE_OUTCOMES
            if not is_few or (answer := _decided(link, outcome, 0, way)) is None:
                raise InputError(
                    f"Cannot decide at which outcomes {link.name} tends to 0 as y -> "
                    f"{'+' if way > 0 else '-'}inf, and so whether the scores exist. "
                    "Simplify the formula, or give its parameters values."
                )
            result = result | members if answer else result
    return result


def _decided(link: Link, outcome: Term | None, side: int, way: int) -> bool | None:
    """For one outcome, or for all those on one side of 0, short of the end."""

    def derive() -> bool | None:
        _, where, model = setting_of(link)
        x = outcome or variable("x'", model.kind == "integers")
        if outcome is None:
            where = where.given(
                Condition(side * x, POSITIVE), *between(x, -model.reach, model.reach)
            )
        for does in (True, False):
            with guessing():
                claim = Vanishes(where, model, x, way, does)
                check(claim, find(claim))
                return does
        return None

    name = f"vanishes at {outcome and outcome.value} {side} {way}"
    return attempted(link, name, derive, SECONDS, on_disk=True)
