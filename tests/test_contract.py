"""The interface that outside scripts rely on, and the manners that every command keeps."""

import os
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from support import run

import chainproof as cp
from chainproof import report

NAMES = ["<b>x", "=1+1", "[red]", "$a_b$", "O'Neil", "Zoë"]
NUMBER, TEXT, NULL = (int, float), (str,), (type(None),)
SIMULATION = "--link davidson:theta=1 --n 200 --p 0.6 --M 1 --seed 1"
CHECKS = [
    *(f"assumption-{number}" for number in (1, 2, 3, 4, "3-repaired")),
    *("log-concave", "strictly-log-concave"),
]
SHAPES = {
    "verify asm-3 --link normal:sigma=1 --n 100 --seed 1 --out report": {
        "claims": [
            {"id": TEXT, "verdict": TEXT, "depends_on": list, "rests_on_refuted": list}
            | {"bites_from_n": NULL, "evidence": dict, "witness": dict}
        ]
    },
    "link bradley-terry --M 2": {
        "checks": {name: {"verdict": TEXT, "witness": object} for name in CHECKS},
        "constants": {
            f"C{k}": {"lower": NUMBER, "upper": NUMBER, "closed_form": TEXT + NULL}
            for k in range(1, 6)
        },
        "rate": object,
        "theorem_applies": bool,
    },
    "fit games.csv --link bradley-terry --home home": {
        "log_likelihood": NUMBER,
        "parameters": {"home": {"estimate": NUMBER, "se": NUMBER}},
        "subjects": [{"name": TEXT, "score": NUMBER, "se": NUMBER, "group": int, "rank": int}],
    },
    "graph games.csv": {
        **dict.fromkeys(("n", "edges", "components", "diameter"), int),
        "degree": {"min": int, "max": int},
        "laplacian": {"lambda_2": NUMBER, "lambda_n": NUMBER},
    },
    f"chain {SIMULATION}": {
        **dict.fromkeys(("spread", "paper_bound", "certificate"), NUMBER),
        "a_priori_bound": NUMBER + TEXT,
        "intervals": [
            {"name": int, "lower": NUMBER, "upper": NUMBER, "best_rank": int, "worst_rank": int}
        ],
        "schedule": [NUMBER],
        "B": [int],
        "C": [int],
    },
    "chain games.csv": {"spread": NULL, "paper_bound": NULL, "certificate": NUMBER + TEXT},
    "plan --link bradley-terry --n 100 --M 1 --error 0.3": {"estimate": int, "guaranteed": int},
    "study study.toml --out study --workers 1": {"cells": list},
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    rows = [
        f"{a},{b},{outcome},{1 + position * (outcome > 0)},{home}\n"
        for position, (a, b) in enumerate(zip(NAMES, np.roll(NAMES, 1), strict=True))
        for outcome in (1, -1)
        for home in (1, -1)
    ]
    Path("games.csv").write_text("a,b,outcome,count,home\n" + "".join(rows), encoding="utf-8")
    Path("study.toml").write_text('link = "bradley-terry"\nn = 40\np = 0.8\nreplicates = 2')


def assert_shape(value, shape):
    if isinstance(shape, dict):
        for key, inner in shape.items():
            assert_shape(value[key], inner)
    elif isinstance(shape, list):
        assert value
        for item in value:
            assert_shape(item, shape[0])
    else:
        assert isinstance(value, shape)


def start(script, *arguments, **environment):
    return subprocess.Popen(
        [sys.executable, "-c", script, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=os.environ | environment,
    )


@pytest.mark.parametrize("line", SHAPES)
def test_a_command_gives_its_promised_json_and_narrow_text(line):
    assert_shape(run(*line.split(), "--json").json, SHAPES[line] | {"format_version": int})
    lines = run(*line.split()).out.splitlines()
    assert lines
    assert [text for text in lines if len(text) > 80 or text != text.rstrip()] == []


@pytest.mark.parametrize("command", ["verify", "link", "fit", "graph", "chain", "plan", "study"])
def test_help_has_an_example_that_fits_on_one_line(command):
    text = run(command, "--help").out
    assert "--json" in text
    assert re.search(rf"Example: chainproof {command} .+\n\n", text)


def test_the_python_interface():
    data = cp.Comparisons.from_arrays(["x", "y", "x"], ["y", "x", "y"], [1, 1, 0], count=[3, 1, 1])
    fit = cp.fit(data, "davidson:theta=1")
    scores = dict(zip(fit.subjects, fit.scores, strict=True))
    assert scores["x"] == pytest.approx(-scores["y"])
    assert scores["x"] > 0
    trial = cp.simulate("davidson:theta=1", n=200, p=0.2, M=1, seed=0)
    assert (trial.comparisons.n, np.abs(trial.scores).max() <= 0.5) == (200, True)


def test_a_file_can_be_fitted_and_plotted_directly():
    fit = cp.fit("games.csv")
    assert sorted(fit.subjects) == sorted(NAMES)
    for plot in (report.plot_leaderboard, report.plot_calibration):
        ax = Figure().subplots()
        assert plot(fit, ax=ax) is ax
        assert ax.has_data()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("link davidsn", "Did you mean 'davidson'?"),
        ("verify lem-22", "Did you mean 'lem-2'?"),
        ("fit games.csv --home hom", "Did you mean 'home'?"),
        ("graph --n 1e9 --p 0.5", "GB of memory"),
        ("chain --n 1e9 --p 0.5", "GB of memory"),
        ("verify lem-2 --n 1e9", "GB of memory"),
        ("graph --n nan --p 0.5", "not a whole number"),
        ("chain --n 100 --p nan", "not nan"),
        ("chain --n 100 --p 0.5 --M inf", "not inf"),
        ("fit games.csv --confidence 95", "between 0 and 1"),
        ("fit games.csv --out games.csv", "did not write it"),
        ("link normal --latex games.csv", "did not write it"),
        ("graph games.csv --plot games.csv/graph.png", "not a folder"),
    ],
)
def test_bad_input_gets_one_message_and_costs_nothing(line, message):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    refused = run(*line.split(), "--json")
    assert (refused.status, refused.out) == (2, "")
    assert message in refused.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_names_stay_text_in_the_terminal_a_plot_and_a_spreadsheet():
    shown = run("fit", "games.csv", "--plot", "fit.svg", "--out", "fit.csv").out
    picture = Path("fit.svg").read_text(encoding="utf-8").replace("&lt;b&gt;", "<b>")
    assert all(name in shown and f">{name}</text>" in picture for name in NAMES)
    assert "\n'=1+1," in Path("fit.csv").read_text(encoding="utf-8")


