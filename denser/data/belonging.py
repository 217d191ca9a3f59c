"""Rows that belong together: those of one group, such as a patient, or those of one time."""

from typing import Any

import numpy as np
import pandas as pd

from denser.data import cells as texts
from denser.data import times
from denser.data.raw import Belonging
from denser.errors import DenserError

BOTH = (
    "Give groups or time, and not both: groups if the model must work for new groups, and time if"
    " it must predict what comes later."
)


def read_belonging(cells: pd.Series, in_time: bool, mark: str | None = None) -> Belonging:
    """From a column that has each row's group, or its time."""
    words = texts.words(cells)
    if (missing := words.str.lower().isin(texts.MISSING - {"none"})).any():
        raise DenserError(
            f"“{cells.name}” in row {cells.index[missing.argmax()]} is missing, and it is needed to"
            " split the data. Fill it in, or remove the row."
        )
    if in_time:
        return Belonging(str(cells.name), times.time_order(cells, mark), in_time)
    return Belonging(str(cells.name), pd.factorize(words.str.casefold())[0], in_time)


def from_values(values: Any, in_time: bool, given: np.ndarray) -> Belonging:
    """From an array with a value for each example of x. `given` is the split of all examples."""
    name, count = "time" if in_time else "groups", int((given == 0).sum())
    if np.shape(values) != (count,):
        raise DenserError(f"{name} needs one value for each of the {count:,} examples of x.")
    found = read_belonging(pd.Series(values, name=name).reset_index(drop=True), in_time)
    others = found.numbers.max() + 1 + np.arange(len(given) - count)  # each stands alone
    return found._replace(numbers=np.concatenate([found.numbers, others]))
