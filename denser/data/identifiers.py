"""Columns that would give the answer away: identifiers, and copies of the target.

In a table that is sorted by class, a row's number tells its class, and a network learns that.
"""

import re

import numpy as np
import pandas as pd

from denser.data.options import ask
from denser.data.raw import Raw

MANY = 20  # different values
IDENTIFIER = re.compile(
    r"(?i:(.*[\W_])?(id|uuid)|id[\W_].*|index|idx|row|no\.?|nr\.?|#|unnamed: 0)|.*[a-z](Id|ID)"
)


def labels_of(raw: Raw) -> np.ndarray | None:
    """If there is one for each row. Their faults are found later."""
    y = np.array(raw.y, object).ravel()
    y[pd.isna(y)] = None  # pandas's own NA cannot be compared
    return y if len(y) == len(raw.x) else None


def refuse_copies(raw: Raw, names: list[str]) -> None:
    if (y := labels_of(raw)) is None:
        return
    for name in names:
        cells = raw.x[name].to_numpy()
        if (cells[:9] == y[:9]).all() and (cells == y).all() and len(set(y)) > 1:
            role = "numbers" if cells.dtype.kind == "f" else "categories"
            doubt = f"{name} is a copy of the target. Is it really an input?"
            raise ask(doubt, {"ignore": name}, {role: name})
        if is_code_for(cells, y):
            raw.notes.append(f"{name} alone tells the class. If it is a code for it, ignore it.")


def is_code_for(cells: np.ndarray, y: np.ndarray) -> bool:
    """Whether each class has a value of its own, and only one."""
    first = pd.factorize(cells[:200])[0], pd.factorize(y[:200])[0]
    if first[1].max() >= len(first[1]) / 5 or not np.array_equal(*first):
        return False  # most columns are settled by their first rows
    return np.array_equal(pd.factorize(cells)[0], pd.factorize(y)[0])


def leave_out_identifiers(raw: Raw, names: list[str]) -> list[str]:
    """Those that are certain are left out. One that could be a measurement is refused.

    The result lists those that several different rows share, as the visits of a patient do.
    """
    repeating = []
    distinct = ~raw.x.duplicated().to_numpy()  # a row's copies have its identifier
    for name in names:
        cells = raw.x[name].to_numpy()
        is_number, known = cells.dtype.kind == "f", cells[distinct & pd.notna(cells)]
        if not known.size or (is_number and (known != known.round()).any()):
            continue
        count = len(pd.unique(known))
        if is_number and count > MANY and cells[0] in (0, 1) and (np.diff(cells) == 1).all():
            raw.notes.append(raw.leave_out(name, "it numbers the rows"))
        elif IDENTIFIER.fullmatch(name) and (count > MANY or count == len(known) > 5):
            note = raw.leave_out(name, "it is an identifier")
            repeating += [name] * (count < 0.9 * len(known))
            # Text that never repeats was no input under any rules.
            (raw.revise if is_number or count < len(cells) else raw.notes.append)(note)
        elif is_number and count == len(known) > MANY and could_number_rows(raw, known):
            raise ask(
                f"{name} has another whole number in each row, from {known.min():.0f} to"
                f" {known.max():.0f}. Is it an identifier, or a measurement?",
                {"ignore": name},
                {"numbers": name},
            )
    return repeating


def could_number_rows(raw: Raw, values: np.ndarray) -> bool:
    """They leave hardly any gaps; or they rise from row to row, in a table sorted by class."""
    if np.median(np.diff(np.sort(values))) <= 2:
        return True
    y = labels_of(raw)
    if y is None or (np.diff(values) < 0).any():
        return False
    return bool((y[1:] != y[:-1]).sum() == len(set(y)) - 1 < MANY)
