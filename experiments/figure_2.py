"""Figure 2: the largest error of the MLE against n, as the range M of the scores widens."""

from common import Experiment
from convergence import DENSE, NARROW, WIDE, draw_figure

curves = {f"M={M}": (DENSE, M) for M in ("1", NARROW, WIDE)}
draw_figure(Experiment.from_command_line(__doc__), "figure_2", curves)
