"""Which consistency theorem covers a link, given its checks and its constants."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import sympy as sp

from chainproof.links.link import Link
from chainproof.links.properties.model import Has
from chainproof.links.properties.setting import SECONDS, attempted, ranges_of, setting_of
from chainproof.prover.checker.answers import Enclosure
from chainproof.prover.checker.proofs import check
from chainproof.prover.relations import prove
from chainproof.prover.search.goals import find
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
    """`applies` is None if that is undecided. `score` is the constant that bounds g.

    `exists` says that the link is proved to meet the premises of Theorem 3.1.
    """

    applies: bool | None
    reason: str
    score: str = "C2"
    needs_repair: bool = False
    exists: bool = False

    @property
    def title(self) -> str | None:
        """The theorem that applies, if one is proved to."""
        repair = ", with Assumption 3 repaired" if self.needs_repair else ""
        return _THEOREMS[self.score] + repair if self.applies else None


def coverage_of(
    link: Link, checks: Mapping[str, Verdict], constants: Mapping[str, Known]
) -> Coverage:
    holds = {name: _truth(verdict) for name, verdict in checks.items()}
    unbounded = link.outcomes.kind in ("real", "integers")
    compact = not unbounded and holds["condition-2"]
    # Then g_2 is continuous on a compact set, where the premises keep it from 0.
    regular = compact and is_analytic(link)
    bounded = compact or _is_finite(*constants["C2"])
    score = "C5" if unbounded and not bounded else "C2"
    light = _is_finite(*constants["C5"])
    light = holds["condition-2"] if light is None else light
    sizes = {
        f"{score} finite": bounded if score == "C2" else light,
        "C3 finite": regular or _is_finite(*constants["C3"]),
        "C4 > 0": regular or _is_positive(link, *constants["C4"]),
    }
    if failed := [name for name in _PREMISES if holds[name] is False]:
        where = " for some values of the parameters" if link.parameters else ""
        reason = f"No theorem applies{where}: {', '.join(failed)} fail{'s' * (len(failed) == 1)}."
        if all(checks[name].evidence.get("almost_everywhere") for name in failed):
            reason += " It holds almost everywhere, but the paper asks it of every outcome."
        return Coverage(False, reason, score)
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
        return Coverage(False if vacuous else None, reason + remark, score, repair, True)
    return Coverage(True, f"{_THEOREMS[score]} applies.{remark}", score, repair, True)


def is_analytic(link: Link) -> bool:
    def derive() -> bool:
        claim = Has(*setting_of(link)[1:], "analytic")
        return bool(check(claim, find(claim)))

    return bool(attempted(link, "analytic", derive, SECONDS, on_disk=False))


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
        return formula is not sp.oo
    if enclosure is None or enclosure.lower < enclosure.upper == math.inf:
        return None
    return enclosure.upper < math.inf


def _is_positive(link: Link, enclosure: Enclosure | None, formula: sp.Expr | None) -> bool | None:
    if enclosure is not None and (enclosure.lower > 0 or enclosure.upper == 0):
        return enclosure.lower > 0
    if formula is None or formula == 0:
        return None if formula is None else False
    return (
        prove(sp.Gt(formula, 0, evaluate=False), ranges_of(link), seconds=1).status is Status.PROVED
        or None
    )
