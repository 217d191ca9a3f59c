"""Labels that come beside a DataFrame: pandas pairs rows by their index, and so does the reader."""

from typing import Any

import numpy as np
import pandas as pd

from denser.data.cells import words
from denser.data.resemblance import SortedColumn, apart, comparable, resemblance
from denser.errors import DenserError


def in_order_of(x: Any, values: Any, name: str = "y") -> Any:
    """The `values` in the order of the rows of `x`, if both have the same pandas index."""
    if not all(isinstance(one, pd.Series | pd.DataFrame) for one in (x, values)):
        return values
    rows, theirs = x.index, values.index
    if len(rows) != len(theirs) or rows.equals(theirs) or set(rows) != set(theirs):
        return values
    doubt = f"x and {name} have the same index in different orders"
    by_position = f"To pair the rows by position, give {name}.to_numpy()."
    if not rows.is_unique:
        raise DenserError(f"{doubt}, and some of its labels repeat. {by_position}")
    aligned = values.loc[rows]
    # If one of the two was numbered anew after a shuffle, its index no longer means anything.
    if values.ndim == 1 and association(x, values) > association(x, aligned) + 0.1:
        raise DenserError(
            f"{doubt}, but the rows seem to belong together by position. Was one of them numbered"
            f" anew? {by_position} To pair them by index, give {name}.loc[x.index]."
        )
    return aligned


def association(x: pd.Series | pd.DataFrame, values: pd.Series) -> float:
    """How well the best column of `x` tells the `values` at the same positions, from 0 to 1."""
    targets, rows = comparable(as_cells(values)), np.arange(len(x))
    columns = (SortedColumn(as_cells(cells), rows) for _, cells in pd.DataFrame(x).items())
    return max((resemblance(targets, apart(column.rows)) for column in columns), default=0)


def as_cells(column: pd.Series) -> np.ndarray:
    """A column as floats, or else as words."""
    if column.dtype.kind in "iuf":
        return column.to_numpy(float, na_value=np.nan)
    return words(column).to_numpy()
