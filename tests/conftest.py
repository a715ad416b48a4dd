import shutil

import matplotlib
import pytest
from hypothesis import settings

matplotlib.use("Agg")
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


def pytest_collection_modifyitems(config, items):
    """Tests that run Coq are skipped where it is absent, and elsewhere wait for `-m coq`."""
    with_coq = [item for item in items if item.get_closest_marker("coq")]
    if not shutil.which("coqc"):
        for item in with_coq:
            item.add_marker(pytest.mark.skip(reason="no coqc on PATH; see docs/formal-proof.md"))
    elif not config.option.markexpr:
        items[:] = [item for item in items if not item.get_closest_marker("coq")]
        config.hook.pytest_deselected(items=with_coq)


@pytest.fixture(autouse=True, scope="session")
def private_cache(tmp_path_factory):
    """Derive everything afresh, and leave the user's cache alone."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CHAINPROOF_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield
