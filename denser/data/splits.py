"""Examples with their labels, and how they are divided."""

from dataclasses import dataclass

import numpy as np

from denser.errors import DenserError
from denser.layers import Shape

TRAIN, VALIDATION, TEST = range(3)
MOST_HELD_OUT = 10_000  # more would cost time in every evaluation, and add little precision


@dataclass(frozen=True, eq=False)
class Split:
    x: np.ndarray  # as the user has it: the model does the scaling
    y: np.ndarray  # class numbers from 0, or floats to predict

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: np.ndarray | slice) -> "Split":
        return Split(self.x[rows], self.y[rows])

    def divide(self, size: int, seed: int) -> tuple["Split", "Split"]:
        """Take `size` examples out, with each class in its proportion: (the rest, those)."""
        rest, taken = divide_rows(self.y, size, seed)
        return self[rest], self[taken]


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
