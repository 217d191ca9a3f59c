"""95% confidence intervals for a test score, and for the difference between two models.

The standard error is the jackknife's: the score is computed again without each cluster of examples
in turn. Student's t turns it into a margin. A small sample tends to lack the rare, bad examples, so
the margin is widened on the side of the longer tail, and makes room for bad examples not yet seen.
`benchmarks/coverage.py` checks by simulation how often these intervals hold the true value.
"""

import math
from typing import NamedTuple

import numpy as np

from denser.data import Split
from denser.errors import DenserError
from denser.retraining.independence import (
    Clusters,
    NoInterval,
    effective_count,
    find_clusters,
)
from denser.training.metrics import Metric, rmse

Z = 1.96  # for 95%
RESAMPLES = 200  # of the bootstrap, for a user's metric

# These four were chosen by simulation.
LONG_TAIL = 4  # the margin grows by this many times the length by which one tail exceeds the other
UNSEEN = 2  # bad examples to make room for, as Agresti and Coull add two failures to a fraction
UNSEEN_ERROR = 7  # the error of such an example, in multiples of the RMSE
UNSEEN_PROBABILITY = 1e-4  # or the probability that the model gives to its true class

Interval = tuple[float, float]


class Sensitivity(NamedTuple):
    """How a model's score depends on the examples. It is turned so that higher is better.

    Attributes:
        score: The score on all the examples.
        influences: For each cluster, how much higher the score is with it than without it.
        resampled: For a user's metric, the scores on bootstrap samples of the clusters.
        drop: How much lower the score would be after a few bad examples more.
    """

    score: float
    influences: np.ndarray
    resampled: np.ndarray
    drop: float


def score_interval(split: Split, metric: Metric, outputs: np.ndarray) -> Interval:
    """The 95% interval of the score of a model's `outputs`. It may raise `NoInterval`."""
    is_independent = not split.in_time and len(np.unique(split.group_numbers)) == len(split)
    if metric.name == "accuracy" and is_independent:
        return wilson(metric(split.y, outputs), len(split))

    clusters = find_clusters(split, [outputs], metric.is_share)
    own = sensitivity(split.y, outputs, metric, clusters)
    below, above = margins(own.influences, own.resampled, split.y, metric, clusters)
    low, high = own.score - math.hypot(below, own.drop), own.score + above
    if metric.is_share:
        # Korn and Graubard's way: use the number of independent examples that has this margin.
        # Without a mistake there is no margin, and then each cluster counts as one example.
        examples = effective_count(weights_of(split.y, metric))
        variance = own.score * (1 - own.score)
        worth = variance * (Z / below) ** 2 if below and variance else clusters.effective_size
        wilson_low, high = wilson(own.score, min(examples, worth))
        return max(min(low, wilson_low), 0), high
    if metric.maximise:
        return low, high
    is_shipped = metric.for_classes is not None  # only a user's loss can be negative
    return max(-high, 0) if is_shipped else -high, -low


def lead_interval(split: Split, metric: Metric, outputs: np.ndarray, rival: np.ndarray) -> Interval:
    """The 95% interval of how much better `outputs` score than `rival`. It may raise `NoInterval`.

    Both are scored on the same examples, so the chance effects that they share cancel out.
    """
    clusters = find_clusters(split, [outputs, rival], metric.is_share)
    own, other = (sensitivity(split.y, one, metric, clusters) for one in (outputs, rival))
    influences, resampled = own.influences - other.influences, own.resampled - other.resampled
    below, above = margins(influences, resampled, split.y, metric, clusters)

    # As far as the rival has shared the model's large errors, it will share the unseen ones too.
    # But it may also have bad examples of its own.
    shared = 0.0
    if not metric.is_share and own.influences.std() and other.influences.std():
        shared = max(float(np.corrcoef(own.influences, other.influences)[0, 1]), 0)
    lead = own.score - other.score
    return (
        lead - math.hypot(below, max(own.drop - shared * other.drop, 0)),
        lead + math.hypot(above, other.drop),
    )


