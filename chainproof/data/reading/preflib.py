"""PrefLib's files of orders (.soc, .soi, .toc and .toi) as tables of a count and an order."""

import re

import numpy as np
import polars as pl

from chainproof.data.reading.files import File
from chainproof.data.reading.table import Table, tidy
from chainproof.errors import InputError

_SUFFIXES = (".soc", ".soi", ".toc", ".toi")
_GROUP = r"(\d+|\{\s*\d+(\s*,\s*\d+)*\s*\})"
_ORDER = rf"^\d+\s*[:,]\s*{_GROUP}(\s*,\s*{_GROUP})*$"


def is_preflib(file: File) -> bool:
    declared = re.search(r"# DATA TYPE: *[st]o[ci]\b", file.head[:4000], re.IGNORECASE)
    return bool(declared) or file.name.lower().endswith(_SUFFIXES)


def preflib_table(file: File) -> Table:
    lines = tidy(pl.Series(re.split("\r\n|\r|\n", file.text())))
    if re.fullmatch("[0-9]{1,9}", lines[0]):
        # Until 2022: the number of alternatives, a line for each, and a line of totals.
        first = int(lines[0]) + 2
        pattern, header = r"(\d+)\s*,(.*)", lines[1 : first - 1]
    else:
        first = 0
        pattern = r"(?i)#\s*ALTERNATIVE NAME (\d+):(.*)"
        header = lines.filter(lines.str.starts_with("#"))
    named = filter(None, (re.fullmatch(pattern, line) for line in header))
    names = {match[1]: match[2].strip().strip('"') or match[1] for match in named}

    text = lines[first:]
    is_data = (text != "") & ~text.str.starts_with("#")
    text, numbers = text.filter(is_data), np.flatnonzero(is_data.to_numpy()) + first + 1
    if not (is_order := text.str.contains(_ORDER)).all():
        line = numbers[is_order.to_numpy().argmin()]
        raise InputError(f"Line {line} of {file.name} is not a PrefLib order such as 3: 2,1,4.")
    orders = text.str.replace(r"^\d+\s*[:,]", "")
    columns = [text.str.extract(r"^(\d+)"), _with_signs(orders)]
    return Table(
        file.name,
        ["count", "order"],
        len(text),
        columns.__getitem__,
        "line",
        lambda: numbers,
        labels=names,
    )


def _with_signs(orders: pl.Series) -> pl.Series:
    """Rewrite 3,{1,2} as 3>1=2."""
    group = pl.element().str.strip_chars("{}").str.replace_all(",", "=")
    return orders.str.extract_all(_GROUP).list.eval(group).list.join(">")
