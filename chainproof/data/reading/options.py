"""What a user can say about a source, and what is asked where it can be read in several ways."""

import itertools
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from chainproof.errors import InputError, unknown_name

Options = dict[str, Any]
# Each possible reading, in words, and the options that select it.
Answers = dict[str, Options]

_CODINGS = "signed; a scale from a's worst result to best, as 1..5; or a list, as H=win,D=tie."
_MOST_TRIALS, _MOST_FOLLOW_UPS = 80, 6
_TOGETHER = ("a b", "winner loser", "score_a score_b", "wins losses")
_RIVALS = ["a winner layout ranking", "winner outcome wins", "home at_home", "home neutral"]
_RIVALS += [f"{name} score_a wins layout ranking" for name in ("outcome", "results")]
_RIVALS += ["lower_wins higher_wins"]


def _option(explanation: str, value: str = "COLUMN", default: tuple | None = None) -> Any:
    return field(default=default, metadata={"help": explanation, "value": value})


@dataclass(frozen=True)
class ReadOptions:
    """A `value` such as "drop|half" lists an option's choices, and "" marks a switch."""

    a: str | None = _option("The first side.")
    b: str | None = _option("The second side.")
    outcome: str | None = _option("The result from a's side, or the winner's name.")
    results: str | Mapping[Any, str | float] | None = _option(_CODINGS, "CODING")
    winner: str | None = _option("The winner, where each row is one win.")
    loser: str | None = _option("The loser.")
    score_a: str | None = _option("a's score.")
    score_b: str | None = _option("b's score.")
    lower_wins: bool | None = _option("The lower score wins, as in golf.", "")
    higher_wins: bool | None = _option("The higher score wins, whatever a title says.", "")
    wins: str | None = _option("How often a beat b.")
    losses: str | None = _option("How often b beat a.")
    tie_count: Sequence[str] = _option("How often, or whether, they tied. Repeatable.", default=())
    count: str | None = _option("How often the row happened, or its weight.")
    ties: str | None = _option("Leave ties out, or count each as half a win each way.", "drop|half")
    home: str | None = _option("Fit a home advantage: 1 if a is at home, 0 if neither, -1 if b.")
    at_home: str | None = _option("Fit a home advantage, with this side always at home.", "a|b")
    neutral: str | None = _option("Fit a home advantage, with a at home unless this is true.")
    covariate: Sequence[str] = _option("A term in the score difference. Repeatable.", default=())
    cluster: str | None = _option("Rows that share a value here may depend on each other.")
    layout: str | None = _option("Columns are opponents, places or items.", "matrix|orders|ranks")
    rows: str | None = _option("Whom the rows of a win matrix stand for.", "winners|losers")
    ranking: Sequence[str] = _option("Which ranking a row belongs to. Repeatable.", default=())
    item: str | None = _option("The item ranked.")
    position: str | None = _option("Its position, lowest first.")
    mirrored: str | None = _option("Whether a game's mirror image is the same game.", "merge|keep")
    similar_names: str | None = _option("Whether Ann and ann are one subject.", "merge|keep")
    byes: str | None = _option("Keep them if a subject is really called Bye.", "drop|keep")
    placeholders: str | None = _option(
        "Drop them if 0, -1, 99, 0-0 or TBD means no result.", "drop|keep"
    )
    duplicates: str | None = _option("Of rows that repeat another, id and all.", "drop|keep")
    names: str | None = _option("A table of ids and then names, to show names.", "FILE")
    ignore: Sequence[str] = _option("Read as if this column were absent. Repeatable.", default=())
    decimal: str | None = _option("The decimal mark, where 1,234 is ambiguous.", "point|comma")
    header: str | None = _option("Without a header, the columns are 0, 1, 2 and so on.", "yes|no")
    comments: str | None = _option("Whether lines that start with # are left out.", "drop|keep")
    multiline: bool | None = _option("Let a quoted cell hold lines that look like rows.", "")
    encoding: str | None = _option("Of text that is not UTF-8: cp1252, utf-16, ...", "NAME")
    sheet: str | None = _option("The sheet of a workbook.", "NAME")

    @classmethod
    def checked(cls, given: Mapping[str, Any]) -> "ReadOptions":
        known = {option.name: option for option in fields(cls)}
        values = {name: value for name, value in given.items() if value is not None}
        for name, value in values.items():
            if name not in known:
                raise unknown_name("option", name, known)
            choices = known[name].metadata["value"].split("|")
            if len(choices) > 1:
                values[name] = {"True": "yes", "False": "no"}.get(str(value), str(value))
                if values[name] not in choices:
                    raise unknown_name(f"value of {flag(name)}", str(value), choices)
            elif choices == ["COLUMN"] and isinstance(value, str | int):
                values[name] = (str(value),) if known[name].default == () else str(value)
        options = cls(**values)
        for together in map(str.split, _TOGETHER):
            if len(options.given(*together)) == 1:
                raise InputError(f"Give {' and '.join(map(flag, together))} together.")
        for rivals in _RIVALS:
            if len(clash := options.given(*rivals.split())) > 1:
                raise InputError(f"Give {clash[0]} or {clash[1]}, not both.")
        return options

    def given(self, *names: str) -> list[str]:
        """Those of these options that were set, spelt as on the command line."""
        return [flag(name) for name in names if getattr(self, name) not in (None, False, (), [])]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


class Question(InputError):
    """A refusal that options may settle."""

    def __init__(self, cause: str, answers: Answers) -> None:
        super().__init__(cause)
        self.answers = answers


def either(option: str, /, **values: str) -> Answers:
    """The answers that one option gives, from the meaning of each of its values."""
    return {words: {option: value} for value, words in values.items()}


def read_or_ask(read: Callable[[ReadOptions], Any], given: ReadOptions) -> Any:
    """Every answer is tried before it is offered, so that it works when it is typed."""
    try:
        return read(given)
    except Question as question:
        cause, answers = str(question), question.answers
    trials, failures = itertools.count(), []

    def working(words: str, added: Options) -> Iterator[str]:
        try:
            if next(trials) < _MOST_TRIALS:
                read(ReadOptions.checked(_joined(vars(given), added)))
                yield f"\n  if {words}: {_typed(added)}"
        except InputError as error:
            failures.append(f" With {_typed(added)}: {error}")
            for further, more in error.answers.items() if isinstance(error, Question) else ():
                yield from working(f"{words}, and {further}", _joined(added, more))

    offers = [itertools.islice(working(*answer), _MOST_FOLLOW_UPS) for answer in answers.items()]
    if lines := "".join(itertools.chain(*offers)):
        raise InputError(f"{cause} Add these options{lines}")
    raise InputError("".join([cause, *failures[:1]]))


def _joined(options: Options, more: Options) -> Options:
    """As on a command line, where a repeatable option gathers its values."""
    lists = {name: (*options.get(name, ()), *v) for name, v in more.items() if type(v) is tuple}
    return options | more | lists


def _typed(options: Options) -> str:
    listed = {flag(name): v if isinstance(v, tuple) else [v] for name, v in options.items()}
    words = [word for name, values in listed.items() for value in values for word in (name, value)]
    return shlex.join(word for word in words if word is not True)
