"""Readers, plans, studies, proofs and exports: through Python and the command, small and large."""

import contextlib
import itertools
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from unittest import mock

import numpy as np
import polars as pl
import sympy as sp
from scipy import io, sparse

import chainproof as cp
from chainproof import chaining, claims, formal, graphs, mle, report, symbolic
from chainproof.runtime.display import Heading, Table, print_blocks

from .harness import command, measure

SIZES = [(40, 0.9, 3), (2000, 0.1, 21)]
BT = "bradley-terry"


def files(n: int, p: float):
    """Each job is its name, the work in Python and the words of the command."""
    data = cp.simulate(BT, n=n, p=p, seed=3).comparisons
    games = pl.DataFrame({"a": data.a, "b": data.b, "outcome": data.outcome})
    games.write_excel("games.xlsx")
    games.with_columns(note=pl.lit("Say, in a line,\nwho won")).write_csv("lines.csv")
    games.with_columns(outcome=0.5 + 0.3 * pl.col("outcome")).write_csv("soft.csv")
    Path("wide.csv").write_text(games.write_csv(), "utf-16")
    games[:, :2].write_csv("snap.txt", separator="\t", include_header=False)
    ends = np.where(data.outcome > 0, [data.a, data.b], [data.b, data.a])
    io.mmwrite("wins.mtx", sparse.coo_array((np.ones(len(data.a)), ends), (n, n)))
    readings = {
        "a workbook": ("games.xlsx", {}),
        "cells of several lines": ("lines.csv", {}),
        "soft labels": ("soft.csv", {"results": "0..1"}),
        "UTF-16": ("wide.csv", {"encoding": "utf-16"}),
        "Matrix Market": ("wins.mtx", {}),
    }
    for name, (file, options) in readings.items():
        yield f"Fit {name}", partial(fitted, file, options), ["fit", file, *flags(options)]
    yield "Graph of a SNAP file", partial(described, "snap.txt"), ["graph", "snap.txt"]


def fitted(file: str, options: dict):
    return cp.fit(cp.read_comparisons(file, **options)).standard_errors


def described(graph) -> dict:
    return cp.analyze_graph(graph).to_dict()


def flags(options: dict) -> list:
    return [word for key, value in options.items() for word in (f"--{key}", value)]


def guarantees(n: int, p: float):
    for family in ("geometric", "blocks:k=3"):
        words = flags({"family": family, "n": n, "p": p})
        draw = partial(graphs.family_graph, family, n, p)
        yield f"Graph, {family}", lambda draw=draw: described(draw()), ["graph", *words]
    setting = {"link": BT, "n": n, "p": p}
    yield "Chain, with intervals", partial(cp.chain, **setting), ["chain", *flags(setting)]
    yield "Bound before data", partial(chaining.a_priori_bound, BT, n, p), None
    yield "Plan", partial(cp.plan, BT, n, error=0.3), ["plan", "--n", n, "--error", 0.3]
    study = setting | {"graph": "geometric", "replicates": 20, "measure": "B_sizes"}
    Path("study.toml").write_text("\n".join(f"{key} = {value!r}" for key, value in study.items()))
    yield (
        "Study of B_k on geometric graphs",
        lambda: cp.run_study(cp.Study(**study), new_folder()),
        lambda: command("study", "study.toml", "--out", new_folder()),
    )


def new_folder() -> str:
    return tempfile.mkdtemp(dir=".")


def methods(n: int, p: float):
    trial = cp.simulate(BT, n=n, p=p, seed=3)
    at_truth = trial.comparisons, BT, trial.scores
    pair = mle.hessian(*at_truth), 0.1 * graphs.laplacian(trial.comparisons)
    yield "Hessian", partial(mle.hessian, *at_truth), None
    yield "Fisher information", partial(mle.fisher_information, *at_truth), None
    yield "Order of matrices", partial(claims.in_matrix_order, [pair]), None
    rate, sizes = sp.sqrt(sp.Symbol("n")), [n, 10 * n, 100 * n]
    growth = partial(claims.grows_at_most, length, rate, sizes, level=0.001)
    yield "Growth at a rate", lambda: growth(rng=np.random.default_rng(0)), None


def length(n: int, rng: np.random.Generator) -> float:
    return np.linalg.norm(rng.normal(size=n))


def proofs(levels: int):
    link = "cumulative-logit:" + ",".join(f"tau_{k}={k}/2" for k in range(1, levels // 2 + 1))
    yield "Link, as LaTeX", partial(as_latex, link), ["link", link, "--latex", f"{levels}.tex"]
    export = partial(formal.export_link, link, f"python-{levels}")
    yield "Link, for Coq", export, ["link", link, "--coq", f"command-{levels}"]
    yield "A lemma for every graph", partial(lemma_of_cuts, levels), None


def as_latex(link: str) -> str:
    return report.latex_analysis(cp.analyze_link(link))


def lemma_of_cuts(sets: int) -> None:
    graph = symbolic.AnyGraph()
    subsets = [graph.subset(f"S{k}") for k in range(sets)]
    steps = {f"cut {k}": graph.cut(S) <= S.volume for k, S in enumerate(subsets)}
    goal = sum(graph.cut(S) for S in subsets) <= sum(S.volume for S in subsets)
    assert symbolic.prove(goal, steps=steps).status == "proved"


def papers():
    own = ["verify", "--claims", "guarantees"]
    yield "Verify the guarantees", partial(cp.verify, claims="guarantees"), own
    yield "Verify, with the report", verified, ["verify", "--out", "report"]
    if shutil.which("coqc"):
        yield "Check the proof in Coq", formal.check_proof, ["verify", "thm-3.2-formal", "--formal"]


def verified() -> None:
    report.write_report(cp.verify(), new_folder())


def warm(work) -> float:
    return measure(work).seconds


def cold(work) -> float:
    """Once, in a new process and with an empty cache, so that no proof is remembered."""
    with (
        mock.patch.dict(os.environ, CHAINPROOF_CACHE=os.path.abspath(new_folder())),
        ProcessPoolExecutor(1, get_context("spawn")) as pool,
    ):
        return pool.submit(seconds_of, work).result()


def seconds_of(work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def rows(jobs, timer):
    for name, work, words in jobs:
        if isinstance(words, list):
            words = partial(command, *words)
        yield name, timer(work), words and timer(words)


def run() -> Iterator[bool]:
    def show(title: str, *parts) -> None:
        table = Table(("", "Python", "command"), [*itertools.chain(*parts)], decimals=3)
        print_blocks([Heading(title), table, ""])

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for n, p, levels in SIZES:
            jobs = itertools.chain(files(n, p), guarantees(n, p), methods(n, p))
            title = f"Seconds for {n:,} subjects at p = {p}, or for {levels} levels or sets"
            show(title, rows(jobs, warm), rows(proofs(levels), cold))
        show("Seconds for a whole paper", rows(papers(), cold))
    yield from ()
