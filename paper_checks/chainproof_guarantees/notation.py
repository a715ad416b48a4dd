"""The letters that the claims share."""

import sympy as sp

from chainproof.symbolic import AnyGraph

G = AnyGraph()
S = G.subset("S")
e, g = (sp.IndexedBase(name, real=True) for name in ("e", "g"))
j, m = sp.Symbol("j", integer=True), sp.Symbol("m", integer=True, positive=True)


def total(term: sp.Expr) -> sp.Expr:
    """Over j from 1 to m: the edges, or the outcomes."""
    return sp.Sum(term, (j, 1, m))
