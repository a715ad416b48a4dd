"""Set a claim's words, in which LaTeX stands between dollar signs, for each kind of document."""

import html
import re
from collections.abc import Callable
from xml.etree import ElementTree

from latex2mathml.converter import convert_to_element
from markupsafe import Markup

from chainproof.runtime.display import printable

# As in Pandoc, a dollar sign with a space on its inner side is only a dollar sign.
_FORMULA = re.compile(r"\$(?=\S)([^$]*?[^\s$])\$")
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
    # The converter's own output escapes nothing, and it keeps links and styles.
    for element in root.iter():
        element.text = element.text and html.unescape(element.text)
        for name in ("href", "style", "xmlns"):
            element.attrib.pop(name, None)
    return f'<span class="formula">{ElementTree.tostring(root, encoding="unicode")}</span>'
