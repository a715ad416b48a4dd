"""A link with thresholds, whose middle outcomes have the chances F(y + b) - F(y + a).

`coq/LinkWindows.v` shows these to be log-concave if F' is, which is a far shorter formula.
"""

import itertools
from collections.abc import Sequence

from chainproof.expressions.calculus import derivative
from chainproof.expressions.primitives import exp, in_primitives
from chainproof.expressions.terms import (
    NOUGHT,
    OutOfReachError,
    Term,
    add,
    is_call,
    rewritten,
    substitute,
    tape,
)
from chainproof.formal.signs import SignProofs, require
from chainproof.links.properties.model import Y
from chainproof.prover.search.points import sign_at


def through_window(
    proofs: SignProofs, densities: Sequence[Term], index: int, chance: Term
) -> tuple[Term, Term]:
    """g and -g_2 of one outcome, whose density is also `chance`, with -g_2 shown to be positive."""
    algebra = proofs.algebra
    require(0 < index < len(densities) - 1 and not proofs.gaps)
    densities = [in_primitives(rewritten(f, _without_tanh)) for f in densities]
    # Centred, F is symmetric and free of the thresholds.
    centre = algebra.factored(_shift(densities, 1) / 2)
    a, b = (algebra.factored(_shift(densities, start) - centre) for start in (index + 1, index))
    F = substitute(densities[-1], {Y: Y + centre})
    p, slope = derivative(F, Y), derivative(F, Y, 2)
    require(proofs.sign(p) == proofs.sign(slope**2 - p * derivative(slope, Y)) == 1)
    whole, first, second = (
        substitute(part, {Y: Y + b}) - substitute(part, {Y: Y + a}) for part in (F, p, slope)
    )
    require(algebra.is_zero(whole - chance))
    curvature = (first**2 - chance * second) / chance**2
    algebra.unfolded(curvature)
    algebra.record("Window", F, p, slope, a, b)
    algebra.record("Plain Everywhere", curvature)
    return first / chance, curvature


def _without_tanh(node: Term) -> Term:
    """Coq has no name for its derivative."""
    return 1 - 2 / (exp(2 * node.args[0]) + 1) if is_call(node, "tanh") else node


def _shift(densities: Sequence[Term], start: int) -> Term:
    """A guess at the d for which the chance of this outcome or a higher is the last's at y + d."""
    last, at_least = densities[-1], add(*densities[start:])
    for moved, fixed in itertools.product(_offsets(densities[start]), _offsets(last)):
        if not sign_at(at_least - substitute(last, {Y: Y + moved - fixed}), {Y: NOUGHT}):
            return moved - fixed
    raise OutOfReachError


def _offsets(term: Term) -> list[Term]:
    """Each a such that a part of the term is a multiple of y + a."""
    slopes = {node: derivative(node, Y) for node in tape(term) if node.free}
    lines = (node for node, slope in slopes.items() if not slope.free and sign_at(slope, {}))
    return list(dict.fromkeys(substitute(line, {Y: NOUGHT}) / slopes[line] for line in lines))
