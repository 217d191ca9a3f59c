"""Warm worker processes on this machine. Each can be killed without disturbing the others."""

import queue
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from denser.errors import DenserError
from denser.training import Machine, backend, backend_name, check_device
from denser.workers.job import Job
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
    """Slots that take jobs from one queue. A slot keeps its process from job to job.

    `prepare(slot)` runs first in each new process, and says what it found there.
    """

    def __init__(self, prepare: Callable[[int], Machine], environment: dict[str, str]) -> None:
        self.prepare, self.environment = prepare, environment
        self.machine: Machine | None = None  # None until the first worker is warm
        self.jobs: queue.Queue[Job | None] = queue.Queue()
        self.processes: dict[int, Process] = {}
        self.slots: list[threading.Thread] = []
        self.lock = threading.Lock()
        self.closed = False

    @property
    def size(self) -> int:
        return len(self.slots)

    def grow(self, size: int) -> "Pool":
        """Have this many workers at least. They warm up in the background."""
        with self.lock:
            for slot in range(self.size, size):
                name = f"denser-slot-{slot}"
                self.slots.append(threading.Thread(None, self.serve, name, [slot], daemon=True))
                self.slots[-1].start()
        return self

    def submit(self, task: Callable[..., Any], data: Any) -> Job:
        job = Job(task, data)
        with self.lock:
            if self.closed:
                job.finish(DenserError(CLOSED))
            else:
                self.jobs.put(job)
        return job

    def close(self) -> None:
        with self.lock:
            self.closed = True
            for process in self.processes.values():
                process.kill()
        for _ in self.slots:
            self.jobs.put(None)
        for thread in self.slots:
            thread.join()

    def serve(self, slot: int) -> None:
        failure = self.warm(slot)
        if self.jobs.empty():
            failure = None  # the cause may be mended before a job comes
        while job := self.jobs.get():
            try:
                job.finish(failure or self.attempt(job, slot))
            except Exception as error:  # such as a task that cannot be pickled
                job.finish(error)
            failure = None
            del job  # and with it the data
            if slot in self.processes and not self.processes[slot].alive:
                self.warm(slot)

    def attempt(self, job: Job, slot: int) -> Any:
        """A worker can die for reasons other than its task, so a job gets a second process."""
        outcome = None
        for _ in range(2):
            if failure := self.warm(slot):
                return failure
            if job.done():
                break
            job.worker = slot
            on_gpu = bool(self.machine and self.machine.device != "cpu")
            outcome = self.processes[slot].run(job, on_gpu)
            if not isinstance(outcome, Died):
                break
        return outcome

    def warm(self, slot: int) -> DenserError | None:
        """See to it that the slot has a prepared process, or say why that failed."""
        with self.lock:
            if self.closed:
                return DenserError(CLOSED)
            if old := self.processes.get(slot):
                if old.alive:
                    return None
                old.kill()
            process = self.processes[slot] = Process(self.environment)
        prepare = self.prepare
        outcome = process.run(Job(lambda data, report: prepare(slot), None))
        if isinstance(outcome, Exception):
            with self.lock:
                self.processes.pop(slot).kill()
            died = isinstance(outcome, Died)
            return DenserError(f"A worker could not start. {outcome}" if died else str(outcome))
        self.machine = outcome
        return None


_pools: dict[tuple[str, str, int], Pool] = {}


def local_workers(device: str = "auto", threads: int = 1, count: int = 1) -> Pool:
    """The pool for this device. All runs of a process share it, so it warms up only once."""
    name = backend_name()
    prepare = partial(backend.start, check_device(device), threads)
    pool = Pool(prepare, ENVIRONMENT | {"KERAS_BACKEND": name})
    return _pools.setdefault((name, device, threads), pool).grow(count)


def close_workers() -> None:
    """End all worker processes, to get their memory back. New ones start when needed."""
    while _pools:
        _pools.popitem()[1].close()


def known_machine() -> Machine | None:
    """The devices, if a worker has looked at them yet."""
    return next((pool.machine for pool in list(_pools.values()) if pool.machine), None)
