"""A run's choice of workers. It never affects the run's history."""

from dataclasses import dataclass

from denser.errors import DenserError
from denser.training import check_device
from denser.workers import Workers, default_count, local_workers


@dataclass(frozen=True)
class Compute:
    workers: int | Workers | None = None  # a number of local processes, or workers of your own
    device: str = "auto"

    def __post_init__(self) -> None:
        check_device(self.device)
        if isinstance(self.workers, int) and not 1 <= self.workers <= 1024:
            raise DenserError(f"workers must be from 1 to 1,024, not {self.workers}.")

    def pool(self, threads: int = 1, most: int = 1024) -> tuple[Workers, int]:
        """The workers, started if need be, and how many jobs to give them at once."""
        if self.workers is not None and not isinstance(self.workers, int):
            return self.workers, self.workers.size
        pool = local_workers(self.device, threads)
        count = min(self.workers or default_count(threads, pool.machine), most)
        return pool.grow(count), count
