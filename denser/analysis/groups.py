"""Runs that differ only in their seed."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from denser.analysis.measures import Measure, fitness

if TYPE_CHECKING:
    from denser.runs import Run

INCIDENTAL = {"seed", "max_gigabytes", "max_stall", "threads"}  # they do not make another group


def traits(run: Run) -> dict[str, Any]:
    """All that a group's runs have in common."""
    settings = {name: v for name, v in run.settings.model_dump().items() if name not in INCIDENTAL}
    return {"data": run.description.data.fingerprint, "grammar": run.grammar, **settings}


def yardstick(run: Run) -> tuple[Any, ...]:
    """Scores can be compared only where this is equal: the data, the metric and its direction."""
    return traits(run)["data"], run.objective


def same_search(first: Run, second: Run) -> bool:
    return traits(first) == traits(second) and yardstick(first) == yardstick(second)


class Band(NamedTuple):
    """A measure after each training: the mean of the runs, with its 95% interval."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray


@dataclass
class Group:
    """Runs that differ only in their seed."""

    name: str
    runs: list[Run]  # one for each seed

    @cached_property
    def curves(self) -> np.ndarray:
        """The best fitness after each training: a row for each run, as far as all have come."""
        return self.curves_of(fitness(self.runs[0].objective))

    def curves_of(self, measure: Measure) -> np.ndarray:
        """The same for any `measure`."""
        curves = [measure.curve(run) for run in self.runs]
        return np.array([curve[: min(map(len, curves))] for curve in curves], dtype=float)

    def band(self, measure: Measure) -> Band:
        """The mean of the runs' curves of a `measure`, with its 95% interval."""
        from scipy import stats

        curves, count = self.curves_of(measure), len(self.runs)
        mean = curves.mean(axis=0)
        if count == 1:
            return Band(mean, mean, mean)
        margin = stats.t.ppf(0.975, count - 1) * curves.std(axis=0, ddof=1) / np.sqrt(count)
        return Band(mean, mean - margin, mean + margin)
