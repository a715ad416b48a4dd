import math

import pytest
from support import run


@pytest.fixture
def games(tmp_path):
    path = tmp_path / "games.csv"
    path.write_text("x,y,r,n\nA,B,1,3\nA,B,-1,1\nB,A,1,1\nB,A,-1,1\nA,B,NA,1\n")
    return path, "--a", "x", "--b", "y", "--outcome", "r", "--count", "n"


def test_reading_and_fitting_options_reach_the_fit(games):
    fit = run("fit", *games, "--at-home", "a", "--reference", "B", "--json").json
    scores = {subject["name"]: subject["score"] for subject in fit["subjects"]}
    assert scores == pytest.approx({"A": math.log(3) / 2, "B": 0}, abs=1e-6)
    assert fit["parameters"]["home"]["estimate"] == pytest.approx(math.log(3) / 2, abs=1e-6)
    assert fit["reading"]["left_out"] == [{"reason": "no result", "rows": 1, "lines": [6]}]


def test_the_output_says_how_the_file_was_read_and_which_link_was_chosen(games):
    text = " ".join(run("fit", *games).out.split())
    assert "Left out 1 row: no result (line 6)." in text
    assert "bradley-terry" in text


def test_bad_input_gets_one_message():
    result = run("fit", "example:springall", "--link", "bradley-terry")
    assert (result.status, result.out) == (2, "")
    assert "Line 4 of example:springall has a tie" in result.err
