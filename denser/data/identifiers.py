"""Columns that only name or number the rows.

In a table that is sorted by class, a row's number tells its class, and a network learns that.
"""

import re

import numpy as np
import pandas as pd

from denser.data.options import ask
from denser.data.raw import Raw
from denser.data.resemblance import SOME, apart, comparable, resemblance

MANY = 20  # different values
# A column with such a name says itself that it is an identifier, so the reader need not ask.
IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|uuid)|id[\W_].*|index|idx|row|no\.?|nr\.?|#|unnamed: 0)|.*[a-z](Id|ID)"
)


def leave_out_identifiers(raw: Raw, y: np.ndarray) -> dict[str, pd.Series]:
    """Take the columns that certainly are identifiers out of the inputs.

    The result has those in which several different rows share an id, as a patient's visits do.
    """
    shared, is_distinct = {}, ~raw.x.duplicated().to_numpy()  # A row's copies have its id.
    for name, known in whole_numbers_or_words(raw, is_distinct).items():
        count = len(pd.unique(known))
        if IDENTIFIER.fullmatch(name) and (count > MANY or count == len(known) > 5):
            reason = "it is an identifier"
            if count < 0.9 * len(known):
                shared[name] = raw.x[name]
        elif count > MANY and counts_rows(raw.x[name].to_numpy()) and not drifts(y):
            reason = "it numbers the rows"
        else:
            continue
        raw.leave_out(name, reason)
        del raw.x[name]
    return shared


def whole_numbers_or_words(raw: Raw, rows: np.ndarray) -> dict[str, np.ndarray]:
    """For each input that could hold identifiers: its cells in these rows, without the gaps."""
    found = {}
    for name in raw.unchosen_inputs:
        cells = raw.x[name].to_numpy()[rows]
        known = cells[pd.notna(cells)]
        if known.size and (known.dtype.kind != "f" or not (known % 1).any()):
            found[name] = known
    return found


def counts_rows(cells: np.ndarray) -> bool:
    """Whether the cells are 0, 1, 2 and so on, or the same from 1."""
    return cells.dtype.kind == "f" and cells[0] in (0, 1) and bool((np.diff(cells) == 1).all())


def is_sorted_by_class(y: np.ndarray) -> bool:
    """Whether all rows of each class follow one another."""
    return y.dtype.kind != "f" and np.count_nonzero(np.diff(y)) == y.max()


def numbers_sorted_rows(cells: np.ndarray, y: np.ndarray) -> bool:
    """Whether the cells are whole numbers that rise through a table which is sorted by class."""
    rises = len(cells) > MANY and bool((np.diff(cells) > 0).all())
    return rises and not (cells % 1).any() and is_sorted_by_class(y)


def drifts(y: np.ndarray) -> bool:
    """Whether the target changes slowly from row to row. A counter may then be a clock."""
    neighbours = apart(np.arange(len(y)))
    return not is_sorted_by_class(y) and resemblance(comparable(y), neighbours) >= SOME


def ask_about_row_numbers(raw: Raw, y: np.ndarray) -> None:
    """Whole numbers that all differ and leave hardly any gaps may be identifiers, or years."""
    for name, known in whole_numbers_or_words(raw, ~raw.x.duplicated().to_numpy()).items():
        if known.dtype.kind != "f" or not len(pd.unique(known)) == len(known) > MANY:
            continue
        if np.median(np.diff(np.sort(known))) <= 2 or numbers_sorted_rows(known, y):
            raise ask(
                f"“{name}” has a different whole number in each row, from {known.min():.0f} to"
                f" {known.max():.0f}. Is it an identifier, or a measurement?",
                {"ignore": name},
                {"numbers": name},
            )
