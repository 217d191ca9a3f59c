"""The individuals of a run in memory, kept in step with the store."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from typing import NamedTuple

from denser.errors import DenserError
from denser.search import Candidate, es, racing
from denser.store.database import Store, insert
from denser.store.description import Description
from denser.store.individual import Evaluation, Individual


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
        self.results: dict[str, Evaluation] = {}  # by phenotype: what a repeat takes over
        self._champions: list[Individual | None] = []  # the best up to each generation
        self.description = description
        self.lock = threading.RLock()
        self._last_evaluation = 0
        self._second_round: tuple[object, list[Assignment]] = None, []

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
        self.results.setdefault(individual.phenotype, evaluation)
        if self.description.settings.racing > 1 and individual.evaluations[1:]:  # its final
            self.results[individual.phenotype] = evaluation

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
        if self._second_round[0] != self.version:
            self._second_round = self.version, self._after_first_round()
        return [due for due in self._second_round[1] if not due.individual.evaluations[1:]]

    def _after_first_round(self) -> list[Assignment]:
        """Under `es`, rivals go on from their weights. A race's finalists start afresh."""
        settings, everyone = self.description.settings, self.individuals
        is_es = settings.strategy == "es"
        if not self.generations or not (is_es or settings.racing > 1):
            return []
        trained = [one for one in list(self.generations[-1]) if one.evaluations]
        members = [member for one in trained if (member := one.member(0))]
        if is_es:
            rivals = es.rivals(members).items()
            return [Assignment(everyone[id], effort, everyone[id]) for id, effort in rivals]
        new = [
            m for m in members if m.effort == 1 and everyone[m.id].evaluations[0].repeats is None
        ]
        finalists = racing.finalists(new, settings.racing).items()
        return [Assignment(everyone[id], effort, None) for id, effort in finalists]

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
