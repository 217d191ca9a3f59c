"""Warm worker processes on this machine. Each can be killed without disturbing the others."""

import threading
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any
from weakref import WeakSet

from denser.errors import DenserError
from denser.training import Demand, Machine, Outcome
from denser.workers import cards, machine
from denser.workers.job import Crashed, Job
from denser.workers.placement import Placement
from denser.workers.process import Died, Process
from denser.workers.sharing import Tenant, make_room

CLOSED = "The workers were closed."

# All pools share the machine's GPUs, so they also share the lock that guards their state.
_changed = threading.Condition()
_open: "WeakSet[Pool]" = WeakSet()


class Pool:
    """Numbered slots that take jobs from one queue. A slot keeps its process from job to job.

    Args:
        prepare: Runs first in each new process, with the slot's number, and says what it found.
        environment: Variables to set for the processes.
        device: The device that `prepare` sets up.
        threads: How many threads `prepare` gives each process.
        on_cpu: Takes the place of `prepare` if that crashes before any GPU has worked.
    """

    def __init__(
        self,
        prepare: Callable[[int], Machine],
        environment: dict[str, str],
        device: str = "auto",
        threads: int = 1,
        on_cpu: Callable[[int], Machine] | None = None,
    ) -> None:
        self.prepare, self.on_cpu, self.environment = prepare, on_cpu, environment
        self.closed, self._gpu_error = False, ""
        self._waiting: dict[Job, tuple[Demand, Callable[[Demand], int]]] = {}  # oldest first
        self._jobs: dict[int, Job] = {}  # by slot, as are the next five
        self._busy: dict[int, Demand] = {}
        self._threads: dict[int, threading.Thread] = {}
        self._processes: dict[int, Process] = {}
        self._warm: set[int] = set()
        self._peaks: dict[int, float] = {}  # the gigabytes of a process's largest training so far
        hardware = machine.cores(), machine.usable_gigabytes()
        found = [] if device == "cpu" else cards.nvidia_cards()
        with _changed:  # If another pool has found GPUs, this one must make room on them at once.
            known = (one.machine for one in _open if one.placement.gpus and device != "cpu")
            self.placement: Placement = Placement(
                *hardware, device, threads, next(known, None), found
            )
            _open.add(self)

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
        with _changed:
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
        with _changed:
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
        with _changed:
            self.closed = True
            _open.discard(self)
            waiting, self._waiting = self._waiting, {}
            for process in self._processes.values():
                process.kill()
            self._dispatch_all()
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
            if not self._make_room_on_gpu(slot, demand):
                break
            del self._waiting[job]
            self._jobs[slot], self._busy[slot] = job, demand
            self._start(slot)
        _changed.notify_all()

    def _dispatch_all(self) -> None:
        """The end of a job may make room for the jobs of other pools, so those go first."""
        for pool in [*(one for one in _open if one is not self), self]:
            pool._dispatch()  # noqa: SLF001

    def tenants(self, gpu: int) -> dict[int, Tenant]:
        """The pool's warm or busy workers on the GPU with this number, by their slots."""
        slots = (slot for slot in {*self._warm, *self._busy} if self.placement.gpu_of(slot) == gpu)
        return {slot: self._tenant(slot, self._busy.get(slot)) for slot in slots}

    def _tenant(self, slot: int, demand: Demand | None) -> Tenant:
        return Tenant(self._peaks.get(slot, 0), demand, partial(self._end, slot))

    def _make_room_on_gpu(self, slot: int, demand: Demand) -> bool:
        """Whether a job with this `demand` can start on the GPU of a `slot` now."""
        gpu = self.placement.gpu_of(slot)
        if gpu is None or not demand.gigabytes:
            return True
        own = [tenant for other, tenant in self.tenants(gpu).items() if other != slot]
        foreign = [one for pool in _open if pool is not self for one in pool.tenants(gpu).values()]
        return make_room(self.placement, self._tenant(slot, demand), own, foreign)

    def _end(self, slot: int) -> None:
        """End the process of a `slot`, if it has one."""
        if process := self._processes.pop(slot, None):
            process.kill()
        self._warm.discard(slot)
        self._peaks.pop(slot, None)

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
            with _changed:  # free the slot first, for whoever waits for this job
                del self._jobs[slot]
                demand = self._busy.pop(slot)
                self._peaks[slot] = max(self._peaks.get(slot, 0), demand.gigabytes)
                died = slot in self._processes and not self._processes[slot].alive
                is_full = self._has_filled_the_gpu(outcome)
                if died or is_full:
                    self._end(slot)
                # Its neighbours may be to blame, so the job goes first in line, to try it alone.
                again = is_full and not demand.alone and not self.closed
                if again:
                    alone = demand._replace(alone=True), lambda demand, slots=slot + 1: slots
                    self._waiting = {job: alone} | self._waiting
                self._dispatch_all()
            if not again:
                job.finish(outcome)
            failure = None
            del job, outcome  # and with them the data and the model
            if died:
                self._warm_up(slot)

    def _has_filled_the_gpu(self, outcome: Any) -> bool:
        is_out_of_memory = isinstance(outcome, Outcome) and outcome.status == "out-of-memory"
        return is_out_of_memory and self.placement.gpus > 0

    def _next_job(self, slot: int) -> Job | None:
        """Wait for the slot's next job. None when the pool has closed."""
        with _changed:
            _changed.wait_for(lambda: slot in self._jobs or self.closed)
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
        if (old := self._processes.get(slot)) and old.alive and not self.closed:
            return None
        outcome = self._start_process(slot, self.prepare)
        if isinstance(outcome, Crashed) and self.on_cpu and not self.placement.gpus:
            second = self._start_process(slot, self.on_cpu)
            if isinstance(second, Machine) and second.gpus:
                self.prepare, self._gpu_error = self.on_cpu, " ".join(str(outcome).split())[:300]
            outcome = second
        with _changed:
            if isinstance(outcome, Exception):
                self._end(slot)
                prefix = "A worker could not start. " if isinstance(outcome, Crashed) else ""
                return DenserError(f"{prefix}{outcome}")
            self._warm.add(slot)
            found = outcome._replace(gpu_error=self._gpu_error)
            self.placement = replace(self.placement, machine=found)
            self._dispatch()
        return None

    def _start_process(self, slot: int, prepare: Callable[[int], Machine]) -> Machine | Exception:
        """Give the slot a new process, and return what `prepare` finds in it."""
        with _changed:
            if self.closed:
                return DenserError(CLOSED)
            self._end(slot)
            process = self._processes[slot] = Process(self.environment)
        return process.run(Job(lambda data, report: prepare(slot), None))
