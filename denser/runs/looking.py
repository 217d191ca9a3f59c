"""The calls of a run that only read it."""

from typing import TYPE_CHECKING

from denser.analysis.proposals import Proposal, proposals
from denser.errors import DenserError
from denser.evaluation import Lookup
from denser.retraining import Retraining
from denser.runs.stored import StoredRun
from denser.store.individual import Individual

if TYPE_CHECKING:
    import pandas as pd


class ReadingCalls(StoredRun):
    """The part of `Run` that needs neither workers, nor TensorFlow, nor the user's code."""

    @property
    def generations(self) -> int:
        """How many are complete."""
        return self._evolution.complete

    @property
    def latest_generation(self) -> int:
        """The number of the latest generation, complete or not; -1 before the first."""
        return len(self._history.generations) - 1

    @property
    def evaluations(self) -> int:
        """How many distinct networks have a result. Invalid and too large ones do not count."""
        return self._history.evaluated

    @property
    def version(self) -> tuple[object, ...]:
        """A value that changes whenever the individuals or their results do, for caches."""
        return self.description.uid, *self._history.version

    @property
    def individuals(self) -> list[Individual]:
        """All of them, in the order of their ids."""
        return list(self._history.individuals)

    @property
    def pending(self) -> list[Individual]:
        """Those that wait for their first result."""
        return self._history.pending

    def population(self, generation: int = -1) -> list[Individual]:
        """The individuals of one `generation`; by default the latest, complete or not."""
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
                raise DenserError(f"Individual {which.id} belongs to another run.")
            return which
        if not 0 <= which < len(self._history.individuals):
            last = len(self._history.individuals) - 1
            raise DenserError(f"There is no individual {which}. The ids go from 0 to {last}.")
        return self._history.individuals[which]

    __iter__ = None  # iterate over `individuals`

    @property
    def best(self) -> Individual:
        """The fittest individual. Before there is one, this raises; `best_so_far` does not."""
        if self._history.best is None:
            raise DenserError(self._history.why_no_best())
        return self._history.best

    @property
    def best_so_far(self) -> Individual | None:
        """The fittest individual, or None while none has a fitness."""
        return self._history.best

    def rank(self, individual: Individual) -> tuple[float, ...]:
        """A key for `sorted` that puts the fittest `individual` first, and failures last."""
        return self._history.rank(individual)

    def fittest(self, count: int | None = None) -> list[Individual]:
        """The `count` fittest distinct networks, or all that have a fitness, the fittest first."""
        firsts = (self[result.individual] for result in list(self._history.results.values()))
        return sorted((one for one in firsts if one.status == "ok"), key=self.rank)[:count]

    @property
    def front(self) -> list[Individual]:
        """The Pareto front: those that no other beats in all objectives, the fittest first.

        A run with one objective trades its fitness off against its parameters here.
        """
        return self.statistics.front()

    @property
    def retrainings(self) -> list[Retraining]:
        """All that were begun, the oldest first, without those that were removed."""
        return [one for one in [*self._retrainer.retrainings.values()] if one.status != "removed"]

    @property
    def lookups(self) -> list[Lookup]:
        """On a landscape: the networks that `test` has looked up, in that order."""
        return list(self._lookups.by_phenotype.values())

    @property
    def misfits(self) -> dict[int, str]:
        """In a branch: the old run's individuals that could not come along, and why."""
        point = self.description.branched_from
        return dict(point.misfits) if point else {}

    def table(self) -> "pd.DataFrame":
        """A DataFrame with one row for each individual."""
        import pandas as pd

        self.refresh()
        table = pd.DataFrame([individual.summary() for individual in self.individuals])
        return table.astype({"fitness": float, "repeats": "Int64"}) if len(table) else table

    def evidence(self, cost: str = "flops") -> "pd.DataFrame":
        """What the run says of its grammar: a DataFrame with a row for each alternative and number.

        `effect` is what one use of the choice adds to the fitness, with the other genes and the
        generation allowed for. `cost` is the factor by which it changes the network's cost. All
        their intervals hold together with 95% confidence, and the `verdict` follows from them.

        Args:
            cost: "flops" or "parameters".
        """
        self.refresh()
        return self.statistics.evidence(cost).table()

    def proposals(self) -> list[Proposal]:
        """The edits of the grammar that the `evidence` supports. Each prints as a diff.

        Example:
            >>> branch = run.branch(grammar=run.proposals()[0].grammar)
        """
        self.refresh()
        widen = self.description.evaluator.kind != "landscape"
        return proposals(self.statistics.evidence(), self.grammar, widen)

    def __repr__(self) -> str:
        best = f", best fitness {self.best.fitness:.4f}" if self._history.best else ""
        return f"<Run {self.path.name}: {self.generations} generations{best}>"
