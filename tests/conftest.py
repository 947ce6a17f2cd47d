import os

import pytest
from hypothesis import HealthCheck, settings

# The tests run in parallel already, and their matrices are small.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("REWEIGH_EXAMPLES", 60)),
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def private_state(tmp_path, monkeypatch):
    """No test reads or writes the user's own saved work."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))


def pytest_make_parametrize_id(val, argname):
    """Keep bytes out of test names: an archive holds the time, and parallel workers must agree on names."""
    return argname if isinstance(val, bytes) else None
