"""Every example in a docstring runs, and every public function has one."""

import doctest
import importlib
import inspect
import re

import numpy as np
import pytest
import sympy as sp
from matplotlib import pyplot
from support import ROOT

import chainproof as cp

PARTS = [
    importlib.import_module(f"chainproof.{name}")
    for name in ("symbolic", *(stub.parent.name for stub in ROOT.glob("chainproof/*/__init__.pyi")))
]
PART_OF = {
    f"{member.__module__}.{name}": part
    for part in PARTS
    for name in part.__all__
    if inspect.isfunction(member := getattr(part, name))
}
MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(ROOT.glob("chainproof/**/*.py"))
    if ">>>" in path.read_text("utf-8")
]


def test_examples_run(tmp_path, monkeypatch):
    """A public function's example sees only the names that `chainproof.__doc__` promises."""
    monkeypatch.chdir(tmp_path)
    runner, failures = doctest.DocTestRunner(verbose=False), []
    for module in map(importlib.import_module, MODULES_WITH_EXAMPLES):
        for example in doctest.DocTestFinder().find(module):
            if part := PART_OF.get(example.name):
                example.globs = {name: getattr(part, name) for name in part.__all__}
            example.globs |= {"cp": cp, "np": np, "sp": sp}
            runner.run(example, out=failures.append)
            pyplot.close("all")
    assert runner.tries > len(PART_OF)
    if failures:
        pytest.fail("".join(failures), pytrace=False)


def test_public_functions_have_an_example_and_name_their_parameters():
    missing = []
    for path, part in PART_OF.items():
        function = getattr(part, path.rpartition(".")[2])
        text = function.__doc__ or ""
        if ">>>" not in text:
            missing.append(f"{path}: an example")
        words = re.findall(r"\w+", text.partition(">>>")[0] + part.__doc__)
        parameters = inspect.signature(function).parameters
        missing += [f"{path}: {name}" for name in parameters if name not in words]
    assert missing == []
