"""Run chainproof beside its peers. The exit status is 1 if a required ratio is missed."""

import argparse
import importlib
import pkgutil
import platform
import sys
import warnings
from pathlib import Path

from chainproof.runtime.threads import core_count

_NOT_TOPICS = {"__main__", "harness", "peers"}

topics = [
    m.name for m in pkgutil.iter_modules([str(Path(__file__).parent)]) if m.name not in _NOT_TOPICS
]
parser = argparse.ArgumentParser(prog="python -m experiments.benchmarks", description=__doc__)
parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"any of {', '.join(topics)}")

if __name__ == "__main__":
    chosen = parser.parse_args().topics or topics
    if unknown := set(chosen) - set(topics):
        parser.error(f"unknown topic {min(unknown)!r}; choose from {', '.join(topics)}")
    print(f"{platform.machine()}, {core_count()} cores, Python {platform.python_version()}")
    # Peers warn when they stop short; the difference column shows by how much.
    warnings.simplefilter("ignore")
    modules = (importlib.import_module(f"{__package__}.{topic}") for topic in chosen)
    results = [met for module in modules for met in module.run()]
    print(f"{sum(results)} of {len(results)} requirements met.")
    sys.exit(not all(results))
