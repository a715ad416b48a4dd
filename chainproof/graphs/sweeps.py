"""How a family's graphs change with n and p."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import product
from typing import Any, Self

from chainproof.data.sequences import InTermsOfN
from chainproof.errors import InputError
from chainproof.graphs.analysis import GraphAnalysis, analyze_graph
from chainproof.graphs.eccentricity import Diameter
from chainproof.graphs.families import family_at_size, nominal_p
from chainproof.runtime.display import FORMAT_VERSION, Block, Heading, Result, Table
from chainproof.runtime.progress import progress


@dataclass(frozen=True)
class SweepPoint:
    """The headline numbers of one graph. The expansion is that of its least compared subject."""

    n: int
    p: float | None
    components: int
    mean_degree: float
    z: float
    noise_scale: float
    diameter: Diameter
    typical_diameter: float
    lambda_2: float
    lambda_n: float
    spectral_deviation: float
    expansion: float
    expansion_bound: float
    conductance: float
    conductance_bound: float
    mean_resistance: float
    p_formula: str | None = None

    @classmethod
    def of(cls, analysis: GraphAnalysis, p: float | None, p_formula: str | None = None) -> Self:
        return cls(
            n=analysis.n,
            p=p,
            components=analysis.components,
            mean_degree=analysis.degree.mean,
            z=analysis.degree.z,
            noise_scale=analysis.degree.noise_scale,
            diameter=analysis.diameter,
            typical_diameter=analysis.typical_diameter,
            lambda_2=analysis.laplacian.lambda_2.value,
            lambda_n=analysis.laplacian.lambda_n.value,
            spectral_deviation=analysis.spectral_deviation,
            expansion=analysis.growth[0].ratio,
            expansion_bound=analysis.growth[0].bound,
            conductance=analysis.bottleneck.conductance,
            conductance_bound=analysis.bottleneck.lower,
            mean_resistance=analysis.resistances.mean,
            p_formula=p_formula,
        )


@dataclass(frozen=True, repr=False)
class GraphSweep(Result):
    """One graph of a family at each n and p."""

    family: str
    seed: int
    points: tuple[SweepPoint, ...]

    def to_dict(self) -> dict[str, Any]:
        points = [
            asdict(point)
            | {"diameter": point.diameter.value, "diameter_bounds": asdict(point.diameter)}
            for point in self.points
        ]
        return {
            "format_version": FORMAT_VERSION,
            "family": self.family,
            "seed": self.seed,
            "points": points,
        }

    def blocks(self) -> Iterator[Block]:
        yield Heading(f"Degrees and distances of {self.family} graphs")
        yield self._table(
            {
                "components": "components",
                "z": "z",
                "noise_scale": "sqrt(log n/np)",
                "diameter": "diameter",
                "typical_diameter": "log n/log np",
            }
        )
        yield Heading("Spectrum and bottleneck")
        yield self._table(
            {
                "lambda_2": "λ_2",
                "lambda_n": "λ_n",
                "spectral_deviation": "deviation",
                "conductance": "conductance",
                "mean_resistance": "resistance",
            }
        )

    def _table(self, headers: dict[str, str]) -> Table:
        headers = {"n": "n", "p": "p"} | headers
        rows = [[getattr(point, name) for name in headers] for point in self.points]
        return Table(list(headers.values()), rows)


def sweep_graphs(
    n: Sequence[int],
    p: "InTermsOfN | Sequence[InTermsOfN]" = (),
    family: str = "erdos-renyi",
    seed: int = 0,
) -> GraphSweep:
    """Draw and measure a graph for every size in `n` with every chance in `p`.

    `family`, `seed` and each p are as for `family_graph`. The `GraphSweep` has one of its `points`
    for each graph.

    >>> [point.n for point in sweep_graphs([10, 20], p=0.8).points]
    [10, 20]
    """
    densities = list(p) if isinstance(p, Iterable) and not isinstance(p, str) else [p]
    # A bad setting is refused here, rather than after the work on those before it.
    settings = [
        (family_at_size(family, size, typed), typed)
        for size, typed in product(n, densities or [None])
    ]
    if not settings:
        raise InputError("A sweep needs at least one n.")
    points = []
    for at, typed in progress(settings, "Graphs"):
        analysis = analyze_graph(at.draw(seed), nominal_p(family, at.p), add=0)
        points.append(SweepPoint.of(analysis, at.p, None if at.p is None else str(typed)))
    return GraphSweep(family, seed, tuple(points))
