"""From a chosen network to a tested model."""

from denser.retraining.ensemble import Ensemble, Spread
from denser.retraining.measurement import Measurement, TestReport
from denser.retraining.result import RunResult
from denser.retraining.retraining import Retraining

__all__ = ["Ensemble", "Measurement", "Retraining", "RunResult", "Spread", "TestReport"]
