"""Prove the sign of an expression all over a region, by the first argument that works."""

import contextlib
import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import sympy as sp

from chainproof.symbolic.algebra import OutOfReachError, factored, quotient, size
from chainproof.symbolic.asymptotics import limit
from chainproof.symbolic.branches import KINKS, branches, has_kinks, inside
from chainproof.symbolic.evident import (
    ABOVE,
    BELOW,
    UNKNOWN,
    ZERO,
    Signs,
    ball_sign,
    evident_signs,
    is_mixed,
    times,
    value_at,
)
from chainproof.symbolic.regions import Range, Region, restricted, sample_points, symbols_of
from chainproof.symbolic.scan import scan_box, scan_line

_RELATIONS = {ABOVE: "> 0", BELOW: "< 0", ZERO: "= 0", ABOVE | ZERO: ">= 0", BELOW | ZERO: "<= 0"}
# How many times an argument may rest on the sign of a derivative.
_DEPTH = 2


class Argument(NamedTuple):
    """The signs that an expression may take, and the steps that rule out the others."""

    signs: Signs = UNKNOWN
    steps: tuple[str, ...] = ()

    def shows(self, allowed: Signs) -> bool:
        return self.signs <= allowed


_SEEN_TO_CHANGE = Argument(UNKNOWN, ("It takes both signs.",))


def shown(expression: sp.Basic) -> str:
    """An expression as text, cut short if no reader would check it by eye."""
    if sum(1 for _ in zip(sp.preorder_traversal(expression), range(400), strict=False)) == 400:
        return "(a long expression)"
    text = str(expression)
    return text if len(text) <= 200 else f"{text[:160]} ..."


def statement(expression: sp.Expr, signs: Signs) -> str:
    return f"{shown(expression)} {_RELATIONS.get(signs, 'may take either sign')}"


def argue(expression: sp.Expr, region: Region, strict: bool = True) -> Argument:
    """The signs of an expression, which is also proved to be defined all over the region.

    At a removable singularity it is taken to have its limit. Unless `strict`, no effort is spent
    on ruling out 0.
    """
    region = restricted(region, expression)
    if not expression.has(sp.Piecewise) and is_defined(expression, region):
        argument = _smooth(expression, region, strict, _DEPTH)
        if not (expression.has(*KINKS) and _falls_short(argument.signs, strict)):
            return argument
    for variable in sorted(region, key=lambda symbol: region[symbol].bounded):
        if has_kinks(expression, variable):
            with contextlib.suppress(OutOfReachError):
                return _by_cases(_kink_cases(expression, variable, region, strict))
    return Argument()


def is_defined(expression: sp.Expr, region: Region) -> bool:
    """Whether each function in the expression is proved to stay where it is continuous."""
    for node in expression.atoms(sp.Function, sp.Pow, sp.Sum):
        if not node.free_symbols <= expression.free_symbols or node.is_number:
            continue
        if isinstance(node, sp.Sum):
            if not _converges(node, region):
                return False
        elif not all(argue(e, region, 0 not in s).shows(s) for e, s in _requirements(node)):
            return False
    return True


def domain_edges(expression: sp.Expr) -> Iterator[sp.Expr]:
    """Parts at whose zeros a function in the expression is defined but has no derivative."""
    for node in expression.atoms(sp.Function, sp.Pow):
        yield from (part for part, allowed in _requirements(node) if 0 in allowed)


def has_no_pole(expression: sp.Expr, region: Region) -> bool:
    """Whether it is proved to be defined and finite at each point of the region."""
    poles = (p.base for p in expression.atoms(sp.Pow) if p.exp.is_negative)
    plainly = not expression.has(sp.Piecewise) and is_defined(expression, region)
    if plainly and all(argue(pole, region).signs in (ABOVE, BELOW) for pole in poles):
        return True
    # A sign is proved only of what has no pole.
    return not is_mixed(argue(expression, region, strict=False).signs) or argue(
        1 + expression**2, region
    ).shows(ABOVE)


def _requirements(node: sp.Expr) -> Iterator[tuple[sp.Expr, Signs]]:
    if node.is_Pow and node.exp.is_Integer:
        return
    z = node.args[0]
    if node.is_Pow:
        yield z, ABOVE | ZERO if node.exp.is_positive or node.exp.is_Rational else ABOVE
    elif isinstance(node, sp.log | sp.gamma | sp.loggamma):
        yield z, ABOVE
    elif isinstance(node, sp.tan):
        yield sp.cos(z) ** 2, ABOVE
    elif isinstance(node, sp.asin | sp.acos | sp.atanh):
        yield 1 - z**2, ABOVE if isinstance(node, sp.atanh) else ABOVE | ZERO
    elif isinstance(node, sp.acosh | sp.factorial):
        yield (z - 1, ABOVE | ZERO) if isinstance(node, sp.acosh) else (z + 1, ABOVE)
    for inner in (power for part in node.args for power in part.atoms(sp.Pow)):
        if inner.exp.is_negative and not inner.base.is_number:
            yield inner.base**2, ABOVE


