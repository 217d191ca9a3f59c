"""DENSER's genetic algorithm.

`ask` is a pure function: the settings and the last generation's scores decide the next generation.
Nothing else is remembered, so a stored generation is all that resuming needs.
"""

import math
from collections.abc import Sequence
from functools import partial
from random import Random

from denser.genotype import CROSSOVERS, MUTATIONS, Change, Genotype, stream
from denser.grammar import Grammar
from denser.search import random_search
from denser.search.candidate import Candidate, Member, Origin, Tournament
from denser.search.settings import Settings
from denser.search.space import Space


def ask(
    space: Space, settings: Settings, generation: int, last: Sequence[Member]
) -> list[Candidate]:
    """The elite of the `last` generation, and its children up to the population's size."""
    if not last:
        return random_search.ask(space, settings, generation, last)

    # A population of one would never change if its only place went to the elite.
    places = min(math.ceil(round(settings.elite * settings.population, 6)), settings.population - 1)
    elite = sorted(last, key=rank)[:places]
    candidates = [Candidate(member.genotype, Origin("elite", (member.id,))) for member in elite]
    for index in range(len(elite), settings.population):
        rng = stream(settings.seed, generation, index, "breed")
        candidates.append(space.first_valid(partial(breed, space.grammar, settings, last, rng)))
    return candidates


def rank(member: Member) -> tuple[float, int]:
    """Sorts the best first, and the older first among equals."""
    return -member.score, member.id


def breed(grammar: Grammar, settings: Settings, last: Sequence[Member], rng: Random) -> Candidate:
    """Select, cross, mutate: one child."""
    parent, tournament = select(last, settings.tournament, rng)
    genotype, tournaments, crossover = parent.genotype, [tournament], None

    if rng.random() < settings.crossover_rate:
        mate, tournament = select(last, settings.tournament, rng)
        cross = rng.choice(list(CROSSOVERS.values()))
        if children := cross(grammar, parent.genotype, mate.genotype, rng):
            genotype, crossover = children[0]
            tournaments.append(tournament)

    genotype, mutations = mutate(grammar, genotype, settings.mutation_rate, rng)
    parents = tuple(tournament.winner for tournament in tournaments)
    return Candidate(genotype, Origin("bred", parents, tuple(tournaments), crossover, mutations))


def select(last: Sequence[Member], size: int, rng: Random) -> tuple[Member, Tournament]:
    """A tournament: a few members meet at random, and the fittest wins."""
    entrants = rng.sample(last, min(size, len(last)))
    winner = min(entrants, key=rank)
    return winner, Tournament(tuple(member.id for member in entrants), winner.id)


def mutate(
    grammar: Grammar, genotype: Genotype, rate: float, rng: Random
) -> tuple[Genotype, tuple[Change, ...]]:
    """Give each of the six mutations its chance."""
    changes = []
    for mutation in MUTATIONS.values():
        if rng.random() < rate and (mutant := mutation(grammar, genotype, rng)):
            genotype, change = mutant
            changes.append(change)
    return genotype, tuple(changes)
