"""Run the replicates of a study that its folder does not hold yet."""

import contextlib
import dataclasses
from collections import deque
from functools import cache, partial
from pathlib import Path
from typing import Any

from chainproof.data.simulation import require_whole
from chainproof.errors import ConvergenceError, InputError
from chainproof.runtime.display import printable
from chainproof.runtime.progress import notices, progress
from chainproof.runtime.threads import core_count
from chainproof.studies.design import ERDOS_RENYI, Cell, Study
from chainproof.studies.executors import run_locally, run_on_cluster, workers_that_fit
from chainproof.studies.fingerprints import fingerprint, modules_imported
from chainproof.studies.graph_sources import GivenGraph, GraphFunction
from chainproof.studies.migration import first_release_fingerprint
from chainproof.studies.results import CellResult, StudyResult
from chainproof.studies.store import open_store
from chainproof.studies.work import Procedure, ReplicateTask

_MOST_WORKERS = 1024


def run_study(
    study: Study, out: str | Path, *, workers: int | None = None, scheduler: str | None = None
) -> StudyResult:
    """Draw, fit and measure every replicate of a study.

    Parameters
    ----------
    study
        The `Study`.
    out
        The folder that stores each replicate as it finishes. A rerun computes only what is missing
        or failed.
    workers, scheduler
        The number of local processes, or else the address of a Dask cluster. By default every core
        is used, as far as memory allows. Results depend on neither.

    Returns
    -------
    A `StudyResult`, with the values and summaries of each of its `cells`.

    Examples
    --------
    >>> study = Study(link="normal:sigma=1", n=10, p=1, replicates=3, measure="comparisons")
    >>> run_study(study, "complete").cells[0].values("comparisons")
    array([45., 45., 45.])
    """
    if workers is not None:
        require_whole("workers", workers, 1, _MOST_WORKERS)
        if scheduler is not None:
            raise InputError("A scheduler brings its own workers: give one or the other.")
    cells = study.cells_now()
    sources = list(dict.fromkeys(cell.source for cell in cells))
    for source in sources:
        if isinstance(source, GivenGraph) and (reading := source.graph.reading):
            notices.info("%s", "\n".join(printable(str(block)) for block in reading.blocks()))
    makers = [source.function for source in sources if isinstance(source, GraphFunction)]
    processes = 0 if scheduler else workers_that_fit(cells, workers or core_count())
    modules = modules_imported([*study.measurements.values(), *makers])
    procedure = Procedure(study.measurements, study.tolerance, study.allow_local, modules)
    _rehearse(procedure, cells)
    cells = _with_samples(cells)
    # In this order, the cells of an unfinished study have equally many replicates.
    tasks = [
        ReplicateTask(cell, index, cell.seed(int(study.seed), index))
        for index in range(int(study.replicates))
        for cell in cells
    ]
    with open_store(Path(out), _settings(study), partial(_as_first_released, study)) as store:
        done = {key for key, record in store.records.items() if record.error is None}
        missing = deque({task.key: task for task in tasks if task.key not in done}.values())
        records = (
            run_on_cluster(procedure, missing, scheduler)
            if scheduler
            else run_locally(procedure, missing, processes, workers)
        )
        bar = progress(None, "Replicates", total=len(tasks), initial=len(tasks) - len(missing))
        with bar, contextlib.closing(records):
            for record in records:
                store.add(record)
                bar.update()
    measures, found = tuple(study.measurements), [store.records[task.key] for task in tasks]
    results = (
        CellResult(cell, measures, tuple(found[position :: len(cells)]))
        for position, cell in enumerate(cells)
    )
    return StudyResult(tuple(results), measures, study.levels)


def _rehearse(procedure: Procedure, cells: tuple[Cell, ...]) -> None:
    """Refuse at once a link that cannot be drawn or fitted, rather than fail every replicate."""
    for cell in {cell.link: cell for cell in cells}.values():
        small = dataclasses.replace(cell, source=ERDOS_RENYI, n=20, p=1.0, M=min(cell.M, 1), T=1)
        with contextlib.suppress(ConvergenceError):
            procedure.replicate(small, seed=0)


def _with_samples(cells: tuple[Cell, ...]) -> tuple[Cell, ...]:
    sample = cache(GraphFunction.sample)
    return tuple(
        dataclasses.replace(cell, sample=sample(cell.source, cell.n, cell.p))
        if isinstance(cell.source, GraphFunction)
        else cell
        for cell in cells
    )


def _settings(study: Study) -> dict[str, Any]:
    """What all the records of one folder must share."""
    measures = {f"measure {name}": fingerprint(f) for name, f in study.measurements.items()}
    fitting = {"tolerance": study.tolerance, "allow_local": study.allow_local}
    return {"seed": int(study.seed)} | fitting | measures


def _as_first_released(study: Study, setting: str) -> str | None:
    """How chainproof 0.1 would have stored a setting that is now stored otherwise."""
    measurement = study.measurements.get(setting.removeprefix("measure "))
    return first_release_fingerprint(measurement) if measurement else None
