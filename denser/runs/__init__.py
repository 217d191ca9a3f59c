"""`Run`, with the loop of a search, branches, config files, studies and contests."""

from denser.runs.config import Config
from denser.runs.importing import import_run
from denser.runs.run import Run
from denser.runs.study import compare, repeat

__all__ = ["Config", "Run", "compare", "import_run", "repeat"]
