"""The stored history as a strategy sees it: read-only, and only of those that have a result."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from operator import attrgetter
from types import MappingProxyType
from typing import Any, NamedTuple

from denser.search import Member, Search
from denser.search.state import load_state
from denser.store.history import History
from denser.store.individual import Individual


class Turn(NamedTuple):
    """A schedule's decision to train an individual again."""

    individual: Individual
    number: int  # the position of this training in the individual's `evaluations`
    effort: int  # the training budgets that the individual will then have had in all

    @property
    def is_done(self) -> bool:
        """Whether this training has its result."""
        return self.number < len(self.individual.evaluations)


class Members:
    """Turns a history's individuals into `Member`s."""

    def __init__(self, history: History) -> None:
        self.history = history
        self._remembered = lru_cache(maxsize=4096)(self._member)  # reading genes takes a while

    def search(self, generation: int) -> Search:
        """The run as it was when this generation was asked for."""
        history = self.history
        later = history.generations[generation:]
        end = later[0][0].id if later else len(history.individuals)
        latest = history.generations[generation - 1] if generation else []
        state = latest[0].origin.state if latest else ""
        point = history.description.branched_from

        def member(one: Individual) -> Member:
            return self.member(one, len(one.evaluations) - 1, generation)

        return Search(
            history.space,
            history.description.settings,
            generation,
            history=OnDemand(lambda: with_results(history.individuals[:end]), member),
            latest=tuple(map(member, with_results(latest))),
            hand_picked=generation == 1 and bool(point and point.hand_picked),
            state=load_state(state, lambda id: member(history.individuals[id])),
            tried=Tried(history.first_id, end),
            failed=OnDemand(
                lambda: without_results(history.individuals[:end]), attrgetter("genotype")
            ),
        )

    def later_rounds(self, generation: int = -1) -> Iterator[list[Turn]]:
        """Ask the schedule for each round after the first, up to one that is not finished."""
        settings, everyone = self.history.description.settings, self.history.individuals
        latest = {one: 0 for one in self.history.generations[generation] if one.evaluations}
        for _ in range(1, settings.schedule.rounds):
            members = [
                self.member(one, number, one.generation)
                for one, number in latest.items()
                if one.evaluations[number].fitness is not None
            ]
            chosen = settings.schedule.choose(members, settings).items()
            turns = [Turn(everyone[id], latest[everyone[id]] + 1, effort) for id, effort in chosen]
            yield turns
            if not turns or not all(turn.is_done for turn in turns):
                return
            latest |= {turn.individual: turn.number for turn in turns}

    def member(self, one: Individual, evaluation: int, now: int) -> Member:
        """The individual as it was after one `evaluation`, with its age in the generation `now`."""
        return replace(self._remembered(one, evaluation), age=now - one.original.generation)

    def _member(self, one: Individual, evaluation: int) -> Member:
        result = one.evaluations[evaluation]
        description, fitness = self.history.description, result.fitness or 0.0
        return Member(
            one.id,
            one.genotype,
            description.objective.score(fitness),
            result.effort,
            generation=one.generation,
            phenotype=one.phenotype,
            layers=one.layers,
            parameters=one.parameters,
            flops=one.flops,
            fitness=fitness,
            scores=MappingProxyType(result.scores),
            objectives=one.objectives_in(result),
            parents=one.parents,
            is_repeat=result.repeats is not None,
            group=one.group,
        )


def with_results(individuals: Sequence[Individual]) -> list[Individual]:
    return [one for one in individuals if one.fitness is not None]


def without_results(individuals: Sequence[Individual]) -> list[Individual]:
    return [one for one in individuals if one.fitness is None]


class OnDemand(Sequence[Any]):
    """A list of members or genotypes that are made when they are read: a history can be long."""

    def __init__(
        self, find: Callable[[], list[Individual]], make: Callable[[Individual], Any]
    ) -> None:
        self._find, self._make = find, make

    @cached_property
    def _individuals(self) -> list[Individual]:
        return self._find()

    def __len__(self) -> int:
        return len(self._individuals)

    def __getitem__(self, at: Any) -> Any:
        found = self._individuals[at]
        return list(map(self._make, found)) if isinstance(at, slice) else self._make(found)

    def __repr__(self) -> str:
        return f"<A history of {len(self):,} members>"


@dataclass(frozen=True)
class Tried:
    """The phenotypes of the individuals before the id `end`."""

    first_id: dict[str, int]
    end: int

    def __contains__(self, phenotype: object) -> bool:
        return self.first_id.get(str(phenotype), self.end) < self.end
