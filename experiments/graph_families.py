"""Does lambda_2, the spectral gap of the comparison graph, predict the error of the MLE?"""

import numpy as np
from common import MODELS, Experiment, side_by_side, summaries

import chainproof as cp
from chainproof.graphs import FAMILIES
from chainproof.studies import Replicate


def largest_se(replicate: Replicate) -> float:
    return replicate.fit.standard_errors.max()


experiment = Experiment.from_command_line(__doc__)
# The Normal model has an MLE on every connected graph, so no family loses replicates.
study = cp.Study(
    link=MODELS["normal"],
    graph=[name for name in FAMILIES if name != "blocks"],
    n=experiment.pick(100, 900),
    p="40/n",
    replicates=experiment.pick(3, 100),
    measure=["centred_sup_error", "lambda_2", largest_se],
)
result = experiment.run("graph_families", study)
table = summaries(result, "graph", "n", "replicates", "no_mle", "measure", "median")
table = table.pivot("measure", values="median")

figure, (by_gap, by_se) = side_by_side(2)
for marker, row in zip("osD>^vP*X<", table.iter_rows(named=True), strict=True):
    by_gap.loglog(row["lambda_2"], row["centred_sup_error"], marker, label=row["graph"])
    by_se.loglog(row["largest_se"], row["centred_sup_error"], marker)
by_gap.set(xlabel=r"$\lambda_2$ of the normalised Laplacian", ylabel="median largest centred error")
by_gap.legend(frameon=False, fontsize="small")
ends = np.array([table["largest_se"].min(), table["largest_se"].max()])
by_se.plot(ends, ends * np.sqrt(2 * np.log(study.n)), "k:", label=r"se $\cdot \sqrt{2 \log n}$")
by_se.set(xlabel="largest standard error of a score", ylim=by_gap.get_ylim())
by_se.legend(frameon=False, fontsize="small")
experiment.save("graph_families", table, figure)
