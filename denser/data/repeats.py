"""Identical examples. If the test data has a copy of a training example, memorising pays off."""

import math
from typing import Any

import numpy as np

from denser.data.splits import TRAIN

FEW_EXAMPLES = 10  # distinct ones, as in XOR
FEW_VALUES = 50  # of one input


def group_equals(x: Any) -> np.ndarray:
    """For each row of a table or an array: the first row that has the same inputs."""
    if hasattr(x, "columns"):
        from pandas.util import hash_pandas_object

        hashes = hash_pandas_object(x, index=False).to_numpy()
    else:
        hashes = np.array([hash(example.tobytes()) for example in x])
    _, firsts, numbers = np.unique(hashes, return_index=True, return_inverse=True)
    return firsts[numbers]


def copies_across(x: Any, groups: np.ndarray, splits: np.ndarray) -> np.ndarray:
    """Mark the rows that are copies of a row in another of the `groups`.

    Each example stays in one group: in the latest of its given `splits`, and there in the group
    with the lowest number, which is the earliest time.
    """
    equals = group_equals(x)
    order = np.lexsort((groups, -splits))
    _, firsts, example = np.unique(equals[order], return_index=True, return_inverse=True)
    keepers = np.empty_like(groups)
    keepers[order] = groups[order][firsts][example]
    is_copy = (groups != keepers) & (splits == TRAIN)
    if is_copy.any() and coincidences(x) > is_copy.sum() / 10:
        return np.zeros(len(x), bool)
    return is_copy


def coincidences(x: Any) -> float:
    """How many pairs of rows would be equal by chance, if the inputs were independent."""
    if hasattr(x, "columns"):
        counts = [cells.value_counts(dropna=False).to_numpy() for _, cells in x.items()]
    else:
        inputs = x.reshape(len(x), -1).T
        some = inputs[:: len(inputs) // 1000 + 1]  # Some of an image's pixels are enough.
        counts = [np.unique(values, return_counts=True)[1] for values in some]
    chance = math.prod(float(np.sum((count / len(x)) ** 2)) for count in counts)
    return chance * len(x) ** 2 / 2


def repeat_by_nature(x: Any, groups: np.ndarray) -> bool:
    """Whether the inputs allow so few combinations that new examples will repeat old ones too."""
    firsts = np.unique(groups)
    if len(firsts) <= FEW_EXAMPLES:
        return True
    if 2 * len(firsts) > len(groups):
        return False
    if hasattr(x, "columns"):
        values = x.iloc[firsts].nunique(dropna=False).to_numpy()
    else:
        some = np.sort(x[firsts[:: len(firsts) // 200 + 1]].reshape(-1, x[0].size), axis=0)
        values = 1 + (some[1:] != some[:-1]).sum(axis=0)
    return bool(values.max() <= FEW_VALUES and np.log(values).sum() <= math.log(len(groups) / 2))
