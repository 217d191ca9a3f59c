"""Giving every pending individual a result, with no more training than that needs."""

import json
import math
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, wait
from dataclasses import replace

from denser.data import TrainingData
from denser.errors import DenserError
from denser.genotype import stream
from denser.runs.compute import Compute
from denser.runs.history import History
from denser.runs.individual import Evaluation, Individual
from denser.search import Settings
from denser.training import Result, Train
from denser.workers import Crashed, Job

# These failures can be the machine's fault and not the network's.
SUSPECT = ("crashed", "out-of-memory")


class Evaluator:
    """The work on one generation. Each result is stored as it arrives."""

    def __init__(
        self,
        history: History,
        settings: Settings,
        compute: Compute,
        data: Callable[[], TrainingData],
    ) -> None:
        self.history, self.settings, self.compute, self.data = history, settings, compute, data
        self.running: dict[Job, Individual] = {}
        self.waiting: list[Individual] = []
        self.suspects: list[Evaluation] = []
        self.healthy = False  # whether a training has ended normally
        self.flops_done, self.seconds_spent = 0.0, 0.0

    def run(self, interrupted: Callable[[], bool]) -> bool:
        """True when all have a result; False if `interrupted` said so first."""
        try:
            while self.settle_without_training():
                # The longest go first, so that no worker starts one while the others fall idle.
                self.waiting = sorted(self.distinct_pending(), key=lambda one: -one.flops)
                if not self.train_waiting(interrupted):
                    return False
                if self.suspects and not self.clear_suspects(interrupted):
                    return False
            return True
        finally:
            for job in self.running:
                job.stop()

    def settle_without_training(self) -> list[Individual]:
        """Record the invalid, the too large and the already evaluated. Returns the others."""
        settled = []
        for individual in self.history.pending:
            if known := self.history.first_result.get(individual.phenotype):
                repeat = {"individual": individual.id, "repeats": known.individual}
                settled.append(replace(known, seconds=0.0, curve="[]", **repeat))  # type: ignore[arg-type]
            elif fault := self.history.space.fault(individual.genotype):
                settled.append(Evaluation(individual.id, fault.status, fault.reason))
        self.history.record(settled)
        return self.history.pending

    def distinct_pending(self) -> list[Individual]:
        """Of equal networks the first is trained, and the others take over its result."""
        first: dict[str, Individual] = {}
        for individual in self.history.pending:
            first.setdefault(individual.phenotype, individual)
        return list(first.values())

    def train_waiting(self, interrupted: Callable[[], bool]) -> bool:
        while self.waiting or self.running:
            if interrupted():
                return False
            workers, count = self.compute.pool(self.settings.threads, self.settings.population)
            while self.waiting and len(self.running) < count:
                job = workers.submit(self.task(self.waiting[0]), self.data())
                self.running[job] = self.waiting.pop(0)
            wait(self.running, timeout=0.05, return_when=FIRST_COMPLETED)
            for job in [job for job in self.running if job.done()]:
                self.take(self.running[job], result_of(job))
                del self.running[job]
        return True

    def task(self, individual: Individual) -> Train:
        rng = stream(self.settings.seed, individual.generation, individual.position, "train")
        return Train(individual.phenotype, rng.getrandbits(31), self.settings.epochs)

    def take(self, individual: Individual, result: Result) -> None:
        if result.status == "ok" and not math.isfinite(result.accuracy or 0):
            result = replace(result, status="diverged", reason="The fitness is not a number.")
        evaluation = Evaluation(
            individual.id,
            result.status,
            result.reason,
            fitness=result.accuracy if result.status == "ok" else None,
            budget=json.dumps(self.settings.model_dump(include={"epochs", "examples"})),
            seed=self.task(individual).seed,
            device=result.device,
            seconds=round(result.seconds, 3),
            curve=json.dumps(result.curve),
        )
        if result.status in SUSPECT:
            self.suspects.append(evaluation)
        else:
            self.healthy = True
            self.flops_done += individual.flops
            self.seconds_spent += result.seconds
            if not individual.evaluations:  # else it was only trained to try the machine
                self.history.record([evaluation])

    def clear_suspects(self, interrupted: Callable[[], bool]) -> bool:
        """Crashes stand as results only if a network that once trained well still does."""
        suspects, self.suspects = self.suspects, []
        proven = [one for one in self.history.individuals if one.status == "ok"]
        if proven:
            self.healthy = False
            self.waiting = [min(proven, key=lambda one: one.flops)]
            if not self.train_waiting(interrupted):
                return False
        if not self.healthy:
            raise DenserError(
                f"Every training failed, so the run has stopped. The cause: {suspects[0].reason}\n"
                "These failures were not stored. Mend the cause, and go on with the same run."
            )
        self.history.record(suspects)
        return True

    def seconds_left(self) -> float | None:
        """A rough guess for the generation, from the trainings that it has had so far."""
        running = list(self.running)
        busy = [job.progress.seconds_left for job in running if job.progress]
        if not busy or (self.waiting and not self.flops_done):
            return None
        pace = self.seconds_spent / max(self.flops_done, 1)
        queued = sum(max(pace * individual.flops, 0.8) for individual in list(self.waiting))
        return max(*busy, (sum(busy) + queued) / len(running))


def result_of(job: Job) -> Result:
    try:
        return job.result()
    except Crashed as crash:
        return Result("crashed", str(crash))
