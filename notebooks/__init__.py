"""The Lab's notebook and the lessons, with the recorded runs that they explore."""

from importlib import resources
from pathlib import Path

from denser import Run

RECORDED = Path(str(resources.files("denser.notebooks") / "recorded"))


def recorded_run(strategy: str = "ga", seed: int = 0) -> Run:
    """A real search on fashion-mini, by `ga` or `random`, from a seed of 0 to 5. Read-only."""
    return Run.open(RECORDED / strategy / f"seed-{seed}.zip")
