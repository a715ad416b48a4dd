"""What a user can say about a source. The command line is built from these fields."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from chainproof.errors import InputError, unknown_name


def _option(explanation: str, value: str = "COLUMN") -> Any:
    return field(default=None, metadata={"help": explanation, "value": value})


def _columns(explanation: str) -> Any:
    return field(default=(), metadata={"help": f"{explanation} Repeatable.", "value": "COLUMN"})


@dataclass(frozen=True)
class ReadOptions:
    """A `value` such as "drop|half" lists an option's choices."""

    a: str | None = _option("The first side.")
    b: str | None = _option("The second side.")
    outcome: str | None = _option("The result from a's side, or the winner's name.")
    results: str | Mapping[Any, str | float] | None = _option(
        "What the results mean: signed; a scale from a's worst to a's best, such as 1..5; "
        "or a list such as H=win,D=tie,A=loss,P=skip.",
        "CODING",
    )
    winner: str | None = _option("The winner, where each row is one win.")
    loser: str | None = _option("The loser.")
    score_a: str | None = _option("a's score.")
    score_b: str | None = _option("b's score.")
    wins: str | None = _option("How often a beat b.")
    losses: str | None = _option("How often b beat a.")
    tie_count: Sequence[str] = _columns("How often they tied.")
    count: str | None = _option("How often the row happened, or its weight.")
    ties: str | None = _option("Leave ties out, or count each as half a win each way.", "drop|half")
    home: str | None = _option("Fit a home advantage: 1 if a is at home, 0 if neither, -1 if b.")
    at_home: str | None = _option("Fit a home advantage, with this side always at home.", "a|b")
    neutral: str | None = _option("Fit a home advantage, with a at home unless this is true.")
    covariate: Sequence[str] = _columns("Add a multiple of this column to the score difference.")
    cluster: str | None = _option("Rows that share a value here may depend on each other.")
    layout: str | None = _option(
        "Read every column as an opponent, a place in a ranking, or an item with its rank.",
        "matrix|orders|ranks",
    )
    ranking: str | None = _option("Which ranking a row belongs to.")
    item: str | None = _option("The item ranked.")
    position: str | None = _option("Its position, lowest first.")
    names: str | None = _option("A table of ids and then names, to show names.", "FILE")
    ignore: Sequence[str] = _columns("Read as if this column were absent.")
    decimal: str | None = _option("The decimal mark, where 1,234 is ambiguous.", "point|comma")

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> "ReadOptions":
        known = {option.name: option for option in fields(cls)}
        values = {name: value for name, value in given.items() if value is not None}
        for name, value in values.items():
            if name not in known:
                raise unknown_name("option", name, known)
            choices = known[name].metadata["value"].split("|")
            if len(choices) > 1 and value not in choices:
                raise unknown_name(f"value of {flag(name)}", str(value), choices)
            if known[name].default == () and isinstance(value, str):
                values[name] = (value,)
        options = cls(**values)
        options._require_consistency()
        return options

    def given(self, *names: str) -> list[str]:
        """Those of these options that were set, spelt as on the command line."""
        return [flag(name) for name in names if getattr(self, name) not in (None, (), [])]

    def _require_consistency(self) -> None:
        for together in _TOGETHER:
            if 0 < len(self.given(*together)) < len(together):
                raise InputError(f"Give {' and '.join(map(flag, together))} together.")
        for rivals in _RIVALS:
            if len(clash := self.given(*rivals)) > 1:
                raise InputError(f"Give {clash[0]} or {clash[1]}, not both.")


_TOGETHER = (("a", "b"), ("winner", "loser"), ("score_a", "score_b"), ("wins", "losses"))
_RIVALS = (
    ("a", "winner", "layout", "ranking"),
    ("outcome", "score_a", "wins", "layout", "ranking"),
    ("results", "score_a", "wins", "layout", "ranking"),
    ("winner", "outcome", "wins"),
    ("home", "at_home"),
    ("home", "neutral"),
)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
