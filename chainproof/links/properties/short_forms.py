"""Shorten a guessed formula as a person would. The checker has yet to see the result."""

import itertools
from collections.abc import Iterator

import sympy as sp

from chainproof.expressions import formula as typed
from chainproof.expressions.translation import condition_of, primitive_term
from chainproof.prover.checker.domain import Domain
from chainproof.prover.search.points import seen_signs

logistic, Phi, phi = map(sp.Function, ("logistic", "Phi", "phi"))
_MOST_OPERATIONS, _MOST_PLACES, _SAMPLES = 250, 3, 40


def written_out(formula: sp.Expr) -> sp.Expr:
    """With the definitions of logistic, Phi and phi put in, which is the form that is checked."""
    formula = formula.replace(logistic, typed.logistic).replace(Phi, typed.Phi)
    return formula.replace(phi, lambda z: sp.exp(-(z**2) / 2) / sp.sqrt(2 * sp.pi))


def simplified(where: Domain, formula: sp.Expr) -> sp.Expr:
    """Without the branches that no sample of the domain takes, and with the rest shortened."""
    if isinstance(formula, sp.Piecewise):
        kept = []
        for value, test in formula.args:
            holds = {True} if test is sp.true else _seen_truths(where, test)
            if holds != {False}:
                kept.append(
                    (simplified(where, value), sp.true if holds == {True} else _in_logs(test))
                )
        return sp.Piecewise(*kept)
    if isinstance(formula, sp.Max | sp.Min):
        way = 1 if isinstance(formula, sp.Max) else -1
        parts = [simplified(where, part) for part in formula.args]
        for part in tuple(parts):
            gaps = (primitive_term(written_out(part - other)) for other in parts if other != part)
            if any(way not in seen_signs(where, gap, _SAMPLES) for gap in gaps):
                parts.remove(part)
        return formula.func(*parts, evaluate=False)
    if formula.is_Atom or sp.count_ops(formula) > _MOST_OPERATIONS:
        return formula
    merged = sp.powsimp(formula, combine="exp")
    plain = dict.fromkeys((merged, formula))
    named = (*_by_logistic(merged), *_by_normal(formula))
    best = min((*named, *plain, by_name(merged), *_by_hyperbolic(merged)), key=_length)
    top, bottom = sp.fraction(best)
    if bottom.is_Add and seen_signs(where, primitive_term(written_out(bottom)), _SAMPLES) == {-1}:
        return sp.Mul(-top, 1 / -bottom)
    return best


def _in_logs(test: sp.Basic) -> sp.Basic:
    """exp(a) <= exp(b) is a <= b."""
    is_of_powers = test.is_Relational and all(isinstance(side, sp.exp) for side in test.args)
    return test.func(*(side.exp for side in test.args)) if is_of_powers else test


def by_name(formula: sp.Expr) -> sp.Expr:
    """A sum of values of logistic or of Phi, written as one. Any other formula is kept."""
    terms = [min((term, *_by_logistic(term)), key=_length) for term in sp.Add.make_args(formula)]
    total = sp.Add(*terms).replace(sp.erf, lambda z: 2 * Phi(sp.expand(sp.sqrt(2) * z)) - 1)
    calls = (call for call in total.atoms(sp.Function) if call.func in (logistic, Phi))
    mirrored = total.xreplace({call: 1 - call.func(-call.args[0]) for call in calls})
    return min((total, sp.expand_mul(mirrored, deep=False), formula), key=_length)


def _length(formula: sp.Expr) -> int:
    return len(sp.sstr(formula, order="none").replace("logistic", "L"))


def _seen_truths(where: Domain, test: sp.Basic) -> set[bool]:
    term, signs = condition_of(test)
    return {sign in signs for sign in seen_signs(where, term, _SAMPLES)}


def _by_logistic(formula: sp.Expr) -> Iterator[sp.Expr]:
    """1/(1 + exp(z)) is logistic(-z), and exp(z) times that is logistic(z)."""
    formula = sp.factor_terms(formula, clear=False) if formula.is_Mul else formula
    sums = [factor for factor in sp.Mul.make_args(formula) if factor.as_base_exp()[0].is_Add]
    for factor in sums if len(sums) == 1 else ():
        base, power = factor.as_base_exp()
        logs = [term.exp if isinstance(term, sp.exp) else 0 for term in base.args]
        if power.is_Integer and power < 0 and len(logs) == 2 and base == sum(map(sp.exp, logs)):
            z = logs[1] - logs[0]
            for k in range(1 - power):
                rest = formula / factor * sp.exp(power * logs[0] - k * z)
                rest = sp.powsimp(rest, combine="exp")
                yield rest * logistic(z) ** k * logistic(-z) ** (-power - k)


def _by_hyperbolic(formula: sp.Expr) -> Iterator[sp.Expr]:
    """A quotient by a power of exp(2 z) - 1 is a polynomial in coth(z)."""
    coth = sp.Dummy()
    for power in sorted(sp.denom(formula).atoms(sp.exp), key=sp.default_sort_key)[:1]:
        for z in (power.exp / 2, power.exp):
            plain = formula.subs(sp.exp(2 * z), (coth + 1) / (coth - 1))
            if not plain.has(sp.exp) and (short := sp.cancel(plain)).is_polynomial(coth):
                yield sp.collect(sp.expand(short), coth, sp.factor).subs(coth, sp.coth(z))


def _by_normal(formula: sp.Expr) -> Iterator[sp.Expr]:
    """With Phi(z) or Phi(-z) for each erf, and phi(z) for the powers of exp(-z^2/2)."""
    places = {node: sp.expand(sp.sqrt(2) * node.args[0]) for node in formula.atoms(sp.erf)}
    if not 0 < len(places) <= _MOST_PLACES:
        return
    bells = {
        sp.exp(sp.expand(-sum(z**2 for z in group) / 2)): sp.Mul(*map(phi, group)) * scale
        for count, scale in ((1, sp.sqrt(2 * sp.pi)), (2, 2 * sp.pi), (3, sp.sqrt(2 * sp.pi) ** 3))
        for group in itertools.combinations_with_replacement(sp.ordered(places.values()), count)
    }
    # Unknowns stand for the values of Phi, whose arguments sympy would rearrange.
    areas = {node: sp.Dummy() for node in places}
    for way in (1, -1):
        plain = formula.xreplace({node: way * (2 * area - 1) for node, area in areas.items()})
        top, bottom = sp.fraction(sp.together(plain))
        rest, growth = sp.factor_terms(bottom).as_independent(sp.exp, as_Add=False)
        terms = sp.Add.make_args(sp.expand(top / growth))
        top = sp.Add(*(sp.powsimp(term, combine="exp").xreplace(bells) for term in terms))
        values = {areas[node]: Phi(way * z) for node, z in places.items()}
        yield (product := sp.factor((top / rest).xreplace(values)))
        # With the part that the denominator divides taken out, and either sign for the rest.
        free = top.xreplace(dict.fromkeys(top.atoms(phi), 0))
        if (whole := sp.cancel(free / rest)).free_symbols.isdisjoint(areas.values()):
            above, below = sp.fraction(sp.factor((top - free) / rest).xreplace(values))
            yield whole + above / below
        if len(places) == 1:
            # A polynomial in the ratio of phi to Phi, as the derivatives of log Phi are.
            (z,), ratio = places.values(), sp.Dummy()
            short = sp.factor(product.xreplace({phi(z): ratio * Phi(way * z)}))
            short = sp.Mul(*(sp.collect(factor, ratio) for factor in sp.Mul.make_args(short)))
            yield short.xreplace({ratio: phi(z) / Phi(way * z)})
