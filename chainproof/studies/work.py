"""The work of a study, wherever it runs: draw, fit and measure."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from chainproof.mle import fit
from chainproof.runtime.threads import limit_threads, one_blas_thread
from chainproof.studies.design import Cell
from chainproof.studies.measurements import Measurement, Replicate
from chainproof.studies.store import Record


class Task(NamedTuple):
    cell: Cell
    number: int
    seed: int

    def failure(self, error: str, exists: bool | None = None) -> Record:
        return Record(self.cell.settings, self.number, self.seed, exists, {}, error)


@dataclass(frozen=True)
class Procedure:
    """What is done to every replicate."""

    measurements: Mapping[str, Measurement]
    tolerance: float
    allow_local: bool

    def replicate(self, cell: Cell, seed: int) -> Replicate:
        trial = cell.draw(seed)
        fitted = fit(
            trial.comparisons, cell.link, tolerance=self.tolerance, allow_local=self.allow_local
        )
        return Replicate(trial, fitted, seed)

    def records(self, tasks: Iterable[Task], threads: int = 1) -> Iterator[Record]:
        # The rounding of BLAS depends on its thread count, and results must not.
        with one_blas_thread, limit_threads(threads):
            yield from map(self._record, tasks)

    def __call__(self, tasks: Iterable[Task], threads: int = 1) -> list[Record]:
        return list(self.records(tasks, threads))

    def _record(self, task: Task) -> Record:
        exists, step = None, "drawing and fitting"
        try:
            replicate = self.replicate(task.cell, task.seed)
            exists, values = replicate.fit.exists, {}
            for name, measurement in self.measurements.items():
                step = f"measuring {name}"
                values[name] = float(measurement(replicate))
        except (Exception, SystemExit) as error:
            return task.failure(f"{step}: {type(error).__name__}: {error}"[:500], exists)
        return Record(task.cell.settings, task.number, task.seed, exists, values)
