"""The design of Section 5, which Figures 1 and 2 share."""

from collections.abc import Mapping

import polars as pl
from common import MODELS, Experiment, side_by_side

import chainproof as cp
from chainproof.report import plot_study

SIZES = range(2000, 12_001, 2000)
DENSE, MID_SPARSE, SPARSE = "1/2", "sqrt(log(n)^3/n)", "log(n)^3/n"
NARROW, WIDE = "log(log(n))/2", "2*log(log(n))"


def draw_figure(experiment: Experiment, name: str, curves: Mapping[str, tuple[str, str]]) -> None:
    """Quartiles of the largest error against n. `curves` gives each curve's p and M."""
    ps, Ms = zip(*curves.values(), strict=True)
    study = cp.Study(
        link=list(MODELS.values()),
        n=experiment.pick([400, 800], SIZES),
        p=ps,
        M=Ms,
        replicates=experiment.pick(5, 300),
        tolerance=1e-4,
    )
    # The figures have a curve in common. In one folder it is computed once.
    result = experiment.run("figures", study)
    figure, axes = side_by_side(len(MODELS))
    rows = []
    for ax, (model, link) in zip(axes, MODELS.items(), strict=True):
        plot_study(result.where(link=link), ax=ax)
        ax.set(title=link, ylabel=r"$\Vert \hat{u} - u \Vert_\infty$", ylim=(0, None))
        for curve, (p, M) in curves.items():
            for each in result.where(link=link, p=p, M=M).cells:
                cell, s = each.cell, each.summary("sup_error")
                rows.append((model, curve, cell.n, cell.p, cell.M, s.count, s.q25, s.median, s.q75))
    columns = ["model", "curve", "n", "p", "M", "replicates", "q25", "median", "q75"]
    experiment.save(name, pl.DataFrame(rows, columns, orient="row"), figure)
