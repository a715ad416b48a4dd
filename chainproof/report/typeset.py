"""Set a claim's words, in which LaTeX stands between dollar signs, for each kind of document."""

import html
import re
from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element, tostring

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

from chainproof.runtime.display import printable

# As in Pandoc, a dollar sign with a space on its inner side is only a dollar sign.
_FORMULA = re.compile(r"\$(?=\S)([^$]*?[^\s$])\$")
_BREAK_AFTER = set("=<>≤≥⊂⊆→,")
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|$&~#!]")


def typeset(text: str, words: Callable[[str], str], formula: Callable[[str], str]) -> str:
    """Pass the prose through `words`, and each piece of mathematics through `formula`."""
    pieces = _FORMULA.split(printable(text))
    return "".join((formula if k % 2 else words)(piece) for k, piece in enumerate(pieces))


def as_html(text: str) -> Markup:
    return Markup(typeset(text, html.escape, _mathml))


def as_markdown(text: str) -> str:
    # A renderer without mathematics would read a tag in $a<b>c$.
    return typeset(text, escape_markdown, lambda formula: f"${formula.replace('<', '< ')}$")


def escape_markdown(text: object) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", printable(str(text)).replace("\n", " "))


def _mathml(formula: str) -> str:
    try:
        root = convert_to_element(formula)
    except Exception:  # The converter's errors have no common base.
        return f"<code>{html.escape(formula)}</code>"
    for element in root.iter():
        _tidy(element)
    return "".join(f'<span class="formula">{_serialised(part)}</span>' for part in _lines(root[0]))


def _tidy(element: Element) -> None:
    """The converter escapes nothing, keeps links and styles, and leaves TeX's spacing undone."""
    text = element.text = html.unescape(element.text or "")
    element.attrib.pop("href", None)
    element.attrib.pop("style", None)
    if element.tag == "mo" and text in ("/", "|", "‖", "∞"):
        element.attrib |= {"lspace": "0", "rspace": "0"}
    elif element.tag in ("mi", "mo") and len(text) > 1 and text.isalpha():
        element.tag = "mo"
        element.attrib |= {"lspace": "0.15em", "rspace": "0.15em"}


def _lines(row: Element) -> Iterator[list[Element]]:
    """MathML does not wrap, so cut a formula after each relation or comma, as TeX might."""
    line: list[Element] = []
    for element in row:
        line.append(element)
        if element.tag == "mo" and element.text in _BREAK_AFTER:
            element.set("form", "infix")
            yield line
            line = []
    if line:
        yield line


def _serialised(elements: list[Element]) -> str:
    return f"<math>{''.join(tostring(element, encoding='unicode') for element in elements)}</math>"
