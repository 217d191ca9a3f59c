"""Equal examples. If one were in training and its copy in the test set, memory would score."""

import math
from typing import Any

import numpy as np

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
