"""DENSER's genetic algorithm.

Generation 0 is sampled at random. Each later generation consists of:

- the elite: unchanged copies of the best networks, so that the best result is never lost;
- children, each made by selection, crossover and mutation (see `breed`).

`ask` is a pure function of the settings and the history. It remembers nothing, so the stored
generations are all that is needed to resume a run.
"""

import math
from functools import partial
from random import Random
from typing import Annotated

from pydantic import Field

from denser.genotype import CROSSOVERS, MUTATIONS
from denser.search import random_search
from denser.search.breeding import MUTATION_RATE, copy_of, cross, mutate_by_chance, mutation_chances
from denser.search.candidate import Candidate, rank
from denser.search.search import Search
from denser.search.setting import BREEDING, TOURNAMENT_SIZE, Setting, crossover_rate, probability
from denser.search.strategy import register_strategy


def ask(search: Search) -> list[Candidate]:
    """Breeds children from the best networks, by tournaments, crossover and mutation."""
    if not search.latest:
        return random_search.ask(search)

    # The elite has ceil(elite · size) places, but leaves at least one place for a child.
    # Rounding first stops a floating-point error, as in 0.07 · 100 > 7, from adding a place.
    size = search.settings.population
    places = min(math.ceil(round(search.settings.elite * size, 6)), size - 1)
    candidates = [search.keep(member) for member in sorted(search.latest, key=rank)[:places]]
    for index in range(len(candidates), size):
        rng = search.stream(index, "breed")  # each child has its own random numbers
        if search.settings.mutation_rate:
            child = search.space.first_valid(partial(breed, search, rng))
            candidates.append(search.renew(child, rng))  # mutates again if it is not new
        else:  # without mutation, only another choice of parents can give a new network
            candidates.append(search.draw(partial(breed, search, rng)))
    return candidates


def breed(search: Search, rng: Random) -> Candidate:
    """Make one child by selection, crossover and mutation."""
    grammar, settings = search.space.grammar, search.settings

    # Selection: the best of a few random networks becomes the parent.
    parent = search.tournament(search.latest, settings.tournament, rng=rng)
    child = copy_of(parent)

    # Crossover: sometimes a second parent supplies some of the units.
    if rng.random() < settings.crossover_rate:
        mate = search.tournament(search.latest, settings.tournament, rng=rng)
        child = cross(grammar, settings, parent, mate, rng)

    # Mutation: each operator is applied with its own probability, independently of the others.
    chances = mutation_chances(grammar, settings, settings.mutation_rate)
    return mutate_by_chance(grammar, child, chances, rng)


register_strategy(
    "ga",
    ask,
    title="DENSER's genetic algorithm",
    settings={
        "tournament": TOURNAMENT_SIZE,
        "elite": Setting(
            0.01,
            "The fraction of a generation that is copied unchanged into the next one, best first."
            " It is rounded up to whole networks.",
            type=Annotated[float, Field(ge=0, lt=1)],
            label="Elite fraction",
            group=BREEDING,
        ),
        "crossover_rate": crossover_rate(0.7),
        "mutation_rate": probability(
            MUTATION_RATE,
            "Mutation probability",
            "The probability of each of the six kinds of mutation, for each child. With"
            " evolved weights, the six share this probability, and every child’s weights change.",
        ),
    },
    steps=[
        "Select. A few networks compete in a tournament, and the best one becomes a parent.",
        "Breed. Crossover mixes the genes of two parents, and mutation makes small random changes."
        " The children form the next generation.",
    ],
    operators=[*CROSSOVERS, *MUTATIONS],
)
