"""Runs that differ only in their seed."""

from __future__ import annotations

import os
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from denser.analysis.measures import Measure, fitness
from denser.genotype import OPERATORS
from denser.search import STRATEGIES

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


def by_code(runs: list[Run]) -> dict[str, list[Run]]:
    """Runs with equal settings, by their folders if one name stands for different code.

    That shows where one seed has given two histories. Otherwise they stay together, under "".
    """
    settings = runs[0].settings
    parts = [STRATEGIES.get(settings.strategy), *map(OPERATORS.get, settings.operators)]
    first: dict[int, Run] = {}
    pairs = ((first.setdefault(run.settings.seed, run), run) for run in runs)
    if all(part and part.shipped for part in parts) or all(agree(*pair) for pair in pairs):
        return {"": runs}
    in_one_folder = len({run.path.parent for run in runs}) == 1
    places = [run.path if in_one_folder else run.path.parent for run in runs]
    common = os.path.commonpath(places)
    found: dict[str, list[Run]] = {}
    for place, run in zip(places, runs, strict=True):
        found.setdefault(place.relative_to(common).as_posix(), []).append(run)
    return found


def agree(first: Run, second: Run) -> bool:
    """Whether one's networks are the other's, as far as both have come."""
    both = zip(first.individuals, second.individuals, strict=False)
    return all(mine.phenotype == theirs.phenotype for mine, theirs in both)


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
    details: str = ""  # what sets it apart, where the name is too short to say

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
