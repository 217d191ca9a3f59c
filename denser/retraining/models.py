"""The owner of a run's retrainings. `Run` passes its calls on to it, and documents them.

`planning.py` decides what to train, `jobs.py` trains it, and `scoring.py` tests the model.
"""

import math
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from denser.data import Data
from denser.data.photos import at_size, size_for_stem
from denser.errors import DenserError, limit
from denser.evaluation.estimate import Estimate
from denser.evaluation.requests import request_for
from denser.retraining.ensemble import Ensemble
from denser.retraining.jobs import Jobs
from denser.retraining.planning import Options, Subject, make_plan
from denser.retraining.record import RetrainingPlan
from denser.retraining.report import StoredTest
from denser.retraining.result import RunResult, find_result
from denser.retraining.retraining import Retraining, retraining_of
from denser.retraining.scoring import stored_tests
from denser.store.history import History
from denser.store.individual import Individual
from denser.store.packing import pack
from denser.training import Demand, ExportSource, Request
from denser.training.stem_weights import require_stem_weights
from denser.wording import duration
from denser.workers import Compute, cores
from denser.workers.compute import MOST_THREADS

MOST_MEMBERS = 20  # of one `retrain_many`


class Models:
    """All the retrainings of one run, with their tests and the run's result."""

    def __init__(
        self, history: History, data: Callable[[], Data], compute: Callable[[], Compute]
    ) -> None:
        """`data` and `compute` give the run's own data, and its present choice of workers."""
        self.history, self.settings = history, history.description.settings
        self.jobs = Jobs(history, data, compute)
        self._retrainings: dict[int, Retraining] = {}

    def refresh(self) -> None:
        self.jobs.tables.refresh()

    @property
    def retrainings(self) -> list[Retraining]:
        """All of them, with the removed ones."""
        return [retraining_of(self.jobs, id, self._retrainings) for id in list(self.jobs.records)]

    def retraining(self, id: int) -> Retraining:
        self.refresh()
        if id not in self.jobs.records:
            raise DenserError(f"There is no Model {id}. `denser show` lists the run's models.")
        return retraining_of(self.jobs, id, self._retrainings)

    # Training

    def retrain(
        self, subjects: Sequence[Subject], seeds: Sequence[int], options: Options, reuse: bool
    ) -> Ensemble:
        """Train each subject from each seed.

        An interrupted retraining with the same plan is resumed. With `reuse`, a finished or
        running one is taken over too.
        """
        called, count = time.time(), len(subjects) * len(seeds)
        if not 1 <= count <= MOST_MEMBERS:
            raise DenserError(f"Networks × seeds must be from 1 to {MOST_MEMBERS}, not {count}.")
        device, alone = options.device, options.wait and count == 1
        workers, data, power = self.jobs.pool(device, alone), self._data(options.data), 1.0
        if options.minutes:  # they are divided among the trainings that run one after another
            first = make_plan(self.history, data, options, subjects[0])
            rounds = math.ceil(count / self._at_once([first] * count, device))
            options = options._replace(minutes=options.minutes / rounds)
            power = self._cores(device, alone)
        plans = [
            make_plan(self.history, data, options, subject, seed, power)
            for subject in subjects
            for seed in seeds
        ]
        found = [self.jobs.find(plan, reuse) for plan in plans]
        new = [plan for plan, id in zip(plans, found, strict=True) if not id]
        for plan in new:  # If some weights are missing, refuse before anything is stored.
            if plan.inherits:
                self.jobs.search_weights(plan)
            require_stem_weights(plan.phenotype)
        estimate = self._estimate(new, data)
        if options.wait and options.progress and not options.minutes and estimate.is_long:
            seconds = estimate.measured(workers, data, self._at_once(new, device))
            print(f"This should take about {duration(seconds)} here.", file=sys.stderr)

        ids = [id or self.jobs.tables.add(plan) for plan, id in zip(plans, found, strict=True)]
        for id in ids:
            self.jobs.submit(id, data, workers, since=called if alone else None)
        ensemble = Ensemble([self.retraining(id) for id in ids])
        return ensemble.wait(options.progress) if options.wait else ensemble

    def _data(self, source: Data | str | Path | None) -> Data:
        """The data to retrain on. An edited version of the run's data gets a name of its own."""
        if not source:
            return self.jobs.own_data()
        own = self.history.description.data
        found = Data.load_like(own, source)
        if self.history.space.grammar.has_stem and size_for_stem(found):
            found = at_size(found, own.options.size)  # as the run's own photos were read
        is_edited = found.name == own.name and found.info.fingerprint != own.fingerprint
        if is_edited and self.history.description.evaluator.has_data:
            return replace(found, name=f"{found.name} (version {found.info.fingerprint[:4]})")
        return found

    def _at_once(self, plans: Sequence[RetrainingPlan], device: str | None) -> int:
        """How many of these retrainings would run side by side."""
        flops, gigabytes, _ = max(Demand.of_network(plan.network) for plan in plans)
        compute = self.jobs.compute_on(device)
        return compute.at_once(len(plans), self.settings.threads, flops, gigabytes)

    def _cores(self, device: str | None, alone: bool) -> float:
        """The computing power that one retraining gets, measured in laptop cores."""
        compute = self.jobs.compute_on(device)
        threads = min(cores(), MOST_THREADS) if alone and compute.local else self.settings.threads
        return compute.cores_worth(1, threads)

    # How long it takes

    def _estimate(self, plans: Sequence[RetrainingPlan], data: Data) -> Estimate:
        return Estimate([plan.request(self.settings) for plan in plans], data.info)

    def estimate(self, subjects: Sequence[Subject], seeds: int, options: Options) -> float:
        """The seconds that `retrain` would take, from timing a few real training steps."""
        data, device = self._data(options.data), options.device
        plans = [make_plan(self.history, data, options, subject) for subject in subjects] * seeds
        workers = self.jobs.pool(device, alone=options.wait and len(plans) == 1)
        return self._estimate(plans, data).measured(workers, data, self._at_once(plans, device))

    def guess(self, individuals: Sequence[Individual], epochs: int, seeds: int) -> float | None:
        """The seconds that `retrain` would take, from the networks' speed in the search."""
        limit("epochs", epochs), limit("seeds", seeds)
        description, searched, seconds = self.history.description, [], 0.0
        for one in individuals:
            repeats = one.evaluation.repeats
            result = (one if repeats is None else self.history.individuals[repeats]).evaluation
            if not (result.seconds and self.settings.epochs and one.flops):
                return None
            budgets = 1 if result.weights else result.effort
            searched.append(request_for(description, one.phenotype, one.trained_flops, budgets))
            seconds += result.seconds
        slowness = Estimate(searched, description.data, self.settings.examples).slowness(seconds)
        refit, workers = description.folds > 1, self.jobs.compute().workers
        requests = [Request(one.phenotype, 0, epochs, follow=True, refit=refit) for one in searched]
        estimate = Estimate(requests, description.data, repeats=seeds)
        return estimate.seconds(workers if isinstance(workers, int) else cores(), slowness)

    # Finished models

    @property
    def tests(self) -> list[StoredTest]:
        return stored_tests(self.jobs)

    @property
    def result(self) -> RunResult | None:
        return find_result({one.id: one for one in self.retrainings}, self.tests, self.jobs.tables)

    def mark(self, trained: Retraining | Ensemble | int | None) -> None:
        """Make a model or an ensemble the run's result. None removes the mark."""
        if isinstance(trained, int):
            trained = self.retraining(trained)
        if not isinstance(trained, Retraining | Ensemble | None):
            raise DenserError(
                f"A result is a retraining or an ensemble, not {type(trained).__name__}."
                " Pass what run.retrain or run.retrain_many returns."
            )
        self.refresh()
        members = trained.members if trained else []
        for one in members:
            if one.jobs is not self.jobs:
                raise DenserError(f"{one.name} belongs to another run.")
            if one.status != "ok":
                raise DenserError(f"{one.name} cannot be the result: its status is {one.status}.")
        self.jobs.tables.mark([one.id for one in members])

    def program(self, individual: Individual) -> str:
        task = ExportSource(individual.phenotype, self.history.description.data)
        return self.jobs.export(task)

    def pack(self, file: Path, with_models: bool) -> None:
        if file.exists():
            raise DenserError(f"{file} exists already.")
        records = list(self.jobs.records.values()) if with_models else []
        names = {name for record in records for name in (record.file(), record.held_out_file)}
        pack(self.history.store, file, sorted(names))
