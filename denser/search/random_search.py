"""Random search: the baseline that evolution has to beat."""

from denser.search.candidate import Candidate
from denser.search.search import Search
from denser.search.strategy import register_strategy


def ask(search: Search) -> list[Candidate]:
    """The baseline: each generation is drawn anew, and learns nothing from the last."""
    return [newcomer(search, place) for place in range(search.settings.population)]


def newcomer(search: Search, place: int) -> Candidate:
    """The random network for one place of the generation."""
    return search.random(search.stream(place, "sample"))


register_strategy(
    "random",
    ask,
    title="random search",
    steps=["Start over. The next generation learns nothing from this one."],
)
