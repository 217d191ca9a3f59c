"""What a strategy is told (members), and what it answers when asked (candidates)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from denser.genotype import Change, Genotype

LOSS = "log-loss"  # the name of the score that settles ties


class Tournament(NamedTuple):
    """The ids of those who met, and of the one who won."""

    entrants: tuple[int, ...]
    winner: int


@dataclass(frozen=True, eq=False, repr=False)
class Member:
    """An individual that has a result, as a strategy sees it."""

    id: int
    genotype: Genotype
    score: float  # its fitness, turned so that higher is always better
    effort: int = 1  # how many budgets of training stand behind the score
    generation: int = 0
    age: int = 0  # 1 in the generation after its birth. A kept copy has its original's age.
    phenotype: str = ""
    layers: int = 0
    parameters: int = 0
    flops: int = 0
    fitness: float = 0.0  # as it was measured
    scores: Mapping[str, float] = field(
        default_factory=dict
    )  # all named scores, as they were measured
    objectives: tuple[float, ...] = ()  # the run's objectives, turned so that higher is better
    parents: tuple[int, ...] = ()
    is_repeat: bool = False  # whether it took over the result of an equal, earlier network
    won: Tournament | None = None  # the tournament that has just chosen it

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Member) and other.id == self.id

    def __hash__(self) -> int:
        return self.id

    def __repr__(self) -> str:
        return f"<Member {self.id}: score {self.score:.4g}, age {self.age}>"


def tie_break(loss: float | None, parameters: int) -> tuple[float, int]:
    """Of equally fit networks, that with the lower loss is better, and then the smaller.

    Where no loss was measured, as on a landscape, they stay equal.
    """
    return (math.inf, 0) if loss is None else (loss, parameters)


def rank(member: Member) -> tuple[float, ...]:
    """Sorts the best first: by score, then by `tie_break`, and then the older first."""
    return -member.score, *tie_break(member.scores.get(LOSS), member.parameters), member.id


@dataclass(frozen=True)
class Origin:
    """Provenance: how an individual came to be."""

    kind: Literal[
        "random", "initial", "elite", "parent", "bred", "built", "by-hand", "carried", "imported"
    ]
    parents: tuple[int, ...] = ()
    tournaments: tuple[Tournament, ...] = ()
    crossover: Change | None = None
    mutations: tuple[Change, ...] = ()
    redraws: int = 0  # earlier draws for this place that were invalid or too large
    rejections: tuple[str, ...] = ()  # the reasons for the first few of them
    source: str = ""  # for one carried into a branch: where from
    effort: int = 1  # how many budgets of training it is due
    resumes: bool = False  # whether it goes on from its parent's weights
    note: str = ""  # a sentence from the strategy on why it is here
    expected: float | None = None  # the `score` that the strategy expects of it

    @property
    def changes(self) -> tuple[Change, ...]:
        return (self.crossover, *self.mutations) if self.crossover else self.mutations

    def to_json(self) -> dict[str, Any]:
        """Plain data for the store."""
        crossover = self.crossover and vars(self.crossover)
        return vars(self) | {"crossover": crossover, "mutations": list(map(vars, self.mutations))}

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Origin":
        """The inverse of `to_json`, after a trip through JSON."""

        def change(fields: dict[str, Any]) -> Change:
            return replace(Change(**fields), units=tuple(fields["units"]))

        return cls(
            kind=stored["kind"],
            parents=tuple(stored["parents"]),
            tournaments=tuple(Tournament(tuple(ids), won) for ids, won in stored["tournaments"]),
            crossover=change(stored["crossover"]) if stored["crossover"] else None,
            mutations=tuple(change(mutation) for mutation in stored["mutations"]),
            redraws=stored["redraws"],
            rejections=tuple(stored["rejections"]),
            source=stored["source"],
            effort=stored["effort"],
            resumes=stored["resumes"],
            note=stored.get("note", ""),
            expected=None if stored.get("expected") is None else float(stored["expected"]),
        )


class Candidate(NamedTuple):
    """A network for the next generation, with the record of how it came to be."""

    genotype: Genotype
    origin: Origin
