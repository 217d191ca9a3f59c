"""Results over several seeds, as text, with their 95% confidence intervals."""

from collections.abc import Sequence
from statistics import fmean

from scipy import stats


def mean_and_margin(values: Sequence[float]) -> str:
    margin = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return f"{fmean(values):.2f} ± {margin:.2f}"


def difference(ours: Sequence[float], theirs: Sequence[float]) -> str:
    """The difference of the means, with Welch's interval."""
    low, high = stats.ttest_ind(ours, theirs, equal_var=False).confidence_interval()
    return f"{fmean(ours) - fmean(theirs):+.2f} ({low:+.2f} to {high:+.2f})"
