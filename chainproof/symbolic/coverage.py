"""Which consistency theorem covers a link, given its checks and its constants."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import sympy as sp

from chainproof.links.link import Link, x
from chainproof.symbolic.branches import KINKS
from chainproof.symbolic.densities import model_of
from chainproof.symbolic.extrema import Enclosure
from chainproof.verdicts import Status, Verdict

Known = tuple[Enclosure | None, sp.Expr | None]

_PREMISES = (
    "assumption-1",
    "assumption-2",
    "assumption-3-repaired",
    "assumption-4",
    "strictly-log-concave",
)
_THEOREMS = {"C2": "Theorem 3.2", "C5": "Theorem 3.3"}


class Coverage(NamedTuple):
    """`applies` is None if that is undecided. `score` is the constant that bounds g."""

    applies: bool | None
    reason: str
    score: str = "C2"
    needs_repair: bool = False

    @property
    def title(self) -> str | None:
        """The theorem that applies, if one is proved to."""
        repair = ", with Assumption 3 repaired" if self.needs_repair else ""
        return _THEOREMS[self.score] + repair if self.applies else None


def coverage_of(
    link: Link, checks: Mapping[str, Verdict], constants: Mapping[str, Known]
) -> Coverage:
    holds = {name: _truth(verdict) for name, verdict in checks.items()}
    # Then g and g_2 are continuous on a compact set, where g_2 is never 0.
    unbounded = link.outcomes.kind in ("real", "integers")
    compact = not unbounded and holds["condition-2"]
    closed = link.outcomes.kind != "interval" or bool(model_of(link).region[x].closed_ends)
    regular = compact and closed and not any(formula.has(*KINKS) for formula in link.formulas)
    bounded = compact or _is_finite(*constants["C2"])
    score = "C5" if unbounded and not bounded else "C2"
    light = _is_finite(*constants["C5"])
    sizes = {
        f"{score} finite": bounded or (holds["condition-2"] if light is None else light),
        "C3 finite": regular or _is_finite(*constants["C3"]),
        "C4 > 0": regular or _is_positive(*constants["C4"]),
    }
    if failed := [name for name in _PREMISES if holds[name] is False]:
        where = " for some values of the parameters" if link.parameters else ""
        return Coverage(False, f"No theorem applies{where}: {', '.join(failed)} fails.", score)
    if missing := [name for name in _PREMISES if holds[name] is None]:
        return Coverage(None, f"Undecided, since {', '.join(missing)} is.", score)
    repair = not holds["assumption-3"]
    remark = _remark(holds["assumption-3"])
    if not all(sizes.values()):
        vacuous = False in sizes.values()
        needs = " and ".join(
            name for name, ok in sizes.items() if (ok is False if vacuous else not ok)
        )
        outcome = "say nothing without" if vacuous else "are not proved to apply, for want of"
        reason = f"Theorem 3.1 (existence) applies, but Theorems 3.2 and 3.3 {outcome} {needs}."
        return Coverage(False if vacuous else None, reason + remark, score, repair)
    return Coverage(True, f"{_THEOREMS[score]} applies.{remark}", score, repair)


def _remark(printed: bool | None) -> str:
    if printed:
        return ""
    state = "is undecided only on" if printed is None else "fails only"
    return (
        f" The link {state} Assumption 3 as printed; it meets the repaired form, which asks "
        "that P(X < 0) fall rather than each f(x; y)."
    )


def _truth(verdict: Verdict) -> bool | None:
    return {Status.PROVED: True, Status.REFUTED: False}.get(verdict.status)


def _is_finite(enclosure: Enclosure | None, formula: sp.Expr | None) -> bool | None:
    if formula is not None:
        return not formula.has(sp.oo)
    if enclosure is None or enclosure.lower < enclosure.upper == math.inf:
        return None
    return enclosure.upper < math.inf


def _is_positive(enclosure: Enclosure | None, formula: sp.Expr | None) -> bool | None:
    if enclosure is not None and (enclosure.lower > 0 or enclosure.upper == 0):
        return enclosure.lower > 0
    return None if formula is None else formula.is_positive
