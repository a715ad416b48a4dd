"""Find the formulas in what a check computed, which is plain text, and write them in LaTeX.

Only letters, numbers and signs from a fixed list are translated, so the text gains no commands.
"""

import functools
import itertools
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import sympy as sp

from chainproof.claims.results import witness_parts
from chainproof.runtime.display import printable

Names = Mapping[str, str]

_GREEK = "alpha|beta|gamma|delta|Delta|kappa|lambda|mu|nu|rho|sigma|tau|theta|phi|Phi|Omega|pi|xi"
_TEX_FUNCTIONS = "sqrt|log|exp|min|max|sin|cos|sinh|cosh|tanh"
_FUNCTIONS = {name: rf"\{name}" for name in _TEX_FUNCTIONS.split("|")}
_NAMES = {
    "eps": r"\varepsilon",
    "oo": r"\infty",
    "np": "np",
    "Var": r"\mathrm{Var}\,",
    **_FUNCTIONS,
} | {name: rf"\{name}" for name in _GREEK.split("|")}
# The words that the prover writes inside a formula's brackets.
_JOINS = re.compile("if|then|else|and|or|not|in|for|every|from|to|as|is|below|at|above")
_SIGNS = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne", "->": r"\to", "~": r"\sim", "**": "^"}
_SIGNS |= {sign: sign for sign in "+-*/^=<>"}
_CLOSING = {"(": ")", "[": "]", "#{": "}"}
_MARKS = {*"|,;:", *_CLOSING, *_CLOSING.values()}
_TOKEN = re.compile(r"[A-Za-z]\w*'*|\d+(?:[.,]\d+)*(?:e[-+]\d+)?|\*\*|[<>!]=|->|#\{|\S", re.ASCII)
_LETTER = re.compile(rf"([A-Za-z]|{_GREEK})(?:_?(\d+)|_([A-Za-z]|max|min))?")
# A symbol that stands for a function of another is named after both, as log_D is.
_APPLIED = re.compile(r"(sqrt|log)_([A-Za-z]\w*)")
# A word of unknown meaning is a name only beside a product or a power, or with an argument.
_NAMING = re.compile(r"[*^]|\w\[|#\{|\w\((?!s\))")
# The number of an equation, an option, or a word that starts with a sign such as <.
_NO_FORMULA = re.compile(r"(?<!\w)\(\d+\.\d+\)|^--|^[<>=+]+\w")
_MOST_WORDS, _LONGEST_EXPONENT = 150, 60
_EPS = {sp.Symbol("eps", real=True): sp.Symbol("varepsilon", real=True)}


def computed(
    text: object,
    words: Callable[[str], str],
    formula: Callable[[str], str],
    names: Names | None = None,
) -> str:
    """Pass the prose through `words`, and each formula, as LaTeX, through `formula`.

    `names` gives the LaTeX of further names, such as a link's parameters.
    """
    pieces = _pieces(printable(str(text)), tuple((names or {}).items()))
    return "".join((formula if is_formula else words)(piece) for is_formula, piece in pieces)


@functools.lru_cache(maxsize=4096)
def _pieces(text: str, names: tuple[tuple[str, str], ...]) -> list[tuple[bool, str]]:
    pieces, known = [], _NAMES | dict(names)
    plain = re.sub(r"(?:^|(?<=[=,] )|(?<=\[)|(?<=\bis ))(-?)inf\b(?! \w)", r"\1oo", text)
    for is_formula, group in itertools.groupby(_words(plain, known), lambda word: word[0]):
        run = "".join(word for _, word in group)
        core = run.strip(" ,;")
        # A bracket of the prose may begin or end beside a formula.
        surplus = core.count("(") - core.count(")")
        core = core.removeprefix("(" * surplus).removesuffix(")" * -surplus)
        if is_formula and (latex := _latex(_TOKEN.findall(core), known)):
            before, _, after = run.partition(core)
            pieces += [(False, before), (True, latex), (False, after)]
        else:
            pieces.append((False, run))
    return pieces


