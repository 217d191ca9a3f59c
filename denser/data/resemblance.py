"""How much the rows of a table resemble each other, measured on pairs of rows.

A test score is honest only if a test row is as new to the model as a future row will be. If two
rows of one patient, or of one afternoon, have the same target far more often than two random rows
do, a network can score well by recognising the patient or the afternoon.
"""

from functools import cached_property

import numpy as np
import pandas as pd

SOME, STRONG, ALMOST_PERFECT = 0.3, 0.8, 0.95  # levels of `resemblance`
CLEAR = 3  # standard errors above chance

Pairs = tuple[np.ndarray, np.ndarray]  # the first row of each pair, and the second


def comparable(cells: np.ndarray) -> np.ndarray:
    """Numbers become ranks, so that outliers do not decide. Words become whole-number codes."""
    if cells.dtype.kind != "f":
        return pd.factorize(cells)[0]
    ranks = pd.Series(cells).rank()
    return ranks.fillna(ranks.mean()).to_numpy()


def resemblance(values: np.ndarray, pairs: Pairs, errors: float = CLEAR) -> float:
    """1 if both rows of every pair have the same value, and 0 if they agree only by chance.

    It is 1 - (the difference within these pairs) / (the difference within random pairs). For
    classes that is Cohen's kappa, and for numbers it is the intraclass correlation. A result of
    fewer than `errors` standard errors could be luck, and counts as 0. The `values` come from
    `comparable`.
    """
    first, second = values[pairs[0]], values[pairs[1]]
    if not len(first):
        return 0.0
    both = np.concatenate([first, second])
    if values.dtype.kind == "f":
        observed, by_chance = np.mean((first - second) ** 2), 2 * both.var()
        evidence = float(len(first))
    else:
        shares = np.bincount(both) / len(both)
        observed, by_chance = np.mean(first != second), 1 - np.sum(shares**2)
        evidence = len(first) * by_chance / (1 - by_chance)  # a rare class gives little
    if not by_chance:
        return 0.0
    score = float(1 - observed / by_chance)
    return score if score * np.sqrt(evidence) >= errors else 0.0


def apart(rows: np.ndarray, distance: int = 1) -> Pairs:
    """Each of these rows, with the one that comes `distance` places later."""
    return rows[:-distance], rows[distance:]


class SortedColumn:
    """The cells of a column that are not missing, sorted by their value.

    Attributes:
        rows: Their rows in the table. Rows with equal values are in a random order.
        values: The different values, from the lowest.
        counts: How many rows have each value.
    """

    def __init__(self, cells: np.ndarray, rows: np.ndarray) -> None:
        self.is_number = cells.dtype.kind == "f"
        is_known = np.isfinite(cells) if self.is_number else cells != ""
        rows = np.random.default_rng(0).permutation(rows[is_known[rows]])
        codes, self.values = pd.factorize(cells[rows], sort=True)
        order = np.argsort(codes, kind="stable")
        self.rows, self.codes = rows[order], codes[order]
        self.counts = np.bincount(codes)

    @cached_property
    def with_equal_values(self) -> Pairs:
        """Pairs of rows that have the same value."""
        first, second = apart(self.rows)
        is_equal = np.diff(self.codes) == 0
        return first[is_equal], second[is_equal]

    @cached_property
    def with_adjacent_values(self) -> Pairs:
        """Each row, with one of the rows that have the next higher value."""
        places = np.flatnonzero(self.codes < len(self.values) - 1)
        codes, ends = self.codes[places], self.counts.cumsum()
        partners = ends[codes] + places % self.counts[codes + 1]
        return self.rows[places], self.rows[partners]

    @property
    def is_whole(self) -> bool:
        """Whether it holds whole numbers only."""
        return self.is_number and not (self.values % 1).any()

    @cached_property
    def in_table_order(self) -> np.ndarray:
        """The place of each cell's value among the `values`, from the table's top down."""
        return self.codes[np.argsort(self.rows)]
