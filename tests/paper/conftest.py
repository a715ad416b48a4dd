import dataclasses
import os
import pickle

import pytest
from filelock import FileLock

import chainproof as cp
from chainproof.claims.paper import as_paper


@pytest.fixture(scope="session")
def paper_run(tmp_path_factory):
    """The default run over the whole paper, computed once however many processes test it."""
    folder = tmp_path_factory.getbasetemp()
    stored = (folder.parent if "PYTEST_XDIST_WORKER" in os.environ else folder) / "paper.pickle"
    with FileLock(stored.with_suffix(".lock")):
        if not stored.exists():
            # Checks cannot be pickled, so each claim is stored as its id.
            run = _with_claims(cp.verify(), None, lambda claim: claim.id)
            stored.write_bytes(pickle.dumps(run))
    paper = as_paper()
    return _with_claims(pickle.loads(stored.read_bytes()), paper, lambda id: paper[id])


def _with_claims(run, paper, convert):
    results = tuple(dataclasses.replace(result, claim=convert(result.claim)) for result in run)
    return dataclasses.replace(run, paper=paper, claims=results)
