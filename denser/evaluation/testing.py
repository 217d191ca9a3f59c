"""Tests of networks that need no retraining: on a landscape, or with their evolved weights."""

import json
from typing import NamedTuple

from denser.errors import DenserError
from denser.evaluation.evaluator import Evaluator
from denser.store.database import insert
from denser.store.history import History
from denser.store.individual import Individual


class Lookup(NamedTuple):
    """The test scores of one network, as `run.test` gives them."""

    individual: Individual
    scores: dict[str, float]  # by name

    @property
    def score(self) -> float:
        """The test score by the run's fitness."""
        return self.scores[self.individual.objective.name]

    def __repr__(self) -> str:
        one, objective = self.individual, self.individual.objective
        return f"<#{one.id}: test {objective.title} {objective.show(self.score)}>"


class Lookups:
    """A run's tests of its networks. They are stored, so that a hand-in shows how many it took."""

    def __init__(self, history: History) -> None:
        self.history = history
        self.by_phenotype: dict[str, Lookup] = {}

    def refresh(self) -> None:
        if not self.history.description.evaluator.tests_networks:
            return
        with self.history.store.transaction() as database:
            rows = database.execute("SELECT individual, scores FROM lookups ORDER BY id").fetchall()
        self.history.refresh()
        try:
            for id, text in rows:
                one = self.history.individuals[id]
                scores = {name: float(score) for name, score in json.loads(text).items()}
                self.by_phenotype.setdefault(one.phenotype, Lookup(one, scores))
        except (LookupError, ValueError, TypeError, AttributeError):
            raise DenserError(
                f"{self.history.store.file} is damaged: its tests cannot be read."
            ) from None

    def add(self, one: Individual, evaluator: Evaluator) -> Lookup:
        """Test an individual, and store the result."""
        scores = {} if one.fitness is None else evaluator.test(one.phenotype)
        if one.objective.name not in scores:
            name = evaluator.info.name
            why = f"it is {one.status}" if one.fitness is None else f"{name} records none"
            raise DenserError(f"#{one.id} has no test score: {why}.")
        self.history.save()
        with self.history.store.transaction(write=True) as database:
            insert(database, "lookups", {"individual": one.id, "scores": json.dumps(scores)})
        self.refresh()
        return self.by_phenotype[one.phenotype]
