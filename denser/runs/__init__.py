"""The store, and `Run`, which joins search, workers and store."""

from denser.runs.individual import Evaluation, Individual
from denser.runs.retraining import Retraining, TestReport
from denser.runs.run import Run

__all__ = ["Evaluation", "Individual", "Retraining", "Run", "TestReport"]
