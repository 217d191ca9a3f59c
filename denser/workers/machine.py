"""The cores and the memory that this process may use, also in a container or a Slurm job."""

from contextlib import suppress
from pathlib import Path, PurePosixPath

import psutil

CGROUPS = Path("/sys/fs/cgroup")  # Linux's control groups, which hold the limits
OWN_CGROUPS = Path("/proc/self/cgroup")  # the groups that this process is in
RESERVED = 3.0  # GB for the system, the browser and the notebook, where there is that much


def cores() -> int:
    """How many cores this process may use."""
    from joblib import cpu_count  # it knows of CPU affinity and of a container's quota

    return cpu_count()


def usable_gigabytes() -> float:
    """The memory that all workers together may use."""
    total = min([psutil.virtual_memory().total, *memory_limits()]) / 1e9
    return total - min(RESERVED, 0.4 * total)


def gigabytes_per_training() -> float:
    """The default limit on the memory of one network's training."""
    return round(min(max(usable_gigabytes() / 2, 0.5), 16), 1)


def memory_limits() -> list[int]:
    """The limits in bytes of this process's control group, and of each group above it.

    A container's limit is at the top, and a Slurm job's is further down. Dask reads only the top.
    """
    try:
        lines = OWN_CGROUPS.read_text().splitlines()
    except OSError:  # not Linux
        return []
    limits = []
    for line in lines:
        _, controllers, path = line.split(":", 2)
        if not controllers:  # version 2 of control groups
            top, file = CGROUPS, "memory.max"
        elif "memory" in controllers.split(","):  # version 1
            top, file = CGROUPS / "memory", "memory.limit_in_bytes"
        else:
            continue
        group = PurePosixPath(path.lstrip("/"))
        for folder in (group, *group.parents):
            with suppress(OSError, ValueError):  # no such file, or "max": no limit here
                limits.append(int((top / folder / file).read_text()))
    return limits
