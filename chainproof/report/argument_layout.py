"""Place an argument's claims in rows, each below its premises, on a page of fixed width."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

import networkx as nx
import numpy as np
from scipy.optimize import isotonic_regression

WIDTH = 1120
BOX_HEIGHT = 24
_ROW_HEIGHT = 62
_GAP = 8
_LETTER_WIDTH = 7.1
# A row is left partly empty, so that its boxes can move towards their neighbours.
_ROW_CAPACITY = 0.8 * WIDTH
_SWEEPS = 30


@dataclass(frozen=True)
class Box:
    """A claim's place: `x` is the middle of its box, and `y` the top."""

    x: float
    y: float
    width: float


@dataclass(frozen=True)
class Layout:
    """`arcs` leaves out what follows by transitivity."""

    boxes: dict[str, Box]
    arcs: list[tuple[str, str]]
    height: float

    def curve(self, premise: str, user: str) -> str:
        """The SVG path of an arc."""
        start, end = self.boxes[premise], self.boxes[user]
        top = start.y + BOX_HEIGHT
        middle = (top + end.y) / 2
        return (
            f"M{start.x:.0f} {top:.0f}C{start.x:.0f} {middle:.0f} "
            f"{end.x:.0f} {middle:.0f} {end.x:.0f} {end.y:.0f}"
        )


def lay_out(graph: nx.DiGraph) -> Layout:
    """The same graph always gives the same picture."""
    essential = nx.transitive_reduction(graph)
    arcs = [arc for arc in graph.edges if essential.has_edge(*arc)]
    reduced = nx.create_empty_copy(graph)
    reduced.add_edges_from(arcs)
    rows = _rows(reduced)
    x: dict[str, float] = {}
    for row in rows:
        x |= _packed({id: WIDTH * (k + 0.5) / len(row) for k, id in enumerate(row)})
    for sweep in range(_SWEEPS):
        for row in reversed(rows) if sweep % 2 else rows:
            neighbours = {id: [*nx.all_neighbors(reduced, id)] or [id] for id in row}
            x |= _packed({id: fmean(x[other] for other in near) for id, near in neighbours.items()})
    boxes = {
        id: Box(x[id], _GAP + number * _ROW_HEIGHT, _width(id))
        for number, row in enumerate(rows)
        for id in row
    }
    return Layout(boxes, arcs, (len(rows) - 1) * _ROW_HEIGHT + BOX_HEIGHT + 2 * _GAP)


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


def _packed(wanted: dict[str, float]) -> dict[str, float]:
    """The positions nearest to those wanted at which no boxes overlap."""
    row = sorted(wanted, key=wanted.__getitem__)
    widths = np.array([_width(id) + _GAP for id in row])
    tight = np.cumsum(widths) - widths / 2
    shifts = isotonic_regression([wanted[id] for id in row] - tight).x
    return dict(zip(row, tight + shifts.clip(0, max(0, WIDTH - widths.sum())), strict=True))


def _width(id: str) -> float:
    # A verdict's sign and a space stand before the id.
    return _LETTER_WIDTH * (len(id) + 2) + 12
