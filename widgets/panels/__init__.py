"""The parts of the Lab. Each has a template of its name, and the actions that it calls."""

from .bench import Bench
from .compare import Compare
from .controls import Controls
from .data import DataSet
from .editor import Editor
from .evolve import Evolve
from .explore import Explore
from .inspect import Inspect
from .operators import Operators
from .panel import Panel
from .ranking import Ranking
from .scores import Scores, Task
from .settings import SettingsForm

__all__ = [
    "Bench",
    "Compare",
    "Controls",
    "DataSet",
    "Editor",
    "Evolve",
    "Explore",
    "Inspect",
    "Operators",
    "Panel",
    "Ranking",
    "Scores",
    "SettingsForm",
    "Task",
]
