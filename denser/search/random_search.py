"""Random search: the baseline that evolution has to beat."""

from collections.abc import Sequence

from denser.genotype import random_genotype, stream
from denser.search.candidate import Candidate, Member, Origin
from denser.search.settings import Settings
from denser.search.space import Space


def ask(
    space: Space, settings: Settings, generation: int, last: Sequence[Member]
) -> list[Candidate]:
    """A generation of new networks. It learns nothing from the `last` one."""
    return [newcomer(space, settings, generation, index) for index in range(settings.population)]


def newcomer(space: Space, settings: Settings, generation: int, index: int) -> Candidate:
    rng = stream(settings.seed, generation, index, "sample")
    return space.first_valid(
        lambda: Candidate(random_genotype(space.grammar, rng, settings.lengths), Origin("random"))
    )
