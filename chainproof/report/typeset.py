"""Set a claim's words and mathematics as HTML or Markdown."""

import functools
import html
import re
from collections.abc import Iterator
from xml.etree.ElementTree import Element, tostring

from chainproof.claims.wording import as_mathml
from chainproof.runtime.display import printable

_BREAK_AFTER = set("=<>≤≥⊂⊆→,+−")
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|$&~#!]")


def markdown_formula(formula: str) -> str:
    # A renderer without mathematics would read a tag in $a<b>c$.
    return f"${formula.replace('<', '< ')}$"


def escape_markdown(text: object) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", printable(str(text)).replace("\n", " "))


@functools.lru_cache(maxsize=4096)
def mathml(formula: str) -> str:
    root = as_mathml(formula.replace(":=", "≔"))
    if root is None:
        return f"<code>{html.escape(formula)}</code>"
    for element in root.iter():
        _tidy(element)
    return "".join(f'<span class="formula">{_serialised(part)}</span>' for part in _lines(root[0]))


def _tidy(element: Element) -> None:
    """The converter keeps links and styles, and leaves TeX's spacing undone."""
    text = element.text or ""
    element.attrib.pop("href", None)
    element.attrib.pop("style", None)
    if element.tag == "msqrt":
        # The style sheet draws it, since a root sign stretches only in a mathematical font.
        element.tag = "mrow"
        element.attrib |= {"class": "root", "aria-label": "square root"}
    elif text in ("≔", "~"):
        element.tag, element.text = "mo", text.replace("~", "\N{TILDE OPERATOR}")
    elif element.tag == "mo" and text in ("/", "|", "‖", "∞"):
        element.attrib |= {"lspace": "0", "rspace": "0"}
    elif element.tag in ("mi", "mo") and len(text) > 1 and text.isalpha():
        element.tag = "mo"
        element.attrib |= {"lspace": "0.15em", "rspace": "0.15em"}


def _lines(row: Element) -> Iterator[list[Element]]:
    """MathML does not wrap, so cut a formula after each relation, sum or comma, as TeX might."""
    line: list[Element] = []
    for element in row:
        is_sign = element.text == "−" and (not line or line[-1].text == "(")
        line.append(element)
        if is_sign:
            element.set("form", "prefix")
        elif element.tag == "mo" and element.text in _BREAK_AFTER:
            element.set("form", "infix")
            yield line
            line = []
    if line:
        yield line


def _serialised(elements: list[Element]) -> str:
    return f"<math>{''.join(tostring(element, encoding='unicode') for element in elements)}</math>"
