"""The work of a study, wherever it runs: draw, fit and measure."""

import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from chainproof.mle import fit
from chainproof.runtime.threads import limit_threads, one_blas_thread
from chainproof.studies.design import Cell
from chainproof.studies.fingerprints import generators_held, seeded
from chainproof.studies.measurements import Measurement, Replicate
from chainproof.studies.store import Record, Value


class ReplicateTask(NamedTuple):
    cell: Cell
    number: int
    seed: int

    @property
    def key(self) -> tuple[int, str]:
        """As `Record.key`."""
        return self.seed, self.cell.settings["graph"]

    def failure(self, error: str, exists: bool | None = None) -> Record:
        return Record(self.cell.settings, self.number, self.seed, exists, {}, error)


@dataclass(frozen=True)
class Procedure:
    """What is done to every replicate. `modules` are those that the measurements will import."""

    measurements: Mapping[str, Measurement]
    tolerance: float
    allow_local: bool
    modules: Mapping[str, ModuleType]

    def replicate(self, cell: Cell, seed: int) -> Replicate:
        trial = cell.draw(seed)
        fitted = fit(
            trial.comparisons, cell.link, tolerance=self.tolerance, allow_local=self.allow_local
        )
        return Replicate(trial, fitted, seed)

    def records(self, tasks: Iterable[ReplicateTask], threads: int = 1) -> Iterator[Record]:
        generators = generators_held(self.measurements.values())
        # The rounding of BLAS depends on its thread count, and results must not.
        with one_blas_thread, limit_threads(threads):
            for task in tasks:
                with seeded(generators, task.seed):
                    record = self._record(task)
                yield record

    def __call__(self, tasks: Iterable[ReplicateTask], threads: int = 1) -> list[Record]:
        # The worker's own copies may differ from those that the fingerprints describe.
        sys.modules.update(self.modules)
        for name, module in self.modules.items():
            if package := name.rpartition(".")[0]:
                setattr(sys.modules[package], name.removeprefix(f"{package}."), module)
        return list(self.records(tasks, threads))

    def _record(self, task: ReplicateTask) -> Record:
        exists, step = None, "drawing and fitting"
        try:
            replicate = self.replicate(task.cell, task.seed)
            exists, values = replicate.fit.exists, {}
            for name, measurement in self.measurements.items():
                step = f"measuring {name}"
                values[name] = _as_value(measurement(replicate))
        except (Exception, SystemExit) as error:
            return task.failure(f"{step}: {type(error).__name__}: {error}"[:500], exists)
        return Record(task.cell.settings, task.number, task.seed, exists, values)


def _as_value(measured: Any) -> Value:
    if np.ndim(measured) > 1:
        raise TypeError(f"give a number or a vector, not an array of shape {np.shape(measured)}")
    return tuple(map(float, measured)) if np.ndim(measured) else float(measured)
