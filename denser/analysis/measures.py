"""What runs are compared by: their best fitness, the hypervolume of their front, or their test."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from denser.retraining.names import model_names
from denser.search import pareto
from denser.store.individual import Evaluation, Individual
from denser.store.objective import Objective

if TYPE_CHECKING:
    from denser.runs import Run

MARGIN = 0.1  # of the fronts' extent, so that a front's ends have a volume too
LOGARITHMIC = ("parameters", "flops")  # they span orders of magnitude

Curve = Sequence[float | None]


@dataclass(frozen=True, eq=False)
class Measure:
    """One number for a run, after each of its trainings.

    Attributes:
        name: "fitness", "hypervolume" or "test".
        objective: Its direction, and how it is shown.
        curve: Gives a run's values. A test has only one, for the end.
    """

    name: str
    objective: Objective
    curve: Callable[[Run], Curve]


def fitness(objective: Objective) -> Measure:
    return Measure("fitness", objective, cache(lambda run: run.statistics.progress()))


def test(objective: Objective) -> Measure:
    return Measure("test", objective, lambda run: [tested(run).score])


@dataclass(frozen=True)
class Tested:
    """A run's one test figure on its own data, if it has one."""

    score: float | None
    name: str  # of what was tested, such as "Models 1 and 2" or "#17"
    tests: int  # how many the run made on that data


def tested(run: Run) -> Tested:
    """That of its result; on a landscape, that of its best network, once that is looked up."""
    if lookups := run.lookups:
        for lookup in lookups:
            if lookup.individual.phenotype == run.best.phenotype:
                return Tested(lookup.score, f"#{run.best.id}", len(lookups))
        return Tested(None, "", len(lookups))
    result = run.result
    own = result if result and result.members[0].on_own_data else None
    return Tested(
        own.test.score if own and own.test else None,
        model_names(own.ids) if own else "",
        sum(run.retraining(test.members[0]).on_own_data for test in run.tests),
    )


def hypervolume(runs: Sequence[Run]) -> Measure:
    """The share of one box that a run's front dominates. The box holds all the runs' fronts."""
    objectives = runs[0].description.trade_off

    def point(one: Individual, result: Evaluation) -> list[float]:
        values = [one.value(objective, result) or 0 for objective in objectives]
        return [
            o.score(math.log1p(value) if o.name in LOGARITHMIC else value)
            for o, value in zip(objectives, values, strict=True)
        ]

    fronts = np.array([point(one, one.evaluation) for run in runs for one in run.front])
    extent = np.where(np.ptp(fronts, axis=0), np.ptp(fronts, axis=0), 1)
    corner, size = fronts.min(axis=0) - MARGIN * extent, (1 + MARGIN) * extent

    def curve(run: Run) -> Curve:
        front, volume, volumes = np.empty((0, len(objectives))), 0.0, []
        for one, result in run.statistics.trainings():
            if result.fitness is not None:
                new = np.clip((point(one, result) - corner) / size, 0, 1)
                if not (front >= new).all(axis=1).any():
                    volume += pareto.added_volume(front, new)
                    front = np.vstack([front[(front > new).any(axis=1)], new])
            # Rounded, so that runs which reach one front in different orders have equal volumes.
            volumes.append(round(volume, 12))
        return volumes

    return Measure("hypervolume", Objective(name="hypervolume"), cache(curve))
