"""The comparison graph: degrees, diameter, spectra and expansion.

The functions share these parameters:

graph
    Anything that `as_graph` reads, or an `Adjacency`, which saves reading it again.
members
    A set of vertices: a mask, or a list of positions in the graph's `subjects`.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
