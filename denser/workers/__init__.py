"""The workers that train networks: processes on this machine, or a Dask cluster."""

from denser.workers.compute import Compute
from denser.workers.job import Crashed, Job, Workers, outcome_of, submitted
from denser.workers.local import (
    close_workers,
    known_machine,
    local_workers,
    mention_unused_gpu,
    unused_gpu,
)
from denser.workers.machine import cores, gigabytes_per_training, usable_gigabytes
from denser.workers.pool import Pool

__all__ = [
    "Compute",
    "Crashed",
    "Job",
    "Pool",
    "Workers",
    "close_workers",
    "cores",
    "gigabytes_per_training",
    "known_machine",
    "local_workers",
    "mention_unused_gpu",
    "outcome_of",
    "submitted",
    "unused_gpu",
    "usable_gigabytes",
]
