"""Everything about one comparison graph, each part computed when it is first asked for."""

import math
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import asdict, astuple, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from chainproof.data import Comparisons, Rankings
from chainproof.data.sequences import InTermsOfN
from chainproof.errors import InputError, unknown_name
from chainproof.graphs.adjacency import Adjacency, AdjacencyLike, as_adjacency
from chainproof.graphs.connectivity import win_components
from chainproof.graphs.degrees import DegreeDistribution, degree_distribution, whole_if_possible
from chainproof.graphs.eccentricity import Diameter, diameter
from chainproof.graphs.inputs import read_with_any_outcomes
from chainproof.graphs.isoperimetry import (
    Bottleneck,
    SetExpansion,
    bottleneck,
    neighbourhood_growth,
)
from chainproof.graphs.resistance import Resistances, require_suggestion_count, resistances
from chainproof.graphs.spectrum import (
    ExtremeEigenvalues,
    SpectralDensity,
    extreme_eigenvalues,
    spectral_density,
)
from chainproof.runtime.display import FORMAT_VERSION, Block, Heading, Result, Table, cell_text
from chainproof.runtime.progress import progress

# Far beyond real counts, and well short of where their squares overflow.
_MOST_COUNT = 1e18
_NAMES_SHOWN = 6
_RADII_SHOWN, _RADII_STORED = 10, 200


