"""Prove or refute one equation or inequality all over a region."""

import sympy as sp

from chainproof.symbolic.evident import ABOVE, BELOW, UNKNOWN, ZERO, value_at
from chainproof.symbolic.regions import Bounds, independent, range_of, symbols_of
from chainproof.symbolic.signs import argue, shown
from chainproof.symbolic.witnesses import find_witness, sampled_witness, witness_of
from chainproof.verdicts import Status, Verdict

_ALLOWED = {"<": BELOW, "<=": BELOW | ZERO, ">": ABOVE, ">=": ABOVE | ZERO, "==": ZERO}


def prove(relation: sp.Basic, where: Bounds | None = None) -> Verdict:
    """Decide an equation or inequality for all values of its symbols.

    `where` gives ranges as closed `(low, high)` pairs or sympy intervals, whose ends may mention
    earlier symbols. Any other symbol ranges over what its assumptions allow.

    >>> x = sp.Symbol("x", real=True)
    >>> prove(1 - sp.exp(-x) >= x / 2, {x: (0, 1)}).status.value
    'proved'
    """
    if relation is sp.true:
        return Verdict(Status.PROVED, "It holds by exact arithmetic.")
    if relation is sp.false:
        return Verdict(Status.REFUTED, "It fails by exact arithmetic.", witness={"at": "any point"})
    allowed = _ALLOWED[relation.rel_op]
    region, changes = independent(where or {})
    for symbol in symbols_of(relation):
        if not symbol.is_real and symbol not in changes:
            changes[symbol] = sp.Symbol(symbol.name, real=True)
            region[changes[symbol]] = range_of(symbol, region)
    gap = (relation.lhs - relation.rhs).xreplace(changes).xreplace(changes)
    point = sampled_witness(gap, region, UNKNOWN - allowed)
    if point is None:
        argument = argue(gap, region, strict=0 not in allowed)
        if argument.shows(allowed):
            return Verdict(Status.PROVED, f"{shown(relation)} holds throughout.", argument.steps)
        point = find_witness(gap, region, UNKNOWN - allowed)
    if point is None:
        tried = "exact algebra, ball arithmetic and expansions of the tails"
        return Verdict(Status.UNDECIDED, f"Neither a proof nor a counterexample came of {tried}.")
    sides = [side.xreplace(changes).xreplace(changes) for side in relation.args]
    for symbol in symbols_of(sp.Tuple(*sides)):
        point.setdefault(symbol, range_of(symbol, region).samples()[0])
    place = {s: changes.get(s, s).xreplace(changes).xreplace(point) for s in symbols_of(relation)}
    witness = witness_of(place, left=value_at(sides[0], point), right=value_at(sides[1], point))
    return Verdict(Status.REFUTED, f"{shown(relation)} fails at a point.", witness=witness)
