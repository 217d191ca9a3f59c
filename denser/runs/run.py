"""A run, and the calls that evolve it."""

import math
import re
import sys
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from denser.data import Data
from denser.errors import DenserError, limit
from denser.evaluation import EvaluatorSource, Lookup
from denser.evaluation.describing import describe
from denser.genotype import CROSSOVERS, Change, Genotype
from denser.genotype.checking import as_stored
from denser.grammar import Grammar
from denser.progress import progress_bar
from denser.runs import estimate
from denser.runs.branching import create_branch, free_folder
from denser.runs.evolution import Activity, Goal
from denser.runs.retraining import RetrainingCalls, as_list
from denser.search import STRATEGIES, Candidate, Origin
from denser.store.database import Store
from denser.store.individual import Individual
from denser.wording import counted, duration
from denser.workers import Compute

DEFAULT_GENERATIONS = 10


class Run(RetrainingCalls):
    """A search for networks, stored in a folder. The same call again reopens it.

    The grammar, the data, the evaluator and the settings are stored, and cannot change once the run
    has begun: `branch` makes a new run with changes. A process has one `Run` for a folder.

    Args:
        path: The run's folder.
        grammar: A `Grammar`, a shipped grammar's name, or a file. By default, one that suits.
        data: A `Data`, a named set, or a file or folder. By default, `fashion-mini`.
        evaluator: In place of `data` and training: the name of a function that was given to
            `register_evaluator`, or a landscape by its name or its file.
        workers: How many networks train at once, or a Dask client or its scheduler's address.
        device: "auto", "cpu", "gpu" or "gpu:N".
        minutes: How long a new run is meant to search, so that its default budget suits.
        **settings: Those of `denser.Settings`, such as `strategy`, `population`, `seed`, `epochs`,
            `initial` and `objectives`; and the strategy's own.

    Attributes:
        grammar, settings, space, objective: As they were stored.
        description: All that was fixed when the run was made.
        statistics: The numbers behind the explorer's charts.
        compute: The present choice of workers and device.

    Example:
        >>> run = Run("runs/first", grammar="image", data="fashion-mini", seed=1)
        >>> run.evolve(generations=5)
        >>> run.retrain(run.best, epochs=20).test()
    """

    def __init__(
        self,
        path: str | Path,
        grammar: Grammar | str | Path | None = None,
        data: Data | str | Path | None = None,
        *,
        evaluator: EvaluatorSource | None = None,
        workers: Any = None,
        device: str | None = None,
        minutes: float | None = None,
        **settings: Any,
    ) -> None:
        Compute(workers, device or "auto")  # refuses bad ones before anything is written
        compute = Compute(workers or self.compute.workers, device or self.compute.device)
        self._open(path, grammar, data, evaluator, compute, minutes, settings)

    def evolve(
        self,
        generations: int | None = None,
        *,
        evaluations: int | None = None,
        minutes: float | None = None,
        progress: bool = True,
    ) -> None:
        """Search until the first of these limits is reached; without any, for 10 generations.

        The counts are for the whole run, so the same call again resumes, or does nothing.

        Args:
            generations: Complete generations, the first included.
            evaluations: Distinct networks with a result. The run stops at exactly so many, in
                mid-generation if need be.
            minutes: The most time for this call.
            progress: Whether to show a progress bar.
        """
        started = time.monotonic()
        if generations is None and evaluations is None and minutes is None:
            generations = DEFAULT_GENERATIONS
        seconds = 60 * (limit("minutes", minutes) or math.inf)
        goal = Goal(
            limit("generations", generations) or math.inf,
            limit("evaluations", evaluations) or math.inf,
            started + seconds,
        )
        if progress and not minutes:
            left = (goal.evaluations - self.evaluations) / self.settings.population
            self._announce(math.ceil(min(goal.generations, self.generations + left)))
        with progress_bar(progress) as show:

            def tick() -> None:
                size, latest = len(self.population()), max(self.latest_generation, 0)
                done = size - len(self.pending)
                shares = (
                    (latest + done / max(size, 1)) / goal.generations,
                    self.evaluations / goal.evaluations,
                    (time.monotonic() - started) / seconds,
                )
                count = (
                    f"{self.evaluations} of {evaluations}" if evaluations else f"{done} of {size}"
                )
                best = f", best {self.best.shown}" if self.best_so_far else ""
                show(max(shares), f"generation {latest}: {count} networks{best}")

            self._evolution.evolve(goal, tick if progress else lambda: None)
            tick()
        if self._evolution.ending:
            print(self._evolution.ending, file=sys.stderr)
        elif not self.generations and time.monotonic() >= goal.deadline:
            print(
                "The time ended within the first generation. The same call goes on.",
                file=sys.stderr,
            )

    def step(self) -> None:
        """Complete one more generation."""
        self.refresh()
        self._evolution.evolve(Goal(self.generations + 1))

    def phases(self, generation: int = -1) -> tuple[str, ...]:
        """The names of the phases that a `generation` goes through; by default the latest's."""
        origins = [individual.origin for individual in self.population(generation)]
        if not any(origin.kind == "bred" for origin in origins):
            return "sample", "evaluate"
        strategy = STRATEGIES.get(self.settings.strategy)
        crosses = any(origin.crossover for origin in origins if origin.kind == "bred")
        crosses |= bool(strategy and CROSSOVERS.keys() & strategy.operators)
        return "select", *["cross"] * crosses, "mutate", "evaluate"

    @property
    def phase(self) -> str:
        """The phase that the latest generation has reached."""
        generation, phase = self._shown_phase
        untrained = len(self.pending) == len(self.population())
        stepping = generation == self.latest_generation and untrained
        return phase if stepping and not self.playing else "evaluate"

    def step_phase(self, *, wait: bool = True) -> str:
        """Go one phase on, and return its name. The history is the same as with `step`.

        With `wait=False`, the phase that evaluates does so in the background.
        """
        self._evolution.require_idle()
        if self._evolution.agenda.due:
            phase = (*self.phases(), "evaluate")[self.phases().index(self.phase) + 1]
        else:
            self._evolution.breed()
            phase = self.phases()[0]
        self._shown_phase = (self.latest_generation, phase)
        if phase == "evaluate":
            self.step() if wait else self.play(self.generations + 1)
        return phase

    def estimate(self, generations: int = DEFAULT_GENERATIONS) -> float:
        """The seconds that `evolve(generations)` would take here.

        A run that trains takes a few real steps to find out. Others go by their results so far.
        """
        more = max(generations - self.generations, 0)
        if not self.description.evaluator.trains:
            spent = sum(result.seconds for one in self.individuals for result in one.evaluations)
            return more * spent / max(self.generations, 1)
        size, threads = self.settings.population, self.settings.threads
        networks = estimate.typical_networks(self.description)
        at_once = self.compute.at_once(size, threads, max((n.flops for n in networks), default=0))
        slowness = estimate.probed_slowness(self.compute.start(size, threads), networks, self.data)
        return more * estimate.generation_seconds(self.description, networks, slowness) / at_once

    def seems_long(self, generations: int) -> bool:
        """Whether so many more `generations` look like over five minutes, at a quick guess."""
        if not self.description.evaluator.trains:
            return False
        networks = estimate.typical_networks(self.description)
        seconds = estimate.generation_seconds(self.description, networks)
        return estimate.is_long(generations * seconds)

    def _announce(self, generations: int) -> None:
        """Before a long search, say how long."""
        if self.seems_long(more := generations - self.generations):
            about = duration(self.estimate(generations))
            print(
                f"{counted(more, 'generation')} should take about {about} here,"
                " and longer if the networks grow.",
                file=sys.stderr,
            )

    # In the background

    def play(self, generations: int | None = None) -> None:
        """Evolve in the background: up to `generations` in all, or until paused or stopped.

        Without `generations`, a run that trains nothing makes two generations a second at most.
        """
        self._evolution.require_idle()
        watched = generations is None and not self.description.evaluator.trains
        goal = Goal(limit("generations", generations) or math.inf, pace=0.5 * watched)
        self._evolution.background.start(lambda: self._evolution.evolve(goal))

    @property
    def playing(self) -> bool:
        """Whether this process is evolving the run."""
        return self._evolution.active

    @property
    def activity(self) -> Activity:
        """What it is doing at this moment: the trainings under way, and the time that is left."""
        return self._evolution.activity

    def pause(self) -> None:
        """End `play` once the present generation is complete."""
        if self.playing:
            self._evolution.background.pausing.set()

    def stop(self) -> None:
        """End `play` now. Finished networks are kept; the others wait for the next step."""
        if self.playing:
            self._evolution.background.stopping.set()

    def wait(self) -> None:
        """Return when `play` has ended, or raise the error that ended it."""
        self._evolution.background.wait()

    def take_error(self) -> Exception | None:
        """The error that has ended `play`, if one has. It is returned only once."""
        background = self._evolution.background
        if self.playing:
            return None
        error, background.error = background.error, None
        return error

    # Stepping in

    def insert(
        self,
        genotype: Genotype | str | Path,
        parents: Sequence[int | Individual] = (),
        changes: Sequence[Change] = (),
    ) -> Individual:
        """Add an individual to the latest generation by hand. The next step trains it.

        Args:
            genotype: Its genes, of this run's grammar; or its network's text or file, which is
                then encoded, as by `grammar.encode`.
            parents: The individuals that it was made from, for the family tree.
            changes: What was done to them, as `vary` and `set_value` record it.
        """
        if not isinstance(genotype, Genotype):
            genotype = self.grammar.encode(genotype)
        genotype = as_stored(self.grammar, genotype)
        if fault := self.space.fault(genotype):
            raise DenserError(f"This network cannot join the population. {fault.reason}")
        origin = Origin("by-hand", tuple(self[parent].id for parent in parents))
        return self._evolution.insert(
            Candidate(genotype, replace(origin, mutations=tuple(changes)))
        )

    def branch(
        self,
        path: str | Path | None = None,
        *,
        generation: int = -1,
        parents: Sequence[int | Individual] = (),
        grammar: Grammar | str | Path | None = None,
        **settings: Any,
    ) -> "Run":
        """A new run that begins with networks of this one. This run stays as it is.

        Args:
            path: The new run's folder; by default one beside this run's, or in `runs` if this
                one is packed.
            generation: The generation that it begins with; by default the latest. With several
                objectives, the whole Pareto front up to that generation comes along too.
            parents: Hand-picked individuals to begin with, in place of a generation. Each of
                them breeds, however fit it is.
            grammar: Another grammar. The branch's `misfits` are the networks that it, or tighter
                limits, do not admit.
            **settings: Those that change. With another budget, the networks are trained again.
        """
        self.refresh()
        parents = as_list(parents)
        members = [self[parent] for parent in parents] or self._living(generation)
        folder = self._folder_for(path, "branch")
        evaluator, choices = self._evaluator(), self.description.choices.changed(settings)
        create_branch(
            Store(folder),
            describe(Grammar.load(grammar or self.grammar), evaluator, choices),
            self.path.name,
            self._history,
            members,
            hand_picked=bool(parents),
        )
        return self._successor(folder)

    def start_again(
        self,
        path: str | Path | None = None,
        *,
        grammar: Grammar | str | Path | None = None,
        **settings: Any,
    ) -> "Run":
        """A new, empty run like this one, for your code as it is now. This run stays as it is.

        Args:
            path: The new run's folder, as for `branch`.
            grammar: Another grammar.
            **settings: Those that change.
        """
        folder, evaluator = self._folder_for(path, "again"), self._evaluator()
        choices = self.description.choices.for_a_new_start(settings)
        description = describe(Grammar.load(grammar or self.grammar), evaluator, choices)
        with Store(folder).creating(description.model_dump_json()):
            pass
        return self._successor(folder)

    def _folder_for(self, path: str | Path | None, word: str) -> Path:
        """The folder for a run that follows from this one."""
        beside, name = (
            (Path("runs"), self.path.stem) if self.is_packed else (self.path.parent, self.path.name)
        )
        name = re.sub(r"-again-\d+$", "", name) if word == "again" else name
        return Path(path or free_folder(beside, f"{name}-{word}")).expanduser().resolve()

    def _successor(self, folder: Path) -> "Run":
        """Open a run that follows from this one, with this one's data, landscape and workers."""
        run = Run(folder)
        run._data, run.compute = self._data, self.compute
        if not self.description.evaluator.trains:
            run._own_evaluator = self._own_evaluator
        return run

    def _living(self, generation: int) -> list[Individual]:
        """A generation. One that is smaller than the population gets the best and those before."""
        members, size = self.population(generation), self.settings.population
        if not members or len(members) >= size:
            return members
        earlier = self.individuals[: members[-1].id + 1]
        return list(dict.fromkeys([min(earlier, key=self.rank), *earlier[-size:]]))

    def test(self, individual: int | Individual | None = None) -> Lookup:
        """On a landscape: look up the recorded test scores of an `individual`, or of the best.

        Each test is stored, and a report says how many there were. Choose by validation first.
        """
        one = self.best if individual is None else self[individual]
        if self.description.evaluator.kind != "landscape":
            raise DenserError(
                "Only a landscape has test scores to look up."
                " Retrain the network, and test that: run.retrain().test()."
            )
        self._lookups.refresh()
        known = self._lookups.by_phenotype.get(one.phenotype)
        return known or self._lookups.add(one, self.landscape)
