"""What a strategy is handed: the history so far, and the steps that breed from it."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from random import Random
from typing import Any

from denser.errors import DenserError
from denser.genotype import Change, Genotype, find_operator, random_genotype, stream
from denser.genotype.checking import as_stored
from denser.search import breeding
from denser.search.candidate import Candidate, Member, Origin, rank
from denser.search.settings import Settings
from denser.search.space import Space

ATTEMPTS = 10  # at a network that the run has not met yet

Parent = Member | Candidate


@dataclass(frozen=True)
class Search:
    """A run as its strategy sees it. Nothing here changes the run.

    The steps `random`, `tournament`, `cross`, `mutate`, `keep` and `child` record what they do, and
    the Lab draws its tournaments, sentences and family tree from that.

    Attributes:
        space: The grammar, the data's shape and the limits.
        settings: The run's settings, the strategy's own among them.
        generation: The number of the generation that is asked for, from 0.
        history: Every individual with a result so far, as a `Member`, the oldest first.
        latest: Those of the generation before this one.
        tried: The phenotypes of all individuals so far, those that failed too.
    """

    space: Space
    settings: Settings
    generation: int = 0
    history: Sequence[Member] = ()
    latest: Sequence[Member] = ()
    tried: Container[str] = frozenset()
    _made: set[str] = field(default_factory=set, repr=False)  # phenotypes, for this generation

    @cached_property
    def rng(self) -> Random:
        """Random numbers that follow from the run's seed and this generation."""
        return self.stream("strategy")

    def stream(self, *purpose: int | str) -> Random:
        """Random numbers like `rng`, but for one `purpose`, so that no other draw shifts them."""
        return stream(self.settings.seed, self.generation, *purpose)

    @cached_property
    def best(self) -> Member:
        """The fittest of the whole history."""
        if not self.history:
            raise DenserError("There is no best yet. Begin with: if not search.history: ...")
        return min(self.history, key=rank)

    def is_new(self, network: Parent) -> bool:
        """Whether the run has never had this `network`."""
        return self.space.outline(network.genotype).phenotype not in self.tried

    def random(self) -> Candidate:
        """A random network of the grammar."""
        grammar, lengths = self.space.grammar, self.settings.lengths
        return self.draw(
            lambda: Candidate(random_genotype(grammar, self.rng, lengths), Origin("random"))
        )

    def tournament(
        self, members: Sequence[Member], size: int = 3, key: Callable[[Member], Any] | None = None
    ) -> Member:
        """Let a few members meet at random, and return the winner.

        Args:
            members: Those who may enter, such as `search.latest`.
            size: How many do.
            key: The entrant with the highest `key(member)` wins. By default, the fittest does.
        """
        if not members:
            raise DenserError("A tournament needs members. Begin with: if not search.history: ...")
        return breeding.tournament(members, size, self.rng, key)

    def keep(self, member: Member, note: str = "") -> Candidate:
        """An unchanged copy of `member`, with its result. `note` is a sentence on why."""
        return Candidate(member.genotype, Origin("elite", (member.id,), note=note))

    def cross(self, first: Member, second: Member, operator: str | None = None) -> Candidate:
        """A child of two members, or a copy of the `first` if they have nothing to exchange.

        `operator` names the crossover. By default one is chosen at random.
        """

        def draw() -> Candidate:
            chosen = find_operator(operator) if operator else None
            return breeding.cross(
                self.space.grammar, self.settings, first, second, self.rng, chosen
            )

        return self.space.first_valid(draw)

    def mutate(self, parent: Parent, operator: str | None = None) -> Candidate:
        """A child with one mutation.

        Args:
            parent: A member, or a child of `cross` or `mutate` to change further.
            operator: The name of the mutation. By default it is one of DENSER's six, at random,
                and each of the run's `operators` then has its chance.
        """
        start, grammar = breeding.copy_of(parent), self.space.grammar
        if operator:
            chosen = find_operator(operator)
            if chosen.parents != 1:
                raise DenserError(f"{operator} is a crossover. Use search.cross for it.")
            return self.draw(lambda: breeding.mutated(grammar, start, chosen, self.rng))
        return self.draw(lambda: breeding.mutate_once(grammar, self.settings, start, self.rng))

    def child(self, genotype: Genotype, parents: Sequence[Member], sentence: str) -> Candidate:
        """A `genotype` that you have built from these `parents`, with a `sentence` on how."""
        origin = breeding.bred_from(parents) if parents else Origin("built")
        changes = (Change(self.settings.strategy, sentence),)
        return Candidate(
            as_stored(self.space.grammar, genotype), replace(origin, mutations=changes)
        )

    def draw(self, make: Callable[[], Candidate]) -> Candidate:
        """Call `make` until its network is valid and, if a few attempts allow, new to the run."""
        for _ in range(ATTEMPTS):
            candidate = self.space.first_valid(make)
            outline = self.space.outline(candidate.genotype)
            if outline.fault or (self.is_new(candidate) and outline.phenotype not in self._made):
                break
        self._made.add(outline.phenotype)
        return candidate
