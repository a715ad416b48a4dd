"""Condition 2: the score g(X; y) is sub-gaussian, uniformly for y in each bounded window."""

from collections.abc import Iterator

import sympy as sp

from chainproof.links.link import x, y
from chainproof.symbolic.asymptotics import limit, stays_bounded
from chainproof.symbolic.concavity import lemma_1
from chainproof.symbolic.densities import Model, joins, log_derivative, piecewise_score
from chainproof.symbolic.evident import ABOVE
from chainproof.symbolic.reasoning import proved, refuted, undecided
from chainproof.symbolic.regions import Point, Range, restricted, sample_points
from chainproof.symbolic.signs import argue, has_no_pole, shown, value_there
from chainproof.symbolic.witnesses import Witness
from chainproof.verdicts import Status, Verdict

_ENTIRE = (sp.exp, sp.sinh, sp.cosh, sp.erf, sp.sin, sp.cos)
_RATE = sp.Dummy("s", positive=True)


def condition_2(model: Model) -> Verdict:
    claim = "C5 is finite for every M."
    unbounded = model.kind in ("real", "integers")
    if unbounded and (witness := heavy_tail(model, [sp.S.Zero, sp.S.One])):
        reason = "f exp(g^2/t^2) grows without bound along the outcomes, whatever t is."
        return refuted(reason, witness)
    if not _is_regular(model):
        return undecided("f is not proved positive with a score that has no pole.")
    regular = "f is positive, and g has no pole and only finite jumps."
    if model.kind == "interval" and not _is_regular_at_ends(model):
        return undecided("g is not proved to stay bounded towards the ends of the outcomes.")
    if not unbounded:
        return proved(claim, [regular, "The outcomes are compact, so C5 <= C2/sqrt(log 2) < oo."])
    if model.slope is not None:
        uniform = "The law of g(X; y) is the same for every y."
    elif lemma_1(model).status is Status.PROVED:
        uniform = "In an exponential family, y only shifts g and tilts f by exp(y T)."
    else:
        return undecided("The tails of g(X; y) could not be bounded uniformly in y.")
    steps = list(_light_tails(model))
    if len(steps) < 2:
        return undecided("The tails of g(X; y) could not be compared with those of f.")
    return proved(claim, [regular, uniform, *steps])


def heavy_tail(model: Model, places: list[sp.Expr]) -> Witness | None:
    """A y among `places` at which E exp(g^2/t^2) is infinite for every t."""
    f, g = model.formula, piecewise_score(model, model.formula)
    parameters = {s: span for s, span in restricted(model.region, f).items() if s not in (x, y)}
    points: list[Point] = [p | {y: at} for p in sample_points(parameters, 4) for at in places]
    for point in points:
        for end in (sp.oo, -sp.oo):
            if limit((sp.log(f) + _RATE * g**2).xreplace(point), x, end) is sp.oo:
                return model.witness(x, point | {x: end}, moment=sp.oo)
    return None


def _is_regular(model: Model) -> bool:
    for density in model.densities:
        pieces = model.pieces(density.formula)
        if not argue(density.formula, model.region).shows(ABOVE):
            return False
        for piece in pieces:
            slope = piece.formula.diff(y).xreplace(piece.changes)
            if not (_is_analytic(piece.formula) or has_no_pole(slope, piece.region)):
                return False
        for kink, *sides in joins(pieces):
            # This raises unless both one-sided slopes are finite.
            value_there(
                sp.Add(*(log_derivative(side) ** 2 for side in sides)), y, kink, model.region
            )
    return True


def _is_regular_at_ends(model: Model) -> bool:
    """Ends that never occur are outside the region, but g may blow up towards them."""
    span = model.region[x]
    closure = {**model.region, x: Range.closed(span.low, span.high)}
    if span.closed_ends:
        return True
    score = piecewise_score(model, model.formula)
    # A term in y alone is bounded, since g is so at x = 0.
    return has_no_pole(score.as_independent(x, as_Add=True)[1], closure)


def _is_analytic(f: sp.Expr) -> bool:
    """Whether f is an entire function over one of y alone. With no pole, its slope has none."""
    top, bottom = f.as_numer_denom()
    functions = (node.func in _ENTIRE for node in f.atoms(sp.Function, sp.Sum) if node.has(x, y))
    powers = (p for part in (top, bottom) for p in part.atoms(sp.Pow) if p.has(x, y))
    return (
        not bottom.has(x) and all(functions) and all(p.exp.is_Integer and p.exp > 0 for p in powers)
    )


def _light_tails(model: Model) -> Iterator[str]:
    """A step for each end of the outcomes at which E exp(g^2/t^2) converges for large t."""
    g = piecewise_score(model, model.formula).subs(y, 0)
    log_f = sp.log(model.formula.subs(y, 0))
    for end in (sp.oo, -sp.oo):
        if stays_bounded(g, x, end, model.region):
            yield f"As x tends to {end}, g(x; 0) = {shown(g)} stays bounded."
        elif stays_bounded(g**2 / log_f, x, end, model.region) and (
            limit(log_f / sp.log(x**2), x, end, model.region) is -sp.oo
        ):
            yield f"As x tends to {end}, g^2 = O(-log f), and f falls faster than any power."
