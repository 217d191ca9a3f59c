"""What a strategy is given: the results so far, and the steps for breeding new networks."""

from collections import Counter
from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from random import Random
from typing import Any

from denser.errors import DenserError
from denser.genotype import Change, Genotype, find_operator, random_genotype, stream
from denser.genotype.checking import as_stored
from denser.search import breeding
from denser.search.candidate import Candidate, Group, Member, Origin, rank
from denser.search.settings import Settings
from denser.search.space import Space

# Training the same network twice teaches the search little, so the steps try to make new networks.
ATTEMPTS = 5  # how often one mutation is tried afresh
RANDOM_ATTEMPTS = 20  # how often a random network is sampled afresh
MOST_MUTATIONS = 12  # how many mutations may be applied one after another

Parent = Member | Candidate


@dataclass(frozen=True)
class Search:
    """A run as its strategy sees it. No method of this class changes the run.

    The steps `random`, `tournament`, `cross`, `mutate`, `keep` and `child` record what they do. The
    Lab uses these records to show the tournaments, the changes and the family tree. All steps but
    `tournament` also take a `note` that explains the choice, and a `group` for the new network.

    Attributes:
        space: The search space: the grammar, the shape of the data, and the limits on size.
        settings: The run's settings, including the strategy's own.
        generation: The number of the generation to make. Generations are numbered from 0.
        history: Every network that has a result, as a `Member`, from the oldest to the youngest.
        latest: The members of the previous generation.
        failed: The genotypes of the networks that got no fitness.
        tried: The phenotypes of all networks so far, including those that failed.
        hand_picked: Whether `latest` holds parents that the user has chosen. Each of them should
            then breed, so they take turns as the only entrant of a tournament.
        state: A dict in which the strategy can remember values for its next call. It is empty at
            first, and at the start of a branch. It is saved with each generation.
    """

    space: Space
    settings: Settings
    generation: int = 0
    history: Sequence[Member] = ()
    latest: Sequence[Member] = ()
    tried: Container[str] = frozenset()
    failed: Sequence[Genotype] = ()
    hand_picked: bool = False
    state: dict[Any, Any] = field(default_factory=dict)
    # The phenotypes that `claim` has accepted, and all that were made for this generation.
    _claimed: set[str] = field(default_factory=set, repr=False)
    _made: set[str] = field(default_factory=set, repr=False)
    _turns: Counter[int] = field(default_factory=Counter, repr=False)  # of each hand-picked parent

    @cached_property
    def rng(self) -> Random:
        """A random number generator that is determined by the run's seed and this generation."""
        return self.stream("strategy")

    def stream(self, *purpose: int | str) -> Random:
        """Return a separate generator like `rng`, for one `purpose` such as `(3, "breed")`.

        Its numbers do not depend on how many random numbers have been used for other purposes.
        """
        return stream(self.settings.seed, self.generation, *purpose)

    @cached_property
    def best(self) -> Member:
        """The member with the best fitness in the whole history."""
        if not self.history:
            raise DenserError(
                "There is no best network yet. Begin with: if not search.history: ..."
            )
        return min(self.history, key=rank)

    def is_new(self, network: Parent) -> bool:
        """Return whether this `network` has appeared in no earlier generation."""
        return self.space.outline(network.genotype).phenotype not in self.tried

    def random(
        self, rng: Random | None = None, *, note: str = "", group: Group = None
    ) -> Candidate:
        """Sample a random network from the grammar, if possible one that is new to the run.

        Args:
            rng: The random number generator to use. By default it is `search.rng`.
            note: A sentence that says why the strategy made this choice. The Lab shows it.
            group: A group for the network, such as its island. Its descendants inherit the group.
        """
        grammar, lengths, source = self.space.grammar, self.settings.lengths, rng or self.rng
        network = self.draw(
            lambda: Candidate(random_genotype(grammar, source, lengths), Origin("random"))
        )
        return breeding.labelled(network, note, group)

    def draw(self, make: Callable[[], Candidate]) -> Candidate:
        """Call `make` until it gives a valid network, if possible one that is new to the run."""
        return self._note(self._draw(make, RANDOM_ATTEMPTS))

    def tournament(
        self,
        members: Sequence[Member],
        size: int = 3,
        key: Callable[[Member], Any] | None = None,
        rng: Random | None = None,
    ) -> Member:
        """Tournament selection: pick a few members at random, and return the best of them.

        Larger tournaments favour the best members more strongly. With a size of 1, every member
        has the same chance.

        Args:
            members: The members to pick from, such as `search.latest`.
            size: How many members compete.
            key: The entrant with the highest `key(member)` wins. By default, the best fitness wins.
                The Lab shows the values of the key, under the name of its function.
            rng: The random number generator to use. By default it is `search.rng`.
        """
        if not len(members):
            raise DenserError("A tournament needs members. Begin with: if not search.history: ...")
        if self.hand_picked:  # Picking the parents was already the selection.
            members = [min(members, key=lambda member: (self._turns[member.id], rank(member)))]
            self._turns[members[0].id] += 1
        return breeding.tournament(members, size, rng or self.rng, key)

    def keep(self, member: Member, note: str = "", *, group: Group = None) -> Candidate:
        """Copy a member into the next generation unchanged, together with its result.

        Args:
            member: The member to keep.
            note: A sentence that says why it is kept. The Lab shows it.
            group: Another group for the copy, as when it migrates to another island.
        """
        breeding.require_members([member])
        copy = Candidate(member.genotype, Origin("elite", (member.id,), group=member.group))
        return breeding.labelled(copy, note, group)

    def cross(
        self,
        first: Member,
        second: Member,
        operator: str | None = None,
        *,
        note: str = "",
        group: Group = None,
    ) -> Candidate:
        """Make a child by crossover.

        Args:
            first: The first parent. If there is nothing to exchange, the child is a copy of it.
            second: The second parent.
            operator: The name of the crossover. By default, one is chosen at random.
            note: A sentence that says why the strategy made this choice. The Lab shows it.
            group: The group that the child belongs to. By default, that of its first parent.
        """
        breeding.require_members([first, second])
        grammar, chosen = self.space.grammar, find_operator(operator) if operator else None
        child = self.space.first_valid(
            lambda: breeding.cross(grammar, self.settings, first, second, self.rng, chosen)
        )
        return breeding.labelled(child, note, group)

    def mutate(
        self, parent: Parent, operator: str | None = None, *, note: str = "", group: Group = None
    ) -> Candidate:
        """Make a child by one mutation, or by several if one does not give a new network.

        Args:
            parent: A member, or a child from `cross` or `mutate` that is to be changed further.
            operator: The name of a mutation, which is then applied exactly once. By default, one
                of DENSER's six mutations is chosen at random, and each mutation in the setting
                `operators` is then applied with its own probability. Where genes hold weights,
                the usual mutation is `perturb-weights`.
            note: A sentence that says why the strategy made this choice. The Lab shows it.
            group: The group that the child belongs to. By default, that of its parent.
        """
        grammar, rng = self.space.grammar, self.rng
        child = breeding.labelled(breeding.copy_of(parent), note, group)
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
        """Mutate a child until its network is new. A child that is already new is not changed.

        Args:
            child: A member, or the result of `cross`, `mutate` or `child`.
            rng: The random number generator to use. By default it is `search.rng`.
            mutation: A function `mutation(child, rng)` that returns a mutated child. By default,
                the child is mutated as in `mutate`.
        """
        mutation = mutation or partial(breeding.mutate_once, self.space.grammar, self.settings)
        child = breeding.copy_of(child)
        for _ in range(MOST_MUTATIONS):
            if self._is_fresh(child):
                break
            child = self._draw(partial(mutation, child, rng or self.rng))
        return self._note(child)

    def claim(self, child: Candidate) -> bool:
        """Reserve the network of this `child` for the generation, and return whether that worked.

        It works if the network is valid, is new to the run, and has not been claimed already.
        """
        outline = self.space.outline(child.genotype)
        if outline.fault or outline.phenotype in self.tried or outline.phenotype in self._claimed:
            return False
        self._claimed.add(outline.phenotype)
        self._note(child)
        return True

    def child(
        self,
        genotype: Genotype,
        parents: Sequence[Member],
        sentence: str,
        *,
        note: str = "",
        group: Group = None,
    ) -> Candidate:
        """Make a child from a genotype that you have built yourself.

        Args:
            genotype: The child's genotype.
            parents: The members from which it was built, for the family tree. It may be empty.
            sentence: A sentence that says how it was built. The Lab shows it.
            note: A sentence that says why the strategy made this choice. The Lab shows it.
            group: The group that the child belongs to. By default, that of its first parent.
        """
        breeding.require_members(parents)
        origin = breeding.bred_from(parents) if parents else Origin("built")
        origin = replace(origin, mutations=(Change(self.settings.strategy, sentence),))
        built = Candidate(as_stored(self.space.grammar, genotype), origin)
        return breeding.labelled(built, note, group)

    def _draw(self, make: Callable[[], Candidate], attempts: int = ATTEMPTS) -> Candidate:
        """Call `make` until it gives a valid network, if possible a fresh one."""
        for _ in range(attempts):
            candidate = self.space.first_valid(make)
            if self._is_fresh(candidate) or self.space.fault(candidate.genotype):
                break
        return candidate

    def _is_fresh(self, candidate: Candidate) -> bool:
        """Whether the network is new to the run and to this generation, or `revisit` is set."""
        if self.settings.revisit:
            return True
        phenotype = self.space.outline(candidate.genotype).phenotype
        return phenotype not in self.tried and phenotype not in self._made

    def _note(self, candidate: Candidate) -> Candidate:
        """Remember that this generation contains the candidate's network."""
        self._made.add(self.space.outline(candidate.genotype).phenotype)
        return candidate
