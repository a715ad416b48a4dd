import os
import subprocess
import sys
import types

import pytest

import chainproof as cp
from chainproof.claims import Undecidable, checking, definition, workers
from chainproof.links import from_cdf
from chainproof.runtime.threads import limit_threads
from chainproof.symbolic import check

TRUE = cp.Verdict(cp.Status.PROVED, "It holds.")


def make(id, check=lambda run: TRUE, method="symbolic", **options):
    def documented(run):
        """A statement."""
        return check(run)

    return cp.claim(id, method=method, **options)(documented)


def raising(error):
    def check(run):
        raise error

    return check


def test_the_worst_link_is_shown_and_each_is_kept(small_paper):
    result = cp.verify(claims=small_paper)["EQ-1"]
    assert (result.id, result.verdict) == ("even", "refuted")
    assert result.witness["link"] == "rao-kupper:theta=2"
    assert [each.verdict for each in result.outcomes] == ["proved"] * 2 + ["refuted"] * 3


def test_a_refuted_premise_is_listed_however_far_back(small_paper):
    (coin,) = cp.verify("coin", claims=small_paper)
    assert (coin.verdict, coin.depends_on) == ("supported", ("even",))
    assert cp.verify("die-follows", claims=small_paper).claims[0].rests_on_refuted == ("even",)
    assert cp.verify(claims=small_paper, links="bradley-terry")["coin"].rests_on_refuted == ()


def test_a_claim_alone_gives_what_it_gives_in_the_whole_run(small_paper):
    whole = cp.verify(claims=small_paper, seed=3)["coin"].to_dict()
    assert cp.verify("coin", claims=small_paper, seed=3)["coin"].to_dict() == whole
    assert cp.verify("coin", claims=small_paper, seed=4)["coin"].to_dict() != whole


def test_the_shares_add_up_to_the_level():
    shares = []

    def spend(run):
        shares.append(run.level)
        return TRUE

    spenders = [make("a", spend, "monte-carlo"), make("b", spend, "monte-carlo", per_link=True)]
    assert list(cp.verify(claims=[*spenders, make("c", spend)]).errors) == ["c"]
    assert sum(shares) == pytest.approx(0.001)


@pytest.mark.parametrize(
    "check", [lambda run: 1 / 0, lambda run: True, raising(SystemExit(0)), lambda run: run.link]
)
def test_an_error_stays_in_its_claim(check):
    run = cp.verify(claims=[make("bad", check), make("good"), make("later", depends_on=["bad"])])
    assert [result.verdict for result in run] == ["error", "proved", "undecided"]
    assert list(run.errors) == ["bad"]


def test_obstacles_and_time_limits_give_undecided(monkeypatch):
    def endless(run):
        while True:
            pass

    monkeypatch.setattr(checking, "_QUICK_SECONDS", 0.3)
    run = cp.verify(claims=[make("slow", endless), make("hard", raising(Undecidable("Hard.")))])
    assert run.counts == {"undecided": 2}
    assert "ran out" in run["slow"].reason


def test_simulations_are_shared_and_need_fixed_parameters():
    fits = []

    def look(run):
        fits.append(run.fitted_trials(1)[0][1])
        return TRUE

    both = [make(id, look, links=["bradley-terry"]) for id in "ab"]
    assert cp.verify(claims=both, n=60).counts == {"proved": 2}
    assert fits[0] is fits[1] and len(fits[0].scores) == 60
    assert "theta" in cp.verify(claims=both, links="davidson")["a"].reason


@pytest.mark.parametrize(
    ("claims", "message"),
    [
        ([make("a", depends_on=["b"]), make("b", depends_on=["a"])], "circular"),
        ([make("lemma"), make("b", depends_on=["lema"])], "Did you mean 'lemma'"),
        ([make("a"), make("b", aliases=["A"])], "Two claims"),
        ([], "no claim"),
        ([len], "marked with @claim"),
    ],
)
def test_an_unsound_paper_is_refused(claims, message):
    with pytest.raises(cp.InputError, match=message):
        cp.verify(claims=claims)


def test_an_unsound_claim_is_refused():
    with pytest.raises(cp.InputError, match="id"):
        definition("a b", "", "Text.")
    with pytest.raises(cp.InputError, match="docstring"):
        cp.claim("a", method="symbolic")(lambda run: TRUE)
    with pytest.raises(cp.InputError, match="ingredient"):
        make("a").variant(factor=2)


def test_the_pytest_entry_names_what_changed(small_paper, tmp_path):
    baseline = tmp_path / "baseline.json"
    baseline.write_text(cp.verify("even", claims=small_paper).to_json())
    cp.verify("even", claims=small_paper).assert_matches(baseline)
    with pytest.raises(AssertionError, match="even was refuted and is proved"):
        cp.verify("even", claims=small_paper, links="bradley-terry").assert_matches(baseline)
    with pytest.raises(AssertionError, match="coin is not in the baseline"):
        cp.verify(claims=small_paper).assert_matches(baseline)


# The first claim ends only once another process has taken the last.
TWO_PROCESSES = '''
import os, pathlib, time
import chainproof as cp

FLAG = pathlib.Path(__file__).with_suffix(".flag")

@cp.claim("first", method="symbolic")
def first(run):
    """It waits."""
    for _ in range(2400):
        if not FLAG.exists():
            time.sleep(0.05)
    return cp.Verdict(cp.Status.PROVED, str(os.getpid()))

@cp.claim("last", method="symbolic")
def last(run):
    """It signals."""
    print("noise")
    if not FLAG.exists():
        FLAG.touch()
        if run.seed:
            os._exit(1)
    return cp.Verdict(cp.Status.PROVED, str(os.getpid()))
'''


def test_an_unguarded_script_can_use_two_processes(tmp_path):
    (tmp_path / "two.py").write_text(TWO_PROCESSES)
    (tmp_path / "script.py").write_text(
        "import chainproof as cp\n"
        "from chainproof.runtime.threads import limit_threads\n"
        "with limit_threads(2):\n"
        "    print(len({result.reason for result in cp.verify(claims='two.py')}))\n"
    )
    printed = subprocess.check_output([sys.executable, "script.py"], cwd=tmp_path, text=True)
    assert printed == "2\n"


def test_a_dead_workers_task_is_done_again(tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "_HEAD_START_SECONDS", 0)
    (tmp_path / "two.py").write_text(TWO_PROCESSES)
    with limit_threads(2):
        run = cp.verify(claims=tmp_path / "two.py", seed=1)
    assert [result.reason for result in run] == [str(os.getpid())] * 2


def test_two_links_with_one_label_are_both_checked():
    @cp.claim("concave", method="symbolic", per_link=True)
    def concave(run):
        """The link is log-concave."""
        return check(run.link, "log-concave")

    result = cp.verify(
        claims=concave, links=[from_cdf("1/2 + atan(y)/pi"), from_cdf("logistic(y)")]
    )
    assert result["concave"].verdict == "refuted"
    assert [outcome.link for outcome in result["concave"].outcomes] == ["custom", "custom (2)"]


def test_a_claim_for_each_link_needs_a_link():
    paper = types.ModuleType("no_links")
    paper.LINKS, paper.lemma = (), make("lemma", per_link=True)
    with pytest.raises(cp.InputError, match="there is none"):
        cp.verify(claims=paper)
