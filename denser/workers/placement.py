"""How many trainings run at once on one machine, and where. Nothing else decides that.

A machine's workers are numbered slots, and slot number n trains on GPU n modulo the number of GPUs.
A job may use only the first few slots. That one rule keeps a run within its `workers`, however far
the shared pool has grown, and gives each large network a GPU of its own.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from denser.training import Demand, Machine

IDLE_WORKER = 0.8  # GB that a worker takes with Keras loaded
SMALL_TRAINING = 0.4  # GB
LARGE_FLOPS = 50e6  # a smaller network leaves most of a GPU idle
SMALL_NETWORKS_PER_GPU = 4
FIRST_WORKERS = 2  # how many start before one of them has looked for GPUs
CORES_PER_GPU = 16  # what a GPU is taken to be worth. A cautious guess, not a measurement.


@dataclass(frozen=True)
class Placement:
    """The rules for the workers of one machine."""

    cores: int
    gigabytes: float  # of memory, for all workers together
    device: str = "auto"  # as the user gave it
    threads: int = 1  # of each worker
    machine: Machine | None = None  # None until a worker has looked for GPUs

    @property
    def known(self) -> bool:
        """Whether it is certain yet what the workers train on."""
        return self.device == "cpu" or self.machine is not None

    @property
    def gpus(self) -> int:
        """How many GPUs the workers are spread over."""
        if self.machine is None or self.machine.device == "cpu":
            return 0
        return 1 if self.device.startswith("gpu:") else len(self.machine.gpus)

    def slots(self, workers: int | None = None, flops: float = 0) -> int:
        """How many networks of `flops` train at once. The user's number of `workers` stands.

        Without it there is one for each core, as far as the memory goes. A GPU takes several
        small networks, but only one large one.
        """
        if workers:
            return workers
        in_memory = int(self.gigabytes // (IDLE_WORKER + SMALL_TRAINING))
        count = min(self.cores // self.threads, in_memory)
        if not self.known:
            count = min(count, FIRST_WORKERS if flops < LARGE_FLOPS else 1)
        elif self.gpus:
            count = min(count, self.gpus * (SMALL_NETWORKS_PER_GPU if flops < LARGE_FLOPS else 1))
        return max(count, 1)

    def choose_slot(
        self, slots: int, busy: Mapping[int, Demand], warm: Collection[int]
    ) -> int | None:
        """The best of the first `slots` slots for a job, or None if they are all `busy`.

        The best is on the GPU with the least to do. Among equals, a `warm` one starts sooner.
        """
        load = [0] * max(self.gpus, 1)
        for slot, demand in busy.items():
            load[slot % len(load)] += SMALL_NETWORKS_PER_GPU if demand.flops >= LARGE_FLOPS else 1
        free = (slot for slot in range(slots) if slot not in busy)
        return min(free, key=lambda slot: (load[slot % len(load)], slot not in warm), default=None)

    def has_room(self, demand: Demand, busy: Mapping[int, Demand], processes: int) -> bool:
        """Whether a job fits in memory beside the `busy` ones, with this many worker `processes`.

        Large networks take turns, so that a laptop does not swap. One alone may always try.
        """
        needed = demand.gigabytes + sum(other.gigabytes for other in busy.values())
        return not busy or needed <= self.free_gigabytes(processes)

    def free_gigabytes(self, processes: int) -> float:
        """The memory that this many worker `processes` leave for their trainings."""
        return max(self.gigabytes - processes * IDLE_WORKER, 0.1 * processes)

    def at_once(self, trainings: int, workers: int | None, demand: Demand) -> int:
        """How many of this many `trainings`, each with this `demand`, get a slot and memory."""
        count = min(self.slots(workers, demand.flops), trainings)
        while count > 1 and count * demand.gigabytes > self.free_gigabytes(count):
            count -= 1
        return count

    def cores_worth(self, trainings: int) -> int:
        """How much this many `trainings` at once compute, in laptop cores."""
        if self.gpus:
            return CORES_PER_GPU * min(trainings, self.gpus)
        return min(trainings * self.threads, self.cores)
