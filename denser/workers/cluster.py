"""Training on a Dask cluster, with no shared disk.

Dask cannot cancel a running task. So each Dask worker trains in processes of its own, as a laptop
does, and one thread here asks them all for progress, and tells them what to stop.
"""

import threading
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import cloudpickle

from denser.errors import DenserError
from denser.training import Demand
from denser.workers.job import Crashed, Job
from denser.workers.placement import CORES_PER_GPU

try:
    import distributed
except ImportError:
    raise DenserError("A cluster needs Dask: pip install distributed") from None

from denser.workers.dask_worker import Shipment, describe_slots, exchange, work

CLOSED = "The connection to the Dask scheduler is closed."
POLL_INTERVAL = 0.25


class Cluster:
    """Each thread of a Dask worker is one slot. A lost worker's jobs are run again by Dask.

    Args:
        client: A running `distributed.Client`.
        device: What each slot trains on, on its own machine.
        threads: How many threads each training computes with.
    """

    def __init__(self, client: Any, device: str, threads: int) -> None:
        self.client, self.device, self.threads = client, device, threads
        self.jobs: dict[str, tuple[Job, Any]] = {}  # with Dask's future
        self.shipped: set[str] = set()
        self.slots = dict(client.nthreads())
        self.lock = threading.Lock()
        self.poller: threading.Thread | None = None

    @property
    def closed(self) -> bool:
        """Whether the client was closed, or has lost its scheduler."""
        return self.client.status != "running"

    @property
    def size(self) -> int:
        """How many slots the cluster had when it was last asked; at least 1."""
        return max(sum(self.slots.values()), 1)

    def count_slots(self) -> int:
        """Ask the scheduler how many slots there are now."""
        self.slots = dict(self.client.nthreads())
        return self.size

    def cores_worth(self, trainings: int) -> int:
        """What this many `trainings` at once compute on the present workers, in laptop cores."""
        answers = self.client.run(describe_slots, self.device, self.threads)
        slots = [gpu for answer in answers.values() for gpu in answer]
        if not slots:
            raise DenserError(
                "The cluster has no workers yet, so a training budget cannot be planned in minutes."
                " Call client.wait_for_workers(n) first, or give the run epochs and no minutes."
            )
        gpus = {gpu for gpu in slots if gpu}
        return sum(([CORES_PER_GPU] * len(gpus) + [self.threads] * slots.count(None))[:trainings])

    def submit(self, task: Callable[..., Any], data: Any) -> Job:
        """Have `task(data, report)` called on the cluster. Each worker gets the data only once."""
        if self.closed:
            raise DenserError(CLOSED)
        job, name = Job(task, data), f"denser-{uuid.uuid4().hex}"
        demand = Demand.of(task, data)  # here, where the user's own layers are registered
        shipment = None if data is None else Shipment(data)
        with self.lock:
            if shipment and shipment.name not in self.shipped:
                self.client.register_plugin(shipment)
                self.shipped.add(shipment.name)
            arguments = cloudpickle.dumps(task), demand, shipment and shipment.name, self.device
            future = self.client.submit(work, name, *arguments, self.threads, key=f"{name}-task")
            self.jobs[name] = job, future
            if not self.poller:
                self.poller = threading.Thread(target=self.poll, name="denser-dask", daemon=True)
                self.poller.start()
        future.add_done_callback(lambda future: job.finish(outcome(future)))
        return job

    def poll(self) -> None:
        """Follow the jobs until none is left."""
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
                self.exchange_news(jobs)

    def exchange_news(self, jobs: dict[str, tuple[Job, Any]]) -> None:
        """Tell the workers which `jobs` to stop, and get the progress of the others."""
        ended = {name for name, (job, _) in jobs.items() if job.done()}
        self.client.cancel([jobs[name][1] for name in ended])
        self.count_slots()
        answers = self.client.run(exchange, ended, on_error="ignore")
        for number, (_, news) in enumerate(sorted(answers.items())):
            for name in (news.keys() & jobs.keys()) - ended:
                jobs[name][0].worker = number
                jobs[name][0].advance(news[name])
        for name in ended:
            del self.jobs[name]


def outcome(future: Any) -> Any:
    """The result of one of Dask's futures, or its failure as one of denser's errors."""
    try:
        return future.result()
    except distributed.KilledWorker:
        return Crashed("Every Dask worker that took it was lost.")
    except BaseException as error:  # Dask's CancelledError is no Exception
        return DenserError(f"The cluster failed: {type(error).__name__}: {error}")


_clusters: dict[tuple[Any, str, int], Cluster] = {}
_clusters_lock = threading.Lock()


def cluster_for(client: Any, device: str, threads: int) -> Cluster:
    """The cluster behind a client, shared by all runs for as long as the client is open.

    Args:
        client: A `distributed.Client`, or a scheduler's address.
        device: What each slot trains on.
        threads: How many threads each training computes with.
    """
    with _clusters_lock:
        for key in [key for key, cluster in _clusters.items() if cluster.closed]:
            lost = _clusters.pop(key)
            if isinstance(key[0], str):  # denser made this client, so it closes it too
                lost.client.close()
        key = client, device, threads
        if key not in _clusters:
            _clusters[key] = Cluster(connect(client), device, threads)
        return _clusters[key]


def connect(client: Any) -> Any:
    """A running client for a `client` or an address."""
    if not isinstance(client, str):
        if client.status != "running":
            raise DenserError(f"{CLOSED} Give the run a new client: Run(path, workers=client).")
        return client
    try:
        return distributed.Client(client, timeout=10, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise DenserError(f"Cannot reach a Dask scheduler at {client}: {error}") from None
