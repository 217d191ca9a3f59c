"""The means of a group of runs with their confidence intervals, for a table in a paper."""

from typing import NamedTuple

import numpy as np

from denser.runs import Run
from denser.studies import measures
from denser.studies.groups import Group
from denser.studies.measures import Measure


class Mean(NamedTuple):
    """The mean of one measure over the runs of a group."""

    value: float
    margin: float | None  # the 95% confidence interval is value ± margin; one run has none
    is_share: bool  # whether it is a fraction, which is shown as a percentage


def means_of(group: Group, hypervolume: Measure | None) -> dict[str, Mean]:
    """The group's means, by names that give the data and the metric, such as "test accuracy".

    A measure is left out unless all runs of the group have a score of the same kind for it.
    """
    objective = group.runs[0].objective
    named = {name_of_fitness(group.runs[0]): measures.fitness(objective)}
    if hypervolume:
        named["hypervolume"] = hypervolume
    if len(tests := names_of_tests(group)) == 1:
        named[tests[0]] = measures.test(objective)

    means = {}
    for name, measure in named.items():
        mean, _, high = (curve[-1:] for curve in group.band(measure))
        if mean.size and np.isfinite(mean[0]):
            margin = float(high[0] - mean[0]) if group.runs[1:] else None
            means[name] = Mean(float(mean[0]), margin, measure.objective.is_share)
    return means


def name_of_fitness(run: Run) -> str:
    """Such as "validation accuracy". denser does not know which data a user's function used."""
    split = "cross-validation" if run.description.folds > 1 else run.description.evaluator.split
    return f"{split or 'best'} {run.objective.title}"


def names_of_tests(group: Group) -> list[str]:
    """A name for each kind of test score that the group's runs have, such as "test accuracy"."""
    names = set()
    for run in group.runs:
        name = f"test {run.objective.title}"
        if (result := run.result) and not run.lookups:
            if result.members[1:]:
                name += " of an ensemble"
            if result.copies > 1:
                name += " with augmentation"
        if measures.tested(run).score is not None:
            names.add(name)
    return sorted(names)
