"""Scoring a network: by a training, a landscape, its evolved weights, or a user's function."""

from denser.evaluation.direct import NoScore
from denser.evaluation.evaluator import Evaluator
from denser.evaluation.landscape import Landscape, shipped_landscapes
from denser.evaluation.registry import (
    EVALUATORS,
    EvaluatorSource,
    find_evaluator,
    needs_data,
    register_evaluator,
)
from denser.evaluation.testing import Lookup

__all__ = [
    "EVALUATORS",
    "Evaluator",
    "EvaluatorSource",
    "Landscape",
    "Lookup",
    "NoScore",
    "find_evaluator",
    "needs_data",
    "register_evaluator",
    "shipped_landscapes",
]
