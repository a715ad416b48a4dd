"""How far below p = (log n)^3 / n does the error of the MLE still fall as n grows?"""

from common import MODELS, Experiment, side_by_side, summaries

import chainproof as cp
from chainproof.report import plot_study

experiment = Experiment.from_command_line(__doc__)
study = cp.Study(
    link=list(MODELS.values()),
    n=experiment.pick([200, 400], [500, 2000, 8000, 32_000, 128_000]),
    p=["3*log(n)/n", "3*log(n)^1.25/n", "3*log(n)^1.5/n", "3*log(n)^2/n"],
    replicates=experiment.pick(3, 30),
    # The error of the first subject alone would add noise that hides these slow trends.
    measure="centred_sup_error",
    tolerance=1e-3,
)
result = experiment.run("sparsity", study)

figure, axes = side_by_side(2)
for ax, link in zip(axes, study.link, strict=True):
    plot_study(result.where(link=link), ax=ax)
    ax.set(title=link, xscale="log", ylim=(0, 1.3 * ax.get_ylim()[1]))
columns = ("link", "p_formula", "n", "replicates", "no_mle", "q25", "median", "median_se", "q75")
experiment.save("sparsity", summaries(result, *columns), figure)
