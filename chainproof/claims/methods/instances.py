"""Check a deterministic inequality on many instances at once."""

import functools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import sympy as sp
from flint import arb
from numpy.typing import ArrayLike, NDArray

from chainproof.claims.methods.columns import (
    Columns,
    Condition,
    as_assumed,
    columns_of,
    evaluate,
    flags_of,
)
from chainproof.errors import ClaimError
from chainproof.prover.points import truth_at
from chainproof.runtime.arrays import Floats, Mask
from chainproof.verdicts import Status, Verdict

Rows = NDArray[np.intp]

# How far off a float may be, relative to its size, after the sums that produced it.
_ROUNDING = 2.0**-40
_MOST_RECHECKS_A_BATCH, _MOST_SPOT_CHECKS = 25, 16
# A violation is plain if it is this many times what the errors seem to explain.
_PLAINLY = 4
_LOST = " But a condition is True, as Python makes of a != b. Write sympy.Ne, or leave it out."


@dataclass
class _Tally:
    cases: int = 0
    informative: int = 0
    not_evaluated: int = 0
    unconfirmed: int = 0
    spot_checks: int = 0
    least_margin: float = math.inf

    def add(self, margins: Floats, informative: Mask) -> None:
        evaluated = margins > -math.inf
        # An infinite bound could not have failed.
        counted = margins[informative & np.isfinite(margins)]
        self.cases += len(margins)
        self.informative += len(counted)
        self.not_evaluated += int((~evaluated).sum())
        self.least_margin = float(counted.min(initial=self.least_margin))

    def spots(self, margins: Floats, values: list[NDArray[Any]], taken: Rows) -> Rows:
        """More rows to check in balls: those at each end of the margins, and of each array."""
        if self.spot_checks >= _MOST_SPOT_CHECKS or not len(margins):
            return taken[:0]
        ranked = [column.astype(float) for column in (margins, *values)]
        ends = [pick(column) for column in ranked for pick in (np.argmin, np.argmax)]
        self.spot_checks += len(rows := np.setdiff1d(ends, taken))
        return rows


def on_instances(
    relation: sp.Rel,
    batches: Mapping[str, ArrayLike] | Iterable[Mapping[str, ArrayLike]],
    *,
    given: Condition | None = None,
    informative: Condition | None = None,
    error: Mapping[str, float] | None = None,
) -> Verdict:
    """Check a relation on arrays of cases.

    Parameters
    ----------
    relation
        Between sympy symbols, such as `a <= b` or `Eq(a, b)`.
    batches
        One mapping or several. Each gives an array or a number for each symbol's name, and these
        are broadcast together. Other entries, such as a vertex's number, help to describe a
        witness.
    given, informative
        Conditions, each a relation or the name of an entry. Only cases that meet the first are
        checked, and only if they have the signs that their symbols assume. Only those that meet
        the second, and so could have failed, count as support.
    error
        The absolute error of some entries, by name.

    Returns
    -------
    A `Verdict`, at best `supported`. A violation refutes only if ball arithmetic confirms it with
    each float widened by rounding and by its error. A plain one that it cannot confirm, as at the
    edge of a premise, leaves the relation `undecided`. So does one at a float that is tiny beside
    the rest of its array, which may be a rounded 0: give its `error`. A few extreme cases that pass
    are checked in balls too, since floats may overflow or cancel.

    Examples
    --------
    >>> x = sp.Symbol("x")
    >>> on_instances(x**2 >= x, {"x": [0.5, 2, 3]}, given=x >= 1).status.value
    'supported'
    """
    if not getattr(relation, "is_Relational", False):
        raise ClaimError(f"Expected a relation between sympy symbols, not {relation!r}.")
    listed = [
        c
        for each in (given, informative)
        for c in (each if isinstance(each, list | tuple) else [each])
    ]
    lost_a_premise = any(condition is True for condition in listed)
    given, informative = _as_condition(given), _as_condition(informative)
    if not (error is None or _are_errors(error)):
        raise ClaimError('Give finite errors by name, as in error={"x": 1e-6}.')
    parts = (relation, given, informative)
    needed = {p for p in parts if isinstance(p, str)} | set(error or ())
    symbols = {s for p in parts if isinstance(p, sp.Basic) for s in p.free_symbols}
    needed |= {symbol.name for symbol in symbols}
    tally = _Tally()
    for batch in [batches] if isinstance(batches, Mapping) else batches:
        columns = columns_of(batch, needed)
        met = flags_of(given, columns) & as_assumed(symbols, columns)
        columns = {name: column[met] for name, column in columns.items()}
        margins, ties_may_lie = _margins(relation, columns)
        tally.add(margins, flags_of(informative, columns))
        radii = _radii(columns, error or {})
        suspects, is_plain = _suspects(relation, margins, columns, radii)
        ties = np.flatnonzero((margins == 0) & ties_may_lie)
        spots = tally.spots(margins, [columns[s.name] for s in symbols], np.append(suspects, ties))
        suspects = np.concatenate([suspects, ties, spots])
        is_plain = np.concatenate([is_plain, np.ones(len(ties), bool), np.zeros(len(spots), bool)])
        wide = {name: np.maximum(radius, _noise(columns[name])) for name, radius in radii.items()}
        for at, row in enumerate(suspects[:_MOST_RECHECKS_A_BATCH]):
            holds = _truth(relation, _case(columns, row, radii))
            if (
                holds is False
                and _truth(relation, balls := _case(columns, row, wide)) is False
                and (isinstance(given, str) or _truth(given, balls))
            ):
                violations = max(int((margins[suspects] <= 0).sum()), 1)
                found = _refutation(relation, _case(columns, row, {}), violations, tally.cases)
                return Verdict(Status.UNDECIDED, found.reason + _LOST) if lost_a_premise else found
            is_plain[at] = not holds and (holds is False or is_plain[at])
        tally.unconfirmed += int(is_plain.sum())
    return _conclusion(tally)


