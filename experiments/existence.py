"""How often does the MLE exist at p = log n / n, where the paper says that it does not?"""

from common import MODELS, Experiment, side_by_side, summaries

import chainproof as cp

experiment = Experiment.from_command_line(__doc__)
multiples = experiment.pick([1, 2], [1, 1.25, 1.5, 2, 2.5])
study = cp.Study(
    link=list(MODELS.values()),
    n=experiment.pick([300], [2000, 12_000]),
    p=[f"{c}*log(n)/n" for c in multiples],
    replicates=experiment.pick(10, 300),
    measure=["exists", "condition_1"],
    tolerance=1e-2,
)
result = experiment.run("existence", study)

figure, axes = side_by_side(2)
for ax, link in zip(axes, study.link, strict=True):
    for colour, n in enumerate(study.n):
        for measure, line in (("exists", "o-"), ("condition_1", "s:")):
            shares = [each.summary(measure) for each in result.where(link=link, n=n).cells]
            means, errors = [s.mean for s in shares], [s.mean_se for s in shares]
            label = f"{measure}, n = {n:,}"
            ax.errorbar(multiples, means, errors, fmt=f"C{colour}{line}", ms=4, label=label)
    ax.set(title=link, xlabel="np / log n", ylabel="share of replicates", ylim=(-0.03, 1.03))
axes[0].legend(frameon=False, fontsize="small")
table = summaries(result, "link", "n", "p_formula", "replicates", "measure", "mean", "mean_se")
experiment.save("existence", table, figure)
