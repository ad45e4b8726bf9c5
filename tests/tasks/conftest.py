import pytest

from tests.slurm_cluster import slurm_cluster, why_not
from tests.support import missing
from tests.tasks.support import Bench


@pytest.fixture(scope="module")
def running_cluster():
    if reason := why_not():
        missing(reason)
    with slurm_cluster(cpus=2, message_timeout_s=3) as cluster:
        yield cluster


@pytest.fixture
def cluster(running_cluster):
    yield running_cluster
    running_cluster.reset()


@pytest.fixture(params=["local", "slurm", "sbatch"])
def bench(request, tmp_path):
    """Each test runs against all three task managers, unless it names some."""
    if request.param != "local":
        request.getfixturevalue("cluster")
    bench = Bench(tmp_path, request.param)
    yield bench
    bench.close()
