import signal
from contextlib import ExitStack

import pytest

from tests.support.server import Process


@pytest.fixture
def shared(postgres, redis):
    """The settings of processes that share a store. Parts are as small as they can be."""
    return {
        "LINEAGE_DATABASE_URL": postgres.create_store(),
        "LINEAGE_BROKER_URL": redis.url,
    }


@pytest.fixture
def start_workers(tmp_path_factory):
    def start(count, env):
        """Each has a data folder of its own."""
        workers = [Process("worker", data_dir=tmp_path_factory.mktemp("worker"), env=env) for _ in range(count)]
        for worker in workers:
            running.callback(lambda worker=worker: print(worker.output))
            running.callback(worker.stop, signal.SIGKILL)
        for worker in workers:
            worker.wait_for_output("The worker takes tasks")
        return workers

    with ExitStack() as running:
        yield start
