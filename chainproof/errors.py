"""The errors that chainproof raises on purpose. Each has one message that names the cause."""

import difflib
from collections.abc import Iterable


class ChainproofError(Exception):
    """The base of every deliberate error."""


class InputError(ChainproofError, ValueError):
    """A file, formula, option or argument cannot be used as given."""


class ConvergenceError(ChainproofError, ArithmeticError):
    """An iteration stopped before it reached the accuracy asked for."""


def unknown_name(kind: str, name: object, known: Iterable[str]) -> InputError:
    """Build the error for a misspelt link, claim, column or other name."""
    name, by_folded = str(name), {option.casefold(): option for option in known}
    close = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    if close:
        return InputError(f"Unknown {kind} {name[:80]!r}. Did you mean {by_folded[close[0]]!r}?")
    options = list(by_folded.values())
    listed = ", ".join(options[:15]) + (", ..." if len(options) > 15 else "")
    return InputError(f"Unknown {kind} {name[:80]!r}. The choices are: {listed or 'none'}.")


class ClaimError(InputError, TypeError):
    """A check is written wrongly, whatever the truth of its claim."""
