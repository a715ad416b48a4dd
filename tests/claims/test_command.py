import json
import shlex

import pytest
from support import run

CONTRACT = {
    "id",
    "verdict",
    "depends_on",
    "rests_on_refuted",
    "bites_from_n",
    "evidence",
    "witness",
}


def test_json_has_the_promised_keys_and_nothing_that_a_check_printed(small_paper):
    output = run("verify", "--claims", small_paper, "--json").json
    assert output["format_version"] == 1
    assert all(claim.keys() >= CONTRACT for claim in output["claims"])
    verdicts = [claim["verdict"] for claim in output["claims"]]
    assert verdicts == [None, "refuted", "supported", "refuted", "proved"]


def test_the_terminal_puts_findings_first_within_80_columns(small_paper, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    text = run("verify", "--claims", small_paper).out
    assert text.index("coin held on every case") < text.index("SUBSTANTIVE") < text.index("--all")
    assert "All claims" in run("verify", "--claims", small_paper, "--all").out
    assert max(map(len, text.splitlines())) <= 80


def test_the_replay_command_gives_the_same_witness(small_paper):
    options = ("--claims", small_paper, "--seed", 7, "--n", "1e3", "--link", "bradley-terry")
    die = run("verify", *options, "--json").json["claims"][3]
    assert die["witness"]["trials"] == 1000
    assert run(*shlex.split(die["replay"])[1:], "--json").json["claims"] == [die]


def test_links_repeat_and_may_be_files(small_paper, tmp_path):
    own = tmp_path / "own.toml"
    own.write_text('name = "own"\noutcomes = [-1, 1]\ndensity = "1/(1 + exp(-2*x*y))"\n')
    options = ("--link", own, "--link", "davidson:theta=1", "--json")
    (even,) = run("verify", "even", "--claims", small_paper, *options).json["claims"]
    assert [each["verdict"] for each in even["links"].values()] == ["proved", "refuted"]


@pytest.mark.parametrize("form", ["--json", "--verdicts-only"])
def test_expect_fails_on_a_changed_verdict(small_paper, tmp_path, form):
    earlier = tmp_path / "earlier.json"
    earlier.write_text(run("verify", "--claims", small_paper, form).out)
    again = ("verify", "--claims", small_paper, "--expect", earlier)
    assert run(*again, "--seed", 1).status == run(*again, "coin").status == 0
    changed = run(*again, "--link", "bradley-terry")
    assert changed.status == 1 and "even was refuted and is proved" in changed.err


def test_an_error_is_reported_with_the_rest_and_fails_the_command(small_paper, tmp_path):
    small_paper.write_text(small_paper.read_text().replace("heads = ", "heads = 1 / 0 * "))
    result = run("verify", "--claims", small_paper, "--json", "--out", tmp_path)
    claims = json.loads(result.out)["claims"]
    assert result.status == 1 and "coin raised ZeroDivisionError" in result.err
    assert [claim["verdict"] for claim in claims[2:]] == ["error", "refuted", "proved"]
    assert "ZeroDivisionError" in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "content", "message"),
    [
        (["evn"], "", "Did you mean 'even'?"),
        (["coin", "--link", "davidsen"], "", "Did you mean 'davidson'?"),
        (["--n", "0"], "", "at least"),
        (["--n", "1e9"], "", "GB of memory"),
        (["--claims", "absent.py"], "", "no file absent.py"),
        (["--claims", "given.py"], "\nundefined", "line 2: NameError"),
        (["--claims", "given.py"], "def (", "SyntaxError"),
        (["--claims", "given.py"], "", "holds no claim"),
        (["--expect", "absent.json"], "", "Cannot read"),
        (["--expect", "given.py"], "[1]", "not the JSON"),
        (["--expect", "given.py"], '{"claims": []}', "none of this run's"),
        (["--expect", "given.py"], '{"format_version": 2}', "newer"),
        (["--out", "given.py/report"], "", "needs a folder"),
    ],
)
def test_bad_input_gets_one_message(small_paper, monkeypatch, arguments, content, message):
    monkeypatch.chdir(small_paper.parent)
    small_paper.with_name("given.py").write_text(content)
    result = run("verify", "--claims", small_paper, *arguments)
    assert result.status == 2 and message in result.err


def test_a_report_replaces_only_its_own_files(small_paper, tmp_path):
    command = ("verify", "--claims", small_paper, "--out", tmp_path)
    assert run(*command).status == run(*command).status == 0
    (tmp_path / "errata.md").write_text("My edits.")
    assert run(*command).status == 2
    assert (tmp_path / "errata.md").read_text() == "My edits."
