"""Files, caches, threads and display: the services that every part leans on."""

import json
import math
import os
import signal
import subprocess
import sys

import numpy as np
import pytest

from chainproof import InputError, Status, Verdict
from chainproof.links.tables import locate, tabulate, value_at
from chainproof.runtime import cache
from chainproof.runtime.compiled import kernel
from chainproof.runtime.display import strict_json
from chainproof.runtime.files import write_output
from chainproof.runtime.memory import require_memory
from chainproof.runtime.threads import in_parallel, limit_threads


def test_only_our_own_unedited_files_are_replaced(tmp_path):
    ours, theirs = tmp_path / "new" / "ours.txt", tmp_path / "theirs.txt"
    write_output(ours, "first")
    assert write_output(ours, "second").read_text() == "second"
    for path in (ours, theirs):
        path.write_text("precious")
        with pytest.raises(InputError, match="did not write it"):
            write_output(path, "third")
        assert path.read_text() == "precious"


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    path = write_output(tmp_path / "out.txt", "old")
    before = set(tmp_path.iterdir())

    def full_disk(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(InputError, match="No space left"):
        write_output(path, "new")
    assert (path.read_text(), set(tmp_path.iterdir())) == ("old", before)


def test_a_damaged_or_unwritable_cache_only_costs_time(tmp_path, monkeypatch):
    monkeypatch.setenv("CHAINPROOF_CACHE", str(tmp_path))
    assert [cache.remembered("key", lambda v=v: v) for v in ("first", "second")] == ["first"] * 2
    (entry,) = tmp_path.iterdir()
    entry.write_text(entry.read_text().replace("first", "wrong"))
    assert cache.remembered("key", lambda: "third") == "third"
    monkeypatch.setenv("CHAINPROOF_CACHE", str(entry / "below a file"))
    assert cache.remembered("key", lambda: "fourth") == "fourth"


def test_a_damaged_kernel_cache_is_rebuilt_with_a_notice(tmp_path):
    script = tmp_path / "double.py"
    script.write_text(
        "import logging; logging.basicConfig(level='INFO')\n"
        "from chainproof.runtime.compiled import kernel\n"
        "@kernel\ndef double(x): return 2 * x\n"
        "print(double(21), double(0.25))"
    )

    def compiles():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        done = subprocess.run([sys.executable, script], capture_output=True, env=environment)
        assert done.stdout.strip() == b"42 0.5", done.stderr
        return b"Compiling" in done.stderr

    assert compiles()
    for path in tmp_path.rglob("*.nb?"):
        path.write_bytes(path.read_bytes()[:40])
    assert [compiles(), compiles()] == [True, False]
    # What a race between two processes leaves: one signature's code under the other's name.
    for_integers, for_floats = sorted(tmp_path.rglob("*.nbc"))
    for_floats.write_bytes(for_integers.read_bytes())
    assert [compiles(), compiles()] == [True, False]


def test_threads_keep_order_nest_and_raise():
    with limit_threads(3):
        nested = in_parallel(lambda row: in_parallel(lambda k: row * k, range(4)), range(9))
        assert nested == np.outer(range(9), range(4)).tolist()
        with pytest.raises(ZeroDivisionError):
            in_parallel(lambda k: 1 / k, range(-20, 20))


def test_impossible_sizes_are_refused():
    with pytest.raises(InputError, match=r"This needs about 1e\+09 GB"):
        require_memory(1e18, "This")


def test_json_is_strict():
    text = strict_json({"values": np.array([math.inf, -math.inf, math.nan]), "count": np.int8(3)})
    assert json.loads(text) == {"values": ["inf", "-inf", None], "count": 3}


def test_names_stay_text():
    verdict = Verdict(Status.REFUTED, "[red]<b>x :smile:", witness={"name": "\x1b[2J[/]"})
    assert "[red]<b>x :smile:" in repr(verdict)
    assert "\\x1b[2J[/]" in repr(verdict)
    assert "&lt;b&gt;x" in verdict._repr_html_()


def test_tables_are_accurate_or_absent():
    table = tabulate(np.tanh, 8.0)
    for y in np.random.default_rng(0).uniform(-8, 8, 200):
        cell, t = locate(y, table.radius, table.scale)
        assert value_at(table.coefficients, np.uint64(cell), t) == pytest.approx(
            math.tanh(y), abs=2e-12
        )
    assert tabulate(lambda y: np.abs(y - 0.3), 4.0) is None


def test_a_kernel_is_compiled_again_when_one_that_it_calls_changes(tmp_path):
    header = "from chainproof.runtime.compiled import kernel\n"
    (tmp_path / "outer.py").write_text(
        f"{header}from inner import factor\n@kernel\ndef double(): return 2 * factor()\n"
        "print(double())"
    )
    for factor in (1, 21):
        (tmp_path / "inner.py").write_text(f"{header}@kernel\ndef factor(): return {factor}")
        assert int(subprocess.check_output([sys.executable, tmp_path / "outer.py"])) == 2 * factor


def test_ctrl_c_during_a_kernel_comes_through_as_itself():
    @kernel
    def slow(x):
        for _ in range(10**8):
            x = 4 * x * (1 - x)
        return np.full(2, x), np.full(2, x)

    slow.compile("(float64,)")
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    for _ in ("first call", "later call"):
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.02)
            slow(0.3)
    signal.signal(signal.SIGVTALRM, previous)


def test_a_pipe_or_a_dangling_link_is_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "link").symlink_to("nowhere")
    for name in ("pipe", "link"):
        with pytest.raises(InputError, match="did not write it"):
            write_output(tmp_path / name, "text")
