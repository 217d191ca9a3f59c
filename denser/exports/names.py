"""Names for the files that the Lab exports."""

import os
from itertools import chain, count
from pathlib import Path

from denser.runs import Run


def run_name(run: Run) -> str:
    """The name of the run's folder, such as "lr0.01", or that of its zip without the `.zip`."""
    return run.path.stem if run.is_packed else run.path.name


def free_file(stem: str, suffix: str) -> Path:
    """`stem` and `suffix` as a name in the working folder, with a number if that name is taken."""
    names = chain([f"{stem}{suffix}"], (f"{stem}-{number}{suffix}" for number in count(2)))
    return Path(next(name for name in names if not os.path.lexists(name)))
