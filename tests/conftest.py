import os

import matplotlib
import pytest
from hypothesis import HealthCheck, settings

from tests.benchmarks.sources import public_file

matplotlib.use("Agg")
settings.register_profile(
    "seeded",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_configure(config):
    """Parallel workers fill the cores already, and their threads would only wait for each other."""
    if config.getoption("numprocesses", None):
        os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def public_data():
    """The folder of other people's files, which are not part of the repository."""
    folder = public_file(".")
    if not folder.is_dir() and "SKHOUSE_TEST_DATA" not in os.environ:
        pytest.skip("needs the public data files: set SKHOUSE_TEST_DATA to their folder")
    return folder
