"""How many trainings run at once on one machine, and where. Nothing else decides that.

A machine's workers are numbered slots, and slot number n trains on GPU n modulo the number of GPUs.
A job may use only the first few slots. That one rule keeps a run within its `workers`, however far
the shared pool has grown, and gives each large network a GPU of its own.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from denser.training import Demand, Machine
from denser.workers.cards import Card

IDLE_WORKER = 0.8  # GB that a worker takes with Keras loaded
SMALL_TRAINING = 0.4  # GB
LARGE_FLOPS = 50e6  # a smaller network leaves most of a GPU idle
SMALL_NETWORKS_PER_GPU = 4
FIRST_WORKERS = 2  # how many start before one of them has looked for GPUs
CORES_PER_GPU = 16  # what a GPU is taken to be worth. A cautious guess, not a measurement.
# These two are guesses as well. The backends reserve a GPU's memory in steps that double.
WORKER_ON_CARD = 0.7  # GB of a GPU's memory that CUDA and its libraries take in each worker
RESERVED_PER_GIGABYTE = 2  # of a training's estimated need


@dataclass(frozen=True)
class Placement:
    """The rules for the workers of one machine."""

    cores: int
    gigabytes: float  # of memory, for all workers together
    device: str = "auto"  # as the user gave it
    threads: int = 1  # of each worker
    machine: Machine | None = None  # None until a worker has looked for GPUs
    cards: Sequence[Card] = ()  # those that NVIDIA's driver lists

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

    @property
    def card_gigabytes(self) -> float:
        """The memory of the smallest GPU that the backend sees. It is infinite if it is unknown."""
        names = self.machine.gpus if self.machine else ()
        seen = [card for card in self.cards if card.name in names] or self.cards
        return min((card.gigabytes for card in seen if card.gigabytes), default=math.inf)

    def gpu_of(self, slot: int) -> int | None:
        """The number of the GPU on which a `slot` trains, or None for the CPU."""
        return int(self.device.partition(":")[2] or slot % self.gpus) if self.gpus else None

    def fits_on_card(self, gigabytes: Collection[float]) -> bool:
        """Whether one GPU holds several workers, whose largest trainings need these `gigabytes`."""
        needed = len(gigabytes) * WORKER_ON_CARD + RESERVED_PER_GIGABYTE * sum(gigabytes)
        return needed <= self.card_gigabytes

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
        while count > 1 and not self._fit_together(count, demand.gigabytes):
            count -= 1
        return count

    def _fit_together(self, count: int, gigabytes: float) -> bool:
        on_one_card = [gigabytes] * math.ceil(count / self.gpus) if self.gpus else []
        fit_on_cards = len(on_one_card) < 2 or self.fits_on_card(on_one_card)
        return fit_on_cards and count * gigabytes <= self.free_gigabytes(count)

    def cores_worth(self, trainings: int) -> int:
        """How much this many `trainings` at once compute, in laptop cores."""
        if self.gpus:
            return CORES_PER_GPU * min(trainings, self.gpus)
        return min(trainings * self.threads, self.cores)
