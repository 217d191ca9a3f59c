"""NSGA-II (Deb, Pratap, Agarwal and Meyarivan, 2002), with DENSER's operators.

A generation holds the survivors of the one before, and as many children. Survival goes by Pareto
front first, and within a front by the room around a network, which keeps the front spread out.
"""

from collections.abc import Sequence

from denser.genotype import CROSSOVERS, MUTATIONS
from denser.search import pareto
from denser.search.candidate import Candidate, Member
from denser.search.search import Search
from denser.search.setting import chance
from denser.search.strategy import register_strategy

Standing = tuple[int, float]  # minus the number of its front, and its room: higher is better


def ask(search: Search) -> list[Candidate]:
    """NSGA-II, for several objectives: the best fronts survive and breed."""
    size = search.settings.population
    if not search.latest:
        return [search.random() for _ in range(size)]

    distinct = list({member.phenotype: member for member in reversed(search.latest)}.values())
    standing = standings(distinct)
    survivors = sorted(distinct, key=lambda member: standing[member.id], reverse=True)[:size]
    kept = [search.keep(m, f"It survived on front {-standing[m.id][0]}.") for m in survivors]

    def select() -> Member:
        return search.tournament(survivors, 2, key=lambda member: standing[member.id])

    def breed() -> Candidate:
        crosses = search.rng.random() < search.settings.crossover_rate
        return search.mutate(search.cross(select(), select()) if crosses else select())

    return [breed() for _ in range(size)] + kept


def standings(members: Sequence[Member]) -> dict[int, Standing]:
    """By id: each member's front, and its crowding distance on that front."""
    found = {}
    for number, indices in enumerate(pareto.fronts([m.objectives for m in members]), start=1):
        front = [members[index] for index in indices]
        for member, room in zip(front, pareto.crowding([m.objectives for m in front]), strict=True):
            found[member.id] = -number, room
    return found


register_strategy(
    "nsga2",
    ask,
    title="NSGA-II",
    settings={"crossover_rate": chance(0.7, "of a second parent")},
    defaults={"objectives": ("fitness", "parameters")},
    steps=[
        "Select. The best Pareto fronts survive, and meet in tournaments of two.",
        "Cross and mutate. Their children join them in the next generation.",
    ],
    operators=[*CROSSOVERS, *MUTATIONS],
)
