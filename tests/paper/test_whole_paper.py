import html as markup
import re
import shutil
import subprocess
from pathlib import Path

import networkx as nx
import pytest
from support import SHARED, needs_shared, run

from chainproof import report
from chainproof.claims.checking import Checker, Settings, Task
from chainproof.claims.wording import as_text, typeset
from chainproof.report.typeset import mathml

HOLDING = ("proved", "supported")


def test_verdicts_match_the_baseline(paper_run):
    paper_run.assert_matches(Path(__file__).with_name("baseline.json"))


def test_no_claim_is_undecided_for_want_of_time_or_method(paper_run):
    known = (
        "Its own step is proved",
        "What joins them",
        "--formal",
        "leaves the corollary",
        "draws",
    )
    undecided = [result for result in paper_run if result.verdict == "undecided"]
    assert [r.id for r in undecided if not any(words in r.reason for words in known)] == []


def test_no_claim_is_proved_above_a_premise_that_is_not(paper_run):
    for result in paper_run:
        if result.verdict == "proved" and not result.id.endswith("-follows"):
            premises = nx.ancestors(paper_run.paper.graph, result.id)
            assert {paper_run[id].verdict for id in premises} <= {"proved", None}, result.id


def test_the_lemmas_name_the_facts_that_they_use(paper_run):
    assert paper_run["eq-7.14"].assumes == ()
    assert paper_run["lem-3-repaired"].assumes == ("chernoff", "subsets", "union-bound")
    assert {"chernoff", "hoeffding", "mean-value"} <= set(paper_run["lem-4"].assumes)


@needs_shared
def test_every_statement_of_the_paper_is_a_node(paper_run):
    table = (SHARED / "paper-notes.md").read_text()
    rows = re.findall(r"^\| ([a-z]+-[\w., -]+) \|", table, re.MULTILINE)
    known = {name for claim in paper_run.paper.claims for name in (claim.id, *claim.aliases)}
    assert len(rows) > 70
    assert {name for row in rows for name in row.split(", ")} - known == set()


def test_every_fault_has_a_repair_that_holds(paper_run):
    """Or one that waits only on the prose which joins the repaired theorem's proved pieces."""
    repairs = {r.id: paper_run.repair_of(r) for r in paper_run if r.verdict == "refuted"}
    open_ones = {
        fix and fix.id for fix in repairs.values() if not fix or fix.verdict not in HOLDING
    }
    assert open_ones == {"thm-3.2-repaired", "eq-7.2-repaired", "cor-3-repaired"}
    assert paper_run["cor-3-repaired-follows"].verdict == "proved"
    for id in ("thm-3.2-repaired", "eq-7.2-repaired"):
        assert paper_run[id].reason.count("Every piece is proved.") == 1


