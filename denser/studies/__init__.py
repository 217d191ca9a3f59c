"""Studies of many runs: repeating a search, comparing groups of runs, contests and grading."""

from denser.studies.comparison import Comparison
from denser.studies.study import compare, repeat

__all__ = ["Comparison", "compare", "repeat"]
