"""The Lab's notebook and the lessons, with the recorded runs that they explore."""

from importlib import resources
from pathlib import Path

from denser import Run

RECORDED = Path(str(resources.files("denser.notebooks") / "recorded"))


def recorded_run(strategy: str = "ga", seed: int = 0) -> Run:
    """Open a recorded search on fashion-mini. It can be explored, but not continued.

    The `strategy` is "ga" or "random", and the `seed` is a number from 0 to 5.
    """
    return Run.open(RECORDED / strategy / f"seed-{seed}.zip")
