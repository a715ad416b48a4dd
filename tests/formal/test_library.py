"""Coq accepts the proof that ships, and nothing but it."""

import re
import shutil
import subprocess

import pytest

from chainproof.errors import InputError
from chainproof.formal import AXIOMS, LIBRARY, check_proof, require_coq
from chainproof.verdicts import Status

LISTED = [name for name in (LIBRARY / "_CoqProject").read_text().split() if name.endswith(".v")]
STATEMENT = (LIBRARY / "Statement.v").read_text()


def replaced(text, old, new):
    assert text.count(old) == 1
    return text.replace(old, new)


def coqc(folder, name):
    command = ["coqc", "-q", "-Q", ".", "Chainproof", name]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_the_project_lists_every_file():
    assert sorted(LISTED) == sorted(path.name for path in LIBRARY.glob("*.v"))


@pytest.mark.parametrize("name", LISTED)
def test_nothing_is_admitted_and_lines_are_short(name):
    source = (LIBRARY / name).read_text("utf-8")
    escapes = r"\b(?:Admitted|admit|Axioms?|Parameters?|Conjecture|Unset \w+ Checking)\b"
    assert re.findall(escapes, re.sub(r"\(\*.*?\*\)", "", source, flags=re.DOTALL)) == []
    assert max(map(len, source.splitlines())) <= 100


def test_the_statement_stands_alone():
    assert "From Chainproof" not in STATEMENT
    assert "Proof." not in STATEMENT


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "no coqc is on PATH"),
        ('[ "$1" = -print-version ] || { echo "No Coquelicot" >&2; exit 1; }', "No Coquelicot"),
    ],
)
def test_a_missing_part_is_named(tmp_path, monkeypatch, script, cause):
    if script:
        (tmp_path / "coqc").write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "coqc").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=f"{cause}.*apt-get install coq libcoq-coquelicot"):
        require_coq()


def test_silence_proves_nothing(tmp_path, monkeypatch):
    (tmp_path / "coqc").write_text("#!/bin/sh\n")
    (tmp_path / "coqc").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert check_proof().status is Status.UNDECIDED


@pytest.mark.coq
def test_a_changed_statement_is_not_proved(tmp_path):
    library = shutil.copytree(LIBRARY, tmp_path / "edited")
    (library / "Statement.v").write_text(replaced(STATEMENT, "1 - 6 / INR n", "1 - 5 / INR n"))
    verdict = check_proof(library)
    assert verdict.status is Status.UNDECIDED
    assert "Consistency.v" in verdict.reason
    assert "checked_by" not in verdict.evidence


@pytest.mark.coq
def test_every_constant_of_the_theorem_matters(tmp_path):
    """The library is built once. Each variant of the statement then meets the last proof."""
    shutil.copytree(LIBRARY, tmp_path, dirs_exist_ok=True)
    for name in LISTED[: LISTED.index("Consistency.v")]:
        assert coqc(tmp_path, name).returncode == 0
    theorem = STATEMENT[STATEMENT.index("Definition consistency") :]
    proof, start = (LIBRARY / "Consistency.v").read_text(), "Theorem consistency_holds"

    def accepted(statement):
        (tmp_path / "Variant.v").write_text(replaced(proof, start, statement + start))
        return coqc(tmp_path, "Variant.v").returncode == 0

    changes = [
        ("100 *", "99 *"),
        ("100 *", "101 *"),
        ("40 *", "39 *"),
        ("12 *", "11 *"),
        ("(2 * r)", "(1 * r)"),
        ("(2 * dK)", "(1 * dK)"),
        ("dK <= 1", "dK <= 2"),
        ("6 / INR n", "7 / INR n"),
        ("n ^ 3", "n ^ 4"),
        ("INR T * C2", "C2"),
        ("INR T * C3", "C3"),
        ("(1 - (1 - p) ^ T)", "INR T * p"),
    ]
    assert accepted(theorem)
    assert [change for change in changes if accepted(replaced(theorem, *change))] == []


@pytest.mark.coq
@pytest.mark.parametrize(
    ("theorem", "reason"),
    [
        ("Theorem consistency_holds : consistency. Proof. exact (fun _ => eq_refl). Qed.", None),
        ("Theorem consistency_holds : consistency. Admitted.", "assumes Consistency.consistency_"),
        ("Axiom wish : consistency. Definition consistency_holds := wish.", "Consistency.wish"),
        ("Theorem consistency_holds : True. Proof. exact I. Qed.", "did not accept"),
    ],
    ids=["sound", "admitted", "axiom", "another statement"],
)
def test_the_audit(tmp_path, theorem, reason):
    """A toy library with the names of the real one."""
    lemmas = ("probability_is_a_measure", "meetings_are_binomial", "no_estimate_without_games")
    sources = {
        "Statement": "Definition consistency := forall n : nat, n = n.",
        "Consistency": f"From Chainproof Require Import Statement.\n{theorem}",
        "Witness": "From Coq Require Import Classical.\nDefinition witness := classic.",
        "Meaning": "\n".join(f"Definition {name} := I." for name in lemmas),
    }
    for module, source in sources.items():
        (tmp_path / f"{module}.v").write_text(source + "\n")
    verdict = check_proof(tmp_path)
    if reason:
        assert verdict.status is Status.UNDECIDED
        assert reason in verdict.reason
    else:
        assert verdict.status is Status.PROVED
        assert set(verdict.evidence["axioms"]) < set(AXIOMS)