def _converges(node: sp.Sum, region: Region) -> bool:
    """The root test, at each infinite end."""
    index, *ends = node.limits[0]
    root = sp.log(sp.Abs(node.function)) / sp.Abs(index)
    limits = [limit(root, index, end, region) for end in ends if end.is_infinite]
    return all(v is -sp.oo or (v is not None and evident_signs(v, region) == BELOW) for v in limits)


def _kink_cases(
    expression: sp.Expr, variable: sp.Symbol, region: Region, strict: bool
) -> Iterator[tuple[str, Argument]]:
    pieces = branches(expression, variable, region)
    for span, formula in pieces:
        part, changes = inside(span, variable, region)
        yield f"{variable} in {span}", argue(formula.xreplace(changes), part, strict)
    for point in [piece.span.low for piece in pieces[1:]] + region[variable].closed_ends:
        yield (
            f"{variable} = {point}",
            argue(value_there(expression, variable, point, region), region),
        )


def value_there(
    expression: sp.Expr, variable: sp.Symbol, point: sp.Expr, region: Region
) -> sp.Expr:
    """The value at a point, or at a removable singularity the limit."""
    value = expression.subs(variable, point)
    if not value.has(sp.nan, sp.zoo, sp.oo, -sp.oo):
        return value
    span = region.get(variable, Range())
    sides = [side for side, end in ((1, span.high), (-1, span.low)) if end != point]
    limits = {limit(expression, variable, point, region, side) for side in sides}
    if len(limits) > 1 or (value := limits.pop()) is None or value.is_infinite:
        raise OutOfReachError
    return value


def _by_cases(cases: Iterable[tuple[str, Argument]]) -> Argument:
    signs, steps = Signs(), []
    for name, argument in cases:
        signs |= argument.signs
        if is_mixed(signs):
            return Argument()
        steps += [f"For {name}: {step}" for step in argument.steps]
    return Argument(signs, tuple(steps))


def _falls_short(signs: Signs, strict: bool) -> bool:
    return is_mixed(signs) or (strict and len(signs) > 1)


def _smooth(expression: sp.Expr, region: Region, strict: bool, depth: int) -> Argument:
    return _remembered(expression, tuple(restricted(region, expression).items()), strict, depth)


@functools.lru_cache(maxsize=4096)
def _remembered(
    expression: sp.Expr, ranges: tuple[tuple[sp.Symbol, Range], ...], strict: bool, depth: int
) -> Argument:
    region = dict(ranges)
    best = _by_coefficients(expression, region)
    if not _falls_short(best.signs, strict) or not region or expression.has(*KINKS):
        return best
    seen = {ball_sign(value_at(expression, p, 128)) for p in sample_points(region, 24)}
    if {-1, 1} <= seen or (0 in seen and not is_mixed(best.signs)):
        return best
    first = [_by_factors, _by_balls]
    if size(factored(expression)) > 2 * size(expression):
        first.reverse()
    for method in (*first, _by_fewer_variables, _by_halves, _by_derivative):
        with contextlib.suppress(OutOfReachError):
            argument = method(expression, region, strict, depth)
            if not is_mixed(argument.signs) or argument is _SEEN_TO_CHANGE:
                return argument
    return best


def _by_coefficients(expression: sp.Expr, region: Region) -> Argument:
    signs = evident_signs(expression, region)
    if is_mixed(signs) or expression.is_Atom:
        return Argument(signs)
    if signs == ZERO:
        return Argument(signs, (f"{shown(expression)} cancels to 0.",))
    if not region:
        return Argument(signs, (f"{statement(expression, signs)}, in ball arithmetic.",))
    reason = "each factor is a polynomial whose coefficients have one sign on its atoms' ranges"
    return Argument(signs, (f"{statement(expression, signs)}: {reason}.",))


