"""Have Coq check the proof that ships in `coq/`."""

import graphlib
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from chainproof.errors import InputError
from chainproof.runtime.progress import progress
from chainproof.verdicts import Status, Verdict

LIBRARY = Path(__file__).with_name("coq")
# The standard library's own, on which its real numbers rest.
AXIOMS = (
    "ClassicalDedekindReals.sig_forall_dec",
    "ClassicalDedekindReals.sig_not_dec",
    "Classical_Prop.classic",
    "FunctionalExtensionality.functional_extensionality_dep",
)
_HOW_TO_INSTALL = (
    "On Debian or Ubuntu: apt-get install coq libcoq-coquelicot. "
    "Elsewhere: opam install coq coq-coquelicot, from Coq's opam repository."
)
# The cast fails unless the theorem proves exactly what Statement.v states.
_AUDIT = """\
From Chainproof Require Statement Consistency Witness Meaning.
Definition checked := (
  (Consistency.consistency_holds : Statement.consistency),
  Witness.witness,
  Meaning.probability_is_a_measure,
  Meaning.meetings_are_binomial,
  Meaning.no_estimate_without_games
).
Print Assumptions checked.
"""
_REQUIRED = re.compile(r"^From Chainproof Require (?:Import |Export )?([\w\s]+)\.", re.MULTILINE)
_SECONDS_A_FILE = 600
_LONGEST_COMPLAINT = 300


class _CoqError(Exception):
    """Coq did not do what was asked, for the reason given."""


def require_coq() -> str:
    """Coq's name and version. Raises `InputError` if it or Coquelicot is not installed.

    >>> require_coq()  # doctest: +SKIP
    'Coq 8.16.1'
    """
    if not shutil.which("coqc"):
        raise InputError(f"The formal proof needs Coq, and no coqc is on PATH. {_HOW_TO_INSTALL}")
    with tempfile.TemporaryDirectory(prefix="chainproof-") as name:
        folder = Path(name)
        try:
            version = _coqc(folder, "-print-version").partition(" ")[0].strip()
            _compile(folder, "Probe", "From Coquelicot Require Rcomplements.\n")
        except _CoqError as error:
            raise InputError(
                "The formal proof needs Coq with the library Coquelicot, which coqc could not "
                f"load ({error}). {_HOW_TO_INSTALL}"
            ) from None
    return f"Coq {version}"


def check_proof(library: Path = LIBRARY) -> Verdict:
    """Build the proof from its sources in a temporary folder, and list what it assumes.

    The verdict is `proved` if Coq accepts a proof of the statement in `Statement.v` from `AXIOMS`
    alone, and `undecided` if not: a broken proof refutes nothing. `library` may be an edited copy
    of `LIBRARY`. Raises `InputError` if Coq is not installed.

    >>> check_proof().status.value  # doctest: +SKIP
    'proved'
    """
    checker = require_coq()
    sources = _in_build_order(library)
    with tempfile.TemporaryDirectory(prefix="chainproof-") as name:
        try:
            for module in progress(list(sources), "Running Coq", len(sources)):
                printed = _compile(Path(name), module, sources[module])
            axioms = _assumptions(printed)
        except _CoqError as error:
            return Verdict(Status.UNDECIDED, f"{checker} did not accept the proof. {error}")
    if unlisted := [axiom for axiom in axioms if axiom not in AXIOMS]:
        return Verdict(Status.UNDECIDED, f"The proof assumes {', '.join(unlisted)}.")
    return Verdict(
        Status.PROVED,
        f"{checker} checked the proof in this run.",
        (
            f"Coq built the {len(sources) - 1} files of the proof from their sources.",
            "The theorem proves exactly the statement in Statement.v.",
            "A witness meets all its hypotheses at once.",
            f"It assumes only the axioms of Coq's real numbers: {', '.join(axioms)}.",
        ),
        {"checked_by": checker, "axioms": axioms},
    )


def _in_build_order(library: Path) -> dict[str, str]:
    """The text of each module that the audit needs, and last that of the audit."""
    sources, needs, waiting = {"Audit": _AUDIT}, {}, ["Audit"]
    while waiting:
        module = waiting.pop()
        needs[module] = " ".join(_REQUIRED.findall(sources[module])).split()
        for needed in needs[module]:
            if needed not in sources:
                sources[needed] = _read(library / f"{needed}.v")
                waiting.append(needed)
    return {module: sources[module] for module in graphlib.TopologicalSorter(needs).static_order()}


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8")
    except OSError as error:
        raise InputError(f"Cannot read {path}, a part of the proof: {error.strerror}.") from None


def _assumptions(printed: str) -> list[str]:
    """The names that `Print Assumptions` gave. Each starts a line, and its type is indented."""
    _, heading, entries = printed.partition("Axioms:\n")
    if not heading:
        raise _CoqError("It did not list the axioms.")
    return sorted(re.findall(r"^\S+", entries, re.MULTILINE))


def _compile(folder: Path, module: str, source: str) -> str:
    (folder / f"{module}.v").write_text(source, "utf-8")
    return _coqc(folder, "-q", "-noglob", "-Q", ".", "Chainproof", f"{module}.v")


def _coqc(folder: Path, *arguments: str) -> str:
    try:
        done = subprocess.run(
            ["coqc", *arguments],
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_SECONDS_A_FILE,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _CoqError(str(error)) from None
    if done.returncode:
        # Warnings may come first. The last place that Coq names is that of the error.
        complaint = " ".join(done.stderr[max(done.stderr.rfind('File "'), 0) :].split())
        raise _CoqError(complaint[:_LONGEST_COMPLAINT] or f"coqc exited with {done.returncode}.")
    return done.stdout