def _are_errors(error: object) -> bool:
    return isinstance(error, Mapping) and all(
        isinstance(name, str) and np.isfinite(bound).all() for name, bound in error.items()
    )


def _noise(column: NDArray[Any]) -> Floats | float:
    """For a float that may be a rounded 0, the rounding of the others, up to about 1e-9."""
    if column.dtype.kind != "f":
        return 0.0
    level = _ROUNDING * min(np.abs(column[np.isfinite(column)]).max(initial=0), 1000)
    return np.where((column != 0) & (np.abs(column) < level), level, 0)


def _case(columns: Columns, row: np.intp, radii: Columns) -> dict[str, Any]:
    case = {name: column[row : row + 1].tolist()[0] for name, column in columns.items()}
    return case | {name: arb(case[name], each[row]) for name, each in radii.items() if each[row]}


def _as_condition(given: Any) -> sp.Basic | str:
    if isinstance(given, list | tuple):
        return sp.And(*given)
    return sp.S(given is not False) if isinstance(given, bool | None) else given


def _margins(relation: sp.Rel, columns: Columns) -> tuple[Floats, bool]:
    """Each case's margin, and whether one of 0 may be a failure: the relation is strict, or floats
    have lost what told its sides apart."""
    lost: list[object] = [
        c for c in columns.values() if c.dtype.kind in "iu" and (abs(c) > 2**53).any()
    ]
    margins = evaluate(_margin(relation), columns, lambda *event: lost.append(event))
    return margins, bool(lost) or isinstance(relation, sp.Lt | sp.Gt | sp.Ne)


def _radii(columns: Columns, error: Mapping[str, float]) -> Columns:
    """How far each entry may lie from its true value. Whole numbers are exact."""
    radii = {
        name: _ROUNDING * np.abs(np.nan_to_num(column, posinf=0, neginf=0))
        for name, column in columns.items()
        if column.dtype.kind == "f"
    }
    for name, bound in error.items():
        radii[name] = radii.get(name, np.zeros(len(columns[name]))) + bound
    return radii


