"""Fast-DENSER's (1+λ) evolution strategy.

One parent has λ children (`population`), by mutation alone. The parent is trained again beside
them, so that one lucky training cannot keep it on the throne.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from random import Random

from denser.genotype import Change, Genotype, random_genotype, stream
from denser.genotype import mutation as mutations
from denser.genotype.decoding import decode_unit
from denser.genotype.skips import add_skip, possible_skips, remove_skip
from denser.grammar import Grammar
from denser.search.candidate import Candidate, Member, Origin
from denser.search.ga import rank
from denser.search.settings import Settings
from denser.search.space import Space

INNER = (mutations.change_alternative, mutations.redraw_integer, mutations.perturb_float)
ATTEMPTS = 20  # at a child that differs from its parent


def ask(
    space: Space, settings: Settings, generation: int, last: Sequence[Member]
) -> list[Candidate]:
    """The fittest of the `last` generation, and its children."""
    rngs = [stream(settings.seed, generation, n, "breed") for n in range(settings.population)]
    if not last:
        return [space.first_valid(partial(founder, space.grammar, settings, rng)) for rng in rngs]
    parent = min(last, key=rank)
    children = [
        space.first_valid(partial(breed, space.grammar, settings, parent, rng)) for rng in rngs
    ]
    again = Origin("parent", (parent.id,), effort=parent.effort)
    return [Candidate(parent.genotype, again), *children]


def rivals(members: Sequence[Member]) -> dict[int, int]:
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
    possible = possible_skips(grammar, genotype, settings.levels_back)
    skips = frozenset(skip for skip in possible if rng.random() < 0.5)
    return Candidate(replace(genotype, skips=skips), Origin("random"))


def breed(grammar: Grammar, settings: Settings, parent: Member, rng: Random) -> Candidate:
    """Either the parent with more training, or a mutant that starts afresh."""
    if rng.random() < settings.train_longer:
        effort = parent.effort + 1
        change = Change("train-longer", f"Went on from its parent's weights, to {effort} budgets.")
        origin = Origin("bred", (parent.id,), mutations=(change,), effort=effort, resumes=True)
        return Candidate(parent.genotype, origin)
    for _ in range(ATTEMPTS):
        genotype, changes = mutate(grammar, settings, parent.genotype, rng)
        if genotype != parent.genotype:
            break
    return Candidate(genotype, Origin("bred", (parent.id,), mutations=changes))


def mutate(
    grammar: Grammar, settings: Settings, genotype: Genotype, rng: Random
) -> tuple[Genotype, tuple[Change, ...]]:
    changes: list[Change] = []

    def attempt(rate: float, choices: Sequence[Callable[..., mutations.Mutant]], at: int) -> None:
        """With the chance `rate`, apply one of the choices that finds something to work on."""
        nonlocal genotype
        if rng.random() < rate:
            for mutation in rng.sample(choices, len(choices)):
                if mutant := mutation(grammar, genotype, rng, at):
                    genotype = mutant[0]
                    changes.append(mutant[1])
                    return

    for module in range(len(grammar.modules)):
        for _ in range(rng.randint(1, 2)):
            reuse = rng.random() < settings.reuse_layer and genotype.modules[module]
            grow = mutations.replicate_unit if reuse else mutations.add_unit
            attempt(settings.add_layer, [grow], module)
        for _ in range(rng.randint(1, 2)):
            attempt(settings.remove_layer, [mutations.remove_unit], module)

    connect = partial(add_skip, levels_back=settings.levels_back)
    for place, unit in enumerate(genotype.units):
        learns = any(word.key == "learning" for word in decode_unit(grammar, unit))
        attempt(settings.macro_layer if learns else settings.dsge_layer, INNER, unit.id)
        attempt(settings.add_connection, [connect], place)
        attempt(settings.remove_connection, [remove_skip], place)
    return genotype, tuple(changes)
