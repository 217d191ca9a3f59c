"""DENSER: grammar-based evolution of deep networks. The widgets are in `denser.widgets`."""

from denser.analysis import Comparison
from denser.data import Data
from denser.errors import DenserError
from denser.exports import export
from denser.grammar import Grammar, GrammarError
from denser.layers import DoesNotFit, register_layer
from denser.network import Network
from denser.retraining import Ensemble, Retraining
from denser.runs import Config, Run, compare, import_run, repeat
from denser.search import Settings, Space, survey
from denser.store.individual import Individual
from denser.training import register_metric
from denser.workers import close_workers

__all__ = [
    "Comparison",
    "Config",
    "Data",
    "DenserError",
    "DoesNotFit",
    "Ensemble",
    "Grammar",
    "GrammarError",
    "Individual",
    "Network",
    "Retraining",
    "Run",
    "Settings",
    "Space",
    "close_workers",
    "compare",
    "export",
    "import_run",
    "register_layer",
    "register_metric",
    "repeat",
    "survey",
]
