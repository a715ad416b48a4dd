"""Place an argument's claims in rows, each below its premises, on a page of fixed width."""

import itertools
from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple

import networkx as nx
import numpy as np
from scipy.optimize import isotonic_regression

WIDTH = 1120
BOX_HEIGHT = 24
_ROW_HEIGHT = 58
_GAP = 8
_LANE_WIDTH = 5
_LETTER_WIDTH = 7.1
# A row is left partly empty, for the arcs that pass through it.
_ROW_CAPACITY = 0.8 * WIDTH
_SWEEPS = 40


class _Lane(NamedTuple):
    """Where the long arcs from one premise pass, together, between the boxes of a row."""

    premise: str
    row: int


_Place = str | _Lane


@dataclass(frozen=True)
class NodeBox:
    """A claim's place: `x` is the middle of its box, and `y` the top."""

    x: float
    y: float
    width: float


@dataclass(frozen=True)
class Layout:
    """`arcs` has an SVG path for each premise and user, unless transitivity implies their arc."""

    boxes: dict[str, NodeBox]
    arcs: dict[tuple[str, str], str]
    height: float


def lay_out(graph: nx.DiGraph) -> Layout:
    """The same graph always gives the same picture."""
    essential = nx.transitive_reduction(graph)
    reduced = nx.create_empty_copy(graph)
    reduced.add_edges_from(arc for arc in graph.edges if essential.has_edge(*arc))
    rows = _rows(reduced)
    row_of = {id: number for number, row in enumerate(rows) for id in row}
    routes: dict[tuple[str, str], list[_Place]] = {
        (a, b): [a, *(_Lane(a, row) for row in range(row_of[a] + 1, row_of[b])), b]
        for a, b in reduced.edges
    }
    x = _positions(rows, list(routes.values()))
    return Layout(
        {id: NodeBox(x[id], _top(row), _width(id)) for id, row in row_of.items()},
        {
            arc: _path([x[place] for place in route], row_of[arc[0]])
            for arc, route in routes.items()
        },
        _top(len(rows) - 1) + BOX_HEIGHT + _GAP,
    )


def _positions(boxes: list[list[str]], routes: list[list[_Place]]) -> dict[_Place, float]:
    """Move each place towards its neighbours, sweeping down and up in turn."""
    steps = nx.DiGraph(step for route in routes for step in itertools.pairwise(route))
    rows: list[list[_Place]] = [list(row) for row in boxes]
    for place in steps:
        if isinstance(place, _Lane):
            rows[place.row].append(place)
    steps.add_nodes_from(itertools.chain(*boxes))
    x = {place: WIDTH * (k + 0.5) / len(row) for row in rows for k, place in enumerate(row)}
    for sweep in range(_SWEEPS):
        # Looking one way only untangles the rows; looking both ways then straightens the arcs.
        side = steps.succ if sweep % 2 else steps.pred
        near = side if sweep < _SWEEPS // 2 else steps.to_undirected(as_view=True).adj
        for row in reversed(rows) if sweep % 2 else rows:
            x |= _packed({p: fmean(x[other] for other in near[p] or [p]) for p in row})
    return x


def _path(xs: list[float], first_row: int) -> str:
    path = f"M{xs[0]:.0f} {_top(first_row) + BOX_HEIGHT}"
    for row, (start, end) in enumerate(itertools.pairwise(xs), start=first_row + 1):
        middle = _top(row) - (_ROW_HEIGHT - BOX_HEIGHT) // 2
        path += f"C{start:.0f} {middle} {end:.0f} {middle} {end:.0f} {_top(row)}v{BOX_HEIGHT}"
    return path.removesuffix(f"v{BOX_HEIGHT}")


def _top(row: int) -> int:
    return _GAP + row * _ROW_HEIGHT


def _rows(graph: nx.DiGraph) -> list[list[str]]:
    rows: defaultdict[int, list[str]] = defaultdict(list)
    row_of: dict[str, int] = {}

    def place(id: str, choices: range) -> None:
        row_of[id] = next(k for k in choices if _fits(id, rows[k]))
        rows[row_of[id]].append(id)

    # The longest lines of argument choose first, and the side remarks fill the spaces.
    height: dict[str, int] = {}
    for id in reversed(list(nx.topological_sort(graph))):
        height[id] = max((height[user] + 1 for user in graph.successors(id)), default=0)
    joined = sorted((id for id in graph if graph.degree(id)), key=lambda id: -height[id])
    for id in joined:
        below = max((row_of[premise] + 1 for premise in graph.predecessors(id)), default=0)
        place(id, range(below, len(graph)))
    for id in reversed(joined):
        if graph.out_degree(id) > graph.in_degree(id):
            rows[row_of[id]].remove(id)
            place(id, range(min(row_of[user] for user in graph.successors(id)) - 1, -1, -1))
    last = max(row_of.values(), default=-1)
    for id in nx.isolates(graph):
        place(id, range(last + 1, len(graph)))
    return [rows[k] for k in sorted(rows) if rows[k]]


def _fits(id: str, row: list[str]) -> bool:
    return not row or sum(_width(other) + _GAP for other in (id, *row)) <= _ROW_CAPACITY


def _packed(wanted: dict[_Place, float]) -> dict[_Place, float]:
    """The positions nearest to those wanted at which nothing overlaps."""
    row = sorted(wanted, key=wanted.__getitem__)
    is_box = np.array([isinstance(place, str) for place in row])
    widths = np.array([_width(place) + _GAP if isinstance(place, str) else 0.0 for place in row])
    widths[~is_box] = min(_LANE_WIDTH, max(0, WIDTH - widths.sum()) / max(1, (~is_box).sum()))
    # Spreading a third of the free space keeps the picture from huddling in the middle.
    widths += max(0, WIDTH - widths.sum()) / 3 / len(row)
    tight = np.cumsum(widths) - widths / 2
    shifts = isotonic_regression([wanted[place] for place in row] - tight).x
    return dict(zip(row, tight + shifts.clip(0, max(0, WIDTH - widths.sum())), strict=True))


def _width(id: str) -> float:
    # A verdict's sign and a space stand before the id.
    return _LETTER_WIDTH * (len(id) + 2) + 12
