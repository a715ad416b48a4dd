"""Terms as text and as sympy expressions. Nothing is proved by either."""

import functools

import sympy as sp

from chainproof.expressions.logic import negation
from chainproof.expressions.terms import (
    FORMULAS,
    MINUS_ONE,
    NOUGHT,
    ONE,
    TOTALS,
    Condition,
    OutOfReachError,
    Term,
    factors,
    fresh,
    is_call,
    substitute,
    summands,
    tape,
)
from chainproof.expressions.translation import SIGNS

_MOST_NODES = 120
_RELATIONS = {signs: name.replace("==", "=") for name, signs in SIGNS.items()}


def text(term: Term) -> str:
    """The term as it would be typed, unless no reader would check it by eye."""
    return _written(term) if _is_short(term) else "(a long expression)"


def _is_short(term: Term) -> bool:
    # A sum's range and an entry's indices take many nodes, and few letters.
    return term.rank[0] <= _MOST_NODES * (4 if "entry" in term.kinds else 1)


def formula_text(formula: Term) -> str:
    """A formula in words. An array's owner may have a `phrase` for an entry that is above 0."""
    if not _is_short(formula):
        return "(a long statement)"
    match formula.op:
        case "test":
            (term,), signs = formula.args, formula.value
            phrases = getattr(term.value.owner, "phrases", {}) if term.op == "entry" else {}
            if signs in phrases:
                return phrases[signs].format(*map(_written, term.args), name=term.value.text)
            return condition_text(Condition(term, signs))
        case "all":
            return " and ".join(map(_clause, formula.args))
        case "every":
            body, index, low, high = _opened(formula)
            ends = [
                f" {word} {end}"
                for word, end in (("from", low), ("to", high))
                if end.op != "infinity"
            ]
            return f"for every {index}{''.join(ends)}, {formula_text(body)}"
        case "not" if formula.args[0].op == "all":
            *premises, last = formula.args[0].args
            return f"if {' and '.join(map(_clause, premises))}, then {formula_text(negation(last))}"
        case "not":
            return f"not {_clause(formula.args[0])}"
    return "true" if formula is ONE else "false"


def _clause(formula: Term) -> str:
    return formula_text(formula) if formula.op == "test" else f"({formula_text(formula)})"


def _opened(node: Term) -> tuple[Term, Term, Term, Term]:
    """With a letter for the bound variable that nothing else in it has."""
    taken = {variable.value.text for variable in node.free}
    letters = [node.value.value.text, *"jlmuvw"] if node.op == "integral" else "jklmuvw"
    index = fresh(next((letter for letter in letters if letter not in taken), "k'"))
    return substitute(node.args[0], {node.value: index}), index, node.args[1], node.args[2]


def condition_text(condition: Condition) -> str:
    """With what is subtracted moved to the right."""
    term, signs = condition
    if signs not in _RELATIONS:
        return f"{text(term)} {'has any sign' if signs else 'has no value'}"
    if not _is_short(term):
        return f"{text(term)} {_RELATIONS[signs]} 0"
    parts = summands(term)
    left = sum((part for part in parts if not _is_negated(part)), NOUGHT)
    right = sum((-part for part in parts if _is_negated(part)), NOUGHT)
    if not left.free and right.free:
        left, right, signs = right, left, frozenset(-sign for sign in signs)
    return f"{text(left)} {_RELATIONS[signs]} {text(right)}"


def _is_negated(term: Term) -> bool:
    first = factors(term)[0]
    return first.op == "number" and first.value < 0


def _written(term: Term) -> str:
    arguments = term.args
    match term.op:
        case "number":
            digits = str(term.value) if term.value.height_bits() < 2000 else "(a long number)"
            is_short = len(digits) <= 24 or term.value.height_bits() > 1000
            return digits if is_short else f"{float(term.value):.12g}..."
        case "variable":
            return term.value.text
        case "infinity":
            return "oo" if term.value > 0 else "-oo"
        case "add":
            first, *rest = sorted(summands(term), key=_is_negated)
            later = (f" - {_grouped(-t)}" if _is_negated(t) else f" + {_written(t)}" for t in rest)
            return _written(first) + "".join(later)
        case "multiply" | "power":
            return _quotient(term)
        case "entry":
            return f"{term.value.text}[{', '.join(map(_written, arguments))}]"
        case "test" | "all" | "not" | "every":
            return f"1[{formula_text(term)}]"
        case "cases":
            return _cases(*arguments)
        case "call" if term.value == "root":
            base, degree = arguments
            return (
                f"sqrt({_written(base)})" if degree.value == 2 else f"{_tight(base)}^(1/{degree})"
            )
        case "call":
            name, listed = term.value.replace("bessel", "besseli"), map(_written, arguments[::-1])
            return f"{name}({', '.join(listed)})" if arguments else name
    if term.op in TOTALS:
        body, index, low, high = _opened(term)
        if body.op in FORMULAS:
            return f"#{{{index} from {low} to {high}: {formula_text(body)}}}"
        return f"{term.op.title()}({_written(body)}, ({index}, {low}, {high}))"
    return term.op


