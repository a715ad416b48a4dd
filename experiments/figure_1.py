"""Figure 1: the largest error of the MLE against n, on dense to sparse graphs."""

from common import Experiment
from convergence import DENSE, MID_SPARSE, SPARSE, draw_figure

curves = {"dense": (DENSE, "1"), "mid-sparse": (MID_SPARSE, "1"), "sparse": (SPARSE, "1")}
draw_figure(Experiment.from_command_line(__doc__), "figure_1", curves)