def _by_factors(expression: sp.Expr, region: Region, strict: bool, depth: int) -> Argument:
    factors = quotient(expression).factors
    signs, steps = ABOVE, [f"It factors as {shown(factored(expression))}."]
    for factor, power in factors:
        if factor == expression:
            raise OutOfReachError
        part = _smooth(factor, region, strict or power < 0, depth)
        own = part.signs if power % 2 else Signs(map(abs, part.signs))
        if is_mixed(own) or (power < 0 and 0 in own):
            raise OutOfReachError
        signs = times(signs, own)
        if evident_signs(factor, region) != part.signs:
            steps += part.steps
    return Argument(
        signs, (*steps, f"With the evident signs of the rest, it is {_RELATIONS[signs]}.")
    )


def _by_balls(expression: sp.Expr, region: Region, strict: bool, depth: int) -> Argument:
    if len(region) == 1:
        sightings = scan_line(expression, *next(iter(region.items())))
    elif len(region) <= 3 and all(span.bounded for span in region.values()):
        sightings = scan_box(expression, region)
    else:
        raise OutOfReachError
    signs, remarks = Signs(), []
    for sighting in sightings:
        if sighting.sign is None:
            raise OutOfReachError
        signs |= {sighting.sign}
        remarks += [sighting.remark] * bool(sighting.remark)
        if is_mixed(signs):
            return _SEEN_TO_CHANGE
    return Argument(signs, (f"{statement(expression, signs)}: {'; '.join(remarks)}.",))


def common_arguments(expression: sp.Expr) -> Iterator[tuple[sp.Expr, sp.Symbol, sp.Expr]]:
    """Ways to write it in fewer symbols: an inner part, its new name, and the new expression."""
    nodes = expression.atoms(sp.Function, sp.Pow)
    parts = {a.as_content_primitive()[1] for n in nodes for a in n.args if isinstance(a, sp.Expr)}
    z = sp.Symbol(
        "z" + "'" * (1 + max(s.name.count("'") for s in expression.free_symbols)), real=True
    )
    for part in sorted((p for p in parts if len(p.free_symbols) > 1), key=sp.default_sort_key)[:6]:
        for variable in reversed(symbols_of(part)):
            slope = part.diff(variable)
            if slope != 0 and not slope.has(variable) and variable in expression.free_symbols:
                changed = expression.subs(variable, (z - part.subs(variable, 0)) / slope)
                changed = changed if len(changed.free_symbols) == 1 else factored(changed)
                if len(changed.free_symbols) < len(expression.free_symbols):
                    yield part, z, changed


def _by_fewer_variables(expression: sp.Expr, region: Region, strict: bool, depth: int) -> Argument:
    for part, z, changed in common_arguments(expression):
        signs = evident_signs(part, region)
        span = Range(*(way * sp.oo if way in signs else sp.S.Zero for way in (-1, 1)))
        span = span if 0 not in signs else Range.closed(span.low, span.high)
        argument = _smooth(changed, {**region, z: span}, strict, depth)
        if not is_mixed(argument.signs):
            return Argument(argument.signs, (f"Write {z} for {part}.", *argument.steps))
    raise OutOfReachError


def _by_halves(expression: sp.Expr, region: Region, strict: bool, depth: int) -> Argument:
    """Factors that change sign together, such as y and sinh(y), tend to do so at 0."""
    variable = next((v for v in reversed(list(region)) if region[v].surrounds(0)), None)
    if variable is None:
        raise OutOfReachError

    def cases() -> Iterator[tuple[str, Argument]]:
        for half in region[variable].split(sp.S.Zero):
            part = {**region, variable: half}
            yield f"{variable} in {half}", _smooth(expression, part, strict, depth)
        middle = value_there(expression, variable, sp.S.Zero, region)
        yield f"{variable} = 0", _smooth(middle, region, strict, depth)

    return _by_cases(cases())


def _by_derivative(expression: sp.Expr, region: Region, strict: bool, depth: int) -> Argument:
    """A function that moves away from 0, and starts on the right side of it."""
    for variable, span in region.items() if depth else ():
        slope = _smooth(expression.diff(variable), region, True, depth - 1)
        if is_mixed(slope.signs):
            continue
        for end, inward, is_open in ((span.low, 1, span.open_low), (span.high, -1, span.open_high)):
            start = limit(expression, variable, end, region, inward)
            if start is None or start.is_infinite:
                continue
            at_end = _smooth(start, region, strict, depth - 1)
            change = times(slope.signs, Signs({inward} if is_open else {inward, 0}))
            if not is_mixed(at_end.signs | change):
                signs = Signs(a or b for a in at_end.signs for b in change)
                claim = f"{statement(expression, signs)}: it is monotone in {variable}"
                steps = (*slope.steps, f"{claim}, from the limit {shown(start)} at {end}.")
                return Argument(signs, (*at_end.steps, *steps))
    raise OutOfReachError
