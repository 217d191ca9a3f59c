"""The three steps of breeding: selection, crossover and mutation.

Strategies are built from these steps. Each step adds what it did to the child's `Origin`.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Real
from random import Random
from typing import Any

from denser.errors import DenserError
from denser.genotype import CROSSOVERS, MUTATIONS, find_operator
from denser.genotype.operators import Operator
from denser.genotype.weights import PERTURB_WEIGHTS
from denser.grammar import Grammar
from denser.search.candidate import Candidate, Group, Member, Origin, Tournament, rank
from denser.search.settings import Settings

MUTATION_RATE = 0.3  # DENSER's probability of each kind of mutation
LONGEST_NOTE, LONGEST_NAME = 500, 60  # characters


def tournament(
    members: Sequence[Member], size: int, rng: Random, key: Callable[[Member], Any] | None = None
) -> Member:
    """Tournament selection: pick `size` members at random, and return the best of them.

    The best is the fittest member, or the one with the highest `key(member)` if `key` is given.
    A larger tournament favours fit members more strongly. With a size of 1, fitness plays no part.
    """
    entrants = rng.sample(
        members if isinstance(members, Sequence) else list(members), min(size, len(members))
    )
    ids = tuple(member.id for member in entrants)
    if not key:
        winner = min(entrants, key=rank)
        return replace(winner, won=Tournament(ids, winner.id))
    values = [key(member) for member in entrants]
    winner = entrants[max(range(len(values)), key=values.__getitem__)]
    name = getattr(key, "__name__", "").replace("<lambda>", "").replace("_", " ").strip()
    return replace(winner, won=Tournament(ids, winner.id, tuple(map(recorded, values)), name))


def recorded(value: Any) -> float | str:
    """Return the value of a tournament's key as it is stored: as a number, or else as text."""
    if isinstance(value, Real) and math.isfinite(value):
        return float(value)
    if type(value) is tuple:
        value = ", ".join(f"{float(v):.3g}" if isinstance(v, Real) else str(v) for v in value)
    return str(value)[:LONGEST_NAME]


def labelled(candidate: Candidate, note: str, group: Any) -> Candidate:
    """Give the `candidate` a `note` and a `group`. If one is empty, it keeps what it has."""
    origin = candidate.origin
    if note:
        origin = replace(origin, note=str(note)[:LONGEST_NOTE])
    if group is not None:
        origin = replace(origin, group=group_name(group))
    return Candidate(candidate.genotype, origin)


def group_name(group: Any) -> Group:
    """Check the name of a `group`, and return it with Python's integers in place of NumPy's."""
    parts = group if isinstance(group, tuple) else (group,)
    if not all(isinstance(part, Integral | str) for part in parts):
        raise DenserError(
            f"A group is a whole number, a text, or a tuple of those, and not {group!r:.60}."
        )
    names = tuple(str(part) if isinstance(part, str) else int(part) for part in parts)
    return names if isinstance(group, tuple) else names[0]


def require_members(parents: Sequence[Member]) -> None:
    """Raise an error unless all `parents` are members. A new child has no id or fitness yet."""
    if not isinstance(parents, Sequence):
        raise DenserError("Give the parents as a list, such as [member].")
    for parent in parents:
        if not isinstance(parent, Member):
            found = "a new child" if isinstance(parent, Candidate) else f"{parent!r:.60}"
            raise DenserError(f"This needs a member of search.history, and got {found}.")


def bred_from(parents: Sequence[Member]) -> Origin:
    """Start the record of a child of these `parents`, with the tournaments that selected them.

    A child belongs to the group of its first parent.
    """
    tournaments = tuple(parent.won for parent in parents if parent.won)
    ids = tuple(parent.id for parent in parents)
    return Origin("bred", ids, tournaments, group=parents[0].group)


