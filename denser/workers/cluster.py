"""Training on a Dask cluster, with no shared disk.

Dask cannot cancel a running task. So each Dask worker trains in processes of its own, as a laptop
does, and one thread here asks them all for progress, and tells them what to stop.
"""

import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import wait
from contextlib import suppress
from functools import cache
from typing import Any

import cloudpickle

from denser.errors import DenserError
from denser.training import Progress
from denser.workers.job import Crashed, Job
from denser.workers.pool import local_workers

try:
    import distributed
except ImportError:
    raise DenserError("A cluster needs Dask: pip install 'denser[dask]'") from None

POLL_INTERVAL = 0.25


# On a Dask worker

_running: dict[str, Job] = {}
_checkpoints: dict[str, bytes] = {}


class Shipment(distributed.WorkerPlugin):
    """The scheduler sends a plugin once to each worker, also to those that join later."""

    idempotent = True

    def __init__(self, data: Any) -> None:
        self.data, self.name = data, f"denser-{data.key}"


def work(name: str, task: bytes, shipment: str | None, device: str, threads: int) -> Any:
    worker = distributed.get_worker()
    data = worker.plugins[shipment].data if shipment else None  # type: ignore[attr-defined]
    pool = local_workers(device, threads, worker.state.nthreads)
    job = _running[name] = pool.submit(cloudpickle.loads(task), data)
    job.on_checkpoint = lambda checkpoint: _checkpoints.__setitem__(name, checkpoint)
    wait([job])
    del _running[name]
    _checkpoints.pop(name, None)
    return job.exception() or job.result()


def exchange(stopped: set[str]) -> dict[str, Progress]:
    """Stop these jobs, and tell of the others."""
    news = {}
    for name, job in list(_running.items()):
        if name in stopped:
            job.stop()
        progress = job.progress or Progress(0, 0)
        news[name] = progress._replace(checkpoint=_checkpoints.pop(name, None))
    return news


# Here


class Cluster:
    """Each thread of a Dask worker is one slot. A lost worker's jobs are run again by Dask."""

    def __init__(self, client: Any, device: str, threads: int) -> None:
        self.client, self.device, self.threads = client, device, threads
        self.jobs: dict[str, tuple[Job, Any]] = {}  # with Dask's future
        self.shipped: set[str] = set()
        self.slots = dict(client.nthreads())
        self.lock = threading.Lock()
        self.poller: threading.Thread | None = None

    @property
    def closed(self) -> bool:
        return self.client.status != "running"

    @property
    def size(self) -> int:
        return max(sum(self.slots.values()), 1)

    def submit(self, task: Callable[..., Any], data: Any) -> Job:
        if self.closed:
            raise DenserError("The connection to the Dask scheduler is closed.")
        job, name = Job(task, data), f"denser-{uuid.uuid4().hex}"
        shipment = None if data is None else Shipment(data)
        with self.lock:
            if shipment and shipment.name not in self.shipped:
                self.client.register_plugin(shipment)
                self.shipped.add(shipment.name)
            arguments = cloudpickle.dumps(task), shipment and shipment.name, self.device
            future = self.client.submit(work, name, *arguments, self.threads, key=f"{name}-task")
            self.jobs[name] = job, future
            if not self.poller:
                self.poller = threading.Thread(target=self.poll, name="denser-dask", daemon=True)
                self.poller.start()
        future.add_done_callback(lambda future: job.finish(outcome(future)))
        return job

    def poll(self) -> None:
        while True:
            time.sleep(POLL_INTERVAL)
            with self.lock:
                if not (jobs := dict(self.jobs)):
                    self.poller = None
                    return
            if self.closed:
                for job, _ in jobs.values():
                    job.finish(DenserError("The connection to the Dask scheduler was lost."))
                self.jobs.clear()
                continue
            with suppress(OSError, RuntimeError):  # a worker or the scheduler is going: see above
                self.hear(jobs)

    def hear(self, jobs: dict[str, tuple[Job, Any]]) -> None:
        ended = {name for name, (job, _) in jobs.items() if job.done()}
        self.client.cancel([jobs[name][1] for name in ended])
        self.slots = dict(self.client.nthreads())
        answers = self.client.run(exchange, ended, on_error="ignore")
        for number, (_, news) in enumerate(sorted(answers.items())):
            for name in (news.keys() & jobs.keys()) - ended:
                jobs[name][0].worker = number
                jobs[name][0].advance(news[name])
        for name in ended:
            del self.jobs[name]


def outcome(future: Any) -> Any:
    try:
        return future.result()
    except distributed.KilledWorker:
        return Crashed("Every Dask worker that took it was lost.")
    except BaseException as error:  # Dask's CancelledError is no Exception
        return DenserError(f"The cluster failed: {type(error).__name__}: {error}")


@cache
def cluster_for(client: Any, device: str, threads: int) -> Cluster:
    """`client` is a `distributed.Client`, or a scheduler's address."""
    if isinstance(client, str):
        try:
            client = distributed.Client(client, timeout=10, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise DenserError(f"Cannot reach a Dask scheduler at {client}: {error}") from None
    return Cluster(client, device, threads)
