"""Does lambda_2, the spectral gap of the comparison graph, predict the error of the MLE?"""

import numpy as np
from common import MODELS, Experiment, side_by_side, summaries

import chainproof as cp
from chainproof.graphs import FAMILIES

experiment = Experiment.from_command_line(__doc__)
# The Normal model has an MLE on every connected graph, so no family loses replicates.
study = cp.Study(
    link=MODELS["normal"],
    graph=list(FAMILIES),
    n=experiment.pick(100, 900),
    p="40/n",
    replicates=experiment.pick(3, 100),
    measure=["centred_sup_error", "lambda_2", "least_degree"],
)
result = experiment.run("graph_families", study)
table = summaries(result, "graph", "n", "replicates", "no_mle", "measure", "median")
table = table.pivot("measure", values="median")

figure, (by_gap, by_scale) = side_by_side(2)
for marker, row in zip("osD^vP*X<", table.iter_rows(named=True), strict=False):
    scale = np.sqrt(np.log(row["n"]) / (row["lambda_2"] * row["least_degree"]))
    by_gap.loglog(row["lambda_2"], row["centred_sup_error"], marker, label=row["graph"])
    by_scale.loglog(scale, row["centred_sup_error"], marker)
by_gap.set(xlabel=r"$\lambda_2$ of the normalised Laplacian", ylabel="median largest centred error")
by_gap.legend(frameon=False, fontsize="small")
by_scale.axline((1, 1), (10, 10), color="grey", linestyle=":", label="equality")
by_scale.set_xlabel(r"$\sqrt{\log n\,/\,(\lambda_2 \cdot \mathrm{least\ degree})}$")
by_scale.legend(frameon=False, fontsize="small")
experiment.save("graph_families", table, figure)
