import types

import pytest

import chainproof as cp
from chainproof.claims import Claim, Fault, Finding, in_prose, least_n
from chainproof.claims.paper import Paper
from chainproof.errors import InputError


def stated(id, status, *depends_on, **evidence):
    def check(run):
        if status == "prose":
            return in_prose({"piece": cp.Verdict(cp.Status.PROVED, "Shown.")}, "the rest.")
        return cp.Verdict(cp.Status(status), "[red]Computed.", (), evidence, {"x": 1})

    return Claim(id, "Words.", depends_on=depends_on, method="symbolic", check=check)


def checked(*claims, **declared):
    return cp.verify(claims=Paper("A paper", {"All": claims}, **declared))


@pytest.mark.parametrize(
    ("printed", "premise", "repaired", "headline"),
    [
        ("proved", "proved", "proved", "thm is proved."),
        ("refuted", "proved", "proved", "thm is false as printed."),
        ("supported", "proved", "proved", "thm held on every case tried, and is not proved."),
        ("vacuous", "refuted", "proved", "thm stands after repairs."),
        ("vacuous", "refuted", "prose", "thm stands after repairs, as far as this run checks."),
        ("undecided", "refuted", "undecided", "thm is neither shown nor refuted. Its printed"),
        ("undecided", "refuted", "refuted", "thm is neither shown nor refuted. Its printed"),
    ],
)
def test_the_conclusion_follows_the_verdicts(printed, premise, repaired, headline):
    run = checked(
        stated("lem", premise), stated("thm", printed, "lem"), stated("thm-repaired", repaired)
    )
    assert repr(run).startswith(headline)
    assert run.to_dict()["conclusion"]["main"] == "thm"


def test_a_repair_on_a_false_premise_does_not_stand():
    claims = stated("lem", "refuted"), stated("thm", "vacuous", "lem")
    assert "stands" not in repr(checked(*claims, stated("thm-repaired", "prose", "lem")))


@pytest.mark.parametrize("status", ["proved", "undecided"])
def test_a_formal_proof_counts_only_if_this_run_checked_it(status):
    run = checked(stated("thm", "vacuous"), stated("thm-formal", status, checked_by="Coq 8"))
    assert ("proved in this run by Coq 8" in run.conclusion.opening) == (status == "proved")


def test_findings_are_the_faults_shown_in_this_run_gravest_first():
    claims = [stated(id, "refuted") for id in ("a", "b", "c", "c-follows")]
    faults = [Fault("A slip", "misprint", ["A", "fine", "b"]), Fault("Absent", "minor", ["fine"])]
    run = checked(*claims, stated("fine", "proved"), stated("d", "supported", "b"), faults=faults)
    found = [(f["severity"], f["claims"], f["affects"]) for f in run.to_dict()["findings"]]
    assert found == [("substantive", ["c", "c-follows"], []), ("misprint", ["a", "b"], ["d"])]
    assert "[red]Computed." in repr(run)


def test_the_terminal_quotes_the_paper_and_gives_the_witness():
    claims = [stated(f"lem-{k}", "refuted") for k in range(6)]
    text = repr(checked(*claims, faults=[Fault("A slip", "misprint", ["lem-5"], quote="“$x^2$”")]))
    assert "The paper: “x^2”" in text and text.count("Witness: x = 1.") == 6


def test_letters_of_the_wrong_shape_are_refused():
    with pytest.raises(InputError, match="LETTERS"):
        checked(stated("thm", "proved"), letters={"x": "$x$ is a number."})


def test_many_findings_fit_in_60_lines():
    text = repr(checked(*(stated(f"lem-{k}", "refuted") for k in range(70))))
    assert len(text.splitlines()) <= 60 and "more findings are not shown" in text
    assert "From 1 on, findings are cut short" in " ".join(text.split())


@pytest.mark.parametrize(
    "declared", [{"main": "thn"}, {"faults": ["thm"]}, {"faults": [Fault("?", "minor", ["thn"])]}]
)
def test_a_bad_declaration_is_named(declared):
    with pytest.raises(InputError, match="FAULTS"):
        checked(stated("thm", "proved"), **declared)


def test_nothing_stands_on_a_repair_that_was_not_checked(tmp_path):
    (paper := tmp_path / "paper.py").write_text("""
from chainproof import Status, Verdict
from chainproof.claims import claim, in_prose

def stub(id, status, premises=(), joins=None):
    def check(run):
        "A statement."
        found = Verdict(Status(status), "Because.", witness={"x": 1})
        return in_prose({"piece": found}, joins) if joins else found
    return claim(id, method="symbolic", depends_on=premises)(check)

a, b = stub("lem", "refuted"), stub("lem-repaired", "undecided")
c, d = stub("thm", "proved", ["lem"]), stub("thm-repaired", "proved", ["lem-repaired"], "words.")
MAIN = "thm"
""")
    for ids in ((), ("thm", "thm-repaired")):
        conclusion = cp.verify(ids, claims=paper).conclusion
        assert "stands" not in conclusion.headline and "only because" not in conclusion.opening


@pytest.mark.parametrize(
    ("margin", "sentence"),
    [
        (lambda n: n - 10**6, "All conditions hold at $p = 1/2$ from $n$ = 1,000,000."),
        (lambda n: 5 - n, "No $n$ was found from which all conditions hold at $p = 1/2$."),
    ],
)
def test_the_sentence_on_n_takes_in_every_condition_of_the_premises(margin, sentence):
    def stated(id, condition, premises=()):
        def check(run):
            """A statement."""
            return Finding(cp.Verdict(cp.Status.PROVED, "Because."), holds_from_n=[condition])

        return cp.claim(id, method="symbolic", depends_on=premises)(check)

    paper = types.ModuleType("paper")
    paper.lemma, paper.MAIN = stated("lem", least_n(margin, "n is large")), "thm"
    paper.theorem = stated("thm", least_n(lambda n: n - 100, "np is 50", "$p = 1/2$"), ["lem"])
    assert cp.verify("thm", claims=paper).conclusion.from_n == sentence
