"""`Run`: the one object through which users reach a search. Its parts do the work."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from weakref import WeakValueDictionary

import numpy as np

from denser.analysis.proposals import Proposal, proposals
from denser.analysis.statistics import Statistics
from denser.data import Data
from denser.errors import DenserError, limit
from denser.evaluation import EvaluatorSource, Landscape, Lookup
from denser.evaluation.controller_program import controller_program
from denser.evaluation.describing import describe
from denser.evaluation.episodes import Episode
from denser.evaluation.plan import Plan
from denser.evaluation.testing import Lookups
from denser.genotype import Change, Genotype
from denser.genotype.checking import as_stored
from denser.grammar import Grammar
from denser.retraining import Ensemble, Retraining, RunResult, StoredTest
from denser.retraining.models import Models
from denser.retraining.planning import Options, Subject
from denser.runs import branching, contradictions, opening, own_code, photos, watching
from denser.runs.evolution import Evolution
from denser.runs.inputs import Inputs
from denser.runs.loop import Goal
from denser.runs.phases import Phases
from denser.search import Candidate, Member, Origin, Search
from denser.search.candidate import rank
from denser.store.database import Store
from denser.store.description import Description
from denser.store.history import History
from denser.store.individual import Individual
from denser.store.packing import store_at
from denser.training import DEFAULT_RECIPE
from denser.wording import counted
from denser.workers import Compute

if TYPE_CHECKING:
    import pandas as pd

DEFAULT_GENERATIONS = 10

_open_runs: WeakValueDictionary[Path, Any] = WeakValueDictionary()


def open_runs() -> list["Run"]:
    """Every `Run` that this process has open."""
    return [run for reference in _open_runs.valuerefs() if (run := reference())]


class Run:
    """One search for a good network. It is saved in a folder as it goes.

    If the folder already holds a run, the same call reopens it, so that you can resume it. Once
    the search has begun, its grammar, data, evaluator and settings cannot change. Use `branch` to
    continue with changes in a new run. Within one process, each folder has one `Run` object.

    Args:
        path: The run's folder.
        grammar: A `Grammar`, the name of a shipped grammar, or a file. By default, it is a shipped
            grammar that suits the data. For a small folder of photos, that is `photos`, which
            downloads pretrained weights once.
        data: A `Data`, the name of a data set, or a file or folder. By default, `fashion-mini`.
        evaluator: What scores the networks instead of training on `data`: the name or file of a
            landscape, or the name of a function that you gave to `register_evaluator`. Give
            `data` too only if that function uses data. To evolve the weights too, give a control
            task such as "gym:CartPole-v1", or give "weights" together with a table as `data`.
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
        activity: What the run is doing now: which networks are training, and the time left.
        statistics: The numbers behind the charts in the Explore tab.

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
        self.path = Path(path).expanduser().resolve()
        store = store_at(self.path)
        stored = self._inputs if self._load(store) else None
        compute = (stored.compute if stored else Compute()).changed(workers, device)
        grammar = None if grammar is None else Grammar.load(grammar)
        has_begun = bool(stored and (self.individuals or self._models.retrainings))
        loaded, given = opening.given_inputs(grammar, data, evaluator, stored, has_begun)
        if not has_begun:
            grammar, loaded, given = opening.suited_inputs(grammar, loaded, given, stored, settings)
        arguments = grammar, given, settings, compute, minutes
        if opening.create_unless_same(store, stored, has_begun, *arguments):
            self._load(store)
            if stored and not given:  # only its grammar or its settings have changed
                stored.share_with(self._inputs)
        self._inputs.take(loaded, given)
        self._inputs.compute = compute
        _open_runs[self.path] = self

    def __new__(cls, path: str | Path, *args: Any, **kwargs: Any) -> Self:
        return _open_runs.get(Path(path).expanduser().resolve()) or super().__new__(cls)

    __new__.__wrapped__ = __init__  # type: ignore[attr-defined]  # for help(Run)

    @classmethod
    def open(cls, path: str | Path) -> Self:
        """Open an existing run.

        To explore a run, you need neither its data, nor TensorFlow, nor its author's own code.

        Args:
            path: The run's folder, or the `.zip` file that it was packed into.
        """
        if store_at(Path(path).expanduser().resolve()).read_description() is None:
            raise DenserError(f"There is no run in {path}. `denser run {path}` would start one.")
        return cls(path)

    def _load(self, store: Store) -> bool:
        """Catch up with the folder, which may hold another run by now. False if it holds none."""
        if not (description := opening.stored_description(store)):
            return False
        if not hasattr(self, "_history"):
            self._assemble(store, description)
        elif description.uid != self.description.uid:
            self.stop()
            self._assemble(store, description)
        elif description.data.source != self.description.data.source and not self._inputs.loaded:
            self._history.description = self.description.model_copy(
                update={"data": description.data}
            )
        self.refresh()
        return True

    def _assemble(self, store: Store, description: Description) -> None:
        """Make the parts of the run."""
        self.settings, self.space = description.settings, description.space
        self.grammar, self.objective = description.space.grammar, description.objective
        self._history = History(store, description)  # the individuals and their results
        plan = Plan(self._history)  # which evaluations are still needed
        self._inputs = Inputs(self._history, plan.control)  # data, evaluator and workers
        self._evolution = Evolution(self._history, plan, self._inputs)  # runs the loop
        self.activity = self._evolution.activity
        self._phases = Phases(self._evolution)
        self._models = Models(self._history, self._inputs.data, lambda: self.compute)  # retrainings
        self._lookups = Lookups(self._history)  # tests that need no retraining
        self.statistics = Statistics(self._history)

    def refresh(self) -> None:
        """Read the results that another process has added to the run's folder."""
        self._history.refresh()
        self._models.refresh()
        self._lookups.refresh()

    # Searching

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
        if generations is None and evaluations is None and minutes is None:
            generations = DEFAULT_GENERATIONS
        goal = Goal(
            limit("generations", generations) or math.inf,
            limit("evaluations", evaluations) or math.inf,
        )
        seconds = 60 * (limit("minutes", minutes) or math.inf)
        watching.evolve_and_watch(self._evolution, goal, seconds, progress)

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
        return self._phases.of(self.population(generation))

    @property
    def phase(self) -> str:
        """The name of the phase that the latest generation has reached. See `phases`."""
        return self._phases.reached

    def step_phase(self, *, wait: bool = True) -> str:
        """Move on by one phase, as the button Next phase does. The results equal those of `step`.

        Args:
            wait: With False, the evaluation runs in the background, and the call returns at once.

        Returns:
            The name of the phase that has been reached.
        """
        phase = self._phases.advance()
        if phase == "evaluate":
            self.step() if wait else self.play(self.generations + 1)
        return phase

    def estimate(self, generations: int = DEFAULT_GENERATIONS) -> float:
        """Estimate how many seconds `evolve(generations)` would take on this machine.

        A run that trains its networks times a few real training steps. Any other run uses the time
        that its evaluations have taken so far.
        """
        return watching.seconds_for(self._evolution, max(generations - self.generations, 0))

    def seems_long(self, generations: int) -> bool:
        """Guess quickly whether this many more `generations` would take over five minutes."""
        return watching.seems_long(self._evolution, generations)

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
        goal, pace = Goal(limit("generations", generations) or math.inf), 0.5 if watched else 0
        self.activity.start(lambda: self._evolution.evolve(goal, pace=pace))

    @property
    def playing(self) -> bool:
        """Whether this process is evolving the run."""
        return self.activity.is_active

    def pause(self) -> None:
        """End `play` when the current generation is finished."""
        if self.playing:
            self.activity.pausing.set()

    def stop(self) -> None:
        """End `play` now. Finished results are kept, and the next step evaluates the rest."""
        if self.playing:
            self.activity.stopping.set()

    def wait(self) -> None:
        """Wait until `play` has ended. If an error ended it, that error is raised here."""
        self.activity.wait()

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
        ids = tuple(self[parent].id for parent in parents)
        origin = Origin("by-hand", ids, mutations=tuple(changes))
        return self._evolution.insert(Candidate(genotype, origin))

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
        picked = [self[parent] for parent in as_list(parents)]
        members = picked or branching.living(self._history, self.population(generation))
        folder = branching.folder_after(self.path, path, "branch")
        evaluator, choices = self._inputs.evaluator(), self.description.choices.changed(settings)
        draft = describe(self._next_grammar(grammar), evaluator, choices)
        branching.create_branch(
            Store(folder), draft, self.path.name, self._history, members, bool(picked)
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
        folder, evaluator = (
            branching.folder_after(self.path, path, "again"),
            self._inputs.evaluator(),
        )
        choices = self.description.choices.for_a_new_start(settings)
        description = describe(self._next_grammar(grammar), evaluator, choices)
        with Store(folder).creating(description.model_dump_json()):
            pass
        return self._successor(folder)

    def _next_grammar(self, given: Grammar | str | Path | None) -> Grammar:
        """The grammar of a run that follows from this one, and takes over its data."""
        return photos.require_suitable_images(Grammar.load(given or self.grammar), self.description)

    def _successor(self, folder: Path) -> "Run":
        """Open a run that follows from this one, with this one's data, landscape and workers."""
        run = Run(folder)
        self._inputs.share_with(run._inputs)
        return run

    # The individuals and their results

    @property
    def generations(self) -> int:
        """The number of finished generations. If it is 3, generations 0, 1 and 2 are finished."""
        return self._evolution.plan.finished_generations

    @property
    def latest_generation(self) -> int:
        """The number of the latest generation, finished or not. It is -1 in an empty run."""
        return len(self._history.generations) - 1

    @property
    def evaluations(self) -> int:
        """The number of distinct networks that have been evaluated.

        Cached results do not count, and neither do networks that are invalid or too large.
        """
        return self._history.evaluated

    @property
    def version(self) -> tuple[object, ...]:
        """A value that changes whenever an individual or a result is added, for use in caches."""
        return self.description.uid, *self._history.version

    @property
    def individuals(self) -> list[Individual]:
        """All individuals of all generations, in the order of their ids."""
        return list(self._history.individuals)

    @property
    def pending(self) -> list[Individual]:
        """The individuals that have not been evaluated yet."""
        return self._history.pending

    def population(self, generation: int = -1) -> list[Individual]:
        """The individuals of one generation, whether it is finished or not.

        Args:
            generation: The number of the generation, from 0. By default it is the latest.
        """
        generations = self._history.generations
        if not generations and generation == -1:
            return []
        if not -len(generations) <= generation < len(generations):
            last = len(generations) - 1
            raise DenserError(f"There is no generation {generation}. The latest is {last}.")
        return list(generations[generation])

    def __getitem__(self, which: int | np.integer | Individual | Member) -> Individual:
        """`run[7]` is the individual with the id 7."""
        which = which.id if isinstance(which, Member) else which
        if isinstance(which, Individual):
            if which.space is not self.space:
                raise DenserError(f"Network #{which.id} belongs to another run.")
            return which
        if not 0 <= which < len(self._history.individuals):
            last = len(self._history.individuals) - 1
            raise DenserError(f"There is no network #{which}. The numbers go from 0 to {last}.")
        return self._history.individuals[which]

    __iter__ = None  # iterate over `individuals`

    @property
    def best(self) -> Individual:
        """The individual with the best fitness in the whole run.

        Raises:
            DenserError: If no individual has a fitness yet. `best_so_far` gives None instead.
        """
        if self._history.best is None:
            raise DenserError(self._history.why_no_best())
        return self._history.best

    @property
    def best_so_far(self) -> Individual | None:
        """The individual with the best fitness, or None if no individual has a fitness yet."""
        return self._history.best

    def rank(self, individual: Individual) -> tuple[float, ...]:
        """A sort key that puts the fittest `individual` first, and those without a fitness last.

        Examples:
            >>> sorted(run.population(), key=run.rank)
        """
        return rank(individual)

    def fittest(self, count: int | None = None) -> list[Individual]:
        """The distinct networks with the best fitness, beginning with the best.

        Args:
            count: How many to return. By default, all that have a fitness.
        """
        return self.statistics.fittest()[:count]

    @property
    def front(self) -> list[Individual]:
        """The Pareto front: the individuals with the best trade-offs, beginning with the fittest.

        In a run with only one objective, the trade-off is between fitness and parameters.
        """
        return self.statistics.front()

    @property
    def archive(self) -> "pd.DataFrame":
        """The archive of MAP-Elites as a DataFrame, with one row for each filled cell.

        A row has the cell's `column` and `row`, the `id` and `fitness` of its best network, and
        that network's values on the two axes. With another strategy, the axes are the parameters
        and the layers. `statistics.archive()` also gives the coverage and the QD score.
        """
        self.refresh()
        return self.statistics.archive().table()

    def search(self, generation: int | None = None) -> Search:
        """The `search` that the strategy gets. Use it to try out your code: it changes nothing.

        Args:
            generation: The generation that the strategy is to make. By default, the next one.
        """
        self.refresh()
        number = self.generations if generation is None else generation
        if not 0 <= number <= self.generations:
            raise DenserError(f"generation must be from 0 to {self.generations}, not {number}.")
        return self._evolution.plan.members.search(number)

    @property
    def misfits(self) -> dict[int, str]:
        """In a branch: the networks of the original run that are not valid here.

        Each key is a network's id in the original run, and its value gives the reason.
        """
        point = self.description.branched_from
        return dict(point.misfits) if point else {}

    def table(self) -> "pd.DataFrame":
        """A DataFrame with one row for each individual: its fitness, size, parents and more."""
        import pandas as pd

        self.refresh()
        table = pd.DataFrame([individual.summary() for individual in self.individuals])
        return table.astype({"fitness": float, "repeats": "Int64"}) if len(table) else table

    def evidence(self, cost: str = "flops") -> "pd.DataFrame":
        """Estimate how much each choice in the grammar changed the fitness.

        Args:
            cost: The measure of a network's cost: "flops" or "parameters".

        Returns:
            A DataFrame with a row for each alternative and each number of the grammar. `effect` is
            what one use of the choice adds to the fitness, after allowing for the other genes and
            for the generation. `cost` is the factor by which the choice changes the network's
            cost. The confidence intervals hold all together with 95% confidence, and each
            `verdict` follows from them.
        """
        self.refresh()
        return self.statistics.evidence(cost).table()

    def proposals(self) -> list[Proposal]:
        """Changes to the grammar that the `evidence` supports. Each one prints as a diff.

        Examples:
            >>> branch = run.branch(grammar=run.proposals()[0].grammar)
        """
        self.refresh()
        widen = not self.description.evaluator.is_table
        return proposals(self.statistics.evidence(), self.grammar, widen)

    # What the run was made from

    @property
    def description(self) -> Description:
        """Everything that was fixed when the run was created."""
        return self._history.description

    @property
    def is_packed(self) -> bool:
        """Whether the run was opened from a `.zip` file. Such a run can only be read."""
        return self.path.suffix.lower() == ".zip"

    def differences(self, grammar: Grammar | None = None, **settings: Any) -> list[str]:
        """List how a grammar and settings differ from this run's.

        Args:
            grammar: The grammar to compare, if any.
            **settings: The settings to compare. Settings that you do not give are not compared.

        Returns:
            One phrase for each difference, such as "the setting population was 12 and is now 20".
        """
        own = self._inputs.evaluator
        return contradictions.differences(self.description, grammar, None, settings, own)

    @property
    def fingerprints(self) -> dict[str, str]:
        """The stored fingerprints of your own functions, by names such as "layer noise".

        A fingerprint is a hash of a function's code, by which the run notices an edit. It is empty
        for a shipped metric, and for the schedule of a strategy that has none of its own.
        """
        return dict(self._history.fingerprints)

    @property
    def edited_code(self) -> list[str]:
        """Which of your own functions have been edited since the run used them.

        The names are those of `fingerprints`, such as "layer noise".
        """
        return [str(part) for part in own_code.edited_parts(self._history)]

    @property
    def compute(self) -> Compute:
        """The current choice of workers and device."""
        return self._inputs.compute

    def train_on(self, workers: Any = None, device: str | None = None) -> None:
        """Train with other `workers` or on another `device` from now on. Both are as for `Run`."""
        self._inputs.compute = self.compute.changed(workers, device)

    @property
    def landscape(self) -> Landscape:
        """The landscape in which the run looks up its scores. Other runs raise an error here."""
        return self._inputs.landscape()

    @property
    def data_name(self) -> str | None:
        """The name of the run's data, or of the data that its landscape was trained on, or None."""
        info = self.description.evaluator
        return self.description.data.name if info.has_data else info.data

    @property
    def data(self) -> Data:
        """The run's data. It is read from its source when it is first needed."""
        return self._inputs.data()

    @property
    def data_trouble(self) -> str:
        """A message if the run's data file has moved or changed, and otherwise an empty text."""
        return self._inputs.data_trouble()

    # Retraining

    def retrain(
        self,
        network: int | Subject | None = None,
        *,
        epochs: int | None = None,
        minutes: float | None = None,
        recipe: str = DEFAULT_RECIPE,
        refit: bool | None = None,
        inherit: bool = False,
        data: Data | str | Path | None = None,
        device: str | None = None,
        seed: int = 0,
        wait: bool = True,
        progress: bool = True,
    ) -> Retraining:
        """Train a network again, on all the training data. The result is a model.

        If the same retraining was interrupted earlier, it continues from its checkpoint. The model
        is kept until you `remove()` it.

        Args:
            network: A network of the run, or its number. By default, the best network. It can also
                be a phenotype, as text or as a file, or "talk" for the network that DENSER's
                authors showed in their talk.
            epochs: How long to train. The default is 10, or more on a small data set. After a
                search with cross-validation, the default is as long as in the search.
            minutes: Plan the training to end in this time.
            recipe: "auto", "modern", "paper", "as-evolved", or a learning unit written out.
            refit: Whether to end by training once more, on the training and validation data
                together. The recipe "auto" does so after cross-validation, and on data that is
                split by time.
            inherit: Start from the weights that the network reached in the search, instead of new
                ones. This needs the run's own data, and weights that are kept: see `has_weights`.
            data: Other data to train on, or the new location of the run's own data.
            device: "cpu", "gpu" or "gpu:N". By default, the run's device.
            seed: Another seed gives other new weights, and another order of the examples.
            wait: With False, the call returns at once, and the training joins the queue of the
                search's workers.
            progress: Whether to show a progress bar while waiting.

        Returns:
            The `Retraining`, with its `validation`, `curve`, `test()`, `predict()` and `model`.
        """
        options = Options(epochs, minutes, recipe, refit, inherit, data, device, wait, progress)
        models = self._models.retrain(self._subjects(network), [seed], options, reuse=False)
        return models.members[0]

    def retrain_many(
        self,
        networks: Sequence[int | Subject] = (),
        *,
        seeds: int = 5,
        seed: int = 0,
        epochs: int | None = None,
        minutes: float | None = None,
        recipe: str = DEFAULT_RECIPE,
        refit: bool | None = None,
        inherit: bool = False,
        data: Data | str | Path | None = None,
        device: str | None = None,
        wait: bool = True,
        progress: bool = True,
    ) -> Ensemble:
        """Retrain one or more networks several times each, from different seeds.

        Repeating the call reuses the finished models, and resumes the interrupted ones.

        Args:
            networks: Networks of the run, their numbers, or phenotypes. By default, the best
                network. The number of networks times `seeds` can be 20 at most.
            seeds: How many models to train from each network.
            seed: The first seed. The others count up from it.
            epochs: As in `retrain`.
            minutes: Plan all the trainings together to end in this time.
            recipe: As in `retrain`.
            refit: As in `retrain`.
            inherit: As in `retrain`.
            data: As in `retrain`.
            device: As in `retrain`.
            wait: As in `retrain`.
            progress: As in `retrain`.

        Returns:
            The models as an `Ensemble`, with its `members`, `spread()`, `validate()` and `test()`.
        """
        options = Options(epochs, minutes, recipe, refit, inherit, data, device, wait, progress)
        subjects = self._subjects(*as_list(networks))
        return self._models.retrain(subjects, range(seed, seed + seeds), options, reuse=True)

    def has_weights(self, individual: int | Individual) -> bool:
        """Whether the search keeps the weights of an `individual`, for `retrain(inherit=True)`."""
        return self._evolution.plan.weights.has(self[individual])

    def estimate_retraining(
        self,
        *networks: int | Subject,
        epochs: int | None = None,
        seeds: int = 1,
        recipe: str = DEFAULT_RECIPE,
        refit: bool | None = None,
        data: Data | str | Path | None = None,
        device: str | None = None,
        wait: bool = True,
    ) -> float:
        """Estimate the seconds that `retrain` or `retrain_many` would take, by timing a few steps.

        `networks`, `epochs`, `seeds`, `recipe`, `refit`, `data`, `device` and `wait` are as in
        those calls. Nothing is stored.
        """
        options = Options(epochs, None, recipe, refit, data=data, device=device, wait=wait)
        return self._models.estimate(self._subjects(*networks), seeds, options)

    def guess_retraining(self, *individuals: int, epochs: int, seeds: int = 1) -> float | None:
        """Estimate how long a retraining would take, from the networks' speed in the search.

        Args:
            *individuals: The numbers of the networks.
            epochs: How long each model would train.
            seeds: How many models would be trained from each network.

        Returns:
            The time in seconds, or None if the search has not trained one of the networks.
        """
        return self._models.guess([self[id] for id in individuals], epochs, seeds)

    @property
    def retrainings(self) -> list[Retraining]:
        """All retrainings that have been started and not removed, beginning with the oldest."""
        return [one for one in self._models.retrainings if one.status != "removed"]

    def retraining(self, id: int) -> Retraining:
        """The retraining with this `id`. The Lab shows `run.retraining(2)` as "Model 2"."""
        return self._models.retraining(id)

    @property
    def tests(self) -> list[StoredTest]:
        """All tests in the order they were made, also those on other data or of removed models."""
        return self._models.tests

    @property
    def result(self) -> RunResult | None:
        """The one model or ensemble that comparisons and the report show for this run.

        You can choose the result with `mark_result`. Otherwise it has the best validation score
        of all that were tested on the run's own data, and is None if nothing was tested. A test
        score never decides which model is the result.
        """
        return self._models.result

    def mark_result(self, trained: Retraining | Ensemble | int | None) -> RunResult | None:
        """Choose the run's `result`. Choose by the validation score, ideally before testing.

        Args:
            trained: A finished retraining or its id, or an ensemble. None removes the mark.

        Returns:
            The run's `result` from now on.
        """
        self._models.mark(trained)
        return self.result

    def program(self, individual: int | Individual | None = None) -> str:
        """Python code that builds a network in plain Keras: the given `individual`, or the best.

        For a control task, the code holds the network's weights, and plays the task with NumPy.
        """
        one, info = (
            self.best if individual is None else self[individual],
            self.description.evaluator,
        )
        return (
            controller_program(one.network, info.name) if info.plays else self._models.program(one)
        )

    def pack(self, file: Path, models: bool = False) -> None:
        """Write the run to a new zip `file`, with the retrained `models` if they are asked for.

        `denser.export(run, "run.zip")` does this too, and can replace an earlier export.
        """
        self._models.pack(file, models)

    @property
    def depends_on(self) -> list[Path]:
        """The run's folder or zip, and the files and folders of all its data."""
        return self._models.jobs.depends_on

    def _subjects(self, *networks: Any) -> list[Subject]:
        """Replace each number by its individual. None, or no network at all, means the best."""
        chosen = [self.best if one is None else one for one in networks or [None]]
        return [
            self[one] if isinstance(one, int | np.integer | Individual) else one for one in chosen
        ]

    # Testing without a retraining: on a landscape, or with evolved weights

    @property
    def lookups(self) -> list[Lookup]:
        """The test scores that `test` has given, in that order."""
        return list(self._lookups.by_phenotype.values())

    def test(self, individual: int | Individual | None = None) -> Lookup:
        """Test a network that needs no retraining.

        On a landscape, this looks its test scores up. With evolved weights, it scores the network
        on the test data, or lets it play 100 episodes that the search never saw.

        Choose the network by its fitness first. Every test is stored, and the run's report says
        how many there were.

        Args:
            individual: An individual or its id. By default it is the best.

        Returns:
            The test result, with the main `score` and all `scores` by name.
        """
        one = self.best if individual is None else self[individual]
        if not self.description.evaluator.tests_networks:
            raise DenserError(
                "Only on a landscape or with evolved weights can a network be tested as it is."
                " Retrain the network, and test the model: run.retrain().test()."
            )
        self._lookups.refresh()
        earlier = self._lookups.by_phenotype.get(one.phenotype)
        return earlier or self._lookups.add(one, self._inputs.evaluator())

    def episode(self, individual: int | Individual | None = None, number: int = 0) -> Episode:
        """In a control task: let a network play one episode of the search again.

        Args:
            individual: An individual or its id. By default it is the best.
            number: Which of the search's episodes to play, from 0 to 19.

        Returns:
            The `Episode`, with its `observations`, `actions`, `rewards` and `total`.
        """
        one = self.best if individual is None else self[individual]
        return self._inputs.task().episode(one.phenotype, number)

    def __repr__(self) -> str:
        best = f", best fitness {self.best.fitness:.4f}" if self._history.best else ""
        return f"<Run {self.path.name}: {counted(self.generations, 'generation')}{best}>"


def as_list(networks: Any) -> list[Any]:
    """Several networks, or one alone, as a list."""
    is_one = isinstance(networks, str) or not isinstance(networks, Iterable)
    return [networks] if is_one else list(networks)
