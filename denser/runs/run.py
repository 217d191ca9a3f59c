"""A run, and everything that can be done with it."""

import math
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from denser.errors import DenserError, limit
from denser.genotype import Change, Genotype
from denser.grammar import Grammar
from denser.progress import progress_bar
from denser.runs import estimate
from denser.runs.branching import create_branch, free_folder
from denser.runs.retraining import RetrainingCalls
from denser.search import Candidate, Origin
from denser.store.database import Store
from denser.store.individual import Individual
from denser.wording import counted, duration

DEFAULT_GENERATIONS = 10


class Run(RetrainingCalls):
    """`Run(path, grammar, data, **settings)` creates the run at `path`, or reopens it.

    `settings` are the fields of `denser.Settings`. They, the grammar and the data are stored, and
    cannot change once the run has begun. `workers` and `device` can. `minutes` says how long a new
    run is meant to search, so that its default budget suits. A process has one `Run` for a folder.
    """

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
        self.evolution.background.start(lambda: self.evolution.evolve(goal))

    @property
    def playing(self) -> bool:
        return self.evolution.active

    def pause(self) -> None:
        """End `play` once the present generation is complete."""
        if self.playing:
            self.evolution.background.pausing.set()

    def stop(self) -> None:
        """End `play` now. Finished networks are kept; the others wait for the next step."""
        if self.playing:
            self.evolution.background.stopping.set()

    def wait(self) -> None:
        """Return when `play` has ended, or raise the error that ended it."""
        self.evolution.background.wait()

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
