"""The statistics of one run, and comparisons of many."""

from denser.analysis.comparison import Comparison
from denser.analysis.statistics import Statistics

__all__ = ["Comparison", "Statistics"]
