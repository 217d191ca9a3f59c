"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan, 2002), with DENSER's operators.

With several objectives, such as a high accuracy and few parameters, there is no single best
network. NSGA-II compares two networks in two steps:

1. The network on the better Pareto front wins (see `pareto.fronts`).
2. On the same front, the network with the larger crowding distance wins (see `pareto.crowding`).
   This keeps the population spread out along the front.

That comparison decides which networks survive, and which survivors win the tournaments. A
generation holds `population` children, together with the survivors of the generation before.
"""

from collections.abc import Sequence
from typing import NamedTuple

from denser.genotype import CROSSOVERS, MUTATIONS
from denser.search import pareto
from denser.search.candidate import Candidate, Member
from denser.search.search import Search
from denser.search.setting import crossover_rate
from denser.search.strategy import register_strategy


class Standing(NamedTuple):
    """Python compares two such tuples in just the two steps above, and the higher one is better."""

    minus_front: int  # the number of the network's Pareto front, negated
    crowding: float

    def __str__(self) -> str:
        return f"front {-self.minus_front}, crowding distance {self.crowding:.2f}".replace(
            "inf", "∞"
        )


def ask(search: Search) -> list[Candidate]:
    """Searches for the best trade-offs between several objectives, such as accuracy and size."""
    size = search.settings.population
    if not search.latest:
        return [search.random() for _ in range(size)]

    # Survival: keep the best networks, and count equal networks only once.
    distinct = list({member.phenotype: member for member in reversed(search.latest)}.values())
    standing = standings(distinct)
    survivors = sorted(distinct, key=lambda member: standing[member.id], reverse=True)[:size]
    kept = [
        search.keep(member, f"It survived on Pareto front {-standing[member.id].minus_front}.")
        for member in survivors
    ]

    def place_in_the_ranking(member: Member) -> Standing:
        return standing[member.id]

    def select() -> Member:
        return search.tournament(survivors, 2, key=place_in_the_ranking)

    def breed() -> Candidate:
        crosses = search.rng.random() < search.settings.crossover_rate
        return search.mutate(search.cross(select(), select()) if crosses else select())

    return [breed() for _ in range(size)] + kept


def standings(members: Sequence[Member]) -> dict[int, Standing]:
    """Return the standing of each member, by its id."""
    found = {}
    for number, indices in enumerate(pareto.fronts([m.objectives for m in members]), start=1):
        front = [members[index] for index in indices]
        distances = pareto.crowding([member.objectives for member in front])
        for member, distance in zip(front, distances, strict=True):
            found[member.id] = Standing(-number, distance)
    return found


register_strategy(
    "nsga2",
    ask,
    title="multi-objective evolution (NSGA-II)",
    settings={"crossover_rate": crossover_rate(0.7)},
    defaults={"objectives": ("fitness", "parameters")},
    steps=[
        "Select. The networks on the best Pareto fronts survive. They compete in tournaments of"
        " two, and the winners become parents.",
        "Breed. Crossover and mutation make children, which join the survivors.",
    ],
    operators=[*CROSSOVERS, *MUTATIONS],
)
