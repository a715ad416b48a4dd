"""Terms and users' text as Coq source. One text serves as a real term and as a `formula`."""

import textwrap
from collections.abc import Iterable

from chainproof.expressions.terms import Term, UnsupportedError, factors

_FUNCTIONS = {
    **{name: name for name in ("exp", "sinh", "cosh", "tanh")},
    "log": "ln",
    "pi": "PI",
    "real_power": "Rpower",
}
_DESCRIPTIONS = {"cases": "cases or a kink", "sum": "a sum"}


def coq_text(term: Term) -> str:
    """The term in the syntax of Coq's real numbers.

    >>> from chainproof.expressions.terms import call, variable
    >>> coq_text(1 / (call("exp", -variable("y") / 2) + 1))
    '1 / (exp (- y / 2) + 1)'
    """
    match term.op:
        case "variable":
            return term.value.text
        case "add":
            first, *rest = sorted(term.args, key=_is_negated)
            later = (f" - {_factor(-t)}" if _is_negated(t) else f" + {_factor(t)}" for t in rest)
            return coq_text(first) + "".join(later)
        case "number" | "multiply" | "power":
            return _quotient(term)
        case "call" if term.value == "root":
            return f"Rpower {argument(term.args[0])} {argument(1 / term.args[1])}"
        case "call" if term.value in _FUNCTIONS:
            return " ".join([_FUNCTIONS[term.value], *map(argument, term.args)])
    raise UnsupportedError(term.value if term.op == "call" else _DESCRIPTIONS.get(term.op, term.op))


def argument(term: Term) -> str:
    """The term as it may follow a function's name."""
    text = coq_text(term)
    return text if text.isalnum() else f"({text})"


def listed(texts: Iterable[str]) -> str:
    return f"[{'; '.join(texts)}]"


def _is_negated(term: Term) -> bool:
    first = factors(term)[0]
    return first.op == "number" and first.value < 0


def _factor(term: Term) -> str:
    return f"({coq_text(term)})" if term.op == "add" else coq_text(term)


def _quotient(term: Term) -> str:
    """Each divisor stands alone, since Coq must know of each that it is not 0."""
    if _is_negated(term):
        return f"- {_factor(-term)}"
    above, below = [], []
    for factor in factors(term):
        if factor.op == "number":
            above += [str(factor.value.p)] * (factor.value.p != 1)
            below += [str(factor.value.q)] * (factor.value.q != 1)
        elif factor.op == "power":
            base, power = factor.args[0], abs(factor.value)
            text = coq_text(base) if base.op == "call" and power == 1 else argument(base)
            (above if factor.value > 0 else below).append(text + f" ^ {power}" * (power > 1))
        else:
            above.append(_factor(factor))
    return " / ".join([" * ".join(above) or "1", *below])


def comment_text(text: str) -> str:
    """Text that cannot end a comment, open another, or start a string inside one."""
    plain = text.encode("unicode_escape").decode().replace('"', "'")
    return plain.replace("(*", "( *").replace("*)", "* )")


def wrapped(source: str) -> str:
    """Break long lines at spaces, which changes nothing for Coq."""
    wrapper = textwrap.TextWrapper(
        100, subsequent_indent=" " * 6, break_long_words=False, break_on_hyphens=False
    )
    return "".join(wrapper.fill(line) + "\n" for line in source.splitlines())
