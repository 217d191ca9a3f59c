"""Warm worker processes on this machine. Each can be killed without disturbing the others."""

import threading
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from denser.errors import DenserError
from denser.training import Demand, Machine, backend, check_device, require_backend
from denser.workers import machine
from denser.workers.job import Job
from denser.workers.placement import Placement
from denser.workers.process import Died, Process

CLOSED = "The workers were closed."

# These are read as a process starts, before `prepare` could set them.
ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    # Else glibc hands each large tensor back to the system, and every step maps it anew.
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(256 << 20),
}


class Pool:
    """Numbered slots that take jobs from one queue. A slot keeps its process from job to job.

    Args:
        prepare: Runs first in each new process, with the slot's number, and says what it found.
        environment: Variables to set for the processes.
        device: The device that `prepare` sets up.
        threads: How many threads `prepare` gives each process.
    """

    def __init__(
        self,
        prepare: Callable[[int], Machine],
        environment: dict[str, str],
        device: str = "auto",
        threads: int = 1,
    ) -> None:
        self.prepare, self.environment = prepare, environment
        self.placement = Placement(machine.cores(), machine.usable_gigabytes(), device, threads)
        self.closed = False
        self._waiting: dict[Job, tuple[Demand, Callable[[Demand], int]]] = {}  # oldest first
        self._jobs: dict[int, Job] = {}  # by slot, as are the next four
        self._busy: dict[int, Demand] = {}
        self._threads: dict[int, threading.Thread] = {}
        self._processes: dict[int, Process] = {}
        self._warm: set[int] = set()
        self._changed = threading.Condition()  # guards all of the above

    @property
    def size(self) -> int:
        """How many slots have been started."""
        return len(self._threads)

    @property
    def machine(self) -> Machine | None:
        """The devices that the workers found. None until the first worker is warm."""
        return self.placement.machine

    def grow(self, size: int) -> "Pool":
        """Have at least `size` workers. They warm up in the background. Returns the pool."""
        with self._changed:
            for slot in range(size):
                self._start(slot)
            self._dispatch()
        return self

    def submit(self, task: Callable[..., Any], data: Any) -> Job:
        """Have `task(data, report)` called in any of the workers that there are."""
        return self.enqueue(Job(task, data), Demand.of(task, data), lambda demand: self.size)

    def enqueue(self, job: Job, demand: Demand, slots: Callable[[Demand], int]) -> Job:
        """Queue a `job` for one of the first `slots(demand)` slots, which starts if need be.

        `slots` is asked anew while the job waits: its answer grows once the devices are known.
        """
        with self._changed:
            if not self.closed:
                self._waiting[job] = demand, slots
                self._dispatch()
                return job
        job.finish(DenserError(CLOSED))
        return job

    def look_for_gpus(self) -> Placement:
        """Wait until a worker has looked for GPUs, and return the placement that follows."""
        if not self.placement.known:
            self.grow(1).submit(lambda data, report: None, None).result()
        return self.placement

    def close(self) -> None:
        """End all processes. Jobs that are not done fail."""
        with self._changed:
            self.closed = True
            waiting, self._waiting = self._waiting, {}
            for process in self._processes.values():
                process.kill()
            self._changed.notify_all()
        for job in waiting:
            job.finish(DenserError(CLOSED))
        for thread in self._threads.values():
            thread.join()

    def _start(self, slot: int) -> None:
        if slot not in self._threads and not self.closed:
            name = f"denser-slot-{slot}"
            self._threads[slot] = threading.Thread(None, self._serve, name, [slot], daemon=True)
            self._threads[slot].start()

    def _dispatch(self) -> None:
        """Give a slot to each waiting job that can start now."""
        for job, (demand, slots) in list(self._waiting.items()):
            if job.done():  # stopped while it waited
                del self._waiting[job]
                continue
            slot = self.placement.choose_slot(slots(demand), self._busy, self._warm)
            if slot is None:
                continue
            if not self.placement.has_room(demand, self._busy, len({*self._threads, slot})):
                break  # if smaller jobs could overtake it, it might never get its turn
            del self._waiting[job]
            self._jobs[slot], self._busy[slot] = job, demand
            self._start(slot)
        self._changed.notify_all()

    def _serve(self, slot: int) -> None:
        """The life of a slot's thread."""
        failure = self._warm_up(slot)
        if slot not in self._jobs:
            failure = None  # the cause may be fixed before a job comes
        while job := self._next_job(slot):
            try:
                outcome = failure or self._attempt(job, slot)
            except Exception as error:  # such as a task that cannot be pickled
                outcome = error
            with self._changed:  # free the slot first, for whoever waits for this job
                del self._jobs[slot], self._busy[slot]
                died = slot in self._processes and not self._processes[slot].alive
                if died:
                    self._warm.discard(slot)
                self._dispatch()
            job.finish(outcome)
            failure = None
            del job, outcome  # and with them the data and the model
            if died:
                self._warm_up(slot)

    def _next_job(self, slot: int) -> Job | None:
        """Wait for the slot's next job. None when the pool has closed."""
        with self._changed:
            self._changed.wait_for(lambda: slot in self._jobs or self.closed)
            return self._jobs.get(slot)

    def _attempt(self, job: Job, slot: int) -> Any:
        """A worker can die for reasons other than its task, so a job gets a second process."""
        outcome = None
        for _ in range(2):
            if failure := self._warm_up(slot):
                return failure
            if job.done():
                break
            job.worker = slot
            outcome = self._processes[slot].run(job, on_gpu=self.placement.gpus > 0)
            if not isinstance(outcome, Died):
                break
        return outcome

    def _warm_up(self, slot: int) -> DenserError | None:
        """Make sure that the slot has a prepared process, or say why that failed."""
        with self._changed:
            if self.closed:
                return DenserError(CLOSED)
            if old := self._processes.get(slot):
                if old.alive:
                    return None
                old.kill()
            self._warm.discard(slot)
            process = self._processes[slot] = Process(self.environment)
        prepare = self.prepare
        outcome = process.run(Job(lambda data, report: prepare(slot), None))
        with self._changed:
            if isinstance(outcome, Exception):
                self._processes.pop(slot).kill()
                prefix = "A worker could not start. " if isinstance(outcome, Died) else ""
                return DenserError(f"{prefix}{outcome}")
            self._warm.add(slot)
            self.placement = replace(self.placement, machine=outcome)
            self._dispatch()
        return None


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

        def prepare(slot: int) -> Machine:
            return backend.start(device, threads, first_slot + slot)

        environment = ENVIRONMENT | {"KERAS_BACKEND": name}
        _pools.setdefault(key, Pool(prepare, environment, device, threads))
    return _pools[key].grow(count)


def close_workers() -> None:
    """End all worker processes, to free their memory. New workers start when they are needed."""
    while _pools:
        _pools.popitem()[1].close()


def known_machine() -> Machine | None:
    """The devices of this machine, or None if no worker has looked at them yet."""
    return next((pool.machine for pool in list(_pools.values()) if pool.machine), None)
