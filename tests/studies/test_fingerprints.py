"""A changed measurement is refused, and an unchanged one resumes, even from release 0.1."""

import json
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import run

from chainproof.studies.fingerprints import fingerprint

HEADER = """
import dataclasses, enum, functools, re, threading, types, typing
import numpy as np, scipy.stats, chainproof as cp
"""
# Each defines `helper`, with either value in place of the question mark.
CHANGES = {
    "library function": ("helper = ?", "np.mean", "np.max"),
    "ufunc": ("helper = ?.reduce", "np.add", "np.multiply"),
    "pattern": ("p = re.compile('?')\nhelper = lambda x: p", "a", "b"),
    "built-in": ("helper = ?", "min", "max"),
    "module": ("import ? as library\nhelper = lambda x: library.sqrt(1)", "math", "cmath"),
    "dataclass": (
        "@dataclasses.dataclass(slots=True)\nclass C:\n cut: int\n"
        "c = C(?)\nhelper = lambda x: c.cut",
        1,
        2,
    ),
    "class attribute": ("class C:\n cut = ?\nhelper = lambda x: C.cut", 1, 2),
    "inherited method": (
        "class B:\n def f(self): return ?\nclass C(B): pass\nhelper = lambda x: C().f()",
        1,
        2,
    ),
    "static method": ("class C:\n f = staticmethod(lambda x: ?)\nhelper = lambda x: C.f(x)", 1, 2),
    "cached property": (
        "class C:\n @functools.cached_property\n def f(self): return ?\nc = C()\n"
        "helper = lambda x: c.f",
        1,
        2,
    ),
    "cached helper": ("@functools.lru_cache\ndef helper(x): return ?", 1, 2),
    "named partial": (
        "def f(x, cut): return cut\n"
        "helper = functools.update_wrapper(functools.partial(f, cut=?), f)",
        1,
        2,
    ),
    "own decorator": (
        "class Scaled:\n def __init__(self, f, k): functools.update_wrapper(self, f).k = k\n"
        " def __call__(self, x): return self.k * self.__wrapped__(x)\nhelper = Scaled(len, ?)",
        1,
        2,
    ),
    "dispatched helper": (
        "helper = functools.singledispatch(lambda x: 0)\nhelper.register(tuple, lambda x: ?)",
        1,
        2,
    ),
    "enumeration": (
        "class E(enum.Enum):\n A = ?\n B = 5\n C = 6\nall = set(E)\nhelper = lambda x: len(all)",
        1,
        2,
    ),
    "namespace": ("s = types.SimpleNamespace(cut={?, 'b', 'c'})\nhelper = lambda x: s", 1, 2),
    "named tuple": ("class T(typing.NamedTuple):\n a: int\nt = T(?)\nhelper = lambda x: t", 1, 2),
    "distribution": ("helper = scipy.stats.norm(?).cdf", 1, 2),
    "link": ("link = cp.as_link('normal:sigma=?')\nhelper = lambda x: link.numerics", 1, 2),
    "function attribute": ("def helper(x): return helper.cut\nhelper.cut = ?", 1, 2),
    "view": ("cuts = {'a': ?}.values()\nhelper = lambda x: sum(cuts)", 1, 2),
    "long array": ("a = np.zeros(5000)\na[2500] = ?\nhelper = lambda x: a.sum()", 1, 2),
    "beside a lock and a generator": (
        "rng, lock = np.random.default_rng(), threading.Lock()\n"
        "helper = lambda x: (rng.random(), lock, ?)",
        1,
        2,
    ),
}


def script(text, value):
    return f"{HEADER}{text.replace('?', str(value))}\ndef measure(r): return helper(r)"


def measurement(text, value):
    exec(script(text, value), names := {"__name__": "<measures>"})
    return names["measure"]


@pytest.mark.parametrize("kind", CHANGES)
def test_a_change_is_seen_and_use_is_no_change(kind):
    text, before, after = CHANGES[kind]
    used = measurement(text, before)
    used((1, 2))
    assert fingerprint(used) == fingerprint(measurement(text, before))
    assert fingerprint(used) != fingerprint(measurement(text, after))


