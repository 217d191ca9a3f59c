"""Dates: telling a column of them, and putting its rows in order."""

import re
import warnings

import numpy as np
import pandas as pd

from denser.data import cells as texts
from denser.errors import DenserError

MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)\b")  # in either order
DATE = re.compile(
    rf"""(?ix) ( [12]\d{{3}} [-/] (0[1-9]|1[0-2]) | [12]\d{{3}} [-/.] \d\d? [-/.] \d\d?
               | \d\d? [-/.] \d\d? [-/.] [12]\d{{3}} | \d\d? / \d\d? / \d\d
               | (0?[1-9]|1[0-2]) / [12]\d{{3}} | [12]\d{{3}} -? Q[1-4]
               | (\d\d? [-\s])? {MONTH} [-\s] (\d\d? ,? \s)? (\d{{4}}|\d\d) )
             ( [T\s] \d\d? : \d\d .* )?"""
)
TIME_NAME = re.compile(r"(?i)year|quarter|month|week|day|date|datetime|timestamp")


def holds_dates(cells: pd.Series) -> bool:
    """Whether nearly all of its cells are dates, and not all the same."""
    words = [word for word in texts.words(cells.drop_duplicates().head(200)) if word]
    return len(words) > 1 and sum(bool(DATE.fullmatch(word)) for word in words) >= 0.9 * len(words)


def counts_time(name: str, numbers: np.ndarray) -> bool:
    """Whether it is called year, or the like, and the table is sorted by it."""
    if not TIME_NAME.fullmatch(name) or numbers.dtype.kind != "f" or len(set(numbers)) < 3:
        return False
    steps = np.diff(numbers)
    return bool((steps >= 0).all() or (steps <= 0).all())


def time_order(cells: pd.Series, mark: str | None = None) -> np.ndarray:
    """For each cell, how many different times are earlier. `mark` is a file's decimal mark."""
    if isinstance(cells.dtype, pd.PeriodDtype) or cells.dtype.kind in "iufMm":
        return ranks(cells)
    words = texts.words(cells)
    if (numbers := words.map(lambda word: texts.as_number(word, mark or "."))).notna().all():
        return ranks(numbers)
    parts = [match for word in set(words) if (match := DAY_AND_MONTH.match(word))]
    if any(int(match[1]) > 12 or match[2] == "." for match in parts):
        return ranks(as_dates(words, day_first=True))
    month_first = ranks(as_dates(words, day_first=False))
    if any(int(match[3]) > 12 for match in parts) or not parts:
        return month_first
    if (month_first != ranks(as_dates(words, day_first=True))).any():
        raise DenserError(
            f"In {cells.name}, {words.iloc[0]} may begin with the day or with the month, and no"
            " other date tells. Write the dates as in 2024-12-31."
        )
    return month_first


def as_dates(words: pd.Series, day_first: bool) -> pd.Series:
    # A spreadsheet shortens January 2024 to Jan-24, which pandas would take for a day.
    full = words.str.replace(rf"(?i)^({MONTH})[-\s](\d\d)$", r"1 \1 \3", regex=True)
    with warnings.catch_warnings(action="ignore"):
        dates = pd.to_datetime(full, format="mixed", dayfirst=day_first, errors="coerce", utc=True)
    if (unread := dates.isna() | ~words.str.contains(r"\d\d")).any():
        raise DenserError(
            f"{words.name or 'time'} in row {words.index[unread.argmax()]} is"
            f" {words[unread].iloc[0]}. Write a number, or a date as in 2024-12-31."
        )
    return dates


def ranks(values: pd.Series) -> np.ndarray:
    return pd.factorize(values, sort=True)[0]