def _words(text: str, known: Names) -> Iterator[tuple[bool, str]]:
    """Each word, and whether it could be part of a formula. A formula's bracket is one word."""
    parts, start = re.findall(r"[^ ]+ *| +", text), 0
    while start < len(parts):
        ahead = parts[start : start + _MOST_WORDS]
        depths = itertools.accumulate(
            sum(map(part.count, "([{")) - sum(map(part.count, ")]}")) for part in ahead
        )
        length = next((k for k, depth in enumerate(depths, 1) if depth <= 0), 1)
        if not _is_formula("".join(ahead[:length]).rstrip(" .:,"), known):
            length = 1
        whole = "".join(ahead[:length])
        word = whole.rstrip(" .:,")
        near = {part.strip() for part in parts[max(start - 1, 0) : start + 2]}
        is_prose = word.lstrip("(") in ("a", "A", "I") and near.isdisjoint(_SIGNS)
        is_stop = whole.strip() != word
        if word.startswith("(") and ", " in word and " = " in word and not _NAMING.search(word[:2]):
            # A list of values is an aside, unless a sign joins it to what comes before.
            yield not near.isdisjoint(_SIGNS.keys() - {"="}) or parts[start - 1] == "= ", ""
        yield _is_formula(word, known) and not is_prose, word if is_stop else whole
        if is_stop:
            yield False, whole.removeprefix(word)
        start += length


def _is_formula(word: str, known: Names) -> bool:
    tokens = _TOKEN.findall(word)
    if _NO_FORMULA.search(word) or not all(_token(token, known) for token in tokens):
        return False
    if " " not in word.strip():
        is_plain = not any(_is_word(token, known) for token in tokens)
        return (is_plain and not word.startswith("[")) or bool(_NAMING.search(word))
    strange = [_is_word(token, known) and not _JOINS.fullmatch(token) for token in tokens]
    beside = zip(strange, ["", *tokens], [*tokens[1:], ""], strict=False)
    is_phrase = any(odd and {*_SIGNS, *_MARKS}.isdisjoint(sides) for odd, *sides in beside)
    return not is_phrase and bool(_NAMING.search(word) or not any(strange))


def _is_word(token: str, known: Names) -> bool:
    name = re.sub("^(sqrt_|log_)+(?=[A-Za-z])", "", token.rstrip("'"))
    return name.isascii() and name[:1].isalpha() and not (name in known or _LETTER.fullmatch(name))


def _token(token: str, known: Names) -> str | None:
    name = token.rstrip("'")
    primes = token.removeprefix(name)
    if name in known:
        return known[name] + primes
    if _is_word(token, known):
        escaped = name.replace("_", r"\_")
        return rf"\text{{ {name} }}" if _JOINS.fullmatch(name) else rf"\mathrm{{{escaped}}}{primes}"
    if applied := _APPLIED.fullmatch(name):
        inner = _token(applied[2], known)
        return (rf"\sqrt{{{inner}}}" if applied[1] == "sqrt" else rf"(\log {inner})") + primes
    if letter := _LETTER.fullmatch(name):
        index = letter[2] or _FUNCTIONS.get(letter[3], letter[3])
        return _NAMES.get(letter[1], letter[1]) + (f"_{{{index}}}" if index else "") + primes
    if token[0] in "0123456789":
        number = re.sub(r"e\+?(-?)0*(\d+)", r"\\times 10^{\1\2}", token)
        return re.sub(r"[\d.]+,[\d.,]+", r"\\text{\g<0>}", number)
    return _SIGNS.get(token, token if token in _MARKS else None)


def _latex(tokens: Sequence[str], known: Names) -> str | None:
    """None for mere numbers, and for what is not a whole formula."""
    has_letters = any(token[0].isalpha() for token in tokens)
    has_signs = any(token in _SIGNS and token not in "-/" for token in tokens)
    if not (has_letters or has_signs or (len(tokens) > 1 and tokens[0] == "-")):
        return None
    if tokens[-1] in _FUNCTIONS:
        return None
    rows: list[list[str]] = [[]]
    closers: list[str] = []
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        if token in _CLOSING:
            rows.append([])
            closers.append(_CLOSING[token])
        elif token in _CLOSING.values():
            if closers[-1:] != [token] or (inner := _joined(rows.pop())) is None:
                return None
            is_operand = _SIGNS.get(after) in ("*", "/", "^") or rows[-1][-2:-1] == ["/"]
            rows[-1].append(_bracket(rows[-1], closers.pop(), inner, is_operand))
        elif after == "(" and _APPLIED.fullmatch(token):
            return None
        elif token == "E" and token not in known and _is_euler(before, after):
            rows[-1].append(r"\mathrm{e}")
        else:
            rows[-1].append(str(_token(token, known)))
    return None if closers else _joined(rows[0])


def _is_euler(before: str, after: str) -> bool:
    """Sympy's E is an operand, and the E of a mean stands before one."""
    return after in (*_SIGNS, ")", "") and not {before, after}.isdisjoint(("*", "**", *"/-+"))


