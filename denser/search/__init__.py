"""The strategies, as pure functions from one generation's scores to the next generation."""

from denser.search import es, ga, random_search
from denser.search.candidate import Candidate, Member, Origin, Tournament
from denser.search.settings import Settings
from denser.search.space import Space
from denser.search.survey import Sample, Survey, survey

STRATEGIES = {"ga": ga.ask, "es": es.ask, "random": random_search.ask}

__all__ = [
    "STRATEGIES",
    "Candidate",
    "Member",
    "Origin",
    "Sample",
    "Settings",
    "Space",
    "Survey",
    "Tournament",
    "survey",
]