def test_another_process_gives_the_same_fingerprints():
    scripts = [script(text, before) for text, before, _ in CHANGES.values()]
    program = (
        "from chainproof.studies.fingerprints import fingerprint\n"
        f"for text in {scripts!r}:\n"
        " exec(text, names := {'__name__': '<measures>'}); print(fingerprint(names['measure']))"
    )
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    found = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert found.split() == [fingerprint(measurement(*change[:2])) for change in CHANGES.values()]


def test_a_global_that_shares_its_name_with_an_attribute_is_no_part_of_it():
    text = "fit = ?\nhelper = lambda r: r.fit"
    assert fingerprint(measurement(text, 1)) == fingerprint(measurement(text, 2))


@pytest.mark.parametrize(
    "helper",
    [
        "lambda x: mine.f(x)",
        "lambda x: getattr(mine, 'f')(x)",
        "lambda x, module=mine: module.f(x)",
        "(lambda module: lambda x: module.f(x))(mine)",
    ],
)
def test_the_users_other_modules_are_followed(tmp_path, monkeypatch, helper):
    prints = set()
    for value in (1, 2):
        (tmp_path / "mine.py").write_text(f"def f(x): return {value}")
        module = type(sys)("mine")
        vars(module).update(runpy.run_path(str(tmp_path / "mine.py"), run_name="mine"))
        monkeypatch.setitem(sys.modules, "mine", module)
        prints.add(fingerprint(measurement(f"import mine\nhelper = {helper}", 0)))
    assert len(prints) == 2


@pytest.mark.parametrize(
    "body",
    [
        "import late.inner; return late.inner.f()",
        "import late.inner as m; return m.f()",
        "from late import inner; return inner.f()",
        "from late.inner import f; return f()",
        "import late; return late.relative()",
        "import importlib; return importlib.import_module('late.inner').f()",
        "import sched; return sched.f()",
    ],
)
def test_a_module_imported_in_the_body_is_followed(tmp_path, monkeypatch, body):
    prints = []
    for attempt, value in enumerate((1, 1, 2)):
        (package := tmp_path / str(attempt) / "late").mkdir(parents=True)
        (package / "__init__.py").write_text("def relative():\n from .inner import f; return f()")
        for file in (package / "inner.py", package.with_name("sched.py")):
            file.write_text(f"def f(): return {value}")
        with monkeypatch.context() as patch:
            patch.syspath_prepend(package.parent)
            for name in ("late", "late.inner", "sched"):
                patch.setitem(sys.modules, name, None)
                del sys.modules[name]
            measure = measurement(f"def helper(x): {body}", 0)
            prints.append(fingerprint(measure))
            assert (measure(None), fingerprint(measure)) == (value, prints[-1])
    assert prints[0] == prints[1] != prints[2]


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="the folder holds 3.11's bytecode")
def test_a_folder_of_the_first_release_resumes_and_is_then_guarded_in_full(tmp_path):
    home = shutil.copytree(Path(__file__).parent / "first_release", tmp_path / "study")
    log, code = home / "folder/replicates.jsonl", home / "measures.py"
    stored, original = log.read_bytes(), code.read_text()

    def resume(source):
        code.write_text(source)
        options = ["--out", home / "folder", "--measures", code, "--workers", 1, "--json"]
        return run("study", home / "study.toml", *options)

    assert "other settings" in resume(original.replace('"power": 2', '"power": 1')).err
    first = [json.loads(line)["values"]["mean_error"] for line in stored.splitlines()[::2]]
    cell = resume(original).json["cells"][0]
    assert cell["measures"]["mean_error"]["mean"] == pytest.approx(sum(first) / 2)
    assert "other settings" in resume(original.replace("np.mean", "np.max")).err
    assert (resume(original).status, log.read_bytes()) == (0, stored)
