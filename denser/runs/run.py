"""A run: a folder on disk, and everything that can be done with it."""

import math
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from pydantic import ValidationError

from denser.data import DEFAULT_DATA, Data
from denser.errors import DenserError
from denser.genotype import Change, Genotype
from denser.grammar import DEFAULT_GRAMMAR, Grammar
from denser.runs.bench import Bench
from denser.runs.branching import create_branch, free_folder
from denser.runs.compute import Compute
from denser.runs.description import Description
from denser.runs.evolution import Evolution
from denser.runs.history import History
from denser.runs.individual import Individual
from denser.runs.progress import progress_bar
from denser.runs.retraining import Retraining
from denser.runs.statistics import Statistics
from denser.runs.store import Store
from denser.search import Candidate, Origin
from denser.training import DEFAULT_RECIPE
from denser.workers import Workers

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_GENERATIONS = 10

_open_runs: WeakValueDictionary[Path, "Run"] = WeakValueDictionary()


class Run:
    """Creates the run at `path`, or reopens it. A process has one `Run` for each folder.

    `settings` are the fields of `denser.Settings`. They, the grammar and the data are stored, and
    cannot change once the run has begun. `workers` and `device` can.
    """

    def __new__(cls, path: str | Path, *args: Any, **kwargs: Any) -> "Run":
        return _open_runs.get(Path(path).expanduser().resolve()) or super().__new__(cls)

    def __init__(
        self,
        path: str | Path,
        grammar: Grammar | str | Path | None = None,
        data: Data | str | None = None,
        *,
        workers: int | Workers | None = None,
        device: str | None = None,
        **settings: Any,
    ) -> None:
        self.path = Path(path).expanduser().resolve()
        self._store = Store(self.path)
        Compute(workers, device or "auto")  # refuse bad ones before anything is written
        grammar = None if grammar is None else Grammar.load(grammar)
        data = None if data is None else Data.load(data)

        if not self._load():
            data = data or Data.load(DEFAULT_DATA)
            self._create(grammar or Grammar.load(DEFAULT_GRAMMAR), data, settings)
        elif differences := self.description.contradictions(grammar, data, settings):
            if self.history.individuals:
                listed = "".join(f"\n  - {difference}" for difference in differences)
                raise DenserError(
                    f"{path} already holds a different run:{listed}\nUse another folder, or go on"
                    " from this one in a branch: Run.open(path).branch(grammar=..., epochs=...)."
                )
            data, compute = data or self.data, self.evolution.compute
            self._create(grammar or self.grammar, data, settings)
            self.evolution.compute = compute

        self._data: Data | None = data or self._data
        compute = self.evolution.compute
        self.evolution.compute = Compute(workers or compute.workers, device or compute.device)
        _open_runs[self.path] = self

    @classmethod
    def open(cls, path: str | Path) -> "Run":
        """An existing run. Exploring it needs neither its data nor TensorFlow."""
        if Store(Path(path).expanduser().resolve()).read_description() is None:
            raise DenserError(f"There is no run in {path}. `denser run {path}` would start one.")
        return cls(path)

    def _create(self, grammar: Grammar, data: Data, settings: dict[str, Any]) -> None:
        with self._store.creating(Description.new(grammar, data.info, settings).model_dump_json()):
            pass
        self._load()

    def _load(self) -> bool:
        """Catch up with the folder, which may hold another run by now. False if it holds none."""
        if (text := self._store.read_description()) is None:
            return False
        try:
            stored = Description.model_validate_json(text)
        except ValidationError:
            raise DenserError(f"{self._store.file} is damaged: its description.") from None
        if not hasattr(self, "description") or stored.uid != self.description.uid:
            if hasattr(self, "evolution"):
                self.stop()
            self.description: Description = stored
            self.settings, self.space = stored.settings, stored.space
            self.grammar = stored.space.grammar
            self.history = History(self._store, stored)
            self.evolution = Evolution(self.history, self.settings, lambda: self.data)
            self.bench = Bench(self.evolution, stored.data)
            self.statistics = Statistics(self.history)
            self._data = None
            self._shown_phase = (-1, "")
        self.refresh()
        return True

    # Looking

    def refresh(self) -> None:
        """Catch up with what another process has written."""
        self.history.refresh()
        self.bench.refresh()

    @property
    def data(self) -> Data:
        self._data = self._data or Data.reload(self.description.data)
        return self._data

    @property
    def generations(self) -> int:
        """How many are complete."""
        return self.evolution.complete

    @property
    def individuals(self) -> list[Individual]:
        return list(self.history.individuals)

    def population(self, generation: int = -1) -> list[Individual]:
        """The individuals of one generation; by default the latest, complete or not."""
        generations = self.history.generations
        if not generations and generation == -1:
            return []
        if not -len(generations) <= generation < len(generations):
            last = len(generations) - 1
            raise DenserError(f"There is no generation {generation}. The latest is {last}.")
        return list(generations[generation])

    def __getitem__(self, which: int | Individual) -> Individual:
        if isinstance(which, Individual):
            if which.space is not self.space:
                raise DenserError(f"Individual {which.id} belongs to another run.")
            return which
        if not 0 <= which < len(self.history.individuals):
            last = len(self.history.individuals) - 1
            raise DenserError(f"There is no individual {which}. The ids go from 0 to {last}.")
        return self.history.individuals[which]

    __iter__ = None  # iterate over `individuals`

    @property
    def best(self) -> Individual:
        if self.history.best is None:
            raise DenserError("No network of this run has been trained yet. Evolve it first.")
        return self.history.best

    @property
    def retrainings(self) -> list[Retraining]:
        return list(self.bench.retrainings.values())

    @property
    def misfits(self) -> dict[int, str]:
        """In a branch: the old run's individuals that could not come along, and why."""
        point = self.description.branched_from
        return dict(point.misfits) if point else {}

    def table(self) -> "pd.DataFrame":
        """One row for each individual."""
        import pandas as pd

        self.refresh()
        table = pd.DataFrame([individual.summary() for individual in self.individuals])
        return table.astype({"fitness": float, "repeats": "Int64"}) if len(table) else table

    def __repr__(self) -> str:
        best = f", best fitness {self.best.fitness:.4f}" if self.history.best else ""
        return f"<Run {self.path.name}: {self.generations} generations{best}>"

    # Evolving

    def step(self) -> None:
        """Complete one more generation."""
        self.refresh()
        self.evolution.evolve(self.generations + 1)

    @property
    def phases(self) -> tuple[str, ...]:
        """The phases of the latest generation."""
        bred = any(individual.origin.kind == "bred" for individual in self.population())
        return ("select", "cross", "mutate", "evaluate") if bred else ("sample", "evaluate")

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
        if self.history.pending:
            phase = self.phases[min(self.phases.index(self.phase) + 1, len(self.phases) - 1)]
        else:
            self.evolution.breed()
            phase = self.phases[0]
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
        with progress_bar(progress) as show:

            def tick() -> None:
                size, latest = len(self.population()), len(self.history.generations) - 1
                trained = size - len(self.history.pending)
                done = (latest + trained / size) / goal if size else 0
                best = f", best {self.best.fitness:.2%}" if self.history.best else ""
                line = f"generation {max(latest, 0)}: {trained} of {size} networks{best}"
                show(max(done, (time.monotonic() - started) / seconds), line)

            self.evolution.evolve(goal, started + seconds, tick)
            tick()
        if self.evolution.ending:
            print(self.evolution.ending, file=sys.stderr)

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
        individual: int | Individual | None = None,
        *,
        epochs: int | None = None,
        minutes: float | None = None,
        recipe: str = DEFAULT_RECIPE,
        data: Data | str | None = None,
        device: str | None = None,
        seed: int = 0,
        wait: bool = True,
        progress: bool = True,
    ) -> Retraining:
        """Train the best, or another individual, from scratch on the whole training split.

        With `wait=False` it joins the queue of the search's workers, and the call returns at once.
        """
        called = time.time()
        limit("epochs", epochs), limit("minutes", minutes)
        chosen = self.best if individual is None else self[individual]
        workers = self.bench.pool(device, alone=wait)
        data = Data.load(data) if data else self.data
        record = self.bench.plan(chosen, data, recipe, epochs, minutes, seed)
        retraining = self.bench.start(
            chosen.id, record, data, workers, since=called if wait else None
        )
        return retraining.wait(progress) if wait else retraining


def limit(name: str, value: float | None) -> float | None:
    if value is not None and not 0 < value < math.inf:
        raise DenserError(f"{name} must be above 0, not {value}.")
    return value
