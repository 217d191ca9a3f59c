"""A run's choice of workers. It never affects the run's history."""

from dataclasses import dataclass
from typing import Any

from denser.errors import DenserError
from denser.training import check_device
from denser.workers.job import Workers
from denser.workers.machine import default_count
from denser.workers.pool import local_workers


@dataclass(frozen=True)
class Compute:
    # A number of local processes, a Dask client or its scheduler's address, or `Workers`.
    workers: Any = None
    device: str = "auto"

    def __post_init__(self) -> None:
        check_device(self.device)
        if isinstance(self.workers, int) and not 1 <= self.workers <= 1024:
            raise DenserError(f"workers must be from 1 to 1,024, not {self.workers}.")

    @property
    def local(self) -> bool:
        return self.workers is None or isinstance(self.workers, int)

    def pool(self, threads: int = 1, most: int = 1024, flops: float = 0) -> tuple[Workers, int]:
        """The workers, started if need be, and how many networks of `flops` they take at once."""
        if self.local:
            pool = local_workers(self.device, threads)
            count = min(self.workers or default_count(threads, pool.machine, flops), most)
            return pool.grow(count), count
        workers = self.workers
        if isinstance(workers, str) or hasattr(workers, "scheduler_info"):
            from denser.workers.cluster import cluster_for

            workers = cluster_for(workers, self.device, threads if most > 1 else 1)
        return workers, workers.size
