"""Examples with their labels, and how they are divided."""

from dataclasses import dataclass

import numpy as np

from denser.errors import DenserError
from denser.layers import Shape


@dataclass(frozen=True, eq=False)
class Split:
    x: np.ndarray  # as the user has it: the model does the scaling
    y: np.ndarray  # class numbers from 0

    def __len__(self) -> int:
        return len(self.y)

    def __getitem__(self, rows: np.ndarray | slice) -> "Split":
        return Split(self.x[rows], self.y[rows])

    def divide(self, size: int, seed: int) -> tuple["Split", "Split"]:
        """Take `size` examples out, with each class in its proportion: (the rest, those)."""
        from sklearn.model_selection import train_test_split  # takes a second to import

        if not 0 <= seed < 2**32:
            raise DenserError(f"The seed of a split must be from 0 to {2**32 - 1}, not {seed}.")
        counts = np.unique(self.y, return_counts=True)[1]
        can_stratify = counts.min() >= 2 and len(counts) <= min(size, len(self) - size)
        rest, taken = train_test_split(
            np.arange(len(self)),
            test_size=size,
            stratify=self.y if can_stratify else None,
            random_state=seed,
        )
        return self[rest], self[taken]


@dataclass(frozen=True, eq=False)
class TrainingData:
    """What a worker gets for a training. There is no test set in it."""

    key: str  # equal keys mean equal contents, so a worker needs to get them only once
    train: Split
    validation: Split
    classes: int

    @property
    def shape(self) -> Shape:
        return self.train.x.shape[1:]


@dataclass(frozen=True, eq=False)
class Examples:
    """What a worker gets to try a finished model on."""

    key: str
    split: Split
    classes: int
