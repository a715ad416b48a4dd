"""Check a statement on every one of finitely many cases."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import networkx as nx
import numpy as np
import sympy as sp

from chainproof.errors import ClaimError, InputError
from chainproof.runtime.arrays import Mask
from chainproof.verdicts import Status, Verdict

_LARGEST_IN_ATLAS = 7


def exhaust(
    holds: Callable[..., bool | None],
    cases: Iterable[Mapping[str, Any]],
    what: str,
    *,
    complete: bool,
) -> Verdict:
    """The `Verdict` on a statement about finitely many cases, found by trying each.

    Parameters
    ----------
    holds
        `holds(**case)` computes exactly, and gives None where the statement's premise fails.
    cases
        Each is a dictionary of arguments.
    what
        The cases' name, in the plural.
    complete
        Whether they are all that the statement speaks of. If not, they can only support it.

    Examples
    --------
    >>> cases = [{"k": k} for k in range(10)]
    >>> exhaust(lambda k: k * k < 2**k + 1, cases, "digits", complete=True).witness
    {'k': 3}
    """
    tried = informative = 0
    for case in cases:
        if not isinstance(case, Mapping):
            raise ClaimError('A case is a dictionary of arguments, such as {"graph": graph}.')
        answer = holds(**case)
        tried += 1
        if answer is None:
            continue
        if not isinstance(answer, bool | np.bool_ | sp.logic.boolalg.BooleanAtom):
            raise ClaimError(f"A case gives True, False or None, not {type(answer).__name__}.")
        informative += 1
        if not answer:
            witness = {name: _written_out(value) for name, value in case.items()} or {"case": tried}
            reason = f"It fails on one of the {what}."
            return Verdict(Status.REFUTED, reason, evidence={"cases": tried}, witness=witness)
    evidence = {"cases": tried, "informative": informative}
    if not informative:
        reason = f"None of the {tried:,} {what} meets the premise."
        return Verdict(Status.VACUOUS, reason, evidence=evidence)
    which = " that meet the premise" if informative < tried else ""
    reason = f"It holds on all {informative:,} {what}{which}."
    return Verdict(Status.PROVED if complete else Status.SUPPORTED, reason, evidence=evidence)


def small_graphs(most_vertices: int, *, connected: bool = True) -> Iterator[nx.Graph]:
    """Yield a networkx graph of each shape on 2 to `most_vertices` vertices, at most 7.

    Vertices are numbered from 0. With `connected`, graphs in several pieces are left out.

    >>> [len(graph.edges) for graph in small_graphs(3)]
    [1, 2, 3]
    """
    if most_vertices > _LARGEST_IN_ATLAS:
        raise InputError(f"Small graphs have at most {_LARGEST_IN_ATLAS} vertices.")
    for graph in nx.graph_atlas_g():
        if 2 <= len(graph) <= most_vertices and (not connected or nx.is_connected(graph)):
            yield graph


def proper_subsets(n: int) -> Mask:
    """A row of n flags for each set of vertices but the empty and the full one.

    >>> proper_subsets(2).tolist()
    [[True, False], [False, True]]
    """
    return (np.arange(1, 2**n - 1)[:, None] >> np.arange(n) & 1).astype(bool)


def _written_out(value: object) -> object:
    if isinstance(value, nx.Graph):
        return {"vertices": len(value), "edges": list(value.edges())}
    return value
