"""Tells pictures from other two-dimensional data, such as a grid of letters."""

import numpy as np

SAMPLE = 2_000_000  # values that are looked at
LEAST_CORRELATION = 0.5  # photographs and drawings have 0.8 or more, and unordered values 0


def are_pictures(x: np.ndarray) -> bool:
    """Whether neighbouring pixels of the examples `x` are alike, along both of their axes.

    Only then does a small shift give nearly the same example. In a grid of letters, with one
    column for each letter, it would turn every letter into another.
    """
    if x.ndim != 4 or min(x.shape[1:3]) < 2:
        return False
    sample = x[:: max(x.size // SAMPLE, 1)].astype(float)
    sample -= sample.mean(axis=0)
    variance = np.mean(sample**2)
    down, across = sample[:, 1:] * sample[:, :-1], sample[:, :, 1:] * sample[:, :, :-1]
    return bool(min(down.mean(), across.mean()) > LEAST_CORRELATION * variance)