@dataclass(frozen=True, eq=False, repr=False)
class GraphAnalysis(Result):
    """A graph beside the random graph of the same density.

    `win_groups` counts the strong components of the digraph of strict wins, and is None without
    outcomes. `around` holds the vertex numbers of the set U whose neighbourhoods are followed.
    """

    adjacency: Adjacency
    degree: DegreeDistribution
    win_groups: int | None
    around: tuple[int, ...]
    add: int

    @property
    def n(self) -> int:
        return self.adjacency.n

    @property
    def edges(self) -> int:
        return self.adjacency.edges

    @property
    def comparisons(self) -> float:
        return float(self.adjacency.degrees.sum()) / 2

    @property
    def components(self) -> int:
        return self.adjacency.component_count

    @property
    def condition_1(self) -> bool | None:
        """Whether, however the subjects are split in two, each side has beaten the other."""
        if self.win_groups is None:
            return False if self.components > 1 else None
        return self.win_groups == 1

    @cached_property
    def diameter(self) -> Diameter:
        return diameter(self.adjacency)

    @property
    def typical_diameter(self) -> float:
        """log n / log np. Repeats shorten no path, so with them p is the share of pairs met."""
        simple = self.degree.T == 1 and self.degree.trials is not None
        reach = self.degree.expected if simple else 2 * self.edges / (self.n - 1)
        return math.log(self.n) / math.log(reach) if reach > 1 else math.inf

    @cached_property
    def laplacian(self) -> ExtremeEigenvalues:
        """The ends of the normalised spectrum."""
        return extreme_eigenvalues(self.adjacency)

    @cached_property
    def plain_laplacian(self) -> ExtremeEigenvalues:
        return extreme_eigenvalues(self.adjacency, normalised=False)

    @property
    def spectral_deviation(self) -> float:
        """How far λ_2, ..., λ_n stray from n / (n - 1), their value in the expected graph."""
        centre = self.n / (self.n - 1)
        return max(centre - self.laplacian.lambda_2.value, self.laplacian.lambda_n.value - centre)

    @cached_property
    def density(self) -> SpectralDensity:
        return spectral_density(self.adjacency)

    @cached_property
    def growth(self) -> list[SetExpansion]:
        return neighbourhood_growth(self.adjacency, self.around, self.laplacian)

    @cached_property
    def bottleneck(self) -> Bottleneck:
        return bottleneck(self.adjacency, self.laplacian)

    @cached_property
    def resistances(self) -> Resistances:
        return resistances(self.adjacency, self.add)

    def to_dict(self) -> dict[str, Any]:
        self._compute_slow_parts()
        cut, density = self.bottleneck, self.density
        return {
            "format_version": FORMAT_VERSION,
            "n": self.n,
            "edges": self.edges,
            "comparisons": self.comparisons,
            "components": self.components,
            "condition_1": self.condition_1,
            "win_groups": self.win_groups,
            "degree": self.degree.to_dict(),
            "diameter": self.diameter.value,
            "diameter_bounds": asdict(self.diameter),
            "typical_diameter": self.typical_diameter,
            "laplacian": self.laplacian.to_dict()
            | {
                "deviation": self.spectral_deviation,
                "eigenvalues": density.eigenvalues,
                "density": {"edges": density.edges, "shares": density.shares},
            },
            "plain_laplacian": self.plain_laplacian.to_dict(),
            "around": self._names(self.around),
            "neighbourhoods": [asdict(step) for step in _thinned(self.growth, _RADII_STORED)],
            "bottleneck": {
                "members": self._names(np.flatnonzero(cut.members)),
                "crossing": cut.crossing,
                "conductance": cut.conductance,
                "cheeger_bounds": {"lower": cut.lower, "upper": cut.upper},
            },
            "resistance": {
                "mean": self.resistances.mean,
                "standard_error": self.resistances.standard_error,
                "exact": self.resistances.exact,
            },
            "suggestions": [asdict(suggestion) for suggestion in self.resistances.suggestions],
        }

    def blocks(self) -> Iterator[Block]:
        self._compute_slow_parts()
        yield from self._connectivity_blocks()
        yield from self._degree_blocks()
        yield from self._spectrum_blocks()
        yield from self._expansion_blocks()
        yield from self._resistance_blocks()

    def _compute_slow_parts(self) -> None:
        for part in progress(("diameter", "laplacian", "plain_laplacian", "resistances"), "Graph"):
            getattr(self, part)

    def _connectivity_blocks(self) -> Iterator[Block]:
        total = f"{self.comparisons:,.15g}"
        yield Heading(f"{self.n:,} subjects, {self.edges:,} distinct pairs, {total} comparisons")
        if self.components > 1:
            largest = np.bincount(self.adjacency.component).max()
            yield f"Not connected: {self.components:,} components, the largest of size {largest:,}."
        else:
            yield "Connected."
        condition = "Condition 1 (each side of every split has beaten the other)"
        if self.condition_1 is None:
            yield f"{condition} needs outcomes, and none were read."
        elif self.condition_1 or self.win_groups is None:
            yield f"{condition} {'holds' if self.condition_1 else 'fails'}."
        else:
            yield f"{condition} fails: the wins form {self.win_groups:,} strong components."
        yield f"Diameter {self.diameter}, against log n / log np = {self.typical_diameter:.3g}."
        if self.diameter.value is None:
            yield "That interval is proven; the exact value would take too long."

    def _degree_blocks(self) -> Iterator[Block]:
        degree = self.degree
        yield Heading("Degrees")
        yield f"From {cell_text(degree.min)} to {cell_text(degree.max)}, mean {degree.mean:,.6g}."
        if not degree.p:
            return
        yield (
            f"All lie within (1 ± z) np for z = {degree.z:.3g}, with np = {degree.expected:,.6g}; "
            f"sqrt(log n / np) = {degree.noise_scale:.3g}."
        )
        if degree.trials is not None:
            low, high = map(_chance_text, degree.log_tails)
            yield (
                f"One Bin({degree.trials:,}, {degree.p:.3g}) degree is as low with chance {low}, "
                f"and as high with chance {high}."
            )

    def _spectrum_blocks(self) -> Iterator[Block]:
        yield Heading("Laplacian")
        spectra = {"normalised": self.laplacian, "plain": self.plain_laplacian}
        ends = {
            f"{kind} {name}": end
            for kind, spectrum in spectra.items()
            for name, end in (("λ_2", spectrum.lambda_2), ("λ_n", spectrum.lambda_n))
        }
        rows = [(name, end.value, f"{end.residual:.1e}") for name, end in ends.items()]
        yield Table(("eigenvalue", "value", "residual"), rows)
        if not all(end.certain for end in ends.values()):
            yield "An eigenvalue lies within each residual; that it is the outermost is not proven."
        yield (
            f"The normalised ones stray {self.spectral_deviation:.3g} from n / (n - 1), "
            f"against sqrt(log n / np) = {self.degree.noise_scale:.3g}."
        )

    def _expansion_blocks(self) -> Iterator[Block]:
        cut = self.bottleneck
        yield Heading(f"Neighbourhoods X = N(U, r) of U = {{{self._listed(self.around)}}}")
        yield Table(
            ("r", "|X|", "vol X", "|δX|", "vol δX", "vol δX / vol X", "spectral bound"),
            [list(map(whole_if_possible, astuple(s))) for s in _thinned(self.growth, _RADII_SHOWN)],
        )
        yield Heading("Bottleneck")
        yield f"The cut around {{{self._listed(np.flatnonzero(cut.members))}}}."
        yield (
            f"Comparisons across it: {cut.crossing:,.6g}. Conductance {cut.conductance:.3g}; "
            f"Cheeger's bounds on the least one are {cut.lower:.3g} and {cut.upper:.3g}."
        )

    def _resistance_blocks(self) -> Iterator[Block]:
        found = self.resistances
        yield Heading("Effective resistance")
        sampled = f" ± {found.standard_error:.2g} (sampled)" if found.standard_error else ""
        yield f"The mean over all pairs is {found.mean:.4g}{sampled}."
        if found.suggestions:
            yield Table(
                ("compare next", "with", "resistance", "fall in the mean"),
                [(str(s.a), str(s.b), s.resistance, s.gain) for s in found.suggestions],
            )

    def _names(self, vertices: Iterable[int]) -> list[Hashable]:
        return [self.adjacency.subjects[vertex] for vertex in vertices]

    def _listed(self, vertices: Iterable[int]) -> str:
        names = self._names(vertices)
        more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
        return ", ".join(map(str, names[:_NAMES_SHOWN])) + more


