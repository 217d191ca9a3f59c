"""The calls of a run that only read it."""

from typing import TYPE_CHECKING

from denser.analysis.proposals import Proposal, proposals
from denser.errors import DenserError
from denser.evaluation import Lookup
from denser.retraining import Retraining
from denser.runs.stored import StoredRun
from denser.store.individual import Individual
from denser.wording import counted

if TYPE_CHECKING:
    import pandas as pd


class ReadingCalls(StoredRun):
    """The part of `Run` that needs neither workers, nor TensorFlow, nor the user's code."""

    @property
    def generations(self) -> int:
        """The number of finished generations. If it is 3, generations 0, 1 and 2 are finished."""
        return self._evolution.complete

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

    def __getitem__(self, which: int | Individual) -> Individual:
        """`run[7]` is the individual with the id 7."""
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
        return self._history.rank(individual)

    def fittest(self, count: int | None = None) -> list[Individual]:
        """The distinct networks with the best fitness, beginning with the best.

        Args:
            count: How many to return. By default, all that have a fitness.
        """
        firsts = (self[result.individual] for result in list(self._history.results.values()))
        return sorted((one for one in firsts if one.status == "ok"), key=self.rank)[:count]

    @property
    def front(self) -> list[Individual]:
        """The Pareto front: the individuals with the best trade-offs, beginning with the fittest.

        In a run with only one objective, the trade-off is between fitness and parameters.
        """
        return self.statistics.front()

    @property
    def retrainings(self) -> list[Retraining]:
        """All retrainings that have been started and not removed, beginning with the oldest."""
        return [one for one in [*self._retrainer.retrainings.values()] if one.status != "removed"]

    @property
    def lookups(self) -> list[Lookup]:
        """In a run on a landscape: the test scores that `test` has looked up, in that order."""
        return list(self._lookups.by_phenotype.values())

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
        widen = self.description.evaluator.kind != "landscape"
        return proposals(self.statistics.evidence(), self.grammar, widen)

    def __repr__(self) -> str:
        best = f", best fitness {self.best.fitness:.4f}" if self._history.best else ""
        return f"<Run {self.path.name}: {counted(self.generations, 'generation')}{best}>"
