"""The search algorithms, which decide which networks to try next.

A strategy is a function `ask(search)`. It reads the results so far from a `Search`, and returns the
networks of the next generation. A good order for reading this package is:

1. `random_search.py`, `aging.py` and `ga.py`: three strategies, from the simplest to DENSER's own.
2. `search.py`: the steps from which a strategy is built, such as `tournament` and `mutate`.
3. Further strategies: `map_elites.py` with `archive.py`, `nsga2.py` with `pareto.py`, `guided.py`
   with `surrogate.py`, and `es.py`.
4. `budget.py`, `timing.py` and `schedule.py`: how much training each network gets.
"""

# Importing a strategy registers it.
from denser.search import aging, es, ga, guided, map_elites, nsga2, random_search  # noqa: F401
from denser.search.asking import next_generation
from denser.search.candidate import Candidate, Member, Origin, Tournament
from denser.search.schedule import Schedule
from denser.search.search import Search
from denser.search.setting import Setting
from denser.search.settings import Settings
from denser.search.space import Space
from denser.search.strategy import STRATEGIES, Strategy, find_strategy, register_strategy
from denser.search.survey import Sample, Survey, survey

__all__ = [
    "STRATEGIES",
    "Candidate",
    "Member",
    "Origin",
    "Sample",
    "Schedule",
    "Search",
    "Setting",
    "Settings",
    "Space",
    "Strategy",
    "Survey",
    "Tournament",
    "find_strategy",
    "next_generation",
    "register_strategy",
    "survey",
]
