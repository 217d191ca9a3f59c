"""Fast-DENSER's (1+λ) evolution strategy.

In each generation, one parent has λ children, where λ is the setting `population`. There is no
crossover. The best of these 1 + λ networks is the parent of the next generation. The parent is
trained again beside its children, so that one lucky training cannot keep it in place for ever.

A child can also be its parent with more training. The *effort* of a network is the number of
training budgets that it has received.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from random import Random

from denser.genotype import MUTATIONS, Change, Genotype, random_genotype
from denser.genotype.decoding import has_layers
from denser.genotype.skips import (
    DEFAULT_LEVELS_BACK,
    SKIP_MUTATIONS,
    LevelsBack,
    add_skip,
    possible_skips,
)
from denser.grammar import Grammar
from denser.search.breeding import copy_of, mutate_by_chance, mutate_once, named
from denser.search.candidate import Candidate, Member, Origin, rank
from denser.search.schedule import Schedule
from denser.search.search import Search
from denser.search.setting import BREEDING, Setting, probability
from denser.search.settings import Settings
from denser.search.strategy import register_strategy

NAME = "es"
# The mutations that change a gene inside a unit.
INNER = ("change-alternative", "redraw-integer", "perturb-float")
ATTEMPTS = 20  # how often to try for a child that differs from its parent


def ask(search: Search) -> list[Candidate]:
    """Makes the best network the only parent of λ children, where λ is the population size."""
    space, settings = search.space, search.settings
    rngs = [search.stream(index, "breed") for index in range(settings.population)]
    if not search.latest:
        return [search.draw(partial(founder, space.grammar, settings, rng)) for rng in rngs]
    best = min(search.latest, key=rank)
    children, mutation = [], partial(mutated, space.grammar, settings)
    for rng in rngs:
        parent = search.tournament(search.latest) if search.hand_picked else best
        child = space.first_valid(partial(breed, space.grammar, settings, parent, rng))
        children.append(child if child.origin.resumes else search.renew(child, rng, mutation))
    again = Origin("parent", (best.id,), effort=best.effort)
    return [Candidate(best.genotype, again), *children]


def rivals(members: Sequence[Member], settings: Settings) -> dict[int, int]:
    """Choose the networks that must be trained further before the next parent is chosen.

    If the best network has been trained for longer than the others, that alone may be why it is
    best. To make the comparison fair, two rivals are trained up to the same effort: the old parent,
    which is `members[0]`, and the best of the networks with the least effort.

    Returns:
        The effort that each rival must reach, by its id.
    """
    if not members:
        return {}
    winner, least = min(members, key=rank), min(member.effort for member in members)
    challenger = min((member for member in members if member.effort == least), key=rank)
    return {one.id: winner.effort for one in (members[0], challenger) if one.effort < winner.effort}


def founder(grammar: Grammar, settings: Settings, rng: Random) -> Candidate:
    """Sample a network for generation 0. Each possible skip connection has probability 1/2."""
    genotype = random_genotype(grammar, rng, settings.lengths)
    if settings.reuse_at_start:
        genotype = with_replicas(genotype, settings.reuse_at_start, rng)
    possible = possible_skips(grammar, genotype, settings.levels_back)
    skips = frozenset(skip for skip in possible if rng.random() < 0.5)
    return Candidate(replace(genotype, skips=skips), Origin("random"))


def with_replicas(genotype: Genotype, chance: float, rng: Random) -> Genotype:
    """With probability `chance`, replace each unit by a copy of an earlier one in its module."""
    for module, units in enumerate(genotype.modules):
        chosen = list(units[:1])
        for unit in units[1:]:
            chosen.append(rng.choice(chosen) if rng.random() < chance else unit)
        genotype = genotype.with_module(module, chosen)
    return genotype


def breed(grammar: Grammar, settings: Settings, parent: Member, rng: Random) -> Candidate:
    """Make one child: the parent with more training, or a mutant with new random weights."""
    if rng.random() < settings.train_longer:
        effort = parent.effort + 1
        sentence = f"Continued from its parent's weights, to {effort} training budgets in all."
        change = Change("train-longer", sentence)
        origin = Origin("bred", (parent.id,), mutations=(change,), effort=effort, resumes=True)
        return Candidate(parent.genotype, origin)
    for _ in range(ATTEMPTS):
        child = mutated(grammar, settings, copy_of(parent), rng)
        if child.genotype != parent.genotype:
            break
    return child


def mutated(grammar: Grammar, settings: Settings, child: Candidate, rng: Random) -> Candidate:
    """Apply Fast-DENSER's mutations to the child, and then those of the setting `operators`."""
    if grammar.has_weights:  # Fast-DENSER has no mutation for those.
        return mutate_once(grammar, settings, child, rng)
    genotype, changes = mutate(grammar, settings, child.genotype, rng)
    origin = replace(child.origin, mutations=child.origin.mutations + changes)
    return mutate_by_chance(grammar, Candidate(genotype, origin), named(settings), rng)


