import functools
import math

import numpy as np
import pytest
from scipy import stats

import chainproof as cp
from chainproof.report import plot_study
from chainproof.report.plots.study_plots import study_figure
from chainproof.studies import Summary
from chainproof.studies.fingerprints import fingerprint

BASE = {"link": "normal:sigma=1", "n": 30, "p": 0.5, "replicates": 3}


def run(folder, **changes):
    return cp.run_study(cp.Study(**BASE | changes), folder, workers=1)


def test_formulas_are_evaluated_at_each_n():
    study = cp.Study(link="bradley-terry", n=[2000, 12e3], p="log(n)^3/n", M="2*log(log(n))")
    found = [(cell.n, round(cell.p, 3), round(cell.M, 3)) for cell in study.cells]
    assert found == [(2000, 0.220, 4.057), (12000, 0.069, 4.480)]


def test_a_seed_depends_on_the_cell_and_the_index_alone(tmp_path):
    alone = run(tmp_path / "alone").cells[0]
    grid = run(tmp_path / "grid", n=[20, 30], p=[0.9, "1/2"], replicates=5)
    assert grid.where(n=30, p="1/2").cells[0].records[:3] == alone.records
    assert len({record.seed for cell in grid.cells for record in cell.records}) == 20
    assert run(tmp_path / "other", seed=1).cells[0].records[0].seed != alone.records[0].seed


def test_measurements_agree_with_least_squares_on_the_replayed_trial(tmp_path):
    names = ["sup_error", "centred_sup_error", "spread", "rms_error", "least_degree", "lambda_2"]
    record = run(tmp_path, measure=names).cells[0].records[2]
    trial = cp.simulate("normal:sigma=1", n=30, p=0.5, seed=record.seed)
    design = np.eye(30)[trial.comparisons.a] - np.eye(30)[trial.comparisons.b]
    estimate = np.linalg.lstsq(design[:, 1:], trial.comparisons.outcome)[0]
    e = np.append(0, estimate - (trial.scores[1:] - trial.scores[0]))
    laplacian = design.T @ design
    degrees = np.diag(laplacian)
    gap = np.linalg.eigvalsh(laplacian / np.sqrt(np.outer(degrees, degrees)))[1]
    expected = [abs(e).max(), abs(e - e.mean()).max(), np.ptp(e), e.std(), degrees.min(), gap]
    assert [record.values[name] for name in names] == pytest.approx(expected, abs=1e-5)


def test_replicates_with_no_mle_are_counted(tmp_path):
    # Two games between two subjects have an MLE only when they are split.
    options = {"link": "bradley-terry", "n": 2, "p": 1, "T": 2, "M": 0, "replicates": 200}
    (cell,) = run(tmp_path, **options, measure=["sup_error", "exists", "condition_1"]).cells
    assert stats.binomtest(cell.no_mle, 200, 0.5).pvalue > 1e-4
    assert (len(cell.records), cell.summary("sup_error").count) == (200, 200 - cell.no_mle)
    assert (cell.values("exists") == cell.values("condition_1")).all()
    assert cell.summary("exists").mean == pytest.approx(1 - cell.no_mle / 200)


def test_a_failure_is_recorded_with_its_seed_and_tried_again(tmp_path):
    source = tmp_path / "value.txt"
    measure = {"read": lambda replicate: float(source.read_text())}
    result = run(tmp_path, measure=measure)
    failure = result.cells[0].failures[0]
    assert failure.error.startswith("measuring read: FileNotFoundError")
    assert str(failure.seed) in repr(result)
    assert result.to_dict()["cells"][0]["failed"] == 3
    source.write_text("inf")
    for _ in range(2):
        assert run(tmp_path, measure=measure).cells[0].summary("read").median == math.inf


def test_a_fixed_graph_ignores_p_and_repeats_each_edge(tmp_path):
    (cell,) = run(tmp_path, graph="ring", p=[0.1, 0.2], T=3, measure="comparisons").cells
    assert list(cell.values("comparisons")) == [90, 90, 90]