def test_the_conclusion_comes_first_and_every_fault_is_declared(paper_run, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    lines = repr(paper_run).splitlines()
    assert lines[0].startswith("Theorem 3.2 stands after repairs") and len(lines) <= 60
    assert " ".join(lines).count("Repair") == len(paper_run.findings)
    assert lines[-2].startswith("From 4 on, findings are cut short.")
    assert [found.fault for found in paper_run.findings] == list(paper_run.paper.faults)


def test_the_readme_opens_with_the_computed_conclusion(paper_run):
    readme = Path(__file__).parents[2] / "README.md"
    assert f"**{paper_run.conclusion.headline}**" in readme.read_text(encoding="utf-8")[:700]


def test_each_repair_that_the_theorem_needs_is_said_to_affect_it(paper_run):
    for found in paper_run.conclusion.needs:
        assert any(id.startswith("thm-3.2") for id in found.affects), found.number


def test_every_witness_replays_alone(paper_run):
    for result in paper_run:
        if result.verdict == "refuted":
            again = Checker(paper_run.paper, Settings()).run(Task(result.id, result.worst.link))
            assert again.finding.verdict.witness == result.worst.finding.verdict.witness, result.id


@pytest.mark.parametrize(
    ("link", "verdict"), [("bradley-terry", "proved"), ("normal:sigma=1", "refuted")]
)
def test_assumption_3_depends_on_the_link(link, verdict):
    (claim,) = run("verify", "asm-3", "--link", link, "--json").json["claims"]
    assert claim["verdict"] == verdict


def test_all_mathematics_is_typeset(paper_run):
    texts = [text for c in paper_run.paper.claims for text in (c.title, c.statement, c.note)]
    texts += [t for f in paper_run.paper.faults for t in (f.cause, f.quote, f.why, f.repair)]
    for finding in (outcome.finding for result in paper_run for outcome in result.outcomes):
        texts += [t.words for t in (finding.bites_from_n, *finding.holds_from_n) if t]
        texts += [row.step for row in finding.slack]
    pages = {text: typeset(text, markup.escape, mathml) for text in texts}
    assert [text for text in texts if re.search(r"<code>|\$|\\\w", pages[text])] == []


@pytest.fixture(scope="module")
def folder(paper_run, tmp_path_factory):
    return report.write_report(paper_run, tmp_path_factory.mktemp("report")).parent


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="no pdflatex on PATH")
def test_the_errata_compile(folder):
    command = ["pdflatex", "-interaction=nonstopmode", "-no-shell-escape", "errata.tex"]
    result = subprocess.run(command, cwd=folder, capture_output=True, errors="replace")
    assert result.returncode == 0 and "Overfull" not in result.stdout, result.stdout


def letters_in(part):
    """Those of its formulas, and apart from them any name of several letters."""
    part = re.sub(r"<msup><mi>e</mi>|<mi>π</mi>|(/>|</mo>)<mi>d</mi>(?=<mi>[stx]<)", "", part)
    upright = r'(?:<mi mathvariant="normal">[^<]*</mi>)+'
    words = {re.sub("<[^>]*>", "", word) for word in re.findall(upright, part)}
    words |= set(re.findall(r">([A-Za-z_]{2,})</m[io]>", part))
    return {one for one in re.findall("<mi>(.)</mi>", part) if one.isalpha()}, words


def test_every_letter_on_the_page_is_defined(paper_run, folder):
    page = (folder / "report.html").read_text()
    throughout, _ = letters_in(re.search(r'id=":letters".*?</p>', page)[0])
    meanings = [
        (typeset(words, markup.escape, mathml), as_text(f"$\\{name}$") if name[1:] else name)
        for group in paper_run.paper.letters.values()
        for names, words in group.items()
        for name in names.split()
    ]
    functions = {"e", "log", "exp", "min", "max", "sup", "sin", "cos", "sinh", "erf", "sign"}
    functions |= {"logistic", "Var", "Bin", "vol"}
    parts = re.findall(r'<(article)[^>]* id="([^"]*)"[^>]*>(.*?)</article>', page, re.DOTALL)
    parts += re.findall(r'<(section) id="(:slack|:thresholds)">(.*?)</section>', page, re.DOTALL)
    faults = {}
    for _, id, whole in parts:
        part = re.sub(r'(?s)<footer>.*|<code.*?</code>|<details class="assumes".*', "", whole)
        used, words = letters_in(part)
        defined = throughout | {letter for meaning, letter in meanings if meaning in part}
        text = markup.unescape(re.sub("<[^>]*>", " ", part))
        raw = re.findall(r"\S*(?:\w_\w|\*|\^\w|\boo\b|\binf\b|<=|>=|\bEq\b)\S*", text)
        if found := (used - defined) | (words - functions) | set(raw):
            faults[id] = found
    assert len(parts) > len(paper_run.claims) and faults == {}


def test_every_finding_has_all_five_parts(paper_run, folder):
    assert all(found.fault.quote and found.repair for found in paper_run.findings)
    for name in ("report.html", "errata.md", "errata.tex"):
        text = (folder / name).read_text()
        for label in ("Why it fails", "Witness", "Repair", "It affects"):
            pattern = rf'(<dt class="label">|- \*\*|\\entry\{{){label}'
            assert len(re.findall(pattern, text)) == len(paper_run.findings), (name, label)
