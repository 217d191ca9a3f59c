"""Random search: the baseline that evolution has to beat."""

from denser.genotype import random_genotype, stream
from denser.search.candidate import Candidate, Origin
from denser.search.search import Search
from denser.search.settings import Settings
from denser.search.space import Space
from denser.search.strategy import register_strategy


def ask(search: Search) -> list[Candidate]:
    """The baseline: each generation is drawn anew, and learns nothing from the last."""
    space, settings = search.space, search.settings
    return [newcomer(space, settings, search.generation, n) for n in range(settings.population)]


def newcomer(space: Space, settings: Settings, generation: int, index: int) -> Candidate:
    """The random network for one place of one generation."""
    rng = stream(settings.seed, generation, index, "sample")
    return space.first_valid(
        lambda: Candidate(random_genotype(space.grammar, rng, settings.lengths), Origin("random"))
    )


register_strategy(
    "random",
    ask,
    title="random search",
    steps=["Start over. The next generation learns nothing from this one."],
)
