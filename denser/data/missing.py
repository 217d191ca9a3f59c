"""Codes for a missing value, such as -200 or 999, which must not be taken for measurements."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from denser.data import cells as texts
from denser.data.options import ask

FEWEST_VALUES = 6  # A column with fewer different values has no range for a code to stand out of.


def without_codes(cells: pd.Series, codes: Sequence[str], mark: str) -> pd.Series:
    """The column, with a gap wherever it has one of the `codes`. `mark` is its decimal mark."""
    if not codes:
        return cells
    numbers = texts.numbers_among(codes)
    if cells.dtype.kind in "iuf":
        return cells.mask(cells.isin(numbers))
    words = texts.words(cells)
    found = [w for w in words.unique() if w in codes or texts.as_number(w, mark) in numbers]
    return words.mask(words.isin(found), "") if found else cells


def refuse_coded_labels(cells: pd.Series, codes: Sequence[str], mark: str) -> None:
    """An example without a label cannot be used. But a class may be spelled like a code."""
    if not codes:
        return
    written = texts.words(cells)
    is_coded = (texts.words(without_codes(cells, codes, mark)) == "") & (written != "")
    if is_coded.any():
        row = is_coded.argmax()
        raise ask(
            f"“{cells.name}” in row {cells.index[row]} is missing: it is {written.iloc[row]}. Label"
            f" that example, or remove it. Or is {written.iloc[row]} a class?",
            {"categories": cells.name},
        )


def ask_about_codes(columns: dict[str, np.ndarray], known: Sequence[str]) -> None:
    """Ask if one of the `columns` seems to have a code, beside the `known` ones."""
    codes = {name: likely_code(cells) for name, cells in columns.items()}
    for name, code in codes.items():
        if code is None:
            continue
        code = int(code) if code % 1 == 0 else code
        cells = columns[name]
        others = cells[np.isfinite(cells) & (cells != code)]
        affected = [other for other in codes if codes[other] == code]
        raise ask(
            f"The column “{name}” is {code:.15g} in {np.sum(cells == code):,} of {len(cells):,}"
            f" rows. Its other values go from {others.min():.6g} to {others.max():.6g}."
            f" Is {code:.15g} a code for a missing value, or a real measurement?",
            {"missing": [*known, code] if known else code},
            {"numbers": affected if affected[1:] else name},
        )


def likely_code(cells: np.ndarray) -> float | None:
    """The lowest or the highest value, if it is repeated and stands apart from all the others."""
    if cells.dtype.kind not in "if":
        return None
    values, counts = np.unique(cells[np.isfinite(cells)], return_counts=True)
    if len(values) < FEWEST_VALUES:
        return None
    for end, others in ((0, values[1:]), (-1, values[:-1])):
        code = float(values[end])
        if counts[end] < 2 or code == 0:  # Zero is usually real, as in "no garage".
            continue
        gap, spread = np.abs(others - code).min(), np.ptp(others)
        is_only_negative = code <= -1 and code % 1 == 0 and others[0] >= 0
        is_all_nines = set(f"{abs(code):.15g}") <= {"9", "."} and abs(code) >= 99
        if is_only_negative and gap > np.median(np.diff(others)) + 0.5:
            return code
        if (is_all_nines and gap > spread / 4) or (gap > 3 * spread and counts[end] > 2):
            return code
    return None
