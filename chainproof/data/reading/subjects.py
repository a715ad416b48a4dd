"""What the subjects of a table are called."""

import re
import unicodedata
from collections import Counter
from collections.abc import Hashable, Sequence

from chainproof.data.reading.table import Table
from chainproof.errors import InputError

_TYPOGRAPHY = str.maketrans("‘’“”–—", "''\"\"--")
_INVISIBLE = re.compile(r"[\s\x00-\x1f\u200b-\u200f\ufeff]|\.0?$")


def names_by_id(table: Table) -> dict[str, str]:
    """Read a table of ids and names: the columns `id` and `name`, or else the first two."""
    table.require_rows()
    if len(table.headers) < 2:
        raise InputError(f"{table.source} must have a column of ids and a column of names.")
    first = table.use("id", table.find(None, ["id"]) or 0)
    second = table.find(None, ["name"])
    ids, names = table.cells(first), table.cells(int(not first) if second is None else second)
    found: dict[str, str] = {}
    for row in table.live.nonzero()[0].tolist():
        if found.setdefault(ids[row], names[row]) != names[row]:
            raise table.fault(row, f"gives the id {ids[row]!r} a second name.")
    return {text: name for text, name in found.items() if name}


def subjects_named(table: Table, texts: Sequence[str]) -> tuple[Hashable, ...]:
    """The table's labels for these texts. Notes any that look like one name spelt two ways."""
    if not table.labels:
        _note_look_alikes(table, texts)
        return tuple(texts)
    if unnamed := [text for text in texts if text not in table.labels]:
        table.notes.append(f"Ids without a name: {len(unnamed):,}, such as {unnamed[0][:80]!r}.")
    if idle := len(table.labels) - len(texts) + len(unnamed):
        table.notes.append(f"Subjects that are listed but never compared, and left out: {idle:,}.")
    labels = [table.labels.get(text, text) for text in texts]
    uses = Counter(labels)
    # Two ids that share a name are still two subjects.
    return tuple(
        label if uses[label] == 1 else f"{label} ({text})"
        for text, label in zip(texts, labels, strict=True)
    )


def _note_look_alikes(table: Table, texts: Sequence[str]) -> None:
    first: dict[str, str] = {}
    alike = []
    for text in texts:
        look = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text).casefold())
        if (other := first.setdefault(look.translate(_TYPOGRAPHY), text)) != text:
            alike.append(f"{other[:80]!r} and {text[:80]!r}")
    if alike:
        listed = "; ".join(alike[:3]) + "; ..." * (len(alike) > 3)
        table.notes.append(f"These names look alike, and are separate subjects: {listed}.")
