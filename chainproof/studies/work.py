"""The work of a study, wherever it runs: draw, fit and measure."""

import contextlib
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from types import ModuleType
from typing import Any, NamedTuple

from chainproof.mle import fit
from chainproof.runtime.files import digest
from chainproof.runtime.threads import limit_threads, one_blas_thread
from chainproof.studies.design import Cell
from chainproof.studies.fingerprints import generators_held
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

    def records(self, tasks: Iterable[Task], threads: int = 1) -> Iterator[Record]:
        generators = generators_held(self.measurements.values())
        # The rounding of BLAS depends on its thread count, and results must not.
        with one_blas_thread, limit_threads(threads):
            for task in tasks:
                with _seeded(generators, task.seed):
                    record = self._record(task)
                yield record

    def __call__(self, tasks: Iterable[Task], threads: int = 1) -> list[Record]:
        # The worker's own copies may differ from those that the fingerprints describe.
        sys.modules.update(self.modules)
        for name, module in self.modules.items():
            if package := name.rpartition(".")[0]:
                setattr(sys.modules[package], name.removeprefix(f"{package}."), module)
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


@contextlib.contextmanager
def _seeded(generators: Iterable[Any], seed: int) -> Iterator[None]:
    """Otherwise every batch, and every resumed run, would repeat the same draws."""
    with contextlib.ExitStack() as stack:
        for position, generator in enumerate(generators):
            source = getattr(generator, "bit_generator", generator)
            stack.callback(source.__setstate__, source.__getstate__())
            fresh = type(source)(int(digest(f"{seed} {position}")[:8], 16))
            source.__setstate__(fresh.__getstate__())
        yield