def mutate(
    grammar: Grammar, settings: Settings, genotype: Genotype, rng: Random
) -> tuple[Genotype, tuple[Change, ...]]:
    """Mutate each module and then each unit, with the probabilities in the settings.

    A mutation that the setting `operators` names is left out, since it has its own probability.
    """
    connect = partial(add_skip, levels_back=settings.levels_back)
    mutations: dict[str, Callable] = {**MUTATIONS, **SKIP_MUTATIONS, "add-skip": connect}
    changes: list[Change] = []

    def attempt(rate: float, names: Sequence[str], at: int) -> None:
        """With probability `rate`, apply one of the mutations in `names` that is possible here."""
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
        chance = settings.dsge_layer if has_layers(grammar, unit) else settings.macro_layer
        attempt(chance, INNER, unit.id)
        attempt(settings.add_connection, ["add-skip"], place)
        attempt(settings.remove_connection, ["remove-skip"], place)
    return genotype, tuple(changes)


def rate(default: float, label: str, event: str, needs_weights: bool = False) -> Setting:
    """Define the setting for the probability of one kind of mutation."""
    description, group = f"The probability that {event}.", "Mutation probabilities"
    return probability(default, label, description, group=group, needs_weights=needs_weights)


register_strategy(
    NAME,
    ask,
    title="Fast-DENSER's (1+λ) evolution strategy",
    defaults={"population": 4},  # λ
    settings={  # these have the same names as in Fast-DENSER
        "add_layer": rate(
            0.25, "Add a unit", "a module gains a unit. This is tried once or twice in each module"
        ),
        "reuse_layer": rate(0.15, "Add it as a copy", "an added unit is a copy of another unit"),
        "reuse_at_start": rate(
            0.0, "Copies in generation 0", "a unit of a random network is a copy of another unit"
        ),
        "remove_layer": rate(
            0.25,
            "Remove a unit",
            "a module loses a unit. This is tried once or twice in each module",
        ),
        "add_connection": rate(0.15, "Add a skip connection", "a unit gains a skip connection"),
        "remove_connection": rate(
            0.15, "Remove a skip connection", "a unit loses a skip connection"
        ),
        "dsge_layer": rate(0.15, "Change a layer's gene", "a gene of a unit is changed"),
        "macro_layer": rate(
            0.3, "Change a learning gene", "a gene of the learning unit is changed"
        ),
        "train_longer": rate(
            0.2, "Train longer", "a child is its parent with more training", needs_weights=True
        ),
        "levels_back": Setting(
            DEFAULT_LEVELS_BACK,
            "How many units back a skip connection may reach. With 1, there are none.",
            type=LevelsBack,
            label="Reach of skip connections",
            group=BREEDING,
        ),
    },
    schedule=Schedule(rivals, resumes=True),
    steps=[
        "Select. The best network becomes the only parent, and stays for the next generation.",
        "Mutate. Each child is the parent with some mutations, or the parent with more training.",
    ],
    operators=[*MUTATIONS, *SKIP_MUTATIONS],
)
