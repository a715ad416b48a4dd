"""What the experiments share: their options, and where their results go."""

import argparse
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import chainproof as cp
from chainproof.studies import StudyResult

T = TypeVar("T")

HERE = Path(__file__).parent
MODELS = {"davidson": "davidson:theta=1", "normal": "normal:sigma=1"}


@dataclass(frozen=True)
class Experiment:
    quick: bool
    runs: Path
    results: Path
    workers: int | None
    scheduler: str | None

    @classmethod
    def from_command_line(cls, description: str) -> "Experiment":
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("--quick", action="store_true", help="small sizes, a few seconds")
        parser.add_argument("--out", type=Path, metavar="DIR", help="keep everything here")
        parser.add_argument("--workers", type=int, metavar="COUNT", help="local processes")
        parser.add_argument("--scheduler", metavar="ADDRESS", help="a Dask scheduler")
        given = parser.parse_args()
        # A quick run must not replace the results of a full one.
        out = given.out or (HERE / "runs" / "quick" if given.quick else None)
        runs, results = out or HERE / "runs", out or HERE / "results"
        results.mkdir(parents=True, exist_ok=True)
        return cls(given.quick, runs, results, given.workers, given.scheduler)

    def pick(self, quick: T, full: T) -> T:
        return quick if self.quick else full

    def run(self, name: str, study: cp.Study) -> StudyResult:
        result = cp.run_study(
            study, self.runs / name, workers=self.workers, scheduler=self.scheduler
        )
        if any(cell.failures for cell in result.cells):
            raise SystemExit(str(result))
        return result

    def save(self, name: str, table: pl.DataFrame, figure: Figure | None = None) -> None:
        table.write_csv(self.results / f"{name}.csv", float_precision=7)
        if figure is not None:
            figure.savefig(self.results / f"{name}.png", dpi=130)
        with pl.Config(tbl_rows=-1, tbl_cols=-1, tbl_hide_column_data_types=True):
            print(table, f"Saved in {self.results}", sep="\n")


def side_by_side(count: int) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(5 * count, 3.8), layout="constrained")
    return figure, list(figure.subplots(1, count))


def summaries(result: StudyResult, *columns: str) -> pl.DataFrame:
    """Some columns of the study's flat table."""
    return pl.DataFrame(result.rows(), infer_schema_length=None).select(columns)
