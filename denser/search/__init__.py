"""What to try next: strategies, schedules, budgets, and the survey of a search space."""

from denser.search import aging, es, ga, guided, nsga2, random_search  # noqa: F401  they register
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
