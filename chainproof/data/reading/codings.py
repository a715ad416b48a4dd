"""How results are coded: as the user says, or as numbers can only be."""

import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from chainproof.data.reading.vocabulary import NAMED_RESULTS, SIGNED_RESULTS
from chainproof.errors import InputError
from chainproof.runtime.arrays import Floats

if TYPE_CHECKING:
    from chainproof.links import Outcomes

_NAMED_OUTCOMES = {"win": 1.0, "tie": 0.0, "draw": 0.0, "loss": -1.0, "skip": math.nan}
# Whole numbers up to this, with none negative, look like a rating scale.
_LONGEST_SCALE = 11


@dataclass(frozen=True)
class Coding:
    """Numbers as they stand, a scale from a's worst result to a's best, or a list of meanings."""

    is_signed: bool = False
    scale: tuple[int, int] | None = None
    listed: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def parsed(cls, given: str | Mapping[Any, str | float] | None) -> "Coding":
        if given is None:
            return cls()
        if not isinstance(given, str):
            return cls(listed={_folded(text): _outcome(value) for text, value in given.items()})
        if given == "signed":
            return cls(is_signed=True)
        if (ends := re.fullmatch(r"(-?\d{1,6})\.\.(-?\d{1,6})", given)) and ends[1] != ends[2]:
            return cls(scale=(int(ends[1]), int(ends[2])))
        entries = [entry.rpartition("=") for entry in given.split(",")]
        if not all(equals for _, equals, _ in entries):
            raise InputError(
                f"Cannot read --results {given[:80]!r}. Give signed, a scale such as 1..5, "
                "or a list such as H=win,D=tie,A=loss."
            )
        return cls.parsed({text: value for text, _, value in entries})

    @property
    def is_numeric(self) -> bool:
        return self.is_signed or self.scale is not None

    def lookup(
        self, texts: Iterable[str], numbers: Mapping[str, float] | None = None
    ) -> dict[str, float]:
        """The listed meanings of these texts. Given their `numbers`, 1 also stands for 1.0."""
        spelt = {text: f"{number:g}" for text, number in (numbers or {}).items()}
        found = {
            text: self.listed.get(_folded(text), self.listed.get(spelt.get(text, text)))
            for text in texts
        }
        return {text: value for text, value in found.items() if value is not None}

    def applied(self, values: Floats) -> Floats:
        """Outcomes, or NaN off the scale. 1..5 gives -2 to 2, and 1..4 gives -2, -1, 1 and 2."""
        if self.scale is None:
            return values
        worst, best = self.scale
        offset = (values - (worst + best) / 2) * np.sign(best - worst)
        on_scale = (abs(offset) <= abs(best - worst) / 2) & ((values % 1 == 0) | (offset == 0))
        return np.where(on_scale, np.sign(offset) * np.ceil(abs(offset)), np.nan)


def unmarked_numbers(
    values: Floats, name: str, allowed: "Outcomes | None", expects_ties: bool
) -> Coding | str:
    """The only coding that these numbers can have, or else advice on choosing one.

    `name` is the key of their column, and `allowed` the link's outcomes, if there is a link.
    """
    seen, top = set(values[:1000].tolist()), values.max()
    says_signed, may_be_side = name in SIGNED_RESULTS, name in NAMED_RESULTS
    fits_link = allowed is not None and bool(allowed.allows(values).all())
    if values.min() < 0 or name == "margin" or (seen == {1} and not may_be_side):
        return Coding(is_signed=True)
    if says_signed and fits_link and seen != {0, 0.5, 1}:
        return Coding(is_signed=True)
    if seen <= {0, 0.5, 1} and not may_be_side:
        has_no_ties = allowed is not None and not allowed.allows([0]).all() and not expects_ties
        if 0.5 in seen or has_no_ties:
            return Coding(scale=(0, 1))
        return "If 0 is a loss for a, give --results 0..1; if it is a tie, --results signed."
    is_rating = top <= _LONGEST_SCALE and not (values % 1).any()
    if says_signed and not is_rating and top > 1:
        return Coding(is_signed=True)
    low, high = int(values.min()), max(math.ceil(top), int(values.min()) + 1)
    is_likert = is_rating and low == 1 and high >= 5 and high % 2 == 1
    if says_signed and is_likert and allowed is not None and allowed.kind == "finite":
        return Coding(scale=(low, high))
    return (
        f"Give --results {low}..{high} if {high} is a's best result and {low} a's worst, "
        f"--results {high}..{low} for the reverse, or --results signed if these are a's margins."
    )


def _folded(text: object) -> str:
    return str(text).strip().casefold()


def _outcome(value: str | float) -> float:
    if _folded(value) in _NAMED_OUTCOMES:
        return _NAMED_OUTCOMES[_folded(value)]
    if not re.fullmatch(r"[-+]?\d{1,9}(\.\d*)?", _folded(value)):
        raise InputError(f"A result means win, tie, loss, skip or a number, not {value!r}.")
    return float(value)
