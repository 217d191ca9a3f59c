"""The calls of a run that retrain its networks."""

import math
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from denser.data import Data
from denser.errors import DenserError, limit
from denser.network import Network
from denser.retraining.ensemble import Ensemble
from denser.retraining.planning import Subject, plan
from denser.retraining.retrainer import MODELS_KEPT
from denser.retraining.retraining import Retraining, RetrainingRecord
from denser.runs import estimate
from denser.runs.looking import ReadingCalls
from denser.store.individual import Individual
from denser.training import DEFAULT_RECIPE, Demand
from denser.wording import duration
from denser.workers import Workers


class RetrainingCalls(ReadingCalls):
    """The part of `Run` that trains chosen networks for longer."""

    def retrain(
        self,
        network: int | Subject | None = None,
        *,
        epochs: int | None = None,
        minutes: float | None = None,
        recipe: str = DEFAULT_RECIPE,
        data: Data | str | Path | None = None,
        device: str | None = None,
        seed: int = 0,
        wait: bool = True,
        progress: bool = True,
    ) -> Retraining:
        """Train the best, another individual or a phenotype from scratch, on all training data.

        If the same retraining was cut short, it goes on from its checkpoint. With `wait=False` it
        joins the queue of the search's workers, and the call returns at once.
        """
        called = time.time()
        workers = self.retrainer.pool(device, alone=wait)
        data = Data.load(data) if data else self.data
        id, record = self._plan(network, data, recipe, epochs, minutes, seed)
        if wait and progress:
            announce(workers, [record], data)
        one = self.retrainer.find(record, reuse=False) or self.retrainer.add(id, record)
        self.retrainer.submit(one, data, workers, since=called if wait else None)
        return one.wait(progress) if wait else one

    def retrain_many(
        self,
        networks: Sequence[int | Subject] = (),
        *,
        seeds: int = 5,
        seed: int = 0,
        epochs: int | None = None,
        minutes: float | None = None,
        recipe: str = DEFAULT_RECIPE,
        data: Data | str | Path | None = None,
        device: str | None = None,
        wait: bool = True,
        progress: bool = True,
    ) -> Ensemble:
        """Retrain each network, by default the best, from several seeds, in `minutes` for all.

        The seeds count up from `seed`. The same call again takes over what is done, and resumes
        what was cut short.
        """
        subjects: list[int | Subject | None] = [*networks] or [None]
        if not 1 <= (count := len(subjects) * seeds) <= MODELS_KEPT:
            raise DenserError(f"Networks × seeds must be from 1 to {MODELS_KEPT}, not {count}.")
        data = Data.load(data) if data else self.data
        _, first = self._plan(subjects[0], data, recipe, epochs, minutes, 0)
        workers = self.retrainer.pool(device, alone=count == 1)
        demand = Demand.of_network(Network(first.phenotype, data.shape, data.outputs))
        compute = self.compute
        compute, threads = replace(compute, device=device or compute.device), self.settings.threads
        each = minutes and minutes / math.ceil(count / compute.at_once(count, threads, *demand))
        plans = [
            self._plan(subject, data, recipe, epochs, each, seed + n)
            for subject in subjects
            for n in range(seeds)
        ]
        found = [self.retrainer.find(record, reuse=True) for _, record in plans]
        due = [record for (_, record), one in zip(plans, found, strict=True) if not one]
        if wait and progress and due:
            announce(workers, due, data)
        members = [one or self.retrainer.add(*new) for one, new in zip(found, plans, strict=True)]
        for one in members:
            one.data = data
            if one.status != "ok" and not one.job:
                self.retrainer.submit(one, data, workers)
        return Ensemble(members).wait(progress) if wait else Ensemble(members)

    def estimate_retraining(
        self,
        *networks: int | Subject,
        epochs: int,
        seeds: int = 1,
        recipe: str = DEFAULT_RECIPE,
        data: Data | str | Path | None = None,
        device: str | None = None,
        wait: bool = True,
    ) -> float:
        """The seconds that `retrain` or `retrain_many` would take here, from a few real steps."""
        data = Data.load(data) if data else self.data
        plans = [self._plan(one, data, recipe, epochs, None, 0) for one in networks or [None]]
        records = [record for _, record in plans] * seeds
        workers = self.retrainer.pool(device, alone=wait and len(records) == 1)
        return estimate.retraining_seconds(workers, records, data)

    def _plan(
        self,
        network: int | Subject | None,
        data: Data,
        recipe: str,
        epochs: int | None,
        minutes: float | None,
        seed: int,
    ) -> tuple[int | None, RetrainingRecord]:
        limit("epochs", epochs), limit("minutes", minutes)
        if not isinstance(network, str | Path):
            network = self.best if network is None else self[network]
        record = plan(self.description, network, data, recipe, epochs, minutes, seed)
        return network.id if isinstance(network, Individual) else None, record


def announce(workers: Workers, records: Sequence[RetrainingRecord], data: Data) -> None:
    """Before a long retraining, say how long."""
    first = records[0]
    examples = len(records) * len(data.train) * (first.epochs or 0)
    if not first.minutes and estimate.seems_long(
        Network(first.phenotype, data.shape).flops, examples
    ):
        seconds = estimate.retraining_seconds(workers, records, data)
        print(f"This should take about {duration(seconds)} here.", file=sys.stderr)
