"""DENSER: grammar-based evolution of deep networks. The widgets are in `denser.widgets`."""

from denser.data import Data
from denser.errors import DenserError
from denser.grammar import Grammar, GrammarError
from denser.network import Network
from denser.runs import Individual, Retraining, Run
from denser.search import Settings, Space, survey
from denser.workers import close_workers

__all__ = [
    "Data",
    "DenserError",
    "Grammar",
    "GrammarError",
    "Individual",
    "Network",
    "Retraining",
    "Run",
    "Settings",
    "Space",
    "close_workers",
    "survey",
]
