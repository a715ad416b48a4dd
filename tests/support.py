"""Helpers that several test folders share."""

import contextlib
import io
import json
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import pytest

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the reference material in ../shared is absent"
)


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=pytest.fail)


def run(*arguments):
    """Run the command line in this process."""
    from chainproof.cli.app import main

    out, err = io.StringIO(), io.StringIO()
    with (
        mock.patch.object(sys, "argv", ["chainproof", *map(str, arguments)]),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
        pytest.raises(SystemExit) as stop,
    ):
        main()
    return Run(stop.value.code or 0, out.getvalue(), err.getvalue())


def games(text, **columns):
    """Comparisons from text such as "A>B x3, B=C"."""
    from chainproof import Comparisons

    rows = [re.fullmatch(r"(\w+)([>=<])(\w+)(?: x(.+))?", part.strip()) for part in text.split(",")]
    return Comparisons.from_arrays(
        [row[1] for row in rows],
        [row[3] for row in rows],
        ["<=>".index(row[2]) - 1 for row in rows],
        count=[float(row[4] or 1) for row in rows],
        **columns,
    )
