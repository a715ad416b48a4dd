"""Who the subjects of a table are: the two sides that name them, and what they are called."""

from collections import Counter
from collections.abc import Hashable, Sequence

import numpy as np
import polars as pl

from chainproof import links
from chainproof.data.reading import vocabulary as usual
from chainproof.data.reading.options import Question, either
from chainproof.data.reading.table import Cells, SourceTable, tidy
from chainproof.errors import InputError
from chainproof.runtime.arrays import Floats, Mask


def looks(names: Sequence[str] | pl.Series) -> pl.Series:
    """Names without case, accents, spacing or typography, and numbers as a float holds them."""
    text = pl.Series(names, dtype=pl.String).str.normalize("NFKD").str.to_lowercase()
    text = text.str.replace_all(r"([a-z])\p{Mn}+", "${1}")
    is_rounded = text.str.contains(r"^([1-9]\d{15,}(\.0+)?|\d(\.\d+)?e\+\d\d)$")
    text = text.cast(float, strict=False).cast(str).zip_with(is_rounded, text)
    text = text.str.replace_all(r"[\s\p{Cc}\p{Cf}]|^(\d+)\.0+$|\.$", "${1}")
    return text.str.replace_many(list("‘’“”–—ßς"), [*"''\"\"--", "ss", "σ"])


def _called(table: SourceTable, cells: Cells, pattern: str) -> Mask:
    """Where a name is a word for no subject. A node of a graph is always a subject."""
    labels = pl.Series([str(table.labels.get(text, text)) for text in cells.values]).cast(str)
    is_called = labels.str.contains(pattern).to_numpy() & (not table.graph)
    return is_called[cells.codes] if is_called.any() else np.zeros(cells.codes.shape, np.bool_)


def byes(table: SourceTable, cells: Cells) -> Mask:
    return _called(table, cells, usual.A_BYE) & (table.options.byes != "keep")


def one_spelling(table: SourceTable, cells: Cells, live: Mask, are_subjects: bool = True) -> Cells:
    """Ask about names that look alike, or merge them into the commonest if told to."""
    way = "keep" if table.labels and are_subjects else table.options.similar_names
    # Races are many, and most have plain numbers, which have one spelling.
    is_plain = not are_subjects and "".join(cells.values).encode().isdigit()
    if way == "keep" or is_plain or (look := looks(cells.values)).is_unique().all():
        return cells
    uses = np.bincount(cells.codes[..., live].ravel(), minlength=len(look))
    order = np.argsort(-uses, kind="stable").astype(np.int32)
    _, first, group = np.unique(look.rank("dense")[order], return_index=True, return_inverse=True)
    new = order[first][group][np.argsort(order)]
    if len(odd := np.flatnonzero((new != np.arange(len(new))) & (uses > 0))):
        alike = (f"{cells.values[new[c]][:80]!r} and {cells.values[c][:80]!r}" for c in odd[:3])
        cause = f"These names look alike: {'; '.join(alike)}{'; ..' * (len(odd) > 3)}."
        if way is None:
            raise Question(cause, either("similar_names", merge="they are one", keep="they differ"))
        table.notes.append(f"{cause} They were merged, as asked.")
    return Cells(cells.values, new[cells.codes])


def named_side(cells: Cells, pair: Cells) -> Floats:
    """1 where a cell names the first of a pair and -1 the second, by spelling or else by looks."""
    values = np.zeros(len(cells.codes))
    for own, names in ((looks(cells.values), looks(pair.values)), (cells.values, pair.values)):
        code_of = {name: code for code, name in enumerate(names) if name}
        if (winner := np.array([code_of.get(text, -2) for text in own], np.int32)).max() >= 0:
            a, b = np.array([code_of.get(name, -1) for name in names], np.int32)[pair.codes]
            won = np.subtract(winner[cells.codes] == a, winner[cells.codes] == b, dtype=float)
            values = np.where(won == 0, values, won)
    return values


def names_by_id(table: SourceTable) -> dict[str, str]:
    """Read a table of ids and names: the columns `id` and `name`, or else the first two."""
    if len(table.headers) < 2:
        raise InputError(f"{table.source} must have a column of ids and a column of names.")
    ids = table.cells(first := [*table.find(["id"]), 0][0])
    names = table.cells([*table.find(["name"]), int(not first)][0])
    found: dict[str, str] = {}
    for row in np.flatnonzero(table.live).tolist():
        if found.setdefault(ids[row], names[row]) != names[row]:
            raise InputError(f"{table.at(row)} gives the id {ids[row]!r} a second name.")
    return {text: name for text, name in found.items() if name}


def subjects_named(table: SourceTable, texts: Sequence[str]) -> tuple[Hashable, ...]:
    """The table's labels for these texts."""
    if not table.labels:
        return tuple(texts)
    if unnamed := [text for text in texts if text not in table.labels]:
        table.notes.append(f"Ids without a name: {len(unnamed):,}, such as {unnamed[0][:80]!r}.")
    if idle := len(table.labels) - len(texts) + len(unnamed):
        table.notes.append(f"Subjects that are listed but never compared: {idle:,}.")
    labels = {text: table.labels.get(text, text) for text in texts}
    uses = Counter(labels.values())
    # Two ids that share a name are still two subjects.
    return tuple(name if uses[name] == 1 else f"{name} ({text})" for text, name in labels.items())


