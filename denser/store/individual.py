"""An individual of a run, and its evaluations."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from denser.errors import DenserError
from denser.genotype import Genotype
from denser.network import Network
from denser.search import Candidate, Member, Origin, Space
from denser.store.description import Objective
from denser.training import Point


@dataclass(frozen=True)
class Evaluation:
    """One row of the table `evaluations`; schema.sql explains the columns."""

    individual: int
    status: str
    reason: str = ""
    fitness: float | None = None
    budget: str = "{}"
    seed: int | None = None
    weights: str | None = None
    device: str = ""
    seconds: float = 0.0
    curve: str = "[]"
    repeats: int | None = None

    @cached_property
    def effort(self) -> int:
        """How many budgets of training stand behind it."""
        return json.loads(self.budget).get("effort", 1)

    @property
    def points(self) -> list[Point]:
        return [Point(*point) for point in json.loads(self.curve)]


class Individual:
    """One network of one generation. The elite are copied, so each copy has an id of its own."""

    def __init__(self, row: Mapping[str, Any], space: Space, objective: Objective) -> None:
        self.id: int = int(row["id"])
        self.generation: int = int(row["generation"])
        self.position: int = int(row["position"])
        self.phenotype: str = row["phenotype"]
        self.layers: int = int(row["layers"])
        self.parameters: int = int(row["parameters"])
        self.flops: int = int(row["flops"])
        self.evaluations: list[Evaluation] = []
        self.space, self.objective = space, objective
        self._row = row  # its JSON is parsed when needed: a run can hold 100,000 of these

    @staticmethod
    def row(candidate: Candidate, space: Space, **place: int) -> dict[str, Any]:
        network = space.network(candidate.genotype)
        return place | {
            "genotype": json.dumps(candidate.genotype.to_json(), separators=(",", ":")),
            "origin": json.dumps(asdict(candidate.origin), separators=(",", ":")),
            "phenotype": str(network.phenotype),
            "layers": len(network.layers),
            "parameters": float(network.parameters),
            "flops": float(network.flops),
        }

    @property
    def genotype(self) -> Genotype:
        with self._reading():
            return Genotype.from_json(json.loads(self._row["genotype"]))

    @cached_property
    def origin(self) -> Origin:
        with self._reading():
            return Origin.from_json(json.loads(self._row["origin"]))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (LookupError, ValueError, TypeError, AttributeError, StopIteration, RecursionError):
            raise DenserError(f"The run is damaged: individual {self.id}.") from None

    @property
    def parents(self) -> tuple[int, ...]:
        return self.origin.parents

    @property
    def network(self) -> Network:
        with self._reading():
            return self.space.network(self.genotype)

    @property
    def evaluation(self) -> Evaluation:
        """The one that counts: the latest."""
        return self.evaluations[-1] if self.evaluations else Evaluation(self.id, "pending")

    @property
    def status(self) -> str:
        """`ok`, `pending`, or the kind of failure."""
        return self.evaluations[-1].status if self.evaluations else "pending"

    @property
    def fitness(self) -> float | None:
        return self.evaluations[-1].fitness if self.evaluations else None

    @property
    def shown(self) -> str:
        """Its fitness as text, or else its status."""
        return self.objective.show(self.fitness) or self.status

    @property
    def reason(self) -> str:
        return self.evaluation.reason

    def model_name(self, evaluation: int = -1) -> str:
        """The file in which the `es` strategy keeps the weights that an evaluation ended with."""
        number = evaluation if evaluation >= 0 else len(self.evaluations) + evaluation
        return f"individual-{self.id}-{number}.keras"

    def member(self, evaluation: int = -1) -> Member | None:
        """As a strategy sees it after one of its evaluations; None if that one failed."""
        result = self.evaluations[evaluation]
        if result.fitness is None:
            return None
        return Member(self.id, self.genotype, self.objective.score(result.fitness), result.effort)

    def summary(self) -> dict[str, Any]:
        """Its row in `run.table()`."""
        return {
            "id": self.id,
            "generation": self.generation,
            "status": self.status,
            "fitness": self.fitness,
            "layers": self.layers,
            "parameters": self.parameters,
            "flops": self.flops,
            "origin": self.origin.kind,
            "parents": list(self.parents),
            "parents_inferred": self.origin.kind == "imported" and bool(self.parents),
            "operators": [change.operator for change in self.origin.changes],
            "repeats": self.evaluation.repeats,
            "effort": self.evaluation.effort,
            "seconds": round(sum(evaluation.seconds for evaluation in self.evaluations), 3),
            "device": self.evaluation.device,
            "reason": self.reason,
            "phenotype": self.phenotype,
        }

    def __repr__(self) -> str:
        result = self.status if self.fitness is None else f"fitness {self.fitness:.4f}"
        return f"<Individual {self.id} of generation {self.generation}: {result}>"