def analyze_graph(
    graph: AdjacencyLike,
    p: "InTermsOfN | None" = None,
    T: int | None = None,
    *,
    around: Iterable[Hashable] = (),
    add: int = 5,
) -> GraphAnalysis:
    """Describe a graph's degrees, distances, spectrum, bottleneck and resistances.

    Parameters
    ----------
    graph
        Comparisons, a file, a networkx graph, a scipy sparse array or a list of edges. Condition 1
        is decided where it has outcomes.
    p, T
        The reference is the graph with Bin(T, p) comparisons of each pair, fitted by default. p may
        be a formula in n.
    around
        The subjects whose neighbourhoods to follow; by default the least compared one of the
        largest component.
    add
        The number of new comparisons to suggest.

    Returns
    -------
    A `GraphAnalysis`. Each part of it is computed when first read.

    Examples
    --------
    >>> path = analyze_graph([("A", "B"), ("B", "C")])
    >>> path.diameter.value, round(path.laplacian.lambda_2.value, 9)
    (2, 1.0)
    """
    require_suggestion_count(add)
    if isinstance(graph, str | Path):
        graph = read_with_any_outcomes(graph)
    adjacency = as_adjacency(graph)
    if not ((adjacency.weights >= 1 / _MOST_COUNT) & (adjacency.weights <= _MOST_COUNT)).all():
        raise InputError(
            f"Each pair's count must lie between {1 / _MOST_COUNT:g} and {_MOST_COUNT:g}. "
            "Rescale the weights."
        )
    win_groups = None
    if isinstance(graph, Comparisons | Rankings):
        win_groups = int(win_components(graph).max()) + 1
    vertices = _vertices(adjacency, [around] if isinstance(around, str) else list(around))
    return GraphAnalysis(adjacency, degree_distribution(adjacency, p, T), win_groups, vertices, add)


def _vertices(adjacency: Adjacency, subjects: list[Hashable]) -> tuple[int, ...]:
    if not subjects:
        main = adjacency.component == np.bincount(adjacency.component).argmax()
        return (int(np.where(main, adjacency.degrees, np.inf).argmin()),)
    # By text as well, so that "7" from a command line finds the subject 7.
    by_text = {str(subject): vertex for vertex, subject in enumerate(adjacency.subjects)}
    by_value = {subject: vertex for vertex, subject in enumerate(adjacency.subjects)}
    for subject in subjects:
        if subject not in by_value and str(subject) not in by_text:
            raise unknown_name("subject", str(subject), by_text)
    return tuple(by_value[s] if s in by_value else by_text[str(s)] for s in subjects)


def _thinned(steps: list[SetExpansion], most: int) -> list[SetExpansion]:
    """All the radii of a short graph, and a geometric selection from a long one."""
    if len(steps) <= most:
        return steps
    return [steps[r - 1] for r in np.unique(np.geomspace(1, len(steps), most).round().astype(int))]


def _chance_text(log_chance: float) -> str:
    if log_chance > -700 or math.isinf(log_chance):
        return f"{math.exp(log_chance):.2g}"
    return f"about 1e{log_chance / math.log(10):.0f}"
