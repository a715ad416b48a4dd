"""Formulas and the prover's sentences as LaTeX. What a user has named is only ever text."""

import ast
import contextlib
import itertools
import re

import sympy as sp
from sympy.printing.latex import LatexPrinter, greek_letters_set

from chainproof.report.latex import escape

_SIGNS = {"<=": r"\le ", ">=": r"\ge ", "!=": r"\ne ", "oo": r"\infty ", "*": r"\,", "g_2": "g_2"}
_TOKEN = re.compile(r"[<>!]=|\^\d+|[A-Za-z]\w*\(?|.", re.ASCII)
_OPERATORS = {"+", "-", "=", "<", ">", "<=", ">=", "!="}
_RELATION = re.compile(r" ([<>!]?=|<|>) ")
_LONGEST_FRACTION = 110
# A letter that stands for a prime while a formula is parsed.
_PRIME = "\N{GREEK SMALL LETTER OMEGA}"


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
    words = sentence.split()

    def is_math(index: int) -> bool:
        word = words[index].rstrip(".,:")
        if word.lstrip("(") in ("a", "A"):
            return not _OPERATORS.isdisjoint(words[max(index - 1, 0) : index + 2])
        is_prose = re.fullmatch(r"\(?[^\W\d_]{2,}([-'][a-z]+)*(\(s)?\)?", word)
        return word.strip("()") in names | {"pi", "oo"} or not is_prose

    def token(found: re.Match[str]) -> str:
        name, bracket = found[0].removesuffix("("), "(" * found[0].endswith("(")
        if name in _SIGNS or re.fullmatch("C[1-5]", name):
            return (_SIGNS.get(name) or constant_symbol(name)) + bracket
        if re.fullmatch(r"\^\d+", name):
            return f"^{{{name[1:]}}}"
        if re.fullmatch(r"[-+=<>/).,;:'|0-9A-Za-z ]?", name):
            return found[0]
        if not (name.isascii() and name[0].isalpha()):
            return rf"\text{{{as_text(name)}}}"
        if name in names or name == "pi":
            return f"{{{as_math(sp.Symbol(name))}}}{bracket}"
        return rf"\operatorname{{{as_text(name)}}}{bracket}"

    def side(formula: str) -> str:
        with contextlib.suppress(SyntaxError, ValueError, RecursionError):
            if formula.isascii() and "#" not in formula and not re.search(r"\bC[1-5]", formula):
                tree = ast.parse(formula.replace("^", "**").replace("'", _PRIME), mode="eval")
                return _stacked(tree.body)
        return _TOKEN.sub(token, formula)

    parts = []
    for in_math, run in itertools.groupby(range(len(words)), is_math):
        whole = " ".join(words[index] for index in run)
        if in_math:
            formula = whole.rstrip(".,:")
            sides = " ".join(map(side, _RELATION.split(formula)))
            parts.append(f"${sides or '{}'}${whole[len(formula) :]}")
        else:
            parts.append(as_text(whole.replace("é", "\0")).replace(as_text("\0"), r"\'e"))
    return " ".join(parts)


def _stacked(node: ast.expr, binding: int = 0) -> str:
    """With fractions and exponents. `binding` is 1 within a product and 2 under a power."""
    match node:
        case ast.BinOp(left, ast.Add() | ast.Sub() as sign, right):
            is_sum = isinstance(sign, ast.Add)
            own, written = 0, f"{_stacked(left)} {'-+'[is_sum]} {_stacked(right, not is_sum)}"
        case ast.UnaryOp(ast.USub(), operand):
            own, written = 0, f"-{_stacked(operand, 1)}"
        case ast.BinOp(left, ast.Mult(), right):
            first, last = _stacked(left, not _is_negated(left)), _stacked(right, 1)
            own = int(not _is_negated(left))
            written = first + (r" \cdot " if last[0].isdigit() else r"\,") + last
        case ast.BinOp(left, ast.Div(), right) if len(ast.unparse(node)) < _LONGEST_FRACTION:
            own, written = 1, rf"\frac{{{_stacked(left)}}}{{{_stacked(right)}}}"
        case ast.BinOp(left, ast.Pow(), right):
            own, written = 1, f"{_stacked(left, 2)}^{{{_stacked(right)}}}"
        case ast.Call(ast.Name("exp"), [argument]):
            own, written = 1, rf"\mathrm{{e}}^{{{_stacked(argument)}}}"
        case ast.Call(ast.Name("sqrt"), [argument]):
            own, written = 1, rf"\sqrt{{{_stacked(argument)}}}"
        case ast.Call(ast.Name(name), [argument]) if len(name) > 1 and name.isascii():
            own, written = 1, rf"\operatorname{{{as_text(name)}}}\left({_stacked(argument)}\right)"
        case ast.Name(name):
            letter = _SIGNS.get(name) or as_math(sp.Symbol(name.rstrip(_PRIME)))
            return "{" + letter + "'" * name.count(_PRIME) + "}"
        case ast.Constant(int(value)):
            return str(value)
        case _:
            raise ValueError
    return written if own >= binding else rf"\bigl({written}\bigr)"


def _is_negated(node: ast.expr) -> bool:
    if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult):
        return _is_negated(node.left)
    return isinstance(node, ast.UnaryOp)
