"""Real processes, really killed. Each disturbed study must end as an undisturbed one does."""

import contextlib
import importlib
import json
import os
import pickle
import random
import signal
import subprocess
import sys
import threading
import time
import types
from importlib import metadata

import numpy as np
import psutil
import pytest

import chainproof as cp
from chainproof.studies import executors, parcels

BASE = {"link": "normal:sigma=1", "n": [20, 40], "p": 0.6, "replicates": 12}

# With no main guard. While the file "hold" exists, the study stalls once it has stored something.
SCRIPT = f"""
import os, time, chainproof as cp

def error(replicate):
    while os.path.exists("hold") and os.path.getsize("out/replicates.jsonl"):
        time.sleep(0.05)
    return abs(replicate.errors).max()

print(cp.run_study(cp.Study(**{BASE}, measure=error), "out", workers=int(os.sys.argv[1])).to_json())
"""


def sup_error(replicate):
    return abs(replicate.errors).max()


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    study = cp.Study(**BASE, measure={"error": sup_error})
    return cp.run_study(study, tmp_path_factory.mktemp("calm"), workers=1)


def wait_until(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextlib.contextmanager
def started(*arguments, cwd):
    process = subprocess.Popen(
        [sys.executable, *arguments], cwd=cwd, stdout=subprocess.PIPE, start_new_session=True
    )
    with process:
        try:
            yield process
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_a_script_survives_ctrl_c_a_kill_and_a_second_run(tmp_path, undisturbed):
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "hold").touch()
    log, manifest = tmp_path / "out/replicates.jsonl", tmp_path / "out/study.json"
    with started("script.py", "2", cwd=tmp_path) as first:
        wait_until(lambda: log.exists() and log.stat().st_size)
        with pytest.raises(cp.InputError, match="Another study is running"):
            cp.run_study(cp.Study(**BASE), tmp_path / "out")
        children = psutil.Process(first.pid).children()
        first.send_signal(signal.SIGINT)
        assert first.wait(120) == -signal.SIGINT
        wait_until(lambda: not any(map(is_alive, children)))
    with started("script.py", "1", cwd=tmp_path):
        wait_until(lambda: len(json.loads(manifest.read_bytes())["runs"]) == 2)
    with log.open("ab") as file:
        file.write(b'{"cell": {"li')
    (tmp_path / "hold").unlink()
    with started("script.py", "1", cwd=tmp_path) as last:
        assert json.load(last.stdout) == json.loads(undisturbed.to_json())


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def test_only_the_replicate_that_kills_its_worker_fails(tmp_path, undisturbed):
    fatal = undisturbed.cells[0].records[3].seed

    def error(replicate):
        if replicate.seed == fatal:
            os._exit(1)
        return abs(replicate.errors).max()

    result = cp.run_study(cp.Study(**BASE, measure=error), tmp_path, workers=2)
    (failure,) = result.cells[0].failures
    assert (failure.seed, "worker died" in failure.error) == (fatal, True)
    assert result.cells[0].records[4:] == undisturbed.cells[0].records[4:]
    assert result.cells[1].records == undisturbed.cells[1].records


def test_a_study_that_loses_a_dask_worker_ends_as_an_undisturbed_one(tmp_path, undisturbed):
    distributed = pytest.importorskip("distributed")
    fatal, marker = undisturbed.cells[1].records[5].seed, tmp_path / "died"

    def error(replicate):
        if replicate.seed == fatal and not marker.exists():
            marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return abs(replicate.errors).max()

    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", "scheduler.json"]
    worker = ["-m", "dask", "worker", "--nthreads", "1", "--no-nanny", *local]
    with (
        started("-m", "dask", "scheduler", "--port", "0", *local, cwd=tmp_path),
        started(*worker, cwd=tmp_path) as first,
        started(*worker, cwd=tmp_path) as second,
    ):
        with distributed.Client(scheduler_file=tmp_path / "scheduler.json", timeout=240) as client:
            client.wait_for_workers(2, timeout=240)
            address = client.scheduler.address
        result = cp.run_study(cp.Study(**BASE, measure=error), tmp_path / "out", scheduler=address)
        assert {first.poll(), second.poll()} == {None, -signal.SIGKILL}
    assert [c.records for c in result.cells] == [c.records for c in undisturbed.cells]


