"""PrefLib's files of orders (.soc, .soi, .toc and .toi) as tables of a count and an order."""

import re

import numpy as np
import polars as pl

from chainproof.data.reading.table import Table, tidy
from chainproof.errors import InputError

_GROUP = r"(\d+|\{\s*\d+(\s*,\s*\d+)*\s*\})"
_ORDER = rf"^\d+\s*[:,]\s*{_GROUP}(\s*,\s*{_GROUP})*$"


def preflib_table(source: str, content: str) -> Table:
    lines = tidy(pl.Series(re.split("\r\n|\r|\n", content)))
    is_data = ((lines != "") & ~lines.str.starts_with("#")).to_numpy(writable=True)
    named, stated = r"(?im)^# *ALTERNATIVE NAME (\d+):(.*)", r"(?im)^# *NUMBER VOTERS: *(\d{1,18})"
    if re.fullmatch("[0-9]{1,9}", lines[0]):
        # Until 2022: the number of alternatives, a line for each, and a line of totals.
        is_data[: int(lines[0]) + 2] = False
        named, stated = r"(?m)^(\d+) *,(.*)\n", r", *(\d{1,18}) *, *\d+\Z"
    header, text = "\n".join(lines.filter(~is_data)).strip(), lines.filter(is_data)
    # 3,{1,2} becomes 3>1=2.
    group = pl.element().str.strip_chars("{}").str.replace_all(",", "=")
    groups = text.str.extract_all(_GROUP).list.slice(1)
    columns = [text.str.extract(r"^(\d+)"), groups.list.eval(group).list.join(">")]
    table = Table(source, ["count", "order"], len(text), columns.__getitem__, "line")
    table.find_lines = lambda: np.flatnonzero(is_data) + 1
    table.labels = {number: name.strip() or number for number, name in re.findall(named, header)}
    if not (is_order := text.str.contains(_ORDER).to_numpy()).all():
        raise InputError(f"{table.at(is_order.argmin())} is not a PrefLib order such as 3: 2,1,4.")

    total = columns[0].cast(pl.Float64).sum()
    if (voters := re.search(stated, header)) and int(voters[1]) != total:
        cause = f"{source} states {int(voters[1]):,} voters, and its orders have {total:,.0f}."
        if not re.search(r"(?im)^# *edited\b", header):
            raise InputError(f"{cause} If it was not cut short, add the first line: # edited")
        table.notes.append(f"{cause} It says that it was edited.")
    is_complete = re.search(r"(?i)\.[st]oc\n|DATA TYPE: *[st]oc", f"{source}\n{header}")
    if is_complete and len(text) and len(re.findall(r"\d+", columns[1][-1])) < len(table.labels):
        raise InputError(f"{table.at(-1)} lacks part of its order, so the file may be cut short.")
    return table
