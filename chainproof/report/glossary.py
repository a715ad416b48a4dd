"""The letters that a part of a document has used, and what the paper says that they mean."""

import re
from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase

from chainproof.claims.wording import typeset

# Words, and the letters that name nothing: the e of a power, and the d of an integral.
_NO_LETTER = re.compile(r"\\(text|mathrm|operatorname)\{[^{}]*\}|(?<![A-Za-z])e\^|\bd(?=[a-z]\b)")
_NAME = re.compile(r"\\([A-Za-z]+)|([A-Za-z])")


class Glossary:
    """It watches formulas being set, so that what it defines is just what the reader is shown."""

    def __init__(self, letters: Mapping[str, Mapping[str, str]], formula: Callable[[str], str]):
        self._letters, self._formula = letters, formula
        self._known: dict[str, str] = {}
        self._found: list[str] = []

    def about(self, id: str) -> str:
        """Read the formulas that follow with the letters of this claim."""
        self._known = {
            name: words
            for patterns, meanings in self._letters.items()
            if any(fnmatchcase(id, pattern) for pattern in patterns.split())
            for names, words in meanings.items()
            for name in names.split()
        }
        return ""

    def formula(self, latex: str) -> str:
        for command, letter in _NAME.findall(_NO_LETTER.sub(" ", latex)):
            if (words := self._known.get(command or letter)) and words not in self._found:
                self._found.append(words)
                # A meaning has letters of its own.
                typeset(words, str, self.formula)
        return self._formula(latex)

    def meanings(self) -> list[str]:
        """Those of the letters that have been set since this was last asked."""
        found, self._found, self._known = self._found, [], {}
        return found
