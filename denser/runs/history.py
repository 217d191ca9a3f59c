"""The individuals of a run in memory, kept in step with the store."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import NamedTuple

from denser.errors import DenserError
from denser.runs.description import Description
from denser.runs.individual import Evaluation, Individual
from denser.runs.store import Store, insert
from denser.search import Candidate, es


class Assignment(NamedTuple):
    """A training that is due."""

    individual: Individual
    effort: int  # the budgets that it will then have had
    start: Individual | None  # whose weights it goes on from

    @property
    def is_plain(self) -> bool:
        """Whether an earlier result of the same network will do in its place."""
        return self.effort == 1 and self.individual.origin.kind != "parent"


class History:
    """Everything is written to the store first and then read back, so the two cannot differ."""

    def __init__(self, store: Store, description: Description) -> None:
        self.store = store
        self.space = description.space
        self.objective = description.objective
        self.individuals: list[Individual] = []
        self.generations: list[list[Individual]] = []
        self.first_result: dict[str, Evaluation] = {}  # by phenotype
        self._champions: list[Individual | None] = []  # the best up to each generation
        self.description = description
        self.lock = threading.RLock()
        self._last_evaluation = 0
        self._rivals: tuple[object, dict[int, int]] = None, {}

    @property
    def version(self) -> tuple[int, int]:
        """Changes whenever the history does."""
        return len(self.individuals), self._last_evaluation

    def refresh(self) -> None:
        """Read what has been stored since, by this process or another."""
        with self.lock:
            with self.store.transaction() as database:
                query = "SELECT * FROM {} WHERE id > ? ORDER BY id"
                last_id = len(self.individuals) - 1
                born = database.execute(query.format("individuals"), [last_id]).fetchall()
                results = database.execute(query.format("evaluations"), [self._last_evaluation])
                evaluated = [dict(row) for row in results]
            try:
                for row in born:
                    self._take_individual(Individual(row, self.space, self.objective))
                for fields in evaluated:
                    number = fields.pop("id")
                    self._take_evaluation(Evaluation(**fields))
                    self._last_evaluation = number
            except (IndexError, ValueError, TypeError) as error:
                raise DenserError(f"{self.store.file} is damaged: {error}.") from None

    def _take_individual(self, individual: Individual) -> None:
        if individual.id != len(self.individuals):
            raise ValueError(f"individual {len(self.individuals)} is missing")
        if individual.generation == len(self.generations):
            self.generations.append([individual])
        else:
            self.generations[individual.generation].append(individual)
        self.individuals.append(individual)

    def _take_evaluation(self, evaluation: Evaluation) -> None:
        individual = self.individuals[evaluation.individual]
        if not isinstance(evaluation.fitness, float | None):
            raise ValueError(f"the fitness of individual {individual.id} is no number")
        individual.evaluations.append(evaluation)
        self.first_result.setdefault(individual.phenotype, evaluation)

        champions, generation = self._champions, individual.generation
        champions += [self.best] * (generation + 1 - len(champions))
        rivals = [champions[generation], individual]
        if individual.evaluations[1:]:  # its new result may be worse than its old one
            rivals = [*champions[:generation][-1:], *self.generations[generation]]
        trained = [one for one in rivals if one and one.fitness is not None]
        champions[generation] = min(trained, key=self.rank, default=None)

    @property
    def best(self) -> Individual | None:
        return self._champions[-1] if self._champions else None

    def rank(self, individual: Individual) -> tuple[bool, float, int]:
        """Sorts the best first, the older first among equals, and those without a fitness last."""
        fitness = individual.fitness
        return fitness is None, -self.objective.score(fitness or 0), individual.id

    @property
    def pending(self) -> list[Individual]:
        """Those that wait for their result. Only the latest generation can have any."""
        latest = self.generations[-1] if self.generations else []
        return [individual for individual in latest if not individual.evaluations]

    @property
    def assignments(self) -> list[Assignment]:
        """The trainings that the latest generation still needs, one round at a time."""
        if pending := self.pending:
            return [self._first_training(individual) for individual in pending]
        if self.description.settings.strategy != "es" or not self.generations:
            return []
        if self._rivals[0] != self.version:
            version, latest = self.version, list(self.generations[-1])
            members = [member for one in latest if one.evaluations and (member := one.member(0))]
            self._rivals = version, es.rivals(members)
        rivals = ((self.individuals[id], effort) for id, effort in self._rivals[1].items())
        return [Assignment(one, effort, one) for one, effort in rivals if not one.evaluations[1:]]

    def _first_training(self, individual: Individual) -> Assignment:
        origin = individual.origin
        start = self.individuals[origin.parents[0]] if origin.resumes else None
        return Assignment(individual, origin.effort, start)

    def add(self, generation: int, candidates: Sequence[Candidate]) -> list[Individual]:
        """Store the candidates together, as a new generation or as more of the latest."""
        with self.lock:
            first = len(self.individuals)
            before = len(self.generations[generation]) if generation < len(self.generations) else 0
            rows = [
                Individual.row(
                    c, self.space, id=first + n, generation=generation, position=before + n
                )
                for n, c in enumerate(candidates)
            ]
            self._store("individuals", rows)
            return self.individuals[first:]

    def record(self, evaluations: Iterable[Evaluation]) -> None:
        self._store("evaluations", [asdict(evaluation) for evaluation in evaluations])

    def _store(self, table: str, rows: Sequence[dict]) -> None:
        if rows:
            with self.store.transaction(write=True) as database:
                for row in rows:
                    insert(database, table, row)
            self.refresh()
