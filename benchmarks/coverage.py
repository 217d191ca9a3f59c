"""How often a test's 95% intervals hold the true value: `python -m benchmarks.coverage`.

Each case draws many test sets, with the outputs of a network and of a baseline, and gives them to
`TestReport.of`, as a real test does. The true scores come from one very large draw. The table has
the share of test sets that get an interval, how many of those intervals hold the true value, and
their median width. A width of 1 is that of the middle 95% of the scores themselves. The last
column is how often the interval overstates the lead, as a false "clearly" does; 2.5% is expected.
"""

import argparse
import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special, stats
from scipy.signal import lfilter
from threadpoolctl import threadpool_limits

from denser.data import Split
from denser.retraining import TestReport
from denser.retraining.baselines import Guess
from denser.training import Metric, find_metric

Random = np.random.Generator
LARGE = 1_000_000  # examples, for the true scores


class Noise(NamedTuple):
    """Two independent series of errors for the same examples, with a variance of about 1."""

    first: np.ndarray
    second: np.ndarray
    groups: np.ndarray | None = None
    in_time: bool = False


def rows(distribution: stats.rv_continuous) -> Callable[[Random, int], Noise]:
    """Independent examples, with errors from a frozen `distribution`."""
    mean, deviation = distribution.mean(), distribution.std()
    return lambda rng, size: Noise(*(distribution.rvs((2, size), rng) - mean) / deviation)


def outliers(rng: Random, size: int) -> Noise:
    """One error in 20 is five times as large as the others."""
    scales = np.where(rng.random((2, size)) < 0.05, 5, 1) / np.sqrt(2.2)
    return Noise(*rng.normal(size=(2, size)) * scales)


def groups(
    rng: Random, size: int, shared: float, unequal: bool = False, freedom: float = 1000
) -> Noise:
    """`size` groups of about 20 rows. The part `shared` of the variance is common to a group.

    That part follows Student's t with so many degrees of `freedom`.
    """
    sizes = np.ceil(rng.lognormal(2.3, 1, size)).astype(int) if unequal else 20
    numbers = np.repeat(np.arange(size), sizes)
    common = rng.standard_t(freedom, (2, size))[:, numbers]
    own = rng.normal(size=common.shape)
    first, second = np.sqrt(shared) * common + np.sqrt(1 - shared) * own
    return Noise(first, second, numbers)


def times(
    rng: Random,
    size: int,
    memory: tuple[float, ...],
    shared: float = 1,
    rows_each: int = 1,
    freedom: float = 1000,
) -> Noise:
    """`size` times. The part `shared` of the variance is autoregressive, with weights `memory`."""
    warm_up, recursion = 500, [1, *-np.array(memory)]
    series = lfilter([1], recursion, rng.standard_t(freedom, (2, warm_up + size)))[:, warm_up:]
    series /= np.linalg.norm(lfilter([1], recursion, np.eye(1, warm_up)))
    numbers = np.repeat(np.arange(size), rows_each)
    own = rng.normal(size=(2, len(numbers)))
    first, second = np.sqrt(shared) * series[:, numbers] + np.sqrt(1 - shared) * own
    return Noise(first, second, numbers, in_time=True)


# These give the numbers of the shipped metrics, without scikit-learn's slow checks of its inputs.
QUICK = {
    "mae": lambda truth, answers: np.abs(truth - answers).mean(),
    "log-loss": lambda truth, chances: -np.log(chances[np.arange(len(truth)), truth]).mean(),
}
MEDIAN_ERROR = Metric("median", lambda y, answers: np.median(np.abs(y - answers)), maximise=False)


