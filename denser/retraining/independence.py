"""Which examples are independent of each other, and whether there are enough for an interval."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from denser.data import Split
from denser.wording import counted

FEWEST_GROUPS = 5  # for a fraction, which lies between 0 and 1
FEWEST_GROUPS_UNBOUNDED = 10  # for any other score, which a single group can dominate
MOST_CLUSTERS = 100  # more would cost time, and make the interval no narrower

FEWEST_TIMES = 30  # to estimate an autocorrelation
FEWEST_BLOCKS, MOST_BLOCKS = 5, 8
BLOCK_LENGTH = 4  # at least, in autocorrelation times
FEWEST_RUNS = 5  # of mistakes, to tell how long such a run lasts


class NoInterval(Exception):
    """No reliable interval can be given. The message completes "There is none, because ..."."""


class Clusters(NamedTuple):
    """A division of the examples into parts that are nearly independent of each other.

    Attributes:
        numbers: The cluster of each example, from 0.
        effective_size: How many independent examples all of them are worth, at least.
        widening: A factor on the standard error, for the dependence that is left between clusters.
    """

    numbers: np.ndarray
    effective_size: float
    widening: float = 1.0


def find_clusters(split: Split, models: Sequence[np.ndarray], is_share: bool) -> Clusters:
    """The split's groups, its blocks of consecutive times, or else its single examples.

    `models` has the outputs of each model that is scored. Raises `NoInterval` if there are too few.
    """
    groups = np.unique(split.group_numbers, return_inverse=True)[1]
    if split.in_time:
        return blocks_of_time(split.y, groups, models)
    count, size = int(groups.max()) + 1, effective_count(np.bincount(groups))
    fewest = FEWEST_GROUPS if is_share else FEWEST_GROUPS_UNBOUNDED
    if count < fewest:
        found = counted(count, "example" if count == len(split) else "group")
        raise NoInterval(
            f"the score rests on only {found}, and an interval needs {fewest} in the test set"
            f" (about {5 * fewest} in all the data)"
        )
    if round(size) < fewest:
        raise NoInterval(f"a few of the {count:,} groups hold most of the examples")
    return Clusters(groups % MOST_CLUSTERS, size)


def effective_count(weights: np.ndarray) -> float:
    """How many equal parts give as precise a mean as parts of these `weights` (Kish's formula)."""
    return float(weights.sum() ** 2 / (weights**2).sum())


def blocks_of_time(truth: np.ndarray, times: np.ndarray, models: Sequence[np.ndarray]) -> Clusters:
    """The method of batch means: blocks that are much longer than the errors stay alike."""
    sizes = np.bincount(times)
    if len(sizes) < FEWEST_TIMES:
        found = counted(len(sizes), "point")
        raise NoInterval(
            f"the score rests on only {found} in time, and an interval needs {FEWEST_TIMES}"
        )

    def mean_at_each_time(values: np.ndarray) -> np.ndarray:
        return np.bincount(times, values) / sizes

    errors = [mean_at_each_time(values) for one in models for values in errors_of(one, truth)]
    memory = max(map(autocorrelation_time, errors))
    size = effective_count(sizes) / memory
    blocks = min(int(size / BLOCK_LENGTH), MOST_BLOCKS)
    if blocks < FEWEST_BLOCKS:
        raise NoInterval("the errors at neighbouring times are too alike for so short a period")

    # Neighbouring blocks are still a little alike, and a short series understates its memory.
    widening = 1 + 3 * (memory - 1) * blocks / len(sizes)
    if models[0].shape[1] > 1 and count_runs(errors[0]) < FEWEST_RUNS:
        size = FEWEST_BLOCKS  # a mistake that was not seen might last for a whole block
    examples_before = np.cumsum(sizes) - sizes
    numbers = np.unique(examples_before * blocks // len(times), return_inverse=True)[1]
    return Clusters(numbers[times], size, widening)


def errors_of(outputs: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two views of each example's error, since either may be the one that persists in time.

    For a number: the error's size, and the error with its sign. For a class: whether the class is
    wrong, and the probability that the wrong classes get.
    """
    if outputs.shape[1] == 1:
        errors = outputs[:, 0].astype(float) - truth
        return np.abs(errors), errors
    return outputs.argmax(axis=1) != truth, 1 - outputs[np.arange(len(truth)), truth]


def autocorrelation_time(series: np.ndarray) -> float:
    """How many consecutive values are worth one independent value.

    It is 1 + 2 × the sum of the autocorrelations. The sum goes as far as makes it largest, within
    an eighth of the series, so that noise does not hide a slow drift. That sum is too small for a
    series that changes slowly, so the result is at least that of an AR(1) process.
    """
    from scipy.signal import correlate  # takes a while to import

    if np.allclose(series, series[0], rtol=1e-9, atol=0):
        return 1.0
    centred = series - series.mean()
    correlations = correlate(centred, centred)[len(series) :] / (centred @ centred)
    summed = 1 + 2 * correlations[: len(series) // 8].cumsum().max(initial=0)
    return float(max(summed, (1 + correlations[0]) / (1 - correlations[0])))


def count_runs(series: np.ndarray) -> int:
    """How many separate stretches of the `series` lie above its mean."""
    return int((np.diff(series > series.mean(), prepend=False).sum() + 1) // 2)
