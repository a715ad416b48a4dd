"""Fits of published data against the reference fits made in R."""

import json

import pytest
from support import SHARED, needs_shared, run

pytestmark = needs_shared
DATA = SHARED / "data"
CASES = json.loads((DATA / "references.json").read_text("utf-8")) if SHARED.is_dir() else []


def fitted(case):
    settings = ",".join(f"{name}={value}" for name, value in case["fixed_params"].items())
    link = case["model"].replace("_", "-") + (f":{settings}" if settings else "")
    home = ["--home", "home"] if case["home_advantage"] else []
    return run("fit", DATA / case["file"], "--link", link, *home, "--json").json


def cases(exists):
    chosen = [case for case in CASES if case["mle_exists"] == exists]
    return pytest.mark.parametrize("case", chosen, ids=[case["case"] for case in chosen])


@cases(exists=True)
def test_estimates_and_standard_errors(case):
    result = fitted(case)
    assert result["exists"]
    assert result["log_likelihood"] == pytest.approx(case["loglik"], abs=1e-6, rel=0)
    scores, errors = (
        {row["name"]: row[key] for row in result["subjects"]} for key in ("score", "se")
    )
    assert scores == pytest.approx(case["scores"], abs=1e-6, rel=0)
    observed = case.get("standard_errors_observed_scipy", case["standard_errors"])
    # The reference's errors use the MLE of sigma, and ours the estimate that regression uses.
    scale = 1
    if "sigma_residual_df" in case:
        scale = case["sigma_residual_df"] / case["estimated_params"]["sigma"]
    assert errors == pytest.approx({k: scale * se for k, se in observed.items()}, rel=1e-4)
    estimates = {name: value["estimate"] for name, value in result["parameters"].items()}
    assert estimates == pytest.approx(case["estimated_params"] or {}, abs=1e-6, rel=0)
    if case["se_information"] == "observed":
        for name, error in (case["estimated_params_se"] or {}).items():
            assert result["parameters"][name]["se"] == pytest.approx(scale * error, rel=1e-4)


@cases(exists=False)
def test_the_subjects_at_fault_are_named(case):
    result = fitted(case)
    assert not result["exists"]
    diagnosis, causes = case["diagnosis"], result["existence"]["without_score"]
    assert result["existence"]["groups"] == diagnosis["n_strong_components"]
    assert set(causes.get("unbeaten", [])) == set(diagnosis["only_wins"])
    assert set(causes.get("winless", [])) == set(diagnosis["only_losses"])
    outside = {row["name"] for row in result["subjects"] if row["group"] != 1}
    assert outside == set(diagnosis["outside_largest_component"])