def test_a_long_replay_command_survives_copy_and_paste():
    name = "O'Neil's $link, in a file whose name is too long to share a line.toml"
    Path(name).write_text('outcomes = "real"\ndensity = "exp(-(x-y)^2/2)/sqrt(2*pi)"')
    first = run("verify", "asm-3", "--link", name).out
    assert run(*shlex.split(first.splitlines()[-1])[1:]).out == first


def test_an_ascii_terminal_and_a_closed_pipe_cause_no_traceback():
    command = ("from chainproof.cli.app import main; main()", "graph", "games.csv")
    out, errors = start(*command, PYTHONIOENCODING="ascii").communicate()
    assert b"Zo\\xeb" in out, errors
    with start(*command) as piped:
        piped.stdout.close()
        assert b"Error" not in piped.stderr.read()


def test_ctrl_c_stops_a_kernel_that_never_returns():
    script = (
        "import numba, os, signal, threading\n"
        "from chainproof.cli.interrupts import exit_on_interrupt\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "@numba.njit('f8(f8)', nogil=True)\n"
        "def spin(x):\n"
        "    while x < 2: x = 4 * x * (1 - x)\n"
        "    return x\n"
        "with exit_on_interrupt():\n"
        "    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()\n"
        "    spin(0.3)"
    )
    with start(script) as process:
        try:
            assert process.wait(120) == 128 + signal.SIGINT
        finally:
            process.kill()
