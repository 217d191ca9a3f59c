"""A run's choice of workers and device: the one way in to this package for whatever trains."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from denser.errors import DenserError
from denser.training import Demand, check_device
from denser.workers import machine
from denser.workers.job import Job, Workers
from denser.workers.local import local_workers
from denser.workers.placement import LARGE_FLOPS
from denser.workers.pool import Pool

if TYPE_CHECKING:
    from denser.workers.cluster import Cluster

MOST_WORKERS = 1024
MOST_THREADS = 16  # of one training


@dataclass(frozen=True)
class Compute:
    """Where a run trains. This affects the time that training takes, but never the budget.

    Args:
        workers: The number of local processes, or None for as many as suit the machine. It can also
            be a Dask client, its scheduler's address, or any object that implements `Workers`.
        device: "auto", "cpu", "gpu" or "gpu:N".
    """

    workers: Any = None
    device: str = "auto"

    def __post_init__(self) -> None:
        check_device(self.device)
        if isinstance(self.workers, int) and not 1 <= self.workers <= MOST_WORKERS:
            raise DenserError(f"workers must be from 1 to {MOST_WORKERS:,}, not {self.workers}.")

    def changed(self, workers: Any = None, device: str | None = None) -> "Compute":
        """The same choice, but with these `workers` or this `device` if they are given."""
        return Compute(self.workers if workers is None else workers, device or self.device)

    @property
    def local(self) -> bool:
        """Whether training runs in processes that denser starts on this machine."""
        return self.workers is None or isinstance(self.workers, int)

    def start(self, trainings: int | None = None, threads: int = 1) -> Workers:
        """Workers for trainings side by side. It returns at once, and they warm up meanwhile.

        Submit any number of jobs. Each waits until a worker, a GPU and memory are free for it.

        Args:
            trainings: How many there will be at once, so that no more processes start than
                that. With None, a process starts whenever a job needs one.
            threads: How many threads each training computes with.
        """
        if not self.local:
            return self._cluster(threads) if self._on_dask else self.workers
        pool = local_workers(self.device, threads)
        # A GPU gets more than one worker only when small networks come.
        flops = LARGE_FLOPS if pool.placement.gpus else 0
        pool.grow(min(pool.placement.slots(self.workers, flops), trainings or 1))
        return LocalWorkers(pool, self.workers, trainings or MOST_WORKERS)

    def start_alone(self) -> Workers:
        """One worker for a training that runs alone. On this machine it gets all the cores."""
        if not self.local:
            return self.start(1)
        return LocalWorkers(local_workers(self.device, min(machine.cores(), MOST_THREADS)), 1, 1)

    def at_once(
        self,
        trainings: int = MOST_WORKERS,
        threads: int = 1,
        flops: float = 0,
        gigabytes: float = 0,
    ) -> int:
        """How many trainings would run side by side. It may wait for a worker to look for GPUs.

        Args:
            trainings: How many there are to do.
            threads: How many threads each computes with.
            flops: The size of their networks. A GPU takes only one large one.
            gigabytes: The memory that each needs.
        """
        if self._on_dask:
            return min(self._cluster(threads).count_slots(), trainings)
        if not self.local:
            return min(self.workers.size, trainings)
        pool = local_workers(self.device, threads, count=0)
        placement = pool.placement if self.workers or trainings == 1 else pool.look_for_gpus()
        return placement.at_once(trainings, self.workers, Demand(flops, gigabytes))

    def cores_worth(self, trainings: int = MOST_WORKERS, threads: int = 1) -> float:
        """How many laptop cores would compute as much as these workers on this device.

        It may wait for a worker to look for GPUs, so ask only when a budget is given in minutes.

        Args:
            trainings: The most that there are to do at once, which is a search's population.
            threads: How many threads each computes with.
        """
        if self.local:
            placement = local_workers(self.device, threads, count=0).look_for_gpus()
            return placement.cores_worth(min(placement.slots(self.workers), trainings))
        if self._on_dask:
            return self._cluster(threads).cores_worth(trainings)
        return threads * self.at_once(trainings, threads)

    @property
    def _on_dask(self) -> bool:
        return isinstance(self.workers, str) or hasattr(self.workers, "scheduler_info")

    def _cluster(self, threads: int) -> "Cluster":
        from denser.workers.cluster import cluster_for

        return cluster_for(self.workers, self.device, threads)


class LocalWorkers:
    """The part of the shared pool that one run may use."""

    def __init__(self, pool: Pool, workers: int | None, trainings: int) -> None:
        self._pool, self._workers, self._trainings = pool, workers, trainings

    @property
    def closed(self) -> bool:
        """Whether `close_workers` has ended them."""
        return self._pool.closed

    @property
    def size(self) -> int:
        """The most jobs that run at once. It can grow when the first worker is warm."""
        return self._slots(Demand())

    def submit(self, task: Callable[..., Any], data: Any) -> Job:
        """Have `task(data, report)` called in a worker, when one is free for it."""
        return self._pool.enqueue(Job(task, data), Demand.of(task, data), self._slots)

    def _slots(self, demand: Demand) -> int:
        allowed = self._pool.placement.slots(self._workers, demand.flops)
        return min(allowed, max(self._trainings, self._pool.size))
