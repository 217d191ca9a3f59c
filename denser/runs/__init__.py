"""The store, and `Run`, which joins search, workers and store."""

from denser.runs.comparison import Comparison, compare, repeat
from denser.runs.config import Config
from denser.runs.ensemble import Ensemble
from denser.runs.individual import Evaluation, Individual
from denser.runs.retraining import Retraining
from denser.runs.run import Run
from denser.runs.trial import TestReport

__all__ = [
    "Comparison",
    "Config",
    "Ensemble",
    "Evaluation",
    "Individual",
    "Retraining",
    "Run",
    "TestReport",
    "compare",
    "repeat",
]
