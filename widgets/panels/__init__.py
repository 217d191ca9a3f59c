"""The parts of the Lab. Each has a template of its name, and the actions that it calls."""

from .bench import Bench
from .controls import Controls
from .editor import Editor
from .evolve import Evolve
from .explore import Explore
from .inspect import Inspect
from .operators import Operators
from .panel import Panel

__all__ = ["Bench", "Controls", "Editor", "Evolve", "Explore", "Inspect", "Operators", "Panel"]