def _bracket(row: list[str], closer: str, inner: str, is_operand: bool) -> str:
    """A bracket as one piece, with the name before it, which is taken off the row."""
    is_named = row and (row[-1][-1].isalnum() or row[-1][-1] in "}'") and "text" not in row[-1]
    if closer == "}":
        return rf"\#\{{ {inner} \}}"
    is_exponent = row[-2:-1] == ["^"] and row[-1] not in _FUNCTIONS.values()
    if not is_named or is_exponent or row[-1] in _SIGNS.values():
        return f"({inner})" if closer == ")" else f"[{inner}]"
    name = row.pop()
    if closer == "]":
        is_entry = "_" not in name and "^" not in name and not name[0].isdigit()
        return f"{name}_{{{inner}}}" if is_entry else f"{name}[{inner}]"
    total = re.fullmatch(r"(.*) , \((\S+) , ([^,]+) , ([^,]+)\)", inner)
    if total and name in (r"\mathrm{Sum}", r"\mathrm{Integral}"):
        body, index, low, high = total.groups()
        body = f"({body})" if _cut(body, "+-") else body
        written = (
            rf"\sum_{{{index} = {low}}}^{{{high}}} {body}"
            if "Sum" in name
            else rf"\int_{{{low}}}^{{{high}}} {body} \, d{index}"
        )
        return f"({written})" if is_operand else written
    if name == r"\mathrm{Eq}" and (comma := _cut(inner, ",")):
        return f"{inner[:comma]}={inner[comma + 1 :]}"
    if name == r"\exp" and len(inner) <= _LONGEST_EXPONENT and r"\mathrm{e}" not in inner:
        return rf"\mathrm{{e}}^{{{inner}}}"
    if name == r"\mathrm{floor}":
        return rf"\lfloor {inner} \rfloor"
    if name in (r"\mathrm{abs}", r"\mathrm{Abs}"):
        return f"|{inner}|"
    return rf"\sqrt{{{inner}}}" if name == r"\sqrt" else f"{name} ({inner})"


def _cut(latex: str, signs: str) -> int | None:
    """Where one of the signs first stands outside every bracket."""
    depths = itertools.accumulate((c in "([{") - (c in ")]}") for c in latex)
    outside = (k for k, depth in enumerate(depths) if not depth and latex[k] in signs)
    return next((k for k in outside if latex[k - 1 : k] != "\\"), None)


def _joined(row: Sequence[str]) -> str | None:
    """With the powers raised. None if a power or a product lacks a side, or powers are stacked."""
    if any(first == third == "^" for first, third in zip(row, row[2:], strict=False)):
        return None
    done: list[str] = []
    pieces = iter(row)
    for piece in pieces:
        if piece not in ("^", "*", r"\sqrt"):
            done.append(piece)
            continue
        right = next(pieces, "-")
        if not done or piece == r"\sqrt" or right in {*_SIGNS.values(), *_FUNCTIONS.values()}:
            return None
        if piece == "*":
            # Side by side, a/b*c would read as a/(bc), and 2*3 as 23.
            term = itertools.takewhile(lambda earlier: earlier not in "+-=<>,", reversed(done))
            done += [r"\cdot" if right[0].isdigit() or "/" in term else r"\,", right]
        else:
            base = f"({done[-1]})" if _cut(done[-1], "^") else done[-1]
            exponent = right[1:-1] if right[0] == "(" else right
            # TeX breaks no line inside braces.
            is_long = len(base) > _LONGEST_EXPONENT and base[-1] == ")"
            done[-1] = f"{base}^{{{exponent}}}" if is_long else f"{{{base}}}^{{{exponent}}}"
    return " ".join(done)


def witness_text(
    witness: Mapping[str, Any], words: Callable[[str], str], formula: Callable[[str], str]
) -> str:
    """A witness on one line. An expression with its limit is set as a limit."""
    parts, limit = witness_parts(witness)
    written = [computed(part, words, formula) for part in parts]
    if limit:
        expression, variable, value = (
            sp.latex(each.subs(_EPS), fold_frac_powers=True) for each in limit
        )
        tending = rf"{expression} \to {value} \text{{ as }} {variable} \to \infty"
        name = computed(f"{witness.get('quantity', 'the quantity tested')} is ", words, formula)
        written.append(name + formula(tending if limit[0].has(limit[1]) else expression))
    return words("; ").join(written)
