"""Percentages are written in two ways, as 90% and as 0.9. One column must keep to one scale."""

import numpy as np
import pandas as pd

from denser.errors import DenserError

ROOM = 1.5  # New values may be this many times larger than the largest known one.
FEWEST_TO_TELL = 3  # different values


def on_one_scale(
    numbers: pd.Series, has_sign: np.ndarray, percent: bool, largest: float
) -> pd.Series:
    """Convert the cells of a column that are not written as its known values were.

    Args:
        numbers: The cells as they are written, so that 90% is 90.
        has_sign: Which of the cells have a % sign.
        percent: Whether the known values had % signs.
        largest: The size of the largest known value.
    """
    odd = (has_sign != percent) & np.isfinite(numbers) & (numbers != 0)
    if not odd.any():
        return numbers
    written = numbers[odd]
    # Among percentages, a plain 0.9 may mean 90%. Among plain numbers, 90% may mean 0.9.
    small, large = (written, written * 100) if percent else (written / 100, written)
    is_large = large.abs().max() <= ROOM * largest
    if is_large and written.nunique() < FEWEST_TO_TELL and (percent or largest <= ROOM):
        sign = "%" if percent else ""
        raise DenserError(
            f"“{numbers.name}” in row {written.index[0]} could mean {small.iloc[0]:.6g}{sign} or"
            f" {large.iloc[0]:.6g}{sign}. Write it {'with' if percent else 'without'} a % sign, as"
            " in the other rows that the model learns from."
        )
    return numbers.mask(odd, (numbers * 100 if is_large else numbers) / (1 if percent else 100))
