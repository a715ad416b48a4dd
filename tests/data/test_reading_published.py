"""Each published file, read as it is, holds the games of its independently normalised copy."""

import csv
from collections import Counter

import pytest
from data.tables import orders, tally
from support import SHARED, needs_shared, run

from chainproof import read_comparisons

pytestmark = needs_shared
RAW, NORMALISED = SHARED / "data" / "raw", SHARED / "data" / "normalised"


def normalised(name):
    with (NORMALISED / f"{name}.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def expected_tally(name):
    total = Counter()
    for row in normalised(name):
        a, b = row["a"], row["b"]
        signed = [float(row[column]) for column in ("outcome", "home") if column in row]
        game = (a, b, *signed) if a < b else (b, a, *(-value for value in signed))
        total[game] += float(row.get("count", 1))
    return dict(+total)


@pytest.mark.parametrize(
    ("raw", "options", "name"),
    [
        ("arena_battles_10_models", {}, "arena10_wdl"),
        ("arena_counts", {}, "arena_wdl"),
        ("arena_counts", {"ties": "drop"}, "arena_wl"),
        ("baseball", {"at_home": "a"}, "baseball"),
        ("citations", {}, "citations"),
        ("icehockey", {"home": "home.ice"}, "icehockey_wdl"),
        ("icehockey", {"home": "home.ice", "link": "normal"}, "icehockey_margin"),
        ("icehockey", {"home": "home.ice", "link": "cumulative-logit:levels=7"}, "icehockey_ord7"),
        ("llmfao_crowd", {}, "llmfao_crowd_wdl"),
        ("llmfao_crowd_label", {}, "llmfao_crowd_wl"),
        ("nfl_2007_winner_loser", {}, "nfl_2007"),
        ("premier_league_2324", {"at_home": "a"}, "premier_league_wdl"),
        ("pudding", {}, "pudding_wdl"),
        ("springall", {"a": "col", "b": "row"}, "springall_wdl"),
        ("tcec_s4_stage1", {"at_home": "a"}, "tcec_wdl"),
    ],
)
def test_pairs(raw, options, name):
    assert tally(read_comparisons(RAW / f"{raw}.csv", **options)) == expected_tally(name)


@pytest.mark.parametrize(
    ("raw", "is_wanted", "name"),
    [
        ("international_results", lambda line: "2022" < line < "2024", "international_2022_2023"),
        ("nfl_games", lambda line: line.split(",")[1] == "2019", "nfl_2019"),
    ],
)  # fmt: skip
def test_seasons_with_neutral_ground(raw, is_wanted, name, tmp_path):
    header, *lines = (RAW / f"{raw}.csv").read_text(encoding="utf-8").splitlines()
    (path := tmp_path / "part.csv").write_text(
        "\n".join([header, *filter(is_wanted, lines)]), "utf-8"
    )
    assert tally(read_comparisons(path, neutral="neutral")) == expected_tally(f"{name}_wdl")


@pytest.mark.parametrize(
    ("raw", "options"),
    [
        ("nascar.csv", {"names": RAW / "nascar_drivers.csv"}),
        ("shirt.soc", {}),
        ("education_courses.soi", {}),
    ],
)
def test_rankings(raw, options):
    rankings = {}
    for row in normalised(raw.partition(".")[0]):
        rankings.setdefault((row["ranking"], float(row["count"])), []).append(row["item"])
    expected = [(items[:-1], {items[-1]}, count) for (_, count), items in rankings.items()]
    assert orders(read_comparisons(RAW / raw, **options)) == expected


def test_the_examples_hold_the_published_figures():
    assert tally(read_comparisons("example:baseball", at_home="a")) == expected_tally("baseball")
    assert tally(read_comparisons("example:springall")) == expected_tally("springall_wdl")


def test_springall_is_asked_about_because_its_wins_are_the_second_columns():
    refusal = run("fit", RAW / "springall.csv")
    assert refusal.status == 2
    assert "--a col --b row" in refusal.err
