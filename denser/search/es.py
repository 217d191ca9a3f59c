"""Fast-DENSER's (1+λ) evolution strategy.

One parent has λ children (`population`), by mutation alone. The parent is trained again beside
them, so that one lucky training cannot keep it on the throne.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from random import Random

from denser.genotype import MUTATIONS, Change, Genotype, random_genotype
from denser.genotype.decoding import kinds_of
from denser.genotype.skips import (
    DEFAULT_LEVELS_BACK,
    SKIP_MUTATIONS,
    LevelsBack,
    add_skip,
    possible_skips,
)
from denser.grammar import Grammar
from denser.search.breeding import copy_of, mutate_by_chance, named
from denser.search.candidate import Candidate, Member, Origin, rank
from denser.search.schedule import Schedule
from denser.search.search import Search
from denser.search.setting import Setting, chance
from denser.search.settings import Settings
from denser.search.strategy import register_strategy

NAME = "es"
INNER = ("change-alternative", "redraw-integer", "perturb-float")
ATTEMPTS = 20  # at a child that differs from its parent


def ask(search: Search) -> list[Candidate]:
    """Fast-DENSER's (1+λ) strategy: the fittest network is the one parent of λ children."""
    space, settings = search.space, search.settings
    rngs = [search.stream(index, "breed") for index in range(settings.population)]
    if not search.latest:
        return [search.draw(partial(founder, space.grammar, settings, rng)) for rng in rngs]
    parent = min(search.latest, key=rank)
    children, mutation = [], partial(mutated, space.grammar, settings)
    for rng in rngs:
        child = space.first_valid(partial(breed, space.grammar, settings, parent, rng))
        children.append(child if child.origin.resumes else search.renew(child, rng, mutation))
    again = Origin("parent", (parent.id,), effort=parent.effort)
    return [Candidate(parent.genotype, again), *children]


def rivals(members: Sequence[Member], settings: Settings) -> dict[int, int]:
    """The fair comparison: who must train on, and up to what effort, before a parent is chosen.

    A winner that has trained longer than others may owe its lead to that. So the old parent, which
    stands first, and the best of the least trained catch up with it.
    """
    if not members:
        return {}
    winner, least = min(members, key=rank), min(member.effort for member in members)
    challenger = min((member for member in members if member.effort == least), key=rank)
    return {one.id: winner.effort for one in (members[0], challenger) if one.effort < winner.effort}


def founder(grammar: Grammar, settings: Settings, rng: Random) -> Candidate:
    genotype = random_genotype(grammar, rng, settings.lengths)
    if settings.reuse_at_start:
        genotype = with_replicas(genotype, settings.reuse_at_start, rng)
    possible = possible_skips(grammar, genotype, settings.levels_back)
    skips = frozenset(skip for skip in possible if rng.random() < 0.5)
    return Candidate(replace(genotype, skips=skips), Origin("random"))


def with_replicas(genotype: Genotype, chance: float, rng: Random) -> Genotype:
    """Each unit has this `chance` to be a replica of an earlier one in its module."""
    for module, units in enumerate(genotype.modules):
        chosen = list(units[:1])
        for unit in units[1:]:
            chosen.append(rng.choice(chosen) if rng.random() < chance else unit)
        genotype = genotype.with_module(module, chosen)
    return genotype


def breed(grammar: Grammar, settings: Settings, parent: Member, rng: Random) -> Candidate:
    """Either the parent with more training, or a mutant that starts afresh."""
    if rng.random() < settings.train_longer:
        effort = parent.effort + 1
        change = Change("train-longer", f"Went on from its parent's weights, to {effort} budgets.")
        origin = Origin("bred", (parent.id,), mutations=(change,), effort=effort, resumes=True)
        return Candidate(parent.genotype, origin)
    for _ in range(ATTEMPTS):
        child = mutated(grammar, settings, copy_of(parent), rng)
        if child.genotype != parent.genotype:
            break
    return child


def mutated(grammar: Grammar, settings: Settings, child: Candidate, rng: Random) -> Candidate:
    """The child, once Fast-DENSER's mutations and the run's `operators` have had their chances."""
    genotype, changes = mutate(grammar, settings, child.genotype, rng)
    origin = replace(child.origin, mutations=child.origin.mutations + changes)
    return mutate_by_chance(grammar, Candidate(genotype, origin), named(settings), rng)


def mutate(
    grammar: Grammar, settings: Settings, genotype: Genotype, rng: Random
) -> tuple[Genotype, tuple[Change, ...]]:
    """Each module and each unit has its chances. A mutation named in `operators` is left out."""
    connect = partial(add_skip, levels_back=settings.levels_back)
    mutations: dict[str, Callable] = {**MUTATIONS, **SKIP_MUTATIONS, "add-skip": connect}
    changes: list[Change] = []

    def attempt(rate: float, names: Sequence[str], at: int) -> None:
        """With the chance `rate`, apply one of these mutations that finds something to work on."""
        nonlocal genotype
        if rng.random() < rate:
            choices = [mutations[name] for name in names if name not in settings.operators]
            for mutation in rng.sample(choices, len(choices)):
                if mutant := mutation(grammar, genotype, rng, at):
                    genotype = mutant[0]
                    changes.append(mutant[1])
                    return

    for module in range(len(grammar.modules)):
        for _ in range(rng.randint(1, 2)):
            reuse = rng.random() < settings.reuse_layer and genotype.modules[module]
            attempt(settings.add_layer, ["replicate-unit" if reuse else "add-unit"], module)
        for _ in range(rng.randint(1, 2)):
            attempt(settings.remove_layer, ["remove-unit"], module)

    for place, unit in enumerate(genotype.units):
        learns = any(key == "learning" for key, _ in kinds_of(grammar, unit))
        attempt(settings.macro_layer if learns else settings.dsge_layer, INNER, unit.id)
        attempt(settings.add_connection, ["add-skip"], place)
        attempt(settings.remove_connection, ["remove-skip"], place)
    return genotype, tuple(changes)


register_strategy(
    NAME,
    ask,
    title="Fast-DENSER's (1+λ) evolution strategy",
    defaults={"population": 4},  # λ
    settings={  # under Fast-DENSER's names
        "add_layer": chance(0.25, "of one more unit, tried once or twice in a module"),
        "reuse_layer": chance(0.15, "that the added unit is a replica"),
        "reuse_at_start": chance(0.0, "that a unit of a first network is a replica"),
        "remove_layer": chance(0.25, "of one unit less, tried once or twice in a module"),
        "add_connection": chance(0.15, "that a unit gains a skip connection"),
        "remove_connection": chance(0.15, "that a unit loses one"),
        "dsge_layer": chance(0.15, "that a unit's genes mutate"),
        "macro_layer": chance(0.3, "that the learning unit's genes mutate"),
        "train_longer": chance(0.2, "that a child is its parent, trained on", needs_weights=True),
        "levels_back": Setting(
            DEFAULT_LEVELS_BACK,
            "how far a skip connection reaches back; 1 allows none",
            type=LevelsBack,
        ),
    },
    schedule=Schedule(rivals, resumes=True),
    steps=[
        "Select. The fittest becomes the one parent, and is trained again.",
        "Mutate. Its children differ from it, or train on from its weights.",
    ],
    operators=[*MUTATIONS, *SKIP_MUTATIONS],
)
