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
    rf"""(?ix) ( (mon|tue|wed|thu|fri|sat|sun) [a-z]* ,? \s )?
             ( [12]\d{{3}} [-/] (0[1-9]|1[0-2]) | [12]\d{{3}} [-/.] \d\d? [-/.] \d\d?
               | \d\d? [-/.] \d\d? [-/.] [12]\d{{3}} | \d\d? / \d\d? / \d\d
               | (0?[1-9]|1[0-2]) / [12]\d{{3}} | [12]\d{{3}} -? Q[1-4]
               | [12]\d{{3}} (M\d\d | [-\s] {MONTH})
               | (\d\d? [-\s])? {MONTH} [-\s] (\d\d? ,? \s)? (\d{{4}}|\d\d) )
             ( [T\s] \d\d? : \d\d .* )?"""
)
# Months that pandas does not know, or that look like numbers: 03.2012, 032012, 2012.10, 2012M03.
MONTHS = [
    re.compile(r"(?P<month>0?[1-9]|1[0-2])\.(?P<year>(19|20)\d\d)"),
    re.compile(r"(?P<month>0?[1-9]|1[0-2])(?P<year>(19|20)\d\d)"),
    re.compile(r"(?P<year>(19|20)\d\d)[.Mm](?P<month>1[0-2]|0?[1-9])"),
]
COMPACT_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])([0-2]\d|3[01])?")  # 20240131, or 202401
CLOCK = re.compile(r"\d:\d\d:\d\d")
UNIX_SECONDS = 6e8, 2.2e9  # since 1970: from 1989 to 2039


def are_dates(values: np.ndarray) -> bool:
    """Whether the different `values` of a column are dates or timestamps, in any usual form."""
    if len(values) < 2:
        return False
    some = pd.Series(values[:: len(values) // 200 + 1])
    if values.dtype.kind == "f":
        if len(values) < 6 or not could_be_dates(values):  # A few numbers can look like anything.
            return False
        for seconds in (some, some / 1000):
            if seconds.between(*UNIX_SECONDS).all() and np.ptp(seconds) > 60:
                return True
    words = texts.words(some)
    if all(map(COMPACT_DATE.fullmatch, words)) or as_months(some) is not None:
        return True
    dates = [word for word in words if DATE.fullmatch(word) or CLOCK.search(word)]
    return len(dates) >= 0.9 * len(words)


def could_be_dates(numbers: np.ndarray) -> bool:
    """A quick test that most measurements fail. Dates look like 20240131, 2024.01 or 1.2024."""
    return bool(numbers.min() >= 1900 or (np.abs(numbers % 1 - 0.2) <= 0.01).all())


def are_years(values: np.ndarray) -> bool:
    """Whether the `values` of a column are whole numbers that could be years."""
    return values.dtype.kind == "f" and bool(np.isin(values, np.arange(1800, 2100)).all())


def as_months(cells: pd.Series) -> pd.Series | None:
    """Months since the year 0, if all cells have one of the forms in `MONTHS`."""
    words = texts.words(cells)
    if cells.dtype.kind == "f" and (cells % 1).any():  # 3.2020 and 2020.10 have lost a zero.
        words = cells.map(lambda number: f"{number:.{4 if number < 13 else 2}f}")
        if not np.allclose(words.astype(float), cells, rtol=0):
            return None
    for form in MONTHS:
        if all(map(form.fullmatch, words)):
            parts = words.str.extract(form)
            return 12 * parts["year"].astype(int) + parts["month"].astype(int)
    return None


def time_order(cells: pd.Series, mark: str | None = None) -> np.ndarray:
    """For each cell, how many different times are earlier. `mark` is a file's decimal mark."""
    if (months := as_months(cells)) is not None:
        return ranks(months)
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
            f"In “{cells.name}”, {words.iloc[0]} may begin with the day or with the month, and no"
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
            f"“{words.name or 'time'}” in row {words.index[unread.argmax()]} is"
            f" {words[unread].iloc[0]}. Write a number, or a date as in 2024-12-31."
        )
    return dates


def ranks(values: pd.Series) -> np.ndarray:
    return pd.factorize(values, sort=True)[0]
