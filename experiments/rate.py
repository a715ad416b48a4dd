"""Which power of r = log n / log np does the error carry, beyond eps = sqrt(log n / np)?

Delta_n as printed has r^(1/2), and the proof gives r.
"""

import numpy as np
import polars as pl
from common import MODELS, Experiment, side_by_side

import chainproof as cp

experiment = Experiment.from_command_line(__doc__)
study = cp.Study(
    link=list(MODELS.values()),
    n=experiment.pick([700, 1000], [1000, 8000, 64_000]),
    p=["80/n", "240/n", "640/n"],
    replicates=experiment.pick(3, 40),
    measure="spread",
    tolerance=1e-3,
)
result = experiment.run("rate", study)

figure, axes = side_by_side(2)
rows = []
for ax, link in zip(axes, study.link, strict=True):
    cells = result.where(link=link).cells
    n, p = np.transpose([(each.cell.n, each.cell.p) for each in cells])
    spreads = [each.summary("spread") for each in cells]
    mean, mean_se = np.transpose([(s.mean, s.mean_se) for s in spreads])
    eps, r = np.sqrt(np.log(n) / (n * p)), np.log(n) / np.log(n * p)
    (power, _), covariance = np.polyfit(np.log(r), np.log(mean / eps), 1, cov=True)
    rows.append((link, power, np.sqrt(covariance[0, 0]), min(mean / eps), max(mean / eps)))

    ax.errorbar(r, mean / eps, mean_se / eps, fmt="o", ms=4, label="observed")
    span, start = np.linspace(r.min(), r.max()), (mean / eps)[r.argmin()]
    ax.plot(span, start * (span / r.min()) ** 0.5, "--", label=r"$\sqrt{r}$, as printed")
    ax.plot(span, start * span / r.min(), ":", label="$r$, as the proof gives")
    ax.set(title=link, xlabel="r = log n / log np", ylim=(0, None))
    ax.set_ylabel(r"spread of $\hat{u} - u$, over $\sqrt{\log n\,/\,np}$")
    ax.legend(frameon=False, fontsize="small")
columns = ["link", "power_of_r", "power_se", "least_ratio", "greatest_ratio"]
experiment.save("rate", pl.DataFrame(rows, columns, orient="row"), figure)
