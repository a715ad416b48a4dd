import runpy
import sys

import polars as pl
import pytest
from support import ROOT

import chainproof as cp

FOLDER = ROOT / "experiments"


@pytest.fixture
def run_quickly(tmp_path, monkeypatch):
    def run(name):
        monkeypatch.syspath_prepend(FOLDER)
        monkeypatch.setattr(sys, "argv", [name, "--quick", f"--out={tmp_path}", "--workers=1"])
        runpy.run_path(str(FOLDER / f"{name}.py"), run_name="__main__")
        return pl.read_csv(tmp_path / f"{name}.csv")

    return run


def test_table_1_has_the_printed_values(run_quickly):
    table = run_quickly("table_1")
    assert table.row(0) == pytest.approx((2000, 0.469, 937, 0.220, 439, 1.014, 4.057), abs=5e-4)
    assert table.row(5) == pytest.approx((12000, 0.263, 3153, 0.069, 829, 1.120, 4.480), abs=5e-4)


def test_the_figures_share_their_common_curve(run_quickly, tmp_path):
    first, second = run_quickly("figure_1"), run_quickly("figure_2")
    assert ",".join(first.columns) == "model,curve,n,p,M,replicates,q25,median,q75"
    dense, unit = first.filter(curve="dense"), second.filter(curve="M=1")
    assert dense.drop("curve").equals(unit.drop("curve"))
    stored = (tmp_path / "figures/replicates.jsonl").read_bytes().splitlines()
    assert len(stored) == sum(first["replicates"]) + sum(second["replicates"]) - sum(
        dense["replicates"]
    )


@pytest.mark.parametrize(
    "name",
    ["existence", "sparsity", "rate", "graph_families", "model_selection", "interval_coverage"],
)
def test_a_quick_run_gives_the_table_of_a_full_one_in_small(run_quickly, tmp_path, name):
    assert run_quickly(name).columns == pl.read_csv(FOLDER / f"results/{name}.csv").columns
    assert (tmp_path / f"{name}.png").stat().st_size > 10_000


@pytest.mark.parametrize(
    ("model", "link"), [("davidson", "davidson:theta=1"), ("normal", "normal:sigma=1")]
)
def test_the_first_sparse_point_of_figure_1_is_reproduced(tmp_path, model, link):
    study = cp.Study(link=link, n=2000, p="log(n)^3/n", replicates=300, tolerance=1e-4)
    found = cp.run_study(study, tmp_path, workers=1).cells[0].summary("sup_error")
    stored = pl.read_csv(FOLDER / "results/figure_1.csv").filter(
        model=model, curve="sparse", n=2000
    )
    assert stored.row(0)[-3:] == pytest.approx((found.q25, found.median, found.q75), abs=2e-4)
