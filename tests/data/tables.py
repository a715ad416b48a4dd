"""Helpers for the tests of reading."""

import shlex
import tempfile
from collections import Counter
from pathlib import Path

import pytest

from chainproof import InputError, read_comparisons


def read(text, link=None, name="games.csv", reader=read_comparisons, **options):
    """Read text or bytes as a file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
        return reader(path, **options, **({"link": link} if link else {}))


def offers(text, cause, **given):
    """The file is refused for this cause. Type each line of options offered, and give the data."""
    with pytest.raises(InputError, match=cause) as refusal:
        read(text, **given)
    found = {}
    for line in str(refusal.value).splitlines()[1:]:
        typed, options = line[line.index(": --") + 2 :], {}
        words = shlex.split(typed)
        for word, following in zip(words, [*words[1:], "--"], strict=True):
            name, value = word[2:].replace("-", "_"), following.startswith("--") or following
            if word in ("--ignore", "--tie-count", "--ranking"):
                options.setdefault(name, []).append(value)
            elif word.startswith("--"):
                options[name] = value
        found[typed] = read(text, **given | options)
    return found


def tally(data):
    """Counts by (first name, second name, outcome[, home]), with the names in order."""
    total = Counter()
    for row, (a, b) in enumerate(zip(data.a, data.b, strict=True)):
        a, b = data.subjects[a], data.subjects[b]
        signed = [float(values[row]) for values in (data.outcome, *data.covariates.values())]
        game = (a, b, *signed) if a < b else (b, a, *(-value for value in signed))
        total[game] += 1 if data.count is None else data.count[row]
    return dict(total)


def orders(data):
    """Each ranking as its ordered names, the set of those that are last, and its count."""
    found = []
    for start, stop, placed, count in zip(
        data.starts, data.starts[1:], data.placed, data.count, strict=False
    ):
        names = [data.subjects[item] for item in data.items[start:stop]]
        found.append((names[:placed], set(names[placed:]), count))
    return found
