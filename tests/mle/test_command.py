"""`chainproof fit`, with its options for inference, and the plots that it saves."""

import json

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from support import run

import chainproof as cp
from chainproof import mle, report

BASEBALL = ("fit", "example:baseball", "--at-home", "a")


def test_agrestis_baseball_figures():
    result = run(*BASEBALL, "--reference", "Baltimore", "--test", "home=0", "--json").json
    scores = {row["name"]: row["score"] for row in result["subjects"]}
    assert (scores["Milwaukee"], scores["Cleveland"]) == pytest.approx((1.62, 0.70), abs=0.005)
    assert result["parameters"]["home"] == pytest.approx({"estimate": 0.302, "se": 0.131}, abs=5e-4)
    assert result["test"]["statistic"] == pytest.approx(5.41, abs=0.005)


def test_everything_at_once_fits_in_80_columns(tmp_path):
    files = [tmp_path / "board.csv", tmp_path / "board.png"]
    options = ["--bands", "--quasi", "--elo", "--compare", "--bootstrap", 40]
    done = run(
        *BASEBALL, *options, "--predict", "Boston", "Detroit", "--out", files[0], "--plot", files[1]
    )
    assert done.status == 0, done.err
    assert max(map(len, done.out.splitlines())) <= 80
    assert all(
        word in done.out for word in ("thurstone-mosteller", "Boston against Detroit", "Elo")
    )
    assert pl.read_csv(files[0])["name"][0] == "Milwaukee"
    assert files[1].read_bytes().startswith(b"\x89PNG")


def test_exports_agree(tmp_path):
    printed = run(*BASEBALL, "--json", "--out", tmp_path / "board.json").json
    assert json.loads((tmp_path / "board.json").read_text()) == printed
    assert printed["format_version"] == 1
    run(*BASEBALL, "--out", tmp_path / "board.parquet")
    assert pl.read_parquet(tmp_path / "board.parquet").to_dicts() == printed["subjects"]


def test_the_input_is_never_overwritten(tmp_path):
    table = tmp_path / "games.csv"
    table.write_text(text := "winner,loser\nA,B\nB,A\n")
    done = run("fit", table, "--out", table)
    assert (done.status, table.read_text()) == (2, text)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["fit", "absent.csv"], "absent.csv"),
        ([*BASEBALL, "--link", "davidsen"], "Did you mean 'davidson'"),
        (["fit", "example:springall", "--link", "bradley-terry"], "bradley-terry"),
        ([*BASEBALL, "--predict", "Bostn", "Detroit"], "Did you mean 'Boston'"),
        ([*BASEBALL, "--test", "home"], "name=number"),
        ([*BASEBALL, "--confidence", "95"], "between 0 and 1"),
        ([*BASEBALL, "--bootstrap", "0"], "at least 20"),
        ([*BASEBALL, "--out", "board.xlsx"], ".csv"),
    ],
)
def test_bad_input_gets_one_message(arguments, message):
    done = run(*arguments)
    assert (done.status, done.out) == (2, "")
    assert message in done.err


def test_plots_take_and_return_axes_and_keep_names_as_text():
    names = ["$a_b$", r"$\bad$", "[red]"]
    fit = cp.fit(cp.Comparisons.from_arrays(names, np.roll(names, 1), [1] * 3))
    left, right = (figure := Figure()).subplots(1, 2)
    assert report.plot_leaderboard(mle.leaderboard(fit), left) is left
    assert report.plot_calibration(mle.calibration(fit), right) is right
    figure.draw_without_rendering()
    assert r"\$a_b\$" in [label.get_text() for label in left.get_yticklabels()]
