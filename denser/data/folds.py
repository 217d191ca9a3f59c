"""Cross-validation: each example is scored by a model that was trained without it."""

import numpy as np

from denser.data.splits import Split, strata_of

Fold = tuple[np.ndarray, np.ndarray]  # the rows to train on, and those that are held out


def folds_of(split: Split, count: int, seed: int = 0) -> list[Fold]:
    """`count` folds, or one for each group if there are fewer groups. A group stays together."""
    groups = np.unique(split.group_numbers, return_inverse=True)[1]
    if split.in_time:
        return folds_in_time(groups, count)
    if split.y.dtype.kind == "f":  # each fold gets low and high targets
        strata = np.bincount(groups, split.y) / np.bincount(groups)
    else:
        strata = strata_of(split.y, groups)
    # Sort the groups by their stratum, and deal them out like cards.
    shuffled = np.random.default_rng(seed).permutation(len(strata))
    dealt = np.empty(len(strata), int)
    dealt[shuffled[np.argsort(strata[shuffled], kind="stable")]] = np.arange(len(strata)) % count
    fold = dealt[groups]
    return [(np.flatnonzero(fold != n), np.flatnonzero(fold == n)) for n in np.unique(fold)]


def most_folds(train: Split, validation: Split) -> int:
    """A fold needs a group of its own, or a time in the later half."""
    count = len(np.union1d(train.group_numbers, validation.group_numbers))
    return count - count // 2 if train.in_time else count


def folds_in_time(times: np.ndarray, count: int) -> list[Fold]:
    """The later half is cut into stretches. Each is predicted from all that came before it."""
    later = np.arange((times.max() + 1) // 2, times.max() + 1)
    return [
        (np.flatnonzero(times < stretch[0]), np.flatnonzero(np.isin(times, stretch)))
        for stretch in np.array_split(later, min(count, len(later)))
    ]
