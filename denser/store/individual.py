"""An individual of a run, and its evaluations."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any

from denser.errors import DenserError
from denser.genotype import Genotype
from denser.network import Fault, Network
from denser.network.phenotype import has_stem
from denser.search import Candidate, Origin, Space
from denser.search.candidate import LOSS, Group
from denser.store.objective import Objective
from denser.training import Point

if TYPE_CHECKING:
    from denser.store.history import History

NAMES_A_GROUP = re.compile(r'"group":(?!null)')


@dataclass(frozen=True)
class Evaluation:
    """One row of the table `evaluations`; schema.sql explains the columns."""

    individual: int
    status: str
    reason: str = ""
    fitness: float | None = None
    budget: Mapping[str, Any] = field(default_factory=dict)
    seed: int | None = None
    weights: str | None = None
    device: str = ""
    seconds: float = 0.0
    curve: str = "[]"  # as JSON, because a curve is long and is seldom needed; see `points`
    repeats: int | None = None
    scores: Mapping[str, float] = field(default_factory=dict)
    inherited: Mapping[int, int | None] = field(default_factory=dict)

    def row(self) -> dict[str, Any]:
        """Its columns, for the store."""
        mappings = {"budget": self.budget, "scores": self.scores, "inherited": self.inherited}
        return vars(self) | {name: json.dumps(mapping) for name, mapping in mappings.items()}

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Evaluation":
        """The inverse of `row`."""
        fields = {name: value for name, value in row.items() if name != "id"}
        fields["budget"] = dict(json.loads(row["budget"]))
        fields["scores"] = {name: float(n) for name, n in json.loads(row["scores"]).items()}
        fields["inherited"] = {int(n): id for n, id in json.loads(row["inherited"]).items()}
        return cls(**fields)

    @property
    def was_attempted(self) -> bool:
        """Whether an evaluator worked on it. An invalid or too large network costs nothing."""
        return self.status not in ("invalid", "too-large")

    @property
    def effort(self) -> int:
        """How many training budgets the network has had in all."""
        return self.budget.get("effort", 1)

    @property
    def points(self) -> list[Point]:
        """Its learning curve."""
        return [Point(*point) for point in json.loads(self.curve)]


@lru_cache(maxsize=1024)
def read_genotype(text: str) -> Genotype:
    """A stored genotype. A search reads the recent ones again and again."""
    return Genotype.from_json(json.loads(text))


class Individual:
    """One network of one generation. `run[12]` is the individual that the Lab calls network #12.

    An elite is copied into the next generation, and each copy is an individual with its own id.
    An individual has the attributes of a strategy's `Member` too, so the same code works on both.

    Attributes:
        id: Its number in the run, from 0.
        generation: The number of its generation, from 0.
        phenotype: Its layers and its training settings, as text.
        layers: Its number of layers.
        parameters: Its number of trainable parameters.
        flops: The number of floating-point operations that it needs for one prediction.
        evaluations: Its results. With racing or another schedule it can have several, and then
            the latest one counts.
    """

    def __init__(self, row: Mapping[str, Any], history: "History") -> None:
        self.id: int = int(row["id"])
        self.generation: int = int(row["generation"])
        self.position: int = int(row["position"])
        self.phenotype: str = row["phenotype"]
        self.layers: int = int(row["layers"])
        self.parameters: int = int(row["parameters"])
        self.flops: int = int(row["flops"])
        self.evaluations: list[Evaluation] = []
        self.space, self.objective, self._history = history.space, history.objective, history
        self._row = row  # its JSON is parsed when needed: a run can hold 100,000 of these

    @staticmethod
    def row(candidate: Candidate, space: Space, **place: int) -> dict[str, Any]:
        """The database row that stores a new individual. denser calls this itself.

        Args:
            candidate: The genotype and its origin.
            space: The run's search space.
            **place: The individual's `id`, `generation` and `position` in that generation.
        """
        network = space.outline(candidate.genotype)
        return place | {
            "genotype": json.dumps(candidate.genotype.to_json(), separators=(",", ":")),
            "origin": json.dumps(candidate.origin.to_json(), separators=(",", ":")),
            "phenotype": network.phenotype,
            "layers": network.layers,
            "parameters": float(network.parameters),
            "flops": float(network.flops),
        }

    @property
    def genotype(self) -> Genotype:
        """Its genotype: the units and genes that evolution works on."""
        with self._reading():
            return read_genotype(self._row["genotype"])

    @cached_property
    def origin(self) -> Origin:
        """How it was made: its parents, their tournaments, and the operators that were applied."""
        with self._reading():
            return Origin.from_json(json.loads(self._row["origin"]))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (LookupError, ValueError, TypeError, AttributeError, StopIteration, RecursionError):
            raise DenserError(f"The run is damaged: network #{self.id} cannot be read.") from None

    @property
    def parents(self) -> tuple[int, ...]:
        """The ids of its parents."""
        return self.origin.parents

    @property
    def group(self) -> Group:
        """The group that the strategy has put it in, such as its species, or None."""
        # The Lab asks every individual, so the stored origin is parsed only if it names a group.
        return self.origin.group if NAMES_A_GROUP.search(str(self._row["origin"])) else None

    @cached_property
    def original(self) -> "Individual":
        """The individual of which it is an unchanged copy, or itself if it is not a copy."""
        earlier = self
        while earlier.origin.kind in ("elite", "parent") and earlier.id:
            earlier = self._history.individuals[min(earlier.parents[0], earlier.id - 1)]
            if "original" in vars(earlier):  # It is cached, so we need not follow a long line.
                return earlier.original
        return earlier

    @property
    def age(self) -> int:
        """How many generations ago it was made, as the strategy will see it at its next call."""
        return len(self._history.generations) - self.original.generation

    @property
    def network(self) -> Network:
        """Its decoded `Network`, with the shape and cost of each layer. A notebook draws it."""
        with self._reading():
            return self.space.network(self.genotype)

    @property
    def frozen_parameters(self) -> int:
        """The number of parameters in its pretrained stem, or 0 if it has none."""
        return self.network.frozen_parameters if has_stem(self.phenotype) else 0

    @property
    def trained_flops(self) -> int:
        """Its FLOPs without those of a frozen stem. They decide its training budget."""
        return self.network.trained_flops if has_stem(self.phenotype) else self.flops

    @property
    def fault(self) -> Fault | None:
        """Why it cannot be evaluated, if it is invalid or too large. Otherwise it is None."""
        with self._reading():
            return self.space.fault(self.genotype)

    @property
    def evaluation(self) -> Evaluation:
        """Its latest evaluation, which is the one that counts."""
        return self.evaluations[-1] if self.evaluations else Evaluation(self.id, "pending")

    @property
    def status(self) -> str:
        """`ok`, `pending` before its evaluation, or a kind of failure, such as `invalid`."""
        return self.evaluations[-1].status if self.evaluations else "pending"

    @property
    def fitness(self) -> float | None:
        """Its score on the validation data. It is None unless the status is `ok`."""
        return self.evaluations[-1].fitness if self.evaluations else None

    @property
    def score(self) -> float | None:
        """Its fitness, with the sign changed if necessary so that higher is always better."""
        return None if (fitness := self.fitness) is None else self.objective.score(fitness)

    @property
    def loss(self) -> float | None:
        """Its log-loss on the validation data, which breaks ties in fitness, or None."""
        return self.evaluation.scores.get(LOSS)

    @property
    def objectives(self) -> tuple[float, ...]:
        """Its values for the run's objectives, with signs such that higher is better."""
        return self.objectives_in(self.evaluation)

    def objectives_in(self, result: Evaluation) -> tuple[float, ...]:
        """Its `objectives` after one of its evaluations (`result`). A failure has none."""
        objectives = self._history.description.objectives or (self.objective,)
        measured = objectives if result.fitness is not None else ()
        return tuple(one.score(self.value(one, result) or 0) for one in measured)

    @property
    def effort(self) -> int:
        """How many training budgets it has received."""
        return self.evaluation.effort

    @property
    def is_repeat(self) -> bool:
        """Whether its result was cached from an identical, earlier network."""
        return self.evaluation.repeats is not None

    @property
    def expected(self) -> float | None:
        """The fitness that the strategy predicted for it, or None if the strategy made no guess."""
        score = self.origin.expected
        return None if score is None else self.objective.score(score)

    @property
    def shown(self) -> str:
        """Its fitness as the Lab shows it, such as "83.5%", or its status if it has no fitness."""
        return self.objective.show(self.fitness) or self.status

    @property
    def reason(self) -> str:
        """Why it failed, or why it had less training than other networks. It may be empty."""
        return self.evaluation.reason

    @property
    def inherited(self) -> dict[int, int | None]:
        """The layers that started from a parent's weights, in a run with `inherit=True`.

        Each key is the index of a layer, and its value is the id of that parent. The value is None
        if the parent belongs to the run from which this one was branched.
        """
        return dict(self.evaluations[0].inherited) if self.evaluations else {}

    @property
    def scores(self) -> dict[str, float]:
        """All of its scores on the validation data, by name. The fitness is one of them."""
        return dict(self.evaluation.scores)

    def value(self, objective: Objective, result: Evaluation | None = None) -> float | None:
        """Its value for one objective, or None if that has not been measured.

        Args:
            objective: A score, or a size such as the number of parameters.
            result: The evaluation to take a score from. By default it is the latest.
        """
        if objective.is_size:
            return getattr(self, objective.name)
        result = result or self.evaluation
        if objective.name == self.objective.name:
            return result.fitness
        return result.scores.get(objective.name)

    def summary(self) -> dict[str, Any]:
        """Its row in `run.table()`, as a dictionary."""
        row = {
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
            "inherited_layers": len(self.inherited),
            "seconds": round(sum(evaluation.seconds for evaluation in self.evaluations), 3),
            "device": self.evaluation.device,
            "reason": self.reason,
            "phenotype": self.phenotype,
        }
        row |= {} if self.expected is None else {"expected": self.expected}
        row |= {} if self.group is None else {"group": self.group}
        row |= {"note": self.origin.note} if self.origin.note else {}
        others = {name: v for name, v in self.scores.items() if name != self.objective.name}
        return row | {f"score_{name}" if name in row else name: v for name, v in others.items()}

    def __repr__(self) -> str:
        result = self.status if self.fitness is None else f"fitness {self.fitness:.4f}"
        return f"<Individual {self.id} of generation {self.generation}: {result}>"
