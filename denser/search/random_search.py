"""Random search: the baseline that evolution has to beat.

It ignores all results. If evolution finds no better networks with the same number of trainings,
then selection and breeding have added nothing.
"""

from denser.search.candidate import Candidate
from denser.search.search import Search
from denser.search.strategy import register_strategy


def ask(search: Search) -> list[Candidate]:
    """Samples every network at random, and learns nothing from earlier results."""
    return [newcomer(search, place) for place in range(search.settings.population)]


def newcomer(search: Search, place: int) -> Candidate:
    """Sample the network for one `place` of the generation, with that place's random numbers."""
    return search.random(search.stream(place, "sample"))


register_strategy(
    "random",
    ask,
    title="random search",
    steps=["Start again. The next generation is random too, whatever the results were."],
)
