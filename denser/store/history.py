"""The individuals of a run in memory, kept in step with the store."""

import re
import threading
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from denser.errors import DenserError
from denser.search import Candidate
from denser.search.candidate import rank
from denser.store.database import Store, insert
from denser.store.description import Description
from denser.store.individual import Evaluation, Individual
from denser.wording import counted

GATHERING_SECONDS = 0.2  # see `save_if_due`

Row = dict[str, Any]


class History:
    """A run's individuals and their results. Memory is built from the rows that are stored."""

    def __init__(self, store: Store, description: Description) -> None:
        self.store, self.description = store, description
        self.space, self.objective = description.space, description.objective
        self.lock = threading.RLock()
        self.fingerprints: dict[str, str] = {}  # of the user's code, by names like "layer noise"
        self._saved_at: float | None = None  # while results are gathered
        self._unsaved_seconds = 0.0  # the time that the gathered results have taken
        self._forget()

    def _forget(self) -> None:
        self.individuals: list[Individual] = []
        self.generations: list[list[Individual]] = []
        self.first_id: dict[str, int] = {}  # by phenotype
        self.results: dict[str, Evaluation] = {}  # by phenotype: the first that it had
        self.evaluated = 0  # distinct networks that an evaluator has given a result
        self._champions: list[Individual | None] = []  # the best up to each generation
        self._last_evaluation = 0
        self._unsaved: list[tuple[str, Row]] = []

    @property
    def version(self) -> tuple[int, int]:
        """Changes whenever the history does."""
        return len(self.individuals), self._last_evaluation

    @property
    def best(self) -> Individual | None:
        return self._champions[-1] if self._champions else None

    @property
    def pending(self) -> list[Individual]:
        """Those that wait for their result. Only the latest generation can have any."""
        latest = self.generations[-1] if self.generations else []
        return [individual for individual in latest if not individual.evaluations]

    # Reading

    def refresh(self) -> None:
        """Read what has been stored since, by this process or another."""
        with self.lock:
            if self._saved_at is not None:
                return  # this process is the one writer, and memory is ahead
            with self.store.transaction() as database:
                query = "SELECT * FROM {} WHERE id > ? ORDER BY id"
                last_id = len(self.individuals) - 1
                born = database.execute(query.format("individuals"), [last_id]).fetchall()
                results = database.execute(query.format("evaluations"), [self._last_evaluation])
                evaluated = [dict(row) for row in results]
                named = database.execute("SELECT name, fingerprint FROM fingerprints ORDER BY name")
                self.fingerprints = {str(name): str(value) for name, value in named}
            try:
                for row in born:
                    self._take_individual(row)
                for row in evaluated:
                    self._take_evaluation(row)
            except (IndexError, ValueError, TypeError, AttributeError) as error:
                raise DenserError(f"{self.store.file} is damaged: {error}.") from None

    def _take_individual(self, row: Mapping[str, Any]) -> None:
        individual = Individual(row, self)
        if individual.id != len(self.individuals):
            raise ValueError(f"individual {len(self.individuals)} is missing")
        if individual.generation == len(self.generations):
            self.generations.append([individual])
        else:
            self.generations[individual.generation].append(individual)
        self.individuals.append(individual)
        self.first_id.setdefault(individual.phenotype, individual.id)

    def _take_evaluation(self, row: Row) -> None:
        evaluation = Evaluation.from_row(row)
        individual = self.individuals[evaluation.individual]
        if not isinstance(evaluation.fitness, float | None):
            raise ValueError(f"the fitness of individual {individual.id} is not a number")
        individual.evaluations.append(evaluation)
        self._last_evaluation = row["id"]
        if individual.phenotype not in self.results:
            self.results[individual.phenotype] = evaluation
            self.evaluated += evaluation.was_attempted

        champions, generation = self._champions, individual.generation
        champions += [self.best] * (generation + 1 - len(champions))
        rivals = [champions[generation], individual]
        if individual.evaluations[1:]:  # its new result may be worse than its old one
            rivals = [*champions[:generation][-1:], *self.generations[generation]]
        trained = [one for one in rivals if one and one.fitness is not None]
        champions[generation] = min(trained, key=rank, default=None)

    # Writing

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

    def add_generation(self, candidates: Sequence[Candidate]) -> None:
        """Store the next generation, unless a network was added by hand while it was being bred."""
        with self.lock:
            if not self.pending:
                self.add(len(self.generations), candidates)

    def record(self, result: Evaluation) -> None:
        """Store an individual's result."""
        with self.lock:
            self._unsaved_seconds += result.seconds
            self._store("evaluations", [result.row() | {"id": self._last_evaluation + 1}])

    def store_fingerprints(self, fingerprints: Mapping[str, str]) -> None:
        """Record that the run's results are those of the code with these `fingerprints`."""
        with self.lock:
            if fingerprints.items() <= self.fingerprints.items():
                return
            with self.store.transaction(write=True) as database:
                database.executemany(
                    "REPLACE INTO fingerprints VALUES (?, ?)", fingerprints.items()
                )
            self.fingerprints = {**self.fingerprints, **fingerprints}

    def why_no_best(self) -> str:
        """For a run without a fitness: how many networks failed, and the most common reason."""
        failed = [one for one in self.individuals if one.evaluations]
        if not failed:
            return "No network of this run has been trained yet. Evolve it first, or for longer."
        # Reasons that differ only in their numbers, such as two networks' sizes, count as one.
        alike = defaultdict(list)
        for one in failed:
            alike[one.status, re.sub(r"\d[\d.,]*[kMG]?", "", one.reason)].append(one)
        commonest = max(alike.values(), key=len)
        return (
            f"No network of this run has a fitness: {counted(len(failed), 'network')} failed."
            f" The most common reason ({len(commonest)} of {len(failed)}) is that of"
            f" #{commonest[0].id}: {commonest[0].reason}"
        )

    def recount(self) -> None:
        """Correct the sizes of the pending networks: an own layer may be registered anew."""
        for one in self.pending if self.description.own_layers else ():
            network = one.network
            sizes = network.parameters, network.flops
            if not network.fault and sizes != (one.parameters, one.flops):
                with self.lock:
                    self.save()
                    with self.store.transaction(write=True) as database:
                        update = "UPDATE individuals SET parameters = ?, flops = ? WHERE id = ?"
                        database.execute(update, [*map(float, sizes), one.id])
                    one.parameters, one.flops = sizes

    @contextmanager
    def gathering(self) -> Iterator[None]:
        """Commit only in `save_if_due`, since many results take less time than a commit.

        The caller must hold the writer's lock.
        """
        self.refresh()
        self._saved_at = time.monotonic()
        try:
            yield
        finally:
            with self.lock:
                self._saved_at = None
                self.save()

    def _store(self, table: str, rows: Sequence[Row]) -> None:
        self._unsaved += [(table, row) for row in rows]
        if self._saved_at is None:
            self.save()
        for row in rows:
            self._take_individual(row) if table == "individuals" else self._take_evaluation(row)

    def save_if_due(self) -> None:
        """Commit what has been gathered, once a fifth of a second of work or time is at stake."""
        waited = time.monotonic() - (self._saved_at or 0)
        if max(waited, self._unsaved_seconds) >= GATHERING_SECONDS:
            self.save()

    def save(self) -> None:
        """Commit what has been gathered. If that fails, memory goes back to what is stored."""
        with self.lock:
            rows, self._unsaved, self._unsaved_seconds = self._unsaved, [], 0.0
            if not rows:
                return
            try:
                with self.store.transaction(write=True) as database:
                    for table, row in rows:
                        insert(database, table, row)
            except BaseException:
                self._saved_at = None
                if self._is_ahead_of(rows[0]):
                    self._forget()
                self.refresh()
                raise
            if self._saved_at is not None:
                self._saved_at = time.monotonic()

    def _is_ahead_of(self, unsaved: tuple[str, Row]) -> bool:
        table, row = unsaved
        last = len(self.individuals) - 1 if table == "individuals" else self._last_evaluation
        return row["id"] <= last
