"""Formulas and the prover's sentences as LaTeX. What a user has named is only ever text."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import sympy as sp
from sympy.printing.latex import LatexPrinter, greek_letters_set
from sympy.printing.pretty.pretty_symbology import greek_unicode

from chainproof.links.properties.extremes import Equation, Line
from chainproof.report.latex import escape
from chainproof.report.notation import computed

# In points: a line of a 10-point article, inside a list.
_WIDTH = 315
_GREEK_NAMES = {letter: name for name, letter in greek_unicode.items()}
_NEXT_CASE = r";\\\qquad "


class Row(NamedTuple):
    """One line of a display. All but the `formula` is LaTeX, and `after` is text."""

    left: str
    relation: str
    formula: sp.Expr | None
    after: str = ""


class _Printer(LatexPrinter):
    """Sympy would turn a parameter's name into commands; here a name is only ever text."""

    def _print_Symbol(self, symbol: sp.Symbol, style: str = "plain") -> str:
        symbol = sp.Symbol(_GREEK_NAMES.get(symbol.name, symbol.name))
        parts = re.fullmatch(r"([A-Za-z]+)(?:_([A-Za-z0-9]+))?", symbol.name)
        if parts and (len(parts[1]) == 1 or parts[1] in greek_letters_set):
            return super()._print_Symbol(symbol, style)
        return rf"\textit{{{as_text(symbol.name)}}}\,"


def as_text(text: object) -> str:
    """Escaped text, with any character that pdfLaTeX may lack spelt out."""
    return escape(str(text).encode("ascii", "backslashreplace").decode())


def as_math(expression: sp.Expr) -> str:
    return _Printer({"inv_trig_style": "full"}).doprint(expression)


def constant_symbol(name: str) -> str:
    return f"C^{{({name[1]})}}"


def as_sentence(sentence: str, names: set[str]) -> str:
    """A sentence of the prover with its formulas in math mode. No character passes unescaped."""

    def words(text: str) -> str:
        return r"\'e".join(map(as_text, text.split("é")))

    known = {name: f"{{{as_math(sp.Symbol(name))}}}" for name in names}
    constants = {f"C{k}": constant_symbol(f"C{k}") for k in range(1, 6)}
    return computed(sentence, words, "${}$".format, constants | known)


def as_lines(lines: Sequence[Line], names: set[str]) -> Iterator[str]:
    """Sentences, with the equations between them displayed."""
    for is_display, group in itertools.groupby(lines, lambda line: isinstance(line, Equation)):
        if is_display:
            yield from as_display(
                [
                    Row(as_sentence(left, names).replace("$", ""), "=", right, ending)
                    for left, right, ending in (
                        line for line in group if isinstance(line, Equation)
                    )
                ]
            )
        else:
            yield from (as_sentence(str(line), names) for line in group)


def as_display(rows: Sequence[Row]) -> Iterator[str]:
    """Aligned rows. TeX breaks no display, so a row that may be too wide is set as running text."""
    room = _WIDTH - 6.5 * max(len(re.sub(r"\\[a-z]+|[_^{} ]", "", row.left)) for row in rows)

    def is_narrow(row: Row) -> bool:
        return row.formula is None or 25 + _points(row.formula) + 5 * len(row.after) <= room

    for fits, group in itertools.groupby(rows, is_narrow):
        lines = [_aligned(row) if fits else _running(row) for row in group]
        kind = "align*" if fits else "flushleft"
        yield from (rf"\begin{{{kind}}}", " \\\\[2pt]\n".join(lines), rf"\end{{{kind}}}")


def _points(formula: sp.Basic) -> float:
    """About how wide TeX sets it, erring on the wide side."""
    if isinstance(formula, sp.Piecewise):
        return 45 + 0.8 * sum(
            max(map(_points, column)) for column in zip(*formula.args, strict=True)
        )
    if isinstance(formula, sp.exp):
        return 5 + 0.7 * _points(formula.exp)
    top, bottom = sp.fraction(formula, exact=True) if isinstance(formula, sp.Expr) else (formula, 1)
    if bottom != 1:
        return 3 + max(_points(top), _points(bottom))
    if not formula.args:
        name = str(formula)
        return 11 if name == "M" else 7 if name in greek_letters_set else 5.5 * len(name)
    inner = sum(map(_points, formula.args))
    if formula.is_Mul or formula.is_Pow:
        return inner + sum(11 if part.is_Add else 1 for part in formula.args)
    if formula.is_Add or formula.is_Relational:
        return inner + 12.5 * (len(formula.args) - 1)
    return inner + 4.5 * len(type(formula).__name__) + 6 * len(formula.args) + 6


def _aligned(row: Row) -> str:
    right = "" if row.formula is None else as_math(row.formula)
    after = rf"\quad\text{{{row.after}}}" if row.after[1:] else row.after
    return f"{row.left} &{row.relation} {right}{after}"


def _running(row: Row) -> str:
    def inline(formula: sp.Basic) -> str:
        text = re.sub(r"\bM(in|ax)\(", r"m\1(", str(formula))
        return as_sentence(text, {str(symbol) for symbol in formula.free_symbols})

    whole = sp.piecewise_fold(row.formula)
    branches = whole.args if isinstance(whole, sp.Piecewise) else [(row.formula, None)]
    cases = (
        inline(value)
        + ("" if test is None else " otherwise" if test is sp.true else f" if {inline(test)}")
        for value, test in branches
    )
    return f"${row.left} {row.relation}$ {_NEXT_CASE.join(cases)}{row.after}"
