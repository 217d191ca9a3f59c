"""DENSER: grammar-based evolution of deep networks. The widgets are in `denser.widgets`."""

from denser.data import Data
from denser.errors import DenserError
from denser.evaluation import Landscape, NoScore, register_evaluator
from denser.exports import export
from denser.genotype import register_operator
from denser.grammar import Grammar, GrammarError
from denser.layers import DoesNotFit, register_augmentation, register_layer
from denser.network import Misfit, Network
from denser.retraining import Ensemble, Retraining
from denser.runs import Config, Run, import_run
from denser.search import (
    Member,
    Schedule,
    Search,
    Setting,
    Settings,
    Space,
    register_strategy,
    survey,
)
from denser.store.individual import Individual
from denser.studies import Comparison, compare, repeat
from denser.studies.contest import Contest
from denser.studies.grading import grade
from denser.training import register_measurement, register_metric
from denser.workers import close_workers

__all__ = [
    "Comparison",
    "Config",
    "Contest",
    "Data",
    "DenserError",
    "DoesNotFit",
    "Ensemble",
    "Grammar",
    "GrammarError",
    "Individual",
    "Landscape",
    "Member",
    "Misfit",
    "Network",
    "NoScore",
    "Retraining",
    "Run",
    "Schedule",
    "Search",
    "Setting",
    "Settings",
    "Space",
    "close_workers",
    "compare",
    "export",
    "grade",
    "import_run",
    "register_augmentation",
    "register_evaluator",
    "register_layer",
    "register_measurement",
    "register_metric",
    "register_operator",
    "register_strategy",
    "repeat",
    "survey",
]
