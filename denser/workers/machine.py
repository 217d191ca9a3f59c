"""What this machine has to give, inside a container too, and how many workers that feeds."""

import math
import os
from contextlib import suppress
from pathlib import Path

import psutil

from denser.training import Machine

CGROUP = Path("/sys/fs/cgroup")
RESERVED = 3.0  # GB for the system, the browser and the notebook, where there is that much
IDLE_WORKER = 0.8  # GB with Keras loaded
SMALL_TRAINING = 0.4  # GB
SMALL_FLOPS = 50e6  # such a network leaves most of a GPU idle
WORKERS_PER_GPU = 4


def container_limit(*files: str) -> list[float]:
    """The numbers in Linux's control-group files; none where there is no such limit."""
    with suppress(OSError, ValueError):  # "max" means none
        return [float(word) for name in files for word in (CGROUP / name).read_text().split()]
    return []


def cores() -> int:
    count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    old = "cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"
    quota, period = container_limit("cpu.max") or container_limit(*old) or (-1, 1)
    return min(count or 1, math.ceil(quota / period)) if quota > 0 else count or 1


def usable_gigabytes() -> float:
    limits = container_limit("memory.max") or container_limit("memory/memory.limit_in_bytes")
    total = min([psutil.virtual_memory().total, *limits]) / 1e9
    return total - min(RESERVED, 0.4 * total)


def gigabytes_per_training() -> float:
    """The default limit for one network."""
    return round(min(max(usable_gigabytes() / 2, 0.5), 16), 1)


def default_count(threads: int, machine: Machine | None, flops: float = 0) -> int:
    """One worker a core, as far as the memory goes. A GPU has one, or several for small `flops`."""
    count = min(cores() // threads, int(usable_gigabytes() // (IDLE_WORKER + SMALL_TRAINING)))
    per_gpu = WORKERS_PER_GPU if flops < SMALL_FLOPS else 1
    if machine is None:  # until a worker has looked, assume a single GPU
        count = min(count, per_gpu, 2)
    elif machine.device != "cpu":
        count = min(count, per_gpu * len(machine.gpus))
    return max(count, 1)
