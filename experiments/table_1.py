"""Table 1: the values of p, np and M that the two figures use."""

import polars as pl
from common import MODELS, Experiment
from convergence import MID_SPARSE, NARROW, SIZES, SPARSE, WIDE

import chainproof as cp

rows = []
for n in SIZES:
    mid, sparse = cp.Study(link=MODELS["normal"], n=n, p=[MID_SPARSE, SPARSE]).cells
    narrow, wide = cp.Study(link=MODELS["normal"], n=n, p=1, M=[NARROW, WIDE]).cells
    rows.append((n, mid.p, round(n * mid.p), sparse.p, round(n * sparse.p), narrow.M, wide.M))

columns = ["n", "p_mid_sparse", "np_mid_sparse", "p_sparse", "np_sparse", "M_narrow", "M_wide"]
Experiment.from_command_line(__doc__).save("table_1", pl.DataFrame(rows, columns, orient="row"))
