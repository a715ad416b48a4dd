"""Find the formulas in what a check computed, which is plain text, and write them in LaTeX.

Only letters, numbers and signs from a fixed list are translated, so the text gains no commands.
"""

import itertools
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import sympy as sp

from chainproof.claims.results import value_text
from chainproof.errors import InputError
from chainproof.expressions.formula import parse_formula
from chainproof.runtime.display import printable

_GREEK = "alpha|beta|delta|Delta|kappa|lambda|mu|sigma|tau|theta|Phi|Omega|pi"
_FUNCTIONS = {name: rf"\{name}" for name in ("sqrt", "log", "exp", "min", "max")} | {
    name: rf"\mathrm{{{name}}}" for name in ("erf", "erfc", "logistic", "floor", "Abs")
}
_NAMES = {"eps": r"\varepsilon", "oo": r"\infty", "np": "np", **_FUNCTIONS} | {
    name: rf"\{name}" for name in _GREEK.split("|")
}
_EQUATION = re.compile(r"\bEq\(([^,]+), ((?:[^(),]|\([^(),]*\))+)\)")
_SIGNS = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne", "->": r"\to", "**": "^", "*": r"\,"}
_TOKEN = re.compile(r"[A-Za-z]\w*|\d+(?:[.,]\d+)*(?:e[-+]\d+)?|\*\*|[<>!]=|->|\S", re.ASCII)
_LETTER = re.compile(rf"([A-Za-z]|{_GREEK})(?:_?(\d+)|_([A-Za-z]))?")
_OPERATOR = re.compile(r"[-+*/^=<>]|\*\*|[<>!]=|->")
_REFERENCE = re.compile(r"\(\d+\.\d+\)")
_LONGEST = 300


def computed(text: object, words: Callable[[str], str], formula: Callable[[str], str]) -> str:
    """Pass the prose through `words`, and each formula, as LaTeX, through `formula`."""
    pieces, text = [], _EQUATION.sub(r"\1 = \2", printable(str(text)))
    for clause in re.split(r"((?<=[^\s(])[.:](?= |$)|,(?= [a-z]{2}|$))", text):
        for is_formula, group in itertools.groupby(_words(clause), key=lambda word: word[0]):
            run = "".join(word for _, word in group)
            core = run.strip(" ,;")
            if is_formula and (latex := _latex(core)):
                before, _, after = run.partition(core)
                pieces += [words(before), formula(latex), words(after)]
            else:
                pieces.append(words(run))
    return "".join(pieces)


def _words(clause: str) -> Iterator[tuple[bool, str]]:
    """Each word, and whether it could be part of a formula."""
    parts = re.findall(r"[^ ]+ *| +", clause)
    for before, word, after in zip(["", *parts], parts, [*parts[1:], ""], strict=False):
        if word.strip() in ("a", "A", "I"):
            yield any(_OPERATOR.fullmatch(near.strip()) for near in (before, after)), word
        else:
            # A word of unknown meaning is a name only beside a product or a power.
            tokens = _TOKEN.findall(word)
            is_known = all(map(_token, tokens)) and (
                not any(map(_is_word, tokens)) or bool(re.search(r"[*^]", word))
            )
            yield is_known and not _REFERENCE.search(word), word


def _is_word(token: str) -> bool:
    is_name = token.isascii() and token[0].isalpha()
    return is_name and token not in _NAMES and not _LETTER.fullmatch(token)


def _token(token: str) -> str | None:
    if _is_word(token):
        return r"\mathrm{" + token.replace("_", r"\_") + "}"
    if letter := _LETTER.fullmatch(token):
        index = letter[2] or letter[3]
        return _NAMES.get(letter[1], letter[1]) + (f"_{{{index}}}" if index else "")
    if token[0] in "0123456789":
        number = re.sub(r"e\+?(-?)0*(\d+)", r"\\times 10^{\1\2}", token)
        return re.sub(r"[\d.]+,[\d.,]+", r"\\text{\g<0>}", number)
    return (_NAMES | _SIGNS).get(token, token if token in "+-/^=<>()|,;" else None)


def _latex(text: str) -> str | None:
    """None for a lone number or letter, and for what is not a whole formula."""
    tokens = _TOKEN.findall(text)
    if text in ("<=", ">="):
        return _SIGNS[text]
    if not tokens or len(text) > _LONGEST:
        return None
    if tokens[-1] in _FUNCTIONS or _OPERATOR.fullmatch(tokens[-1]):
        return None
    if tokens[0] != "-" and _OPERATOR.fullmatch(tokens[0]):
        return None
    if not any(_OPERATOR.fullmatch(t) or _token(t) != t for t in tokens if not t[0].isdigit()):
        return None
    groups: list[list[str]] = [[]]
    for token, following in zip(tokens, [*tokens[1:], ""], strict=True):
        # Side by side, a/b*c would read as a/(bc), and 2*3 as 23.
        needs_dot = token == "*" and (following[0].isdigit() or "/" in groups[-1])
        piece = r"\cdot" if needs_dot else str(_token(token))
        if token in ("^", "**", "sqrt") and not re.match(r"[\w(]", following):
            return None
        if token == "(":
            groups.append([])
            continue
        if token == ")":
            if len(groups) == 1:
                return None
            inner = " ".join(groups.pop())
            piece = inner if groups[-1][-1:] in (["^"], [r"\sqrt"]) else f"({inner})"
        row = groups[-1]
        if row[-1:] == ["^"] and piece in (r"\sqrt", r"\log", r"\exp"):
            return None
        if row[-1:] == ["^"]:
            row[-2:] = [f"{{{row[-2]}}}^{{{piece}}}" if len(row) > 1 else piece]
        elif row[-1:] == [r"\sqrt"]:
            row[-1] += f"{{{piece}}}"
        else:
            row.append(piece)
    return " ".join(groups[0]) if len(groups) == 1 else None


def witness_text(
    witness: Mapping[str, Any], words: Callable[[str], str], formula: Callable[[str], str]
) -> str:
    """A witness on one line. An expression with its limit is simplified and set as a limit."""
    rest, parts = dict(witness), []
    if limit := _limit(rest):
        rest = {k: v for k, v in rest.items() if k not in ("expression", "variable", "limit")}
    for name, value in rest.items():
        parts.append(computed(f"{name} = {value_text(value)}", words, formula))
    if limit:
        parts.append(words("the expression tested is ") + formula(limit))
    return words("; ").join(parts)


def _limit(witness: Mapping[str, Any]) -> str | None:
    texts = [str(witness.get(key, "")) for key in ("expression", "limit", "variable")]
    names = {name for text in texts for name in _TOKEN.findall(text) if _LETTER.fullmatch(name)}
    symbols = {name: sp.Symbol(name, positive=True) for name in names}
    symbols |= {"E": sp.E, "pi": sp.pi, "eps": sp.Symbol("varepsilon", positive=True)}
    try:
        expression, variable = (parse_formula(text, symbols) for text in texts[::2])
        is_infinite = texts[1] in ("oo", "-oo")
        limit = _latex(texts[1]) if is_infinite else sp.latex(parse_formula(texts[1], symbols))
    except InputError:
        return None
    written = sp.latex(sp.powsimp(expression), fold_frac_powers=True)
    if not expression.has(variable):
        return written
    return rf"{written} \to {limit} \text{{ as }} {sp.latex(variable)} \to \infty"
