"""Where the values of each input channel are centred, and how widely they are spread."""

import numpy as np


def centre_and_spread(values: np.ndarray, robust: bool) -> tuple[np.ndarray, np.ndarray]:
    """For each column: its mean and standard deviation, or `robust` measures like them.

    One extreme row moves neither the median nor the distance between the quartiles. For normally
    distributed values, that distance is 1.35 standard deviations. A column that mostly holds one
    value has equal quartiles, and is scaled by half of its range instead.
    """
    if not robust:
        return values.mean(axis=0, dtype=float), values.std(axis=0, dtype=float)
    lowest, lower, median, upper, highest = np.quantile(values.astype(float), np.arange(5) / 4, 0)
    return median, np.where(upper > lower, (upper - lower) / 1.35, (highest - lowest) / 2)
