"""From a chosen network to a tested model."""

from denser.retraining.ensemble import Ensemble
from denser.retraining.measurement import TestReport
from denser.retraining.retraining import Retraining

__all__ = ["Ensemble", "Retraining", "TestReport"]
