"""Tests on the values of one column: does it hold the target, a subject's id, or the time?"""

import re
from functools import cached_property
from typing import Any

import numpy as np

from denser.data import identifiers, times
from denser.data.resemblance import (
    ALMOST_PERFECT,
    SOME,
    STRONG,
    SortedColumn,
    apart,
    comparable,
    resemblance,
)

MANY_VALUES = 8  # A column with fewer values is an ordinary category, such as a season.
NUMBERED = re.compile(r"\D+\d+")  # such as P017
SAME_QUANTITY = 0.9999  # the rank correlation of a column that is the target in other units


class Suspect:
    """One input column, with the tests that tell whether it leaks.

    Args:
        name: The column's name.
        cells: Its values, as floats or as words.
        y: The targets, as `comparable` gives them.
        rows: The rows that count as evidence.
    """

    def __init__(self, name: str, cells: np.ndarray, y: np.ndarray, rows: np.ndarray) -> None:
        self.name, self.cells, self.y, self.rows = name, cells, y, rows
        self.column = SortedColumn(cells, rows)
        self.has_many_values = len(self.column.values) >= MANY_VALUES

    @property
    def keep(self) -> dict[str, Any]:
        """The option which says that it is a real input."""
        return {"numbers" if self.column.is_number else "categories": self.name}

    @property
    def is_measurement(self) -> bool:
        """Whether it holds many different numbers, with fractions among them."""
        return self.column.is_number and self.has_many_values and not self.column.is_whole

    @property
    def repeats(self) -> bool:
        """Whether most rows share their value with another row."""
        counts = self.column.counts
        return 2 * counts[counts > 1].sum() > max(counts.sum(), len(self.rows) / 2)

    @cached_property
    def within_values(self) -> float:
        """How alike the targets are of rows that have the same value."""
        return resemblance(self.y, self.column.with_equal_values) if self.repeats else 0.0

    @cached_property
    def beyond_trend(self) -> float:
        """The part of `within_values` that is not a trend.

        People aged 40 resemble those aged 41, but patient 40 does not resemble patient 41.
        """
        if not (self.column.is_number and self.has_many_values):
            return self.within_values
        return self.within_values - resemblance(self.y, self.column.with_adjacent_values, errors=0)

    def is_target_in_other_units(self) -> bool:
        """Whether it puts the rows in the same order as a regression's target does."""
        rows = self.column.rows
        if self.y.dtype.kind != "f" or not (self.column.is_number and self.has_many_values):
            return False
        if resemblance(self.y, apart(rows), errors=0) < 0.5:  # Ranking is slow, so look first.
            return False
        own, target = comparable(self.cells[rows]), comparable(self.y[rows])
        return target.std() > 0 and abs(np.corrcoef(own, target)[0, 1]) > SAME_QUANTITY

    def decides_target(self) -> bool:
        """Whether its value tells the target, as a code for the class does."""
        if self.within_values >= ALMOST_PERFECT:
            # A measurement may separate the classes honestly, as the petals of an iris do.
            return not (self.is_measurement and self.beyond_trend < SOME)
        # A date of death tells the class by being there at all.
        if len(self.column.rows) == len(self.rows):
            return False
        is_filled = np.zeros(len(self.cells))
        is_filled[self.column.rows] = 1
        gaps = SortedColumn(is_filled, self.rows)
        return resemblance(self.y, gaps.with_equal_values) >= ALMOST_PERFECT

    @property
    def is_balanced(self) -> bool:
        """Whether all values have about as many rows, as when each subject is measured 5 times."""
        counts = self.column.counts
        return bool(counts.var() < counts.mean() / 4)  # By chance, the two would be equal.

    @property
    def is_in_blocks(self) -> bool:
        """Whether the rows of each value follow one another in the table."""
        blocks = 1 + np.count_nonzero(np.diff(self.column.in_table_order))
        return bool(blocks < 1.2 * len(self.column.values))

    def names_subjects(self) -> bool:
        """Whether it looks like the id of a patient, a speaker or a shop with several rows."""
        if self.is_measurement or not (self.has_many_values and self.repeats):
            return False
        counts, values = self.column.counts, self.column.values
        is_numbered = not self.column.is_number and all(map(NUMBERED.fullmatch, values))
        if is_numbered or self.is_balanced or self.is_in_blocks:
            return self.beyond_trend >= SOME
        if counts.max() > 8 * counts.mean():  # Subjects do not differ so much in size.
            return False
        # Words with many rows each, such as a town's districts, are usually a real input.
        is_category = not self.column.is_number and np.median(counts) > len(counts) / 4
        return self.beyond_trend >= (STRONG if is_category else 0.5)

    @property
    def is_sorted(self) -> bool:
        """Whether it rises or falls through the table, apart from a few rows."""
        places = self.column.in_table_order
        if len(self.column.values) < 3:
            return False
        rising = np.sort(places)
        return max(np.corrcoef(places, order)[0, 1] for order in (rising, rising[::-1])) > 0.99

    @cached_property
    def is_calendar(self) -> bool:
        """Whether its values are dates or years."""
        return times.are_dates(self.column.values) or times.are_years(self.column.values)

    def tells_time(self) -> bool:
        """Whether it holds dates, or numbers along which the target changes slowly."""
        column = self.column
        if times.are_dates(column.values):
            return True
        if not column.is_number:
            return False
        near = resemblance(self.y, apart(column.rows))
        if near and self.is_sorted and times.are_years(column.values):
            return True
        if not (near and self.has_many_values):
            return False
        if self.is_sorted:
            return near >= SOME and not identifiers.numbers_sorted_rows(self.cells, self.y)
        # In a shuffled table, a time differs from a measurement in that the target keeps changing.
        far = resemblance(self.y, apart(column.rows, len(column.rows) // 8 + 1))
        return near >= STRONG and far < SOME and self.beyond_trend < SOME
