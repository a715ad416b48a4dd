"""A claim's words, in which LaTeX stands between dollar signs, and their form for a terminal."""

import html
import re
import unicodedata
from collections.abc import Callable
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element

from chainproof.runtime.display import printable

GAP, REPAIR, FORMAL = "-follows", "-repaired", "-formal"
_ENDINGS = re.compile(f"(?<=.)({GAP}|{REPAIR}|{FORMAL})+$")
# As in Pandoc, a dollar sign with a space on its inner side is only a dollar sign.
_FORMULA = re.compile(r"\$(?=\S)([^$]*?[^\s$])\$")
_SPACED = set("=<>≤≥≠⊂⊆∈→∩∪∝+−")
_PLAIN = ("math", "mrow", "mstyle", "mi", "mn", "mo", "mtext", "mspace", "msqrt")
# How a MathML element is written on one line. Its parts are bracketed where they need it.
_ON_ONE_LINE = {
    "msub": "{}_{}",
    "msup": "{}^{}",
    "msubsup": "{}_{}^{} ",
    "mfrac": "({}/{})",
}


def stem(id: str) -> str:
    """The id of the printed statement that a gap, a repair or a formal proof belongs to."""
    return _ENDINGS.sub("", id)


def literal(text: str) -> str:
    """Computed text, to stand among words that are typeset: it can open no formula."""
    return text.replace("$", "\N{FULLWIDTH DOLLAR SIGN}")


def as_formula(number: str) -> str:
    """A large number with its powers of ten raised."""
    text = re.sub(r"(?<=\d)e\+?0?(?=\d)", r"\\times 10^", number)
    raised = re.sub(r"\^([\d.]+)", r"^{\1}", text).replace("(", "{").replace(")", "}")
    return f"${raised}$" if "^" in text else text


def typeset(text: str, words: Callable[[str], str], formula: Callable[[str], str]) -> str:
    """Pass the prose through `words`, and each piece of mathematics through `formula`."""
    pieces = _FORMULA.split(printable(text))
    return "".join((formula if k % 2 else words)(piece) for k, piece in enumerate(pieces))


def as_mathml(formula: str) -> Element | None:
    """The formula's tree, or None if it is malformed."""
    try:
        root = convert_to_element(formula)
    except Exception:  # The converter's errors have no common base.
        return None
    for element in root.iter():
        element.text = html.unescape(element.text or "")
    return root


def as_text(text: str) -> str:
    """The words, with their mathematics in plain characters, or as typed if those would mislead."""

    def plainly(formula: str) -> str:
        root = as_mathml(formula)
        is_flat = root is not None and all(map(_fits_on_a_line, root.iter()))
        return _tidied(_linear(root)) if root is not None and is_flat else formula

    return typeset(text, str, plainly)


def _fits_on_a_line(element: Element) -> bool:
    if element.tag == "mover":
        return element[1].text == "^"
    # A fraction with no bar is a binomial coefficient.
    return element.tag in (*_PLAIN, *_ON_ONE_LINE) and "linethickness" not in element.attrib


def _linear(element: Element) -> str:
    parts = [_linear(child) for child in element]
    form = _ON_ONE_LINE.get(element.tag, "")
    if form and form.count("{}") == len(parts):
        return form.format(*map(_bracketed, parts))
    if element.tag == "mover" and parts[1] == "^":
        return unicodedata.normalize("NFC", f"{parts[0]}\N{COMBINING CIRCUMFLEX ACCENT}")
    if element.tag == "msqrt":
        return f" sqrt({_tidied(''.join(parts))})"
    text = element.text or ""
    if element.tag == "mspace" or text in _SPACED or (len(text) > 1 and text.isalpha()):
        return f" {text} "
    # Without the space, C_2 h would read as C_2h.
    scripted = [child.tag in _ON_ONE_LINE for child in element]
    body = "".join(part + " " * gap for part, gap in zip(parts, scripted, strict=True))
    return text + " " * (text in (",", ";")) + body


def _bracketed(part: str) -> str:
    part = _tidied(part)
    return part if re.fullmatch(r"[\d.]+|[^\W\d]\w*|.|\([^()]*\)", part) else f"({part})"


def _tidied(text: str) -> str:
    text = re.sub(r"(?<=[(\[{/]) | (?=[)\]},;/^])|(?<=[\w)]) (?=\|)", "", " ".join(text.split()))
    return re.sub(r"(^|[(,;=<>≤≥] ?)− ", r"\1−", text)
