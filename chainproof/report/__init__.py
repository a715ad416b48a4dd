"""Plots, HTML and LaTeX.

Each `plot_*` function returns the matplotlib axes that it drew on. They share these parameters:

result, analysis, link
    What to draw, as the function's example shows. A link needs a value for every parameter.
ax
    The axes to draw on; by default new ones, which a notebook or `pyplot.show` displays.
label, color
    To overlay several results. Given either, all the marks of one call share a colour, by default
    the axes' next, and the legend names them by the label. `plot_levels` takes neither.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
