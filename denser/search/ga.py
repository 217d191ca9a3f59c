"""DENSER's genetic algorithm.

`ask` is a pure function: the settings and the last generation's scores decide the next generation.
Nothing else is remembered, so a stored generation is all that resuming needs.
"""

import math
from functools import partial
from random import Random
from typing import Annotated

from pydantic import Field

from denser.genotype import CROSSOVERS, MUTATIONS
from denser.search import random_search
from denser.search.breeding import copy_of, cross, mutate_by_chance, named, tournament
from denser.search.candidate import Candidate, rank
from denser.search.search import Search
from denser.search.setting import Setting, chance
from denser.search.strategy import register_strategy


def ask(search: Search) -> list[Candidate]:
    """DENSER's genetic algorithm: tournaments, crossover, mutation, and a small elite."""
    if not search.latest:
        return random_search.ask(search)

    # A population of one would never change if its only place went to the elite.
    size = search.settings.population
    places = min(math.ceil(round(search.settings.elite * size, 6)), size - 1)
    candidates = [search.keep(member) for member in sorted(search.latest, key=rank)[:places]]
    for index in range(len(candidates), size):
        rng = search.stream(index, "breed")
        if search.settings.mutation_rate:
            child = search.space.first_valid(partial(breed, search, rng))
            candidates.append(search.renew(child, rng))
        else:  # mutation is turned off, so only other parents can give a new network
            candidates.append(search.draw(partial(breed, search, rng)))
    return candidates


def breed(search: Search, rng: Random) -> Candidate:
    """Select, cross, mutate: one child."""
    grammar, settings = search.space.grammar, search.settings
    parent = tournament(search.latest, settings.tournament, rng)
    child = copy_of(parent)

    if rng.random() < settings.crossover_rate:
        mate = tournament(search.latest, settings.tournament, rng)
        child = cross(grammar, settings, parent, mate, rng)

    chances = dict.fromkeys(MUTATIONS, settings.mutation_rate) | named(settings)
    return mutate_by_chance(grammar, child, chances, rng)


register_strategy(
    "ga",
    ask,
    title="DENSER's genetic algorithm",
    settings={
        "tournament": Setting(3, "entrants in each tournament", least=1, most=100),
        "elite": Setting(
            0.01,
            "share copied unchanged; above 0, one at least",
            type=Annotated[float, Field(ge=0, lt=1)],
        ),
        "crossover_rate": chance(0.7, "of a second parent"),
        "mutation_rate": chance(0.3, "of each of the six mutations"),
    },
    steps=[
        "Select. Networks meet in tournaments, and the winners become parents.",
        "Cross and mutate. Their children are the next generation.",
    ],
    operators=[*CROSSOVERS, *MUTATIONS],
)