def test_a_link_file_is_known_by_its_definition(tmp_path):
    def cell(folder, cdf):
        (tmp_path / folder).mkdir()
        (path := tmp_path / folder / "mine.toml").write_text(f'cdf = "{cdf}"')
        return cp.Study(**BASE | {"link": path}).cells[0].seed(0, 0)

    assert cell("a", "logistic(y)") == cell("b", "logistic(y)") != cell("c", "logistic(2*y)")


def test_standard_errors_match_the_scatter_of_summaries():
    samples = np.random.default_rng(0).exponential(size=(600, 300))
    summaries = [Summary.of(sample) for sample in samples]
    assert summaries[0].q75 == pytest.approx(np.quantile(samples[0], 0.75))
    for name in ("mean", "q25", "median", "q75"):
        scatter = np.std([getattr(s, name) for s in summaries])
        stated = np.mean([getattr(s, f"{name}_se") for s in summaries])
        assert stated == pytest.approx(scatter, rel=0.1)


def test_a_fingerprint_follows_code_and_the_values_it_uses():
    def above(cut):
        return lambda replicate: (replicate.errors > cut).mean()

    class Above:
        def __init__(self, cut):
            self.cut = cut

        def __call__(self, replicate):
            return (replicate.errors > self.cut).mean()

    def variants():
        partials = [functools.partial(max, cut) for cut in (1, 2)]
        return [above(1), above(2), Above(1), Above(2), lambda r: 1, lambda r: 2, *partials]

    prints = list(map(fingerprint, variants()))
    assert prints == list(map(fingerprint, variants()))
    assert len(set(prints)) == len(prints)


def test_plots_show_each_curves_medians(tmp_path):
    result = run(tmp_path, link=["normal:sigma=1", "normal:sigma=2"], n=[40, 30], p=[0.5, 1])
    assert len(study_figure(result).axes) == 2
    curve = plot_study(result.where(link="normal:sigma=2")).containers[1]
    cells = result.where(link="normal:sigma=2", p=1).cells[::-1]
    assert curve.get_label() == "p = 1"
    assert list(curve.lines[0].get_ydata()) == [np.median(c.values("sup_error")) for c in cells]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"p": "log(n)^3/n"}, "is 1.312 at n = 30"),
        ({"p": "__import__('os')"}, "Cannot read the formula"),
        ({"p": None}, "needs p"),
        ({"n": []}, "empty"),
        ({"n": "many"}, "n must be"),
        ({"n": 1e9}, "GB of memory"),
        ({"n": range(2, 10**9)}, "at most 10,000 cells"),
        ({"M": "-n"}, "range of the scores"),
        ({"graph": "gird"}, "Did you mean 'grid'"),
        ({"graph": "blocks:k=31"}, "from 2 to 30"),
        ({"graph": "absent.csv"}, "no such file"),
        ({"graph": [(0, 1, 0.5)]}, "whole numbers"),
        ({"graph": lambda size: []}, "needs the argument 'size'"),
        ({"n": None}, "needs n"),
        ({"quantiles": [95]}, "from 0 to 1"),
        ({"measure": "B_sizes:step=0"}, "above 0"),
        ({"measure": "sup"}, "Unknown measurement"),
        ({"measure": [lambda r: 1, lambda r: 2]}, "a name of its own"),
        ({"replicates": 1e12}, "replicates must be"),
        ({"tolerance": 1.0}, "tolerance"),
        ({"link": "davidson"}, "value for theta"),
        ({"link": "f(1)=logistic(y); f(-1)=1/2"}, "total mass"),
    ],
)
def test_a_bad_study_is_refused_before_anything_is_written(tmp_path, change, words):
    with pytest.raises(cp.InputError, match=words):
        run(tmp_path / "out", **change)
    assert not (tmp_path / "out").exists()
