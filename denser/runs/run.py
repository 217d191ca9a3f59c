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
    """One search for a good network. It is saved in a folder as it goes.

    If the folder already holds a run, the same call reopens it, so that you can resume it. Once
    the search has begun, its grammar, data, evaluator and settings cannot change. Use `branch` to
    continue with changes in a new run. Within one process, each folder has one `Run` object.

    Args:
        path: The run's folder.
        grammar: A `Grammar`, the name of a shipped grammar, or a file. By default, it is a shipped
            grammar that suits the data.
        data: A `Data`, the name of a data set, or a file or folder. By default, `fashion-mini`.
        evaluator: What scores the networks instead of training on `data`: the name or file of a
            landscape, or the name of a function that you gave to `register_evaluator`.
        workers: How many networks train at the same time. It can also be a Dask client, or the
            address of a Dask scheduler.
        device: Where to train: "auto", "cpu", "gpu" or "gpu:N".
        minutes: How long you plan to search. A new run chooses its training budget to suit.
        **settings: Any of the `Settings`, such as `strategy`, `population`, `seed`, `epochs`,
            `initial` and `objectives`, and the strategy's own settings.

    Attributes:
        grammar: The run's `Grammar`.
        settings: The run's `Settings`, with all defaults filled in.
        space: The search space: the networks that the grammar can produce for the data.
        objective: Which score is the fitness, and whether higher or lower is better.
        description: Everything that was fixed when the run was created.
        statistics: The numbers behind the charts in the Explore tab.
        compute: The current choice of workers and device.

    Examples:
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
        """Search until the first of the limits is reached. Without any, make 10 generations.

        `generations` and `evaluations` count from the start of the run. So the same call resumes
        a search that was interrupted, and does nothing if the search has finished.

        Args:
            generations: How many generations the run should have. With 5, it makes the generations
                0 to 4.
            evaluations: How many distinct networks the run should have evaluated. The search stops
                at exactly this number, even in the middle of a generation.
            minutes: The longest time that this call may take.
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
                fractions = (
                    (latest + done / max(size, 1)) / goal.generations,
                    self.evaluations / goal.evaluations,
                    (time.monotonic() - started) / seconds,
                )
                count = f"{done} of {size} networks"
                if evaluations:
                    count = f"{self.evaluations} of {evaluations} networks in all"
                best = f", best fitness {self.best.shown}" if self.best_so_far else ""
                show(max(fractions), f"generation {latest}: {count}{best}")

            self._evolution.evolve(goal, tick if progress else lambda: None)
            tick()
        if self._evolution.ending:
            print(self._evolution.ending, file=sys.stderr)
        elif not self.generations and time.monotonic() >= goal.deadline:
            print(
                "The time ran out during generation 0. Repeat the call to resume the search.",
                file=sys.stderr,
            )

    def step(self) -> None:
        """Make and evaluate one more generation, or finish the latest one if it is unfinished."""
        self.refresh()
        self._evolution.evolve(Goal(self.generations + 1))

    def phases(self, generation: int = -1) -> tuple[str, ...]:
        """The names of the phases in which a generation is made.

        Args:
            generation: The number of the generation. By default it is the latest.

        Returns:
            "sample" and "evaluate" for a random generation. Otherwise "select", "cross", "mutate"
            and "evaluate", where "cross" is left out if the strategy has no crossover.
        """
        origins = [individual.origin for individual in self.population(generation)]
        if not any(origin.kind == "bred" for origin in origins):
            return "sample", "evaluate"
        strategy = STRATEGIES.get(self.settings.strategy)
        crosses = any(origin.crossover for origin in origins if origin.kind == "bred")
        crosses |= bool(strategy and CROSSOVERS.keys() & strategy.operators)
        if crosses:
            return "select", "cross", "mutate", "evaluate"
        return "select", "mutate", "evaluate"

    @property
    def phase(self) -> str:
        """The name of the phase that the latest generation has reached. See `phases`."""
        generation, phase = self._shown_phase
        untrained = len(self.pending) == len(self.population())
        stepping = generation == self.latest_generation and untrained
        return phase if stepping and not self.playing else "evaluate"

    def step_phase(self, *, wait: bool = True) -> str:
        """Move on by one phase, as the button Next phase does. The results equal those of `step`.

        Args:
            wait: With False, the evaluation runs in the background, and the call returns at once.

        Returns:
            The name of the phase that has been reached.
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
        """Estimate how many seconds `evolve(generations)` would take on this machine.

        A run that trains its networks times a few real training steps. Any other run uses the time
        that its evaluations have taken so far.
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
        """Guess quickly whether this many more `generations` would take over five minutes."""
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
        """Evolve in the background, so that the notebook stays free. The call returns at once.

        Args:
            generations: How many generations the run should have in all. Without it, the search
                continues until `pause` or `stop`, and a run that trains nothing slows down to two
                generations a second, so that you can watch it.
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
        """What the run is doing now: which networks are training, and how much time is left."""
        return self._evolution.activity

    def pause(self) -> None:
        """End `play` when the current generation is finished."""
        if self.playing:
            self._evolution.background.pausing.set()

    def stop(self) -> None:
        """End `play` now. Finished results are kept, and the next step evaluates the rest."""
        if self.playing:
            self._evolution.background.stopping.set()

    def wait(self) -> None:
        """Wait until `play` has ended. If an error ended it, that error is raised here."""
        self._evolution.background.wait()

    def take_error(self) -> Exception | None:
        """The error that ended `play`, or None. Each error is returned only once."""
        background = self._evolution.background
        if self.playing:
            return None
        error, background.error = background.error, None
        return error

    # Changing the course of a search

    def insert(
        self,
        genotype: Genotype | str | Path,
        parents: Sequence[int | Individual] = (),
        changes: Sequence[Change] = (),
    ) -> Individual:
        """Add a network of your own to the latest generation. The next step evaluates it.

        Args:
            genotype: A genotype of this run's grammar. It can also be a phenotype, as text or as a
                file, which is then encoded as by `grammar.encode`.
            parents: The individuals that the network was made from, for the family tree.
            changes: The changes that were made to the parents, as `vary` and `set_value` give them.

        Returns:
            The new individual.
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
        """Create a new run that starts from this run's networks. This run stays as it is.

        Args:
            path: The new run's folder. By default it is beside this run's folder, or in `runs` if
                this run is packed in a `.zip`.
            generation: The generation to start from. By default it is the latest. With several
                objectives, the whole Pareto front up to that generation is taken over too.
            parents: Individuals to start from, instead of a whole generation. Each of them becomes
                a parent, whatever its fitness.
            grammar: A changed grammar. Networks that are not valid in it, or under tighter limits,
                are left out and listed in the branch's `misfits`.
            **settings: The settings to change. If the training budget changes, the networks are
                trained again.

        Returns:
            The new run.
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
        """Create an empty run like this one, which uses your own code as it is registered now.

        Use it after you have edited a strategy or another function. This run stays as it is.

        Args:
            path: The new run's folder, as for `branch`.
            grammar: A changed grammar.
            **settings: The settings to change.

        Returns:
            The new run.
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
        """A generation. If it is smaller than the population, add the best and recent networks."""
        members, size = self.population(generation), self.settings.population
        if not members or len(members) >= size:
            return members
        earlier = self.individuals[: members[-1].id + 1]
        return list(dict.fromkeys([min(earlier, key=self.rank), *earlier[-size:]]))

    def test(self, individual: int | Individual | None = None) -> Lookup:
        """In a run on a landscape: look up a network's test scores.

        Choose the network by its fitness first. Every test is stored, and the run's report says
        how many there were.

        Args:
            individual: An individual or its id. By default it is the best.

        Returns:
            The test result, with the main `score` and all `scores` by name.
        """
        one = self.best if individual is None else self[individual]
        if self.description.evaluator.kind != "landscape":
            raise DenserError(
                "Only a landscape has test scores to look up."
                " Retrain the network, and test the model: run.retrain().test()."
            )
        self._lookups.refresh()
        earlier = self._lookups.by_phenotype.get(one.phenotype)
        return earlier or self._lookups.add(one, self.landscape)
