"""Arrays as people have them, checked and put into one form."""

from typing import Any

import numpy as np

from denser.errors import DenserError
from denser.wording import dimensions

FEWEST_PER_CLASS = 3


def read_examples(x: Any) -> np.ndarray:
    """Vectors (n, features), or images with their channels last (n, height, width, channels)."""
    try:
        x = np.asarray(x)
        x = x if x.dtype == np.uint8 else x.astype(np.float32)
    except (ValueError, TypeError) as error:
        raise DenserError(f"x must hold numbers, in examples of one size: {error}") from None
    if not 2 <= x.ndim <= 4 or not x.size:
        raise DenserError(
            f"x has the shape {dimensions(x.shape)}. Expected examples × features,"
            " or examples × height × width, with or without channels."
        )
    if x.ndim == 3:
        x = x[..., np.newaxis]
    elif x.ndim == 4 and x.shape[1] in (1, 3) and min(x.shape[2:]) > 4:
        x = x.transpose(0, 2, 3, 1)  # PyTorch's order
    broken = np.flatnonzero(~np.isfinite(x).reshape(len(x), -1).all(axis=1))
    if broken.size:
        raise DenserError(f"x[{broken[0]}] holds NaN or infinity. Fill or drop such examples.")
    return np.ascontiguousarray(x)


def read_labels(y: Any, count: int) -> tuple[np.ndarray, tuple[str, ...]]:
    """Class numbers from 0, and each class's name. Labels are words, numbers or one-hot rows."""
    try:
        y = np.asarray(y)
    except ValueError:
        raise DenserError("y has rows of several lengths. Give each example one label.") from None
    if y.ndim == 2 and y.shape[1] == 1:
        y = y[:, 0]
    elif y.ndim == 2 and np.isin(y, (0, 1)).all() and (y.sum(axis=1) == 1).all():
        y = y.argmax(axis=1)
    if y.shape != (count,):
        raise DenserError(
            f"x has {count:,} examples, and y has the shape {dimensions(y.shape) or '()'}."
            " Expected one label, or one one-hot row, for each example."
        )

    import pandas as pd  # takes half a second to import

    if (missing := np.flatnonzero(pd.isna(y))).size:
        raise DenserError(f"y[{missing[0]}] is missing. Label that example, or drop it.")
    if y.dtype.kind == "f":
        if (fractions := np.flatnonzero(y % 1 != 0)).size:
            at = fractions[0]
            raise DenserError(f"y[{at}] is {y[at]:g}. Labels must be classes, not measurements.")
        y = y.astype(int)
    names, numbers, counts = np.unique(
        y.astype(str) if y.dtype == object else y, return_inverse=True, return_counts=True
    )
    if len(names) < 2:
        raise DenserError(f"Every label is {names[0]}. There must be two classes at least.")
    if counts.min() < FEWEST_PER_CLASS:
        raise DenserError(
            f"The class {names[counts.argmin()]} has only {counts.min()} of the"
            f" {FEWEST_PER_CLASS} examples that three splits need. Add some, or drop the class."
        )
    return numbers.astype(np.int32), tuple(str(name) for name in names)
