"""What a strategy is handed: the history so far, and the steps that breed from it."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from random import Random
from typing import Any

from denser.errors import DenserError
from denser.genotype import Change, Genotype, find_operator, random_genotype, stream
from denser.genotype.checking import as_stored
from denser.search import breeding
from denser.search.candidate import Candidate, Member, Origin, rank
from denser.search.settings import Settings
from denser.search.space import Space

ATTEMPTS = 5  # at a mutant that the run has not had
RANDOM_ATTEMPTS = 20  # at such a random network
MOST_MUTATIONS = 12  # one after another, in search of such a network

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
        failed: The genotypes of the individuals that got no fitness.
        tried: The phenotypes of all individuals so far, those that failed too.
        hand_picked: Whether `latest` are parents that the user chose. Each should then breed, so a
            tournament among them has one entrant.
    """

    space: Space
    settings: Settings
    generation: int = 0
    history: Sequence[Member] = ()
    latest: Sequence[Member] = ()
    tried: Container[str] = frozenset()
    failed: Sequence[Genotype] = ()
    hand_picked: bool = False
    _claimed: set[str] = field(default_factory=set, repr=False)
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
        """Whether no earlier generation has had this `network`."""
        return self.space.outline(network.genotype).phenotype not in self.tried

    def random(self, rng: Random | None = None) -> Candidate:
        """A random network of the grammar; a new one, if some attempts find one.

        It draws from `rng`, or else from `search.rng`.
        """
        grammar, lengths, source = self.space.grammar, self.settings.lengths, rng or self.rng
        return self.draw(
            lambda: Candidate(random_genotype(grammar, source, lengths), Origin("random"))
        )

    def draw(self, make: Callable[[], Candidate]) -> Candidate:
        """Call `make` until its network is valid and, if some attempts allow, new."""
        return self._note(self._draw(make, RANDOM_ATTEMPTS))

    def tournament(
        self, members: Sequence[Member], size: int = 3, key: Callable[[Member], Any] | None = None
    ) -> Member:
        """Let a few members meet at random, and return the winner.

        Args:
            members: Those who may enter, such as `search.latest`.
            size: How many do.
            key: The entrant with the highest `key(member)` wins. By default, the fittest does.
        """
        if not len(members):
            raise DenserError("A tournament needs members. Begin with: if not search.history: ...")
        return breeding.tournament(members, 1 if self.hand_picked else size, self.rng, key)

    def keep(self, member: Member, note: str = "") -> Candidate:
        """An unchanged copy of `member`, with its result. `note` is a sentence on why."""
        breeding.require_members([member])
        return Candidate(member.genotype, Origin("elite", (member.id,), note=note))

    def cross(self, first: Member, second: Member, operator: str | None = None) -> Candidate:
        """A child of `first` and `second`; a copy of `first` if they have nothing to exchange.

        `operator` names the crossover. By default one is chosen at random.
        """
        breeding.require_members([first, second])
        grammar, chosen = self.space.grammar, find_operator(operator) if operator else None
        return self.space.first_valid(
            lambda: breeding.cross(grammar, self.settings, first, second, self.rng, chosen)
        )

    def mutate(self, parent: Parent, operator: str | None = None) -> Candidate:
        """A child with one mutation; or with more, if one gives only networks that the run has had.

        Args:
            parent: A member, or a child of `cross` or `mutate` to change further.
            operator: The name of one mutation to apply, once. By default it is one of DENSER's
                six, at random, and each of the run's `operators` then has its chance.
        """
        grammar, rng, child = self.space.grammar, self.rng, breeding.copy_of(parent)
        if operator:
            chosen = find_operator(operator)
            if chosen.parents != 1:
                raise DenserError(f"{operator} is a crossover. Use search.cross for it.")
            return self._note(self._draw(partial(breeding.mutated, grammar, child, chosen, rng)))
        mutant = self._draw(partial(breeding.mutate_once, grammar, self.settings, child, rng))
        return self.renew(mutant)

    def renew(
        self,
        child: Parent,
        rng: Random | None = None,
        mutation: Callable[[Candidate, Random], Candidate] | None = None,
    ) -> Candidate:
        """The `child` itself if its network is new; else it is mutated until it is.

        Args:
            child: What `cross`, `mutate` or `child` has returned, or a member.
            rng: The random numbers, in place of `search.rng`.
            mutation: `mutation(child, rng)` gives a mutant. By default it is as in `mutate`.
        """
        mutation = mutation or partial(breeding.mutate_once, self.space.grammar, self.settings)
        child = breeding.copy_of(child)
        for _ in range(MOST_MUTATIONS):
            if self._is_fresh(child):
                break
            child = self._draw(partial(mutation, child, rng or self.rng))
        return self._note(child)

    def claim(self, child: Candidate) -> bool:
        """Whether this `child` is valid, new to the run, and not yet claimed in this generation."""
        outline = self.space.outline(child.genotype)
        if outline.fault or outline.phenotype in self.tried or outline.phenotype in self._claimed:
            return False
        self._claimed.add(outline.phenotype)
        self._note(child)
        return True

    def child(self, genotype: Genotype, parents: Sequence[Member], sentence: str) -> Candidate:
        """A `genotype` that you have built from these `parents`, with a `sentence` on how."""
        breeding.require_members(parents)
        origin = breeding.bred_from(parents) if parents else Origin("built")
        origin = replace(origin, mutations=(Change(self.settings.strategy, sentence),))
        return Candidate(as_stored(self.space.grammar, genotype), origin)

    def _draw(self, make: Callable[[], Candidate], attempts: int = ATTEMPTS) -> Candidate:
        """Call `make` until its network is valid and, if a few attempts allow, fresh."""
        for _ in range(attempts):
            candidate = self.space.first_valid(make)
            if self._is_fresh(candidate) or self.space.fault(candidate.genotype):
                break
        return candidate

    def _is_fresh(self, candidate: Candidate) -> bool:
        """Whether it is new to the run, and to this generation too. With `revisit`, all are."""
        if self.settings.revisit:
            return True
        phenotype = self.space.outline(candidate.genotype).phenotype
        return phenotype not in self.tried and phenotype not in self._made

    def _note(self, candidate: Candidate) -> Candidate:
        """Remember that this generation has its network."""
        self._made.add(self.space.outline(candidate.genotype).phenotype)
        return candidate
