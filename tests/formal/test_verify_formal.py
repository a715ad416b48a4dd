"""`verify --formal`, and the same claim without it."""

import pytest
from support import run

import chainproof as cp
from chainproof.errors import InputError
from chainproof.formal import AXIOMS


@pytest.fixture
def no_coq(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))


def test_the_default_run_says_how_to_check_the_proof(no_coq):
    (claim,) = run("verify", "thm-3.2-formal", "--json").json["claims"]
    assert (claim["verdict"], claim["checked_by"]) == ("undecided", None)
    assert "chainproof verify thm-3.2-formal --formal" in claim["reason"]


def test_without_coq_it_says_how_to_install_it(no_coq):
    result = run("verify", "--formal", "--json")
    assert (result.status, result.out) == (2, "")
    assert "apt-get install coq libcoq-coquelicot" in " ".join(result.err.split())
    with pytest.raises(InputError, match="needs Coq"):
        cp.verify("thm-3.2-formal", formal=True)


@pytest.mark.coq
def test_coq_proves_the_theorem_and_no_result_is_kept():
    (claim,) = run("verify", "thm-3.2-formal", "--formal", "--json").json["claims"]
    assert claim["verdict"] == "proved", claim["reason"]
    assert claim["checked_by"].startswith("Coq ")
    assert claim["evidence"]["axioms"] == sorted(AXIOMS)
    assert claim["replay"] == "chainproof verify thm-3.2-formal --formal"
    assert cp.verify("thm-3.2-formal")["thm-3.2-formal"].verdict == "undecided"
