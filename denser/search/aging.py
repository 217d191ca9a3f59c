"""Aging evolution, or regularised evolution (Real, Aggarwal, Huang and Le, AAAI 2019).

Nobody survives by being fit: the oldest make way. So a network's genes last only if its children
score well too, and one lucky training cannot hold the search.
"""

from denser.genotype import MUTATIONS
from denser.search.candidate import Candidate
from denser.search.search import Search
from denser.search.setting import Setting
from denser.search.strategy import register_strategy


def ask(search: Search) -> list[Candidate]:
    """Regularised evolution: mutate the winners of tournaments among the youngest networks."""
    settings = search.settings
    if not search.history:
        return [search.random() for _ in range(settings.population)]
    living = search.history[-settings.population :]
    parents = [search.tournament(living, settings.tournament) for _ in range(settings.children)]
    return [search.mutate(parent) for parent in parents]


register_strategy(
    "aging",
    ask,
    title="aging evolution",
    settings={
        "tournament": Setting(3, "entrants in each tournament", least=1, most=100),
        "children": Setting(4, "born in a generation, while as many of the oldest die", 1, 10_000),
    },
    steps=[
        "Select. The youngest networks meet in tournaments, and the winners become parents.",
        "Mutate. Each has one child, and as many of the oldest die, however fit they are.",
    ],
    operators=list(MUTATIONS),
)
