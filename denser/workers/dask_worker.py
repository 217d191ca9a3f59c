"""What runs on a Dask worker: it hands each job to a pool of processes of its own."""

import asyncio
import itertools
import os
import socket
import threading
from concurrent.futures import wait
from pathlib import Path
from typing import Any

import cloudpickle
import distributed
from filelock import BaseFileLock, FileLock, Timeout

from denser.training import Demand, Progress
from denser.training.backend import choose_gpu
from denser.workers.job import Job
from denser.workers.local import local_workers
from denser.workers.pool import Pool

_running: dict[str, Job] = {}
_checkpoints: dict[str, bytes] = {}
_ranks: dict[str, tuple[int, BaseFileLock]] = {}  # by the id of the Dask worker
_ranks_lock = threading.Lock()


class Shipment(distributed.WorkerPlugin):
    """A run's data. The scheduler sends a plugin once to each worker, also to later ones."""

    idempotent = True

    def __init__(self, data: Any) -> None:
        self.data, self.name = data, f"denser-{data.key}"


def rank_on_node(worker: Any) -> int:
    """The lowest number that no other Dask worker of this machine has.

    A worker holds its number as a lock on a file in Dask's scratch folder. The system frees that
    when the worker ends, so the one that replaces it gets the same GPU.
    """
    scratch, ranks = Path(worker.local_directory).parent, itertools.count()
    with _ranks_lock:
        while worker.id not in _ranks:
            rank = next(ranks)
            file = scratch / f"denser-{socket.gethostname()}-{rank}.lock"
            lock = FileLock(file, thread_local=False)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                continue
            _ranks[worker.id] = rank, lock
        return _ranks[worker.id][0]


def first_slot(worker: Any) -> int:
    """The slots of all Dask workers of a machine are numbered in one row, to share its GPUs."""
    return rank_on_node(worker) * worker.state.nthreads


def pool_of(worker: Any, device: str, threads: int) -> Pool:
    """The processes of a Dask `worker`: one for each of its threads."""
    return local_workers(device, threads, worker.state.nthreads, first_slot(worker))


def work(
    name: str, task: bytes, demand: Demand, shipment: str | None, device: str, threads: int
) -> Any:
    """Do the pickled `task` on the data of a `shipment`, and give its result or its error."""
    worker = distributed.get_worker()
    data = worker.plugins[shipment].data if shipment else None  # type: ignore[attr-defined]
    pool = pool_of(worker, device, threads)
    job = _running[name] = Job(cloudpickle.loads(task), data)
    job.on_checkpoint = lambda checkpoint: _checkpoints.__setitem__(name, checkpoint)
    wait([pool.enqueue(job, demand, lambda demand: pool.size)])
    del _running[name]
    _checkpoints.pop(name, None)
    return job.exception() or job.result()


def exchange(stopped: set[str]) -> dict[str, Progress]:
    """Stop the jobs with these names, and give the progress of all that run here."""
    news = {}
    for name, job in list(_running.items()):
        if name in stopped:
            job.stop()
        progress = job.progress or Progress(0, 0)
        news[name] = progress._replace(checkpoint=_checkpoints.pop(name, None))
    return news


async def describe_slots(device: str, threads: int, dask_worker: Any) -> list[str | None]:
    """For each slot of this worker, a name for its GPU that no other has; None for the CPU."""
    pool = pool_of(dask_worker, device, threads)
    await asyncio.to_thread(pool.look_for_gpus)  # the worker must go on answering the scheduler
    seen = len(pool.machine.gpus) if pool.machine else 0
    # Two jobs on one machine may each see another GPU as their number 0.
    view = socket.gethostname(), os.getenv("SLURM_JOB_ID"), os.getenv("CUDA_VISIBLE_DEVICES")
    gpus = [choose_gpu(device, seen, first_slot(dask_worker) + slot) for slot in range(pool.size)]
    return [None if gpu is None else f"{view} gpu:{gpu}" for gpu in gpus]
