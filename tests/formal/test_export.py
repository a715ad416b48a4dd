"""`link --coq` writes a folder that Coq accepts, or refuses with one message and writes nothing."""

import re
import shutil
import subprocess
from fractions import Fraction

import pytest
from support import run

from chainproof.expressions.terms import OutOfReachError, number
from chainproof.formal import AXIOMS, export_link
from chainproof.formal.export import FILES
from chainproof.formal.signs import SignProofs
from chainproof.links import from_cdf
from chainproof.links.properties.enclosures import constants
from chainproof.links.properties.model import Y


def in_ratio(*weights):
    """The link whose outcomes -k, ..., k have chances in this ratio."""
    total, most = " + ".join(weights), len(weights) // 2
    return "; ".join(f"f({x}) = {w}/({total})" for x, w in enumerate(weights, -most))


TIES = "f(1) = {0}; f(-1) = {1}; f(0) = 1 - {0} - {1}"
# Each needs a part of the search, or of the checker, that those before it do not.
LINKS = {
    "bradley-terry": ("bradley-terry", "1000"),
    "rao-kupper": ("rao-kupper:theta=2", "0"),
    "davidson": ("davidson:theta=sqrt(2)", "log(3)"),
    "five levels": ("cumulative-logit:tau_1=1/2,tau_2=3/2", "1"),
    "fractions": ("weight = 1 + x^2; outcomes = [-1/2, -1/3, 1/3, 1/2]", "1e-30"),
    "irrational": ("cdf = (1 + tanh(pi*y/sqrt(12)))/2; thresholds = [log(2)/2]", "1"),
    "powers": (TIES.format("logistic(y)^(3/2)", "logistic(-y)^(3/2)"), "1"),
    "logarithms": ("cdf = (log(1 + exp(y + 1)) - log(1 + exp(y - 1)))/2", "1"),
    "warped": ("cdf = logistic(sinh(y))", "1"),
    "slowly warped": ("cdf = logistic(y*sqrt(1 + y^2/10))", "1"),
    "gaps at the ends": ("cdf = (1 - exp(-y))/(1 - exp(-2*y)); thresholds = [log(2)]", "log(2)"),
    "a limit": (in_ratio("(1 - exp(-y))/y", "1", "(exp(y) - 1)/y"), "0"),
    "odd scores": (in_ratio(*(f"exp({s}*y)" for s in (-1, -0.317, 0, 0.317, 1))), "1"),
    "conjugates": ("cdf = logistic(y + y^3/6 + asinh(y)/10)", "0"),
    "steep": ("cdf = logistic(sinh(y))", "8"),
    "a window": ("cdf = (1 + tanh(y + y^3/20))/2; thresholds = [1/2]", "0"),
}
# Edits to the export of Rao-Kupper with theta = 2, and the check that must catch each.
FALSEHOODS = [
    ("0.844638", "0.844637", "check_score"),
    ("0.444445", "0.444444", "check_curvature"),
    ("0.0593620", "0.0593621", "check_curvature"),
    ("M : R := 1.", "M : R := 1.001.", "check_score"),
    ("Minus_1 => 1 -", "Minus_1 => 2 -", "check_"),
    ("Zero => Zero", "Zero => Plus_1", "check_symmetric"),
    ("score := 2 /", "score := 1 /", "check_concave"),
]
MACHINE_INTEGERS = ("PrimInt63.", "Uint63.")
HOSTILE_NAME = 'a *) Axiom wish : False. (* "\n(*) é'


def test_the_command(tmp_path):
    folder = tmp_path / "new folder"
    found = run("link", "davidson:theta=1", "--M", "2", "--coq", folder, "--json").json
    written = {name: Fraction(text) for name, text in found["coq"]["constants"].items()}
    assert written["M"] == 2
    for name in ("C2", "C3"):
        assert 1 < written[name] / found["constants"][name]["upper"] < 1.00002
    assert 0.99998 < written["C4"] / found["constants"]["C4"]["lower"] < 1
    listed = re.findall(r"\w+\.v", (folder / "_CoqProject").read_text())
    assert sorted(listed) == sorted(path.name for path in folder.glob("*.v"))
    assert "| Plus_1 => exp y / (" in (folder / "YourLink.v").read_text()
    assert found["coq"]["constants"]["C4"] in (folder / "YourTheorem.v").read_text()
    assert "Coq has not checked it yet" in run("link", "davidson:theta=1", "--coq", folder).out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["normal:sigma=1"], "finitely many outcomes, not the real line"),
        (["davidson"], "give a value to theta"),
        (["thurstone-mosteller"], "it uses erf"),
        (["cdf = Piecewise((exp(y)/2, y < 0), (1 - exp(-y)/2, True))"], "cases or a kink"),
        (["cdf = 1/100 + 98/100*logistic(y)"], "not strictly log-concave"),
        (["f(1) = 1/2; f(-1) = 1/2"], "not strictly log-concave"),
        (["f(1) = logistic(y); f(-1) = logistic(-y); f(0) = 0"], "not strictly log-concave"),
        (["f(1) = logistic(y + 1); f(-1) = logistic(-y - 1)"], "not symmetric"),
        (["f(1) = logistic(y)/2; f(-1) = logistic(-y)/2"], "not a density"),
        (["cdf = logistic(y^2/tanh(y))"], "only outside exp, log and roots"),
        (["bradley-terry", "--M", "log(n)", "--p", "1/2"], "give M as a number"),
        (["bradley-terry", "--M", "-1"], "M is a number from 0"),
    ],
)
def test_a_refusal_names_its_cause(tmp_path, arguments, cause):
    result = run("link", *arguments, "--coq", tmp_path / "out")
    assert (result.status, result.out) == (2, "")
    assert cause in result.err
    assert not (tmp_path / "out").exists()


