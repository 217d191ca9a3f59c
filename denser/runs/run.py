"""A run, and everything that can be done with it."""

import math
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from denser.data import Data
from denser.errors import DenserError
from denser.genotype import Change, Genotype
from denser.grammar import Grammar
from denser.network import Network
from denser.runs import estimate
from denser.runs.bench import MODELS_KEPT
from denser.runs.branching import create_branch, free_folder
from denser.runs.ensemble import Ensemble
from denser.runs.individual import Individual
from denser.runs.planning import Subject, plan
from denser.runs.progress import progress_bar
from denser.runs.retraining import Record, Retraining
from denser.runs.store import Store
from denser.runs.stored import StoredRun
from denser.search import Candidate, Origin
from denser.training import DEFAULT_RECIPE
from denser.wording import counted, duration
from denser.workers import Workers

DEFAULT_GENERATIONS = 10


class Run(StoredRun):
    """`Run(path, grammar, data, **settings)` creates the run at `path`, or reopens it.

    `settings` are the fields of `denser.Settings`. They, the grammar and the data are stored, and
    cannot change once the run has begun. `workers` and `device` can. `minutes` says how long a new
    run is meant to search, so that its default budget suits. A process has one `Run` for a folder.
    """

    # Evolving

    def step(self) -> None:
        """Complete one more generation."""
        self.refresh()
        self.evolution.evolve(self.generations + 1)

    def phases(self, generation: int = -1) -> tuple[str, ...]:
        if not any(individual.origin.kind == "bred" for individual in self.population(generation)):
            return "sample", "evaluate"
        crossing = ("cross",) if self.settings.strategy == "ga" else ()
        return "select", *crossing, "mutate", "evaluate"

    @property
    def phase(self) -> str:
        """The phase that the latest generation has reached."""
        generation, phase = self._shown_phase
        untrained = len(self.history.pending) == len(self.population())
        stepping = generation == len(self.history.generations) - 1 and untrained
        return phase if stepping and not self.playing else "evaluate"

    def step_phase(self, *, wait: bool = True) -> str:
        """Go one phase on, and name it. The history is the same as with `step`."""
        self.evolution.require_idle()
        if self.history.assignments:
            phase = (*self.phases(), "evaluate")[self.phases().index(self.phase) + 1]
        else:
            self.evolution.breed()
            phase = self.phases()[0]
        self._shown_phase = (len(self.history.generations) - 1, phase)
        if phase == "evaluate":
            self.step() if wait else self.play(self.generations + 1)
        return phase

    def evolve(
        self, generations: int | None = None, *, minutes: float | None = None, progress: bool = True
    ) -> None:
        """Evolve up to `generations` in all, the first included, or for `minutes` at most."""
        goal = limit("generations", generations) or (math.inf if minutes else DEFAULT_GENERATIONS)
        started, seconds = time.monotonic(), 60 * (limit("minutes", minutes) or math.inf)
        if progress and not minutes:
            self._announce(int(goal))
        with progress_bar(progress) as show:

            def tick() -> None:
                size, latest = len(self.population()), len(self.history.generations) - 1
                trained = size - len(self.history.pending)
                done = (latest + trained / size) / goal if size else 0
                best = f", best {self.best.shown}" if self.history.best else ""
                line = f"generation {max(latest, 0)}: {trained} of {size} networks{best}"
                show(max(done, (time.monotonic() - started) / seconds), line)

            self.evolution.evolve(goal, started + seconds, tick)
            tick()
        if self.evolution.ending:
            print(self.evolution.ending, file=sys.stderr)

    def estimate(self, generations: int = DEFAULT_GENERATIONS) -> float:
        """The seconds that `evolve(generations)` would take here, from a few training steps."""
        return estimate.search_seconds(self.evolution, max(generations - self.generations, 0))

    def _announce(self, generations: int) -> None:
        """Before a long search, say how long."""
        if estimate.search_seems_long(self.evolution, more := generations - self.generations):
            about = duration(self.estimate(generations))
            print(
                f"{counted(more, 'generation')} should take about {about} here,"
                " and longer if the networks grow.",
                file=sys.stderr,
            )

    def play(self, generations: int | None = None) -> None:
        """Evolve in the background: up to `generations` in all, or until paused or stopped."""
        self.evolution.require_idle()
        goal = limit("generations", generations) or math.inf
        self.evolution.player.start(lambda: self.evolution.evolve(goal))

    @property
    def playing(self) -> bool:
        return self.evolution.active

    def pause(self) -> None:
        """End `play` once the present generation is complete."""
        if self.playing:
            self.evolution.player.pausing.set()

    def stop(self) -> None:
        """End `play` now. Finished networks are kept; the others wait for the next step."""
        if self.playing:
            self.evolution.player.stopping.set()

    def wait(self) -> None:
        """Return when `play` has ended, or raise the error that ended it."""
        self.evolution.player.wait()

    def insert(
        self,
        genotype: Genotype,
        parents: Sequence[int | Individual] = (),
        changes: Sequence[Change] = (),
    ) -> Individual:
        """Add an individual to the latest generation by hand. The next step trains it."""
        if fault := self.space.fault(genotype):
            raise DenserError(f"This network cannot join the population. {fault.reason}")
        origin = Origin("by-hand", tuple(self[parent].id for parent in parents))
        return self.evolution.insert(Candidate(genotype, replace(origin, mutations=tuple(changes))))

    def branch(
        self,
        path: str | Path | None = None,
        *,
        generation: int = -1,
        parents: Sequence[int | Individual] = (),
        grammar: Grammar | str | Path | None = None,
        **settings: Any,
    ) -> "Run":
        """A new run that begins with `generation` of this one, or with hand-picked `parents`.

        This run stays as it is. The branch's `misfits` are those that its grammar or limits
        do not admit.
        """
        self.refresh()
        members = [self[parent] for parent in parents] or self.population(generation)
        folder = Path(path or free_folder(self.path.parent, f"{self.path.name}-branch"))
        create_branch(
            Store(folder.expanduser().resolve()),
            self.path.name,
            self.description,
            Grammar.load(grammar or self.grammar),
            settings,
            max((member.generation for member in members), default=0),
            sorted(members, key=self.history.rank),
            hand_picked=bool(parents),
        )
        compute = self.evolution.compute
        return Run(folder, data=self._data, workers=compute.workers, device=compute.device)

    # Retraining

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
        workers = self.bench.pool(device, alone=wait)
        data = Data.load(data) if data else self.data
        id, record = self._plan(network, data, recipe, epochs, minutes, seed)
        if wait and progress:
            announce(workers, [record], data)
        one = self.bench.find(record, reuse=False) or self.bench.add(id, record)
        self.bench.submit(one, data, workers, since=called if wait else None)
        return one.wait(progress) if wait else one

    def retrain_many(
        self,
        networks: Sequence[int | Subject] = (),
        *,
        seeds: int = 5,
        epochs: int | None = None,
        minutes: float | None = None,
        recipe: str = DEFAULT_RECIPE,
        data: Data | str | Path | None = None,
        device: str | None = None,
        wait: bool = True,
        progress: bool = True,
    ) -> Ensemble:
        """Retrain each network, by default the best, from several seeds, in `minutes` for all.

        The same call again takes over what is done, and resumes what was cut short.
        """
        subjects: list[int | Subject | None] = [*networks] or [None]
        if not 1 <= (count := len(subjects) * seeds) <= MODELS_KEPT:
            raise DenserError(f"Networks × seeds must be from 1 to {MODELS_KEPT}, not {count}.")
        data = Data.load(data) if data else self.data
        _, first = self._plan(subjects[0], data, recipe, epochs, minutes, 0)
        workers = self.bench.pool(device, count == 1, Network(first.phenotype, data.shape).flops)
        each = minutes and minutes / math.ceil(count / workers.size)
        plans = [
            self._plan(s, data, recipe, epochs, each, n) for s in subjects for n in range(seeds)
        ]
        found = [self.bench.find(record, reuse=True) for _, record in plans]
        due = [record for (_, record), one in zip(plans, found, strict=True) if not one]
        if wait and progress and due:
            announce(workers, due, data)
        members = [one or self.bench.add(*new) for one, new in zip(found, plans, strict=True)]
        for one in members:
            one.data = data
            if one.status != "ok" and not one.job:
                self.bench.submit(one, data, workers)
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
        workers = self.bench.pool(device, alone=wait and len(records) == 1)
        return estimate.retraining_seconds(workers, records, data)

    def _plan(
        self,
        network: int | Subject | None,
        data: Data,
        recipe: str,
        epochs: int | None,
        minutes: float | None,
        seed: int,
    ) -> tuple[int | None, Record]:
        limit("epochs", epochs), limit("minutes", minutes)
        if not isinstance(network, str | Path):
            network = self.best if network is None else self[network]
        record = plan(self.description, network, data, recipe, epochs, minutes, seed)
        return network.id if isinstance(network, Individual) else None, record


def announce(workers: Workers, records: Sequence[Record], data: Data) -> None:
    """Before a long retraining, say how long."""
    first = records[0]
    examples = len(records) * len(data.train) * (first.epochs or 0)
    if not first.minutes and estimate.seems_long(
        Network(first.phenotype, data.shape).flops, examples
    ):
        seconds = estimate.retraining_seconds(workers, records, data)
        print(f"This should take about {duration(seconds)} here.", file=sys.stderr)


def limit(name: str, value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise DenserError(f"{name} must be above 0, not {value}.")
    return value
