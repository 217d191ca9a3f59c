"""Rows that belong together: those of one group, such as a patient, or those of one time."""

from typing import Any

import numpy as np
import pandas as pd

from denser.data import cells as texts
from denser.data import times
from denser.data.options import ask
from denser.data.raw import Belonging, Raw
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
            f"{cells.name} in row {cells.index[missing.argmax()]} is missing, and the splits need"
            " it. Fill it in, or drop the row."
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


def guess_belonging(raw: Raw, frame: pd.DataFrame, timed: list[str], repeating: list[str]) -> None:
    """Where the user has named neither groups nor time.

    `timed` are columns that tell the time, and `repeating` are identifiers with several rows each.
    """
    as_groups = [{"groups": name} for name in repeating]
    if timed:
        name = timed[0]
        cells = raw.x[name].to_numpy()
        others = [{"numbers" if cells.dtype.kind == "f" else "ignore": name}]
        if cells.dtype.kind != "f" and 2 * len(set(cells)) < len(cells):
            others.append({"categories": name})
        raise ask(
            f"{name} tells the time of each row. Must the model predict later rows from earlier"
            " ones? Then shuffled splits would flatter it. Or may the rows be shuffled?",
            {"time": name},
            *as_groups,
            *others,
        )
    if repeating[1:]:
        doubt = f"Rows share their {' and their '.join(repeating)}. Which must stay in one split?"
        raise ask(doubt, *as_groups, {"ignore": repeating})
    for name in repeating:
        raw.belonging = read_belonging(frame[name], in_time=False)
        raw.roles[name] = raw.roles[name]._replace(role="groups", detail="")
        raw.revise(f"{name} is an identifier with several rows each, so it gives the groups.")
