"""How often does AIC pick the true link over its closest rival?"""

from common import Experiment, side_by_side, summaries

import chainproof as cp
from chainproof.mle import compare_links
from chainproof.studies import Replicate

# By the number of outcomes. Theta is estimated.
RIVALS = {2: ["bradley-terry", "thurstone-mosteller"], 3: ["rao-kupper", "davidson"]}


def finds_true_link(replicate: Replicate) -> bool:
    trial = replicate.trial
    choice = compare_links(trial.comparisons, RIVALS[len(trial.link.outcomes.values)], folds=0)
    return choice.best("aic").family.name == trial.link.name


experiment = Experiment.from_command_line(__doc__)
study = cp.Study(
    link=["bradley-terry", "thurstone-mosteller", "rao-kupper:theta=2", "davidson:theta=1"],
    n=30,
    p=1,
    M=[1, 4],
    T=experiment.pick([5, 20], [2, 10, 50, 250]),
    replicates=experiment.pick(2, 150),
    measure=finds_true_link,
)
result = experiment.run("model_selection", study)

figure, axes = side_by_side(2)
for ax, M in zip(axes, study.M, strict=True):
    for link, cells in result.where(M=M).curves(along="T").items():
        shares = [each.summary("finds_true_link") for each in cells]
        sizes = [each.cell.comparisons for each in cells]
        means, errors = [s.mean for s in shares], [s.mean_se for s in shares]
        ax.errorbar(sizes, means, errors, marker="o", ms=4, capsize=3, label=link)
    ax.axhline(0.5, color="grey", linestyle=":")
    ax.set(title=f"M = {M}", xscale="log", xlabel="comparisons", ylim=(0, 1.03))
    ax.set_ylabel("share in which AIC finds the true link")
axes[0].legend(frameon=False, fontsize="small", title="true link")
table = summaries(result, "link", "M", "T", "replicates", "no_mle", "mean", "mean_se")
experiment.save("model_selection", table, figure)
