"""How much of a test figure is the luck of the test examples."""

import math

import numpy as np

from denser.data import Split
from denser.errors import DenserError
from denser.training import Metric

RESAMPLES = 400
Z = 1.96  # for 95%

Interval = tuple[float, float]


class Bootstrap:
    """Test sets that are drawn from the real one. A group is drawn as a whole."""

    def __init__(self, split: Split, metric: Metric) -> None:
        self.truth, self.metric = split.y, metric
        groups = np.unique(split.group_numbers, return_inverse=True)[1]
        self.groups = groups if groups.any() else np.arange(len(split))
        self.count = int(self.groups.max()) + 1

    def scores(self, outputs: np.ndarray) -> np.ndarray:
        """The score of these `outputs` on each drawn set. Every call has the same sets."""
        rng, scores = np.random.default_rng(0), []
        for _ in range(RESAMPLES):
            times = np.bincount(rng.integers(self.count, size=self.count), minlength=self.count)
            rows = np.repeat(np.arange(len(self.truth)), times[self.groups])
            scores.append(self.score(outputs, rows))
        return np.array(scores)

    def score(self, outputs: np.ndarray, rows: np.ndarray | slice = slice(None)) -> float:
        """On some `rows`. A user's metric may fail on a set that lacks a class, or on a guess."""
        try:
            return self.metric(self.truth[rows], outputs[rows])
        except DenserError:
            return math.nan

    def around(self, value: float, drawn: np.ndarray) -> Interval | None:
        """The middle 95% of the `drawn` values. Few groups widen it, as they do Student's t."""
        from scipy.stats import t  # takes a while to import

        drawn = drawn[np.isfinite(drawn)]
        if self.count < 2 or not drawn.size or not math.isfinite(value):
            return None
        wider = t.ppf(0.975, self.count - 1) / Z * math.sqrt(self.count / (self.count - 1))
        low, high = value + wider * (np.percentile(drawn, [2.5, 97.5]) - value)
        return min(float(low), value), max(float(high), value)

    def interval(self, score: float, drawn: np.ndarray) -> Interval | None:
        """The 95% interval of a `score`, given the `drawn` ones."""
        found = self.around(score, drawn)
        if not found or self.metric.for_classes is None:  # a user's metric can have any value
            return found
        if not self.metric.is_share:
            return max(found[0], 0), found[1]
        # A model without a mistake has none in any drawn set. Wilson's interval knows better.
        counts = np.unique(self.truth, return_counts=True)[1]
        is_plain = self.metric.name == "accuracy"
        low, high = wilson(
            score, counts.sum() if is_plain else len(counts) ** 2 / (1 / counts).sum()
        )
        if is_plain and self.count == len(self.truth):
            return low, high
        return max(min(low, found[0]), 0), min(max(high, found[1]), 1)


def wilson(share: float, examples: float) -> Interval:
    """Wilson's 95% interval for a `share` of so many `examples`."""
    pull = Z**2 / examples
    reach = Z * math.sqrt(share * (1 - share) / examples + pull / (4 * examples))
    low, high = ((share + pull / 2 + side * reach) / (1 + pull) for side in (-1, 1))
    return max(float(low), 0), min(float(high), 1)
