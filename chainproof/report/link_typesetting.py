"""Formulas and the prover's sentences as LaTeX. What a user has named is only ever text."""

import re

import sympy as sp
from sympy.printing.latex import LatexPrinter, greek_letters_set

from chainproof.report.latex import escape
from chainproof.report.notation import computed


class _Printer(LatexPrinter):
    """Sympy would turn a parameter's name into commands; here a name is only ever text."""

    def _print_Symbol(self, symbol: sp.Symbol, style: str = "plain") -> str:
        parts = re.fullmatch(r"([A-Za-z]+)(?:_([A-Za-z0-9]+))?", symbol.name)
        if parts and (len(parts[1]) == 1 or parts[1] in greek_letters_set):
            return super()._print_Symbol(symbol, style)
        return rf"\textit{{{as_text(symbol.name)}}}"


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
