"""What a strategy is told (members), and what it answers when asked (candidates)."""

from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

from denser.genotype import Change, Genotype


class Member(NamedTuple):
    """An individual that trained successfully. A higher score is better."""

    id: int
    genotype: Genotype
    score: float
    effort: int = 1  # how many budgets of training stand behind the score


class Tournament(NamedTuple):
    entrants: tuple[int, ...]
    winner: int


@dataclass(frozen=True)
class Origin:
    """Provenance: how an individual came to be."""

    kind: Literal["random", "elite", "parent", "bred", "by-hand", "carried", "imported"]
    parents: tuple[int, ...] = ()
    tournaments: tuple[Tournament, ...] = ()
    crossover: Change | None = None
    mutations: tuple[Change, ...] = ()
    redraws: int = 0  # earlier draws for this place that were invalid or too large
    rejections: tuple[str, ...] = ()  # the reasons for the first few of them
    source: str = ""  # for one carried into a branch: where from
    effort: int = 1  # how many budgets of training it is due
    resumes: bool = False  # whether it goes on from its parent's weights

    @property
    def changes(self) -> tuple[Change, ...]:
        return (self.crossover, *self.mutations) if self.crossover else self.mutations

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Origin":
        """The inverse of `dataclasses.asdict`, after a trip through JSON."""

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
        )


class Candidate(NamedTuple):
    genotype: Genotype
    origin: Origin
