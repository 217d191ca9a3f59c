"""A real Dask scheduler and real workers, all on loopback."""

import subprocess
import sys

import pytest
from fakes import eventually
from samples import history, small_run

from denser.errors import Stopped

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path_factory):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with (
        distributed.LocalCluster(n_workers=0, **options) as scheduler,
        distributed.Client(scheduler, set_as_default=False) as client,
    ):
        command = [sys.executable, "-m", "distributed.cli.dask_worker", scheduler.scheduler_address]
        command += ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
        command += ["--nthreads", "1", "--no-nanny"]
        workers = [subprocess.Popen(command, cwd=tmp_path_factory.mktemp("node")) for _ in range(2)]
        try:
            client.wait_for_workers(2, timeout=120)
            yield client, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_run_that_loses_a_worker_has_the_local_history_and_can_be_stopped(
    cluster, tmp_path, pool
):
    client, workers = cluster
    run = small_run(tmp_path / "far", client, population=5)
    run.play(2)
    eventually(lambda: sum(one.status == "ok" for one in run.individuals) >= 2, 120)
    workers[0].kill()
    run.wait()
    local = small_run(tmp_path / "near", pool, population=5)
    local.evolve(2)
    assert history(run) == history(local)

    endless = run.retrain(epochs=10**6, wait=False)
    eventually(lambda: endless.curve, 60)
    endless.cancel()
    with pytest.raises(Stopped):
        endless.wait()
    assert run.retrain(epochs=2).test().examples == 60  # on the one worker that is left
