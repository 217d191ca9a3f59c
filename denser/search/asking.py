"""Asking a strategy for the next generation, and checking what it returns."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Any

from denser.errors import DenserError
from denser.genotype import Genotype
from denser.genotype.checking import as_stored
from denser.search.breeding import labelled
from denser.search.candidate import Candidate, Member, Origin
from denser.search.initial import initial_candidates
from denser.search.known import with_known_networks
from denser.search.search import Search
from denser.search.state import dump_state
from denser.search.strategy import find_strategy
from denser.user_code import naming_the_line, seeded_globals

LARGEST_GENERATION = 20_001  # the largest population, as many children again, and one parent


def next_generation(search: Search) -> list[Candidate]:
    """Return the next generation. Generation 0 begins with the initial and known networks."""
    given = [] if search.generation else initial_candidates(search.space, search.settings.initial)
    asked = ask_strategy(search)
    generation = given + asked[len(given) :]
    if search.settings.known and not search.generation:
        generation = with_known_networks(search.space, generation)

    # An initial or known network joins the group of the network whose place it has taken.
    for place, replaced in enumerate(asked):
        generation[place] = labelled(generation[place], "", replaced.origin.group)
    # The state is stored in the first network, so that it is saved together with the generation.
    genotype, origin = generation[0]
    return [Candidate(genotype, replace(origin, state=dump_state(search.state))), *generation[1:]]


def ask_strategy(search: Search) -> list[Candidate]:
    """Call the run's strategy, and check what it returns."""
    strategy = find_strategy(search.settings.strategy)

    # The user may have added settings to the strategy since the run was created.
    defaults = {name: setting.default for name, setting in strategy.settings.items()}
    settings = search.settings.model_copy(update=defaults | search.settings.own, deep=True)
    search = replace(search, settings=settings)
    with (
        naming_the_line(f"strategy {strategy.name}", strategy.ask),
        seeded_globals(strategy.ask, search.stream("globals")),
    ):
        answer = strategy.ask(search)
        if isinstance(answer, Candidate | Member) or not isinstance(answer, Iterable):
            found = "None" if answer is None else f"one {type(answer).__name__}"
            raise DenserError(f"It returned {found}. Return a list of networks.")
        candidates = [candidate(search, one) for one in islice(answer, LARGEST_GENERATION + 1)]
        if not 1 <= len(candidates) <= LARGEST_GENERATION:
            size = "no network" if not candidates else f"over {LARGEST_GENERATION:,} networks"
            raise DenserError(f"It returned {size} for generation {search.generation}.")
        return candidates


def candidate(search: Search, answer: Any) -> Candidate:
    """Convert one item of the list that a strategy has returned.

    A member is kept unchanged, and a plain genotype becomes a network without parents.
    """
    match answer:
        case Member():
            return search.keep(answer)
        case Genotype():
            return Candidate(as_stored(search.space.grammar, answer), Origin("built"))
        case Candidate():  # The step that made it has already checked its genotype.
            return answer
    raise DenserError(
        f"Its list holds {answer!r:.60}."
        " Each item must be one network, as search.random, search.mutate, search.cross and"
        " search.keep return it."
    )
