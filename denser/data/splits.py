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
    x: np.ndarray  # as the user has it: the model does the scaling
    y: np.ndarray  # class numbers from 0, or floats to predict
    groups: np.ndarray | None = None  # where there are equal examples: they have one number

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: np.ndarray | slice) -> "Split":
        return Split(self.x[rows], self.y[rows], None if self.groups is None else self.groups[rows])

    def divide(self, size: int, seed: int) -> tuple["Split", "Split"]:
        """Take about `size` examples out, with each class in its proportion: (the rest, those).

        Equal examples stay together, and the rest keeps every class.
        """
        groups = np.arange(len(self)) if self.groups is None else self.groups
        firsts = np.sort(np.unique(groups, return_index=True)[1])
        size = max(round(size * len(firsts) / len(self)), 1)
        parts = divide_rows(self.y[firsts], size, seed)
        share_classes(self.y[firsts], parts, needy=[0], giving=[1], keep=0)
        rest, taken = (members(groups, groups[firsts[part]]) for part in parts)
        return self[rest], self[taken]

    def sample(self, size: int, seed: int) -> "Split":
        """`size` examples, with each class in its proportion, and one more of any too rare."""
        parts = divide_rows(self.y, size, seed)
        if size >= len(np.unique(self.y)):
            share_classes(self.y, parts, needy=[1], giving=[0], keep=0)
        return self[parts[1]]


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


def assign_rows(
    y: np.ndarray, given: np.ndarray, validation: float, test: float, seed: int
) -> list[np.ndarray]:
    """The rows of the three splits. `given` has each row's split; those it lacks are drawn."""
    if not (validation > 0 and test > 0 and validation + test < 1):
        raise DenserError(
            f"validation={validation} and test={test} must be shares above 0"
            " that leave some for training, such as 0.2 and 0.2."
        )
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
