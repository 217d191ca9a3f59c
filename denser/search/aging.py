"""Aging evolution, or regularised evolution (Real, Aggarwal, Huang and Le, AAAI 2019).

The population is a queue. Children join it at one end, and the oldest networks leave it at the
other end, however good they are. Genes therefore survive only if they score well again in the
children, and a network that was merely lucky in its training cannot dominate the search.
"""

from denser.genotype import MUTATIONS
from denser.search.candidate import Candidate
from denser.search.search import Search
from denser.search.setting import TOURNAMENT_SIZE, Setting
from denser.search.strategy import register_strategy


def ask(search: Search) -> list[Candidate]:
    """Mutates tournament winners, and replaces the oldest networks with the children."""
    settings = search.settings
    if not search.history:
        return [search.random() for _ in range(settings.population)]
    # The history is sorted by age, so the population is simply its end.
    living = search.history[-settings.population :]
    parents = [search.tournament(living, settings.tournament) for _ in range(settings.children)]
    return [search.mutate(parent) for parent in parents]


register_strategy(
    "aging",
    ask,
    title="aging evolution",
    settings={
        "tournament": TOURNAMENT_SIZE,
        "children": Setting(
            4,
            "How many children join the population in a generation. As many old networks leave.",
            least=1,
            most=10_000,
            label="Children per generation",
        ),
    },
    steps=[
        "Select. A few networks compete in a tournament, and the best one becomes a parent.",
        "Mutate. Each parent has one child, which differs from it by a mutation.",
        "Replace. The children replace the oldest networks, however good those are.",
    ],
    operators=list(MUTATIONS),
)
