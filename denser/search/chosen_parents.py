"""The first children of a branch whose parents the user has picked by hand.

Picking the parents was already the selection. Tournaments would now let only the best of them
breed, so the parents take turns instead.
"""

from denser.search.breeding import copy_of
from denser.search.candidate import Candidate, rank
from denser.search.search import Search


def children_of_all(search: Search) -> list[Candidate]:
    """Return a copy of the best parent, followed by children of each parent in turn."""
    parents, own, rng = sorted(search.latest, key=rank), search.settings.own, search.rng

    def child(number: int) -> Candidate:
        parent = parents[number % len(parents)]
        mate = rng.choice([other for other in parents if other != parent])
        crosses = rng.random() < own.get("crossover_rate", 0)
        bred = search.cross(parent, mate) if crosses else copy_of(parent)
        return search.mutate(bred) if own.get("mutation_rate", 1) else bred

    count = max(search.settings.population - 1, len(parents))
    return [search.keep(parents[0]), *map(child, range(count))]