class Case(NamedTuple):
    """One kind of test set.

    Attributes:
        name: Its line in the table.
        metric: The name of the metric.
        size: How many rows, groups or times a test set has.
        noise: Draws the errors for a test set of some size.
        accuracy: That of the network, where there are classes.
        alike: The correlation between the errors of the network and of the baseline.
        rare: The share of the rarer of two classes.
        confidence: A factor on the logits. Above 2 or 3, a model is too sure of itself.
    """

    name: str
    metric: str
    size: int
    noise: Callable[[Random, int], Noise] = rows(stats.norm())
    accuracy: float = 0.8
    alike: float = 0.8
    rare: float = 0.5
    confidence: float = 2

    @property
    def has_classes(self) -> bool:
        return self.metric not in ("rmse", "mae", "median")

    @property
    def measure(self) -> Metric:
        if self.metric == "median":
            return MEDIAN_ERROR
        metric = find_metric(self.metric, 2 if self.has_classes else 1)
        return replace(metric, function=QUICK.get(self.metric, metric.function))

    def draw(self, rng: Random, size: int) -> tuple[Split, np.ndarray, np.ndarray]:
        """A test set, the outputs of the network, and those of a slightly worse baseline."""
        ours, other, numbers, in_time = self.noise(rng, size)
        theirs = self.alike * ours + np.sqrt(1 - self.alike**2) * other
        if not self.has_classes:
            y = np.zeros(len(ours))
            return Split(y, y, numbers, in_time=in_time), ours[:, None], 1.2 * theirs[:, None]
        y = (rng.random(len(ours)) < self.rare).astype(int)

        def outputs(errors: np.ndarray, accuracy: float) -> np.ndarray:
            logits = self.confidence * (special.ndtri(accuracy) - errors) * (2 * y - 1)
            return special.expit(np.column_stack([-logits, logits]))

        split = Split(y, y, numbers, in_time=in_time)
        return split, outputs(ours, self.accuracy), outputs(theirs, self.accuracy - 0.05)


T3, LOGNORMAL = rows(stats.t(3)), rows(stats.lognorm(1))

# The constants of the method were chosen on cases of these kinds, with seeds 1 and 2.
TUNED = [
    Case("100 rows", "accuracy", 100),
    Case("30 rows, 97% right", "accuracy", 30, accuracy=0.97),
    Case("100 rows, normal errors", "rmse", 100),
    Case("1,000 rows, normal errors", "rmse", 1000),
    Case("30 rows, t(3) errors", "rmse", 30, T3),
    Case("100 rows, t(3) errors", "rmse", 100, T3),
    Case("30 rows, lognormal errors", "rmse", 30, LOGNORMAL),
    Case("100 rows, lognormal errors", "rmse", 100, LOGNORMAL),
    Case("100 rows, lognormal, unrelated baseline", "rmse", 100, LOGNORMAL, alike=0),
    Case("60 rows, 5% outliers", "rmse", 60, outliers),
    Case("30 rows, lognormal errors", "mae", 30, LOGNORMAL),
    Case("50 rows, overconfident", "log-loss", 50, accuracy=0.95, confidence=8),
    Case("1 group", "accuracy", 1, partial(groups, shared=0.3)),
    Case("5 groups", "accuracy", 5, partial(groups, shared=0.3)),
    Case("10 unequal groups", "accuracy", 10, partial(groups, shared=0.5, unequal=True)),
    Case("30 groups", "accuracy", 30, partial(groups, shared=0.3)),
    Case("10 groups, each all right or all wrong", "accuracy", 10, partial(groups, shared=1), 0.9),
    Case("30 unequal groups", "rmse", 30, partial(groups, shared=0.8, unequal=True)),
    Case("200 time steps, independent", "rmse", 200, partial(times, memory=(0,))),
    Case("200 time steps, AR(0.8)", "rmse", 200, partial(times, memory=(0.8,))),
    Case("100 time steps, AR(0.95)", "rmse", 100, partial(times, memory=(0.95,))),
    Case("1,000 time steps, AR(0.9)", "rmse", 1000, partial(times, memory=(0.9,))),
    Case("200 time steps, AR(0.9)", "accuracy", 200, partial(times, memory=(0.9,))),
    Case(
        "200 time steps, AR(0.97) under noise",
        "accuracy",
        200,
        partial(times, memory=(0.97,), shared=0.5),
    ),
    Case(
        "200 time steps of 5 rows, AR(0.8)",
        "rmse",
        200,
        partial(times, memory=(0.8,), shared=0.5, rows_each=5),
    ),
]