def test_somebody_elses_file_stops_it_before_anything_is_written(tmp_path):
    (tmp_path / "_CoqProject").write_text("mine")
    assert run("link", "bradley-terry", "--coq", tmp_path).status == 2
    assert [path.name for path in tmp_path.iterdir()] == ["_CoqProject"]


def test_the_command_leaves_the_users_makefile_alone(tmp_path):
    """With stand-ins for the tools. Like coq_makefile, one overwrites the file after -o."""
    tools = {"coq_makefile": 'echo generated > "$4"', "make": 'read -r line < "$2"; echo "$line"'}
    for name, script in tools.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / name).chmod(0o755)
    (tmp_path / "Makefile").write_text("mine")
    command = export_link("bradley-terry", tmp_path).command
    printed = subprocess.check_output(command, shell=True, env={"PATH": str(tmp_path)}, text=True)
    assert (printed, (tmp_path / "Makefile").read_text()) == ("generated\n", "mine")


@pytest.mark.parametrize("warp", ["y + y*log(1 + y^2)/20", "y*sqrt(1 + y^2/10)"])
def test_a_tail_with_powers_of_y_beside_logarithms_or_roots(tmp_path, warp):
    export_link(f"cdf = logistic({warp})", tmp_path)
    assert "FromEdge" in (tmp_path / "YourProof.v").read_text()


@pytest.mark.parametrize(("cdf", "windows"), [("logistic(y)", 0), ("logistic(y + y^3/20)", 3)])
def test_a_long_middle_outcome_is_left_to_prekopa(tmp_path, cdf, windows):
    export_link(f"cdf = {cdf}; thresholds = [1/2, 1]", tmp_path, M=0)
    assert (tmp_path / "YourProof.v").read_text().count(":= Window") == windows


def test_c2_has_an_upper_bound_where_the_window_is_one_gap():
    found = constants("cdf = exp(y)*(exp(y) - 1 - y)/(exp(y) - 1)^2", M=0).C2
    assert found.lower <= 1 / 3 <= found.upper < 1 / 3 + 1e-9


def test_a_formula_with_gaps_is_shown_as_written(tmp_path):
    export_link("cdf = (1 - exp(-y))/(1 - exp(-2*y))", tmp_path, M=0)
    text = (tmp_path / "YourLink.v").read_text()
    assert "may not be at y = 0." in text
    assert "real (Lim (as_written x) y)" in text


def test_a_term_that_is_zero_at_an_edge_has_no_sign_there():
    with pytest.raises(OutOfReachError):
        SignProofs([]).value(Y + 1, number(-1))


def coqc(folder, name):
    command = ["coqc", "-q", "-Q", ".", "Chainproof", name]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=300)


def complaint(built, folder):
    """Why Coq rejects the link's own files, given the library that is built already."""
    for compiled in built.glob("*.vo"):
        shutil.copy(compiled, folder)
    return next((done.stderr for name in FILES if (done := coqc(folder, name)).returncode), "")


def edited(built, folder, old, new):
    """The files are edited alike, so that only the mathematics can be at fault."""
    texts = {name: (built / name).read_text() for name in FILES}
    assert any(old in text for text in texts.values())
    folder.mkdir()
    for name, text in texts.items():
        (folder / name).write_text(text.replace(old, new))
    return folder


@pytest.mark.coq
def test_coq_accepts_the_proofs_and_nothing_false(tmp_path):
    """One test, so that parallel workers do not each build the library."""
    link = from_cdf("logistic(y)", ["log(2)"], name=HOSTILE_NAME)
    built = export_link(link, tmp_path / "built").folder
    audit = "Require Import Chainproof.YourTheorem. Print Assumptions your_theorem."
    (built / "Audit.v").write_text(audit)
    for name in [*re.findall(r"\w+\.v", (built / "_CoqProject").read_text()), "Audit.v"]:
        done = coqc(built, name)
        assert (done.returncode, done.stderr) == (0, "")
    assumed = re.findall(r"^\S+", done.stdout.partition("Axioms:\n")[2], re.MULTILINE)
    assert {name for name in assumed if not name.startswith(MACHINE_INTEGERS)} == set(AXIOMS)

    for name, (typed, M) in LINKS.items():
        assert complaint(built, export_link(typed, tmp_path / name, M).folder) == "", name
    for index, (old, new, culprit) in enumerate(FALSEHOODS):
        assert culprit in complaint(built, edited(built, tmp_path / str(index), old, new)), new
    assert complaint(built, edited(built, tmp_path / "looser", "0.444445", "0.5")) == ""
    # With M = 0, C2 bounds g at the gap alone.
    for name, culprit in (("C3", "check_curvature"), ("C2", "check_score")):
        start = f"{name} : R := "
        folder = edited(tmp_path / "a limit", tmp_path / name, start, f"{start}0.9999 * ")
        assert culprit in complaint(built, folder)


def test_m_may_be_a_formula_in_n(tmp_path):
    at_nine = export_link("bradley-terry", tmp_path / "formula", "sqrt(n)/3", n=9)
    assert at_nine.constants == export_link("bradley-terry", tmp_path / "number", 1).constants