def test_a_measurement_that_cannot_travel_is_explained(tmp_path):
    lock = threading.Lock()
    study = cp.Study(**BASE, measure={"locked": lambda replicate: lock.locked()})
    with pytest.raises(cp.InputError, match="one worker"):
        cp.run_study(study, tmp_path, workers=2)


@pytest.mark.parametrize(("free", "workers"), [(64e9, 8), (4e9, 3), (1e9, 1)])
def test_workers_are_limited_by_memory(monkeypatch, free, workers):
    monkeypatch.setattr(executors, "available_memory", lambda: free)
    cells = cp.Study(link="normal:sigma=1", n=[100, 12_000], p=0.5).cells
    assert executors.workers_that_fit(cells, wanted=8) == workers


def test_a_worker_that_cannot_import_a_measurement_says_so(tmp_path, monkeypatch):
    module = types.ModuleType("only_here")
    exec("def error(replicate): return 0", vars(module))
    monkeypatch.setitem(sys.modules, "only_here", module)
    with pytest.raises(cp.InputError, match="No module named 'only_here'"):
        cp.run_study(cp.Study(**BASE, measure=module.error), tmp_path, workers=2)


OWN_MODULE = """
import functools
SCALE = 1

@functools.cache
def power(k): return SCALE * power(k - 1) if k else 1

def measure(replicate): return SCALE + power(2)
"""


def test_workers_get_the_users_module_as_it_stands(tmp_path, monkeypatch, caplog):
    (tmp_path / "edited.py").write_text(OWN_MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    module = importlib.import_module("edited")
    module.SCALE = 3
    parcel = parcels.pack_with_modules(module.measure)
    module.lock = threading.Lock()
    parcels.pack_with_modules(module)
    assert "workers will import their own copies" in caplog.text
    del sys.modules["edited"]
    assert pickle.loads(parcel)(None) == 3 + 9


def test_workers_repeat_no_draws_and_import_no_stale_module(tmp_path, monkeypatch):
    (tmp_path / "imported_late.py").write_text(OWN_MODULE)
    monkeypatch.syspath_prepend(tmp_path)
    importlib.import_module("imported_late").SCALE = 3
    rng, normal, uniform = np.random.default_rng(0), np.random.normal, random.random

    def late(replicate):
        from imported_late import measure

        return measure(replicate)

    measures = {"late": late, "a": lambda r: rng.random(), "b": lambda r: normal() + uniform()}
    study = cp.Study(**BASE, measure=measures)
    alone, shared = (cp.run_study(study, tmp_path / str(k), workers=k) for k in (1, 2))
    assert alone.to_json() == shared.to_json()
    cell = shared.cells[0]
    assert set(cell.values("late")) == {3 + 9}
    assert len({*cell.values("a"), *cell.values("b")}) == 24
    assert rng.random() == np.random.default_rng(0).random()


def test_a_dask_worker_with_another_release_is_refused(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    real = metadata.version

    def version(name):
        in_worker = threading.current_thread() is not threading.main_thread()
        return "9.9" if in_worker and name == "chainproof" else real(name)

    monkeypatch.setattr(metadata, "version", version)
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=1, processes=False, **local) as cluster,
        pytest.raises(cp.InputError, match=r"A worker has chainproof 9\.9"),
    ):
        cp.run_study(cp.Study(**BASE), tmp_path, scheduler=cluster.scheduler_address)
    assert not (tmp_path / "replicates.jsonl").read_bytes()
