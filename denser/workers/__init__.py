"""Where training runs."""

from denser.workers.job import Crashed, Job, Workers, submitted
from denser.workers.machine import cores, default_count
from denser.workers.pool import Pool, close_workers, known_machine, local_workers

__all__ = [
    "Crashed",
    "Job",
    "Pool",
    "Workers",
    "close_workers",
    "cores",
    "default_count",
    "known_machine",
    "local_workers",
    "submitted",
]
