"""A process shares its folders and BLAS among threads, and its machine with others."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from chainproof.runtime import control_groups, threads
from chainproof.runtime.files import require_writable, write_output
from chainproof.runtime.memory import available_memory


def test_threads_that_save_to_one_folder_lose_no_entry(tmp_path):
    paths = [tmp_path / f"{number}.txt" for number in range(32)]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write_output, paths, map(str, paths)))
    for path in paths:
        require_writable(path)
        assert path.read_text() == str(path)


def test_overlapping_batches_hold_blas_to_one_thread_until_the_last_ends():
    def counts():
        return {found["num_threads"] for found in threadpool_info() if found["user_api"] == "blas"}

    def batch():
        with threads.one_blas_thread:
            yield

    with threadpool_limits(2):
        np.linalg.inv(np.eye(2))
        before, first, second = counts(), batch(), batch()
        next(first), next(second), next(first, None)
        assert counts() == {1}
        next(second, None)
        assert counts() == before


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce it")
def test_the_memory_guard_reads_ulimit():
    program = (
        "import psutil, resource\n"
        "from chainproof.runtime.memory import available_memory\n"
        "resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + 10**8, -1))\n"
        "print(available_memory())"
    )
    assert 5e7 < int(subprocess.check_output([sys.executable, "-c", program])) <= 1e8


@pytest.mark.skipif(sys.platform != "linux", reason="other systems do not enforce it")
@pytest.mark.parametrize(
    ("limit", "status", "text"), [(12 * 10**8, 0, "0.3466"), (5 * 10**8, 2, "Raise the limit")]
)
def test_a_small_fit_under_ulimit_works_or_says_why(tmp_path, limit, status, text):
    (tmp_path / "games.csv").write_text("winner,loser\nA,B\nA,B\nB,A\n")
    program = (
        f"import resource; resource.setrlimit(resource.RLIMIT_AS, ({limit}, -1))\n"
        "from chainproof.cli.app import main; main()"
    )
    command = [sys.executable, "-c", program, "fit", tmp_path / "games.csv"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=240, check=False)
    assert (done.returncode, text in done.stdout + done.stderr) == (status, True)


LAYOUTS = {
    "0::/job/step": {
        "job/step/memory.max": "max",
        "job/step/cpu.max": "max 100000",
        "job/memory.max": "5000",
        "job/memory.current": "3000",
        "job/memory.stat": "anon 2500\ninactive_file 500",
        "job/cpu.max": "50000 100000",
    },
    "4:memory:/hidden/by/the/container\n2:cpu,cpuacct:/job": {
        "memory/memory.limit_in_bytes": "5000",
        "memory/memory.usage_in_bytes": "3000",
        "memory/memory.stat": "inactive_file 1\ntotal_inactive_file 500",
        "cpu/cpu.cfs_quota_us": "-1",
        "cpu/cpu.cfs_period_us": "100000",
        "cpu/job/cpu.cfs_quota_us": "50000",
        "cpu/job/cpu.cfs_period_us": "100000",
    },
}


@pytest.mark.parametrize("membership", LAYOUTS, ids=["version 2", "version 1"])
def test_the_guards_read_a_containers_limits(membership, tmp_path, monkeypatch):
    for name, text in (LAYOUTS[membership] | {"membership": membership}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    monkeypatch.setattr(control_groups, "_MEMBERSHIP", tmp_path / "membership")
    monkeypatch.setattr(control_groups, "_ROOT", tmp_path)
    monkeypatch.setattr(threads, "_quota", control_groups.core_quota)
    assert (available_memory(), control_groups.core_quota(), threads.core_count()) == (2500, 0.5, 1)
