import os
import shutil
import tempfile

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("tests.support")
settings.register_profile(
    "seeded", derandomize=True, max_examples=40, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_configure(config):
    """Keep the tests, and the commands that they start, out of the user's own cache."""
    home = os.environ["CLUSTER_MICROSCOPE_HOME"] = tempfile.mkdtemp(prefix="cluster-microscope-")
    config.add_cleanup(lambda: shutil.rmtree(home, ignore_errors=True))


@pytest.fixture(scope="session")
def reference():
    from tests.support.outside import Reference, outside

    return Reference(outside("reference"))


@pytest.fixture(scope="session")
def three_types():
    """300 cells of three clearly different types. Copy it before changing it."""
    from tests.support.data import planted

    return planted([150, 100, 50])


@pytest.fixture(scope="session")
def three_types_file(three_types, tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "three.h5ad"
    three_types.write_h5ad(path)
    return path
