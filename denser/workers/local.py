"""The pools of workers that all runs of this process share."""

from functools import cache, partial

from denser.progress import say
from denser.training import Machine, backend, check_device, require_backend
from denser.workers.cards import advice_on
from denser.workers.pool import Pool

# These are read as a process starts, before `prepare` could set them.
ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    # Else glibc hands each large tensor back to the system, and every step maps it anew.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
}

_pools: dict[tuple[str, str, int, int], Pool] = {}


def local_workers(
    device: str = "auto", threads: int = 1, count: int = 1, first_slot: int = 0
) -> Pool:
    """The pool for a device. All runs of a process share it, so it warms up only once.

    Args:
        device: "auto", "cpu", "gpu" or "gpu:N".
        threads: How many threads each worker computes with.
        count: How many workers it should have at least.
        first_slot: How many slots other processes of this machine have taken. The GPUs are dealt
            out from there on.
    """
    name = require_backend()
    key = name, check_device(device), threads, first_slot
    if key not in _pools:

        def prepare(slot: int, device: str = device) -> Machine:
            return backend.start(device, threads, first_slot + slot)

        environment = ENVIRONMENT | {"KERAS_BACKEND": name}
        on_cpu = partial(prepare, device="cpu") if device == "auto" else None
        _pools.setdefault(key, Pool(prepare, environment, device, threads, on_cpu))
    return _pools[key].grow(count)


def close_workers() -> None:
    """End all worker processes, to free their memory. New workers start when they are needed."""
    while _pools:
        _pools.popitem()[1].close()


def known_machine() -> Machine | None:
    """The devices of this machine, or None if no worker has looked at them yet."""
    return next((pool.machine for pool in list(_pools.values()) if pool.machine), None)


def unused_gpu() -> str:
    """Advice for the user if the device "auto" has left a GPU unused. Otherwise it is empty."""
    found = (pool.machine for pool in list(_pools.values()) if pool.placement.device == "auto")
    return next((advice_on(machine) for machine in found if machine), "")


def mention_unused_gpu() -> None:
    """Print the advice of `unused_gpu`, but only once."""
    if advice := unused_gpu():
        say_once(advice)


@cache
def say_once(text: str) -> None:
    say(text)
