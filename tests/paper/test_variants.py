"""Every check can fail: a falsified statement stops holding, and a corrected one starts to.

Each variants_*.py maps ids to the ingredients to change, or to a list of such changes. The key
"link" names the one link to check.
"""

import dataclasses
import runpy
from pathlib import Path

import pytest

from chainproof.claims.baseline import read_baseline
from chainproof.claims.checking import Checker, Settings
from chainproof.claims.paper import Paper, as_paper
from chainproof.prover import arrays
from chainproof.symbolic import prove

HERE = Path(__file__).parent
PAPER = as_paper()
IN_PROSE = {"thm-3.1", "thm-3.2-repaired", "thm-3.3-repaired", "eq-7.2-repaired"}
HOLDING = {"proved", "supported"}


def altered_claims():
    for table in sorted(HERE.glob("variants_*.py")):
        for id, entry in runpy.run_path(str(table))["VARIANTS"].items():
            for number, change in enumerate(entry if isinstance(entry, list) else [entry]):
                ingredients = {name: value for name, value in change.items() if name != "link"}
                claim = PAPER[id].variant(**ingredients)
                links = (change["link"],) if "link" in change else claim.links
                renamed = {"id": f"{number}_{claim.id}", "aliases": (), "depends_on": ()}
                yield claim.id, dataclasses.replace(claim, links=links, **renamed)


VARIANTS = list(altered_claims())


@pytest.fixture(scope="module")
def checker():
    return Checker(Paper("Variants", {"": [variant for _, variant in VARIANTS]}), Settings())


def test_every_claim_has_a_variant():
    # The variants of the formal theorem need Coq, and are in tests/formal.
    checked = {claim.id for claim in PAPER.claims if claim.check} - {"thm-3.2-formal"}
    assert checked == {id for id, _ in VARIANTS}


@pytest.mark.parametrize(("id", "variant"), VARIANTS, ids=[variant.id for _, variant in VARIANTS])
def test_a_variant_changes_the_verdict(checker, id, variant, monkeypatch):
    # The search for a proof of what is false uses all its time. The true forms need 4 s.
    monkeypatch.setitem(prove.__kwdefaults__, "seconds", 5)
    monkeypatch.setattr(arrays, "_SHARE_FOR_A_PROOF", 0.99)
    printed = read_baseline(HERE / "baseline.json")[id].verdict
    outcomes = []
    for task in checker.tasks(variant):
        outcomes.append(checker.run(task))
        if printed in HOLDING and outcomes[-1].verdict not in HOLDING:
            break
    verdicts = {outcome.verdict for outcome in outcomes}
    reasons = [outcome.finding.verdict.reason for outcome in outcomes]
    assert "error" not in verdicts, reasons
    if printed == "proved":
        assert verdicts != {"proved"}, reasons
    elif printed == "supported":
        assert not verdicts <= HOLDING, reasons
    elif printed == "refuted":
        assert verdicts <= HOLDING, reasons
    elif id in IN_PROSE:
        assert not any(reason.startswith(("Every piece", "No piece")) for reason in reasons), (
            reasons
        )
    else:
        assert printed not in verdicts, reasons