def margins(
    influences: np.ndarray,
    resampled: np.ndarray,
    truth: np.ndarray,
    metric: Metric,
    clusters: Clusters,
) -> tuple[float, float]:
    """How far an interval reaches below its value, and how far above."""
    from scipy.special import stdtrit  # the quantiles of Student's t; takes a while to import

    count = len(influences)
    error = math.sqrt((count - 1) / count * (influences**2).sum())
    if (resampled := resampled[np.isfinite(resampled)]).size:
        error = max(error, resampled.std())  # the jackknife alone fails for a median
    equal_clusters = effective_count(np.bincount(clusters.numbers, weights_of(truth, metric)))
    margin = float(stdtrit(max(equal_clusters - 1, 1), 0.975) * error * clusters.widening)
    if metric.is_share:
        return margin, margin
    longer_above = LONG_TAIL * float(influences.max() + influences.min())
    return margin + max(-longer_above, 0), margin + max(longer_above, 0)


def weights_of(truth: np.ndarray, metric: Metric) -> np.ndarray:
    """How much each example counts. In percentages other than accuracy, classes count equally."""
    if metric.is_share and metric.name != "accuracy":
        return 1 / np.bincount(truth)[truth]
    return np.ones(len(truth))


def sensitivity(
    truth: np.ndarray, outputs: np.ndarray, metric: Metric, clusters: Clusters
) -> Sensitivity:
    """Score a model's `outputs` on several variations of the examples."""
    numbers, count = clusters.numbers, int(clusters.numbers.max()) + 1
    sign = 1 if metric.maximise else -1

    def score_on(rows: np.ndarray) -> float:
        return sign * score_or_nan(metric, truth[rows], outputs[rows])

    score = sign * score_or_nan(metric, truth, outputs)
    influences = score - np.array([score_on(numbers != number) for number in range(count)])
    if not np.isfinite(influences).all():
        raise NoInterval("the score cannot be computed once a few of the examples are left out")

    resampled, rng = [], np.random.default_rng(0)  # every model gets the same samples
    for _ in range(RESAMPLES if metric.for_classes is None else 0):
        repeats = np.bincount(rng.integers(count, size=count), minlength=count)
        resampled.append(score_on(np.repeat(np.arange(len(truth)), repeats[numbers])))

    worse = sign * score_or_nan(metric, *with_bad_examples(truth, outputs, clusters))
    drop = score - worse if math.isfinite(worse) else 0
    return Sensitivity(score, influences, np.array(resampled), max(drop, 0))


def with_bad_examples(
    truth: np.ndarray, outputs: np.ndarray, clusters: Clusters
) -> tuple[np.ndarray, np.ndarray]:
    """The targets and outputs, followed by a few imaginary examples that the model gets wrong."""
    classes, rows_in_a_group = outputs.shape[1], len(truth) / clusters.effective_size
    if classes == 1:
        label = np.median(truth)
        answer = [label + UNSEEN_ERROR * rmse(truth, outputs[:, 0])]
        count = round(UNSEEN * rows_in_a_group**0.25)  # a whole group is seldom so far off
    else:
        labels, counts = np.unique(truth, return_counts=True)
        label = labels[counts.argmin()]  # a mistake costs most in the rarest class
        answer = [(1 - UNSEEN_PROBABILITY) / (classes - 1)] * classes
        answer[label] = UNSEEN_PROBABILITY
        count = round(UNSEEN * rows_in_a_group)  # but a whole group can be wrong
    answers = np.tile(np.array(answer, outputs.dtype), (count, 1))
    return np.append(truth, [label] * count), np.concatenate([outputs, answers])


def score_or_nan(metric: Metric, truth: np.ndarray, outputs: np.ndarray) -> float:
    """A user's metric may fail on a set that lacks a class, or on a baseline's predictions."""
    try:
        return metric(truth, outputs)
    except DenserError:
        return math.nan


def wilson(share: float, examples: float) -> Interval:
    """Wilson's 95% confidence interval for the fraction `share` of so many `examples`."""
    pull = Z**2 / examples
    reach = Z * math.sqrt(share * (1 - share) / examples + pull / (4 * examples))
    low, high = ((share + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    return max(float(low), 0), min(float(high), 1)
