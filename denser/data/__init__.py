"""Reading data: named data sets, a user's files and arrays, and their three splits."""

from denser.data.data import DEFAULT_DATA, Data, DataInfo
from denser.data.named import NAMED
from denser.data.options import Ambiguous, Options
from denser.data.raw import Role
from denser.data.splits import Examples, Split, TrainingData
from denser.data.table import Column

__all__ = [
    "DEFAULT_DATA",
    "NAMED",
    "Ambiguous",
    "Column",
    "Data",
    "DataInfo",
    "Examples",
    "Options",
    "Role",
    "Split",
    "TrainingData",
]
