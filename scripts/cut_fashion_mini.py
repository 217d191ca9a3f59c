"""Cut fashion-mini from Fashion-MNIST: python scripts/cut_fashion_mini.py OUT.npz

The shipped file is frozen, since stored runs know it by its fingerprint. This script records how
it was made, and a test checks that it still gives the same images.
"""

import sys

import numpy as np

from denser.data import Split
from denser.data.fashion import official_sets

PER_CLASS = {"train": 600, "validation": 300, "test": 500}


def halve(images: np.ndarray) -> np.ndarray:
    """28×28 to 14×14, by the mean of each 2×2 square."""
    return images.reshape(-1, 14, 2, 14, 2, 1).mean(axis=(2, 4)).round().astype(np.uint8)


def take(source: Split, start: int, count: int) -> Split:
    """`count` images of each class, after that class's first `start` in a seeded order."""
    order = np.random.RandomState(0).permutation(len(source))  # a stream that NumPy has frozen
    rows = [order[source.y[order] == label][start : start + count] for label in range(10)]
    return source[np.sort(np.concatenate(rows))]


def cut() -> dict[str, np.ndarray]:
    official_train, official_test = official_sets()
    splits = {
        "train": take(official_train, 0, PER_CLASS["train"]),
        "validation": take(official_train, PER_CLASS["train"], PER_CLASS["validation"]),
        "test": take(official_test, 0, PER_CLASS["test"]),
    }
    arrays = {}
    for name, split in splits.items():
        arrays[f"x_{name}"], arrays[f"y_{name}"] = halve(split.x), split.y.astype(np.uint8)
    return arrays


if __name__ == "__main__":
    np.savez_compressed(sys.argv[1], **cut())
