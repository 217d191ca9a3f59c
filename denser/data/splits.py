"""Examples with their labels, and how they are divided."""

from dataclasses import dataclass

import numpy as np

from denser.errors import DenserError
from denser.layers import Shape

TRAIN, VALIDATION, TEST = range(3)
NAMES = ("training", "validation", "test")
MOST_HELD_OUT = 10_000  # more would cost time in every evaluation, and add little precision


@dataclass(frozen=True, eq=False)
class Split:
    """One split of a data set: `data.train`, `data.validation` or `data.test`.

    Attributes:
        x: The inputs, unscaled, with the channels as the last axis. For a table they are numbers:
            missing values are filled in, and each category is a 0 or 1.
        y: The index of each example's class in `data.classes`, or the number to predict.
        groups: Examples with the same number here must stay together. It is None if none must.
        rows: Each example's position among those that you gave, counted from 0. It is None for a
            named data set.
        in_time: Whether `groups` numbers the times, from the earliest.
    """

    x: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None = None
    rows: np.ndarray | None = None
    in_time: bool = False

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: np.ndarray | slice) -> "Split":
        groups, places = (None if one is None else one[rows] for one in (self.groups, self.rows))
        return Split(self.x[rows], self.y[rows], groups, places, self.in_time)

    def __add__(self, other: "Split") -> "Split":
        x, y = np.concatenate([self.x, other.x]), np.concatenate([self.y, other.y])
        groups, rows = (
            None if mine is None or theirs is None else np.concatenate([mine, theirs])
            for mine, theirs in ((self.groups, other.groups), (self.rows, other.rows))
        )
        return Split(x, y, groups, rows, self.in_time)

    @property
    def group_numbers(self) -> np.ndarray:
        """As `groups`; but where there are none, each example has a number of its own."""
        return np.arange(len(self)) if self.groups is None else self.groups

    def divide(self, size: int, seed: int) -> tuple["Split", "Split"]:
        """Take about `size` examples out, stratified by `seed`: (the rest, those).

        A group stays together, and the rest keeps every class. In time, it takes the latest.
        """
        groups = self.group_numbers
        if self.in_time:
            late = is_late(groups, size)
            return self[~late], self[late]
        firsts = np.sort(np.unique(groups, return_index=True)[1])
        if len(firsts) == 1:
            return self, self[:0]
        size = max(round(size * len(firsts) / len(self)), 1)
        parts = divide_rows(self.y[firsts], size, seed)
        share_classes(self.y[firsts], parts, needy=[0], giving=[1], keep=0)
        rest, taken = (members(groups, groups[firsts[part]]) for part in parts)
        return self[rest], self[taken]

    def sample(self, size: int, seed: int) -> "Split":
        """`size` examples, stratified by `seed`, and one more of any class that is too rare."""
        parts = divide_rows(self.y, size, seed)
        if size >= len(np.unique(self.y)):
            share_classes(self.y, parts, needy=[1], giving=[0], keep=0)
        return self[parts[1]]


def is_late(times: np.ndarray, size: int) -> np.ndarray:
    """Marks about `size` of the latest. Equal times stay together, and the earliest is left."""
    values, counts = np.unique(times, return_counts=True)
    from_each_on = counts[::-1].cumsum()[::-1]
    if len(values) == 1:
        return np.zeros(len(times), bool)
    return times >= values[1 + np.abs(from_each_on[1:] - size).argmin()]


def strata_of(y: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """For groups that are numbered from 0: how rare each one's rarest class is, from 0."""
    rarity = np.bincount(y).argsort(kind="stable").argsort()
    strata = np.full(groups.max() + 1, len(rarity))
    np.minimum.at(strata, groups, rarity[y])
    return strata


def members(groups: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """The rows whose group is wanted, in the order of those groups."""
    place = np.full(groups.max() + 1, -1)
    place[wanted] = np.arange(len(wanted))
    rows = np.flatnonzero(place[groups] >= 0)
    return rows[np.argsort(place[groups[rows]], kind="stable")]


def share_classes(
    y: np.ndarray, parts: list[np.ndarray], needy: list[int], giving: list[int], keep: int = 1
) -> list[int]:
    """Move a row of each class that a `needy` part lacks from the `giving` part that has most.

    That part keeps `keep` of them at least. The result lists the classes that were moved.
    """
    moved = []
    for at in needy if y.dtype.kind != "f" else ():
        for lacking in np.setdiff1d(y, y[parts[at]]).tolist():
            places = {n: np.flatnonzero(y[parts[n]] == lacking) for n in giving}
            giver = max(places, key=lambda n: len(places[n]))
            if len(places[giver]) > keep:
                parts[at] = np.append(parts[at], parts[giver][places[giver][-1]])
                parts[giver] = np.delete(parts[giver], places[giver][-1])
                moved.append(lacking)
    return moved


def divide_rows(y: np.ndarray, size: int, seed: int) -> list[np.ndarray]:
    from sklearn.model_selection import train_test_split  # takes a second to import

    if not 0 <= seed < 2**32:
        raise DenserError(f"The seed of a split must be from 0 to {2**32 - 1}, not {seed}.")
    counts = np.unique(y, return_counts=True)[1]
    enough = counts.min() >= 2 and len(counts) <= min(size, len(y) - size)
    strata = y if enough and y.dtype.kind != "f" else None
    return train_test_split(np.arange(len(y)), test_size=size, stratify=strata, random_state=seed)


def check_shares(validation: float, test: float) -> None:
    if not (validation > 0 and test > 0 and validation + test < 1):
        raise DenserError(
            f"validation={validation} and test={test} must be fractions above 0"
            " that leave some examples for training, such as 0.2 and 0.2."
        )


def assign_rows(
    y: np.ndarray, given: np.ndarray, validation: float, test: float, seed: int
) -> list[np.ndarray]:
    """The rows of the three splits. A split that is not in `given` is sampled at random."""
    least = 2
    if y.dtype.kind != "f":  # number the classes as they come, so that their names do not matter
        _, first, numbers = np.unique(y, return_index=True, return_inverse=True)
        y, least = first[numbers], len(first)
    rows = [np.flatnonzero(given == split) for split in (TRAIN, VALIDATION, TEST)]
    pool = len(rows[TRAIN])
    for split, share in ((TEST, test), (VALIDATION, validation)):
        if not len(rows[split]):
            size = max(min(round(share * pool), MOST_HELD_OUT), least)
            if len(rows[TRAIN]) - size < least:
                raise DenserError(f"The splits leave too few of the {pool} examples for training.")
            rest, taken = divide_rows(y[rows[TRAIN]], size, seed)
            rows[TRAIN], rows[split] = rows[TRAIN][rest], rows[TRAIN][taken]
    return rows


@dataclass(frozen=True, eq=False)
class TrainingData:
    """What a worker gets for a training. There is no test set in it."""

    key: str  # equal keys mean equal contents, so a worker needs to get them only once
    train: Split
    validation: Split
    outputs: int  # the number of classes, or 1 for a number

    @property
    def shape(self) -> Shape:
        return self.train.x.shape[1:]


@dataclass(frozen=True, eq=False)
class Examples:
    """What a worker gets to try a finished model on."""

    key: str
    split: Split
    outputs: int
