"""The findings of a verification, as a list that can be sent to the authors."""

import re
import unicodedata

from sympy import Symbol, latex
from sympy.printing.pretty.pretty_symbology import greek_unicode

from chainproof.claims import Verification
from chainproof.report.documents import render
from chainproof.report.latex import escape
from chainproof.report.typeset import escape_markdown, markdown_formula

_SYMBOLS = {letter: latex(Symbol(name)) for name, letter in greek_unicode.items()} | {
    "≤": r"\le",
    "≥": r"\ge",
    "≠": r"\ne",
    "→": r"\to",
    "∞": r"\infty",
    "−": "-",
    "∀": r"\forall",
    "∃": r"\exists",
    "∈": r"\in",
    "⊂": r"\subset",
    "ℝ": r"\mathbf{R}",
}
# The command for each combining accent.
_ACCENTS = dict(zip("\u0301\u0304\u0306\u0307\u030b\u030c\u0327", "'=u.Hvc", strict=True))
_BEYOND_PDFLATEX = re.compile("[^\x00-\xff–—‘’“”…]")


def markdown_errata(verification: Verification) -> str:
    return render("errata.md", verification, escape_markdown, markdown_formula)


def latex_errata(verification: Verification) -> str:
    """The conclusion and findings of a `verification`, as a document that pdflatex compiles.

    >>> "documentclass" in latex_errata(cp.verify("asm-2", links="bradley-terry"))
    True
    """
    document = render("errata.tex", verification, _breakable, lambda formula: f"${formula}$")
    return _BEYOND_PDFLATEX.sub(lambda found: _spelt_out(found.group()), document)


def _breakable(text: object) -> str:
    """Computed results hold long formulas with no space in them."""
    return escape(text).replace("/", r"/\allowbreak{}")


def _spelt_out(character: str) -> str:
    if character in _SYMBOLS:
        return rf"\ensuremath{{{_SYMBOLS[character]}}}"
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and (command := _ACCENTS.get("".join(marks))):
        return rf"\{command}{{{letter}}}"
    return rf"\texttt{{U+{ord(character):04X}}}"