def copy_of(parent: Member | Candidate) -> Candidate:
    """Return a child that is identical to `parent`, as the starting point for mutation."""
    if isinstance(parent, Member):
        return Candidate(parent.genotype, bred_from([parent]))
    if not isinstance(parent, Candidate):
        raise DenserError(f"A parent is one member of the history, not {parent!r:.60}.")
    if parent.origin.kind == "elite":
        origin = Origin("bred", parent.origin.parents, group=parent.origin.group)
        return Candidate(parent.genotype, origin)
    return parent


def cross(
    grammar: Grammar,
    settings: Settings,
    first: Member,
    second: Member,
    rng: Random,
    crossover: Operator | None = None,
) -> Candidate:
    """Return a child of both parents, or a copy of `first` if they have nothing to exchange."""
    crossover = crossover or choose_crossover(settings, rng)
    if crossover and crossover.parents != 2:
        raise DenserError(f"{crossover.name} is a mutation, and has one parent.")
    if crossover and (children := crossover(grammar, [first.genotype, second.genotype], rng)):
        genotype, change = children[0]
        return Candidate(genotype, replace(bred_from([first, second]), crossover=change))
    return copy_of(first)


def choose_crossover(settings: Settings, rng: Random) -> Operator | None:
    """Choose which crossover to apply.

    Each crossover in the setting `operators` is tried with its own probability. If none is chosen,
    one of DENSER's crossovers is picked at random, from those that the setting does not name.
    """
    for name, chance in named(settings, parents=2).items():
        if rng.random() < chance:
            return find_operator(name)
    others = [name for name in CROSSOVERS if name not in settings.operators]
    return find_operator(rng.choice(others)) if others else None


def named(settings: Settings, parents: int = 1) -> dict[str, float]:
    """Return the probabilities in the setting `operators`, for operators with so many `parents`."""
    chances = sorted(settings.operators.items())
    return {name: chance for name, chance in chances if find_operator(name).parents == parents}


def mutated(grammar: Grammar, child: Candidate, mutation: Operator, rng: Random) -> Candidate:
    """Apply one `mutation` to `child`. If it cannot be applied, return the child unchanged."""
    for genotype, change in mutation(grammar, [child.genotype], rng):
        return Candidate(
            genotype, replace(child.origin, mutations=(*child.origin.mutations, change))
        )
    return child


def mutation_chances(grammar: Grammar, settings: Settings, rate: float) -> dict[str, float]:
    """Return the probability of each mutation: the `rate`, unless `operators` gives another.

    Where genes hold weights, every child gets new weights. The six usual mutations then share the
    rate between them, because a new or a lost neuron usually ruins what the others have learned.
    """
    usual = dict.fromkeys(MUTATIONS, rate)
    if grammar.has_weights and rate:
        usual = dict.fromkeys(MUTATIONS, rate / len(MUTATIONS)) | {PERTURB_WEIGHTS: 1}
    return usual | named(settings)


def mutate_by_chance(
    grammar: Grammar, child: Candidate, chances: Mapping[str, float], rng: Random
) -> Candidate:
    """Apply each mutation in `chances` with its probability, so a child can get none or several."""
    for name, chance in chances.items():
        if rng.random() < chance:
            child = mutated(grammar, child, find_operator(name), rng)
    return child


def mutate_once(grammar: Grammar, settings: Settings, child: Candidate, rng: Random) -> Candidate:
    """Apply one of DENSER's mutations, chosen at random from those that can be applied.

    Mutations in the setting `operators` are not among the choices. Each of them is applied
    afterwards, with its own probability. Genes that hold weights follow `mutation_chances`.
    """
    if grammar.has_weights:
        chances = mutation_chances(grammar, settings, MUTATION_RATE)
        return mutate_by_chance(grammar, child, chances, rng)
    usual, mutant = [name for name in MUTATIONS if name not in settings.operators], child
    for name in rng.sample(usual, len(usual)):
        if (mutant := mutated(grammar, child, find_operator(name), rng)) is not child:
            break
    return mutate_by_chance(grammar, mutant, named(settings), rng)
