"""What goes into a strategy and what comes out of it.

A strategy receives members, which are networks that have been evaluated. It returns candidates,
which are the networks of the next generation. Each candidate has a record of its origin.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple, Protocol

from denser.genotype import Change, Genotype

LOSS = "log-loss"  # the name of the score that settles ties


# The name of a group that a strategy has put a network in, such as a species, an island or a cell.
Group = int | str | tuple[int | str, ...] | None


class Tournament(NamedTuple):
    """A record of one tournament.

    Attributes:
        entrants: The ids of the networks that took part.
        winner: The id of the network that won.
        values: If a key decided instead of the fitness, its value for each of the entrants.
        key: The name of that key, such as "novelty". It is empty for a lambda.
    """

    entrants: tuple[int, ...]
    winner: int
    values: tuple[float | str, ...] = ()
    key: str = ""

    @classmethod
    def from_json(
        cls, entrants: list[int], winner: int, values: Sequence[Any] = (), key: str = ""
    ) -> "Tournament":
        """Rebuild a record from the list that JSON has made of it."""
        return cls(tuple(entrants), winner, tuple(values), key)


@dataclass(frozen=True, eq=False, repr=False)
class Member:
    """An evaluated network, as a strategy sees it.

    Attributes:
        id: The number of the network in the run.
        genotype: Its genes.
        score: Its fitness, with the sign changed if necessary so that higher is always better.
        effort: How many training budgets it has received.
        generation: The generation that it belongs to.
        age: How many generations ago it was made. An unchanged copy has the age of its original.
        phenotype: The network as text.
        layers: Its number of layers.
        parameters: Its number of parameters.
        flops: The operations that it needs for one prediction.
        fitness: Its fitness as it was measured.
        scores: All its scores by name, as they were measured.
        objectives: Its values for the run's objectives, with signs such that higher is better.
        parents: The ids of its parents.
        is_repeat: Whether its result was cached from an identical, earlier network.
        group: The group that the strategy has put it in, or None.
        won: The tournament that has just selected it, if any.
    """

    id: int
    genotype: Genotype
    score: float
    effort: int = 1
    generation: int = 0
    age: int = 0
    phenotype: str = ""
    layers: int = 0
    parameters: int = 0
    flops: int = 0
    fitness: float = 0.0
    scores: Mapping[str, float] = field(default_factory=dict)
    objectives: tuple[float, ...] = ()
    parents: tuple[int, ...] = ()
    is_repeat: bool = False
    group: Group = None
    won: Tournament | None = None

    @property
    def loss(self) -> float | None:
        """Its log-loss on the validation data, which breaks ties in fitness, or None."""
        return self.scores.get(LOSS)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Member) and other.id == self.id

    def __hash__(self) -> int:
        return self.id

    def __repr__(self) -> str:
        return f"<Member {self.id}: score {self.score:.4g}, age {self.age}>"


class Ranked(Protocol):
    """What a ranking needs to know of a network. A `Member` and an `Individual` both have it."""

    @property
    def id(self) -> int: ...
    @property
    def score(self) -> float | None: ...
    @property
    def loss(self) -> float | None: ...
    @property
    def parameters(self) -> int: ...


def rank(network: Ranked) -> tuple[float, ...]:
    """Return a sort key that puts the best `network` first, and those without a fitness last.

    Between networks of equal fitness, the lower loss wins, then the smaller size, and then the
    older network. If no loss was measured, as on a landscape, the older network wins.
    """
    score, loss = network.score, network.loss
    if score is None:
        return math.inf, math.inf, 0, network.id
    if loss is None:
        return -score, math.inf, 0, network.id
    return -score, loss, network.parameters, network.id


@dataclass(frozen=True)
class Origin:
    """A record of how a network was made. The Lab's One child view is drawn from it.

    Attributes:
        kind: The way in which it was made, such as "random", "bred" or "elite".
        parents: The ids of its parents.
        tournaments: The tournaments that selected the parents.
        crossover: The record of its crossover, if it had one.
        mutations: The records of its mutations, in the order in which they were applied.
        redraws: How many earlier attempts were discarded as invalid or too large.
        rejections: The reasons why the first few of those attempts were discarded.
        source: For a network that was copied into a branch, where it came from.
        effort: How many training budgets it is to receive.
        resumes: Whether its training continues from its parent's weights.
        note: A sentence in which the strategy explains its choice.
        expected: The `score` that the strategy predicted for it.
        group: The group that the strategy has put it in, or None.
        state: In the first network of a generation, the strategy's `search.state` as JSON.
    """

    kind: Literal[
        "random", "initial", "known", "elite", "parent", "bred", "built", "by-hand", "carried",
        "imported",
    ]  # fmt: skip
    parents: tuple[int, ...] = ()
    tournaments: tuple[Tournament, ...] = ()
    crossover: Change | None = None
    mutations: tuple[Change, ...] = ()
    redraws: int = 0
    rejections: tuple[str, ...] = ()
    source: str = ""
    effort: int = 1
    resumes: bool = False
    note: str = ""
    expected: float | None = None
    group: Group = None
    state: str = field(default="", repr=False)

    @property
    def changes(self) -> tuple[Change, ...]:
        """The crossover, if there was one, followed by the mutations."""
        return (self.crossover, *self.mutations) if self.crossover else self.mutations

    def to_json(self) -> dict[str, Any]:
        """Return the record as plain data that can be saved."""
        crossover = self.crossover and vars(self.crossover)
        return vars(self) | {"crossover": crossover, "mutations": list(map(vars, self.mutations))}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Origin":
        """Rebuild a record from the `stored` result of `to_json`."""

        def change(fields: dict[str, Any]) -> Change:
            read = Change(**fields)
            cuts = tuple((module, position) for module, position in read.cuts)
            return replace(read, units=tuple(read.units), cuts=cuts)

        read = cls(**stored)
        return replace(  # JSON has only lists, which must become tuples again
            read,
            parents=tuple(stored["parents"]),
            tournaments=tuple(Tournament.from_json(*one) for one in stored["tournaments"]),
            crossover=change(stored["crossover"]) if stored["crossover"] else None,
            mutations=tuple(change(mutation) for mutation in stored["mutations"]),
            rejections=tuple(stored["rejections"]),
            expected=None if read.expected is None else float(read.expected),
            group=tuple(read.group) if isinstance(read.group, list) else read.group,
        )


class Candidate(NamedTuple):
    """A network for the next generation: its genotype, and the record of how it was made."""

    genotype: Genotype
    origin: Origin
