"""The existence rule: for which outcomes f(x; y) -> 0 as y goes to infinity."""

import functools
import itertools

import numpy as np
import sympy as sp

from chainproof.errors import InputError
from chainproof.links.arithmetic import substitute
from chainproof.links.limits import Limits, UnknownLimitError
from chainproof.links.link import Link, rational, x, y
from chainproof.links.tail_forms import TailForms, single_branch
from chainproof.runtime.arrays import Floats, Mask

# Where no rule covers a whole range of outcomes, at most this many are decided one by one.
MAX_SINGLE_OUTCOMES = 200


class Vanishing:
    """Decides it for y -> +inf (direction 1) or y -> -inf (direction -1)."""

    def __init__(self, link: Link, direction: int, forms: TailForms) -> None:
        self._link, self._direction, self._forms = link, direction, forms
        self._limits = Limits(direction, link.parameters)
        self._at = functools.cache(self._decide)

    def __call__(self, outcomes: Floats) -> Mask:
        result = np.zeros(outcomes.shape, bool)
        for members, answer in self._classes(outcomes):
            if answer is None:
                result[members] = self._one_by_one(outcomes[members])
            elif answer:
                result |= members
        return result

    def _classes(self, outcomes: Floats) -> list[tuple[Mask, bool | None]]:
        """Split the outcomes into sets that usually have one answer, and give it if they do."""
        allowed = self._link.outcomes
        if allowed.kind == "finite":
            exact = {value: outcomes == float(value) for value in allowed.values}
            return [(members, self._at(v)) for v, members in exact.items() if members.any()]
        size = sp.Symbol("x", positive=True, integer=allowed.kind == "integers" or None)
        end = allowed.half_width
        inner = size if end is None else end * size / (1 + size)
        reach = np.inf if end is None else float(end)
        classes = {
            sp.S.Zero: outcomes == 0,
            inner: (outcomes > 0) & (outcomes < reach),
            -inner: (outcomes < 0) & (outcomes > -reach),
        }
        if end is not None:
            classes |= {end: outcomes == reach, -end: outcomes == -reach}
        return [(members, self._at(v)) for v, members in classes.items() if members.any()]

    def _one_by_one(self, outcomes: Floats) -> Mask:
        distinct, repeats = np.unique(outcomes, return_inverse=True)
        if len(distinct) <= MAX_SINGLE_OUTCOMES:
            exact = map(rational, distinct.tolist())
            answers = list(itertools.takewhile(lambda a: a is not None, map(self._at, exact)))
            if len(answers) == len(distinct):
                return np.array(answers)[repeats]
        raise InputError(
            f"Cannot decide at which outcomes {self._link.name} tends to 0 as y -> "
            f"{'+' if self._direction > 0 else '-'}inf, and so whether the scores exist. "
            "Simplify the formula, or give its parameters values."
        )

    def _decide(self, outcome: sp.Expr) -> bool | None:
        link = self._link
        formula = link.density(outcome) if link.outcomes.values else link.formulas[0]
        at_outcome = functools.partial(substitute, values={x: outcome})
        try:
            density, _ = single_branch(formula, lambda c: self._limits.holds(at_outcome(c)))
            if any(series.has(y) for series in density.atoms(sp.Sum)):
                return self._with_series(at_outcome(density), outcome)
            return self._limits.is_zero(
                at_outcome(density), lambda: self._forms.log(density).xreplace({x: outcome})
            )
        except (UnknownLimitError, InputError):
            return None

    def _with_series(self, density: sp.Expr, outcome: sp.Expr) -> bool | None:
        """Bound a normalising sum of positive terms from below, and so f from above."""
        numerator, total = density.as_independent(sp.Sum, as_Add=False)
        series = 1 / total
        if not (isinstance(series, sp.Sum) and series.function.is_extended_negative is False):
            return None
        ((index, first, last),) = series.limits
        if (first, last) != (-sp.oo, sp.oo):
            return None
        # A sum of terms in k - y is periodic, so it stays between two positive constants.
        periodic = not series.function.subs(index, index + y).has(y)
        lower = 1 if periodic else series.function.subs(index, outcome + self._direction)
        bound, _ = single_branch(numerator / lower, self._limits.holds)
        return self._limits.is_zero(bound, lambda: sp.expand_log(sp.log(bound))) or None