def _cases(test: Term, below: Term, at: Term, above: Term) -> str:
    if (below, at, above) in ((-test, NOUGHT, test), (MINUS_ONE, NOUGHT, ONE)):
        return f"{'abs' if above is test else 'sign'}({_written(test)})"
    if test.op in FORMULAS:
        return f"({_written(above)} if {formula_text(test)}, else {_written(at)})"
    if below is above:
        return f"({_written(at)} if {_written(test)} = 0, else {_written(above)})"
    branches = ", ".join(map(_written, (below, at, above)))
    return f"({branches} as {_written(test)} is below, at or above 0)"


def _quotient(term: Term) -> str:
    if _is_negated(term):
        return f"-{_grouped(-term)}"
    above, below = [], []
    for factor in factors(term):
        if factor.op == "number" and factor.value.height_bits() < 64:
            above += [str(factor.value.p)] * (factor.value.p != 1)
            below += [str(factor.value.q)] * (factor.value.q != 1)
        elif factor.op == "power":
            exponent = f"^{abs(factor.value)}" if factor.value != -1 else ""
            (above if factor.value > 0 else below).append(_tight(factor.args[0]) + exponent)
        else:
            above.append(_grouped(factor))
    top, bottom = "*".join(above) or "1", "*".join(below)
    return top if not below else f"{top}/{bottom}" if len(below) == 1 else f"{top}/({bottom})"


def _grouped(term: Term) -> str:
    return f"({_written(term)})" if term.op == "add" else _written(term)


def _tight(term: Term) -> str:
    plain = term.op in ("variable", "call", "cases", "entry", *TOTALS) or _written(term).isdigit()
    return _written(term) if plain else f"({_written(term)})"


@functools.lru_cache(maxsize=2**12)
def expression_of(term: Term) -> sp.Expr:
    """Sympy rearranges what it builds, so what must be right is compiled again and checked."""
    try:
        return _built(term, [expression_of(argument) for argument in term.args])
    except (TypeError, ValueError):
        raise OutOfReachError from None


def _built(term: Term, arguments: list[sp.Expr]) -> sp.Expr:
    match term.op:
        case "number":
            return sp.Rational(int(term.value.p), int(term.value.q))
        case "variable":
            name = term.value
            return name.owner if isinstance(name.owner, sp.Symbol) else _dummy(term)
        case "infinity":
            return term.value * sp.oo
        case "add":
            return sp.Add(*arguments)
        case "multiply":
            return sp.Mul(*arguments)
        case "power":
            return arguments[0] ** term.value
        case "cases":
            test, below, at, above = arguments
            return sp.Piecewise((below, test < 0), (above, test > 0), (at, True))
        case "sum":
            return sp.Sum(arguments[0], (expression_of(term.value), *arguments[1:]))
        case "call" if not any(map(_is_astronomical, tape(*term.args))):
            return _called(term.value, *arguments)
    raise OutOfReachError


def _is_astronomical(node: Term) -> bool:
    """To learn its sign, sympy would compute millions of digits."""
    return is_call(node, "exp") and node.args[0].op == "number" and abs(node.args[0].value) > 10**5


@functools.cache
def _dummy(variable: Term) -> sp.Dummy:
    return sp.Dummy(variable.value.text, real=True, integer=variable.value.whole or None)


def _called(name: str, *arguments: sp.Expr) -> sp.Expr:
    match name, arguments:
        case _, ():
            return getattr(sp, name)
        case "root", (base, degree):
            return base ** (1 / degree)
        case "real_power", (base, exponent):
            return base**exponent
        case "erfcx", (z,):
            return sp.exp(z**2) * sp.erfc(z)
        # Sympy would write out a factorial or a harmonic number, whatever its size.
        case "loggamma" | "polygamma", (z, *_) if z.is_Rational and z > 400:
            return getattr(sp, name)(*reversed(arguments), evaluate=False)
        case "loggamma", (z,):
            return sp.log(sp.gamma(z))
    return getattr(sp, name.replace("bessel", "besseli"))(*reversed(arguments))