# These were first run when the constants were fixed.
FRESH = [
    Case("50 rows, Laplace errors", "rmse", 50, rows(stats.laplace())),
    Case("50 rows, t(2.5) errors", "rmse", 50, rows(stats.t(2.5))),
    Case("80 rows, Pareto(3.5) errors", "rmse", 80, rows(stats.pareto(3.5))),
    Case("40 rows, Weibull(0.6) errors", "rmse", 40, rows(stats.weibull_min(0.6))),
    Case("40 rows, Pareto(2.5) errors", "mae", 40, rows(stats.pareto(2.5))),
    Case("60 rows, t(4) logits", "log-loss", 60, rows(stats.t(4)), 0.9),
    Case("60 rows, a user's metric", "median", 60),
    Case("100 rows, one class in ten", "balanced-accuracy", 100, rare=0.1),
    Case("8 groups, t(3) effects", "accuracy", 8, partial(groups, shared=0.5, freedom=3), 0.9),
    Case("15 groups, t(4) effects", "rmse", 15, partial(groups, shared=0.5, freedom=4)),
    Case("12 groups", "balanced-accuracy", 12, partial(groups, shared=0.4), rare=0.2),
    Case("300 time steps, AR(0.5, 0.3)", "mae", 300, partial(times, memory=(0.5, 0.3))),
    Case("300 time steps, a cycle of 24", "rmse", 300, partial(times, memory=(1.835, -0.9))),
    Case(
        "150 time steps, AR(0.7) with t(4) shocks",
        "rmse",
        150,
        partial(times, memory=(0.7,), freedom=4),
    ),
    Case("400 time steps, AR(0.85)", "log-loss", 400, partial(times, memory=(0.85,))),
    Case(
        "80 time steps of 10 rows, AR(0.7)",
        "accuracy",
        80,
        partial(times, memory=(0.7,), shared=0.4, rows_each=10),
    ),
]


class Coverage(NamedTuple):
    """What became of one kind of interval over many test sets."""

    shown: float
    held: float  # of those shown
    width: float
    too_high: float  # the share of all test sets whose interval lies above the true value

    @classmethod
    def of(cls, intervals: list, estimates: list[float], true: float) -> "Coverage":
        if not any(intervals):
            return cls(0, np.nan, np.nan, 0)
        low, high = np.transpose([one for one in intervals if one])
        ideal = np.ptp(np.percentile(estimates, [2.5, 97.5]))
        held = np.mean((low <= true) & (true <= high))
        width = np.median(high - low) / ideal
        return cls(len(low) / len(intervals), held, width, np.sum(low > true) / len(intervals))

    def __str__(self) -> str:
        return f"{self.shown:.0%} | {self.held:.0%} | {self.width:.1f}" if self.shown else "0% | |"


def simulate(case: Case, trials: int, seed: int, large: int = LARGE) -> tuple[Coverage, Coverage]:
    """The coverage of the score's interval, and that of its difference from a baseline."""
    rng, metric = np.random.default_rng(seed), case.measure
    sign = 1 if metric.maximise else -1
    rows_each = len(case.noise(rng, 1000).first) / 1000
    split, ours, theirs = case.draw(rng, int(large / rows_each))
    true = metric(split.y, ours)
    true_lead = sign * (true - metric(split.y, theirs))

    reports = []
    for _ in range(trials):
        split, ours, theirs = case.draw(rng, case.size)
        reports.append(TestReport.of(ours, split, [metric], [Guess("linear", "", theirs)]))
    leads = [sign * (one.score - one.baselines[0].score) for one in reports]
    return (
        Coverage.of([one.interval for one in reports], [one.score for one in reports], true),
        Coverage.of([one.baselines[0].lead for one in reports], leads, true_lead),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000, help="test sets for each case")
    parser.add_argument("--seed", type=int, default=3)
    parser.add_argument("--only", default="", help="a pattern for the names of the cases to run")
    options = parser.parse_args()
    of_the_difference = "Difference shown | Held | Width | Overstated"
    print(f"| Test set | Metric | Shown | Held | Width | {of_the_difference} |")
    print("|---" * 9 + "|")
    for case in TUNED + FRESH:
        name = f"{case.name} †" if case in FRESH else case.name
        if re.search(options.only, name):
            with threadpool_limits(1):
                score, lead = simulate(case, options.trials, options.seed)
            print(
                f"| {name} | {case.metric} | {score} | {lead} | {lead.too_high:.1%} |", flush=True
            )


if __name__ == "__main__":
    main()