class Sides:
    """`sign` is -1 where the user made the usual second side, such as Black, the side a.

    `marks` are what a column's name may hold to show that it is about a, or about b. `is_clear`
    says whether a column with no mark, such as `wins`, is known to speak for a. `allowed` holds
    the outcomes of the link, if one was given.
    """

    allowed: "links.Outcomes | None" = None

    def __init__(
        self, table: SourceTable, pair: tuple[str, str], family: str | None, sign: int = 1
    ):
        self.table, self.family, self.sign, options = table, family, sign, table.options
        self.columns = a, b = table.named(pair[0]), table.named(pair[1])
        if table.use("a", a) == table.use("b", b):
            raise InputError(f"The two sides must be different columns, and both are {pair[0]!r}.")
        self.keys, self.headers = ((names[a], names[b]) for names in (table.keys, table.headers))
        self.marks = [self.keys, *(marks[::sign] for marks in usual.MARKS.get(family or "", []))]
        self.spoken_for = {
            form.format(mark): side
            for form in usual.SIDED_RESULTS
            for marks in self.marks
            for mark, side in zip(marks, (1, -1), strict=True)
        }
        self.is_clear = family != "grid" or options.a is not None
        if family == "venue" and (a > b or "opponent" in self.keys):
            # A table that leads with the visitor may give results from either side.
            self.is_clear = options.a is not None and bool(options.given("outcome", "wins"))
        table.leave_out(np.logical_or(*byes(table, table.cells(a, b))), "a bye")
        self.cells = one_spelling(table, table.cells(a, b), table.live)
        self.names, (self.a, self.b) = self.cells.values, self.cells.codes

    def leave_out_strays(self) -> None:
        """Ask about rows that may be a total, a note or a game whose cells have slipped."""
        table, columns = self.table, [*self.columns]
        is_no_name = np.logical_or(*_called(table, self.cells, usual.NO_NAME))
        table.doubt("placeholders", is_no_name, columns, "no game")
        if table.find_strays:
            strays = table.find_strays(table, self.cells.codes)
            table.doubt("placeholders", strays, columns, "a note or a broken row")

    def are_named_in(self, column: int, pair: Sequence[int]) -> bool:
        """Whether nearly all that a column says, in its first rows, is said by one of `pair`."""
        rows = np.flatnonzero(self.table.live[:100_000])[:1000]
        cells = looks(tidy(pl.concat(self.table.load(c)[rows].cast(str) for c in (column, *pair))))
        texts, a, b = (cells.slice(at * len(rows), len(rows)) for at in range(3))
        is_name = ((texts == a) | (texts == b)) & (texts != "")
        # Small numbers match a few ids by chance.
        if (2 / max(len(self.names), 2)) ** int(is_name.sum()) > usual.CHANCE:
            is_name &= texts.str.contains(r"\p{L}|\d{3}")
        is_said = ~texts.is_in([*usual.NO_RESULT, *usual.TIE_WORDS]) | is_name
        is_copy = len(rows) >= 10 and (texts.equals(a) or texts.equals(b))
        return 5 * is_name.sum() > 4 * is_said.sum() and not is_copy

    def partners(self, forms: list[str]) -> list[list[int]]:
        """The free columns of these forms, one about a and one about b."""
        pairs = {(form.format(a), form.format(b)): None for form in forms for a, b in self.marks}
        return [columns for columns in map(self.table.find, pairs) if len(columns) == 2]


def find_sides(table: SourceTable, needs_results: bool) -> Sides | None:
    """The sides given, or else the only ones with usual names."""
    options, keys = table.options, set(table.keys.values())
    if options.winner is not None and options.loser is not None:
        return Sides(table, (options.winner, options.loser), "victory")
    if options.a is not None and options.b is not None:
        family, sign = usual.orientation(usual.key(options.a), usual.key(options.b))
        return Sides(table, (options.a, options.b), family, sign)
    found = {("a", "b"): "order"} if {"a", "b", "outcome"} <= keys else usual.side_pairs(keys)
    if not found:
        ends = usual.EDGE_ENDS if table.has_header or len(keys) > 2 else [("0", "1")]
        pairs = [] if needs_results else list(filter(keys.issuperset, ends))
        return Sides(table, pairs[0], None) if pairs else None
    first, *others = found
    if rivals := [pair for pair in others if _differ(table, first, pair, found[pair])]:
        answers = {}
        for pair in (first, *rivals):
            a, b = (table.headers[table.named(name)] for name in pair)
            chosen = {"winner": a, "loser": b} if found[pair] == "victory" else {"a": a, "b": b}
            answers[f"{a!r} and {b!r} are the subjects"] = chosen
        raise Question(f"Several pairs of columns in {table.source} name two sides.", answers)
    return Sides(table, first, found[first])


def _differ(table: SourceTable, first: Sequence[str], second: Sequence[str], family: str) -> bool:
    """Names and their ids are the same subjects. So are two sides, and their winner and loser."""
    cells, other = (table.cells(*map(table.named, pair)) for pair in (first, second))
    if family == "victory" and (set(cells.values) & set(other.values)) - {""}:
        return False
    both = pl.DataFrame([each.codes[:, table.live].ravel() for each in (cells, other)])
    return any(codes.n_unique() != both.n_unique() for codes in both)
