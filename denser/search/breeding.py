"""The three steps of breeding: selection, crossover and mutation.

Strategies are built from these steps. Each step adds what it did to the child's `Origin`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from random import Random
from typing import Any

from denser.errors import DenserError
from denser.genotype import CROSSOVERS, MUTATIONS, find_operator
from denser.genotype.operators import Operator
from denser.grammar import Grammar
from denser.search.candidate import Candidate, Member, Origin, Tournament, rank
from denser.search.settings import Settings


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
    winner = max(entrants, key=key) if key else min(entrants, key=rank)
    return replace(winner, won=Tournament(tuple(member.id for member in entrants), winner.id))


def require_members(parents: Sequence[Member]) -> None:
    """Raise an error unless all `parents` are members. A new child has no id or fitness yet."""
    if not isinstance(parents, Sequence):
        raise DenserError("Give the parents as a list, such as [member].")
    for parent in parents:
        if not isinstance(parent, Member):
            found = "a new child" if isinstance(parent, Candidate) else f"{parent!r:.60}"
            raise DenserError(f"This needs a member of search.history, and got {found}.")


def bred_from(parents: Sequence[Member]) -> Origin:
    """Start the record of a child of these `parents`, with the tournaments that selected them."""
    tournaments = tuple(parent.won for parent in parents if parent.won)
    return Origin("bred", tuple(parent.id for parent in parents), tournaments)


def copy_of(parent: Member | Candidate) -> Candidate:
    """Return a child that is identical to `parent`, as the starting point for mutation."""
    if isinstance(parent, Member):
        return Candidate(parent.genotype, bred_from([parent]))
    if not isinstance(parent, Candidate):
        raise DenserError(f"A parent is one member of the history, not {parent!r:.60}.")
    if parent.origin.kind == "elite":
        return Candidate(parent.genotype, Origin("bred", parent.origin.parents))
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
    afterwards, with its own probability.
    """
    usual, mutant = [name for name in MUTATIONS if name not in settings.operators], child
    for name in rng.sample(usual, len(usual)):
        if (mutant := mutated(grammar, child, find_operator(name), rng)) is not child:
            break
    return mutate_by_chance(grammar, mutant, named(settings), rng)