def _suspects(
    relation: sp.Rel, margins: Floats, columns: Columns, radii: Columns
) -> tuple[Rows, Mask]:
    """The rows that fail by more than their errors explain, worst first; and which plainly."""
    rows = np.flatnonzero(np.isfinite(margins) & (margins < 0))
    failing = {name: column[rows] for name, column in columns.items()}
    excess = -margins[rows]
    for name, radius in radii.items():
        moved = evaluate(_margin(relation), failing | {name: failing[name] + radius[rows]})
        excess -= np.nan_to_num(np.abs(moved - margins[rows]))
    sizes = sum(np.abs(evaluate(side, failing)) for side in relation.args)
    is_plain = -margins[rows] > _PLAINLY * (-margins[rows] - excess + _ROUNDING * sizes)
    worst_first = np.argsort(-excess, kind="stable")[: np.count_nonzero(excess >= 0)]
    return rows[worst_first], is_plain[worst_first]


@functools.lru_cache(maxsize=64)
def _margin(relation: sp.Rel) -> sp.Expr:
    """Negative where the relation fails."""
    if isinstance(relation, sp.Eq | sp.Ne):
        distance = sp.Abs(relation.lhs - relation.rhs, evaluate=False)
        return -distance if isinstance(relation, sp.Eq) else distance
    return relation.gts - relation.lts


def _truth(condition: sp.Basic, case: Mapping[str, Any]) -> bool | None:
    """Whether it holds, or fails, wherever the true values lie."""
    point = {symbol: case[symbol.name] for symbol in condition.free_symbols}
    # A constant such as 0.7 has been rounded too.
    constants = {number: sp.Dummy() for number in condition.atoms(sp.Float) if float(number) % 1}
    point |= {s: arb(float(c), _ROUNDING * abs(float(c))) for c, s in constants.items()}
    with sp.evaluate(False):
        condition = condition.xreplace(constants)
    return truth_at(condition, point)


def _refutation(relation: sp.Rel, case: dict[str, Any], violations: int, cases: int) -> Verdict:
    columns = {name: np.array([value]) for name, value in case.items()}
    left, right = (float(evaluate(side, columns)[0]) for side in relation.args)
    reading = f"reads {left:.6g} {relation.rel_op} {right:.6g}, which is false"
    sides = {"left side": left, "right side": right}
    if not evaluate(_margin(relation), columns)[0] < 0 and not isinstance(
        relation, sp.Lt | sp.Gt | sp.Ne
    ):
        # Floats have overflowed or cancelled.
        reading, sides = "is false in ball arithmetic, though not in floats,", {}
    return Verdict(
        Status.REFUTED,
        f"On one instance it {reading} by more than rounding and solver error.",
        evidence={"cases": cases, "violations": violations},
        witness=case | sides,
    )


def _conclusion(tally: _Tally) -> Verdict:
    evidence: dict[str, float] = {"cases": tally.cases, "informative": tally.informative}
    if tally.not_evaluated:
        reason = f"{tally.not_evaluated:,} of {tally.cases:,} cases could not be evaluated."
        return Verdict(Status.UNDECIDED, reason, evidence=evidence)
    if tally.unconfirmed:
        reason = (
            f"{tally.unconfirmed:,} of {tally.cases:,} cases seem to fail, but ball arithmetic "
            "cannot confirm that. They may lie at the edge of a premise or of a domain, or be 0 "
            "but for rounding."
        )
        return Verdict(Status.UNDECIDED, reason, evidence=evidence)
    if not tally.informative:
        reason = f"None of the {tally.cases:,} cases that meet the premise could have failed."
        reason = reason if tally.cases else "No case meets the premise."
        return Verdict(Status.VACUOUS, reason, evidence=evidence)
    evidence["least_margin"] = tally.least_margin
    margin = f"with least margin {tally.least_margin + 0:.3g}"
    if tally.least_margin < 0:
        margin = f"up to rounding and solver error of {-tally.least_margin:.1g}"
    reason = f"It holds on all {tally.informative:,} informative cases, {margin}."
    return Verdict(Status.SUPPORTED, reason, evidence=evidence)
