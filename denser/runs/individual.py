"""An individual of a run, and its evaluations."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from denser.genotype import Genotype
from denser.network import Network
from denser.search import Candidate, Origin, Space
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

    @property
    def points(self) -> list[Point]:
        return [Point(*point) for point in json.loads(self.curve)]


class Individual:
    """One network of one generation. The elite are copied, so each copy has an id of its own."""

    def __init__(self, row: Mapping[str, Any], space: Space) -> None:
        self.id: int = int(row["id"])
        self.generation: int = int(row["generation"])
        self.position: int = int(row["position"])
        self.phenotype: str = row["phenotype"]
        self.layers: int = int(row["layers"])
        self.parameters: int = int(row["parameters"])
        self.flops: int = int(row["flops"])
        self.evaluations: list[Evaluation] = []
        self.space = space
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
        return Genotype.from_json(json.loads(self._row["genotype"]))

    @cached_property
    def origin(self) -> Origin:
        return Origin.from_json(json.loads(self._row["origin"]))

    @property
    def parents(self) -> tuple[int, ...]:
        return self.origin.parents

    @property
    def network(self) -> Network:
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
    def reason(self) -> str:
        return self.evaluation.reason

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
            "operators": [change.operator for change in self.origin.changes],
            "repeats": self.evaluation.repeats,
            "seconds": self.evaluation.seconds,
            "device": self.evaluation.device,
            "reason": self.reason,
            "phenotype": self.phenotype,
        }

    def __repr__(self) -> str:
        result = self.status if self.fitness is None else f"fitness {self.fitness:.4f}"
        return f"<Individual {self.id} of generation {self.generation}: {result}>"
